"""The linear model of a series, ARX, and the test that any other model must pass against it."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

import netgraph as ng

from ..topologies.pieces import Floats
from ..topologies.scaling import Scaling, in_user_units
from .feedback import Marks, Record, rms

FEWEST_ROWS = 5  # With fewer, the last fifth of a series is less than a row.
_TIE = 1.02  # A regressor's own line differs from ARX by about this, and is no loser.
ROUNDING = 1e-9  # Of a target's spread. Errors below it are all alike.
_NOISE_ROUNDS = 10  # The noise and the slopes are each estimated from the other.
_NO_SKILL = 0.8  # A free run with this share of the mean's error has forgotten the series.
_SHORT_RUN = 10  # Rows: long enough for errors to feed back, and too short for chaos to hide them.


def is_later(rows: int) -> Marks:
    """Mark the last fifth of a series."""
    return np.arange(rows) >= rows * (FEWEST_ROWS - 1) // FEWEST_ROWS


def split(record: Record) -> tuple[Record, Record]:
    """Return the earlier rows, and the later ones that judge a model of them."""
    cut = int(is_later(len(record)).argmax())
    return record[:cut], record[cut:]


def standardised(record: Record) -> tuple[Record, Scaling, Scaling]:
    """Scale the columns. A target's lags get its own scaling, so that the loop can be closed."""
    x, y = Scaling.of(record.X), Scaling.of(record.Y)
    for of_inputs, of_targets in zip(x, y, strict=True):
        of_inputs[: record.past[0].size] = of_targets.repeat(record.lags)
    return Record(x.standardise(record.X), y.standardise(record.Y), record.lags), x, y


def coefficients(X: Floats, Y: Floats, weights: Floats | None = None) -> Floats:
    """Return a row for each target of a standardised table: its slopes, and then its intercept.

    They are expected to be about 1. That changes little where the rows fix them, but lags that
    move together cannot get huge opposite slopes, which would explode on other inputs.
    """
    root = 1.0 if weights is None else np.sqrt(weights / weights.mean())[:, None]
    U, sizes, V = np.linalg.svd(np.column_stack([X, np.ones(len(X))]) * root, full_matrices=False)
    Y, sizes, noise = Y * root, sizes[:, None], np.ones(Y.shape[1])
    along = U.T @ Y
    for _ in range(_NOISE_ROUNDS):
        trust = sizes**2 / (sizes**2 + noise)
        squares = ((Y - U @ (trust * along)) ** 2).sum(axis=0)
        noise = squares / np.maximum(len(X) - trust.sum(axis=0), 1) + ROUNDING**2
    return np.asarray((along * sizes / (sizes**2 + noise)).T @ V)


def build(direct: Floats, hidden: Floats | None = None, gains: Floats | None = None) -> ng.Network:
    """Build a line plus tanh neurons. Each row of `direct` and of `hidden` ends with a bias."""
    net = ng.Network()
    x = [net.input(f"x{k}") for k in range(1, direct.shape[1])]
    neurons = [
        net.neuron(x, ng.Tanh, weights=row[:-1], bias=row[-1], name=f"h{k}")
        for k, row in enumerate(() if hidden is None else hidden, 1)
    ]
    for k, row in enumerate(direct):
        weights = [*row[:-1], *(() if gains is None else gains[k])]
        total = net.neuron([*x, *neurons], weights=weights, bias=row[-1], name=f"W{k + 1}")
        net.output(f"y{k + 1}", total)
    return net


def fit_line(
    record: Record, inputs: Sequence[str], outputs: Sequence[str], weights: Floats | None = None
) -> ng.Network:
    scaled, x, y = standardised(record)
    return in_user_units(build(coefficients(scaled.X, scaled.Y, weights)), x, y, inputs, outputs)


def shortfall(net: ng.Network, line: ng.Network, record: Record, mean: Floats) -> str | None:
    """Say how a model does worse than the line on these rows, if it does for any target.

    With chaos, or with no input, the line's free run settles on the `mean`. A true model goes on
    moving, out of step, which adds the series' own spread to its error. There a free run need only
    keep to that size, and short runs decide.
    """
    spread = rms(mean, record.Y)
    free, step = record.error(line), record.error(line, 1)
    forgets = free > _NO_SKILL * spread
    short = np.where(forgets, record.error(line, _SHORT_RUN), np.inf)
    tests = [
        ("in a free run", np.inf, free, np.where(forgets, free + spread, free)),
        ("one step ahead", 1, step, step),
        (f"in runs of {_SHORT_RUN} rows", _SHORT_RUN, short, short),
    ]
    for how, horizon, of_line, allowed in tests:
        errors = record.error(net, horizon)
        for k in np.flatnonzero(errors > _TIE * allowed + ROUNDING * spread):
            return f"{how} (RMS {errors[k]:.3g} against {of_line[k]:.3g})"
    return None
