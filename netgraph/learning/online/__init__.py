"""Learning from one row at a time."""
