"""The two walks: every FAction along the graph, then every BAction along its dual.

They never look at a signal, so they serve numbers and anything else that does arithmetic.
`convert` turns what an action returns into a signal of the kind that is being carried.

`running.schedule` lists the steps. It finds the arcs that arrive at each element on the way back
by `dual.reverse`, and the walk adds them up by `dual.meet`.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeAlias

from netgraph.elements import Signal, TNetElement
from netgraph.graph.dual import meet

Convert: TypeAlias = Callable[[Signal], Signal]
Pick: TypeAlias = Callable[[list[Signal]], Sequence[Signal]]

Step: TypeAlias = tuple[TNetElement, Pick, int]
"""An element, the signals of its sources and parameters, and the place of its own signal."""

StepBack: TypeAlias = tuple[TNetElement, Pick, int, Pick | None]
"""An element, the same signals, the reversed arc that arrives at it, and all, if several do."""


def forward(steps: Iterable[Step], signals: list[Signal], convert: Convert) -> None:
    """Each element, after its sources, turns their signals into its own."""
    for element, received, own in steps:
        signals[own] = element.FOut = convert(element.FAction(*received(signals)))


def backward(
    steps: Iterable[StepBack], signals: list[Signal], duals: list[Signal], convert: Convert
) -> None:
    """Each element, after its consumers, takes what they sent back and sends on its own duals."""
    for element, received, arc, several in steps:
        dual = element.BIn = convert(meet(several(duals)) if several else duals[arc])
        # One dual for each source, which BOut shows, and then one for each parameter.
        sent = element._sent = element.BAction(dual, *received(signals))
        duals += sent
