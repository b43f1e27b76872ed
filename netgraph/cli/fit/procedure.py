"""The steps of ``netgraph fit``: train, measure on unseen rows, and write the results."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

import netgraph as ng
from netgraph.arrays import Floats
from netgraph.cli.fit.own_formula import FormulaEstimator
from netgraph.cli.fit.result_folder import ResultFolder
from netgraph.cli.fit.trainers import Trainer
from netgraph.cli.terminal import progress_bar, tell
from netgraph.learning.validation import Score, cross_validate
from netgraph.visual.report.contents import Report

_ROWS_WORTH_FOLDS = 2_000  # Past this, a tenth of the rows measures the error well enough.


@dataclass
class Unseen:
    """Where the unseen rows come from. With none of the first three, it depends on the data."""

    folds: int | None = None
    holdout: float | None = None
    test: pd.DataFrame | None = None
    seed: int = 0
    jobs: int | None = None

    def settle(self, rows: int, is_series: bool) -> None:
        if self.folds is None and self.holdout is None and self.test is None and rows >= 5:
            if is_series or rows > _ROWS_WORTH_FOLDS:
                self.holdout = 0.2 if is_series else 0.1
            else:
                self.folds = 5
        if self.folds and is_series:
            raise ValueError("folds would show a series its own future; use --holdout or --test")
        if self.folds and not 2 <= self.folds <= rows:
            raise ValueError(f"--folds must be 0, or from 2 to the number of rows, {rows}")
        if self.holdout is not None and not 0 < self.holdout <= 1 - 1 / rows:
            raise ValueError(f"--holdout must be a share of the {rows} row(s) that leaves some")

    def held_out(self, rows: int, is_series: bool) -> NDArray[np.bool_]:
        order = np.arange(rows) if is_series else np.random.default_rng(self.seed).permutation(rows)
        return np.asarray(order >= rows - math.ceil(rows * (self.holdout or 0)))


def run(
    title: str, table: pd.DataFrame, trainer: Trainer, unseen: Unseen, folder: ResultFolder
) -> Report:
    columns = trainer.columns
    X, Y = columns.examples(table)
    left_out, is_series = len(table) - columns.lags - len(X), bool(columns.lags)
    unseen.settle(len(X), is_series)
    held, trial = unseen.held_out(len(X), is_series), None
    if unseen.test is not None:
        trial = "the test file", *columns.examples(unseen.test)
    elif held.any():
        trial = "the end of the series" if is_series else "held out", X[held], Y[held]
        X, Y = X[~held], Y[~held]

    ranges = np.column_stack([X.min(axis=0), X.max(axis=0)]).tolist()

    def described(net: ng.Network) -> ng.Network:
        columns.record_in(net)
        net.metadata["ranges"] = ranges
        return net

    estimator: Any = None
    try:
        with progress_bar("Fitting") as update:
            estimator = trainer.make(lambda step: update(step.progress, f"RMS {step.rms:.4g}"))
            net = trainer.fit(estimator, X, Y)
        folder.write_model(described(net))
    except KeyboardInterrupt:
        if hasattr(estimator, "network_"):
            folder.write_model(described(estimator.network_))
            tell(f"Interrupted. The best model so far is in {folder.model}.")
        raise

    scores = [Score("fitted rows", Y, net.predict(X))]
    try:
        if trial:
            scores += _trial_scores(net, *trial, lags=columns.lags)
        elif unseen.folds:
            with progress_bar("Cross-validating") as update:
                scores.append(
                    cross_validate(trainer, X, Y, unseen.folds, unseen.seed, unseen.jobs, update)
                )
        sizes, notes = _one_of_each_size(estimator), list(getattr(estimator, "notes_", []))
        if lacking := np.isnan(scores[-1].predictions).any(axis=1).sum():
            notes.append(f"The model has no value for {lacking:,} of the unseen rows.")
        folder.write_sizes(
            {s.neurons: described(estimator.network_of_size(s.neurons)) for s in sizes}
        )
        report = Report(
            title=title,
            model=trainer.title,
            net=net,
            inputs=columns.feature_names,
            targets=columns.targets,
            X=X,
            left_out=left_out,
            scores=scores,
            reason=getattr(estimator, "stop_reason_", "finished"),
            training=[step.rms for step in getattr(estimator, "history_", [])],
            sizes=sizes,
            parameters=_parameters(estimator, X, Y),
            notes=notes,
        )
        folder.write_pictures(report)
        folder.finish()
    except BaseException as error:
        if folder.model.exists():
            how = "Interrupted" if isinstance(error, KeyboardInterrupt) else "Stopped"
            tell(f"{how}. The finished model is in {folder.model}.")
        raise
    return report


def _one_of_each_size(estimator: Any) -> list[Any]:
    """The constant and the line both have no neuron. Keep the line, unless the constant won."""
    sizes = sorted(getattr(estimator, "sizes_", []), key=lambda size: (size.neurons, size.chosen))
    return list({size.neurons: size for size in sizes}.values())


def _trial_scores(net: ng.Network, where: str, X: Floats, Y: Floats, lags: int) -> list[Score]:
    scores = [Score(f"unseen rows ({where})", Y, net.predict(X, check=False))]
    if lags:
        scores.append(Score("last-value baseline on those rows", Y, X[:, ::lags][:, : Y.shape[1]]))
    return scores


def _parameters(estimator: Any, X: Floats, Y: Floats) -> list[tuple[str, float, float]]:
    if not isinstance(estimator, FormulaEstimator):
        return []
    net = estimator.network_
    errors = ng.standard_errors(net, X, Y)
    return list(zip(net.weight_names, net.weights.tolist(), errors.tolist(), strict=True))
