"""Finding the parts of a network that `highlight` and `fold` name."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from difflib import get_close_matches
from typing import TypeAlias

from netgraph.elements import Parameter, TNetElement
from netgraph.elements.group import Group
from netgraph.graph.wiring import Graph

Part: TypeAlias = TNetElement | Group | Parameter
Parts: TypeAlias = Part | str | Iterable["Parts"] | None
Groups: TypeAlias = Group | str | Iterable[Group | str] | None
_MOST_LISTED = 20


def highlighted(net: Graph, parts: Parts) -> set[TNetElement]:
    """Return the elements named, those in the groups, and those that hold the parameters."""
    if parts is None:
        return set()
    tables = {element.name: element for element in net.elements}, net.groups, net.parameters
    found = set(_found("highlight", "elements, groups, parameters", parts, *tables))
    return {
        element
        for element in net.elements
        if found & {element, *element.parameters.values(), *path_of(element)}
    }


def folded(net: Graph, groups: Groups) -> set[Group]:
    return {g for g in _found("fold", "groups", groups, net.groups) if isinstance(g, Group)}


def path_of(element: TNetElement) -> tuple[Group, ...]:
    return element.group.path if element.group else ()


def _found(option: str, kinds: str, asked: Parts, *tables: Mapping[str, Part]) -> Iterator[Part]:
    known = {part for table in tables for part in table.values()}
    for item in _flattened(asked):
        if isinstance(item, str):
            if not any(item in table for table in tables):
                raise ValueError(f"cannot {option} {item!r}: {_choices(item, kinds, tables)}")
            yield from (table[item] for table in tables if item in table)
        elif not isinstance(item, Part):
            raise TypeError(f"{option} takes {kinds} or their names, not {type(item).__name__}")
        elif item not in known:
            raise ValueError(f"cannot {option} {item!r}: it is not among this network's {kinds}")
        else:
            yield item


def _flattened(asked: object) -> Iterator[object]:
    if isinstance(asked, Iterable) and not isinstance(asked, str | Part):
        for item in asked:
            yield from _flattened(item)
    elif asked is not None:
        yield asked


def _choices(name: str, kinds: str, tables: Iterable[Mapping[str, Part]]) -> str:
    """List the names, the nearest first."""
    names = [known for table in tables for known in table]
    names = list(dict.fromkeys(get_close_matches(name, names) + names))
    if not names:
        return f"the network has no {kinds}"
    more = f" and {len(names) - _MOST_LISTED:,} more" * (len(names) > _MOST_LISTED)
    return f"choose from {', '.join(map(repr, names[:_MOST_LISTED]))}{more}"
