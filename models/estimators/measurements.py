"""From the rows as given to the points that are fitted: merged, standardised, and in folds."""

from __future__ import annotations

from dataclasses import dataclass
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

    def fitted_targets(self) -> Floats:
        Y = self.Y.copy()
        Y[:, self.logged] = np.log(Y[:, self.logged])
        return Y

    def table(self, drop_constants: bool = True) -> Table:
        """Merge the readings at each setting of the inputs into their mean, and standardise."""
        X, raw, Y, weights = (
            a[self.kept] for a in (self.X, self.Y, self.fitted_targets(), self.weights)
        )
        folds = self.folds[self.kept]
        x, y, plain = (Scaling.of(table, weights) for table in (X, Y, raw))
        inputs, outputs = (
            np.flatnonzero((np.ptp(t, axis=0) > 0) | (not drop_constants)) for t in (X, Y)
        )
        independent = self.how in ("random", "repeats")
        first, point = _distinct(X) if independent else _distinct(X, folds)
        if len(first) <= _FEW_SETTINGS:
            first = point = np.arange(len(X))
        totals = np.bincount(point, weights)

        def means(table: Floats) -> Floats:
            sums = np.zeros((len(first), len(outputs)))
            np.add.at(sums, point, table[:, outputs] * weights[:, None])
            return sums / totals[:, None]

        raw, seen = plain.standardise(raw), np.ascontiguousarray(x.standardise(X[first])[:, inputs])
        compressions, compressed = compress(seen) if drop_constants else ({}, seen)
        dealt = np.random.default_rng(0).permutation(len(first)) % FOLDS
        rows = Rows(
            seen,
            compressed,
            means(y.standardise(Y)),
            means(raw),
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
        return Table(rows, point, inputs, outputs, x, y, self.logged, compressions, units, jitter)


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
