"""Part of a tape as a JavaScript function, for pages that compute."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import ClassVar

from netgraph.exporters.printer import Dialect, Form
from netgraph.exporters.terms import Terms
from netgraph.tape import Tape


class _JavaScript(Dialect):
    infinity, not_a_number = "Infinity", "NaN"
    forms: ClassVar[dict[str, Form]] = {
        **Dialect.forms,
        "pow": Form("Math.pow({}, {})"),
        "square": Form("Math.pow({}, 2)"),
        "where": Form("({} ? {} : {})"),
    }

    def call(self, op: str, arguments: Sequence[str]) -> str:
        return "Math." + super().call(op, arguments)


def javascript_function(tape: Tape, arguments: Mapping[str, int], results: Sequence[int]) -> str:
    """Return an arrow function that gives the results as an array. No user's text is in it.

    Its arguments are arrays of the given lengths, which hold the tape's inputs in order.

    Examples
    --------
    >>> from netgraph.tape import Op
    >>> tape = Tape()
    >>> print(javascript_function(tape, {"x": 1}, [tape.apply(Op.EXP, tape.input())]))
    (x) => {
      return [Math.exp(x[0])];
    }
    """
    terms = Terms(tape, results)
    cells = [f"{array}[{number}]" for array, count in arguments.items() for number in range(count)]
    symbols = terms.wishes(cells, [""] * len(results), lambda _: "")
    symbols |= {place: f"v{place}" for place in terms.parts}
    statements = list(_JavaScript().statements(terms, symbols))
    body = "".join(f"  const {symbol} = {value};\n" for symbol, value in statements if symbol)
    returned = ", ".join(value for symbol, value in statements if not symbol)
    return f"({', '.join(arguments)}) => {{\n{body}  return [{returned}];\n}}"
