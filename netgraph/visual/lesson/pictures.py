"""The two diagrams that a lesson writes its numbers on."""

from __future__ import annotations

import html

from netgraph.network import Network
from netgraph.visual.diagram.drawing import draw
from netgraph.visual.diagram.rendering import Diagram


def picture(net: Network, view: str) -> Diagram:
    """Draw every element, with room for the page's numbers."""
    return draw(net, view, detail="elements", numbers=None, legend=False, room=True)


def pictures(net: Network, objective: str = "E") -> dict[str, str]:
    """Return the forward and the dual graph as SVG. `objective` is what is differentiated."""
    return {
        view: picture(net, view).svg().replace(">∂E/∂", f">∂{html.escape(objective)}/∂")
        for view in ("forward", "dual")
    }
