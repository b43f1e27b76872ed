"""The primitives as LLVM instructions on a vector of any width, within 4 ulp of NumPy's.

The kernel and the compiled rows both take their arithmetic from here, so they agree to the bit.
A quick formula marks with NaN the rare lanes that it cannot serve, and those go to the C library.
"""

from __future__ import annotations

import math
import operator
import struct
from collections.abc import Callable
from functools import partial

from netgraph.kernels.compiling import HAS_FMA
from netgraph.kernels.maths import polynomials
from netgraph.kernels.maths.vectors import Vector
from netgraph.tape import Op

_LN2_HIGH, _LN2_LOW = 0.6931471803691238, 1.9082149292705877e-10  # k · high is exact.
_HALF_PI = math.pi / 2, 6.123233995736766e-17, -1.4973849048591698e-33  # Their sum, to 160 bits.
_ROUNDER = 1.5 * 2.0**52  # Adding this rounds to a whole number, and leaves it in the low bits.
_LARGEST_ANGLE = 2.0**42  # Past this, x · 2/π is too coarse to tell the quadrant.
_LARGEST_EXPONENT = 64  # It multiplies the error of a logarithm that has six bits to spare.


def _exp(x: Vector, extra: Vector | None = None) -> Vector:
    """Split x, plus a tiny `extra`, into k·ln 2 + r, with k whole and |r| < 0.35."""
    x = x.choose(">", 710, 710, x)
    x = x.choose("<", -746, -746, x)
    rounded = x.times_plus(1 / math.log(2), _ROUNDER + 2 * 1023)
    k = rounded - (_ROUNDER + 2 * 1023)
    high = k.times_plus(-_LN2_HIGH, x)
    r = high + k.times_plus(-_LN2_LOW, extra) if extra else k.times_plus(-_LN2_LOW, high)
    rest = (r * r).times_plus(r.polynomial(polynomials.exp()), r)
    # 2ᵏ comes as two factors, since near the ends of the range it is no normal number itself.
    half = rounded.with_bits(("lshr", 1))
    first, second = half.with_bits(("shl", 52)), rounded.with_bits(("sub", half), ("shl", 52))
    return rest.times_plus(first, first) * second


def _tanh(x: Vector) -> Vector:
    """Split |x| into k·ln √2 + r. With tanh r = odd / even, one division gives the whole."""
    size = abs(x).choose(">", 20, 20, abs(x))
    rounded = size.times_plus(2 / math.log(2), _ROUNDER + 1022)
    r = (rounded - (_ROUNDER + 1022)).times_plus(-math.log(2) / 2, size)
    square = r * r
    odd, even = (
        r * square.polynomial(polynomials.TANH_ODD),
        square.polynomial(polynomials.TANH_EVEN),
    )
    rise = (rounded.with_bits(("shl", 52)) - 0.5).times_plus(even + odd, odd)  # By (2ᵏ − 1) / 2.
    return (rise / (rise + (even - odd))).times_sign(x)


def _split(x: Vector) -> tuple[Vector, Vector]:
    """Split a positive x into 2ᵏ·(1 + f), with 1 + f between √½ and √2. Return k and f."""
    normal = x.choose("<", 2.0**-1000, x * 2.0**100, x)
    shifted = normal.with_bits(("add", _bits(1.0) - _bits(math.sqrt(0.5))))
    exponent = shifted.with_bits(("lshr", 52), ("add", _bits(_ROUNDER)))
    k = exponent - x.choose("<", 2.0**-1000, _ROUNDER + 1123, _ROUNDER + 1023)
    return k, shifted.with_bits(("and_", 2**52 - 1), ("add", _bits(math.sqrt(0.5)))) - 1


def _log(x: Vector) -> Vector:
    """ln(1 + f) is 2 artanh s, where s = f / (f + 2)."""
    k, f = _split(x)
    s = f / (f + 2)
    series = (s * s).polynomial(polynomials.artanh())
    small = s.times_plus(series.times_plus(s * s, -f), k * _LN2_LOW)  # 2s is f − s·f.
    result = x.choose("<", math.inf, k.times_plus(_LN2_HIGH, small + f), x)
    return x.choose(">", 0, result, x.choose("==", 0, -math.inf, math.nan))


def _log1p(x: Vector) -> Vector:
    rounded = x + 1
    lost = (x - (rounded - 1)) / rounded
    return _log(rounded) + lost.choose("==", lost, lost, 0)


def _long_log(x: Vector) -> tuple[Vector, Vector]:
    """Return ln x as the sum of two numbers, by keeping what each rounding in `_log` loses."""
    k, f = _split(x)
    below, inverse = f + 2, f.like(1) / (f + 2)
    s = f * inverse
    lost = (-s).times_plus(f - (below - 2), (-s).times_plus(below, f)) * inverse
    high, low = _exact_sum(k * _LN2_HIGH, s + s)
    series = s.times_plus((s * s).polynomial(polynomials.artanh()), lost + lost)
    return _exact_sum(high, series.times_plus(s * s, k.times_plus(_LN2_LOW, low + (lost + lost))))


def _exact_sum(larger: Vector, smaller: Vector) -> tuple[Vector, Vector]:
    total = larger + smaller
    return total, smaller - (total - larger)


