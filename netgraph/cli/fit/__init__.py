"""``netgraph fit``."""
