"""What a picture shows at the two finer levels of detail: elements and neurons."""

from __future__ import annotations

from collections.abc import Collection, Hashable
from dataclasses import dataclass, field
from itertools import takewhile
from typing import NamedTuple

from netgraph.elements import (
    Bias,
    Converter,
    Input,
    Output,
    Parameter,
    Summator,
    Synapse,
    TNetElement,
)
from netgraph.elements.group import Group, GroupKind
from netgraph.graph.wiring import Graph
from netgraph.visual.diagram.derivatives import is_tap
from netgraph.visual.diagram.picking import path_of

Keys = dict[TNetElement, tuple[str, Hashable]]  # The kind of an element's unit, and whose it is.
_SYMBOLIC = GroupKind.NEURON, GroupKind.GAIN, GroupKind.SOFTMAX
_BLOCKS = GroupKind.GAIN, GroupKind.SOFTMAX, GroupKind.LAYER


@dataclass(eq=False)
class Unit:
    """One node of a picture: an element, or several folded together."""

    id: str
    kind: str  # "element", or a GroupKind.
    elements: list[TNetElement]
    frames: tuple[Group, ...] = ()
    name: str = ""
    group: Group | None = None  # The one that it folds.
    parts: list[Unit] = field(default_factory=list)  # The units that a layer folds.

    @property
    def exits(self) -> list[TNetElement]:
        """The elements whose signals are the unit's."""
        if len(self.elements) == 1:
            return self.elements
        inside = set(self.elements)
        leaving = [e for e in self.elements if any(c not in inside for c in _fed(e))]
        return leaving or self.elements[-1:]


@dataclass(eq=False)
class Link:
    """One arc of a picture, which may stand for several."""

    id: str
    tail: Unit
    head: Unit
    place: int = 0  # Among the sources of the head.
    synapse: Synapse | None = None  # The one that it stands for.
    count: int = 1
    source: TNetElement | None = None  # Whose signal it carries, if only one's.
    is_tap: bool = False

    @property
    def weight(self) -> Parameter | None:
        return self.synapse.parameters["weight"] if self.synapse else None


class Sketch(NamedTuple):
    detail: str
    units: list[Unit]
    links: list[Link]


def as_elements(net: Graph, fold_blocks: bool, fold: Collection[Group] = ()) -> Sketch:
    """One unit for each element, or else for each gain, softmax and column's scaling."""
    return _folding(net, "elements", _block_keys(net, fold) if fold_blocks else {}, fold)


def as_neurons(net: Graph, fold: Collection[Group] = ()) -> Sketch:
    """One unit for each neuron, whether it is a group or only looks like one."""
    keys = _block_keys(net, fold)
    for element in net.elements:
        if element not in keys and (group := element.enclosing(GroupKind.NEURON)):
            keys[element] = "neuron", group
    # A summator joins the converter that it feeds; then synapses and biases join their consumer.
    # In a dual graph, a gain stands for the converter.
    grouped = {*keys, *filter(_is_seed, net.elements)}
    for joiners, hosts in (Summator, Converter), ((Synapse, Bias), (Summator, Converter)):
        for element in net.elements:
            if isinstance(element, joiners) and element not in grouped and (fed := _fed(element)):
                host = fed[0]
                if host in keys and keys[host][0] == GroupKind.GAIN:
                    if all(keys.get(other) == keys[host] for other in fed):
                        keys[element] = keys[host]
                elif (
                    len(fed) == 1
                    and isinstance(host, hosts)
                    and host not in grouped
                    and host.group is element.group
                ):
                    keys[element] = keys.setdefault(host, ("neuron", host))
    return _folding(net, "neurons", keys, fold)


def _folding(net: Graph, detail: str, keys: Keys, fold: Collection[Group]) -> Sketch:
    """Make each group in `fold` one unit. One with no symbol of its own lists what it holds."""
    for element in net.elements if fold else ():
        if group := next((group for group in path_of(element) if group in fold), None):
            keys[element] = group.kind if group.kind in _SYMBOLIC else GroupKind.LAYER, group
    sketch = _sketch(net, detail, keys | _late_keys(net, keys))
    if listing := [unit for unit in sketch.units if unit.kind == GroupKind.LAYER]:
        neurons = as_neurons(net).units
        for unit in listing:
            inside = set(unit.elements)
            unit.parts = [part for part in neurons if part.exits[-1] in inside]
    return sketch


