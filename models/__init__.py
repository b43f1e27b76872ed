"""The Σ-Π, HRBF and perceptron networks, assembled from netgraph's public elements."""

import lazy_loader

# The public names are listed in __init__.pyi. scikit-learn loads only with a regressor.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
