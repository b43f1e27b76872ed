"""A network of elements from a formula."""

from __future__ import annotations

import ast
import math
from collections.abc import Mapping, Sequence
from typing import Any

from netgraph.builders.syntax import MAX_NESTING, MAX_TERMS, FormulaError, Syntax
from netgraph.elements import Converter, Parameter, converter_classes, converter_named
from netgraph.elements.arithmetic import RULES, apply, count_of_arguments
from netgraph.elements.base import setting
from netgraph.names import unused
from netgraph.network import Network
from netgraph.tape import TEXT_FUNCTIONS

_OPERATORS: dict[type, str] = {
    **{ast.UAdd: "positive", ast.USub: "negative", ast.Pow: "power"},
    **{ast.Add: "add", ast.Sub: "subtract", ast.Mult: "multiply", ast.Div: "divide"},
    **{ast.Lt: "less", ast.LtE: "less_equal", ast.Gt: "greater", ast.GtE: "greater_equal"},
    **{ast.Eq: "equal", ast.NotEq: "not_equal"},
}
# What exports write, and other usual spellings, each with NumPy's name for it.
_SPELLINGS = {
    **{name: getattr(op.row.meaning, "__name__", name) for name, op in TEXT_FUNCTIONS.items()},
    **{f"a{name}": f"arc{name}" for name in ("sin", "cos", "sinh", "tanh")},
    "ln": "log",
}


