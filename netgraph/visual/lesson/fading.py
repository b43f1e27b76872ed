"""Why a dual signal or a gradient may be 0. The page picks the reason that fits its numbers."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from netgraph.elements import TNetElement
from netgraph.graph.dual import role_of

_FLAT = 0.01  # A converter that passes back less than this share is saturated.
_STOPS = {
    "synapse": "its weight is 0. What lies before it cannot learn by this path until that moves",
    "multiplier": "another of its factors is 0",
    "converter": "its function is flat here",
    "selector": "it chose another signal",
    "comparison": "a comparison has no slope",
}


class Fading:
    """A list of links, each from the dual signals that go into a number to that number.

    A number has faded if it is at most ``limit`` times its one source, for the reason in ``why``;
    or else if all of its ``sources`` have faded, for their reason. Sources come first in the list.
    """

    def __init__(self) -> None:
        self.links: list[dict[str, Any]] = []

    def link(self, at: int, sources: Sequence[int], why: str = "", limit: float = 0) -> None:
        self.links.append({"at": at, "sources": sources, "why": why, "limit": limit})

    def sent(self, at: int, dual: int, element: TNetElement, way: str) -> None:
        role = role_of(type(element))
        why = _STOPS.get(role, "its slope is 0 here")
        self.link(at, [dual], f"Nothing comes back through {way}, because {why}.")
        if role == "converter":
            why = f"Little comes back through {way}, because its function is nearly flat here."
            self.link(at, [dual], why, _FLAT)

    def gradient(self, at: int, dual: int, element: TNetElement, title: str) -> None:
        is_synapse = role_of(type(element)) == "synapse"
        why = f"The input of {title} is 0, so its weight makes no difference here."
        self.link(at, [dual], why * is_synapse)
