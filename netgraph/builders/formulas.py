"""A network of elements from a formula."""

from __future__ import annotations

import ast
import math
from collections.abc import Mapping, Sequence
from typing import TypeAlias

import numpy as np

from netgraph.builders.syntax import MAX_NESTING, MAX_TERMS, FormulaError, Syntax
from netgraph.elements import (
    Bias,
    Exponentiation,
    Multiplier,
    Parameter,
    Power,
    Summator,
    Synapse,
    TNetElement,
    converter_classes,
    converter_named,
)
from netgraph.elements.base import setting
from netgraph.network import Network

# A number or a parameter stays one for as long as it can, to end up inside a synapse or a power.
Term: TypeAlias = float | Parameter | TNetElement


def from_formula(
    text: str,
    inputs: Sequence[str] | None = None,
    parameters: Mapping[str, float] | None = None,
    output: str | None = None,
) -> Network:
    """Build the network that computes a formula.

    A formula has numbers, names, ``+ - * / **``, ``pi``, ``sqrt`` and the converters by their
    lower-case names. Put any other kind of name between backticks: ```flow rate```.

    Parameters
    ----------
    text : str
    inputs : list of str, optional
        By default, the names that are not parameters, in order of appearance.
    parameters : dict, optional
        The starting value of each weight, in the order of ``net.weights``.
    output : str, optional
        The output's name. The default is ``y``, or a variant if that is taken.

    Examples
    --------
    >>> net = from_formula("a*x**2 + b", inputs=["x"], parameters={"a": 3, "b": 1})
    >>> net.forward([-2.0])
    array([13.])
    """
    if not isinstance(parameters, Mapping | None):
        raise TypeError(
            f"parameters maps names to starting values, as in {{'a': 1}}: {parameters!r}"
        )
    syntax, parameters = Syntax(text), dict(parameters or {})
    used = syntax.variables()
    if inputs is None:
        inputs = [name for name in used if name not in parameters and name != "pi"]
    net = Network()
    names: dict[str, Term] = {"pi": math.pi}
    for name in [inputs] if isinstance(inputs, str) else inputs:
        if name in parameters:
            raise FormulaError(f"{name!r} is given both as an input and as a parameter")
        names[name] = net.input(name)
    for name, value in parameters.items():
        names[name] = net.add_parameter(Parameter(value, name))
    builder = _Builder(syntax, net, names)
    result = builder.signal(builder.build(syntax.tree, 0))
    if unused := parameters.keys() - set(used):
        raise FormulaError(f"the formula does not use the parameter {min(unused)!r}")
    net.output(output or (net.free_name("y") if "y" in names else "y"), result)
    return net


