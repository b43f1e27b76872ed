"""The dual graph: the same elements, with every arc reversed. Feed it the error's derivative by
the outputs, and each element receives the error's derivative by its own signal.

The walk, the diagrams and the lesson all take the duality from here.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from netgraph.elements import Bias, Converter, Delay, Multiplier, Summator, Synapse, TNetElement
from netgraph.elements.choices import Comparison, Selector
from netgraph.elements.links import Divider, Terminal


class Counterpart(NamedTuple):
    """What a part of a network is in the dual graph, and what happens there."""

    role: str
    action: str


DUALITY = {
    "summator": Counterpart("branch point", "every source gets the same dual signal"),
    "branch point": Counterpart("summator", "the dual signals that come back are added"),
    "synapse": Counterpart("synapse", "the dual signal goes back through the same weight"),
    "converter": Counterpart("gain", "the dual signal is multiplied by the function's slope here"),
    "multiplier": Counterpart("multiplier", "each factor gets the dual signal times the others"),
    "divider": Counterpart(
        "divider",
        "the numerator gets the dual signal over the denominator, which gets that times −output",
    ),
    "selector": Counterpart("selector", "only the source that was chosen gets the dual signal"),
    "comparison": Counterpart("comparison", "a comparison has no slope, so it sends back zeros"),
    "delay": Counterpart("advance", "the dual signal goes to the step before"),
    "bias": Counterpart("bias", "the dual signal ends here"),
    "terminal": Counterpart("terminal", "the dual signal passes unchanged"),
    "other": Counterpart("other", "each source gets the dual signal times the slope by it"),
}

# A branch point is no element, only a signal that several arcs read. Reversed, those arcs meet.
meet = sum


def reverse(tails: Iterable[int]) -> dict[int, list[int]]:
    """Given the signal that each arc reads, return the reversed arcs that meet at each signal.

    Examples
    --------
    >>> dict(reverse([7, 8, 7]))
    {7: [0, 2], 8: [1]}
    """
    meeting = defaultdict(list)
    for arc, tail in enumerate(tails):
        meeting[tail].append(arc)
    return meeting


def role_of(cls: type[TNetElement]) -> str:
    """Return the key in `DUALITY` of a class of elements."""
    roles = Terminal, Synapse, Bias, Summator, Multiplier, Divider, Selector, Comparison, Delay
    return next(
        (role.__name__.lower() for role in (*roles, Converter) if issubclass(cls, role)), "other"
    )
