"""The coarser pictures of a larger network, in which a lesson steps neuron by neuron."""

from __future__ import annotations

import re
from typing import Any

from netgraph.elements import Bias, Summator, Synapse, TNetElement
from netgraph.network import Network
from netgraph.visual.diagram.drawing import draw_pair
from netgraph.visual.diagram.folding import Unit, as_neurons
from netgraph.visual.lettering import typeset

MOST_UNFOLDED = 20  # Up to this many elements can be followed one by one.


def neuron_pictures(net: Network) -> dict[str, Any] | None:
    """Return both graphs as SVG, with what their nodes and arcs stand for; None if not needed."""
    if len(net) <= MOST_UNFOLDED:
        return None
    sketch = as_neurons(net)
    if len(sketch.units) == len(net):
        return None
    numbers = {element: number for number, element in enumerate(net.elements)}
    folded = [unit for unit in sketch.units if len(unit.elements) > 1]
    names = {unit: typeset(unit.name) or str(place) for place, unit in enumerate(folded, 1)}
    forward, dual = draw_pair(net, detail="neurons", numbers=None, legend=False, room=True)
    return {
        "forward": _without_tooltips(forward.svg()),
        "dual": _without_tooltips(dual.svg()),
        "units": [_described(unit, names.get(unit, ""), numbers) for unit in sketch.units],
        "weighted": [{"id": a.id, "slot": a.weight.slot} for a in sketch.links if a.weight],
    }


def _without_tooltips(svg: str) -> str:
    # An arc's tooltip is its weight, which the page goes on to change.
    return re.sub(r'(class="edge">\s*(?:<g [^>]*>\s*)?<a) xlink:title="[^"]*"', r"\1", svg)


def _described(unit: Unit, name: str, numbers: dict[TNetElement, int]) -> dict[str, Any]:
    """A unit's `terms` are the synapses and biases that feed nothing but its one `sum`."""
    sums = [element for element in unit.elements if isinstance(element, Summator)]
    total = sums[0] if len(sums) == 1 else None
    fed = total.Prev if total else ()
    terms = [e for e in fed if isinstance(e, Synapse | Bias) and e in unit.elements]
    terms = [term for term in terms if len(term.Next) == 1]
    synapses = [term for term in terms if term.Prev]
    return {
        "id": unit.id,
        "title": f"{unit.kind.capitalize()} {name}",
        "delta": f"δ({name})",
        "elements": [numbers[element] for element in unit.elements],
        "exit": numbers[unit.exits[-1]],
        "sum": numbers[total] if total else None,
        "terms": [numbers[term] for term in terms],
        "inputs": {
            str(numbers[synapse]): {
                "source": numbers[synapse.Prev[0]],
                "symbol": "input" + typeset(f"x{place}")[1:] * (len(synapses) > 1),
            }
            for place, synapse in enumerate(synapses, 1)
        },
    }
