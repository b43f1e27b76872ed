"""Sorting the nodes of a directed graph into columns, so that its arcs run left to right."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Mapping, Sequence
from typing import TypeVar

import networkx as nx

NodeT = TypeVar("NodeT", bound=Hashable)


def without_loops(
    nodes: Sequence[NodeT], arcs: Collection[tuple[NodeT, NodeT]], delays: Collection[NodeT]
) -> nx.DiGraph:
    """Return the graph less the arcs that must run backwards.

    A loop is cut where it enters a delay. A loop between groups may have none of its own, and is
    cut where it returns to an earlier node.
    """
    graph = nx.DiGraph()
    graph.add_nodes_from(nodes)
    graph.add_edges_from(arcs)
    rank = {node: place for place, node in enumerate(nodes)}
    for at_delays in (True, False):
        loop = {
            n: k for k, part in enumerate(nx.strongly_connected_components(graph)) for n in part
        }
        graph.remove_edges_from(
            (tail, head)
            for tail, head in arcs
            if loop[tail] == loop[head]
            and (head in delays if at_delays else rank[head] <= rank[tail])
        )
    return graph


def earliest_columns(
    graph: nx.DiGraph, spans: Mapping[tuple[NodeT, NodeT], int], least: Mapping[NodeT, int]
) -> dict[NodeT, int]:
    """Put each node as far left as it can go, and return them in topological order.

    An arc spans one column or more, unless `spans` asks for more still.
    """
    columns: dict[NodeT, int] = {}
    for node in nx.topological_sort(graph):
        reached = [columns[tail] + spans.get((tail, node), 1) for tail in graph.pred[node]]
        columns[node] = max([least.get(node, 0), *reached])
    return columns
