"""The formula as a Python module that needs only the standard library."""

from __future__ import annotations

from collections.abc import Sequence

from netgraph.exporters.formats.stepping import python_stepping
from netgraph.exporters.identifiers import distinct_symbols
from netgraph.exporters.listing import Listing
from netgraph.exporters.printer import Dialect, Piece, folded
from netgraph.exporters.saved_columns import python_encoding
from netgraph.tape.notation import Row, Spelling

_WORDS = "float", "map", "math", "state"


class _Python(Dialect):
    infinity, not_a_number = "math.inf", "math.nan"

    def spelling(self, row: Row) -> Spelling:
        return row.python

    def digits(self, value: float) -> Piece:
        return Piece(repr(value))

    def fitted(self, row: Row, operands: Sequence[Piece]) -> Spelling:
        cannot_raise = row.name == "div" and _is_nonzero_number(operands[1].text)
        return row.text if cannot_raise else row.python


def _is_nonzero_number(text: str) -> bool:
    try:
        return float(text) != 0 and text[0].isdigit()  # A column may be called Infinity.
    except ValueError:
        return False


def python_source(listing: Listing) -> str:
    net, dialect = listing.net, _Python()
    symbols = distinct_symbols(listing.wishes, reserved={*_WORDS, *dialect.functions()})

    def listed(places: Sequence[int]) -> str:
        return f"[{', '.join(symbols[place] for place in places)}]"

    body = [f"{listed(listing.inputs)} = map(float, x)"]
    if net.delays:
        body.append(f"{listed(listing.held)} = state")
    for symbol, expression in dialect.statements(listing.terms, symbols):
        lines = folded(expression, 90 - len(symbol))
        value = "(\n        {}\n    )".format("\n        ".join(lines)) if lines[1:] else expression
        body.append(f"{symbol} = {value}")
    if net.delays:
        body.append(f"state[:] = {listed(listing.next_held)}")
    code = "\n    ".join([*body, f"return {listed(listing.outputs)}"])

    notes = "".join(f"# {line}\n    " for line in listing.explained(symbols))
    blocks = [
        '"""A network exported by netgraph."""\n\nimport math\n\n'
        f"INPUTS = {[element.name for element in net.inputs]!r}\n"
        f"OUTPUTS = {[element.name for element in net.outputs]!r}",
        "def predict(x):\n"
        f'    """Return the list of OUTPUTS for one row of INPUTS."""\n    {notes}{code}',
    ]
    if net.delays:
        initial = [delay.parameters["initial"].value for delay in net.delays]
        blocks[0] += (
            "\n\n# What the delays hold. Each call of predict is one step in time.\n"
            f"state = [{', '.join(map(dialect.number, net.state.tolist()))}]"
        )
        blocks.append(
            'def reset():\n    """Return every delay to its initial value."""\n'
            f"    state[:] = {initial!r}"
        )
    blocks += python_encoding(listing.columns) + python_stepping(listing)
    return "\n\n\n".join(blocks + dialect.definitions(code)) + "\n"
