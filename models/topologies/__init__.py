"""Σ-Π, HRBF and perceptron networks as in the papers, and the scaling around them."""
