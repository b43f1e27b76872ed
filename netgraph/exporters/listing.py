"""A network's present weights and wiring as named terms: what every exporter starts from."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Mapping
from itertools import accumulate

from netgraph.elements import TNetElement
from netgraph.elements.group import GroupKind
from netgraph.exporters.lines import as_line
from netgraph.exporters.saved_columns import columns_of
from netgraph.exporters.terms import Terms
from netgraph.exporters.tidying import TidyTape
from netgraph.network import Network
from netgraph.tape import Op
from netgraph.trace import Trace


class Listing:
    """The terms of one step of a network, and the names that they should have.

    Attributes
    ----------
    terms : Terms
    wishes : dict
        A name for the place of each input, result and part.
    inputs, outputs, held, next_held : list of int
        The places of the network's inputs and outputs, and of the delays' values now and next.
    columns : Columns or None
        What was saved of the columns, if any has a unit, labels or an origin.
    meanings : dict
        What the input or output in a place stands for, where that is known.
    """

    def __init__(self, net: Network) -> None:
        if not isinstance(net, Network):
            raise TypeError(
                f"expected a Network, not {type(net).__name__}; "
                "a fitted estimator has one in .network_, and a learner in .network"
            )
        net.require_outputs()
        self.net, trace = net, Trace(net, "all", TidyTape())
        self._tape = trace.tape
        self._nodes = {e: trace.walk.signal(e).node for e in trace.walk.route.order}
        self._elements = list(self._nodes)
        self._last_nodes = list(accumulate(self._nodes.values(), max))

        standardised, outputs = self._standardised_inputs(), trace.nodes(trace.outputs)
        if net.is_scaled:
            outputs = [as_line(trace.tape, node, standardised) for node in outputs]
        self._landmarks = self._neurons() | standardised
        nodes = outputs + trace.nodes(trace.next_state)
        self.terms = Terms(trace.tape, nodes, self._landmarks, {*self._nodes.values()})
        self.wishes = self.terms.wishes(
            [element.name for element in (*net.inputs, *net.delays)],
            [output.name for output in net.outputs] + [f"{d.name}_next" for d in net.delays],
            self._name,
        )
        inputs, results, count = self.terms.inputs, self.terms.results, len(net.inputs)
        self.inputs, self.held = inputs[:count], inputs[count:]
        self.outputs, self.next_held = results[: len(outputs)], results[len(outputs) :]
        self.columns = columns_of(net)
        legend = zip(
            self.inputs + self.outputs, self.columns.legend if self.columns else (), strict=False
        )
        self.meanings = {place: what for place, (_, what) in legend if what}

    def owner(self, node: int) -> TNetElement:
        """Return the element whose FAction wrote a node of the tape."""
        return self._elements[min(bisect_left(self._last_nodes, node), len(self._elements) - 1)]

    def renamed(self, symbols: Mapping[int, str]) -> list[tuple[str, str]]:
        """Return ``(symbol, name)`` for each input and output whose symbol is not its name."""
        pairs = ((symbols[place], self.wishes[place]) for place in self.inputs + self.outputs)
        return [(symbol, name) for symbol, name in pairs if symbol != name]

    def explained(self, symbols: Mapping[int, str]) -> list[str]:
        """Say on one line each what the inputs and outputs are, where their symbols do not."""
        lines = []
        for place in self.inputs + self.outputs:
            symbol, name, what = symbols[place], self.wishes[place], self.meanings.get(place)
            if parts := [repr(name)] * (symbol != name) + ([what] if what else []):
                lines.append(f"{symbol} is {': '.join(parts)}")
        return lines

    def _name(self, node: int) -> str:
        owner = self.owner(node)
        own_name = owner.name if self._nodes[owner] == node else f"{owner.name}_part"
        return self._landmarks.get(node, own_name)

    def _neurons(self) -> dict[int, str]:
        """Name the signal of each neuron after its group, and that of a pair after its product."""
        names = {}
        for group in self.net.groups.values():
            if group.kind in (GroupKind.NEURON, GroupKind.PAIR):
                last = max(group.elements, key=self._nodes.__getitem__)
                names[self._nodes[last]] = (
                    group.name if group.kind == GroupKind.NEURON else last.name
                )
        return names

    def _standardised_inputs(self) -> dict[int, str]:
        """Follow each input through a scaling group, and name the signal that comes out."""
        names = {}
        for start in self.net.inputs:
            element: TNetElement = start
            while len(after := element.Next) == 1 and after[0].group:
                if (
                    after[0].group.kind != GroupKind.SCALING
                    or self._nodes[after[0]] < self._nodes[element]
                ):
                    break
                if element.group not in (start.group, after[0].group):
                    break
                element = after[0]
            if self._tape.nodes[self._nodes[element]][0] is not Op.INPUT:
                names[self._nodes[element]] = f"{start.name}_scaled"
        return names
