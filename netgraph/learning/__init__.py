"""Training: on a whole table, or one row at a time."""
