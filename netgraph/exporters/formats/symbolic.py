"""The formula as SymPy expressions."""

from __future__ import annotations

import math
from collections import Counter
from typing import Any

import sympy
from sympy.codegen import cfunctions
from sympy.functions.elementary.piecewise import ExprCondPair

from netgraph.exporters.identifiers import distinct_symbols
from netgraph.exporters.listing import Listing
from netgraph.exporters.terms import COMPARISONS
from netgraph.network import Network
from netgraph.tape.primitives import ROWS

# SymPy visits a shared part once for each use, and by recursion. Past these, it keeps its name.
MAX_SIZE, MAX_DEPTH = 20_000, 40


class Formula(dict[str, Any]):
    """A SymPy expression for the name of each output.

    Attributes
    ----------
    symbols : dict
        The symbol for the name of each input, in the order of the inputs.
    parts : dict
        Empty, unless an expression would pass about 20,000 operations or 40 levels. It then has
        further symbols, and this gives the expression for each, in the order of computation.
    """

    def __init__(self) -> None:
        super().__init__()
        self.symbols: dict[str, Any] = {}
        self.parts: dict[Any, Any] = {}


def formula(net: Network) -> Formula:
    """Return a dict from each output's name to its SymPy expression, with the present weights.

    Examples
    --------
    >>> import netgraph as ng
    >>> result = ng.formula(ng.from_formula("a*tanh(`flow rate`)", parameters={"a": 0.004}))
    >>> result, result.symbols
    ({'y': 0.004*tanh(flow_rate)}, {'flow rate': flow_rate})
    """
    listing, result = Listing(net), Formula()
    if net.delays:
        raise ValueError(
            f"with the delay {net.delays[0].name!r}, an output is no function of one row; "
            "export to .txt or .tex for the recurrence, or to .py or .c to run it"
        )
    names, terms = distinct_symbols(listing.wishes), listing.terms.needed
    values = {place: sympy.Symbol(names[place]) for place in listing.inputs}
    result.symbols = {listing.wishes[place]: symbol for place, symbol in values.items()}
    # Should SymPy later multiply out a·(x − 1e9), the further digits keep the difference exact.
    shifts = [terms[at].value for t in terms.values() if t.op == "add" for at in t.operands]
    least_digits = 30 if any(abs(shift) > 1e6 for shift in shifts) else 15
    extents: dict[Any, tuple[int, int]] = {}
    for place, term in terms.items():
        if term.op == "constant":
            values[place] = _number(term.value, least_digits)
        elif term.op == "result":
            values[place] = values[term.operands[0]]
        elif term.op != "input":
            recipe, operands = ROWS[term.op].sympy, [values[at] for at in term.operands]
            value = recipe(_node, *operands) if callable(recipe) else _node(recipe, *operands)
            size, depth = _extent(value, extents)
            is_part = place in names and term.op not in COMPARISONS
            if is_part and (size > MAX_SIZE or depth > MAX_DEPTH):
                result.parts[sympy.Symbol(names[place])] = value
                value = sympy.Symbol(names[place])
            values[place] = value
    result.update({listing.wishes[place]: values[place] for place in listing.outputs})
    return result


def _extent(value: Any, known: dict[Any, tuple[int, int]]) -> tuple[int, int]:
    """Return the size and the depth of an expression written out. Its operands' are known."""
    if value not in known:
        inner = [_extent(argument, known) for argument in value.args]
        known[value] = 1 + sum(s for s, _ in inner), 1 + max((d for _, d in inner), default=0)
    return known[value]


def _number(value: float, least_digits: int) -> Any:
    if value.is_integer() and abs(value) < 1e15:
        return sympy.Integer(int(value))
    if not math.isfinite(value):
        return sympy.Float(value)
    # lambdify goes through the printed digits, and SymPy's usual 15 do not fix every float.
    return sympy.Float(value, max(least_digits, 15 if float(f"{value:.15g}") == value else 17))


def _product(*factors: Any) -> Any:
    """Gather the numbers in front, and leave a·(x − mean) as it is."""
    flat = [inner for factor in factors for inner in sympy.Mul.make_args(factor)]
    number = math.prod(factor for factor in flat if factor.is_Number)
    powers: Counter[tuple[Any, bool]] = Counter()  # x·x is x², but x/x stays: it can be NaN.
    for factor in (factor for factor in flat if not factor.is_Number):
        base, exponent = factor.args if factor.is_Pow and factor.exp.is_Integer else (factor, 1)
        powers[base, int(exponent) > 0] += int(exponent)
    rest = [x if n == 1 else sympy.Pow(x, n, evaluate=False) for (x, _), n in powers.items()]
    return sympy.Mul(*[number][: number != 1], *rest, evaluate=False)


def _sum(*addends: Any) -> Any:
    """Put a short, plain sum in SymPy's own order, so that ``==`` works. That is slow."""
    is_plain = not any(f.is_Add for addend in addends for f in sympy.Mul.make_args(addend))
    is_plain &= len(addends) <= 8 and sum(addend.is_Number for addend in addends) < 2
    return sympy.Add(*addends, evaluate=is_plain)


def _node(name: str, *operands: Any) -> Any:
    """Apply a function, and stop SymPy from rewriting exp(x − 1000) to 5e-435·exp(x)."""
    if name in ("Add", "Mul"):
        return _sum(*operands) if name == "Add" else _product(*operands)
    if (
        name == "Piecewise"
    ):  # Given a choice inside a condition, SymPy tries to solve it, and fails.
        pairs = (sympy.Basic.__new__(ExprCondPair, *map(sympy.S, pair)) for pair in operands)
        return sympy.Basic.__new__(sympy.Piecewise, *pairs)
    return getattr(sympy if hasattr(sympy, name) else cfunctions, name)(*operands, evaluate=False)
