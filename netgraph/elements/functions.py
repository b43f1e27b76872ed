"""An element for each of the other functions that arithmetic on elements accepts.

A user's own converter of the same name takes the place of one of these in a formula.
"""

import math
from typing import final

import numpy as np

from netgraph.elements.base import Converter, Signal, TNetElement
from netgraph.elements.converters import logistic


@final
class Abs(Converter):
    """y = |x|, so y′ is the sign of x, which is 0 at 0."""

    def FAction(self, x: Signal) -> Signal:
        return abs(x)

    def BAction(self, dual: Signal, x: Signal) -> tuple[Signal]:
        return (dual * np.sign(x),)


@final
class Sign(Converter):
    """y is −1, 0 or 1, as x is negative, zero or positive. It has no slope."""

    def FAction(self, x: Signal) -> Signal:
        return np.sign(x)

    def BAction(self, dual: Signal, x: Signal) -> tuple[Signal]:
        return (0.0,)


@final
class Floor(Converter):
    """y = ⌊x⌋. It has no slope."""

    def FAction(self, x: Signal) -> Signal:
        return np.floor(x)

    def BAction(self, dual: Signal, x: Signal) -> tuple[Signal]:
        return (0.0,)


@final
class Ceil(Converter):
    """y = ⌈x⌉. It has no slope."""

    def FAction(self, x: Signal) -> Signal:
        return np.ceil(x)

    def BAction(self, dual: Signal, x: Signal) -> tuple[Signal]:
        return (0.0,)


@final
class Tan(Converter):
    """y = tan x, so y′ = 1 + y²."""

    def FAction(self, x: Signal) -> Signal:
        return np.tan(x)

    def BAction(self, dual: Signal, x: Signal) -> tuple[Signal]:
        return (dual * (1 + self.FOut * self.FOut),)


@final
class Sinh(Converter):
    """y = sinh x, so y′ = cosh x."""

    def FAction(self, x: Signal) -> Signal:
        return np.sinh(x)

    def BAction(self, dual: Signal, x: Signal) -> tuple[Signal]:
        return (dual * np.cosh(x),)


@final
class Cosh(Converter):
    """y = cosh x, so y′ = sinh x."""

    def FAction(self, x: Signal) -> Signal:
        return np.cosh(x)

    def BAction(self, dual: Signal, x: Signal) -> tuple[Signal]:
        return (dual * np.sinh(x),)


@final
class Arcsin(Converter):
    """y = arcsin x, so y′ = 1 / √(1 − x²)."""

    def FAction(self, x: Signal) -> Signal:
        return np.arcsin(x)

    def BAction(self, dual: Signal, x: Signal) -> tuple[Signal]:
        return (dual / np.sqrt((1 - x) * (1 + x)),)


@final
class Arccos(Converter):
    """y = arccos x, so y′ = −1 / √(1 − x²)."""

    def FAction(self, x: Signal) -> Signal:
        return np.arccos(x)

    def BAction(self, dual: Signal, x: Signal) -> tuple[Signal]:
        return (-dual / np.sqrt((1 - x) * (1 + x)),)


@final
class Arcsinh(Converter):
    """y = arsinh x, so y′ = 1 / √(1 + x²)."""

    def FAction(self, x: Signal) -> Signal:
        return np.arcsinh(x)

    def BAction(self, dual: Signal, x: Signal) -> tuple[Signal]:
        return (dual / np.hypot(1.0, x),)


@final
class Arctanh(Converter):
    """y = artanh x, so y′ = 1 / (1 − x²)."""

    def FAction(self, x: Signal) -> Signal:
        return np.arctanh(x)

    def BAction(self, dual: Signal, x: Signal) -> tuple[Signal]:
        return (dual / ((1 - x) * (1 + x)),)


@final
class Cbrt(Converter):
    """y = ∛x, so y′ = 1 / (3 y²). At 0 it has no slope and gives 0, as any root does."""

    def FAction(self, x: Signal) -> Signal:
        return np.cbrt(x)

    def BAction(self, dual: Signal, x: Signal) -> tuple[Signal]:
        return (dual / np.where(x == 0, math.inf, 3 * self.FOut * self.FOut),)


@final
class Expm1(Converter):
    """y = eˣ − 1, with all its digits near 0. y′ = eˣ."""

    def FAction(self, x: Signal) -> Signal:
        return np.expm1(x)

    def BAction(self, dual: Signal, x: Signal) -> tuple[Signal]:
        return (dual * np.exp(x),)


@final
class Log1p(Converter):
    """y = ln(1 + x), with all its digits near 0. y′ = 1 / (1 + x)."""

    def FAction(self, x: Signal) -> Signal:
        return np.log1p(x)

    def BAction(self, dual: Signal, x: Signal) -> tuple[Signal]:
        return (dual / (1 + x),)


@final
class Log2(Converter):
    """y = log₂ x, so y′ = 1 / (x ln 2)."""

    def FAction(self, x: Signal) -> Signal:
        return np.log2(x)

    def BAction(self, dual: Signal, x: Signal) -> tuple[Signal]:
        return (dual / x / math.log(2),)


@final
class Log10(Converter):
    """y = log₁₀ x, so y′ = 1 / (x ln 10)."""

    def FAction(self, x: Signal) -> Signal:
        return np.log10(x)

    def BAction(self, dual: Signal, x: Signal) -> tuple[Signal]:
        return (dual / x / math.log(10),)


@final
class Erf(Converter):
    """y = erf x, so y′ = 2 exp(−x²) / √π."""

    def FAction(self, x: Signal) -> Signal:
        from scipy.special import erf  # NumPy has none, and SciPy is slow to import.

        return erf(x)

    def BAction(self, dual: Signal, x: Signal) -> tuple[Signal]:
        return (dual * np.exp(-(x * x)) * (2 / math.sqrt(math.pi)),)


@final
class HalfSquare(Converter):
    """y = x² / 2, so y′ = x. The squared error is a sum of these."""

    def FAction(self, x: Signal) -> Signal:
        return x * x / 2

    def BAction(self, dual: Signal, x: Signal) -> tuple[Signal]:
        return (dual * x,)


@final
class Hypot(TNetElement):
    """y = √(a² + b²), so ∂y/∂a = a / y. At the tip of the cone, both slopes count as 0."""

    def FAction(self, a: Signal, b: Signal) -> Signal:
        return np.hypot(a, b)

    def BAction(self, dual: Signal, a: Signal, b: Signal) -> tuple[Signal, Signal]:
        length = self.FOut + (self.FOut == 0)
        return dual * (a / length), dual * (b / length)


@final
class LogAddExp(TNetElement):
    """y = ln(eᵃ + eᵇ), so ∂y/∂a = 1 / (1 + eᵇ⁻ᵃ)."""

    def FAction(self, a: Signal, b: Signal) -> Signal:
        return np.logaddexp(a, b)

    def BAction(self, dual: Signal, a: Signal, b: Signal) -> tuple[Signal, Signal]:
        return dual * logistic(a - b), dual * logistic(b - a)


@final
class Heaviside(TNetElement):
    """y is 0 where x < 0, 1 where x > 0, and its second signal where x = 0."""

    def FAction(self, x: Signal, at_zero: Signal) -> Signal:
        return np.heaviside(x, at_zero)

    def BAction(self, dual: Signal, x: Signal, at_zero: Signal) -> tuple[Signal, Signal]:
        return 0.0, dual * (x == 0)


CLASSES = [cls for cls in TNetElement.classes.values() if cls.__module__ == __name__]
