"""Error bars for any family: a Gaussian process gives their shape, held-out errors their size."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy.special import ndtri

import netgraph as ng

from ..families.bumps import Process
from ..growth.stages import Snapshot
from .measurements import Table

_POINTS = 150  # The rows that the model file keeps, to tell how far a new one is from the data.
_LEVEL = 0.9  # Errors are seldom normal, so the bars are made right at this level.
_LEAST_BLUR = 1e-10  # Well above rounding, so that the file can be read on any machine.


def record_error_bars(net: ng.Network, table: Table, snapshot: Snapshot) -> None:
    """Write into the network's metadata what `ng.predict_std` and `ng.interval` read."""
    rows, chosen = snapshot.rows, snapshot.chosen
    rows = rows._replace(weights=np.ones(len(rows.X)))  # The bars are for a row of usual weight.
    points = np.random.default_rng(0).permutation(len(rows.X))[:_POINTS]
    shape = len(net.outputs), len(net.inputs)
    slopes, (spread, noise), blur = np.zeros(shape), np.zeros((2, shape[0])), np.ones(shape[0])
    for place, column in enumerate(table.outputs):
        errors = chosen.unseen[:, place]
        if np.isnan(errors).all():  # The cascade holds no rows out.
            errors = chosen.errors[:, place]
        if not errors.any() or not table.varies:
            noise[column] = np.mean(errors**2) + table.jitter[place]
            continue
        process = Process.fitted(rows.target(place).take(points), rough=True, compressed=False)
        blur[column] = max(np.exp(process.logs[-1]), _LEAST_BLUR)
        process = replace(process, logs=np.append(process.logs[:-1], np.log(blur[column])))
        variance = process.predict(rows)[1]
        variance[points] = process.left_out()[1]
        # Where the process passes through a row that the model misses, the miss still counts.
        rest = max(float(np.mean(chosen.errors[:, place] ** 2)), process.noise)
        variance += rest - process.noise
        sizes = (abs(errors) / np.sqrt(variance))[np.isfinite(errors)]
        # With Weibull's ranks, a new error falls below the quantile with just that chance.
        scale = np.quantile(sizes, _LEVEL, method="weibull") / ndtri((1 + _LEVEL) / 2)
        slopes[column, table.inputs] = np.exp(process.logs[:-1]) / table.x.spread[table.inputs]
        spread[column] = scale * np.sqrt(process.variance)
        noise[column] = scale**2 * rest + table.jitter[place]
    X = np.zeros((len(points), shape[1]))
    X[:, table.inputs] = rows.X[points]
    gaps = {
        "points": table.x.mean + table.x.spread * X,
        "slopes": slopes,
        "spread": spread * table.y.spread,
        "blur": blur,
    }
    relative = np.isin(range(shape[0]), table.logged)
    noise = np.sqrt(noise) * table.y.spread
    ng.record_covariance(net, np.zeros((0, 0)), noise, weights=[], relative=relative, gaps=gaps)
