"""Which rows to hold out together, so that the error on them holds for new ones."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from netgraph.arrays import Floats

Counts = NDArray[np.int64]

SPLITS = ("random", "blocks")
_LEAST_UNITS = 3  # With two settings, holding one out leaves nothing to learn a slope from.
LEAST_ORDERED_ROWS = 20  # In fewer, chance can look like a slow signal.
_SMOOTH = 0.85  # A correlation of neighbouring rows at which each nearly gives the next away.
_MOVING = 0.5  # The share of rows in which a measured signal changes. A setting stays put for runs.
_APART = 5  # How many times farther other rows are than a row's own repeats. Chance gives less.
_NEIGHBOURS, _PROBES = 32, 200  # The most readings of one setting; the rows that are asked.
_FILLED = 0.5  # The share of all combinations of levels from which the rows are a designed grid.


def folds_for(
    X: ArrayLike,
    Y: ArrayLike,
    folds: int = 5,
    *,
    groups: Any = None,
    split: str | None = None,
    seed: int = 0,
) -> tuple[Counts, str]:
    """Return the fold of each row, and how they were chosen.

    That is ``"groups"`` if `groups` labels the rows, or most have nearly the inputs of others;
    ``"blocks"`` of neighbouring rows, if they seem to be in time order; ``"repeats"``, which keeps
    rows with the same inputs together; or ``"random"``. A `split` of ``"blocks"`` or ``"random"``
    says whether the order matters. There are fewer folds if there are too few groups for them.

    Examples
    --------
    >>> folds_for([[1], [2], [3], [1]], [5, 6, 7, 5], 3)
    (array([2, 0, 1, 2]), 'repeats')
    """
    turn, how = _turns(X, Y, groups, split, seed)
    units = turn.max(initial=0) + 1
    return turn * min(folds, units) // units if how == "blocks" else turn % folds, how


def held_out(
    X: ArrayLike, Y: ArrayLike, share: float, *, groups: Any, split: str | None, seed: int
) -> tuple[NDArray[np.bool_], str]:
    """Mark about a share of the rows, by the rules of `folds_for`. A block is the last rows."""
    turn, how = _turns(X, Y, groups, split, seed)
    units = turn.max() + 1
    return turn >= max(units - math.ceil(units * share), 1), how


def _turns(
    X: ArrayLike, Y: ArrayLike, groups: Any, split: str | None, seed: int
) -> tuple[Counts, str]:
    """Number the sets of rows that must stay together, in the order in which to deal them out."""
    if split not in (None, *SPLITS):
        raise ValueError(f"unknown split {split!r}; choose from {', '.join(SPLITS)}")
    X, Y = (np.asarray(table, float).reshape(len(table), -1) for table in (X, Y))  # type: ignore[arg-type]
    if groups is not None:
        if np.shape(groups) != (len(X),):
            raise ValueError(f"groups must hold one label for each of the {len(X)} rows")
        unit, how = _numbered(np.asarray(groups).astype(str)), "groups"
        if not unit.any():
            raise ValueError("all the rows are in one group, so none can be held out")
    elif split == "blocks" or (split is None and _is_in_time_order(X, Y)):
        unit, how = np.arange(len(X)), "blocks"
    else:
        unit = _numbered(X)
        is_repeated = _LEAST_UNITS <= unit.max(initial=0) + 1 < len(X)
        unit, how = (unit, "repeats") if is_repeated else (np.arange(len(X)), "random")
        near = _bunches(X[np.unique(unit, return_index=True)[1]])
        if _LEAST_UNITS <= near.max(initial=0) + 1 < len(near):
            unit, how = near[unit], "groups"
    if "blocks" in (how, split):
        return unit, "blocks"
    return np.random.default_rng(seed).permutation(unit.max(initial=-1) + 1)[unit], how


def _numbered(rows: NDArray[Any]) -> Counts:
    """Give equal rows one number, counting in the order of their first appearance."""
    if rows.ndim == 2:
        if not rows.size or len(np.unique(rows[:, 0])) == len(rows):
            return np.arange(len(rows))
        rows = np.ascontiguousarray(rows + 0.0).view(f"V{8 * rows.shape[1]}")[:, 0]  # Quicker.
    _, first, number = np.unique(rows, return_index=True, return_inverse=True)
    return np.asarray(first.argsort().argsort()[number])


def _bunches(X: Floats) -> Counts:
    """Give one number to rows that are far nearer to each other than to the rest, if most are."""
    from scipy.sparse import coo_array, csgraph
    from scipy.spatial import KDTree

    rows = np.arange(len(X))
    X = X[:, np.isfinite(X).all(axis=0) & (X[:1] != X).any(axis=0)]
    if len(X) < 2 * _LEAST_UNITS or not X.size:
        return rows
    for column in X.T:
        levels, level = np.unique(column, return_inverse=True)
        if len(levels) <= _FILLED * len(X):  # Settings that recur differ on purpose, as decades do.
            column[:] = level
        elif levels[0] >= 0 and _APART**2 * np.median(levels) < levels[-1]:
            column[:] = np.arcsinh(column / levels[levels > 0][0])  # Low decades are no bunch.
    tree = KDTree(X := X / (X.max(axis=0) / 2 - X.min(axis=0) / 2))
    most = min(_NEIGHBOURS, len(X) // _LEAST_UNITS)
    probes = np.random.default_rng(0).permutation(rows)[:_PROBES]
    distances = tree.query(X[probes], most + 1)[0][:, 1:]
    probe, gap = np.nonzero(distances[:, 1:] > _APART * distances[:, :-1])
    outermost = np.diff(probe, append=-1) != 0
    if 2 * outermost.sum() <= len(probes):
        return rows
    reach = np.median(np.sqrt(distances[probe, gap] * distances[probe, gap + 1])[outermost])
    distances, others = tree.query(X, most, distance_upper_bound=reach)
    row, place = np.nonzero(np.isfinite(distances))
    links = coo_array((np.ones(len(row)), (row, others[row, place])), shape=(len(X), len(X)))
    return _numbered(csgraph.connected_components(links, directed=False)[1])


def _is_in_time_order(X: Floats, Y: Floats) -> bool:
    """Tell whether some input wanders slowly from row to row, as a logged signal does.

    Sorting a table explains a column that only rises or falls, and any smooth trend in the others.
    Sweeping a grid explains the rest.
    """
    if len(X) < LEAST_ORDERED_ROWS:
        return False
    steps, both = np.diff(X, axis=0), np.diff(np.hstack([X, Y]), axis=0)
    is_key: Any = (both >= 0).all(axis=0) | (both <= 0).all(axis=0)
    suspects = X[:, ((steps != 0).mean(axis=0) > _MOVING) & ~is_key[: X.shape[1]]]
    ranks = suspects.argsort(axis=0, kind="stable").argsort(axis=0).astype(float)
    trends = np.vander(np.linspace(-1, 1, len(X)), 4 if is_key[both.any(axis=0)].any() else 1)
    rest = ranks - trends @ np.linalg.lstsq(trends, ranks)[0]
    if not ((rest[1:] * rest[:-1]).sum(axis=0) > _SMOOTH * (rest**2).sum(axis=0)).any():
        return False
    levels = [count for column in X.T if (count := len(np.unique(column))) > 1]
    if len(levels) == 1:  # Sweeps of one input go over the same levels again.
        return levels[0] > _FILLED * len(X)
    return bool(float(_numbered(X).max() + 1) / _FILLED < math.prod(levels))
