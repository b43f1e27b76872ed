"""A first look at each target through a rough Gaussian process: the outliers, and the scales."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import orth
from scipy.spatial import KDTree
from scipy.special import stdtrit

from ..families.bumps import Process
from ..families.judge import misfit
from ..growth.mixture import Rows
from ..growth.stages import EXACT
from ..topologies.pieces import Floats
from ..topologies.scaling import Scaling
from .measurements import Counts, Measurements, Table, decades, weights_of_logarithm

Marks = NDArray[np.bool_]

_ROWS = 150  # The process is fitted to no more, and predicts the others.
_LEAST_ROWS = 10  # Among fewer, nothing stands out.
_LEAST_SERIES = 5  # Rows that can show whether a dilution series needs its logarithm.
_SUSPECT, _GROSS = 4.0, 6.0  # Standard deviations: to be left out of the next look, and for good.
_SURPRISE = 12.0  # The same, for the doubt between rows: a peak or a corner can hide there.
_FALSE_ALARM = 1e-3  # The chance of one in a small table, whose noise is poorly known.
_NOTICEABLE = 0.1  # Of the target's spread. Without noise, far smaller errors stand out too.
_NEIGHBOURS, _ALONE = 6, 3.0  # An outlier's error is so many times that of all but one of them.
_MOST_OUTLIERS = 0.1  # A share of the rows. More are a feature of the data.
_RUNS_A_LEVEL = 3  # In a designed experiment, each input has so few levels.
_SLIPS = 3  # Places by which a decimal point may have moved.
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
    logged: bool = False

    @classmethod
    def at(cls, y: Floats, weights: Floats, kept: Marks, table: Table, order: Counts) -> _Look:
        totals = np.bincount(table.point, weights)
        rows = table.rows._replace(weights=totals / totals.mean())
        point, weights = table.point, weights * kept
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
    """Mark the gross outliers, and the inputs and targets whose logarithm is better to use."""
    near = ~_astray(data, random)
    rest, kept, noise = data.only(near), near.copy(), data.noise.copy()
    floors = decades(rest.X) if logarithms else {}
    if len(rest.X) < (_LEAST_SERIES if floors else _LEAST_ROWS):
        return data
    # The scale of an input shows between its levels, so those are held out whole.
    table = rest.table(always_merge=bool(floors))
    order = random.permutation(len(table.rows.X))

    def looks_at(table: Table) -> dict[int, _Look]:
        targets = table.outputs.tolist()
        return {
            k: _best_scale(rest.Y[:, k], rest.weights, table, order, logarithms) for k in targets
        }

    def gain(old: dict[int, _Look], new: dict[int, _Look]) -> float:
        return sum(_gain(rest.Y[:, k], rest.weights, old[k], new[k]) for k in old)

    looks = looks_at(table)
    if floors:
        # A straight line looks bent once its input is compressed, so the plain input competes too.
        plain = looks_at(table._replace(rows=table.rows._replace(compressed=table.rows.X)))
        logs = looks_at(replace(rest, floors=floors).table(always_merge=True))
        if min(gain(looks, logs), gain(plain, logs)) > 0:
            looks = logs
        else:
            looks, floors = plain if gain(looks, plain) > gain(plain, looks) else looks, {}
    for column, look in looks.items():
        y, guess = data.Y[:, column], data.Y[:, column].copy()
        misses = look.errors * look.spread
        guess[near] = y[near] * np.exp(misses) if look.logged else y[near] + misses
        sound = look.kept | _carried_on(data, y, guess)[near]
        kept[near] &= sound
        noise[column] = np.mean(look.errors[sound] ** 2)
    kept = kept if np.mean(~kept) <= _MOST_OUTLIERS else near
    for x in data.X.T:  # No other row can speak against the only ones with a label.
        if np.isin(x, (0, 1)).all() and not x[kept].any():
            kept = kept | (x == 1)
    logged = tuple(column for column, look in looks.items() if look.logged)
    return replace(data, kept=kept, noise=noise, logged=logged, floors=floors)


def _best_scale(y: Floats, weights: Floats, table: Table, order: Counts, logarithm: bool) -> _Look:
    look = _without_outliers(y, weights, table, order)
    if not (logarithm and 0 < _WIDE * y.min() < y.max()):
        return look
    other = _without_outliers(np.log(y), weights_of_logarithm(weights, np.log(y)), table, order)
    other = replace(other, logged=True)
    return other if _gain(y, weights, look, other) > 0 else look


def _gain(y: Floats, weights: Floats, plain: _Look, other: _Look) -> float:
    """Return how much better the other look predicts, less the price of a logarithm.

    Held-out errors are compared as likelihoods of y, and also plainly, in the units of y. The
    first alone would give up accuracy in the large values for a little in the small ones. The
    second alone sees only the few largest. So the two are averaged.
    """
    both = plain.kept & other.kept
    y, weights = y[both], weights[both]

    def score(look: _Look) -> float:
        errors = look.errors[both] * look.spread / (1 if look.logged else abs(y).max())
        if not look.logged:
            return float(misfit(errors[:, None], weights)[0])
        logs = np.log(y / y.max())
        relative = misfit(errors[:, None], weights_of_logarithm(weights, logs)) + 2 * logs.mean()
        return float((relative + misfit((np.expm1(errors) * y / y.max())[:, None], weights))[0] / 2)

    return score(plain) - score(other) - _LOG_GAIN - 2 * _LOG_CHOICES / len(y)


def _carried_on(data: Measurements, y: Floats, guess: Floats) -> Marks:
    """In a series, where a target is the next row's input, mark the readings that the next follows.

    After a wrong reading a series is back where it was expected. After a real jolt, it is not.
    """
    rows, marks = data.places[data.places >= 0], np.zeros(len(y), bool)
    this, then = rows[:-1], rows[1:]
    if np.mean(data.X[then] == y[this, None], axis=0).max() > 0.5:
        marks[this] = abs(y[then] - y[this]) < abs(y[then] - guess[this])
        marks[rows[-1]] = True  # Nothing can speak against it yet.
    return marks


def _astray(data: Measurements, random: np.random.Generator) -> Marks:
    """Mark the rows in which the decimal point of an input has slipped.

    Such a row lies far beyond the others, so none can vouch for it. Its target is amid theirs, and
    they miss it grossly, yet predict it once the point is moved back.
    """
    X, odd = data.X, np.zeros(len(data.X), bool)
    for column, x in enumerate(abs(X.T) if len(X) >= _LEAST_ROWS else []):
        row, others = x.argmax(), np.arange(len(X)) != x.argmax()
        is_far = 0 < np.ptp(X[others, column]) < 2 * (x[row] - x[others].max())
        if (
            not is_far
            or decades(x[others, None])
            or not (table := data.only(others).table()).varies
        ):
            continue
        tries = X[[row] * (_SLIPS + 1)]
        tries[:, column] /= 10.0 ** np.arange(len(tries))
        Y = table.y.standardise(data.Y[[row] * len(tries)])[:, table.outputs]
        new = Rows.of(table.x.standardise(tries)[:, table.inputs], Y)
        is_inside = abs(tries[:, column]) <= x[others].max()
        rows = table.rows.sample(_ROWS, random)
        for place, y in enumerate(Y[0]):
            process, known = Process.fitted(rows.target(place), True, False), rows.Y[:, place]
            usual = np.quantile(abs(process.left_out()[0] - known), 0.68)
            errors = abs(process.predict(new)[0] - y)
            near = max(_SUSPECT * usual, _NOTICEABLE / _GROSS)
            is_amid = known.min() + near < y < known.max() - near
            is_gross = errors[0] > max(_GROSS * usual, _NOTICEABLE)
            odd[row] |= is_amid and is_gross and (errors[is_inside] < near).any()
    return odd


def _without_outliers(y: Floats, weights: Floats, table: Table, order: Counts) -> _Look:
    """Look, set the suspects aside, and look again, until the same rows stand out."""
    look = first = _Look.at(y, weights, np.ones(len(y), bool), table, order)
    if len(y) < _LEAST_ROWS:
        return look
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
    from sklearn.preprocessing import PolynomialFeatures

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
