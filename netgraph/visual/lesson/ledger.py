"""The steps of a lesson as they are written down, and the numbers to which they refer."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeAlias

from netgraph.elements import Signal, TNetElement
from netgraph.graph.wiring import Graph
from netgraph.visual.lesson.rules import Quantity, Rule, Rules, total

Arc: TypeAlias = tuple[int, int]
"""The number of the element that it enters, and its place among that element's sources."""
Line: TypeAlias = tuple[Quantity, Rule | None]


class Ledger:
    """The page's function ``walk`` returns `results`, and the steps refer to places in it.

    Attributes
    ----------
    steps : list of dict
        In order, each with its phase, title, sentence, lines, and the elements and arcs to light.
    """

    def __init__(self, net: Graph) -> None:
        self.results: list[Signal] = []
        self.steps: list[dict[str, Any]] = []
        self.rules = Rules()
        self.numbers = {element: number for number, element in enumerate(net.elements)}

    def keep(self, signal: Signal) -> int:
        self.results.append(signal)
        return len(self.results) - 1

    def arcs_into(self, element: TNetElement) -> list[Arc]:
        return [(self.numbers[element], place) for place in range(len(element.Prev))]

    def total(self, result: Quantity, terms: Sequence[Quantity]) -> Line:
        return result, self.rules.trace(total, terms)[0]

    def step(
        self,
        phase: str,
        title: str,
        sentence: str,
        lines: Sequence[Line],
        elements: Sequence[TNetElement],
        arcs: Sequence[Arc] = (),
    ) -> None:
        self.steps.append(
            {
                "phase": phase,
                "title": title,
                "sentence": sentence,
                "lines": [{"result": result._asdict(), "rule": rule} for result, rule in lines],
                "elements": [self.numbers[element] for element in elements],
                "arcs": arcs,
            }
        )
