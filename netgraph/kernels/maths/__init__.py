"""The primitives in machine code."""
