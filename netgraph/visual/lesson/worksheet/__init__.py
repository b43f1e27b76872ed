"""A lesson on paper: blanks to fill in, and their key."""
