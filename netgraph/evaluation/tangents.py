"""Derivatives carried forwards: how fast every signal changes as the weights move one way.

An element's gains are what its BAction sends back for a dual signal of 1.
"""

from __future__ import annotations

import sys
from collections.abc import Mapping, Sequence

import numpy as np

from netgraph.elements import Signal
from netgraph.graph.running.careful import Careful
from netgraph.graph.running.schedule import Route
from netgraph.graph.walk import Convert


def carry_forward(
    route: Route,
    signals: list[Signal],
    given: Mapping[int, Signal],
    ends: Sequence[int],
    convert: Convert,
    guarded: bool,
) -> list[Signal]:
    """Return the tangents at the places `ends`, from those `given` at places outside the walk.

    When `guarded`, a gain of zero stops a tangent that is not finite, as on a branch not taken.
    """
    tangents: list[Signal] = [given.get(place) for place in range(len(signals))]
    for element, received, *_ in reversed(route.way_back(tuple(ends)).steps):
        arriving, own = received(tangents), route.place[element]
        if all(tangent is None for tangent in arriving):
            continue
        twin = element.stand_in()
        twin.FOut, twin.BIn = signals[own], convert(1.0)
        gains = Careful(twin, convert).BAction(twin.BIn, *received(signals))
        for gain, tangent in zip(gains, arriving, strict=True):
            if tangent is None or (isinstance(gain, float | int) and gain == 0):
                continue
            if guarded:
                is_lost = (convert(gain) == 0) & ~(abs(tangent) <= sys.float_info.max)
                tangent = np.where(is_lost, 0.0, tangent)
            term = tangent if gain is twin.BIn else gain * tangent
            tangents[own] = term if tangents[own] is None else tangents[own] + term
    return [convert(0.0) if tangents[end] is None else tangents[end] for end in ends]
