"""Exponential weights for learners that run side by side, from their errors before each update."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..topologies.pieces import Floats
from .saved import numbers
from .window import TOO_LARGE

_CAUTION = 20.0  # The loss that divides a share by e. A few unlucky rows must not do that.
_LEAST_SHARE = 0.01  # However small its share, a member far astray would do harm.
# So that one outlier decides nothing, an error counts as at most ten typical ones, and the best
# error of a row as at most five, which still ranks the members when all are far off.
_WORST_MISS, _WORST_BEST_MISS = 10.0, 5.0
_TYPICAL = 2 / 3  # The share of normal errors that lie within one standard deviation.


class Scores:
    """The fading loss of each member on each output, in rows of typical squared error."""

    def __init__(self, members: int, outputs: int, memory: int) -> None:
        self.losses, self._memory = np.zeros((members, outputs)), memory
        self.misses = np.zeros((0, members, outputs))  # The last rows' absolute errors.

    def add(self, misses: Floats) -> None:
        """Count one row's absolute errors, with NaN for a member that failed."""
        self.misses = np.concatenate([self.misses, [np.fmin(misses, TOO_LARGE)]])[-self._memory :]
        best = self.misses.min(axis=1)
        typical = np.sort(best, axis=0)[int(_TYPICAL * len(best))]
        unit = np.maximum(typical, best[-1] / _WORST_BEST_MISS + 1 / TOO_LARGE)
        loss = (np.minimum(self.misses[-1], _WORST_MISS * unit) / unit) ** 2
        self.losses = self.losses * (1 - 1 / self._memory) + loss

    def best(self) -> int:
        return int(self.losses.sum(axis=1).argmin())

    def shares(self) -> Floats:
        """Return each member's weight in the mean for each output."""
        shares = np.exp((self.losses.min(axis=0) - self.losses) / _CAUTION)
        shares[shares < _LEAST_SHARE] = 0
        return np.asarray(shares / shares.sum(axis=0))

    def described(self) -> dict[str, Any]:
        return {"scores": {"losses": self.losses.tolist()}, "misses": self.misses.tolist()}

    def restore(self, state: dict[str, Any]) -> None:
        scores, shape = state["scores"], self.losses.shape
        self.losses = numbers(scores["losses"], *shape)
        self.misses = abs(numbers(state.get("misses", []), -1, *shape))
        if "behind" in scores and "members" in state:
            # Release 0.1.0 gave no share to a member with five times another's errors.
            behind = numbers(scores["behind"], *shape)
            is_out = behind > behind.min(axis=0) + np.log(5)
            shareless = self.losses.max(axis=0) - _CAUTION * np.log(_LEAST_SHARE / 2)
            self.losses = np.where(is_out, shareless, self.losses)
