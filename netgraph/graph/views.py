"""A network as networkx sees it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

import networkx as nx

if TYPE_CHECKING:
    from netgraph.graph.wiring import Graph


def view_of(net: Graph) -> nx.MultiDiGraph:
    """Return a read-only graph of the elements that follows every edit, as networkx's views do."""
    view = nx.freeze(nx.MultiDiGraph())
    view._node, view._succ, view._pred = (_Live(net, part) for part in ("_node", "_succ", "_pred"))
    return view


def _as_networkx(net: Graph) -> nx.MultiDiGraph:
    graph = nx.MultiDiGraph()
    graph.add_nodes_from(net)
    for element in net:  # An arc's key is its place among the consumer's sources.
        for place, source in enumerate(element.Prev):
            graph.add_edge(source, element, place)
    return graph


class _Live(Mapping[Any, Any]):
    def __init__(self, net: Graph, part: str) -> None:
        self._net, self._part = net, part

    def _table(self) -> dict[Any, Any]:
        table: dict[Any, Any] = vars(self._net.cached(_Live, _as_networkx, self._net))[self._part]
        return table

    def __getitem__(self, element: Any) -> Any:
        return self._table()[element]

    def __iter__(self) -> Iterator[Any]:
        return iter(self._table())

    def __len__(self) -> int:
        return len(self._table())
