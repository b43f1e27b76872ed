"""One network as a part of another."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from netgraph.elements import Input, Output, Parameter, TNetElement
from netgraph.elements.group import Group
from netgraph.graph.editing import EditableGraph
from netgraph.graph.wiring import Graph, WiringError
from netgraph.names import unused


def include(
    net: EditableGraph, part: Graph, sources: Sequence[TNetElement], reserved: Collection[str] = ()
) -> list[TNetElement]:
    """Copy `part` into `net`, fed by `sources` in place of its inputs. Return its output signals.

    Weights keep their order. A name that is taken, or `reserved` for later, gets a prime.

    Examples
    --------
    >>> import netgraph as ng
    >>> net, square = ng.Network(), ng.from_formula("x*x")
    >>> signals = include(net, square, include(net, square, [net.input("x")]))
    >>> _ = net.output("y", *signals)
    >>> net.forward([3.0])
    array([81.])
    """
    if len(sources) != len(part.inputs):
        raise WiringError(f"the part has {len(part.inputs)} input(s), not {len(sources)}")
    net.require_members(sources)
    groups: dict[Group | None, Group | None] = {None: net.open_group}
    names: set[str] = set()
    for group in dict.fromkeys(g for inner in part.groups.values() for g in inner.path):
        names.add(name := unused(group.name, net.groups, names))
        groups[group] = Group(name, group.kind, groups[group.parent])
    parameters = {}
    for key, old in list(part.parameters.items()):
        key = unused(key, net.parameters)
        parameters[old] = net.add_parameter(Parameter(old.value, old.name and key, old.frozen), key)

    copies: dict[TNetElement, TNetElement] = dict(zip(part.inputs, sources, strict=True))
    inner, names = [e for e in part if not isinstance(e, (Input, Output))], set()
    for element in inner:
        names.add(name := unused(element.name, net, names, reserved))
        copies[element] = element.copy(name, parameters)
        copies[element].group = groups[element.group]
    for output in part.outputs:
        copies[output] = copies[output.Prev[0]]
    net.assemble({copies[e]: [copies[source] for source in e.Prev] for e in inner})
    return [copies[output] for output in part.outputs]
