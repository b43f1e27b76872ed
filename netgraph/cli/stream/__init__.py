"""``netgraph stream``."""
