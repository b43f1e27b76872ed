"""The Σ-Π, HRBF and perceptron networks, assembled from netgraph's public elements."""

from importlib import import_module
from typing import TYPE_CHECKING

from .hrbf import build_hrbf
from .perceptron import build_perceptron
from .sigma_pi import build_sigma_pi

if TYPE_CHECKING:
    from .hrbf_regressor import HRBFRegressor
    from .sigma_pi_regressor import SigmaPiRegressor

__all__ = ["HRBFRegressor", "SigmaPiRegressor", "build_hrbf", "build_perceptron", "build_sigma_pi"]

# The estimators load on first use, since scikit-learn is slow to import.
_LAZY = {"HRBFRegressor": "hrbf_regressor", "SigmaPiRegressor": "sigma_pi_regressor"}


def __getattr__(name: str) -> object:
    if name not in _LAZY:
        raise AttributeError(f"module 'netgraph_models' has no attribute {name!r}")
    return getattr(import_module(f".{_LAZY[name]}", __name__), name)
