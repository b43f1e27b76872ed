"""Reading tables, and choosing their columns."""
