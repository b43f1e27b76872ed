"""The rewrites that make a formula easier to read, and change no result."""

from __future__ import annotations

import math

import numpy as np

from netgraph.tape import Op, Tape

_LARGEST_INPUT = 1e280  # With no bound, any weighted sum could be ∞ − ∞.
_DEEPEST_TEST = 3  # Spelling out more `&` and `|` than this could multiply a formula's size.
_UNKNOWN = math.nan, math.nan


class PlainChoices(Tape):
    """A tape on which a choice reads as a person would write it."""

    def apply(self, op: Op, *operands: int) -> int:
        return self._choose(*operands) if op is Op.WHERE else super().apply(op, *operands)

    def _sides(self, node: int, test: int) -> tuple[int, ...]:
        """Return what a node is where the test holds, and where it does not."""
        return self.nodes[node][2:] if self.nodes[node][:2] == (Op.WHERE, test) else (node, node)

    def _choose(self, test: int, yes: int, no: int, depth: int = 0) -> int:
        """Test the comparisons themselves, and not the ones and zeros that `&` and `!=` make."""
        op, operands = self.nodes[test][0], self.operands(test)
        values = [self.constants.get(operand) for operand in operands]
        if op is Op.EQUAL and values[1] == 0 and self.nodes[operands[0]][0].row.comparison:
            return self._choose(operands[0], no, yes, depth)
        if op is Op.WHERE and values[1:] != [None, None] and depth < _DEEPEST_TEST:
            sides = (self._choose(side, yes, no, depth + 1) for side in operands[1:])
            return self._choose(operands[0], next(sides), next(sides), depth + 1)
        return super().apply(Op.WHERE, test, self._sides(yes, test)[0], self._sides(no, test)[1])


class TidyTape(PlainChoices):
    """A tape for formulas, on which 0·x is 0 if x is sure to be finite.

    0·log(x) stays, since it can be NaN.
    """

    cancels_signs = False  # A negation may be a neuron's signal. `Terms` cancels the others.

    def __init__(self) -> None:
        super().__init__()
        self._ranges: list[tuple[float, float]] = []

    def combine(self, op: Op, a: int, b: int) -> int:
        for zero, other in ((a, b), (b, a)) if op is Op.MUL else ():
            if self.constants.get(zero) == 0 and self._is_finite(other):
                return zero
        if op is Op.MUL and self.nodes[a][0] is Op.NEG:
            inner = self.nodes[self.nodes[a][1]]
            if inner[0] is Op.DIV and self.constants.get(inner[1]) == 1:  # −1/x·b reads as −b/x.
                return self.apply(Op.NEG, self.combine(op, self.nodes[a][1], b))
        if a == b and op is Op.ADD:
            return self.combine(Op.MUL, self.constant(2), a)
        if a == b and op is Op.EQUAL and self._is_finite(a):  # A guard's test for NaN.
            return self.constant(1)
        if (test := self._common_test(a, b)) is not None:
            sides = zip(self._sides(a, test), self._sides(b, test), strict=True)
            return self._choose(test, *(self.combine(op, *side) for side in sides))
        return super().combine(op, a, b)

    def _common_test(self, a: int, b: int) -> int | None:
        """Return the test of a choice between numbers, if an operation reads better inside it.

        The slope of √x is then one choice, and not a product of two.
        """
        for choice, other in (a, b), (b, a):
            kind, *operands = self.nodes[choice]
            if kind is Op.WHERE and all(side in self.constants for side in operands[1:]):
                is_alike = self.nodes[other][:2] == (kind, operands[0])
                if is_alike or other in self.constants:
                    return int(operands[0])
        return None

    def _is_finite(self, node: int) -> bool:
        return bool(np.isfinite(self._range(node)).all())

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
