"""The elements that each NumPy function becomes: the one vocabulary of operators and formulas."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import cache, partial
from numbers import Real
from typing import Any, TypeAlias

import numpy as np

from netgraph.elements import choices, converters, functions
from netgraph.elements.base import TNetElement, Wiring, setting
from netgraph.elements.expression import ONLY_ITS_OWN, UNBOUND, Expression, parts
from netgraph.elements.links import Bias, Divider, Multiplier, Summator, Synapse
from netgraph.elements.operand import Operand
from netgraph.elements.parameter import Parameter
from netgraph.elements.parametric import Exponentiation, Power
from netgraph.elements.store import WiringError

# A number or a parameter stays one for as long as it can, to end up inside a synapse or a power.
Term: TypeAlias = float | Parameter | TNetElement
_NEUTRAL = {"add": 0, "multiply": 1}


def apply(name: str, *values: Any) -> Any:
    """Add the elements for a function, and return the last. With no element to tell which network
    is meant, return an `Expression`."""
    if name not in RULES:
        raise TypeError(f"{name} has no element; build it from {', '.join(sorted(RULES))}")
    if len(values) != count_of_arguments(name):
        raise TypeError(f"on elements, np.{name} takes {count_of_arguments(name)} argument(s)")
    if name in _NEUTRAL and type(values[0]) is int and values[0] == _NEUTRAL[name]:
        return values[1]  # Python's sum and math.prod start from these.
    if (
        name == "where"
        and type(values[0]) is bool
        and any(isinstance(v, TNetElement) for v in values)
    ):
        raise TypeError(
            "np.where got plain True or False: on elements, == and != test identity, so compare "
            "signals with np.equal or np.not_equal"
        )
    values = tuple(map(_checked, values))
    if elements := [value for value in values if isinstance(value, TNetElement)]:
        if (net := elements[0]._wiring) is None:
            raise WiringError(f"{elements[0]!r} is not added yet; give it sources with net.add")
        net.require_members(elements)
        with net.all_or_nothing():
            if name == "multiply":  # A product of weights is a row of synapses.
                element, *factors = sorted(values, key=lambda value: value is not elements[0])
                for factor in _factors(*factors):
                    element = _multiply(net, element, term(net, factor))
                return element
            return signal(net, RULES[name](net, *(term(net, value) for value in values)))
    plain = _plain(name, values)
    return Expression(name, *values) if plain is None else plain


def term(net: Wiring, value: Any) -> Term:
    """Build whatever an expression still lacks in a network. Anything else is a term already."""
    if type(value) is not Expression:
        return value  # type: ignore[no-any-return]
    for part in parts([value], partial(_is_built, net)):
        build(net, part)
    return value.built  # type: ignore[no-any-return]


def build(net: Wiring, part: Expression) -> None:
    """Build one expression, whose operands have been built."""
    if not _is_built(net, part):
        if part.function == UNBOUND:
            raise ValueError(ONLY_ITS_OWN)
        terms = [each.built if type(each) is Expression else each for each in part.operands]
        part.built = _plain(part.function, terms)
        if part.built is None:
            part.built = RULES[part.function](net, *terms)


def signal(net: Wiring, value: Any) -> Any:
    """Return an element whose signal is a number, a parameter, an expression or an element's."""
    value = term(net, _checked(value))
    if isinstance(value, TNetElement):
        return value
    if isinstance(value, float) and math.isinf(value):  # No parameter may be infinite.
        return net.add(Divider(), math.copysign(1, value), 0.0)
    return _holding(net, Bias, value)


@cache
def count_of_arguments(name: str) -> int:
    return {"where": 3, "guard": 2}.get(name) or getattr(getattr(np, name, None), "nin", 1)


def _checked(value: Any) -> Any:
    if isinstance(value, Operand):
        return value
    if not isinstance(value, Real | np.bool_):
        raise TypeError(f"expected an element, a Parameter or a number, not {value!r}")
    if math.isnan(value):
        raise ValueError("NaN cannot be a part of a network")
    return float(value)


def _is_built(net: Wiring, part: Expression) -> bool:
    return getattr(part.built, "_wiring", None) is net


def _plain(name: str, values: Sequence[Any]) -> Any:
    """Return the result of a function if it takes no element, and otherwise None."""
    if name == "guard" and type(values[0]) is float:
        return values[1] if values[0] else 0.0
    if all(type(value) is float for value in values):
        return _computed(name, *values)
    for kept, other in (values, values[::-1]) if name in _NEUTRAL else ():
        if type(other) is float and other == _NEUTRAL[name]:
            return kept
    return None