def _late_keys(net: Graph, keys: Keys) -> Keys:
    """A synapse or a bias that serves only a folded neuron's summator is that neuron's.

    It may have been connected after the neuron's group was closed.
    """
    return {
        element: keys[host]
        for element in net.elements
        if isinstance(element, Synapse | Bias) and element not in keys and not _is_seed(element)
        if len(fed := _fed(element)) == 1 and isinstance(host := fed[0], Summator)
        if host in keys and host.group and host.group.kind == GroupKind.NEURON
        if path_of(element) == path_of(host)[: len(path_of(element))]
    }


def _fed(element: TNetElement) -> list[TNetElement]:
    return [consumer for consumer in element.Next if not is_tap(element, consumer)]


def _block_keys(net: Graph, fold: Collection[Group]) -> Keys:
    """Fold what the library built as one thing."""
    keys = _scaling_keys(net, fold)
    for group in net.groups.values():
        if group.kind in (GroupKind.GAIN, GroupKind.SOFTMAX):
            keys |= dict.fromkeys(group.elements, (group.kind, group))
    return keys


def _scaling_keys(net: Graph, fold: Collection[Group]) -> Keys:
    """Give one key to each run of scaling that sends a single signal: that of one column."""
    scaling = {e for e in net.elements if e.enclosing(GroupKind.SCALING)}
    scaling -= {element for group in fold for element in group.elements}
    last: dict[TNetElement, TNetElement] = {}
    for element in filter(scaling.__contains__, reversed(net.elements)):
        ends = {last.get(consumer) for consumer in element.Next}
        last[element] = (ends.pop() if len(ends) == 1 else None) or element
    return {element: (GroupKind.SCALING, end) for element, end in last.items()}


def _sketch(net: Graph, detail: str, keys: Keys) -> Sketch:
    units: dict[Hashable, Unit] = {}
    unit_of = {}
    for number, element in enumerate(net.elements):
        terminal = isinstance(element, (Input, Output))
        key = kind, owner = (
            keys[element] if element in keys and not terminal else ("element", element)
        )
        if key not in units:
            frames = path_of(element)
            name, folded = "", None
            if isinstance(owner, Group):
                frames, name, folded = owner.path[:-1], owner.name, owner
            if kind == GroupKind.SCALING:
                frames = tuple(takewhile(lambda group: group.kind != GroupKind.SCALING, frames))
            units[key] = Unit(f"{kind[0]}{number}", kind, [], frames, name, folded)
        unit_of[element] = units[key]
        units[key].elements.append(element)
    gone = {unit.group for unit in units.values()}
    for unit in units.values():  # An input or an output stays outside its folded group.
        unit.frames = tuple(takewhile(lambda group: group not in gone, unit.frames))

    links: dict[Hashable, Link] = {}
    for number, element in enumerate(net.elements):
        head = unit_of[element]
        for place, source in enumerate(element.Prev):
            tail = unit_of[source]
            if tail is not head or head.kind == "element":
                tap = is_tap(source, element)
                synapses = (
                    e
                    for e in (element, source)
                    if isinstance(e, Synapse) and not tap and _shows_as_arc(e, unit_of[e])
                )
                link = Link(
                    f"a{number}-{place}", tail, head, place, next(synapses, None), 1, source, tap
                )
                # A block may read one signal many times, and needs it once.
                is_block = head.kind in _BLOCKS and not link.synapse
                if not (is_block and tap and _is_seed(source)):  # A factor of 1 sets nothing.
                    links.setdefault((source, head) if is_block else link, link)
    return Sketch(detail, list(units.values()), list(links.values()))


def _is_seed(element: TNetElement) -> bool:
    """Whether it is the 1 from which a dual graph starts."""
    return element.group is not None and element.group.kind == GroupKind.DUAL and not element.Prev


def _shows_as_arc(synapse: Synapse, unit: Unit) -> bool:
    return unit.kind == "neuron" or (
        unit.kind == GroupKind.GAIN and synapse.group is not unit.group
    )
