"""Judging learners that run side by side, by what they predicted before each update."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..topologies.pieces import Floats

KALMAN_WEIGHTS = 600  # A step of that rule costs their number squared, and so does a saved file.
FAILED = 1e300  # The prediction of a learner that diverged.


class Scores:
    """The recent loss of each learner on each output, in rows of typical squared error.

    A row's loss is bounded, so one outlier decides nothing. The typical error is slow to fall, so
    `behind` holds the recent mean logarithm of each learner's error over the row's least.
    """

    def __init__(self, learners: int, outputs: int, memory: int) -> None:
        self.losses, self._memory = np.zeros((learners, outputs)), memory
        self.behind = np.zeros((learners, outputs))
        self._level, self._rows = np.zeros(outputs), 0  # The typical error of the best.

    def add(self, misses: Floats) -> None:
        """Count one row's absolute errors."""
        best, level = misses.min(axis=0), self._level
        unit = np.maximum(level, best / 5 + 1e-300)
        self.losses = self.losses * (1 - 1 / self._memory) + np.minimum(misses / unit, 10.0) ** 2
        self.behind += (np.log(np.clip(misses / (best + 1e-300), 1, 100)) - self.behind) / 10
        self._rows = min(self._rows + 1, self._memory)
        np.minimum(best, 10 * level, where=level > 0, out=best)
        self._level = np.hypot((1 - 1 / self._rows) ** 0.5 * level, best / self._rows**0.5)

    def described(self) -> dict[str, Any]:
        arrays = {"losses": self.losses, "behind": self.behind, "level": self._level}
        return {"rows": self._rows} | {name: array.tolist() for name, array in arrays.items()}

    def restore(self, state: dict[str, Any]) -> None:
        self.losses = numbers(state["losses"], *self.losses.shape)
        self.behind = numbers(state["behind"], *self.behind.shape)
        self._level = abs(numbers(state["level"], *self._level.shape))
        self._rows = abs(int(state["rows"]))


def numbers(data: Any, *shape: int) -> Floats:
    """Return finite numbers of a given shape from a saved state."""
    array = np.array(data, dtype=float).reshape(shape)
    if not np.isfinite(array).all():
        raise ValueError("a number is missing")
    return array
