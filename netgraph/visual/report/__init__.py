"""The page that reports on a fit."""
