"""What one layout hands to the next, so that an edit moves as little as it can."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import TypeAlias

Heights: TypeAlias = Mapping[Hashable, float]  # By the names of a box and of a cell in it.
_MOST_KEPT = 200


@dataclass(frozen=True)
class Memory:
    """The latest heights, and those from which each recent wiring was laid out.

    Layout is repeatable, so starting from the same heights again undoes an edit exactly.
    """

    latest: Heights = field(default_factory=dict)
    starts: Mapping[Hashable, Heights] = field(default_factory=dict)

    def start(self, wiring: Hashable) -> Heights:
        return self.starts.get(wiring, self.latest)

    def after(self, wiring: Hashable, heights: Heights) -> Memory:
        others = [item for item in self.starts.items() if item[0] != wiring][-_MOST_KEPT:]
        return Memory(heights, dict([*others, (wiring, self.start(wiring))]))
