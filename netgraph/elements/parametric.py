"""The functions whose shape is set by parameters: powers, and the three of the HRBF paper."""

from typing import final

import numpy as np

from netgraph.elements.base import Converter, Signal, TNetElement, setting, value_of
from netgraph.elements.parameter import Parameter


class Exponentiation(TNetElement):
    """y = xᵖ, so ∂y/∂x = p xᵖ⁻¹ and ∂y/∂p = y ln|x|. Its two sources are x and p.

    A negative x needs a whole p. At x = 0 a root has no slope, and gives 0: that keeps the gradient
    of (dose / b)ᵖ right in the rows where the dose is zero.
    """

    kinks = (0.0,)

    def FAction(self, x: Signal, exponent: Signal) -> Signal:
        return np.power(x, exponent)

    def BAction(self, dual: Signal, x: Signal, exponent: Signal) -> tuple[Signal, Signal]:
        is_tip = (x == 0) & (exponent < 1)  # There, 0 · x⁰ takes the place of p xᵖ⁻¹.
        slope = np.where(is_tip, 0.0, exponent) * np.power(x, np.where(is_tip, 0.0, exponent - 1))
        return dual * slope, dual * self.FOut * np.log(np.where(x == 0, 1.0, abs(x)))


@final
class Power(Converter, Exponentiation):
    """y = xᵖ, with p as a parameter. It is frozen, unless given as a `Parameter`.

    Examples
    --------
    >>> float(Power(3).FAction(-2.0, 3.0))
    -8.0
    """

    exponent = value_of("exponent")

    def __init__(self, exponent: float | Parameter = 2.0, *, name: str | None = None) -> None:
        super().__init__(parameters={"exponent": setting(exponent)}, name=name)


@final
class Gaussian(Converter):
    """y = exp(−u²) with u = (x − centre) / width, so y′ = −2 u y / width.

    Examples
    --------
    >>> Gaussian(width=2)
    Gaussian(centre=0.0, width=2.0)
    """

    centre, width = value_of("centre"), value_of("width")

    def __init__(
        self,
        centre: float | Parameter = 0.0,
        width: float | Parameter = 1.0,
        *,
        name: str | None = None,
    ) -> None:
        super().__init__(parameters={"centre": centre, "width": width}, name=name)

    def FAction(self, x: Signal, centre: Signal, width: Signal) -> Signal:
        u = (x - centre) / width
        return np.exp(-(u * u))

    def BAction(self, dual: Signal, x: Signal, centre: Signal, width: Signal) -> tuple[Signal, ...]:
        u = (x - centre) / width
        slope = dual * self.FOut * u * (-2 / width)
        return slope, -slope, -slope * u


@final
class Multiquadric(Converter):
    """y = sᵖ with s = x² + offset² and p the exponent, so y′ = 2 p x y / s.

    Examples
    --------
    >>> float(Multiquadric().FAction(3.0, 4.0, 0.5))
    5.0
    """

    offset, exponent = value_of("offset"), value_of("exponent")

    def __init__(
        self,
        offset: float | Parameter = 1.0,
        exponent: float | Parameter = 0.5,
        *,
        name: str | None = None,
    ) -> None:
        super().__init__(parameters={"offset": offset, "exponent": exponent}, name=name)

    def FAction(self, x: Signal, offset: Signal, exponent: Signal) -> Signal:
        return np.power(x * x + offset * offset, exponent)

    def BAction(
        self, dual: Signal, x: Signal, offset: Signal, exponent: Signal
    ) -> tuple[Signal, ...]:
        base = x * x + offset * offset
        base = np.where(base == 0, 1.0, base)  # At the tip of a cone, every slope counts as 0.
        scaled = dual * self.FOut
        slope = 2 * exponent * scaled / base
        return slope * x, slope * offset, scaled * np.log(base)


@final
class Logarithmic(Converter):
    """y = (x + offset) · L, with L = ln(x + shift), so y′ = L + (x + offset) / (x + shift).

    Below x + shift = 0.05, L continues along its tangent, so y is finite and smooth for every x.

    Examples
    --------
    >>> round(float(Logarithmic().FAction(-2.0, 0.0, 1.0)), 3)
    47.991
    """

    THRESHOLD = 0.05  # Saved models depend on this value.

    offset, shift = value_of("offset"), value_of("shift")

    def __init__(
        self,
        offset: float | Parameter = 0.0,
        shift: float | Parameter = 1.0,
        *,
        name: str | None = None,
    ) -> None:
        super().__init__(parameters={"offset": offset, "shift": shift}, name=name)

    def FAction(self, x: Signal, offset: Signal, shift: Signal) -> Signal:
        return (x + offset) * self._logarithm(x + shift)

    def BAction(self, dual: Signal, x: Signal, offset: Signal, shift: Signal) -> tuple[Signal, ...]:
        by_offset = dual * self._logarithm(x + shift)
        by_shift = dual * (x + offset) / np.maximum(x + shift, self.THRESHOLD)
        return by_offset + by_shift, by_offset, by_shift

    def _logarithm(self, v: Signal) -> Signal:
        tangent = (v - self.THRESHOLD) / self.THRESHOLD + np.log(self.THRESHOLD)
        return np.where(v < self.THRESHOLD, tangent, np.log(np.maximum(v, self.THRESHOLD)))
