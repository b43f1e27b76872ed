"""Positions and routes for any directed graph. Nothing here knows an element."""