def _computed(name: str, *numbers: float) -> float:
    function = getattr(np, name, None) or _CLASSES[name]().FAction
    with np.errstate(all="ignore"):
        return float(function(*(map(bool, numbers) if name.startswith(_BITS) else numbers)))


def _factors(value: Any) -> list[Any]:
    factors, pending = [], [value]
    while pending:
        value = pending.pop()
        if type(value) is Expression and value.function in ("multiply", "negative"):
            pending += [*value.operands, -1.0][:2]
        else:
            factors.append(value)
    return factors


def _holding(
    net: Wiring, cls: type[Synapse | Bias], value: float | Parameter, *sources: Any
) -> Any:
    """Add a synapse or a bias. The first one to hold a named parameter takes its name."""
    parameter, fed = setting(value), [signal(net, source) for source in sources]
    name = None if parameter.name in net else parameter.name
    return net.add(cls(parameter, name=name), *fed)


def _is_setting(value: Term) -> bool:
    return isinstance(value, Parameter) or (type(value) is float and math.isfinite(value))


def _multiply(net: Wiring, a: Any, b: Any) -> Any:
    for weight, source in (a, b), (b, a):
        if _is_setting(weight) and not (type(source) is float and _is_setting(source)):
            return _holding(net, Synapse, weight, source)
    return net.extend(Multiplier(), a, b)


def _negative(net: Wiring, x: Any) -> Any:
    return -x if type(x) is float else _multiply(net, -1.0, x)


def _divide(net: Wiring, a: Any, b: Any) -> Any:
    if type(b) is float and 1e-300 < abs(b) < 1e300:
        return _multiply(net, 1 / b, a)
    return net.add(Divider(), a, b)


def _power(net: Wiring, x: Any, exponent: Any) -> Any:
    if _is_setting(exponent):
        return net.add(Power(exponent), x)
    return net.add(Exponentiation(), x, exponent)


def _against_zero(net: Wiring, a: Any, b: Any, unary: Any, binary: Any) -> Any:
    """Against 0, a maximum is a ReLU, and logaddexp a softplus."""
    for x, other in (a, b), (b, a):
        if type(other) is float and other == 0:
            return net.add(unary(), x)
    return (net.extend if binary is choices.Max else net.add)(binary(), a, b)


def _adding(cls: Callable[[], TNetElement]) -> Callable[..., Any]:
    return lambda net, *sources: net.add(cls(), *sources)


_BITS = "bitwise", "invert"
_CLASSES: dict[str, Callable[[], TNetElement]] = {
    **{name: getattr(converters, name.title()) for name in "tanh sin cos exp log arctan".split()},  # noqa: SIM905
    **{cls.__name__.lower(): cls for cls in functions.CLASSES if cls is not functions.Abs},
    "absolute": functions.Abs,
    "fabs": functions.Abs,
    "expit": converters.Sigmoid,
    "sqrt": partial(Power, 0.5),
    "square": partial(Power, 2.0),
    "reciprocal": partial(Power, -1.0),
    "where": choices.Switch,
    "guard": choices.Guard,
    "less": choices.Less,
    "less_equal": choices.LessEqual,
    "equal": choices.Equal,
    "not_equal": choices.NotEqual,
    "logical_and": choices.And,
    "bitwise_and": choices.And,
    "logical_or": choices.Or,
    "bitwise_or": choices.Or,
}
RULES: dict[str, Callable[..., Any]] = {
    **{name: _adding(cls) for name, cls in _CLASSES.items()},
    "add": lambda net, a, b: net.extend(Summator(), a, b),
    "subtract": lambda net, a, b: net.extend(Summator(), a, _negative(net, b)),
    "multiply": _multiply,
    "divide": _divide,
    "power": _power,
    "negative": _negative,
    "positive": lambda net, x: x,
    "conjugate": lambda net, x: x,
    "maximum": partial(_against_zero, unary=converters.ReLU, binary=choices.Max),
    "logaddexp": partial(_against_zero, unary=converters.Softplus, binary=functions.LogAddExp),
    "minimum": lambda net, a, b: net.extend(choices.Min(), a, b),
    "greater": lambda net, a, b: net.add(choices.Less(), b, a),
    "greater_equal": lambda net, a, b: net.add(choices.LessEqual(), b, a),
    "logical_not": lambda net, x: net.add(choices.Equal(), x, 0.0),
    "invert": lambda net, x: net.add(choices.Equal(), x, 0.0),
    "exp2": lambda net, x: _power(net, 2.0, x),
    "zeros_like": lambda net, x: 0.0,
    "ones_like": lambda net, x: 1.0,
}
"""By the name of a NumPy function, what builds it from a network and terms."""
