"""Error bars for any family: held-out errors give their size, a Gaussian process their widening.

Model files are shared, so the record holds no row that the model itself does not.
"""

from __future__ import annotations

from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import ndtri

from ..families.bumps import Process
from ..growth.mixture import Rows
from ..growth.stages import Snapshot
from ..topologies.pieces import Floats
from .measurements import Table

_POINTS = 150  # The most that a record keeps, to tell how far a new row is from the data.
_CROWD = 4  # Each stands for so many distinct rows on average, and never for fewer than three.
_LEVEL = 0.9  # Errors are seldom normal, so the bars are made right at this level.
_LEAST_BLUR = 1e-10  # Well above rounding, so that the file can be read on any machine.


def error_bars(table: Table, snapshot: Snapshot) -> list[dict[str, Any]]:
    """Return the settings of `ng.record_covariance` for each stage of the snapshot's table."""
    rows, records = snapshot.rows, []
    rows = rows._replace(weights=np.ones(len(rows.X)))  # The bars are for a row of usual weight.
    order = np.random.default_rng(0).permutation(len(rows.X))
    some, shape = order[:_POINTS], (len(table.y.mean), len(table.x.mean))
    means = _group_means(rows.X[order[: _CROWD * _POINTS]])

    @cache
    def fitted(place: int) -> Process:
        process = Process.fitted(rows.target(place).take(some), rough=True, compressed=False)
        blur = max(process.logs[-1], np.log(_LEAST_BLUR))
        return replace(process, logs=np.append(process.logs[:-1], blur))

    @cache
    def doubts(place: int, has_bumps: bool) -> Floats:
        """Return the variance of the truth at each row, as a share of the process's own."""
        process = fitted(place)
        if not has_bumps:
            process = replace(process, rows=Rows.of(means, np.ones((len(means), 1))))
        variance = process.predict(rows)[1]
        if has_bumps:
            variance[some] = process.left_out()[1]
        return np.asarray((variance - process.noise).clip(min=0) / process.variance)

    for stage in snapshot.table:
        has_bumps = "bumps" in stage.family
        slopes, blur = np.zeros(shape), np.ones(shape[0])
        spread, noise, usual = np.zeros((3, shape[0]))
        for place, column in enumerate(table.outputs):
            errors = stage.unseen[:, place]
            if not np.isfinite(errors).any():  # The cascade holds no rows out.
                errors = stage.errors[:, place]
            noise[column] = np.mean(errors[np.isfinite(errors)] ** 2)
            if not noise[column] or not table.varies:
                continue
            process = fitted(place)
            doubt, prior = doubts(place, has_bumps), process.variance
            if has_bumps:
                noise[column] = np.mean(stage.errors[:, place] ** 2).clip(min=process.noise)
            else:  # Among the data, the process's doubt says little about another model's errors.
                usual[column] = np.quantile(doubt, _LEVEL)
                prior = min(prior, noise[column] / usual[column])
            variance = noise[column] + prior * (doubt - usual[column]).clip(min=0)
            sizes = (abs(errors) / np.sqrt(variance))[np.isfinite(errors)]
            # With Weibull's ranks, a new error falls below the quantile with just that chance.
            scale = np.quantile(sizes, _LEVEL, method="weibull") / ndtri((1 + _LEVEL) / 2)
            slopes[column, table.inputs] = np.exp(process.logs[:-1]) / table.x.spread[table.inputs]
            spread[column], blur[column] = scale * np.sqrt(prior), np.exp(process.logs[-1])
            noise[column] *= scale**2
        noise[table.outputs] += table.jitter
        X = np.zeros((len(some if has_bumps else means), shape[1]))
        X[:, table.inputs] = rows.X[some] if has_bumps else means
        spread *= table.y.spread
        points = table.x.mean + table.x.spread * X
        records.append(
            {
                "factor": np.zeros((0, 0)),
                "weights": [],
                "noise": np.sqrt(noise) * table.y.spread,
                "relative": np.isin(range(shape[0]), table.logged),
                "gaps": {"points": points, "slopes": slopes, "spread": spread, "blur": blur},
                "floors": [table.floors.get(column, 0.0) for column in range(shape[1])],
                "usual_gap": spread * np.sqrt(usual),
            }
        )
    return records


def _group_means(X: Floats) -> Floats:
    """Gather shuffled rows round the first few by Lloyd's rule, and drop the smallest groups."""
    X = X[np.sort(np.unique(X, axis=0, return_index=True)[1])]
    means = X[: max(len(X) // _CROWD, 1)]
    for _ in range(3):
        members = np.eye(len(means))[cdist(X, means).argmin(axis=1)].T
        members = members[members.sum(axis=1) >= min(3, len(X))]
        means = members @ X / members.sum(axis=1, keepdims=True)
    return means
