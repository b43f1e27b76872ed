"""Measuring a model's error on rows that it has not seen."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from netgraph.arrays import Floats
from netgraph.network import Network


@dataclass(frozen=True)
class Score:
    """Predictions beside their targets, under a label that says which rows they are."""

    label: str
    targets: Floats
    predictions: Floats

    @property
    def largest(self) -> Floats:
        """The largest absolute error of each output."""
        return np.asarray(abs(self.predictions - self.targets).max(axis=0))

    @property
    def rms(self) -> Floats:
        """The root of the mean squared error of each output."""
        errors = self.predictions - self.targets
        return np.asarray(np.hypot.reduce(errors, axis=0, initial=0) / np.sqrt(len(errors)))


def fold_of_each_row(rows: int, folds: int, seed: int = 0) -> NDArray[np.int64]:
    return np.random.default_rng(seed).permutation(rows) % folds


def cross_validate(
    train: Callable[[Floats, Floats], Network],
    X: Floats,
    Y: Floats,
    folds: int = 5,
    seed: int = 0,
    n_jobs: int | None = None,
    progress: Callable[[float], object] = lambda _: None,
) -> Score:
    """Predict each fold by a network that `train` makes from the others.

    The folds run through joblib, with the same result for any number of workers.

    Examples
    --------
    >>> import netgraph as ng
    >>> def mean(X, Y):
    ...     return ng.from_formula("c", ["x"], {"c": Y.mean()})
    >>> cross_validate(mean, np.zeros((2, 1)), np.array([[1.0], [3.0]]), folds=2).rms
    array([2.])
    """
    from joblib import Parallel, delayed

    if not 2 <= folds <= len(X):
        raise ValueError(f"folds must be from 2 to the number of rows, {len(X)}, not {folds}")
    fold = fold_of_each_row(len(X), folds, seed)
    jobs = (delayed(_predict_fold)(train, X, Y, fold == k) for k in range(folds))
    results: Iterator[Floats] = Parallel(n_jobs, return_as="generator")(jobs)
    predictions = np.empty(Y.shape)
    for k, result in enumerate(results):
        predictions[fold == k] = result
        progress((k + 1) / folds)
    return Score(f"unseen rows ({folds}-fold cross-validation)", Y, predictions)


def _predict_fold(
    train: Callable[[Floats, Floats], Network], X: Floats, Y: Floats, held: NDArray[np.bool_]
) -> Floats:
    return train(X[~held], Y[~held]).predict(X[held], check=False)
