"""The elements that compare signals and choose among them."""

import math
from functools import reduce
from typing import NoReturn, final

import numpy as np

from netgraph.elements.base import Signal, TNetElement
from netgraph.elements.expression import NO_TRUTH


class Selector(TNetElement):
    """An element that passes on one of its signals. Only that one's source gets the dual signal."""


class Extreme(Selector):
    """The least or the greatest of some signals. At a tie, the first of them is chosen."""

    source_range = (1, math.inf)

    def BAction(self, dual: Signal, *signals: Signal) -> tuple[Signal, ...]:
        sent = []
        for signal in signals[:-1]:
            is_chosen = signal == self.FOut
            sent.append(np.where(is_chosen, dual, 0.0))
            dual = np.where(is_chosen, 0.0, dual)
        return *sent, dual


@final
class Max(Extreme):
    """y = max xᵢ."""

    def FAction(self, *signals: Signal) -> Signal:
        return reduce(np.maximum, signals)


@final
class Min(Extreme):
    """y = min xᵢ."""

    def FAction(self, *signals: Signal) -> Signal:
        return reduce(np.minimum, signals)


@final
class Switch(Selector):
    """y = a where the condition is not zero, and b elsewhere. ``np.where`` adds one."""

    def FAction(self, condition: Signal, a: Signal, b: Signal) -> Signal:
        return np.where(condition, a, b)

    def BAction(self, dual: Signal, condition: Signal, a: Signal, b: Signal) -> tuple[Signal, ...]:
        return 0.0, np.where(condition, dual, 0.0), np.where(condition, 0.0, dual)


@final
class Guard(Selector):
    """y = x, but 0 where x is NaN and the gate is 0.

    In a dual network it follows a gain on a branch that a selector may leave out. The gain can be
    NaN there, and zero times it must still be zero.
    """

    def FAction(self, gate: Signal, x: Signal) -> Signal:
        return np.where((gate == 0) & (x != x), 0.0, x)

    def BAction(self, dual: Signal, gate: Signal, x: Signal) -> tuple[Signal, Signal]:
        return 0.0, np.where(x == self.FOut, dual, 0.0)


class Comparison(TNetElement):
    """y is 1 where something holds of two signals, and 0 elsewhere. It has no slope."""

    def BAction(self, dual: Signal, a: Signal, b: Signal) -> tuple[Signal, Signal]:
        return 0.0, 0.0

    def __bool__(self) -> NoReturn:
        raise TypeError(NO_TRUTH)


@final
class Less(Comparison):
    """a < b."""

    def FAction(self, a: Signal, b: Signal) -> Signal:
        return a < b


@final
class LessEqual(Comparison):
    """a ≤ b."""

    def FAction(self, a: Signal, b: Signal) -> Signal:
        return a <= b


@final
class Equal(Comparison):
    """a = b."""

    def FAction(self, a: Signal, b: Signal) -> Signal:
        return a == b


@final
class NotEqual(Comparison):
    """a ≠ b."""

    def FAction(self, a: Signal, b: Signal) -> Signal:
        return a != b


@final
class And(Comparison):
    """Neither a nor b is zero."""

    def FAction(self, a: Signal, b: Signal) -> Signal:
        return np.logical_and(a, b)


@final
class Or(Comparison):
    """a and b are not both zero."""

    def FAction(self, a: Signal, b: Signal) -> Signal:
        return np.logical_or(a, b)
