"""The number that a user's actions get in a walk. It means just what a traced value does."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

_ON_CONDITIONS: dict[Any, Callable[..., Any]] = {
    np.bitwise_and: np.logical_and,
    np.bitwise_or: np.logical_or,
    np.bitwise_xor: np.logical_xor,
    np.invert: np.logical_not,
}


def _call(function: Callable[..., Any], *values: Any, **options: Any) -> Any:
    options = {key: _plain(value) for key, value in options.items()}
    result = function(*map(_plain, values), **options)
    is_real = getattr(result, "shape", None) == () and result.dtype.kind in "fiub"
    return Number(result) if is_real else result


def _plain(value: Any) -> Any:
    return np.float64(value) if type(value) is Number else value


def _both_ways(function: Callable[..., Any]) -> tuple[Any, Any]:
    return (lambda a, b: _call(function, a, b)), (lambda a, b: _call(function, b, a))


def _quickly(name: str, reflection: str) -> tuple[Any, Any]:
    """Wherever Python's own operator gives a real number, that is NumPy's, and far quicker."""

    def method(quick: Callable[..., Any], sure: Callable[..., Any]) -> Any:
        def operate(a: float, b: Any) -> Any:
            try:
                return Number(quick(a, b))
            except (ArithmeticError, TypeError):
                return sure(a, b)

        return operate

    ours = getattr(float, f"__{name}__"), getattr(float, f"__{reflection}__")
    return tuple(map(method, ours, _both_ways(getattr(operator, name))))


class Number(float):
    """A float that gives infinity or NaN as NumPy's does, and whose comparisons give 1 or 0.

    Left to themselves, Python takes ~(x > 0) for -2, and NumPy takes (x > 0) + (x > 1) for True.

    Examples
    --------
    >>> x = Number(3)
    >>> ~(x > 0), (np.exp(x) > 0) + (x > 1)
    (0.0, 2.0)
    """

    __slots__ = ()
    __hash__ = float.__hash__

    __add__, __radd__ = _quickly("add", "radd")
    __sub__, __rsub__ = _quickly("sub", "rsub")
    __mul__, __rmul__ = _quickly("mul", "rmul")
    __truediv__, __rtruediv__ = _quickly("truediv", "rtruediv")
    __pow__, __rpow__ = _quickly("pow", "rpow")
    __lt__, __gt__ = _quickly("lt", "gt")
    __le__, __ge__ = _quickly("le", "ge")
    __eq__, _ = _quickly("eq", "eq")
    __ne__, _ = _quickly("ne", "ne")
    __and__, __rand__ = _both_ways(np.logical_and)
    __or__, __ror__ = _both_ways(np.logical_or)
    __xor__, __rxor__ = _both_ways(np.logical_xor)

    def __pos__(self) -> Number:
        return self

    def __neg__(self) -> Number:
        return Number(-float(self))

    def __abs__(self) -> Number:
        return Number(abs(float(self)))

    def __invert__(self) -> Number:
        return Number(not self)

    def __index__(self) -> int:
        """Let a comparison choose from a list."""
        return operator.index(int(self) if self.is_integer() else float(self))  # type: ignore[arg-type]

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *values: Any, **options: Any) -> Any:
        if ufunc.nin == 1 == ufunc.nout and method == "__call__" and not options:  # The usual call.
            return Number(_ON_CONDITIONS.get(ufunc, ufunc)(float(self)))
        return _call(getattr(_ON_CONDITIONS.get(ufunc, ufunc), method), *values, **options)

    def __array_function__(self, function: Any, types: Any, values: Any, options: Any) -> Any:
        return _call(function._implementation, *values, **options)
