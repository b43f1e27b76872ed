"""Python's operators and NumPy's functions, on elements and parameters. See `arithmetic`."""

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np

_LOOKED_UP = ("where", "clip", "zeros_like", "ones_like")  # Elementwise, though not ufuncs.
_ARRAYS = np.ndarray, list, tuple
_IDENTITY: dict[Any, Any] = {np.equal: operator.eq, np.not_equal: operator.ne}


def call(name: str, *values: Any) -> Any:
    """Apply a NumPy function to operands and numbers, or to arrays of them, entry by entry."""
    apply = _apply()
    for value in values:
        if isinstance(value, _ARRAYS):
            entry_by_entry = np.frompyfunc(partial(apply, name), len(values), 1)
            return _wrapped(entry_by_entry(*map(_plain, values)))
    return apply(name, *values)


@cache
def _apply() -> Callable[..., Any]:
    from netgraph.elements.arithmetic import apply  # It needs the classes that derive from Operand.

    return apply


def _plain(value: Any) -> Any:
    """Return an array that NumPy will not hand back to us."""
    return (
        np.asarray(value, dtype=object) if isinstance(value, Operand | Operands | list) else value
    )


def _wrapped(result: Any) -> Any:
    is_objects = isinstance(result, np.ndarray) and result.dtype == object
    return (result.view(Operands) if result.ndim else result.item()) if is_objects else result


def _compared(compare: Callable[[Any, Any], Any], a: Any, b: Any) -> Any:
    result = np.asarray(np.frompyfunc(compare, 2, 1)(_plain(a), _plain(b)))
    return _wrapped(result) if isinstance(next(result.flat, 0), Operand) else result.astype(bool)


def _array_ufunc(self: Any, ufunc: np.ufunc, method: str, *values: Any, **options: Any) -> Any:
    out = options.pop("out", None)
    if ufunc in _IDENTITY and any(type(v) is np.ndarray and v.dtype == object for v in values):
        result = _compared(_IDENTITY[ufunc], *values)  # It came from == on a plain array.
    elif method == "__call__" and not ufunc.signature:
        if options.keys() - {"casting", "subok"}:
            raise TypeError(f"on elements, np.{ufunc.__name__} takes no keywords")
        result = call(ufunc.__name__, *values)
    else:  # A reduction, or a product of matrices.
        if not ufunc.signature:
            ufunc = np.frompyfunc(partial(call, ufunc.__name__), ufunc.nin, 1, identity=None)
        result = _wrapped(getattr(ufunc, method)(*map(_plain, values), **options))
    if out:
        out[0][...] = result
    return out[0] if out else result


def _array_function(self: Any, func: Any, types: Any, args: Any, kwargs: Any) -> Any:
    name = func.__name__
    if name not in _LOOKED_UP:
        return _wrapped(func._implementation(*args, **kwargs))
    if name == "clip":
        return _clip(*args, **kwargs)
    if kwargs:
        raise TypeError(f"on elements, np.{name} takes no keywords")
    return call(name, *args)


def _clip(a: Any, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None) -> Any:
    for name, limit in ("maximum", a_min), ("maximum", min), ("minimum", a_max), ("minimum", max):
        a = a if limit is None else call(name, a, limit)
    return a


def _unary(name: str) -> Callable[[Any], Any]:
    return lambda a: call(name, a)


def _binary(name: str) -> tuple[Callable[[Any, Any], Any], Callable[[Any, Any], Any]]:
    return (lambda a, b: call(name, a, b)), (lambda a, b: call(name, b, a))


class Operand:
    """Something that takes part in arithmetic as a number does, and leaves elements behind."""

    __slots__ = ()
    __array_ufunc__, __array_function__ = _array_ufunc, _array_function

    __add__, __radd__ = _binary("add")
    __sub__, __rsub__ = _binary("subtract")
    __mul__, __rmul__ = _binary("multiply")
    __truediv__, __rtruediv__ = _binary("divide")
    __pow__, __rpow__ = _binary("power")
    __lt__, __gt__ = _binary("less")
    __le__, __ge__ = _binary("less_equal")
    __and__, __rand__ = _binary("logical_and")
    __or__, __ror__ = _binary("logical_or")
    __neg__, __pos__, __abs__ = _unary("negative"), _unary("positive"), _unary("absolute")
    __invert__, conjugate = _unary("logical_not"), _unary("positive")  # np.var calls the second.


# On a list or a plain array of objects, np.tanh looks for a method of its own name.
_METHODS = """
    arccos arcsin arcsinh arctan arctanh cbrt cos cosh exp exp2 expm1 fabs log log10 log1p log2 sin
    sinh sqrt tan tanh
"""
for _name in _METHODS.split():
    setattr(Operand, _name, _unary(_name))


class Operands(np.ndarray[Any, Any]):
    """An array of operands, on which comparisons, np.where and np.maximum build elements too."""

    __array_ufunc__, __array_function__ = _array_ufunc, _array_function

    def __eq__(self, other: Any) -> Any:
        return _compared(operator.eq, self, other)

    def __ne__(self, other: Any) -> Any:
        return _compared(operator.ne, self, other)


class ElementList(list[Any]):
    """A list, whose + joins as any list's does, and which NumPy's functions take as `Operands`."""

    __array_ufunc__ = _array_ufunc

    def __array_function__(self, func: Any, types: Any, args: Any, kwargs: Any) -> Any:
        args = [array(x) if type(x) is ElementList else x for x in args]
        return _array_function(self, func, types, args, kwargs)


def array(elements: Any) -> Operands:
    """Return an array of elements, on which operators and NumPy's functions work entry by entry.

    Examples
    --------
    >>> import netgraph as ng
    >>> net = ng.Network()
    >>> v = array([net.input("a"), net.input("b")])
    >>> net.predict([-1, 2], at=np.where(v > 0, 3 * v, 0))
    array([[0., 6.]])
    """
    return np.array(elements, dtype=object).view(Operands)
