"""The rules that a lesson shows, found by calling the real actions with symbols."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from netgraph.elements import Signal
from netgraph.exporters.formats.javascript import javascript_function
from netgraph.exporters.printer import Dialect, Piece
from netgraph.exporters.terms import Terms
from netgraph.exporters.tidying import PlainChoices
from netgraph.tape import Op, Tape, Traced, lift
from netgraph.tape.notation import POWER, PRODUCT, Form, Row, Spelling

_MAX_SIZE = 90  # A rule of more operations than this would not be read.


class Quantity(NamedTuple):
    """A number on the page: its symbol, its place among the walk's results, and its colour."""

    symbol: str
    at: int
    kind: str  # "signal", "dual", "weight", "gradient" or "plain".


class _Blackboard(Dialect):
    """Notation as a teacher writes it. ⟪ and ⟫ enclose an exponent."""

    minus, sign, infinity, not_a_number = " − ", "−", "∞", "NaN"

    def spelling(self, row: Row) -> Spelling:
        return row.lesson

    def digits(self, value: float) -> Piece:
        return Piece(f"{value:.6g}")

    def fitted(self, row: Row, operands: Sequence[Piece]) -> Spelling:
        if row.name == "mul" and isinstance(row.lesson, Form):  # a / b × c can be misread.
            needs = tuple(POWER if " / " in operand.text else PRODUCT for operand in operands)
            return row.lesson._replace(needs=needs)
        return row.lesson


class _UsualTape(PlainChoices):
    """A tape on which no two signals are equal, which drops special cases such as x = 0."""

    def combine(self, op: Op, a: int, b: int) -> int:
        return self.constant(0) if op is Op.EQUAL and a != b else super().combine(op, a, b)


class Rules:
    """Traces rules, and collects a JavaScript function for each different one.

    With those, the page finds how many digits a rule's numbers need for them to give its result.
    """

    def __init__(self) -> None:
        self.functions: dict[str, int] = {}

    def trace(
        self, action: Callable[..., Sequence[Signal]], given: Sequence[Quantity], name: str = "f"
    ) -> list[dict[str, Any]]:
        """Return a rule for each signal that `action` returns. A vast one is shown by `name`.

        A rule with special cases also has a ``usual`` form, for the page to show where it holds.
        """
        tape = PlainChoices()
        rules = self._traced_on(tape, action, given, name)
        if any(node[0] is Op.EQUAL for node in tape.nodes):
            for rule, usual in zip(
                rules, self._traced_on(_UsualTape(), action, given, name), strict=True
            ):
                rule["usual"] = usual
        return rules

    def _traced_on(
        self,
        tape: Tape,
        action: Callable[..., Sequence[Signal]],
        given: Sequence[Quantity],
        name: str,
    ) -> list[dict[str, Any]]:
        with np.errstate(all="ignore"):
            results = action(*(Traced(tape, tape.input()) for _ in given))
        return [self._rule(tape, lift(tape, result).node, given, name) for result in results]

    def _rule(self, tape: Tape, node: int, given: Sequence[Quantity], name: str) -> dict[str, Any]:
        terms = Terms(tape, [node])
        symbols = {place: f"⟦{number}⟧" for number, place in enumerate(terms.inputs)}
        sizes: dict[int, int] = {}
        for place, term in terms.needed.items():
            sizes[place] = 1 + sum(sizes[operand] for operand in term.operands)
        if sizes[terms.results[0]] > _MAX_SIZE + 2 * len(given):
            text = f"{name}({', '.join(symbols[p] for p in terms.inputs if p in terms.needed)})"
        else:
            ((_, text),) = _Blackboard().statements(terms, symbols | {terms.results[0]: ""})
        function = javascript_function(tape, {"v": len(given)}, [node])
        return {
            # Text and the numbers of quantities alternate, so no user's name is ever parsed.
            "parts": [int(p) if k % 2 else p for k, p in enumerate(re.split("⟦(.*?)⟧", text))],
            "given": [quantity._asdict() for quantity in given],
            "function": self.functions.setdefault(function, len(self.functions)),
        }
