"""Where to write on curves that cross, so that each label is clearly its own curve's."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from typing import TypeVar

import numpy as np

from netgraph.arrays import Floats
from netgraph.visual.layout.boxes import Point

KeyT = TypeVar("KeyT", bound=Hashable)
_STEP = 3.0  # Between the places that are tried.
_CLEAR = 5.0  # More room than this around a label gains nothing.


def clear_places(
    curves: Mapping[KeyT, Sequence[Point]], sizes: Mapping[KeyT, Point]
) -> dict[KeyT, Point]:
    """Put each label on its curve: off the other labels, off the other curves, near the middle."""
    samples = {key: _along(curve) for key, curve in curves.items()} if sizes else {}
    places: dict[KeyT, Point] = {}
    for key, size in sizes.items():
        own, half = samples[key], np.array(size) / 2
        to_labels = _gaps(own, own[[0, -1]], half)  # The nodes count too.
        if places:
            reach = half + np.array([sizes[other] for other in places]) / 2
            to_labels = np.minimum(to_labels, _gaps(own, np.array([*places.values()]), reach))
        best = np.flatnonzero(to_labels == to_labels.max())
        tried = own[best[abs(best - len(own) // 2).argsort(kind="stable")]]
        others = np.vstack([own[:0], *(points for k, points in samples.items() if k != key)])
        low, high = tried.min(axis=0) - half - _CLEAR, tried.max(axis=0) + half + _CLEAR
        near = others[((low < others) & (others < high)).all(axis=1)]
        x, y = tried[_gaps(tried, near, half).argmax()]
        places[key] = float(x), float(y)
    return places


def _gaps(centres: Floats, points: Floats, half: Floats) -> Floats:
    """Return how far the nearest of the points lies outside a box about each centre."""
    across, down = (abs(centres[:, k, None] - points[:, k]) - half[..., k] for k in (0, 1))
    gaps: Floats = np.maximum(across, down).min(axis=1, initial=_CLEAR).round(1)
    return gaps


def _along(curve: Sequence[Point]) -> Floats:
    """Return points along cubic Bézier pieces, by de Casteljau's rule."""
    found = []
    for start in range(0, len(curve) - 1, 3):
        piece = np.array(curve[start : start + 4])
        count = min(int(abs(piece[3] - piece[0]).max() / _STEP), 60) + 2
        t, points = np.linspace(0, 1, count)[:, None], piece[:, None]
        while len(points) > 1:
            points = points[:-1] * (1 - t) + points[1:] * t
        found.append(points[0])
    return np.vstack(found).round(1)
