"""The families of models that compete for a table, and their judge."""
