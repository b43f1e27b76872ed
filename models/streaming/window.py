"""The recent rows of a stream."""

from __future__ import annotations

from collections import deque

import numpy as np
from numpy.typing import NDArray

import netgraph as ng

from .scores import FAILED


class Window:
    """The recent rows of a stream, which tell a wild value from a new scale.

    A value is wild if most of its column, and 1 too, would be lost in its rounding error. Nothing
    that learned it could forget it. Once such values are most of the window, they are the scale.
    """

    _DWARFS = 1 / np.finfo(float).eps

    def __init__(self) -> None:
        self.rows: deque[NDArray[np.float64]] = deque(maxlen=256)

    def admits(self, row: NDArray[np.float64], step: int) -> bool:
        """Add a row, and tell whether to learn it."""
        largest = abs(row).max()
        if largest >= FAILED:
            raise ng.DivergenceError(
                f"step {step} has a value of size {largest:g}, too large to compute with", step
            )
        self.rows.append(row)
        return bool(largest <= self._DWARFS or self._are_tame()[-1])

    def tame_rows(self) -> NDArray[np.float64]:
        return np.array(self.rows)[self._are_tame()]

    def _are_tame(self) -> NDArray[np.bool_]:
        sizes = abs(np.array(self.rows))
        usual = np.maximum(np.quantile(sizes, 0.5, axis=0, method="lower"), 1)
        return np.asarray((sizes / self._DWARFS <= usual).all(axis=1))
