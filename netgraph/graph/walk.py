"""The two walks: every FAction along the graph, then every BAction along its dual."""

from __future__ import annotations

import heapq
from collections.abc import Callable, Collection, Mapping, Sequence
from operator import itemgetter
from typing import NamedTuple

import networkx as nx
import numpy as np

from netgraph.elements import Delay, Signal, TNetElement
from netgraph.graph.number import Number
from netgraph.graph.wiring import Graph, WiringError

# Zero, told from any computed zero by identity: no dual signal has come here at all. An element
# that reaches no output stays silent, so a NaN in a loose branch cannot leak into the gradient.
SILENT = float("0")


class ActionError(ValueError):
    """An element's FAction or BAction failed."""


class Duals(NamedTuple):
    """The dual signals that leave the dual graph."""

    parameters: list[Signal]  # By slot, frozen ones too.
    inputs: list[Signal]
    state: list[Signal]  # What each delay sends to the step before.


class Route:
    """The order of both walks, and the place of every signal in one list.

    The list holds the parameters' values, the inputs and the delays' held values, which all come
    from outside, and then the signal of each element.
    """

    def __init__(self, net: Graph) -> None:
        self.elements = net.elements
        self.has_custom = not all(element.is_built_in() for element in self.elements)
        self.first_input = net.store.size
        self.first_delay = self.first_input + len(net.inputs)
        self.first_element = self.first_delay + len(net.delays)
        place = {e: at for at, e in enumerate(self.elements, self.first_element)}
        outside = {e: at for at, e in enumerate((*net.inputs, *net.delays), self.first_input)}
        for delay in net.delays:
            if not delay.Prev:
                raise WiringError(f"{delay.name!r} has no source yet; give it one with net.connect")
        self.outputs = [place[output] for output in net.outputs]
        self.next_state = [place[delay.Prev[0]] for delay in net.delays]

        reads = {}
        for element in self.elements:
            if element in outside:
                arcs = [outside[element]]
            else:
                arcs = [place[source] for source in net.sources(element)]
            reads[element] = arcs + [parameter.slot for parameter in element._parameters.values()]
        forward, delays = _forward_order(net, place.__getitem__), set(net.delays)
        arcs_back = {tail: () if tail in delays else heads for tail, heads in net.dual.adjacency()}
        backward = _sorted(arcs_back, lambda element: -place[element])
        self.forward = [(e, place[e], _picker(reads[e])) for e in forward]
        self.backward = [(e, place[e], reads[e]) for e in backward]


def route_of(net: Graph) -> Route:
    return net.cached(Route, lambda: Route(net))


def require_acyclic(net: Graph) -> None:
    """Refuse a loop that passes through no delay."""
    ordered = set(_forward_order(net, id))
    if len(ordered) < len(net):
        stuck = net.graph.subgraph(e for e in net if e not in ordered and not isinstance(e, Delay))
        cycle = [tail.name for tail, *_ in nx.find_cycle(stuck)]
        raise WiringError(f"the cycle {' → '.join([*cycle, cycle[0]])} has no Delay")


