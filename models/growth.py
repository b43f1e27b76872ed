"""The default growth: add the neurons that promise most, refit everything, and judge the size."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .mixture import Bench, Mixture, Rows
from .neurons import Floats, Kind
from .refit import Fit


class Stage(NamedTuple):
    model: Mixture
    left_out: Floats | None
    progress: float


def grow(
    rows: Rows, kinds: tuple[Kind, ...], most: int, iterations: int, random: np.random.Generator
) -> Iterator[Stage]:
    inputs, outputs = rows.X.shape[1], rows.Y.shape[1]
    bench, count = Bench(inputs, outputs), len(rows.X)
    model = Mixture.zero(inputs, outputs)
    yield Stage(model, -rows.Y.ravel() * count / max(count - 1, 1), 0.0)
    if not inputs or not outputs:
        return
    fit = Fit(bench, rows, model)
    fit.refit(30)
    yield Stage(fit.model, fit.left_out(), 0.0)
    while len(fit.model.kinds) < most and len(fit.model.weights) < min(400, count):
        model = fit.model
        for _ in range(min(1 + len(model.kinds) // 5, most - len(model.kinds))):
            kind = kinds[random.integers(len(kinds))]
            centres = rows.seen[random.integers(count, size=1)]
            weights = kind.draw(random, centres, np.sqrt(fit.variances[:inputs]))[0]
            model = model.plus(kind, np.append(weights, np.full(outputs, 1e-3)))
        fit.adopt(model)
        fit.refit(iterations)
        yield Stage(fit.model, fit.left_out(), min(len(model.weights) / 400, 1))
