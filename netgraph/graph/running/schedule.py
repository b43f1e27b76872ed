"""The order of the walks, and where each signal lies in their lists."""

from __future__ import annotations

from collections.abc import Sequence
from operator import itemgetter
from typing import Any, NamedTuple

from netgraph.elements import Signal, TNetElement
from netgraph.graph.dual import meet, reverse
from netgraph.graph.paths import ordered
from netgraph.graph.walk import Pick, Step, StepBack
from netgraph.graph.wiring import Graph, WiringError


class WayBack(NamedTuple):
    """A walk of the dual graph from some of the seeds.

    The list of duals holds the seeds, and the walk adds a signal for each reversed arc.
    """

    steps: list[StepBack]
    unreached: list[tuple[TNetElement, tuple[float, ...]]]  # With the zeros that they send.
    ends: Pick  # The first arc to arrive at each signal from outside,
    shared: list[tuple[int, Pick]]  # and all the arcs, where there are several.

    def leaving(self, duals: list[Signal], silent: Signal) -> list[Signal]:
        """Return the dual of each signal from outside, or `silent` where no arc arrives."""
        duals.append(silent)
        ends = list(self.ends(duals))
        for at, arriving in self.shared:
            ends[at] = meet(arriving(duals))
        return ends


class Route:
    """The list of signals holds the parameters' values, the inputs and the delays' held values,
    which all come from outside, and then the signal of each element."""

    def __init__(self, net: Graph) -> None:
        for delay in net.delays:
            if not delay.Prev:
                raise WiringError(f"{delay.name!r} has no source yet; give it one with net.connect")
        self.first_input = net.store.size
        self.first_delay = self.first_input + len(net.inputs)
        self.first_element = self.first_delay + len(net.delays)
        wiring = net.wiring()
        self.order, self.users_own = ordered(wiring), net.users_own
        place = self.place = {e: at for at, e in enumerate(self.order, self.first_element)}
        self.outputs = [place[output] for output in net.outputs]
        self.next_state = [place[delay.Prev[0]] for delay in net.delays]

        outside = {e: [at] for at, e in enumerate((*net.inputs, *net.delays), self.first_input)}
        self._reads: list[tuple[int, ...]] = []
        for element in self.order:
            places = outside.get(element) or [place[source] for source in wiring[element]]
            for parameter in element._parameters.values():
                places.append(parameter.slot)
            self._reads.append(tuple(places))
        self.steps: list[Step] = [
            *zip(self.order, map(picker, self._reads), place.values(), strict=True)
        ]
        self.careful_steps: dict[object, Any] = {}  # Each walk's, with users' elements wrapped.
        self._ways_back: dict[tuple[int, ...], WayBack] = {}

    @classmethod
    def of(cls, net: Graph) -> Route:
        return net.cached(cls, cls, net)

    def way_back(self, seeded: tuple[int, ...]) -> WayBack:
        """Plan a walk from seeds at these places. It leaves out what no dual signal can reach,
        so a NaN in a loose branch cannot leak into the gradient."""
        if (way := self._ways_back.get(seeded)) is None:
            way = plan_back(self.steps, self._reads, seeded, self.first_element)
            self._ways_back = {seeded: way}  # A Jacobian's many ways are each taken once.
        return way


def plan_back(
    steps: Sequence[Step], reads: Sequence[Sequence[int]], seeded: Sequence[int], outside: int
) -> WayBack:
    """Reverse some steps, given the places that each reads, and how many come from outside."""
    reached, walked, tails, unreached = set(seeded), [], list(seeded), []
    for step, places in zip(steps[::-1], reads[::-1], strict=True):
        if step[2] in reached:
            reached.update(places)
            walked.append(step)
            tails += places
        else:
            unreached.append((step[0], (0.0,) * len(places)))
    meeting, back = reverse(tails), []
    for element, received, own in walked:
        arcs = meeting[own]
        back.append((element, received, arcs[0], picker(arcs) if len(arcs) > 1 else None))
    ends = [meeting.get(at) or [len(tails)] for at in range(outside)]
    shared = [(at, picker(some)) for at, some in enumerate(ends) if len(some) > 1]
    return WayBack(back, unreached, picker([some[0] for some in ends]), shared)


def picker(places: Sequence[int]) -> Pick:
    if len(places) > 1:
        return itemgetter(*places)
    return itemgetter(slice(places[0], places[0] + 1) if places else slice(0))
