"""What a picture shows at each level of detail: elements, neurons or layers."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import networkx as nx

from netgraph.elements import (
    Bias,
    Converter,
    Delay,
    Input,
    Output,
    Parameter,
    Summator,
    Synapse,
    TNetElement,
)
from netgraph.elements.group import Group, GroupKind
from netgraph.graph.wiring import Graph
from netgraph.visual.layout.ranking import earliest_columns, without_loops

_LAYER_COUNTS = 8, 6, 4  # Layers are merged until there are this few, and few arcs between them.
_MOST_LAYER_ARCS = 16


@dataclass(eq=False)
class Unit:
    """One node of a picture: an element, or several folded together."""

    id: str
    kind: str  # "element", or a GroupKind.
    elements: list[TNetElement]
    frames: tuple[Group, ...] = ()
    name: str = ""
    parts: list[Unit] = field(default_factory=list)  # The units that a layer folds.

    @property
    def exit(self) -> TNetElement:
        """The element whose signal is the unit's."""
        inside = set(self.elements)
        leaving = (e for e in reversed(self.elements) if not inside.issuperset(e.Next))
        return next(leaving, self.elements[-1])


@dataclass(eq=False)
class Link:
    """One arc of a picture, which may stand for several."""

    id: str
    tail: Unit
    head: Unit
    place: int = 0  # Among the sources of the head.
    weight: Parameter | None = None
    count: int = 1


class Sketch(NamedTuple):
    detail: str
    units: list[Unit]
    links: list[Link]


def as_elements(net: Graph, fold_scaling: bool) -> Sketch:
    """One unit for each element, but for each column's scaling if that is folded."""
    keys = _scaling_keys(net) if fold_scaling else {}
    return _sketch(net, "elements", keys)


def as_neurons(net: Graph) -> Sketch:
    """One unit for each neuron, whether it is a group or only looks like one."""
    keys = _scaling_keys(net)
    for element in net.elements:
        if element not in keys and (group := element.enclosing(GroupKind.NEURON)):
            keys[element] = "neuron", group
    # A summator joins the converter that it feeds; then synapses and biases join their consumer.
    grouped = set(keys)
    for joiners, hosts in (Summator, Converter), ((Synapse, Bias), (Summator, Converter)):
        for element in net.elements:
            if isinstance(element, joiners) and element not in grouped and len(element.Next) == 1:
                (host,) = element.Next
                if isinstance(host, hosts) and host not in grouped and host.group is element.group:
                    keys[element] = keys.setdefault(host, ("neuron", host))
    return _sketch(net, "neurons", keys)


def as_layers(neurons: Sketch) -> Sketch:
    """One unit for each layer. Where no group tells, a layer is the neurons at one depth."""
    depth = _depths(neurons)
    layers: dict[Hashable, list[Unit]] = defaultdict(list)
    for unit in sorted(neurons.units, key=depth.__getitem__):
        element = unit.elements[0]
        if isinstance(element, (Input, Output)):
            layers["inputs" if isinstance(element, Input) else "outputs"].append(unit)
        else:
            group = element.enclosing(GroupKind.SCALING) or element.enclosing(GroupKind.LAYER)
            layers[group or depth[unit]].append(unit)

    for count in _LAYER_COUNTS:
        sketch = _merged(neurons, layers, count)
        if len(sketch.links) <= _MOST_LAYER_ARCS:
            break
    return sketch


def _merged(neurons: Sketch, layers: dict[Hashable, list[Unit]], count: int) -> Sketch:
    """Merge neighbouring layers until at most `count` stand between the inputs and outputs."""
    inputs, outputs = layers.get("inputs", []), layers.get("outputs", [])
    inner = [(key, parts) for key, parts in layers.items() if key not in ("inputs", "outputs")]
    size = -(-len(inner) // count) or 1
    named = [("inputs", inputs)]
    for start in range(0, len(inner), size):
        band = inner[start : start + size]
        first, last = band[0][0], band[-1][0]
        name = f"depth {start + 1}" + f"–{start + len(band)}" * (len(band) > 1)
        if isinstance(first, Group) and isinstance(last, Group):
            name = first.name + f" … {last.name}" * (len(band) > 1)
        named.append((name, [unit for _, parts in band for unit in parts]))
    named.append(("outputs", outputs))

    units = [
        Unit(f"l{k}", "layer", [e for part in parts for e in part.elements], (), name, parts)
        for k, (name, parts) in enumerate(named)
        if parts
    ]
    layer_of = {part: unit for unit in units for part in unit.parts}
    links: dict[tuple[Unit, Unit], Link] = {}
    for link in neurons.links:
        tail, head = layer_of[link.tail], layer_of[link.head]
        if tail is not head:
            links.setdefault((tail, head), Link(f"{tail.id}-{head.id}", tail, head, count=0))
            links[tail, head].count += 1
    return Sketch("layers", units, list(links.values()))


def _depths(sketch: Sketch) -> dict[Unit, int]:
    delays = {unit for unit in sketch.units if isinstance(unit.elements[0], Delay)}
    arcs = [(link.tail, link.head) for link in sketch.links]
    return earliest_columns(without_loops(sketch.units, arcs, delays), {}, {})


def _scaling_keys(net: Graph) -> dict[TNetElement, tuple[str, Hashable]]:
    """Give one key to the connected elements of scaling groups: those of one column."""
    scaling = {e: group for e in net.elements if (group := e.enclosing(GroupKind.SCALING))}
    columns = nx.utils.UnionFind(scaling)
    for element, group in scaling.items():
        follows = len(element.Prev) == 1 and element.Prev[0] in scaling  # Perhaps another group.
        columns.union(element, *(s for s in element.Prev if follows or scaling.get(s) is group))
    return {element: (GroupKind.SCALING, columns[element]) for element in scaling}


def _sketch(net: Graph, detail: str, keys: Mapping[TNetElement, tuple[str, Hashable]]) -> Sketch:
    units: dict[Hashable, Unit] = {}
    unit_of = {}
    for number, element in enumerate(net.elements):
        terminal = isinstance(element, (Input, Output))
        key = kind, owner = (
            keys[element] if element in keys and not terminal else ("element", element)
        )
        if key not in units:
            frames = element.group.path if element.group else ()
            name = ""
            if isinstance(owner, Group):
                frames, name = owner.path[:-1], owner.name
            if kind == GroupKind.SCALING:
                frames = tuple(group for group in frames if group.kind != kind)
            units[key] = Unit(f"{kind[0]}{number}", kind, [], frames, name)
        unit_of[element] = units[key]
        units[key].elements.append(element)

    links = []
    for number, element in enumerate(net.elements):
        head = unit_of[element]
        for place, source in enumerate(element.Prev):
            tail = unit_of[source]
            if tail is not head or head.kind == "element":
                folded = [e for e in (element, source) if unit_of[e].kind == "neuron"]
                weights = (e.parameters["weight"] for e in folded if isinstance(e, Synapse))
                links.append(Link(f"a{number}-{place}", tail, head, place, next(weights, None)))
    return Sketch(detail, list(units.values()), links)
