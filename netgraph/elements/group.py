"""Named sets of elements."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import TYPE_CHECKING

from netgraph.elements.store import WiringError
from netgraph.names import checked_name

if TYPE_CHECKING:
    from netgraph.elements.base import TNetElement

MAX_GROUP_DEPTH = 32


class GroupKind(StrEnum):
    """The kinds of group that the library acts on. Any other text is a kind too, and only a label.

    Examples
    --------
    >>> GroupKind.LAYER == "layer"
    True
    """

    NEURON = "neuron"
    """Diagrams fold it into one node, and exports name its signal."""
    PAIR = "pair"
    """Two neurons and their product, in a Σ-Π network."""
    LAYER = "layer"
    """Diagrams fold it at the coarsest level."""
    SOFTMAX = "softmax"
    """Diagrams show it as one node."""
    DUAL = "dual"
    """The dual graph, as `Network.derivative` builds it."""
    GAIN = "gain"
    """What one element's BAction built in a dual group. Diagrams show it as one node."""
    SCALING = "scaling"
    """A frozen change of units. Diagrams and exports keep it apart from the network proper, and
    online rates and lessons' rates are meant for the standardised columns inside it."""


@dataclass(frozen=True, eq=False)
class Group:
    """A named set of elements, such as a neuron, a pair or a layer. Groups may nest."""

    name: str
    kind: str
    parent: Group | None = field(default=None, repr=False)
    of: str | None = field(default=None, repr=False)  # For a dual: the element that it starts from.
    members: dict[str, TNetElement] = field(default_factory=dict, repr=False, init=False)

    def __post_init__(self) -> None:
        checked_name(self.name)
        if len(self.path) > MAX_GROUP_DEPTH:
            raise WiringError(f"groups nest up to {MAX_GROUP_DEPTH} deep; {self.name!r} is deeper")

    @property
    def elements(self) -> tuple[TNetElement, ...]:
        """Everything inside, inner groups' elements too, in the order added."""
        return tuple(self.members.values())

    @cached_property
    def path(self) -> tuple[Group, ...]:
        """The groups from the outermost down to this one."""
        return (*self.parent.path, self) if self.parent else (self,)
