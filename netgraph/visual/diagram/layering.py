"""The coarsest level of detail: a node for each layer, or for each of the user's groups."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from netgraph.elements import Delay, Input, Output
from netgraph.elements.group import Group, GroupKind
from netgraph.graph.wiring import Graph
from netgraph.names import made_up_number
from netgraph.visual.diagram.derivatives import dual_title
from netgraph.visual.diagram.folding import Link, Sketch, Unit
from netgraph.visual.diagram.naming import without_copy_marks
from netgraph.visual.diagram.picking import path_of
from netgraph.visual.layout.ranking import earliest_columns, without_loops

_LAYER_COUNTS = 8, 6, 4  # Layers are merged until there are this few, and few arcs between them.
_MOST_LAYER_ARCS = 16


class _Layer(NamedTuple):
    groups: list[Group]  # Empty where only the depth holds it together.
    parts: list[Unit]


def as_layers(net: Graph, neurons: Sketch) -> Sketch:
    """One unit for each group. Where no group tells, a layer is the neurons at one depth."""
    delays = {unit for unit in neurons.units if isinstance(unit.elements[0], Delay)}
    arcs = [(link.tail, link.head) for link in neurons.links]
    depth: dict[Unit, int] = earliest_columns(without_loops(neurons.units, arcs, delays), {}, {})
    units = sorted(neurons.units, key=depth.__getitem__)
    inputs, outputs = ([u for u in units if isinstance(u.elements[0], c)] for c in (Input, Output))
    inner = [unit for unit in units if not isinstance(unit.elements[0], Input | Output)]
    for layers in _ways(inner, depth):
        if len(layers) <= _LAYER_COUNTS[0]:
            names = ["inputs", *_names(net, layers), "outputs"]
            sketch = _joined(neurons, names, [inputs, *(each.parts for each in layers), outputs])
            if sum(not link.is_tap for link in sketch.links) <= _MOST_LAYER_ARCS:
                break
    return sketch


def _ways(units: list[Unit], depth: dict[Unit, int]) -> Iterator[list[_Layer]]:
    """Yield ways to divide the units, each coarser than the last."""
    for with_neurons in True, False:
        found: dict[Group | int, list[Unit]] = defaultdict(list)
        for unit in units:
            found[_group_of(unit, with_neurons) or depth[unit]].append(unit)
        layers = [_Layer([key] if isinstance(key, Group) else [], found[key]) for key in found]
        yield layers
        if any(layer.groups for layer in layers):  # The arithmetic between groups matters less.
            runs = groupby(layers, lambda layer: layer.groups)
            yield (layers := [_merged([*run]) for _, run in runs])
    # Groups side by side, such as a convolution's windows, are one layer.
    abreast = groupby(layers, lambda layer: (depth[layer.parts[0]], bool(layer.groups)))
    layers = [_merged([*run]) for _, run in abreast]
    for count in _LAYER_COUNTS:
        size = -(-len(layers) // count) or 1
        yield [_merged(layers[start : start + size]) for start in range(0, len(layers), size)]


def _group_of(unit: Unit, with_neurons: bool) -> Group | None:
    if unit.kind == GroupKind.LAYER:  # The user folded it.
        return unit.group
    path = unit.group.path if unit.group else path_of(unit.elements[0])
    for kind in GroupKind.SCALING, GroupKind.LAYER:
        for group in reversed(path):
            # A layer with a made-up name, such as a tied copy's, goes by the layer around it.
            is_inner = any(outer.kind == kind for outer in group.path[:-1])
            if group.kind == kind and not (is_inner and _is_made_up(group)):
                return group
    for group in path:
        is_small = group.kind in (GroupKind.NEURON, GroupKind.PAIR)
        if not is_small or (with_neurons and not made_up_number(group.name, "neuron")):
            return group
    return None


def _is_made_up(group: Group) -> bool:
    return bool(made_up_number(without_copy_marks(group.name), group.kind))


def _merged(layers: list[_Layer]) -> _Layer:
    groups = [group for layer in layers for group in layer.groups]
    return _Layer(groups, [unit for layer in layers for unit in layer.parts])


def _names(net: Graph, layers: list[_Layer]) -> Iterator[str]:
    has_groups = any(layer.groups for layer in layers)
    for number, (groups, _) in enumerate(layers, 1):
        roots = list(dict.fromkeys(group.path[0] for group in groups))
        named = roots if len(roots) > 1 else groups
        ends = dict.fromkeys(named[:1] + named[-1:])
        names = (dual_title(net, g) if g.kind == GroupKind.DUAL else g.name for g in ends)
        yield " … ".join(names) if has_groups else f"stage {number}"


def _joined(neurons: Sketch, names: list[str], layers: list[list[Unit]]) -> Sketch:
    units = [
        Unit(f"l{k}", "layer", [e for part in parts for e in part.elements], (), name, None, parts)
        for k, (name, parts) in enumerate(zip(names, layers, strict=True))
        if parts
    ]
    layer_of = {part: unit for unit in units for part in unit.parts}
    links: dict[tuple[Unit, Unit], Link] = {}
    for link in neurons.links:
        ends = tail, head = layer_of[link.tail], layer_of[link.head]
        if tail is not head:
            links.setdefault(ends, Link(f"{tail.id}-{head.id}", *ends, count=0, is_tap=True))
            links[ends].count += 1
            links[ends].is_tap &= link.is_tap
    return Sketch("layers", units, list(links.values()))
