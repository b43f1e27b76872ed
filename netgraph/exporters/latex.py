"""The formula as LaTeX, to be put into a document that loads amsmath."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import ClassVar

from netgraph.exporters.listing import Listing
from netgraph.exporters.printer import ATOM, POWER, PRODUCT, SUM, Dialect, Form, Piece, folded
from netgraph.exporters.symbols import ascii_identifier, distinct_symbols, greek_name

_WIDTH = 90  # Characters of source that fill about a line of print.
_GREEK = {letter: greek_name(letter) for letter in "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩ"}
_ESCAPES = {
    **{sign: f"\\{sign}" for sign in "#$%&_{}"},
    **{letter: rf"\ensuremath{{\{name}}}" for letter, name in _GREEK.items()},
    **{sign: rf"\symbol{{{ord(sign)}}}" for sign in "\\^~\"`'"},
}


class _LaTeX(Dialect):
    infinity, not_a_number = r"\infty", r"\mathrm{NaN}"
    forms: ClassVar[dict[str, Form]] = {
        **Dialect.forms,
        "mul": Form(r"{} \cdot {}", PRODUCT, (PRODUCT, POWER)),
        "pow": Form("{}^{{{}}}", POWER, (ATOM, SUM)),
        "square": Form("{}^{{2}}", POWER, (ATOM,)),
        "sqrt": Form(r"\sqrt{{{}}}", POWER),
        "abs": Form(r"\lvert {} \rvert"),
        "floor": Form(r"\lfloor {} \rfloor"),
        "less_equal": Form(r"{} \le {}"),
        "equal": Form("{} = {}"),
        "nonzero": Form(r"{} \ne 0"),
        "where": Form(r"({1} \text{{ if }} {0} \text{{, else }} {2})"),
    }

    def digits(self, value: float) -> Piece:
        digits, _, exponent = super().digits(value).text.partition("e")
        return (
            Piece(rf"{digits} \cdot 10^{{{int(exponent)}}}", PRODUCT) if exponent else Piece(digits)
        )

    def bracket(self, text: str) -> str:
        # A line cannot break between \left and \right, so only what is tall and short gets them.
        is_tall = r"\frac" in text and len(text) < _WIDTH
        return rf"{{\left({text}\right)}}" if is_tall else f"({text})"

    def call(self, op: str, arguments: Sequence[str]) -> str:
        name = {"log": "ln", "log1p": "ln", "atan": "arctan"}.get(op, op)
        return f"\\{name}" + self.bracket("1 + " * (op == "log1p") + ", ".join(arguments))

    def form(self, op: str, operands: Sequence[Piece]) -> Form | None:
        if op == "div" and all(len(operand.text) < _WIDTH for operand in operands):
            return Form(r"\frac{{{}}}{{{}}}", POWER)
        return super().form(op, operands)


def _symbol(identifier: str) -> str:
    """Set x1 as x₁, alpha as α, and a longer name as one word."""
    stem = identifier.rstrip("0123456789")
    index = identifier[len(stem) :]
    if len(stem) > 1 and stem not in _GREEK.values():
        return r"\mathit{{{}}}".format(identifier.replace("_", r"\_"))
    return ("\\" + stem if len(stem) > 1 else stem) + (f"_{{{index}}}" if index else "")


def _text(name: str) -> str:
    printable = "".join(c if c.isprintable() else " " for c in name)
    escaped = "".join(_ESCAPES.get(c, c) for c in printable)
    return r"\texttt{{{}}}".format(re.sub("-(?=-)", "-{}", escaped))


def latex_source(listing: Listing) -> str:
    identifiers = distinct_symbols(listing.wishes, ascii_identifier)
    symbols, dialect = {place: _symbol(word) for place, word in identifiers.items()}, _LaTeX()
    rows = [
        f"{symbol} &= " + " \\\\\n  &\\quad ".join(folded(expression, _WIDTH))
        for symbol, expression in dialect.statements(listing.terms, symbols)
    ]
    notes = [
        f"${_symbol(word)}$ is {_text(name)}." for word, name in listing.renamed(identifiers)
    ] + [
        f"${symbols[held]}$ is ${dialect.number(value)}$ at the first step, "
        f"and then the ${symbols[following]}$ of the step before."
        for held, following, value in zip(
            listing.held, listing.next_held, listing.net.state.tolist(), strict=True
        )
    ]
    lines = [
        r"% A network exported by netgraph. It needs \usepackage{amsmath}.",
        r"{\allowdisplaybreaks",
        r"\begin{align*}",
        " \\\\\n".join(rows),
        r"\end{align*}}",
        *notes,
    ]
    return "\n".join(lines) + "\n"
