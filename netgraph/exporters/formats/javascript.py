"""Part of a tape as a JavaScript function, for pages that compute."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from netgraph.exporters.printer import Dialect
from netgraph.exporters.terms import Terms
from netgraph.tape import Op, Tape
from netgraph.tape.notation import Row, Spelling


class _JavaScript(Dialect):
    infinity, not_a_number = "Infinity", "NaN"

    def spelling(self, row: Row) -> Spelling:
        return row.javascript


def javascript_definitions(functions: Iterable[str]) -> str:
    """Return what must come before the functions: whatever they call that `Math` lacks."""
    return "\n".join(_JavaScript().definitions("\n".join(functions)))


def javascript_function(tape: Tape, arguments: Mapping[str, int], results: Sequence[int]) -> str:
    """Return an arrow function that gives the results as an array. No user's text is in it.

    Its arguments are arrays of the given lengths, which hold the tape's parameters by slot, and
    then its inputs.

    Examples
    --------
    >>> tape = Tape()
    >>> print(javascript_function(tape, {"x": 1}, [tape.apply(Op.EXP, tape.input())]))
    (x) => {
      return [Math.exp(x[0])];
    }
    """
    terms = Terms(tape, results)
    cells = [f"{array}[{number}]" for array, count in arguments.items() for number in range(count)]
    # A removed parameter leaves an empty slot, which has a cell but is not on the tape.
    first = {Op.PARAMETER: 0, Op.INPUT: len(cells) - tape.input_count}
    cells = [cells[first[entry[0]] + int(entry[1])] for entry in tape.nodes if entry[0] in first]
    symbols = terms.wishes(cells, [""] * len(results), lambda _: "")
    symbols |= {place: f"v{place}" for place in terms.parts}
    statements = list(_JavaScript().statements(terms, symbols))
    body = "".join(f"  const {symbol} = {value};\n" for symbol, value in statements if symbol)
    returned = ", ".join(value for symbol, value in statements if not symbol)
    return f"({', '.join(arguments)}) => {{\n{body}  return [{returned}];\n}}"
