"""Fitting a formula: the search for a better start, and the judging of where a fit ends."""
