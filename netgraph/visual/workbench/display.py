"""The pictures and the lesson that the page shows of a network."""

from __future__ import annotations

from typing import Any

from netgraph.network import Network
from netgraph.visual.lesson.bundle import bundle
from netgraph.visual.lesson.pictures import Pair, pair_of
from netgraph.visual.lesson.problem import MAX_ARCS, MAX_ELEMENTS
from netgraph.visual.workbench.datasets import Dataset

_FLATNESS = 4  # Cross-entropy curves at most a quarter as much as the squared error.


def require_small(net: Network) -> None:
    arcs = sum(len(element.Prev) for element in net)
    if len(net) > MAX_ELEMENTS or arcs > MAX_ARCS:
        raise ValueError(
            f"that makes {len(net):,} elements and {arcs:,} arcs, and the workbench's limits are "
            f"{MAX_ELEMENTS} and {MAX_ARCS}"
        )


class Display:
    """Remembers the latest picture, so that elements keep their places in the next."""

    def __init__(self) -> None:
        self._pair: Pair | None = None
        self.graphs: dict[str, str] = {}

    def redraw(self, net: Network) -> None:
        self._pair = pair_of(net, self._pair and self._pair[0])
        self.graphs = {"forward": self._pair[0].svg(), "dual": self._pair[1].svg()}

    def lesson(self, net: Network, data: Dataset, loss: str) -> dict[str, Any]:
        lesson, why = None, "To train, add an output."
        if net.outputs:
            try:
                seen, unseen = data.rows_for(net)
                drawn = None if net.delays else self._pair  # A lesson unrolls the delays.
                lesson, why = bundle(net, *seen, loss, unseen=unseen, drawn=drawn), ""
                lesson["data"]["rate"] *= _FLATNESS if loss == "cross-entropy" else 1
            except ValueError as error:
                why = str(error)
        return {"lesson": lesson, "whyNoLesson": why}
