"""A first look at each target through a rough Gaussian process: its outliers, and its scale."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import orth
from scipy.spatial import KDTree
from scipy.special import stdtrit
from sklearn.preprocessing import PolynomialFeatures

from ..families.bumps import Process
from ..growth.stages import EXACT
from ..topologies.pieces import Floats
from ..topologies.scaling import Scaling
from .measurements import Counts, Measurements, Table

Marks = NDArray[np.bool_]

_ROWS = 150  # The process is fitted to no more, and predicts the others.
_LEAST_ROWS = 10  # Among fewer, nothing stands out.
_SUSPECT, _GROSS = 4.0, 6.0  # Standard deviations: to be left out of the next look, and for good.
_SURPRISE = 12.0  # The same, for the doubt between rows: a peak or a corner can hide there.
_FALSE_ALARM = 1e-3  # The chance of one in a small table, whose noise is poorly known.
_NOTICEABLE = 0.1  # Of the target's spread. Without noise, far smaller errors stand out too.
_NEIGHBOURS, _ALONE = 6, 3.0  # An outlier's error is so many times that of all but one of them.
_MOST_OUTLIERS = 0.1  # A share of the rows. More are a feature of the data.
_RUNS_A_LEVEL = 3  # In a designed experiment, each input has so few levels.
_LOOKS = 3  # After the first. One outlier can hide another.
_WIDE = 3.0  # Largest over least. Over less, a logarithm is nearly a straight line.
_LOG_CHOICES = 4.0  # The price of the logarithm, so that the plain target wins a near tie.
_LOG_GAIN = 0.2  # Likewise for a long table, in the logarithm of the squared error.


@dataclass(frozen=True)
class _Look:
    """A process fitted to the `kept` measurements of one target, and its errors on all of them.

    `errors` are held out, and in units of `spread`. `doubt` is the part of their `variance` that is
    not noise. `places` holds the table's inputs in units of the process's widths.
    """

    kept: Marks
    spread: float
    errors: Floats
    variance: Floats
    doubt: Floats
    places: Floats

    @classmethod
    def at(cls, y: Floats, weights: Floats, kept: Marks, table: Table, order: Counts) -> _Look:
        rows, point, weights = table.rows, table.point, weights * kept
        scaling = Scaling.of(y[kept, None], weights[kept])
        values, totals = scaling.standardise(y[:, None])[:, 0], np.bincount(point, weights)
        means, fitted = (
            np.bincount(point, weights * values) / totals,
            order[totals[order] > 0][:_ROWS],
        )
        process = Process.fitted(
            rows._replace(Y=means[:, None]).take(fitted), rough=True, compressed=True
        )
        predicted, variance = process.predict(rows)
        predicted[fitted], variance[fitted] = process.left_out()
        doubt = (variance - process.noise / rows.weights).clip(min=0)
        errors = predicted[point] - values
        return cls(
            kept, scaling.spread[0], errors, variance[point], doubt[point], process.places(rows)
        )


def screened(data: Measurements, logarithms: bool, random: np.random.Generator) -> Measurements:
    """Mark the gross outliers, and the targets whose logarithm is better to fit."""
    if len(data.X) < _LEAST_ROWS:
        return data
    table, kept, noise, logged = data.table(), data.kept.copy(), data.noise.copy(), []
    order = random.permutation(len(table.rows.X))
    for column in table.outputs.tolist():
        y = data.Y[:, column]
        look = _without_outliers(y, data.weights, table, order)
        if logarithms and 0 < _WIDE * y.min() < y.max():
            other = _without_outliers(np.log(y), data.weights, table, order)
            if _log_is_better(y, data.weights, look, other):
                look = other
                logged.append(column)
        kept &= look.kept
        noise[column] = np.mean(look.errors[look.kept] ** 2)
    is_few = np.mean(~kept) <= _MOST_OUTLIERS
    return replace(data, kept=kept if is_few else data.kept, noise=noise, logged=tuple(logged))


def _log_is_better(y: Floats, weights: Floats, plain: _Look, log: _Look) -> bool:
    """Compare the held-out errors as likelihoods of y, and also plainly, in the units of y.

    The first alone would give up accuracy in the large values for a little in the small ones. The
    second alone sees only the few largest. So the two gains are averaged.
    """
    both, ratios = plain.kept & log.kept, log.errors * log.spread
    unit = math.exp(np.average(np.log(y[both]), weights=weights[both]))  # dy / d ln y, on average.
    errors = plain.errors * (plain.spread / unit), ratios, np.expm1(ratios) * (y / unit)
    before, relative, absolute = (np.log(weights[both] @ e[both] ** 2) for e in errors)
    return bool(before - (relative + absolute) / 2 > _LOG_GAIN + 2 * _LOG_CHOICES / both.sum())


def _without_outliers(y: Floats, weights: Floats, table: Table, order: Counts) -> _Look:
    """Look, set the suspects aside, and look again, until the same rows stand out."""
    look = first = _Look.at(y, weights, np.ones(len(y), bool), table, order)
    odd = _standing_out(look, table.point, _SUSPECT)
    # A quantile of errors knows the noise about as well as a mean of half as many.
    gross = max(_GROSS, -stdtrit(len(y) / 2, _FALSE_ALARM / len(y)))
    for _ in range(_LOOKS):
        if not 0 < odd.mean() <= 2 * _MOST_OUTLIERS or np.array_equal(odd, ~look.kept):
            break
        # In a long table, this look takes half of its rows from round the suspects.
        near = KDTree(look.places[table.point[odd]]).query(look.places)[0].argsort()[: _ROWS // 2]
        look = _Look.at(y, weights, ~odd, table, np.append(near, order[~np.isin(order, near)]))
        odd = _standing_out(look, table.point, gross)
        odd &= abs(look.errors) > _SURPRISE * np.sqrt(look.doubt)
    odd &= ~look.kept
    if not odd.any():
        row, noise = _off_the_surface(y, weights, table.rows.X[table.point])
        odd[row] = noise < math.inf
        if odd.any():  # The surface has a say only if it suits the others as well as the process.
            look = _Look.at(y, weights, ~odd, table, order)
            return look if noise < np.mean((look.errors[~odd] * look.spread) ** 2) else first
    return _Look.at(y, weights, ~odd, table, order) if odd.any() else first


def _off_the_surface(y: Floats, weights: Floats, X: Floats) -> tuple[int, float]:
    """Return the run of a designed experiment that a quadratic through the others misses grossly.

    Also return the variance of the others about it, or infinity if no run stands out. A design has
    too few settings for the process to vouch for any, while this test is exact.
    """
    count, roots = len(y), np.sqrt(weights / weights.mean())
    is_design = all(_RUNS_A_LEVEL * len(np.unique(column)) <= count for column in X.T)
    if not is_design or not math.comb(X.shape[1], 2) < count <= _ROWS:
        return 0, math.inf
    basis = orth(PolynomialFeatures(2).fit_transform(X) * roots[:, None], EXACT)
    values = (y - y.mean()) * roots
    errors, rest = values - basis @ (basis.T @ values), 1 - np.sum(basis**2, axis=1)
    shares = np.where(rest > EXACT, errors**2 / rest, 0)
    row, freedom = int(shares.argmax()), count - basis.shape[1] - 1
    noise = (errors @ errors - shares[row]) / max(freedom, 1)
    bar = max(_GROSS, -stdtrit(freedom, _FALSE_ALARM / count))
    is_gross = shares[row] > max(bar**2 * noise, _NOTICEABLE**2 * y.var() * rest[row])
    return row, noise if is_gross and freedom > 0 else math.inf


def _standing_out(look: _Look, point: Counts, bar: float) -> Marks:
    """Mark the errors that are large for the table, and for their neighbourhood too.

    Near a sharp peak or a step, and where the noise is larger, the neighbours are missed as well.
    """
    errors, places = abs(look.errors), look.places[point]
    sizes = errors / np.sqrt(look.variance)
    usual = np.quantile(sizes, 0.68)  # One standard deviation, if they are normal.
    odd = (sizes > bar * usual) & (errors > _NOTICEABLE)
    if odd.any():
        near = KDTree(places).query(places[odd], _NEIGHBOURS + 1)[1]
        others = np.where(near == np.flatnonzero(odd)[:, None], 0, errors[near])
        odd[odd] = errors[odd] > _ALONE * bar / _GROSS * np.sort(others, axis=1)[:, -2]
    return np.asarray(odd)
