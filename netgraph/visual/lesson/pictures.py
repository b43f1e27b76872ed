"""The two diagrams that a lesson writes its numbers on."""

from __future__ import annotations

import html
from typing import Any

from netgraph.network import Network
from netgraph.visual.diagram.drawing import draw_pair
from netgraph.visual.diagram.rendering import Diagram
from netgraph.visual.lesson.neuron_pictures import neuron_pictures

Pair = tuple[Diagram, Diagram]


def pair_of(net: Network, previous: Diagram | None = None) -> Pair:
    """Draw both graphs from one layout, which stays near that of a `previous` picture."""
    return draw_pair(net, previous, detail="elements", numbers=None, legend=False, room=True)


def pictures(net: Network, objective: str = "E", drawn: Pair | None = None) -> dict[str, Any]:
    """Return the forward and the dual graph as SVG, and under ``neurons`` any coarser ones.

    `objective` is what is differentiated.
    """
    forward, dual = (diagram.svg() for diagram in drawn or pair_of(net))
    graphs: dict[str, Any] = {"forward": forward, "dual": dual, "neurons": neuron_pictures(net)}
    for pair in filter(None, [graphs, graphs["neurons"]]):
        pair["dual"] = pair["dual"].replace(">∂E/∂", f">∂{html.escape(objective)}/∂")
    return graphs
