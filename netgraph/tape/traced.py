"""A stand-in for a number, which writes whatever is done to it on a tape."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np

from netgraph.tape.tape import MEANING, Op, Tape


class TraceError(TypeError, ValueError):
    """Code that cannot be recorded on a tape."""


def lift(tape: Tape, value: Any) -> Traced:
    """Return a number as a traced constant, and a traced value as it is."""
    return value if isinstance(value, Traced) else Traced(tape, tape.constant(value))


def _method(op: Op, reflected: bool = False) -> Callable[..., Any]:
    neutral = {Op.ADD: 0, Op.MUL: 1}.get(op)  # Every sum and every product starts from these.

    def binary(self: Traced, other: Any) -> Traced:
        tape = self.tape
        if type(other) is Traced:
            node = other.node
        elif other == neutral:
            return self
        else:
            node = tape.constant(other)
        if reflected:
            return Traced(tape, tape.combine(op, node, self.node))
        return Traced(tape, tape.combine(op, self.node, node))

    return binary


class Traced:
    """One node of a tape, which takes part in arithmetic and NumPy functions as a number does.

    Examples
    --------
    >>> tape = Tape()
    >>> y = np.exp(-Traced(tape, tape.input()))
    >>> print(tape.listing([y.node]))
    v0 = input 0
    v1 = neg v0
    v2 = exp v1
    """

    __slots__ = ("node", "tape")

    def __init__(self, tape: Tape, node: int) -> None:
        self.tape, self.node = tape, node

    __add__, __radd__ = _method(Op.ADD), _method(Op.ADD, reflected=True)
    __sub__, __rsub__ = _method(Op.SUB), _method(Op.SUB, reflected=True)
    __mul__, __rmul__ = _method(Op.MUL), _method(Op.MUL, reflected=True)
    __truediv__, __rtruediv__ = _method(Op.DIV), _method(Op.DIV, reflected=True)
    __pow__, __rpow__ = _method(Op.POW), _method(Op.POW, reflected=True)
    __lt__, __gt__ = _method(Op.LESS), _method(Op.LESS, reflected=True)
    __le__, __ge__ = _method(Op.LESS_EQUAL), _method(Op.LESS_EQUAL, reflected=True)
    __eq__ = _method(Op.EQUAL)

    def __ne__(self, other: Any) -> Any:
        return ~(self == other)

    def __pos__(self) -> Traced:
        return self

    def __neg__(self) -> Traced:
        return self._apply(Op.NEG, self)

    def __abs__(self) -> Traced:
        return self._apply(Op.ABS, self)

    def __invert__(self) -> Any:
        return self == 0

    def __and__(self, other: Any) -> Traced:
        return self._apply(Op.WHERE, self, other, 0)

    def __or__(self, other: Any) -> Traced:
        return self._apply(Op.WHERE, self, 1, other)

    __rand__, __ror__ = __and__, __or__

    def __bool__(self) -> NoReturn:
        raise TraceError(
            "a tape holds both branches or neither, so `if`, `and`, `or`, min and max cannot look "
            "at a signal; use np.where(condition, a, b), np.minimum or np.maximum"
        )

    def __float__(self) -> NoReturn:
        raise TraceError(
            "a signal has no value while it is traced, so float() and the math module cannot take "
            "it; use NumPy's functions, such as np.exp and np.where"
        )

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *values: Any, **options: Any) -> Any:
        if method != "__call__" or options:
            raise TraceError(f"np.{ufunc.__name__} can be traced only as a plain call")
        return self._call(ufunc.__name__, values)

    def __array_function__(self, function: Any, types: Any, values: Any, options: Any) -> Any:
        return self._call(function.__name__, (*values, *options.values()))

    def _call(self, name: str, values: tuple[Any, ...]) -> Any:
        if name in _PRIMITIVE:
            return self._apply(_PRIMITIVE[name], *values)
        if name in _COMPOSED:
            return _COMPOSED[name](*(v if v is None else lift(self.tape, v) for v in values))
        known = ", ".join(sorted(_PRIMITIVE | _COMPOSED))
        raise TraceError(f"{name} cannot be traced; build it from np.where and: {known}")

    def _apply(self, op: Op, *values: Any) -> Traced:
        nodes = (lift(self.tape, value).node for value in values)
        return Traced(self.tape, self.tape.apply(op, *nodes))


def _select(a: Any, b: Any, smaller: bool) -> Any:
    """Return the smaller or the larger of two values, or NaN if either is NaN."""
    if a.node in a.tape.constants:  # As the second value, a constant needs no test for NaN.
        a, b = b, a
    return np.where(a > b if smaller else a < b, b, np.where(b == b, a, b))


def _clip(x: Any, low: Any = None, high: Any = None) -> Any:
    x = x if low is None else np.maximum(x, low)
    return x if high is None else np.minimum(x, high)


def _expm1(x: Any) -> Any:
    half = np.tanh(x / 2)  # Near zero, exp(x) - 1 would lose its digits.
    return np.where(abs(x) < 0.5, 2 * half / (1 - half), np.exp(x) - 1)


_PRIMITIVE = {function.__name__: op for op, function in MEANING.items()}

# Everything else is built from the primitives, so kernels and exporters need not know it.
_COMPOSED: dict[str, Callable[..., Any]] = {
    "arccos": lambda x: 2 * np.arctan(np.sqrt((1 - x) / (1 + x))),
    "arcsin": lambda x: np.arctan(x / np.sqrt((1 - x) * (1 + x))),
    "arcsinh": lambda x: np.sign(x) * np.log1p(abs(x) + x * x / (1 + np.sqrt(1 + x * x))),
    "arctanh": lambda x: (np.log1p(x) - np.log1p(-x)) / 2,
    "bitwise_and": lambda a, b: a & b,
    "bitwise_or": lambda a, b: a | b,
    "cbrt": lambda x: np.sign(x) * abs(x) ** (1 / 3),
    "ceil": lambda x: -np.floor(-x),
    "clip": _clip,
    "cosh": lambda x: (np.exp(x) + np.exp(-x)) / 2,
    "exp2": lambda x: 2**x,
    "expit": lambda x: 1 / (1 + np.exp(-x)),
    "expm1": _expm1,
    "fabs": abs,
    "greater": lambda a, b: a > b,
    "greater_equal": lambda a, b: a >= b,
    "heaviside": lambda x, at_zero: np.where(x == 0, at_zero, x > 0),
    "hypot": lambda a, b: np.sqrt(a * a + b * b),
    "log10": lambda x: np.log(x) / math.log(10),
    "log2": lambda x: np.log(x) / math.log(2),
    "logaddexp": lambda a, b: np.maximum(a, b) + np.log1p(np.exp(-abs(a - b))),
    "logical_and": lambda a, b: a & (b != 0),
    "logical_not": lambda x: ~x,
    "logical_or": lambda a, b: a | (b != 0),
    "maximum": lambda a, b: _select(a, b, smaller=False),
    "minimum": lambda a, b: _select(a, b, smaller=True),
    "not_equal": lambda a, b: a != b,
    "ones_like": lambda x: 1.0,
    "reciprocal": lambda x: 1 / x,
    "sign": lambda x: np.where(x > 0, 1, np.where(x < 0, -1, x)),
    "sinh": lambda x: (_expm1(x) - _expm1(-x)) / 2,
    "square": lambda x: x * x,
    "tan": lambda x: np.sin(x) / np.cos(x),
    "zeros_like": lambda x: 0.0,
}
