"""What a fit minimises."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from netgraph.arrays import Floats
from netgraph.examples import Examples
from netgraph.graph.losses import Loss
from netgraph.network import Network

_INSET = 1e-6  # Of a bound's size: the distance to keep from one at which the model has no slope.


@dataclass
class Objective:
    """H = Σ loss + ½·decay·Σw², for weights within their bounds."""

    net: Network
    examples: Examples
    loss: Loss
    decay: float = 0.0

    @cached_property
    def bounds(self) -> tuple[Floats, Floats] | None:
        bounds = self.net.weight_bounds
        return bounds if np.isfinite(bounds).any() else None

    def at(self, weights: Floats, batch: Examples | None = None) -> tuple[float, Floats] | None:
        """Give the network these weights. Return H and its gradient, or None if not finite."""
        if not np.isfinite(weights).all():
            return None
        self.net.weights = weights
        value, gradient = self.measured(self.examples if batch is None else batch)
        return (value, gradient) if math.isfinite(value) and np.isfinite(gradient).all() else None

    def measured(self, batch: Examples) -> tuple[float, Floats]:
        """Return H and its gradient. A batch bears its share of the decay, so they add up to H."""
        value, gradient = self.net.gradient(batch, loss=self.loss, check=False)
        if self.decay:
            decay, weights = self.decay * len(batch) / len(self.examples), self.net.weights
            return value + decay * float(weights @ weights) / 2, gradient + decay * weights
        return value, gradient

    def near(
        self, weights: Floats, batch: Examples | None = None
    ) -> tuple[Floats, tuple[float, Floats] | None]:
        """Return the nearest weights within the bounds, and the result of `at` there.

        A weight stays a little inside a bound at which it has no slope to follow, as with √w or
        log w at 0.
        """
        if self.bounds is None:
            return weights, self.at(weights, batch)
        low, high = self.bounds
        weights = np.clip(weights, low, high)
        result = self.at(weights, batch)
        inward = (1.0 * (weights == low) - (weights == high)) * (result is None or result[1] == 0)
        if inward.any():
            size = np.minimum(np.where(weights == 0, 1.0, abs(weights)), high - low)
            weights = weights + inward * _INSET * size
            result = self.at(weights, batch)
        return weights, result
