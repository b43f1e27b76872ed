"""A first look at each target through a rough Gaussian process: its outliers, and its scale."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree
from scipy.special import stdtrit

from ..families.bumps import Process
from ..growth.mixture import Rows
from ..topologies.pieces import Floats
from ..topologies.scaling import Scaling
from .measurements import Measurements

Marks = NDArray[np.bool_]

_ROWS = 150  # The process is fitted to no more, and predicts the others.
_LEAST_ROWS = 10  # Among fewer, nothing stands out.
_SUSPECT, _GROSS = 4.0, 6.0  # Standard deviations: to be left out of the next look, and for good.
_SURPRISE = 12.0  # The same, for the doubt between rows: a peak or a corner can hide there.
_FALSE_ALARM = 1e-3  # The chance of one in a small table, whose noise is poorly known.
_NOTICEABLE = 0.1  # Of the target's spread. Without noise, far smaller errors stand out too.
_NEIGHBOURS, _ALONE = 6, 3.0  # An outlier's error is so many times that of all but one of them.
_MOST_OUTLIERS = 0.1  # A share of the rows. More are a feature of the data.
_LOOKS = 4
_WIDE = 3.0  # Largest over least. Over less, a logarithm is nearly a straight line.
_LOG_CHOICES = 4.0  # The price of the logarithm, so that the plain target wins a near tie.
_LOG_GAIN = 0.1  # Likewise for a long table, in the logarithm of the squared error.


class _Look(NamedTuple):
    """What the other rows predict for each row, which are not outliers, and the noise's share."""

    predicted: Floats
    kept: Marks
    noise: float


def screened(data: Measurements, logarithms: bool, random: np.random.Generator) -> Measurements:
    """Mark the gross outliers, and the targets whose logarithm is better to fit."""
    table, kept, logged = data.table(), data.kept.copy(), []
    if len(kept) < _LEAST_ROWS:
        return data
    noise, order = data.noise.copy(), random.permutation(len(table.rows.X))
    for column in table.outputs.tolist():
        y = data.Y[:, column]
        look = _look(table.rows, table.point, order, y, data.weights)
        if logarithms and 0 < _WIDE * y.min() < y.max():
            other = _look(table.rows, table.point, order, np.log(y), data.weights)
            if _log_is_better(y, data.weights, look, other):
                look = other
                logged.append(column)
        kept &= look.kept
        noise[column] = look.noise
    is_few = np.mean(~kept) <= _MOST_OUTLIERS
    return replace(data, kept=kept if is_few else data.kept, noise=noise, logged=tuple(logged))


def _log_is_better(y: Floats, weights: Floats, plain: _Look, log: _Look) -> bool:
    """Compare the held-out errors as likelihoods of y, and also plainly, in the units of y.

    The first alone would give up accuracy in the large values for a little in the small ones. The
    second alone sees only the few largest. So the two gains are added.
    """
    both = plain.kept & log.kept
    unit = math.exp(np.average(np.log(y[both]), weights=weights[both]))  # dy / d ln y, on average.
    errors = (
        (plain.predicted - y) / unit,
        log.predicted - np.log(y),
        (np.exp(log.predicted) - y) / unit,
    )
    before, relative, absolute = (np.log(weights[both] @ e[both] ** 2) for e in errors)
    gain = before - (relative + absolute) / 2
    return bool(gain > _LOG_GAIN + 2 * _LOG_CHOICES / both.sum())


def _look(
    rows: Rows, point: NDArray[np.int64], order: NDArray[np.int64], y: Floats, weights: Floats
) -> _Look:
    """Fit, set the suspects aside, and fit again, until the same rows stand out."""
    kept, bar = np.ones(len(y), bool), _SUSPECT
    # A median of errors knows the noise about as well as a mean of half as many.
    gross = max(_GROSS, -stdtrit(len(y) / 2, _FALSE_ALARM / len(y)))
    for _ in range(_LOOKS):
        scaling = Scaling.of(y[kept, None], weights[kept])
        values = scaling.standardise(y[:, None])[:, 0]
        totals = np.bincount(point, weights * kept)
        means = np.bincount(point, weights * kept * values) / totals
        fitted = order[totals[order] > 0][:_ROWS]
        known = rows._replace(Y=means[:, None]).take(fitted)
        process = Process.fitted(known, rough=True, compressed=True)
        predicted, variance = process.predict(rows)
        predicted[fitted], variance[fitted] = process.left_out()
        errors = abs(predicted[point] - values)
        odd = _standing_out(errors, variance[point], process.places(rows)[point], bar)
        if not kept.all():
            doubt = (variance - process.noise / rows.weights).clip(min=0)
            odd &= errors > _SURPRISE * np.sqrt(doubt[point])
        if np.array_equal(odd, ~kept) or np.mean(odd) > 2 * _MOST_OUTLIERS:
            break
        kept, bar = ~odd, gross
        if odd.any():  # In a long table, the next look takes half its rows from round the suspects.
            places = process.places(rows)
            nearest = KDTree(places[point[odd]]).query(places)[0].argsort()[: _ROWS // 2]
            order = np.append(nearest, order[~np.isin(order, nearest)])
    kept |= ~odd
    noise = float(np.mean(errors[kept] ** 2))
    return _Look(scaling.mean + scaling.spread * predicted[point], kept, noise)


def _standing_out(errors: Floats, variance: Floats, places: Floats, bar: float) -> Marks:
    """Mark the errors that are large for the table, and for their neighbourhood too.

    Near a sharp peak or a step, and where the noise is larger, the neighbours are missed as well.
    """
    sizes = errors / np.sqrt(variance)
    usual = np.quantile(sizes, 0.68)  # One standard deviation, if they are normal.
    odd = (sizes > bar * usual) & (errors > _NOTICEABLE)
    if odd.any():
        near = KDTree(places).query(places[odd], _NEIGHBOURS + 1)[1]
        others = np.where(near == np.flatnonzero(odd)[:, None], 0, errors[near])
        odd[odd] = errors[odd] > _ALONE * bar / _GROSS * np.sort(others, axis=1)[:, -2]
    return np.asarray(odd)
