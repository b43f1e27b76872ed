"""Measuring a model's error on rows that it has not seen."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from netgraph.arrays import Floats, as_examples, as_rows, column_names, holds_sequences
from netgraph.learning.splitting import folds_for
from netgraph.network import Network

_BY = {"blocks": ", in blocks", "groups": ", by group"}


@dataclass(frozen=True)
class Score:
    """Predictions beside their targets, under a label that says which rows they are."""

    label: str
    targets: Floats
    predictions: Floats

    @property
    def rows(self) -> int:
        """How many rows have a value from the model. The errors are measured on those."""
        return int((~np.isnan(self.predictions)).all(axis=1).sum())

    @property
    def largest(self) -> Floats:
        """The largest absolute error of each output."""
        return np.ma.filled(abs(self._errors).max(axis=0), np.nan)

    @property
    def rms(self) -> Floats:
        """The root of the mean squared error of each output."""
        errors = self._errors
        with np.errstate(invalid="ignore"):
            total = np.hypot.reduce(errors.filled(0.0), axis=0, initial=0)
            return np.asarray(total / np.sqrt(errors.count(axis=0)))

    @property
    def _errors(self) -> Any:
        return np.ma.masked_where(np.isnan(self.predictions), self.predictions - self.targets)


def cross_validate(
    train: Callable[..., Network],
    X: Any,
    Y: Any,
    folds: int = 5,
    seed: int = 0,
    n_jobs: int | None = None,
    progress: Callable[[float], object] = lambda _: None,
    *,
    split: str | None = None,
    **extras: Any,
) -> Score:
    """Predict each fold by a network that `train` makes from the others.

    `train` gets its rows in the form of `X` and `Y`, with their names, and its share of any
    `extras`, such as ``sample_weight`` or ``groups``. The folds are those of `netgraph.folds_for`.
    They run through joblib, with the same result for any number of workers.

    Examples
    --------
    >>> import netgraph as ng
    >>> def mean(X, Y):
    ...     return ng.from_formula("c", ["x"], {"c": Y.mean()})
    >>> cross_validate(mean, np.zeros((2, 1)), np.array([[1.0], [3.0]]), folds=2).rms
    array([2.])
    """
    from joblib import Parallel, delayed

    if holds_sequences(X):
        raise ValueError("cross_validate takes a table of rows, not sequences")
    rows, *others = lengths = [len(part) for table in (X, Y) for part in _parts(table).values()]
    if any(length != rows for length in others):
        raise ValueError(f"X and Y must have one number of rows throughout, not {lengths}")
    if not 2 <= folds <= rows:
        raise ValueError(f"folds must be from 2 to the number of rows, {rows}, not {folds}")
    fold, how = folds_for(
        _numbers(X), _numbers(Y), folds, groups=extras.get("groups"), split=split, seed=seed
    )
    folds = int(fold.max()) + 1
    jobs = (delayed(_predict_fold)(train, X, Y, extras, fold == k) for k in range(folds))
    results = []
    for result in Parallel(n_jobs, return_as="generator")(jobs):
        results.append(result)
        progress(len(results) / folds)
    places = fold.argsort(kind="stable").argsort()
    targets, predictions = (np.ma.vstack(parts)[places] for parts in zip(*results, strict=True))
    Y = targets if np.ma.is_masked(targets) else targets.data
    return Score(
        f"unseen rows ({folds}-fold cross-validation{_BY.get(how, '')})", Y, predictions.data
    )


def _predict_fold(
    train: Callable[..., Network], X: Any, Y: Any, extras: dict[str, Any], held: NDArray[np.bool_]
) -> tuple[Floats, Floats]:
    """Return the held rows' targets and predictions, both in the order of the network's outputs."""
    net = train(_take(X, ~held), _take(Y, ~held), **_take(extras, ~held))
    X, Y = as_examples(_take(X, held), _take(Y, held), net.inputs, net.outputs)
    return Y, net.predict(X, check=False)


def _numbers(table: Any) -> Floats:
    """Return the numeric columns of a table in any form, with 0 for a masked number."""
    columns = []
    for name in column_names(table):
        with suppress(ValueError):  # A column of text, which the network does not read.
            columns.append(np.ma.filled(as_rows(table, [name], "the table", True), 0))
    return np.hstack(columns) if columns else np.ma.filled(table, 0)


def _parts(table: Any) -> Mapping[Any, Any]:
    """Return what has an item for each row: the columns of a dict or namedtuple, or the table."""
    if isinstance(table, tuple) and hasattr(table, "_asdict"):
        table = table._asdict()
    return table if isinstance(table, Mapping) else {None: table}


def _take(table: Any, chosen: NDArray[np.bool_]) -> Any:
    taken = {
        name: [*compress(part, chosen)] if isinstance(part, Sequence) else part[chosen]
        for name, part in _parts(table).items()
    }
    return taken.get(None, taken)