class _Builder:
    def __init__(self, syntax: Syntax, net: Network, names: dict[str, Term]) -> None:
        self.syntax, self.net, self.names = syntax, net, names

    def build(self, node: ast.expr, depth: int) -> Term:
        if depth > MAX_NESTING:
            raise self.syntax.error(node, f"the formula nests deeper than {MAX_NESTING} levels")
        depth += 1
        match node:
            case ast.Constant(value=int() | float() as value):
                return self.number(node, value if abs(value) < 1e308 else math.inf)
            case ast.Name():
                name = self.syntax.name(node)
                if name not in self.names:
                    known = ", ".join(self.names)
                    raise self.syntax.error(node, f"unknown name {name!r}; known are {known}")
                return self.names[name]
            case ast.UnaryOp(op=ast.UAdd() | ast.USub()):
                operand = self.build(node.operand, depth)
                return self.negated(operand) if isinstance(node.op, ast.USub) else operand
            case ast.BinOp(op=ast.Add() | ast.Sub()):
                parts = self.chain(node, ast.Add, ast.Sub, depth)
                terms = [self.negated(term) if minus else term for term, minus in parts]
                if all(isinstance(term, float) for term in terms):
                    return self.number(node, sum(t for t in terms if isinstance(t, float)))
                return self.net.add(Summator(), *map(self.signal, terms))
            case ast.BinOp(op=ast.Mult() | ast.Div()):
                parts = self.chain(node, ast.Mult, ast.Div, depth)
                factors = [self.power(node, term, -1.0) if over else term for term, over in parts]
                return self.product(node, factors)
            case ast.BinOp(op=ast.Pow()):
                return self.power(node, self.build(node.left, depth), self.build(node.right, depth))
            case ast.Call(func=ast.Name() as function, args=[_, *_], keywords=[]):
                arguments = [self.build(argument, depth) for argument in node.args]
                return self.call(node, self.syntax.name(function), *arguments)
        raise self.syntax.error(node, "a formula has numbers, names, + - * / ** and functions")

    def chain(self, node: ast.expr, op: type, inverse: type, depth: int) -> list[tuple[Term, bool]]:
        """Unwind a - b + c into its parts, each with whether the inverse operation takes it."""
        parts = []
        while isinstance(node, ast.BinOp) and isinstance(node.op, (op, inverse)):
            parts.append((node.right, isinstance(node.op, inverse)))
            node = node.left
        if len(parts) >= MAX_TERMS:
            raise self.syntax.error(node, f"a sum or product has over {MAX_TERMS:,} terms")
        return [(self.build(part, depth), flag) for part, flag in [(node, False), *parts[::-1]]]

    def product(self, node: ast.expr, factors: list[Term]) -> Term:
        number = self.number(node, math.prod(f for f in factors if isinstance(f, float)))
        weights: list[Parameter] = [f for f in factors if isinstance(f, Parameter)]
        signals = [f for f in factors if isinstance(f, TNetElement)]
        if not signals and not weights:
            return number
        signals = signals or [self.signal(weights.pop())]
        result = self.net.add(Multiplier(), *signals) if len(signals) > 1 else signals[0]
        for weight in weights + ([setting(number)] if number != 1 else []):
            result = self.net.add(Synapse(weight, name=self.holder_name(weight)), result)
        return result

    def power(self, node: ast.expr, base: Term, exponent: Term) -> Term:
        if isinstance(exponent, TNetElement):
            return self.net.add(Exponentiation(), self.signal(base), exponent)
        if isinstance(base, float) and isinstance(exponent, float):
            with np.errstate(all="ignore"):
                return self.number(node, np.power(base, exponent))
        return self.net.add(Power(exponent), self.signal(base))

    def call(self, node: ast.expr, name: str, argument: Term, *settings: Term) -> Term:
        try:
            cls = converter_named(name)
        except ValueError as clash:
            raise self.syntax.error(node, str(clash)) from None
        if cls is None and name == "sqrt":
            if settings:
                raise self.syntax.error(node, "sqrt has the wrong number of arguments")
            return self.power(node, argument, 0.5)
        if cls is None:
            known = ", ".join(sorted({*converter_classes(), "sqrt"}))
            raise self.syntax.error(
                node,
                f"unknown function {name!r}; define it as a Converter with both actions, or use "
                + known,
            )
        values = [setting(value) for value in settings if not isinstance(value, TNetElement)]
        if len(values) < len(settings):
            raise self.syntax.error(
                node, f"after its argument, {name} takes only numbers and parameters"
            )
        try:
            converter = cls(*values)
        except TypeError:
            raise self.syntax.error(node, f"{name} has the wrong number of arguments") from None
        for parameter in converter.parameters.values():
            if parameter.store is None:  # A default is a fixed part of the function.
                parameter.frozen = True
        return self.net.add(converter, self.signal(argument))

    def negated(self, term: Term) -> Term:
        if isinstance(term, float):
            return -term
        return self.net.add(Synapse(setting(-1.0)), self.signal(term))

    def signal(self, term: Term) -> TNetElement:
        if isinstance(term, TNetElement):
            return term
        value = setting(term)
        return self.net.add(Bias(value, name=self.holder_name(value)))

    def holder_name(self, parameter: Parameter) -> str | None:
        """Name a parameter's first synapse or bias after it."""
        return None if parameter.name in self.net else parameter.name

    def number(self, node: ast.expr, value: float) -> float:
        if not math.isfinite(value):
            raise self.syntax.error(node, "this has no finite value")
        return float(value)
