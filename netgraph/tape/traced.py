"""A stand-in for a number, which writes whatever is done to it on a tape."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np

from netgraph.tape.composed import COMPOSED
from netgraph.tape.primitives import PRIMITIVES, Op
from netgraph.tape.recording import Tape

_PRIMITIVE = {op.row.meaning.__name__: op for op in PRIMITIVES}
_new = object.__new__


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
        result = _new(Traced)  # A call of __init__ would show in the time of tracing.
        result.tape = tape
        result.node = (
            tape.combine(op, node, self.node) if reflected else tape.combine(op, self.node, node)
        )
        return result

    return binary


class Traced:
    """One node of a tape, which takes part in arithmetic and NumPy functions as a float does.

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
        return self._apply(Op.WHERE, self, self._truth(other), 0)

    def __or__(self, other: Any) -> Traced:
        return self._apply(Op.WHERE, self, 1, self._truth(other))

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
        return self._call(ufunc.__name__, *values)

    def __array_function__(self, function: Any, types: Any, values: Any, options: Any) -> Any:
        name, home = function.__name__, function.__module__
        if getattr(np, name, None) is not function:  # np.emath has a sqrt of its own.
            name = f"{home}.{name}"
        return self._call(name, *values, **options)

    def _call(self, name: str, *values: Any, **options: Any) -> Any:
        if name in _PRIMITIVE and len(values) == _PRIMITIVE[name].arity:
            return self._apply(_PRIMITIVE[name], *values)
        if name not in COMPOSED:
            known = ", ".join(sorted(_PRIMITIVE | COMPOSED))
            raise TraceError(f"{name} cannot be traced; build it from np.where and: {known}")
        return COMPOSED[name](*(v if v is None else lift(self.tape, v) for v in values), **options)

    def _apply(self, op: Op, *values: Any) -> Traced:
        nodes = [lift(self.tape, value).node for value in values]
        return Traced(self.tape, self.tape.apply(op, *nodes))

    def _truth(self, value: Any) -> Any:
        """Return 1 where a value is not zero. A comparison is that already."""
        value = lift(self.tape, value)
        return value if self.tape.nodes[value.node][0].row.comparison else value != 0
