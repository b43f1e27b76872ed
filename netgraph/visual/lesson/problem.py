"""What a lesson is about: a network laid out with no delays, its rows and its loss."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from netgraph.arrays import Floats, as_rows, has_targets, require_finite
from netgraph.builders.unrolling import unroll
from netgraph.elements import Output, TNetElement
from netgraph.examples import Examples
from netgraph.graph.losses import LOSSES, Loss, LossLike
from netgraph.network import Network
from netgraph.visual.lettering import counted, typeset

MAX_ELEMENTS, MAX_ARCS, MAX_ROWS = 300, 600, 2_000
_USUAL_STEPS = 3  # Shown of a network with delays that has no rows yet.
_LONGEST_SYMBOL = 4  # As y[2]. A longer name would swamp every ∂y/∂… on the page.


@dataclass(frozen=True)
class Problem:
    """With delays, `net` is the unrolled network, and each row of `X` and `Y` is a sequence.

    Attributes
    ----------
    times : list of int
        The time steps that have targets. With no targets, the last step.
    steps : int
        The number of time steps, or 0 if there were no delays.
    loss : Loss or None
        None if there are no targets. `Y` then has no columns.
    """

    net: Network
    X: Floats
    Y: Floats
    times: list[int]
    steps: int
    loss: Loss | None
    loss_name: str | None

    @classmethod
    def read(cls, net: Network, x: Any, y: Any, loss: LossLike) -> Problem:
        if not isinstance(net, Network):
            hint = "; pass its network_" if hasattr(net, "network_") else ""
            raise TypeError(f"lesson takes a Network, not {type(net).__name__}{hint}")
        net.require_outputs()
        name = next((key for key, known in LOSSES.items() if loss in (key, known)), "custom")
        function = Loss.of(loss, len(net.outputs))
        if y is None and name != "squared":
            raise ValueError("a loss needs targets; give them, or leave the loss out")
        X, Y, times = _tables(net, x, y, classes=name == "cross-entropy")
        steps = X.shape[1] if net.delays else 0
        shown = unroll(net, steps) if steps else net
        return cls(
            shown,
            X.reshape(len(X), len(shown.inputs)),
            Y.reshape(len(Y), len(times) * Y.shape[2]),
            times,
            steps,
            *((None, None) if y is None else (function, name)),
        )

    @property
    def scored(self) -> dict[int, tuple[Output, ...]]:
        """The outputs of each of `times`."""
        width = len(self.net.outputs) // max(self.steps, 1)
        return {time: self.net.outputs[time * width : (time + 1) * width] for time in self.times}

    @property
    def outputs(self) -> list[Output]:
        """The outputs at which the dual graph starts."""
        return [output for outputs in self.scored.values() for output in outputs]

    @property
    def objective(self) -> str:
        """The symbol of what is differentiated."""
        if self.loss:
            return "E"
        first, *others = (typeset(output.name) for output in self.outputs)
        if not others and len(first) <= _LONGEST_SYMBOL:
            return first
        return next((s for s in "fgSF" if s not in self.net and s not in self.net.parameters), "Φ")

    def time_of(self, element: TNetElement) -> int | None:
        """Return the time step that an element is in, which is −1 for the initial state."""
        if not (self.steps and element.group):
            return None
        number = element.group.path[0].name.removeprefix("step ")
        return int(number) if number.isdigit() else -1


def _tables(net: Network, x: Any, y: Any, classes: bool) -> tuple[Floats, Floats, list[int]]:
    """Return inputs and targets by example, step and column, and the steps that have targets."""
    most_steps = _steps_that_fit(net)
    x, y = (np.atleast_1d(data) if np.isscalar(data) else data for data in (x, y))
    if not net.delays:
        x = as_rows(x, net.inputs, "X")
    examples = Examples.read(x, y, net.inputs, net.outputs, classes=classes)
    require_finite(examples.X, "x")
    rows, steps = len(examples.X), 1
    if net.delays:
        lengths = {rows} if examples.lengths is None else {*examples.lengths.tolist()}
        if len(lengths) > 1:
            raise ValueError(
                f"a lesson unrolls the network once, so its sequences must be equally long, not "
                f"of {min(lengths):,} to {max(lengths):,} steps"
            )
        steps = max(lengths) if rows else min(_USUAL_STEPS, most_steps)
        if steps > most_steps:
            raise ValueError(
                f"{steps:,} time steps are too many: unrolled, this network fits a lesson for up "
                f"to {counted(most_steps, 'step')}; pass fewer"
            )
    X = examples.X.astype(float).reshape(rows // steps, steps, len(net.inputs))
    if y is None:
        Y, times = np.empty((len(X), 1, 0)), [steps - 1]
    else:
        require_finite(examples.Y, "y")
        known = has_targets(examples.Y).reshape(X.shape[:2])
        kept = known.any(axis=1)
        Y = np.asarray(examples.Y, float).reshape(*X.shape[:2], len(net.outputs))
        if (known[kept] != known[kept][:1]).any():
            raise ValueError("in a lesson, every sequence must have its targets at the same steps")
        times = np.flatnonzero(known[kept].all(axis=0)).tolist()
        X, Y = X[kept], Y[kept][:, times]
    if len(X) > MAX_ROWS:
        raise ValueError(f"a lesson takes 1 to {MAX_ROWS:,} rows, not {len(X):,}; pass a sample")
    return X, Y, times


def _steps_that_fit(net: Network) -> int:
    """Unrolling keeps one element for each delay, and repeats all the others."""
    delays, arcs = len(net.delays), sum(len(element.Prev) for element in net)
    if len(net) > MAX_ELEMENTS or arcs > MAX_ARCS:
        raise ValueError(
            f"the network has {len(net):,} elements and {arcs:,} arcs, and a lesson's limits are "
            f"{MAX_ELEMENTS} and {MAX_ARCS}; teach with a smaller one, or use ng.draw"
        )
    return min((MAX_ELEMENTS - delays) // (len(net) - delays), MAX_ARCS // max(arcs - delays, 1))
