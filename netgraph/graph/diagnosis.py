"""Finding the element and the row where a NaN began, by walking the graph."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from netgraph.elements import TNetElement
from netgraph.examples import Examples
from netgraph.graph.paths import feeding
from netgraph.graph.running.passes import Pass
from netgraph.graph.wiring import Graph


class NotFiniteError(ValueError):
    """A network computed NaN or infinity where a number was needed.

    Attributes
    ----------
    element : str or None
        The name of the first element that produced it.
    row : int or None
        The row of the data, counted from 0. Among many sequences, it is the step.
    sequence : int or None
        The sequence, if there are many.
    """

    def __init__(self, message: str, element: str | None = None, row: int | None = None) -> None:
        super().__init__(message)
        self.element, self.row = element, row
        self.sequence: int | None = None


def blame(
    net: Graph, walk: Pass, ends: Sequence[TNetElement] | None = None
) -> NotFiniteError | None:
    """Return an error that names the first element of a walk to give NaN, or else infinity."""
    fed = feeding(ends or net.outputs)
    for is_bad in (math.isnan, math.isinf):
        for element in walk.route.order:
            if element in fed and is_bad(signal := walk.signal(element)):
                return _error("FAction", element, signal, walk.received(element))
    return None


def explain(
    net: Graph,
    examples: Examples,
    suspects: NDArray[np.intp],
    ends: Sequence[TNetElement] | None = None,
) -> NotFiniteError:
    """Find the cause in the first of the `suspects`, the rows whose results were not finite."""
    for row, walk in _walks(net, examples, suspects):
        if not all(math.isfinite(walk.signal(end)) for end in ends or net.outputs):
            cause = blame(net, walk, ends)
        elif not all(map(math.isfinite, walk.next_state)):
            cause = blame(net, walk, ends) or _blame_dual(walk)
        else:
            cause = _blame_dual(walk)
        if cause:
            sequence, step = examples.locate(row)
            error = NotFiniteError(f"{cause} in {examples.place(row)}", cause.element, step)
            error.sequence = None if examples.lengths is None else sequence
            return error
    return NotFiniteError("the sums overflowed: scale the data down, or start from smaller weights")


def _blame_dual(walk: Pass) -> NotFiniteError | None:
    route = walk.route
    duals = walk.backward([1.0] * len(route.outputs), [1.0] * len(route.next_state), guarded=True)
    if not all(map(math.isfinite, duals.parameters + duals.inputs + duals.state)):
        for element in reversed(route.order):
            matters = [True] * len(element.Prev) + [
                not p.frozen for p in element.parameters.values()
            ]
            for signal in compress(walk.twins[element]._sent or (), matters):
                if not math.isfinite(signal):
                    return _error("BAction", element, signal, walk.received(element))
    return None


def _walks(
    net: Graph, examples: Examples, suspects: NDArray[np.intp]
) -> Iterator[tuple[int, Pass]]:
    values = net.store.as_list()
    state = [delay.parameters["initial"].value for delay in net.delays]
    for row in suspects[:1].tolist():
        # With delays, the trouble may have begun in an earlier step.
        for step in range(row - examples.locate(row)[1] if state else row, row + 1):
            outside = values + examples.X[step].astype(float).tolist() + state
            walk = Pass(net, outside, stand_ins=True)
            state = walk.next_state
            if step == row or not all(map(math.isfinite, state)):
                yield step, walk


def _error(action: str, element: TNetElement, signal: float, received: Any) -> NotFiniteError:
    shown = ", ".join(f"{value:.6g}" for value in received[:6]) + ", …" * (len(received) > 6)
    culprit = f"{action} of {element.name!r} ({type(element).__name__})"
    result = "NaN" if math.isnan(signal) else "infinity"
    return NotFiniteError(f"{culprit} gave {result} from ({shown})", element.name)
