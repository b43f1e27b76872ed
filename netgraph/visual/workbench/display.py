"""The pictures and the lesson that the page shows of a network."""

from __future__ import annotations

from typing import Any

from netgraph.network import Network
from netgraph.visual.diagram.drawing import draw
from netgraph.visual.lesson.bundle import bundle
from netgraph.visual.workbench.datasets import Dataset

MAX_ELEMENTS, MAX_ARCS = 300, 600


def require_small(net: Network) -> None:
    arcs = sum(len(element.Prev) for element in net)
    if len(net) > MAX_ELEMENTS or arcs > MAX_ARCS:
        raise ValueError(
            f"that makes {len(net):,} elements and {arcs:,} arcs, and the workbench's limits are "
            f"{MAX_ELEMENTS} and {MAX_ARCS}"
        )


class Display:
    """Remembers the latest picture, so that elements keep their places in the next."""

    def of(self, net: Network, data: Dataset, loss: str) -> dict[str, Any]:
        lesson, why = None, ""
        try:
            if not net.outputs:
                raise ValueError("add an output")
            seen, unseen = data.rows_for(net)
            lesson = bundle(net, *seen, unseen=unseen)
        except ValueError as error:
            why = str(error)
        options: Any = {"detail": "elements", "numbers": None, "legend": False, "room": True}
        graphs = {view: draw(net, view, **options).svg() for view in ("forward", "dual")}
        return {"graphs": graphs, "lesson": lesson, "whyNoLesson": why}
