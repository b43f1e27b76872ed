"""The converters that have no parameters."""

import math
from typing import final

import numpy as np

from netgraph.elements.base import Converter, Signal
from netgraph.elements.operand import Operand, call


def logistic(x: Signal) -> Signal:
    """Return 1 / (1 + e⁻ˣ). In a dual network it is one sigmoid, whose slope cannot overflow."""
    return call("expit", x) if isinstance(x, Operand) else 1 / (1 + np.exp(-x))


@final
class Tanh(Converter):
    """y = tanh x, so y′ = 1 − y²."""

    def FAction(self, x: Signal) -> Signal:
        return np.tanh(x)

    def BAction(self, dual: Signal, x: Signal) -> tuple[Signal]:
        return (dual * (1 - self.FOut * self.FOut),)


@final
class Sigmoid(Converter):
    """y = 1 / (1 + e⁻ˣ), so y′ = y (1 − y), where 1 − y = 1 / (1 + eˣ) keeps its digits near 1."""

    weight_scale = 2.0  # It is a tanh of half its input.

    def FAction(self, x: Signal) -> Signal:
        return logistic(x)

    def BAction(self, dual: Signal, x: Signal) -> tuple[Signal]:
        return (dual * self.FOut * logistic(-x),)


@final
class ReLU(Converter):
    """y = max(x, 0), so y′ is 1 where x > 0, and 0 elsewhere."""

    kinks = (0.0,)
    weight_scale = math.sqrt(2)  # Half of the signals are cut off.

    def FAction(self, x: Signal) -> Signal:
        return np.maximum(x, 0.0)

    def BAction(self, dual: Signal, x: Signal) -> tuple[Signal]:
        return (np.where(x > 0, dual, 0.0),)


@final
class Softplus(Converter):
    """y = ln(1 + eˣ), written so that it cannot overflow. y′ = 1 / (1 + e⁻ˣ)."""

    weight_scale = ReLU.weight_scale

    def FAction(self, x: Signal) -> Signal:
        return np.maximum(x, 0.0) + np.log1p(np.exp(-abs(x)))

    def BAction(self, dual: Signal, x: Signal) -> tuple[Signal]:
        return (dual * logistic(x),)


@final
class Sin(Converter):
    """y = sin x, so y′ = cos x."""

    def FAction(self, x: Signal) -> Signal:
        return np.sin(x)

    def BAction(self, dual: Signal, x: Signal) -> tuple[Signal]:
        return (dual * np.cos(x),)


@final
class Cos(Converter):
    """y = cos x, so y′ = −sin x."""

    def FAction(self, x: Signal) -> Signal:
        return np.cos(x)

    def BAction(self, dual: Signal, x: Signal) -> tuple[Signal]:
        return (-dual * np.sin(x),)


@final
class Exp(Converter):
    """y = eˣ, so y′ = y."""

    def FAction(self, x: Signal) -> Signal:
        return np.exp(x)

    def BAction(self, dual: Signal, x: Signal) -> tuple[Signal]:
        return (dual * self.FOut,)


@final
class Log(Converter):
    """y = ln x, so y′ = 1 / x."""

    def FAction(self, x: Signal) -> Signal:
        return np.log(x)

    def BAction(self, dual: Signal, x: Signal) -> tuple[Signal]:
        return (dual / x,)


@final
class Arctan(Converter):
    """y = arctan x, so y′ = 1 / (1 + x²)."""

    def FAction(self, x: Signal) -> Signal:
        return np.arctan(x)

    def BAction(self, dual: Signal, x: Signal) -> tuple[Signal]:
        return (dual / (1 + x * x),)
