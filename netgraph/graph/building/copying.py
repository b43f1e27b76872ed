"""Copying the elements of one graph into another."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping

from netgraph.elements import Parameter, TNetElement
from netgraph.elements.group import Group
from netgraph.graph.building.assembly import Assembly
from netgraph.graph.wiring import Graph, collector_paused
from netgraph.names import unused


@collector_paused()
def copy_parameters(
    net: Assembly, part: Graph, prefix: str, copies: dict[Parameter, Parameter]
) -> dict[Parameter, Parameter]:
    """Give `net` a copy of each parameter of `part` that has none among `copies`, in order."""
    for key, old in list(part.parameters.items()):
        if old not in copies or copies[old].store is not net.store:
            key = unused(prefix + key, net.store.by_key)
            copies[old] = net.add_parameter(old.copy(old.name and key), key)
    return copies


@collector_paused()
def copy_elements(
    net: Assembly,
    elements: Collection[TNetElement],
    parameters: Mapping[Parameter, Parameter],
    others: Callable[[TNetElement, Mapping[TNetElement, TNetElement]], TNetElement],
    rename: Callable[[str], str] = str,
    reserved: Collection[str] = (),
) -> dict[TNetElement, TNetElement]:
    """Copy elements and their groups into the open group of `net`, and return the copies.

    `others` says what stands for a source that is not among them, given the copies.
    """
    groups: dict[Group | None, Group | None] = {None: net.open_group}
    copies: dict[TNetElement, TNetElement] = {}
    renamed: dict[str | None, str] = {}
    names, group_names = set[str](), set[str]()
    for element in elements:
        if element.group and element.group not in groups:
            for group in (group for group in element.group.path if group not in groups):
                group_names.add(name := unused(rename(group.name), net.groups, group_names))
                groups[group] = Group(name, group.kind, groups[group.parent], renamed.get(group.of))
        old = element.name
        name = renamed[old] = unused(rename(old), net._elements, names, reserved)
        copy = copies[element] = element.copy(name, parameters)
        copy.group = groups[element.group]
        names.add(name)
    net.assemble(
        {
            copy: [copies[s] if s in copies else others(s, copies) for s in element.Prev]
            for element, copy in copies.items()
        }
    )
    return copies
