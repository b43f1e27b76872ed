"""The formula as a C99 function."""

from __future__ import annotations

import json
import re

from netgraph.exporters.formats.stepping import c_stepping
from netgraph.exporters.identifiers import ascii_identifier, distinct_symbols
from netgraph.exporters.listing import Listing
from netgraph.exporters.printer import Dialect, Piece, folded
from netgraph.tape.notation import Row, Spelling

_WORDS = """
    alignas alignof asm auto bool break case char const constexpr continue default do double else
    enum extern false float for goto if inline int long nullptr register restrict return short
    signed sizeof static static_assert struct switch thread_local true typedef typeof typeof_unqual
    union unsigned void volatile while
    errno i386 linux math_errhandling state unix x y
"""
_MACRO = re.compile(
    r"(M|FP|MATH|HUGE|FLT|DBL)_|SNAN"
    r"|(NAN|INFINITY|HUGE|MAXFLOAT|NULL|DOMAIN|SING|OVERFLOW|UNDERFLOW|[TP]LOSS|WIN32|WIN64)$"
)


class _C(Dialect):
    infinity, not_a_number = "INFINITY", "NAN"

    def spelling(self, row: Row) -> Spelling:
        return row.c

    def digits(self, value: float) -> Piece:
        return Piece(repr(value))


def _identifier(name: str) -> str:
    word = ascii_identifier(name)
    return f"v{word}" if _MACRO.match(word) else word


def _quoted(name: str) -> str:
    """Quote a name so that it can neither end a comment, nor start one, nor form a trigraph."""
    return re.sub(r"(?<=\*)(?=/)|(?<=/)(?=\*)|(?<=\?)(?=\?)", r"\\", json.dumps(name))


def c_source(listing: Listing) -> str:
    net, dialect, needed = listing.net, _C(), listing.terms.needed
    symbols = distinct_symbols(listing.wishes, _identifier, {*_WORDS.split(), *dialect.functions()})
    legend = [
        f" *   {array}[{number}]  {symbols[place]}  {_quoted(listing.wishes[place])}"
        + (f"  {_quoted(listing.meanings[place])}\n" if place in listing.meanings else "\n")
        for array, places in (("x", listing.inputs), ("y", listing.outputs))
        for number, place in enumerate(places)
    ]
    body = [
        f"const double {symbols[place]} = {array}[{number}];"
        for array, places in (("x", listing.inputs), ("state", listing.held))
        for number, place in enumerate(places)
        if place in needed
    ]
    if needed.keys().isdisjoint(listing.inputs):
        body.append("(void)x;")
    for symbol, expression in dialect.statements(listing.terms, symbols):
        value = "\n        ".join(folded(expression, 80 - len(symbol)))
        body.append(f"const double {symbol} = {value};")
    for array, places in (("y", listing.outputs), ("state", listing.next_held)):
        body += [f"{array}[{number}] = {symbols[place]};" for number, place in enumerate(places)]
    code = "\n    ".join(body)

    blocks = [
        f"/* A network exported by netgraph. Link with -lm.\n *\n{''.join(legend)} */",
        "#include <math.h>",
        *dialect.definitions(code),
    ]
    if net.delays:
        held = ", ".join(map(dialect.number, net.state.tolist()))
        resets = "".join(
            f"    state[{number}] = {delay.parameters['initial'].value!r};\n"
            for number, delay in enumerate(net.delays)
        )
        blocks += [
            "/* What the delays hold. Each call of predict is one step in time. */\n"
            f"static double state[{len(net.delays)}] = {{{held}}};",
            f"/* Return every delay to its initial value. */\nvoid reset(void)\n{{\n{resets}}}",
        ]
    blocks.append(f"void predict(const double *x, double *y)\n{{\n    {code}\n}}")
    return "\n\n".join(blocks + c_stepping(listing)) + "\n"
