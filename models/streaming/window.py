"""The recent rows of a stream, which tell a wild value or an outlier from a new scale."""

from __future__ import annotations

from collections import deque
from typing import Any

import numpy as np
from numpy.typing import NDArray

import netgraph as ng

from ..topologies.pieces import Floats
from .saved import numbers

TOO_LARGE = 1e300  # Sums of such values could overflow.
_ROWS = 256  # Enough for a fresh member to learn from.
_DWARFS = 1 / np.finfo(float).eps  # A number this many times another loses it in rounding.
_OVERLOADS = (9.9e37, 9.91e37)  # What SCPI instruments send for infinity and for NaN.
_RECURS, _ALIKE = 3, 100.0  # Two glitches may be of like size by chance, but hardly three.
# An outlier is this many times further from the median than three quarters of its column. Even
# heavy tails seldom reach there, and a nearer one widens the spread of 64 rows under threefold.
_FAR, _BULK = 20.0, 0.75


class Window:
    """The recent rows, and the last ones that held a suspect value, however long ago.

    A value is suspect if most of its column, and 1 too, would be lost in its rounding error.
    Nothing that learned it could forget it, so it is wild unless it recurs as measurements do.
    """

    def __init__(self) -> None:
        self.rows: deque[Floats] = deque(maxlen=_ROWS)
        self._suspects: deque[Floats] = deque(maxlen=_ROWS)

    def admits(self, row: Floats, step: int) -> bool:
        """Add a row, and tell whether to learn it."""
        largest = abs(row).max()
        if largest >= TOO_LARGE:
            raise ng.DivergenceError(
                f"step {step} has a value of size {largest:g}, too large to compute with", step
            )
        self.rows.append(row)
        if largest <= _DWARFS:
            return True
        if (is_suspect := self._are_suspect(row)).any():
            self._suspects.append(row)
        return not self._is_wild(row, is_suspect)

    def usual_rows(self) -> Floats:
        """Return the rows that show the scale: those with no wild value and no outlier."""
        table = np.array(self.rows)
        if abs(table).max() > _DWARFS:
            pairs = zip(table, self._are_suspect(table), strict=True)
            table = table[[not self._is_wild(*pair) for pair in pairs]]
        is_usual = ~np.any([_are_outliers(column) for column in table.T], axis=0)
        return np.asarray(table[is_usual] if is_usual.any() else table)

    def described(self) -> dict[str, Any]:
        rows = {"window": self.rows, "suspects": self._suspects}
        return {name: np.array(kept).tolist() for name, kept in rows.items()}

    def restore(self, state: dict[str, Any], width: int) -> None:
        if "window" in state:  # Release 0.1.0 kept none after a fit.
            self.rows = deque(numbers(state["window"], -1, width), _ROWS)
        self._suspects.extend(numbers(state.get("suspects", []), -1, width))

    def _are_suspect(self, values: Floats) -> NDArray[np.bool_]:
        # With a row of zeros, a stream's first row cannot vouch for itself.
        sizes = np.abs([*self.rows, 0 * self.rows[0]])
        return np.asarray(abs(values) / _DWARFS > np.maximum(_low_quantile(sizes, 0.5), 1))

    def _is_wild(self, row: Floats, is_suspect: NDArray[np.bool_]) -> bool:
        return any(size in _OVERLOADS for size in abs(row).tolist()) or not all(
            self._recurs(abs(row[column]), column) for column in np.flatnonzero(is_suspect)
        )

    def _recurs(self, size: float, column: np.intp) -> bool:
        """Measurements vary. One repeated number is a mark, unless there is little else but 0."""
        earlier = abs(np.array([row[column] for row in self._suspects]))
        recent = abs(np.array([row[column] for row in self.rows]))
        alike = earlier[(earlier >= size / _ALIKE) & (earlier <= size * _ALIKE)]
        is_most = 2 * np.count_nonzero(recent >= size / _ALIKE) > np.count_nonzero(recent)
        return len(alike if is_most else set(alike)) >= _RECURS


def _low_quantile(values: Floats, share: float) -> Any:
    return np.sort(values, axis=0)[int(share * (len(values) - 1))]


def _are_outliers(column: Floats) -> NDArray[np.bool_]:
    distances = abs(column - _low_quantile(column, 0.5))
    moves = distances[distances > 0]  # A column that is mostly at rest is judged by its moves.
    # One move alone has only the spread of 1 that a constant column gets to compare with.
    return np.asarray(distances > _FAR * (_low_quantile(moves, _BULK) if len(moves) > 1 else 1))
