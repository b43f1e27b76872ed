"""Models of a series, whose inputs are earlier rows: running them free, choosing and training."""
