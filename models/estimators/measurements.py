"""From the rows as given to the points that are fitted: merged, standardised, and in folds."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

import netgraph as ng

from ..growth.compression import Compression, compress
from ..growth.mixture import FOLDS, Rows
from ..growth.stages import Units
from ..topologies.pieces import Floats
from ..topologies.scaling import Scaling

Counts = NDArray[np.int64]

_FEW_SETTINGS = 8  # Up to a 2³ design, a setting held out takes a term with it. Its repeats judge.
_TIGHT = 0.02  # Of an input's spread. Readings that stray no more were taken at one setting.
_FLOOR = 0.1  # Of the least positive value: on a logarithmic scale, a zero stands a decade below.


class Table(NamedTuple):
    """The points to fit, and the way back from them to the user's columns and units.

    `inputs` and `outputs` number the columns in `rows`, and `point` gives each measurement's row.
    `jitter` is the mean square of repeated readings about their means, in the units of ``rows.Y``.
    """

    rows: Rows
    point: Counts
    inputs: Counts
    outputs: Counts
    x: Scaling
    y: Scaling
    logged: tuple[int, ...]
    floors: dict[int, float]
    compressions: dict[int, Compression]
    units: Units
    jitter: Floats

    @property
    def varies(self) -> bool:
        return bool(self.rows.X.any() and self.rows.Y.any())


@dataclass(frozen=True)
class Measurements:
    """The distinct rows, sorted, so that neither copies nor their order change a fit.

    Attributes
    ----------
    places : array of int
        For each row as given, its place here, or −1 if it has no target or no weight.
    kept : array of bool
        False for an outlier.
    noise : array
        The mean squared error of a first look at each target, in the units in which it is fitted,
        as a share of its variance.
    logged : tuple of int
        The targets whose logarithm is fitted.
    floors : dict
        The inputs that are used by their logarithm, each with the value at which it levels off.
    """

    X: Floats
    Y: Floats
    weights: Floats
    folds: Counts
    how: str
    places: Counts
    kept: NDArray[np.bool_]
    noise: Floats
    logged: tuple[int, ...] = ()
    floors: dict[int, float] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        X: Floats,
        Y: Floats,
        given: NDArray[np.bool_],
        weights: ArrayLike | None,
        groups: ArrayLike | None,
        split: str | None,
    ) -> Measurements:
        """`X` and `Y` hold the rows marked in `given`; `weights` and `groups` cover all."""
        counts = np.ones(len(given)) if weights is None else np.asarray(weights, float)
        labels = np.zeros(len(given)) if groups is None else np.asarray(groups).astype(str)
        for name, values in ("sample_weight", counts), ("groups", labels):
            if values.shape != given.shape:
                raise ValueError(f"{name} must have one value for each of the {len(given)} rows")
        if not np.all((counts >= 0) & (counts < np.inf)) or not counts[given].any():
            raise ValueError("sample_weight must be finite and not negative, and not all zero")
        used = given & (counts > 0)
        X, Y, labels = X[used[given]], Y[used[given]], labels[used]
        first, place = _distinct(X, Y, np.unique(labels, return_inverse=True)[1])
        weights = np.bincount(place, counts[used]).astype(float)
        places, order, folds = np.full(len(given), -1), np.sort(first), np.zeros(len(X), np.int64)
        places[used] = place
        folds[order], how = ng.folds_for(
            X[order], Y[order], FOLDS, groups=None if groups is None else labels[order], split=split
        )
        if how == "groups" and groups is None and not decades(X):
            bunch = ng.folds_for(X[first], Y[first], len(X), split="random")[0]
            centres = _means(X[first], bunch, weights)
            strays = np.std(X[first] - centres[bunch], axis=0) > _TIGHT * X[first].std(axis=0)
            if len(centres) > _FEW_SETTINGS and not strays[np.ptp(X, axis=0) > 0].any():
                X, how = np.where(np.ptp(X, axis=0) > 0, centres[bunch[place]], X), "repeats"
        if how == "random" and len(first) < len(X):
            how = "repeats"
        return cls(
            X[first],
            Y[first],
            weights,
            folds[first],
            how,
            places,
            np.ones(len(first), bool),
            np.full(Y.shape[1], np.inf),
        )

    @property
    def outliers(self) -> Counts:
        return np.flatnonzero((self.places >= 0) & ~self.kept[self.places])

    def only(self, rows: NDArray[np.bool_]) -> Measurements:
        parts = {name: getattr(self, name)[rows] for name in ("X", "Y", "weights", "folds", "kept")}
        return replace(self, **parts)

    def table(self, drop_constants: bool = True, always_merge: bool = False) -> Table:
        """Merge the readings at each setting of the inputs into their mean, and standardise."""
        X, raw, weights = (a[self.kept] for a in (self.X, self.Y, self.weights))
        for column, floor in self.floors.items():
            X[:, column] = np.log(X[:, column].clip(min=floor))
        Y = raw.copy()
        Y[:, self.logged] = np.log(Y[:, self.logged])
        if len(self.logged) == Y.shape[1]:
            weights = weights_of_logarithm(weights, Y.mean(axis=1))
        folds = self.folds[self.kept]
        x, y, plain = (Scaling.of(table, weights) for table in (X, Y, raw))
        inputs, outputs = (
            np.flatnonzero((np.ptp(t, axis=0) > 0) | (not drop_constants)) for t in (X, Y)
        )
        independent = self.how in ("random", "repeats")
        first, point = _distinct(X) if independent else _distinct(X, folds)
        if len(first) <= _FEW_SETTINGS and not always_merge:
            first = point = np.arange(len(X))
        totals = np.bincount(point, weights)
        raw, seen = plain.standardise(raw), np.ascontiguousarray(x.standardise(X[first])[:, inputs])
        compressions, compressed = compress(seen) if drop_constants else ({}, seen)
        dealt = np.random.default_rng(0).permutation(len(first)) % FOLDS
        rows = Rows(
            seen,
            compressed,
            _means(y.standardise(Y)[:, outputs], point, weights),
            _means(raw[:, outputs], point, weights),
            totals / totals.mean(),
            dealt if independent else folds[first],
            independent,
            partial(_to_plain, y, plain, outputs, self.logged),
            self.noise[outputs],
        )
        scatter, jitter = (
            weights @ (readings[:, outputs] - mean[point]) ** 2 / weights.sum()
            for readings, mean in [(raw, rows.plain), (y.standardise(Y), rows.Y)]
        )
        units = Units(plain.spread[outputs], scatter, Y.shape[1])
        scales = x, y, self.logged, self.floors, compressions
        return Table(rows, point, inputs, outputs, *scales, units, jitter)


def decades(X: Floats) -> dict[int, float]:
    """Return a floor for each column that is twice as evenly spread in its logarithm."""

    def unevenness(levels: Floats) -> float:
        shares = (levels - levels[0]) / np.ptp(levels)
        return float(np.mean(abs(shares - np.linspace(0, 1, len(levels)))))

    floors = {}
    for column in np.flatnonzero(X.min(axis=0) >= 0).tolist():
        levels = np.unique(X[X[:, column] > 0, column])
        is_wide = len(levels) > 3 and levels[0] < _FLOOR * levels[-1]
        if is_wide and 2 * unevenness(np.log(levels)) < unevenness(levels):
            floors[column] = float(_FLOOR * levels[0])
    return floors


def weights_of_logarithm(weights: Floats, logs: Floats) -> Floats:
    """Weights of 1/σ² become (y/σ)², while counts stay. The more even reading is the right one."""
    carried = np.log(weights) + 2 * logs
    return np.exp(carried - carried.max()) if carried.std() < np.log(weights).std() else weights


def _means(table: Floats, point: Counts, weights: Floats) -> Floats:
    totals = np.bincount(point, weights)
    sums = np.zeros((len(totals), table.shape[1]))
    np.add.at(sums, point, table * weights[:, None])
    return sums / totals[:, None]


def _to_plain(
    y: Scaling, plain: Scaling, outputs: Counts, logged: tuple[int, ...], Y: Floats
) -> Floats:
    result = Y.copy()
    for place, k in enumerate(outputs):
        if k in logged:
            measured = np.exp(y.mean[k] + y.spread[k] * Y[:, place])
            result[:, place] = (measured - plain.mean[k]) / plain.spread[k]
    return result


def _distinct(*columns: NDArray[Any]) -> tuple[Counts, Counts]:
    """Return where each distinct row first stands, sorted, and each row's place among those."""
    table = np.column_stack(columns)
    order = np.lexsort(table.T[::-1])
    is_new = np.append(True, (table[order[1:]] != table[order[:-1]]).any(axis=1))
    return order[is_new], (is_new.cumsum() - 1)[order.argsort()]
