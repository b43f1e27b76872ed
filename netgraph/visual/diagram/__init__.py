"""Pictures of a network, its dual and the element classes."""
