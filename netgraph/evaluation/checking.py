"""Checking each BAction against finite differences of its FAction, and both against the tape."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike

from netgraph.arrays import as_rows, require_finite
from netgraph.elements import TNetElement
from netgraph.graph.running.careful import act
from netgraph.graph.running.passes import Pass
from netgraph.graph.wiring import Graph
from netgraph.trace import disagreement

_DUAL = 0.7  # Not 1, which would hide a BAction that forgets to multiply by it.
_ROWS = 4


class GradientError(ValueError):
    """A BAction that disagrees with its FAction. ``element`` is the name of the one at fault."""

    def __init__(self, message: str, element: str | None = None) -> None:
        super().__init__(message)
        self.element = element


def check_gradients(net: Graph, X: ArrayLike | None = None, tolerance: float = 1e-5) -> None:
    """Raise `GradientError` if any element's BAction disagrees with finite differences,
    or if its actions give other numbers on the tape than in the walk.

    Each element is tried by itself, so the error names the right one. It is tried on the values
    that it receives for the rows of `X`, or for random rows, and on random values near zero,
    where nothing saturates. The network is left as it is.

    Examples
    --------
    >>> import netgraph as ng
    >>> check_gradients(ng.from_formula("tanh(w*x)", parameters={"w": 0.5}))
    """
    random = np.random.default_rng(0)
    rows = random.normal(size=(_ROWS, len(net.inputs))) if X is None else X
    rows = as_rows(rows, net.inputs, "X").astype(float)
    require_finite(rows, "X")
    values = net.store.as_list()
    for number, row in enumerate(rows.tolist()):
        state = random.normal(size=len(net.delays)).tolist()
        walk = Pass(net, values + row + state, stand_ins=True)
        walk.backward([1.0] * len(net.outputs))  # Refuses a BAction of the wrong shape.
        for original, element in reversed(walk.twins.items()):
            received = walk.received(original)
            signals = len(received) - len(element.parameters)
            nearby = random.uniform(0.2, 1.5, signals) * (-1) ** number
            with np.errstate(all="ignore"):
                for point in (received, [*nearby, *received[signals:]]):
                    _check(element, [*map(np.float64, point)], tolerance)
                    if not element.is_built_in() and (found := disagreement(element, [point])):
                        raise GradientError(found, element.name)


def _check(element: TNetElement, point: Sequence[np.float64], tolerance: float) -> None:
    signal = element.FOut = np.float64(act(element, "FAction", point))
    if not np.isfinite([signal, *point]).all():
        return
    if any(abs(point[0] - kink) < 1e-3 for kink in element.kinks):
        return
    claims = act(element, "BAction", (_DUAL, *point))
    labels = [f"source {n + 1}" for n in range(len(point) - len(element.parameters))]
    for at, label in enumerate([*labels, *element.parameters]):
        claimed = float(claims[at]) / _DUAL
        rounding = 1e-9 * abs(signal) / max(abs(point[at]), 1)
        slopes = []
        for slope in _slopes(element, point, at):
            if abs(slope - claimed) <= tolerance * abs(slope) + rounding + 1e-14:
                break
            slopes.append(slope)
        else:
            if slopes and not _is_at_kink(element, point, at, claimed):
                raise GradientError(
                    f"BAction of {element.name!r} ({type(element).__name__}) gives the derivative "
                    f"{claimed:.8g} for its {label}, but finite differences give {slopes[0]:.8g}, "
                    f"at ({_shown(point)})",
                    element.name,
                )


def _is_at_kink(element: TNetElement, point: Sequence[np.float64], at: int, claimed: float) -> bool:
    """At a tie or a jump, the slopes to the left and right differ, and any between them is fair."""
    x, step = point[at], 1e-7 * max(abs(point[at]), 1)
    low, here, high = (
        float(act(element, "FAction", (*point[:at], value, *point[at + 1 :])))
        for value in (x - step, x, x + step)
    )
    least, most = sorted([(here - low) / step, (high - here) / step])
    size, rounding = max(abs(least), abs(most)), 1e-14 * abs(here) / step
    is_bent = most - least > 0.01 * size + rounding
    return is_bent and least - 1e-5 * size <= claimed <= most + 1e-5 * size


def _shown(point: Sequence[np.float64]) -> str:
    return ", ".join(f"{value:.6g}" for value in point[:6])


def _slopes(element: TNetElement, point: Sequence[np.float64], at: int) -> Iterator[float]:
    """Yield central differences with several steps, since no one step suits every scale."""
    x = point[at]
    for step in (1e-6 * max(abs(x), 1), 1e-4, 1e-6 * abs(x), 1e-8, 1e-9 * abs(x)):
        ends = x - step, x + step
        low, high = (act(element, "FAction", (*point[:at], x, *point[at + 1 :])) for x in ends)
        slope = float((high - low) / (ends[1] - ends[0]))
        if math.isfinite(slope) and (slope or step >= 1e-6):  # A tiny step can vanish in rounding.
            yield slope
