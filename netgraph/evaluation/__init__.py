"""Which tapes serve predictions, gradients and Jacobians, with delays and without."""
