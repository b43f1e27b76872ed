"""One pass over a network: the lists that the walks fill, the twins that act, and the retry."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from netgraph.elements import Signal, TNetElement
from netgraph.graph import walk
from netgraph.graph.running.careful import Careful
from netgraph.graph.running.schedule import Route
from netgraph.graph.wiring import Graph

SILENT = float("0")
"""Zero, told from any computed zero by identity: no dual signal comes here at all."""


class Duals(NamedTuple):
    """The dual signals that leave the dual graph."""

    parameters: list[Signal]  # By slot, frozen ones too.
    inputs: list[Signal]
    state: list[Signal]  # What each delay sends to the step before.


class Pass:
    """A forward walk, kept for the walks back.

    `outside` holds the parameters' values by slot, the inputs and the delays' held values. With
    `stand_ins`, twins of the elements act, and the elements' own signals stay as they are.
    """

    def __init__(
        self,
        net: Graph,
        outside: list[Signal],
        convert: walk.Convert = float,
        stand_ins: bool = False,
    ) -> None:
        route = self.route = Route.of(net)
        self._convert = convert
        self.twins = {e: e.stand_in() for e in route.order} if stand_ins else {}
        signals = self.signals = outside + [None] * len(route.order)
        self._walk(walk.forward, route.steps, (signals,))
        self.outputs = [signals[place] for place in route.outputs]
        self.next_state = [signals[place] for place in route.next_state]

    def signal(self, element: TNetElement) -> Signal:
        return self.signals[self.route.place[element]]

    def received(self, element: TNetElement) -> Sequence[Signal]:
        """Return the values that an element's FAction took."""
        route = self.route
        return route.steps[route.place[element] - route.first_element][1](self.signals)

    def backward(
        self, seeds: Sequence[Signal], advanced: Sequence[Signal] = (), guarded: bool = False
    ) -> Duals:
        """Walk the dual graph from the outputs' `seeds` and what the next step's delays sent.

        When `guarded`, an element that receives exactly zero sends zeros, even if its gain has
        overflowed, as exp's does far out in 1 / (1 + exp(-x)). That is slower, so it is tried only
        after a NaN.
        """
        route, places, duals = self.route, [], []
        for place, seed in zip(route.outputs + route.next_state, [*seeds, *advanced], strict=False):
            if seed is not SILENT:
                places.append(place)
                duals.append(seed)
        way = route.way_back(tuple(places))
        self._walk(walk.backward, way.steps, (self.signals, duals), guarded)
        for element, zeros in way.unreached:
            actor = self.twins.get(element, element)
            actor.BIn, actor._sent = 0.0, zeros
        ends, inputs, delays = way.leaving(duals, SILENT), route.first_input, route.first_delay
        return Duals(ends[:inputs], ends[inputs:delays], ends[delays:])

    # Overflow to infinity is how tanh and the sigmoid reach their limits, so it is no warning.
    @np.errstate(all="ignore")
    def _walk(
        self, loop: Callable[..., None], steps: Any, lists: tuple[Any, ...], guarded: bool = False
    ) -> None:
        route, convert, filled = self.route, self._convert, len(lists[-1])
        try:
            watched = route.order if guarded else route.users_own
            loop(self._cast(loop, steps, watched, guarded), *lists, convert)
        except ArithmeticError:  # Python's floats raise where NumPy's give infinity.
            del lists[-1][filled:]
            loop(self._cast(loop, steps, route.order, guarded), *lists, convert)

    def _cast(self, loop: object, steps: Any, watched: Iterable[TNetElement], guarded: bool) -> Any:
        """Return the steps with whatever acts for each element in its place."""
        if not (steps and (watched or self.twins)):
            return steps
        twins, convert, kept = self.twins, self._convert, self.route.careful_steps
        is_usual = not twins and watched is self.route.users_own
        if is_usual and kept.get(loop, [None])[0] is steps:
            return kept[loop][1]
        actors = twins | {e: Careful(twins.get(e, e), convert, guarded) for e in watched}
        elements, *columns = zip(*steps, strict=True)
        cast = zip(map(actors.get, elements, elements), *columns, strict=True)
        if is_usual:
            kept[loop] = steps, [*cast]
        return kept[loop][1] if is_usual else cast
