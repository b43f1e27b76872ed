"""NumPy's other functions, built from the primitives so that kernels and exporters need not know
them. Each keeps its digits over the whole range of floats."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

_ROUNDING = 3e-16  # The most that a logarithm and a division lose between them.
_LARGE = 2.0**28  # Past this, 1 + x² rounds to x².


def _clip(a: Any, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None) -> Any:
    for limit, bound in (
        (np.maximum, a_min),
        (np.maximum, min),
        (np.minimum, a_max),
        (np.minimum, max),
    ):
        a = a if bound is None else limit(a, bound)
    return a


def _expm1(x: Any) -> Any:
    half = np.tanh(x / 2)  # Near zero, exp(x) - 1 would lose its digits.
    return np.where(abs(x) < 0.5, 2 * half / (1 - half), np.exp(x) - 1)


def _cosh(x: Any) -> Any:
    root = np.exp(abs(x) / 2)  # eˣ overflows a little before eˣ / 2 does.
    return 0.5 * root * root + 0.5 / (root * root)


def _arcsinh(x: Any) -> Any:
    size = abs(x)
    small = np.log1p(size + x * x / (1 + np.sqrt(1 + x * x)))
    return np.sign(x) * np.where(size > _LARGE, np.log(size) + math.log(2), small)


def _cbrt(x: Any) -> Any:
    root = abs(x) ** (1 / 3)  # 1/3 is rounded, so one of Newton's steps restores the last digits.
    better = root + (abs(x) / root / root - root) / 3
    return np.sign(x) * np.where(better == better, better, root)


def _hypot(a: Any, b: Any) -> Any:
    # Scaling by a power of two keeps the squares in range, and changes no digit.
    size = abs(a) + abs(b)
    scale = np.where(size > 2.0**500, 2.0**-600, np.where(size < 2.0**-400, 2.0**600, 1.0))
    length = np.sqrt(np.square(a * scale) + np.square(b * scale)) / scale
    return np.where((abs(a) == math.inf) | (abs(b) == math.inf), math.inf, length)


def _logarithm(x: Any, base: float) -> Any:
    """Exact at the powers of the base, so that floor(log10(1000)) is 3."""
    result = np.log(x) / math.log(base)
    whole = np.floor(result + 0.5)
    return np.where(abs(result - whole) <= abs(whole) * _ROUNDING, whole, result)


def _logaddexp(a: Any, b: Any) -> Any:
    gap = np.where(a == b, 0.0, abs(a - b))  # Two like infinities have no difference.
    return np.maximum(a, b) + np.log1p(np.exp(-gap))


COMPOSED: dict[str, Callable[..., Any]] = {
    "arccos": lambda x: 2 * np.arctan(np.sqrt((1 - x) / (1 + x))),
    "arcsin": lambda x: np.arctan(x / np.sqrt((1 - x) * (1 + x))),
    "arcsinh": _arcsinh,
    "arctanh": lambda x: (np.log1p(x) - np.log1p(-x)) / 2,
    "bitwise_and": lambda a, b: a & b,
    "bitwise_or": lambda a, b: a | b,
    "cbrt": _cbrt,
    "ceil": lambda x: -np.floor(-x),
    "clip": _clip,
    "cosh": _cosh,
    "exp2": lambda x: 2**x,
    "expit": lambda x: 1 / (1 + np.exp(-x)),
    "expm1": _expm1,
    "fabs": abs,
    "greater": lambda a, b: b < a,
    "greater_equal": lambda a, b: b <= a,
    "heaviside": lambda x, at_zero: np.where(x == 0, at_zero, np.maximum(np.sign(x), 0.0)),
    "hypot": _hypot,
    "invert": lambda x: x == 0,
    "log10": lambda x: _logarithm(x, 10.0),
    "log2": lambda x: _logarithm(x, 2.0),
    "logaddexp": _logaddexp,
    "logical_and": lambda a, b: a & b,
    "logical_not": lambda x: x == 0,
    "logical_or": lambda a, b: a | b,
    "not_equal": lambda a, b: a != b,
    "ones_like": lambda a: 1.0,
    "positive": lambda x: x,
    "reciprocal": lambda x: 1 / x,
    "sign": lambda x: np.where(x > 0, 1.0, np.where(x < 0, -1.0, abs(x))),
    "sinh": lambda x: np.tanh(x) * _cosh(x),
    "square": lambda x: x * x,
    "tan": lambda x: np.sin(x) / np.cos(x),
    "zeros_like": lambda a: 0.0,
}