def _power(x: Vector, exponent: Vector) -> Vector:
    """Whole exponents from -4 to 4, by far the commonest, are products."""

    def if_whole(yes: Vector | float, no: Vector | float) -> Vector:
        nearest = (exponent + _ROUNDER) - _ROUNDER
        return abs(exponent).choose(">", 4, math.nan, exponent).choose("==", nearest, yes, no)

    def product() -> Vector:
        square, whole = x * x, x.like(1)
        for count, power in enumerate((x, square, square * x, square * square), 1):
            whole = abs(exponent).choose("==", count, power, whole)
        inverse = x.like(1) / abs(whole).choose("<", math.inf, whole, math.nan)
        return exponent.choose("<", 0, inverse, whole)

    whole = if_whole(if_whole(math.nan, 0).or_else(product), math.nan)
    return whole.or_else(lambda: _exactly("pow", _any_power, x, exponent))


def _any_power(x: Vector, exponent: Vector) -> Vector:
    high, low = _long_log(abs(x))
    product = high * exponent
    size = _exp(product, low.times_plus(exponent, high.times_plus(exponent, -product)))
    rounded = exponent + _ROUNDER
    signed = size.times_sign(rounded.with_bits(("shl", 63)))  # An odd exponent keeps the sign.
    result = x.choose("<", 0, (rounded - _ROUNDER).choose("==", exponent, signed, math.nan), size)
    result = x.choose("==", 0, math.nan, abs(x).choose("<", math.inf, result, math.nan))
    return abs(exponent).choose("<=", _LARGEST_EXPONENT, result, math.nan)


def _wave(x: Vector, quarter_turns: int) -> Vector:
    """Return the sine of x and some quarter turns more, from |x| = k·π/2 + r."""
    r = abs(x).choose(">", _LARGEST_ANGLE, math.nan, abs(x))
    rounded = r.times_plus(2 / math.pi, _ROUNDER)
    for part in _HALF_PI:
        r = (rounded - _ROUNDER).times_plus(-part, r)
    square = r * r
    sine = (r * square).times_plus(square.polynomial(polynomials.sin()), r)
    cosine = square.times_plus(square.polynomial(polynomials.cos()), 1)
    quadrant = rounded.with_bits(("add", quarter_turns))
    value = quadrant.with_bits(("shl", 63)).by_sign(cosine, sine)
    value = value.times_sign(quadrant.with_bits(("shl", 62)))
    return value if quarter_turns else value.times_sign(x)


def _exactly(name: str, quick: Callable[..., Vector], *operands: Vector) -> Vector:
    """Use a formula that needs `times_plus` to round only once, if it does."""
    result = quick(*operands) if HAS_FMA else operands[0].like(math.nan)
    return result.or_library(name, *operands)


def _atan(x: Vector) -> Vector:
    """Take the angle from the nearest of 0, π/4 and π/2."""
    size, near, far = abs(x), math.sqrt(2) - 1, math.sqrt(2) + 1

    def by_size(small: Vector | float, middle: Vector | float, large: Vector | float) -> Vector:
        return size.choose("<", near, small, size.choose(">", far, large, middle))

    r, share = by_size(size, size - 1, -1) / by_size(1, size + 1, size), by_size(0, 0.5, 1)
    small = (r * r * r).times_plus((r * r).polynomial(polynomials.atan()), share * _HALF_PI[1])
    return share.times_plus(_HALF_PI[0], small + r).times_sign(x)


def _erf(x: Vector) -> Vector:
    size = abs(x).choose(">", 6, 6, abs(x))
    near = size.times_plus((size * size).polynomial(polynomials.erf()), size)
    tail = ((size - 3) / (size + 3)).polynomial(polynomials.erfc())
    return size.choose("<", 1, near, (-tail).times_plus(_exp(-(size * size)), 1)).times_sign(x)


def _bits(number: float) -> int:
    return int.from_bytes(struct.pack(">d", number))


EMIT: dict[Op, Callable[..., Vector]] = {
    Op.NEG: operator.neg,
    Op.ABS: abs,
    Op.FLOOR: lambda x: x.call("floor"),
    Op.SQRT: lambda x: x.call("sqrt"),
    Op.EXP: _exp,
    Op.LOG: _log,
    Op.LOG1P: _log1p,
    Op.TANH: _tanh,
    Op.SIN: partial(_exactly, "sin", partial(_wave, quarter_turns=0)),
    Op.COS: partial(_exactly, "cos", partial(_wave, quarter_turns=1)),
    Op.ATAN: _atan,
    Op.ERF: _erf,
    Op.ADD: operator.add,
    Op.SUB: operator.sub,
    Op.MUL: operator.mul,
    Op.DIV: operator.truediv,
    Op.POW: _power,
    Op.MAX: lambda a, b: a.choose("<", b, b, b.choose("==", b, a, b)),
    Op.MIN: lambda a, b: a.choose(">", b, b, b.choose("==", b, a, b)),
    Op.LESS: lambda a, b: a.choose("<", b, 1, 0),
    Op.LESS_EQUAL: lambda a, b: a.choose("<=", b, 1, 0),
    Op.EQUAL: lambda a, b: a.choose("==", b, 1, 0),
    Op.WHERE: lambda condition, yes, no: condition.choose("==", 0, no, yes),
}
