"""The formula as a Python module that needs only the standard library."""

from __future__ import annotations

from collections.abc import Sequence
from typing import ClassVar

from netgraph.exporters.identifiers import distinct_symbols
from netgraph.exporters.listing import Listing
from netgraph.exporters.printer import Dialect, Form, Piece, folded

# Python raises where the network goes on with infinity, as a sigmoid does on its way to 0.
_HELPERS = {
    "exp(x)": """try:
        return math.exp(x)
    except OverflowError:
        return math.inf""",
    "power(a, b)": """try:
        return math.pow(a, b)
    except (OverflowError, ValueError):
        if a < 0 and b % 1:
            return math.nan
        return math.copysign(math.inf, a) if b % 2 == 1 else math.inf""",
    "log(x)": "return math.log(x) if x > 0 else -math.inf if x == 0 else math.nan",
    "log1p(x)": "return math.log1p(x) if x > -1 else -math.inf if x == -1 else math.nan",
    "sqrt(x)": "return math.sqrt(x) if x >= 0 else math.nan",
    "sin(x)": "return math.sin(x) if math.isfinite(x) else math.nan",
    "cos(x)": "return math.cos(x) if math.isfinite(x) else math.nan",
    "floor(x)": "return float(math.floor(x)) if math.isfinite(x) else x",
    "square(x)": "return x*x",
    "divide(a, b)": "return a/b if b else a*math.copysign(math.inf, b)",
    "maximum(a, b)": "return b if a < b or b != b else a",
    "minimum(a, b)": "return b if b < a or b != b else a",
}
_RESERVED = {"float", "map", "math", "state", *(head.partition("(")[0] for head in _HELPERS)}


class _Python(Dialect):
    infinity, not_a_number = "math.inf", "math.nan"
    forms: ClassVar[dict[str, Form]] = {
        **Dialect.forms,
        "pow": Form("power({}, {})"),
        "square": Form("square({})"),
        "max": Form("maximum({}, {})"),
        "min": Form("minimum({}, {})"),
        "tanh": Form("math.tanh({})"),
        "atan": Form("math.atan({})"),
        "where": Form("({1} if {0} else {2})"),
    }

    def digits(self, value: float) -> Piece:
        return Piece(repr(value))

    def form(self, op: str, operands: Sequence[Piece]) -> Form | None:
        if op == "div" and not _is_nonzero_number(operands[1].text):
            return Form("divide({}, {})")
        return super().form(op, operands)


def _is_nonzero_number(text: str) -> bool:
    try:
        return float(text) != 0 and text[0].isdigit()  # A column may be called Infinity.
    except ValueError:
        return False


def python_source(listing: Listing) -> str:
    net, symbols = listing.net, distinct_symbols(listing.wishes, reserved=_RESERVED)

    def listed(places: Sequence[int]) -> str:
        return f"[{', '.join(symbols[place] for place in places)}]"

    body = [f"{listed(listing.inputs)} = map(float, x)"]
    if net.delays:
        body.append(f"{listed(listing.held)} = state")
    for symbol, expression in _Python().statements(listing.terms, symbols):
        lines = folded(expression, 90 - len(symbol))
        value = "(\n        {}\n    )".format("\n        ".join(lines)) if lines[1:] else expression
        body.append(f"{symbol} = {value}")
    if net.delays:
        body.append(f"state[:] = {listed(listing.next_held)}")
    code = "\n    ".join([*body, f"return {listed(listing.outputs)}"])

    notes = "".join(f"# {symbol} is {name!r}\n    " for symbol, name in listing.renamed(symbols))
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
            f"state = [{', '.join(map(_Python().number, net.state.tolist()))}]"
        )
        blocks.append(
            'def reset():\n    """Return every delay to its initial value."""\n'
            f"    state[:] = {initial!r}"
        )
    for head, helper in _HELPERS.items():
        if head[: head.index("(") + 1] in code:
            blocks.append(f"def {head}:\n    {helper}")
    return "\n\n\n".join(blocks) + "\n"
