"""Leaving the terms with a weight of zero out of a formula, where that changes no result."""

from __future__ import annotations

import math

import numpy as np

from netgraph.tape import Op, Tape

_LARGEST_INPUT = 1e280  # With no bound, any weighted sum could be ∞ − ∞.
_UNKNOWN = math.nan, math.nan


class PrunedTape(Tape):
    """A tape on which 0·x is 0 if x is sure to be finite. 0·log(x) stays, since it can be NaN."""

    cancels_signs = False  # A negation may be a neuron's signal. `Terms` cancels the others.

    def __init__(self) -> None:
        super().__init__()
        self._ranges: list[tuple[float, float]] = []

    def combine(self, op: Op, a: int, b: int) -> int:
        for zero, other in ((a, b), (b, a)) if op is Op.MUL else ():
            if self.constants.get(zero) == 0 and np.isfinite(self._range(other)).all():
                return zero
        return super().combine(op, a, b)

    def _range(self, node: int) -> tuple[float, float]:
        """Return the least and the greatest value of a node, or NaN if it may have none."""
        with np.errstate(all="ignore"):
            for earlier in range(len(self._ranges), node + 1):
                self._ranges.append(self._from_operands(earlier))
        return self._ranges[node]

    def _from_operands(self, node: int) -> tuple[float, float]:
        op, operands = self.nodes[node][0], self.operands(node)
        if op is Op.CONSTANT:
            return self.constants[node], self.constants[node]
        if not operands:
            return -_LARGEST_INPUT, _LARGEST_INPUT
        ranges = [self._ranges[operand] for operand in operands]
        if op in (Op.SIN, Op.COS):
            return (-1.0, 1.0) if np.isfinite(ranges).all() else _UNKNOWN
        if op.row.comparison:
            return 0.0, 1.0
        if (
            not op.row.monotonic
            or (op is Op.DIV and not ranges[1][0] * ranges[1][1] > 0)
            or (op is Op.POW and not ranges[0][0] >= 0)
        ):
            return _UNKNOWN
        points = [np.array([low, np.clip(0.0, low, high), high]) for low, high in ranges]
        is_square = len(operands) == 2 and operands[0] == operands[1]
        values = op.row.meaning(*(points if is_square else np.ix_(*points)))
        return values.min(), values.max()