def from_formula(
    text: str,
    inputs: Sequence[str] | None = None,
    parameters: Mapping[str, float | Parameter] | None = None,
    output: str | None = None,
) -> Network:
    """Build the network that computes a formula.

    A formula has numbers, names, ``+ - * /``, ``**`` or ``^``, comparisons, ``pi``, the functions
    of arithmetic on elements, and the converters by their lower-case names. Put any other kind of
    name between backticks: ```flow rate```. It may also be lines of ``name = formula``, as the
    text export is. Then the names that no later line uses are the outputs.

    Numbers become frozen parameters. A converter's parameters may follow its argument, as in
    ``gaussian(x, c, 2)``, and those left out stay fixed at their defaults. Your own converter may
    take the name of a minor function such as ``cosh``, but not of a main one such as ``tanh``. The
    limits are 50,000 characters, 100 levels of nesting, and 1,000 terms in one sum or product.

    Parameters
    ----------
    text : str
    inputs : list of str, optional
        By default, the names that are not parameters, in order of appearance.
    parameters : dict, optional
        The starting value of each weight, in the order of ``net.weights``. A `Parameter` brings its
        bounds too.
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
        constants = ["pi", "inf"] if syntax.lines[0][0] else ["pi"]
        inputs = [name for name in used if name not in parameters and name not in constants]
    net = Network()
    names: dict[str, Any] = {"pi": math.pi, "inf": math.inf}
    for name in [inputs] if isinstance(inputs, str) else inputs:
        if name in parameters:
            raise FormulaError(f"{name!r} is given both as an input and as a parameter")
        names[name] = net.input(name)
    for name, value in parameters.items():
        given = value if isinstance(value, Parameter) else Parameter(value)
        names[name] = net.add_parameter(given.copy(name))
    builder = _Builder(syntax, net, names)
    for name, tree in syntax.lines:
        if name in names:
            raise syntax.error(tree, f"the name {name!r} is taken; give this line another")
        names[name] = builder.unused[name] = builder.build(tree, 0)
    if idle := parameters.keys() - set(used):
        raise FormulaError(f"the formula does not use the parameter {min(idle)!r}")
    results = builder.unused
    if output and len(results) > 1:
        raise FormulaError(f"the formula has {len(results)} outputs, so `output` cannot name it")
    for name, result in results.items():
        name = name or (net.free_name("y") if "y" in names else "y")
        net.output(output or unused(name, net), result)
    return net


class _Builder:
    """Does a formula's arithmetic on elements, and says where any trouble lies."""

    def __init__(self, syntax: Syntax, net: Network, names: dict[str, Any]) -> None:
        self.syntax, self.net, self.names = syntax, net, names
        self.unused: dict[str, Any] = {}  # The results of the lines that none has used yet.

    def build(self, node: ast.expr, depth: int) -> Any:
        if depth > MAX_NESTING:
            raise self.syntax.error(node, f"the formula nests deeper than {MAX_NESTING} levels")
        depth += 1
        match node:
            case ast.Constant(value=int() | float() as value):
                return self.finite(node, float(value) if abs(value) < 1.79e308 else math.inf)
            case ast.Name():
                name = self.syntax.name(node)
                if name not in self.names:
                    known = ", ".join(self.names)
                    raise self.syntax.error(node, f"unknown name {name!r}; known are {known}")
                self.unused.pop(name, None)
                return self.names[name]
            case ast.UnaryOp(op=op) if type(op) in _OPERATORS:
                return self.apply(node, _OPERATORS[type(op)], self.build(node.operand, depth))
            case ast.BinOp(op=op) if type(op) in _OPERATORS:
                return self.chain(node, depth)
            case ast.Compare(ops=[op], comparators=[right]) if type(op) in _OPERATORS:
                sides = self.build(node.left, depth), self.build(right, depth)
                return self.apply(node, _OPERATORS[type(op)], *sides)
            case ast.Call(func=ast.Name() as function, args=[_, *_], keywords=[]):
                arguments = [self.build(argument, depth) for argument in node.args]
                return self.call(node, self.syntax.name(function), *arguments)
        raise self.syntax.error(node, "a formula has numbers, names, + - * / ** and functions")

    def chain(self, node: ast.expr, depth: int) -> Any:
        """Go along a - b + c in a loop, since a long sum is too deep for recursion."""
        links = []
        while isinstance(node, ast.BinOp) and type(node.op) in _OPERATORS:
            links.append(node)
            node = node.left
        sums = sum(isinstance(link.op, ast.Add | ast.Sub) for link in links)
        if max(sums, len(links) - sums) >= MAX_TERMS:
            raise self.syntax.error(node, f"a sum or product has over {MAX_TERMS:,} terms")
        result = self.build(node, depth)
        for link in reversed(links):
            result = self.apply(
                link, _OPERATORS[type(link.op)], result, self.build(link.right, depth)
            )
        return result

    def call(self, node: ast.expr, name: str, *arguments: Any) -> Any:
        try:
            cls = converter_named(name)
        except ValueError as clash:
            raise self.syntax.error(node, str(clash)) from None
        if cls is not None:
            return self.convert(node, cls, *arguments)
        function = _SPELLINGS.get(name, name)
        if function not in RULES:
            known = ", ".join(sorted({*converter_classes(), *_SPELLINGS, "hypot"}))
            raise self.syntax.error(
                node,
                f"unknown function {name!r}; define it as a Converter with both actions, or use "
                + known,
            )
        while function in ("maximum", "minimum") and len(arguments) > 2:
            arguments = self.apply(node, function, *arguments[:2]), *arguments[2:]
        if len(arguments) != count_of_arguments(function):
            raise self.syntax.error(node, f"{name} has the wrong number of arguments")
        return self.apply(node, function, *arguments)

    def convert(self, node: ast.expr, cls: type[Converter], argument: Any, *settings: Any) -> Any:
        name = cls.__name__.lower()
        if not all(isinstance(value, float | Parameter) for value in settings):
            raise self.syntax.error(
                node, f"after its argument, {name} takes only numbers and parameters"
            )
        try:
            converter = cls(*map(setting, settings))
        except (TypeError, ValueError):
            raise self.syntax.error(node, f"{name} has the wrong number of arguments") from None
        for parameter in converter.parameters.values():
            if parameter.store is None:  # A default is a fixed part of the function.
                parameter.frozen = True
        return self.net.add(converter, argument)

    def apply(self, node: ast.expr, function: str, *values: Any) -> Any:
        result = apply(function, *values)
        return result if function == "negative" else self.finite(node, result)  # -inf is meant.

    def finite(self, node: ast.expr, value: Any) -> Any:
        if type(value) is float and not math.isfinite(value):
            raise self.syntax.error(node, "this has no finite value")
        return value
