"""Networks from other descriptions: a formula, a networkx graph, or another network."""
