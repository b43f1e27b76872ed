"""Sorting the nodes of a directed graph into columns, so that its arcs run left to right."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import TypeVar

NodeT = TypeVar("NodeT", bound=Hashable)


def without_loops(
    nodes: Sequence[NodeT], arcs: Collection[tuple[NodeT, NodeT]], delays: Collection[NodeT]
) -> dict[NodeT, list[NodeT]]:
    """Return the heads of each node's arcs, less those that must run backwards.

    A loop is cut where it enters a delay. A loop between groups may have none of its own, and is
    cut where it returns to an earlier node.
    """
    heads: dict[NodeT, list[NodeT]] = {node: [] for node in nodes}
    for tail, head in dict.fromkeys(arcs):
        heads[tail].append(head)
    rank = {node: place for place, node in enumerate(nodes)}
    for at_delays in (True, False):
        if not (loop := _loops(heads)):
            break
        for tail, own in heads.items():
            own[:] = [
                head
                for head in own
                if loop[tail] != loop[head]
                or (head not in delays if at_delays else rank[head] > rank[tail])
            ]
    return heads


def _loops(heads: Mapping[NodeT, list[NodeT]]) -> dict[NodeT, int]:
    """Number the strongly connected parts, if there is any loop."""
    try:
        TopologicalSorter(heads).prepare()
    except CycleError:
        import networkx as nx  # To load it takes longer than most drawings.

        parts = nx.strongly_connected_components(nx.DiGraph(heads))
        return {node: number for number, part in enumerate(parts) for node in part}
    return {}


def earliest_columns(
    heads: Mapping[NodeT, list[NodeT]],
    spans: Mapping[tuple[NodeT, NodeT], int],
    least: Mapping[NodeT, int],
) -> dict[NodeT, int]:
    """Put each node as far left as it can go, and return them in topological order.

    An arc spans one column or more, unless `spans` asks for more still.
    """
    sorter = TopologicalSorter(dict.fromkeys(heads, ()))
    for tail, own in heads.items():
        for head in own:
            sorter.add(head, tail)
    columns = {node: least.get(node, 0) for node in sorter.static_order()}
    for tail in columns:
        for head in heads[tail]:
            columns[head] = max(columns[head], columns[tail] + spans.get((tail, head), 1))
    return columns
