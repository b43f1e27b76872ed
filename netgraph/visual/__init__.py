"""Diagrams, the lesson page and the report."""
