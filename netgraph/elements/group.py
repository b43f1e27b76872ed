"""Named sets of elements."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from netgraph.elements.base import TNetElement

MAX_GROUP_DEPTH = 32


@dataclass(frozen=True, eq=False)
class Group:
    """A named set of elements, such as a neuron, a pair or a layer. Groups may nest."""

    name: str
    kind: str
    parent: Group | None = field(repr=False)
    _members: dict[TNetElement, None] = field(default_factory=dict, repr=False)

    @property
    def elements(self) -> tuple[TNetElement, ...]:
        """Everything inside, inner groups' elements too, in the order added."""
        return tuple(self._members)

    @property
    def path(self) -> tuple[Group, ...]:
        """The groups from the outermost down to this one."""
        return (*self.parent.path, self) if self.parent else (self,)