class Walk:
    """A forward walk, which remembers what each element received for the walks back.

    `convert` turns what an action returns into a signal: a float, or a traced value. With
    `stand_ins`, twins of the elements act, and the elements' own signals stay as they are.
    """

    def __init__(
        self,
        route: Route,
        outside: list[Signal],
        convert: Callable[[Signal], Signal] = float,
        stand_ins: bool = False,
    ) -> None:
        self.route, self._convert = route, convert
        steps, self.steps_back = route.forward, route.backward
        if stand_ins:
            twin = {element: element.stand_in() for element in route.elements}
            steps = [(twin[element], place, pick) for element, place, pick in steps]
            self.steps_back = [(twin[e], place, reads) for e, place, reads in route.backward]
        custom = self._custom = (
            {e for e, _, _ in steps if not e.is_built_in()} if route.has_custom else ()
        )
        self.has_gone_back = False
        signals = self.signals = outside + [None] * len(steps)
        received = self.received = signals.copy()
        # Overflow to infinity is how tanh and the sigmoid reach their limits, so it is no warning.
        with np.errstate(all="ignore"):
            for element, place, pick in steps:
                values = received[place] = pick(signals)
                try:
                    if element in custom:
                        raise ArithmeticError
                    signal = convert(element.FAction(*values))
                except Exception:
                    signal = act(element, "FAction", values)
                    try:
                        signal = convert(signal)
                    except (TypeError, ValueError) as error:
                        raise ActionError(f"FAction of {element!r} failed: {error}") from error
                signals[place] = element.FOut = signal
        self.outputs = [signals[place] for place in route.outputs]
        self.next_state = [signals[place] for place in route.next_state]

    def backward(
        self, seeds: Sequence[Signal], advanced: Sequence[Signal] = (), guarded: bool = False
    ) -> Duals:
        """Walk the dual graph from the outputs' `seeds` and what the next step's delays sent.

        When `guarded`, an element that receives exactly zero sends zeros, even if its gain has
        overflowed, as exp's does far out in 1 / (1 + exp(-x)). That is slower, so it is tried only
        after a NaN.
        """
        route, received, convert = self.route, self.received, self._convert
        duals, custom = [SILENT] * len(received), self._custom
        for place, seed in zip(route.outputs + route.next_state, [*seeds, *advanced], strict=False):
            if seed is not SILENT:
                duals[place] += seed
        with np.errstate(all="ignore"):
            for element, place, reads in self.steps_back:
                dual = duals[place]
                if dual is SILENT:
                    element.BIn, element._sent = 0.0, (0.0,) * len(reads)
                    continue
                dual = element.BIn = convert(dual)
                try:
                    if element in custom:
                        raise ArithmeticError
                    sent = element.BAction(dual, *received[place])
                except Exception:
                    sent = act(element, "BAction", (dual, *received[place]))
                if not isinstance(sent, (tuple, list)) or len(sent) != len(reads):
                    raise ActionError(
                        f"BAction of {element!r} must return a tuple of {len(reads)} dual "
                        f"signal(s), one for each source and parameter, not {sent!r}"
                    )
                if guarded:
                    sent = tuple(np.where(dual == 0, 0.0, signal) for signal in sent)
                element._sent = sent
                # A branch point, or a shared parameter, is a summator in the dual graph.
                for at, source in enumerate(reads):
                    duals[source] += sent[at]
        return Duals(
            duals[: route.first_input],
            duals[route.first_input : route.first_delay],
            duals[route.first_delay : route.first_element],
        )


def act(element: TNetElement, action: str, values: Sequence[Signal]) -> Signal:
    """Call an action on `Number`s, which mean what traced values do, and name it if it fails."""
    shown = element.FOut
    element.FOut, *values = (Number(v) if isinstance(v, float) else v for v in (shown, *values))
    try:
        return getattr(element, action)(*values)
    except Exception as error:
        raise ActionError(f"{action} of {element!r} failed: {error}") from error
    finally:
        element.FOut = shown


def _picker(places: list[int]) -> Callable[[list[Signal]], Sequence[Signal]]:
    if len(places) > 1:
        return itemgetter(*places)
    return itemgetter(slice(places[0], places[0] + 1) if places else slice(0))


def _forward_order(net: Graph, rank: Callable[[TNetElement], int]) -> list[TNetElement]:
    # An arc into a delay joins two time steps, so it puts no order on the elements within one.
    delays = set(net.delays)
    return _sorted({tail: heads.keys() - delays for tail, heads in net.graph.adjacency()}, rank)


def _sorted(
    heads: Mapping[TNetElement, Collection[TNetElement]], rank: Callable[[TNetElement], int]
) -> list[TNetElement]:
    """Sort topologically, lowest rank first. On a filtered view, networkx takes far longer."""
    waiting = dict.fromkeys(heads, 0)
    for tail in heads:
        for head in heads[tail]:
            waiting[head] += 1
    ready = sorted((rank(element), element) for element in heads if not waiting[element])
    order = []
    while ready:
        _, tail = heapq.heappop(ready)
        order.append(tail)
        for head in heads[tail]:
            waiting[head] -= 1
            if not waiting[head]:
                heapq.heappush(ready, (rank(head), head))
    return order
