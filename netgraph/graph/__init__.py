"""Wiring, the dual graph, and the two walks. Read `dual` and then `walk`."""
