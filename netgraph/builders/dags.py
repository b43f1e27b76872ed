"""A network of neurons from a networkx graph."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any

import networkx as nx

from netgraph.elements import Converter, TNetElement, converter_classes, converter_named
from netgraph.graph.wiring import WiringError
from netgraph.network import Network


def from_networkx(dag: nx.DiGraph) -> Network:
    """Build one neuron per node and one synapse per edge.

    Sources become the inputs and sinks the outputs, in the graph's order of nodes and under their
    names. A node's ``function`` is a converter, its class or its lower-case name; ``None`` or
    ``"linear"`` means none, which is the default. ``bias`` defaults to 0, and an edge's ``weight``
    to 1.

    Examples
    --------
    >>> dag = nx.DiGraph([("x", "h", {"weight": -2}), ("h", "y"), ("x", "y")])
    >>> dag.nodes["h"].update(function="relu", bias=7)
    >>> from_networkx(dag).forward([1.0])
    array([6.])
    """
    if not dag.is_directed():
        raise WiringError("from_networkx needs a directed graph, such as nx.DiGraph")
    if not nx.is_directed_acyclic_graph(dag):
        cycle = [str(edge[0]) for edge in nx.find_cycle(dag)]
        raise WiringError(f"the graph has the cycle {' → '.join([*cycle, cycle[0]])}")
    net = Network()
    rank = {node: place for place, node in enumerate(dag)}
    built: dict[Hashable, TNetElement] = {n: net.input(str(n)) for n in dag if not dag.pred[n]}
    for node in nx.lexicographical_topological_sort(dag, key=rank.get):
        if edges := list(dag.in_edges(node, data="weight", default=1.0)):
            built[node] = net.neuron(
                [built[source] for source, _, _ in edges],
                _converter(node, dag.nodes[node].get("function")),
                weights=[weight for _, _, weight in edges],
                bias=dag.nodes[node].get("bias", 0.0),
                name=str(node),
            )
    for node in dag:
        if dag.pred[node] and not dag.succ[node]:
            net.output(str(node), built[node])
    return net


def _converter(node: Hashable, function: Any) -> Converter | None:
    chosen = converter_named(function.lower()) if isinstance(function, str) else function
    if chosen is None and function in (None, "linear", "identity"):
        return None
    converter = chosen() if isinstance(chosen, type) else chosen
    if not isinstance(converter, Converter):
        choices = ", ".join(["linear", *sorted(converter_classes())])
        raise WiringError(f"node {node!r} has the function {function!r}; choose from {choices}")
    return converter
