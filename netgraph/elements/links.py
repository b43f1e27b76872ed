"""The elements that carry, weigh, combine and hold signals."""

import math
from itertools import accumulate
from operator import mul
from typing import final

from netgraph.elements.base import Signal, TNetElement, setting, value_of
from netgraph.elements.parameter import Parameter


class Terminal(TNetElement):
    """A place where a signal enters or leaves the network, unchanged."""

    def FAction(self, x: Signal) -> Signal:
        return x

    def BAction(self, dual: Signal, x: Signal) -> tuple[Signal]:
        return (dual,)


@final
class Input(Terminal):
    """A signal from outside, made by ``net.input``."""

    source_range = (0, 0)


@final
class Output(Terminal):
    """A result, made by ``net.output``. The error enters the dual graph here."""


@final
class Synapse(TNetElement):
    """y = w·x, so ∂y/∂x = w and ∂y/∂w = x.

    Examples
    --------
    >>> Synapse().BAction(1.0, 2.0, 3.0)
    (3.0, 2.0)
    """

    weight = value_of("weight")

    def __init__(self, weight: float | Parameter = 1.0, *, name: str | None = None) -> None:
        super().__init__(parameters={"weight": weight}, name=name)

    def FAction(self, x: Signal, weight: Signal) -> Signal:
        return weight * x

    def BAction(self, dual: Signal, x: Signal, weight: Signal) -> tuple[Signal, Signal]:
        return dual * weight, dual * x


@final
class Bias(TNetElement):
    """y = b, from no source, so ∂y/∂b = 1.

    Examples
    --------
    >>> Bias(0.5)
    Bias(value=0.5)
    """

    value = value_of("value")

    def __init__(self, value: float | Parameter = 0.0, *, name: str | None = None) -> None:
        super().__init__(parameters={"value": value}, name=name)

    def FAction(self, value: Signal) -> Signal:
        return value

    def BAction(self, dual: Signal, value: Signal) -> tuple[Signal]:
        return (dual,)


@final
class Summator(TNetElement):
    """y = Σ xᵢ, so ∂y/∂xᵢ = 1: in the dual graph, a branch point.

    Examples
    --------
    >>> Summator().BAction(0.5, 1.0, 2.0)
    (0.5, 0.5)
    """

    def FAction(self, *terms: Signal) -> Signal:
        return sum(terms)

    def BAction(self, dual: Signal, *terms: Signal) -> tuple[Signal, ...]:
        return (dual,) * len(terms)


@final
class Multiplier(TNetElement):
    """y = Π xᵢ, so ∂y/∂xᵢ is the product of the other factors.

    Examples
    --------
    >>> Multiplier().BAction(1, 0, 5, 7)
    (35, 0, 0)
    """

    def FAction(self, *factors: Signal) -> Signal:
        return math.prod(factors)

    def BAction(self, dual: Signal, *factors: Signal) -> tuple[Signal, ...]:
        # Dividing the product by a factor would fail at zero, so multiply in from both ends.
        before = accumulate(factors, mul, initial=dual)
        after = [*accumulate(reversed(factors), mul, initial=1)][-2::-1]
        return tuple(map(mul, before, after))


@final
class Divider(TNetElement):
    """y = a / b, so ∂y/∂a = 1 / b and ∂y/∂b = −y / b.

    Examples
    --------
    >>> Divider().FAction(3.0, 4.0)
    0.75
    """

    def FAction(self, a: Signal, b: Signal) -> Signal:
        return a / b

    def BAction(self, dual: Signal, a: Signal, b: Signal) -> tuple[Signal, Signal]:
        by_a = dual / b
        return by_a, -by_a * self.FOut


@final
class Delay(TNetElement):
    """y(t) = x(t − 1), and y = `initial` at the first step: z⁻¹. Its dual is an advance, z⁺¹.

    The walk does the holding. It hands over the source's previous signal, or the initial value at
    the first step, and takes the dual signal back to wherever that came from.

    Examples
    --------
    >>> Delay().parameters["initial"]
    Parameter(0.0, frozen=True)
    """

    source_range = (0, 1)

    initial = value_of("initial")

    def __init__(self, initial: float | Parameter = 0.0, *, name: str | None = None) -> None:
        super().__init__(parameters={"initial": setting(initial)}, name=name)

    def FAction(self, held: Signal, initial: Signal) -> Signal:
        return held

    def BAction(self, dual: Signal, held: Signal, initial: Signal) -> tuple[Signal, Signal]:
        return dual, 0.0
