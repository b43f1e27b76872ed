"""The page that steps through backpropagation."""
