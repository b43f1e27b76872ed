"""The rules that a lesson shows, found by calling the real actions with symbols."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from netgraph.elements import Signal
from netgraph.exporters.formats.javascript import javascript_function
from netgraph.exporters.printer import Dialect, Piece
from netgraph.exporters.terms import Terms
from netgraph.exporters.tidying import PlainChoices
from netgraph.tape import Op, Tape, Traced, lift
from netgraph.tape.notation import POWER, PRODUCT, Form, Row, Spelling

_MAX_SIZE = 90  # A rule of more operations than this would not be read.

Action: TypeAlias = Callable[..., Sequence[Signal]]
Rule: TypeAlias = dict[str, Any]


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


def total(*signals: Signal) -> list[Signal]:
    return [sum(signals)]


class Formula(NamedTuple):
    """One result of an action, apart from the quantities to which it is applied."""

    parts: list[str | int]
    javascript: str
    tape: Tape
    node: int


class _Recording:
    """An action on symbols. Two are equal if they do the same arithmetic."""

    def __init__(self, tape: Tape, action: Action, count: int) -> None:
        with np.errstate(all="ignore"):
            results = action(*(Traced(tape, tape.input()) for _ in range(count)))
        self.tape, self.results = tape, tuple(lift(tape, result).node for result in results)
        self._key = self.results, *tape.nodes

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Recording) and self._key == other._key

    def __hash__(self) -> int:
        return hash(self._key)


class Rules:
    """Traces rules, and collects a JavaScript function for each different one.

    With those, the page finds how many digits a rule's numbers need for them to give its result.
    """

    def __init__(self) -> None:
        self.formulas: list[Formula] = []
        self._numbers: dict[str, int] = {}
        self._kinds: dict[Hashable, list[list[Formula]]] = {}

    def trace(
        self, action: Action, given: Sequence[Quantity], name: str = "f", kind: Hashable = None
    ) -> list[Rule]:
        """Return a rule for each signal that `action` returns. A vast one is shown by `name`.

        A rule with special cases also has a ``usual`` form, for the page to show where it holds.
        Actions of one `kind` do the same arithmetic, so only the first is called.
        """
        kind = kind or action, len(given)
        if kind not in self._kinds:
            recordings = [_Recording(PlainChoices(), action, len(given))]
            if any(node[0] is Op.EQUAL for node in recordings[0].tape.nodes):
                recordings.append(_Recording(_UsualTape(), action, len(given)))
            self._kinds[kind] = [_formulas(recording, name) for recording in recordings]
        quantities = [quantity._asdict() for quantity in given]
        rules, *usual = ([self._rule(f, quantities) for f in form] for form in self._kinds[kind])
        for rule, form in zip(rules, *usual, strict=True) if usual else ():
            rule["usual"] = form
        return rules

    def _rule(self, formula: Formula, given: list[dict[str, Any]]) -> Rule:
        number = self._numbers.setdefault(formula.javascript, len(self.formulas))
        if number == len(self.formulas):
            self.formulas.append(formula)
        return {"parts": formula.parts, "given": given, "function": number}


@functools.lru_cache(256)  # A network that is being edited needs the same ones again and again.
def _formulas(recording: _Recording, name: str) -> list[Formula]:
    formulas = {node: _formula(recording.tape, node, name) for node in {*recording.results}}
    return [formulas[node] for node in recording.results]


def _formula(tape: Tape, node: int, name: str) -> Formula:
    terms = Terms(tape, [node])
    symbols = {place: f"⟦{number}⟧" for number, place in enumerate(terms.inputs)}
    sizes: dict[int, int] = {}
    for place, term in terms.needed.items():
        sizes[place] = 1 + sum(sizes[operand] for operand in term.operands)
    if sizes[terms.results[0]] > _MAX_SIZE + 2 * len(symbols):
        text = f"{name}({', '.join(symbols[p] for p in terms.inputs if p in terms.needed)})"
    else:
        ((_, text),) = _Blackboard().statements(terms, symbols | {terms.results[0]: ""})
    # Text and the numbers of quantities alternate, so no user's name is ever parsed.
    parts = [int(p) if k % 2 else p for k, p in enumerate(re.split("⟦(.*?)⟧", text))]
    return Formula(parts, javascript_function(tape, {"v": len(symbols)}, [node]), tape, node)
