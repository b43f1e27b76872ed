"""The lesson page with editing. Python keeps the network, and each gesture is a call on it."""
