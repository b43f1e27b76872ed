"""The one printer of expressions. A dialect picks its spellings from the table of primitives."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from netgraph.exporters.terms import Terms
from netgraph.tape.notation import ATOM, PRODUCT, SUM, Call, Row, Spelling
from netgraph.tape.primitives import ROWS


class Piece(NamedTuple):
    """Printed text. Its sign is kept apart, so that ``a + -2*b`` can come out as ``a - 2*b``."""

    text: str
    binding: int = ATOM
    negative: bool = False


class Dialect:
    """Plain text, in Python's notation."""

    plus, minus, sign = " + ", " - ", "-"
    infinity, not_a_number = "inf", "nan"

    def digits(self, value: float) -> Piece:
        """Spell a finite number that is not negative, so that it reads back exactly."""
        return Piece(repr(value).removesuffix(".0"))

    def bracket(self, text: str) -> str:
        return f"({text})"

    def spelling(self, row: Row) -> Spelling:
        return row.text

    def fitted(self, row: Row, operands: Sequence[Piece]) -> Spelling:
        """Return the spelling that suits these operands."""
        return self.spelling(row)

    def functions(self) -> dict[str, str]:
        """Return the name of each function that may be called, and its source if it needs one."""
        spellings = map(self.spelling, ROWS.values())
        return {call.function: call.source for call in spellings if isinstance(call, Call)}

    def definitions(self, code: str) -> list[str]:
        """Return the source of the functions that `code` calls and the language lacks."""
        called = set(re.findall(r"(?<![\w.])(\w+)\(", code))
        return [source for name, source in self.functions().items() if source and name in called]

    def statements(self, terms: Terms, symbols: Mapping[int, str]) -> Iterator[tuple[str, str]]:
        """Yield ``(symbol, expression)`` for each term but an input that has a symbol, in order."""
        pieces: dict[int, Piece] = {}
        for place, term in terms.needed.items():
            if term.op == "constant":
                pieces[place] = self._constant(term.value)
            elif term.op != "input":
                pieces[place] = self._apply(term.op, [pieces[at] for at in term.operands])
            if place in symbols:
                if term.op != "input":
                    yield symbols[place], self._within(pieces[place], SUM)
                pieces[place] = Piece(symbols[place])

    def number(self, value: float) -> str:
        return self._within(self._constant(value), SUM)

    def _constant(self, value: float) -> Piece:
        if math.isfinite(value):
            return self.digits(abs(value))._replace(negative=value < 0)
        return Piece(self.not_a_number if math.isnan(value) else self.infinity, ATOM, value < 0)

    def _within(self, piece: Piece, needs: int) -> str:
        text, binding, negative = piece
        if negative:
            text, binding = self.sign + self._within(Piece(text, binding), PRODUCT), SUM
        return text if binding >= needs else self.bracket(text)

    def _apply(self, op: str, operands: list[Piece]) -> Piece:
        first, negative = operands[0], False
        if op in ("result", "neg"):
            return first._replace(negative=first.negative != (op == "neg"))
        if op == "add":
            rest = (
                (self.minus if minus else self.plus) + self._within(Piece(text, binding), PRODUCT)
                for text, binding, minus in operands[1:]
            )
            return Piece(self._within(first, SUM) + "".join(rest), SUM)
        if op in ("mul", "div", "square"):  # Moving a sign out of these changes no digit.
            negative = first.negative != operands[-1].negative
            operands = [Piece(text, binding) for text, binding, _ in operands]
        form = self.fitted(ROWS[op], operands)
        if isinstance(form, Call):
            inside = form.opening + ", ".join(self._within(p, SUM) for p in operands)
            return Piece(form.function + self.bracket(inside), ATOM, negative)
        text = form.template.format(*map(self._within, operands, form.needs))
        return Piece(text, form.binding, negative)


def folded(expression: str, width: int) -> list[str]:
    """Cut an expression into lines of about `width`, before a + or - that is outside any braces."""
    lines, depth = [""], 0
    for piece in expression.replace(" + ", "\n+ ").replace(" - ", "\n- ").split("\n"):
        if lines[-1] and not depth and len(lines[-1]) + len(piece) >= width:
            lines.append(piece)
        else:
            lines[-1] = f"{lines[-1]} {piece}".lstrip()
        depth += piece.count("{") - piece.count("}")
    return lines
