"""The function of each neuron, as a curve that the page draws and captions."""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

import numpy as np

from netgraph.arrays import Floats
from netgraph.elements import TNetElement
from netgraph.network import Network

_MOST_NEURONS, _ROWS, _POINTS = 120, 200, 101
_NUDGE = 1e-3  # Of an input's spread. Exact slopes would take a dual walk for each neuron.


class Curve(NamedTuple):
    """`points` are in a box of 100 by 50, as SVG counts."""

    neuron: str
    signals: str
    input: str
    span: str
    points: str


def curves(net: Network, X: Floats, inputs: list[str], hidden: list[TNetElement]) -> list[Curve]:
    """Follow each neuron's signal along the input that moves it most."""
    shown = hidden[:_MOST_NEURONS]
    if not shown or not inputs or net.delays:
        return []
    rows = X[np.linspace(0, len(X) - 1, min(len(X), _ROWS)).astype(int)]
    low, high = X.min(axis=0), X.max(axis=0)
    signals = partial(net.predict, at=shown, check=False)
    nudged = np.dstack([signals(rows + nudge) for nudge in np.diag(_NUDGE * X.std(axis=0))])
    with np.errstate(all="ignore"):
        effects = np.nan_to_num(abs(nudged - signals(rows)[:, :, None]))
    found = []
    for k, converter in enumerate(shown):
        column = effects[:, k].sum(axis=0).argmax()
        line = np.tile(rows[effects[:, k, column].argmax()], (_POINTS, 1))
        line[:, column] = np.linspace(low[column], high[column], _POINTS)
        signal = signals(line)[:, k]
        if len(places := np.flatnonzero(np.isfinite(signal))):
            least, most = signal[places].min(), signal[places].max()
            depths = 50 - 50 * (signal - least) / (most - least or 1)
            found.append(
                Curve(
                    converter.group.name if converter.group else converter.name,
                    f"{round(least, 2) + 0:.3g} to {round(most, 2) + 0:.3g}",
                    inputs[column],
                    f"{low[column]:.4g} to {high[column]:.4g}",
                    " ".join(f"{place},{depths[place]:.1f}" for place in places),
                )
            )
    return found
