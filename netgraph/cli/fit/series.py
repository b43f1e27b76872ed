"""What ``netgraph fit`` does for a series: the contest with the line, the horizon, the free run."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd

import netgraph as ng
from netgraph.arrays import Floats
from netgraph.cli.fit.trainers import Trainer
from netgraph.cli.fit.unseen import Sample
from netgraph.learning.validation import Score
from netgraph.tables.model_columns import Columns
from netgraph_models.dynamics import arx
from netgraph_models.dynamics.feedback import Record, rms
from netgraph_models.dynamics.horizon import Trained, fit_horizon

_WORTH_A_NOTE = 0.8  # The share of the error that --present must leave, at most.


def against_line(estimator: Any, trainer: Trainer, sample: Sample) -> Any:
    """Return the results of a fitted estimator, or those of the line if the estimator loses.

    Their ``trial_`` is the same kind of model, fitted without the later rows.
    """
    if isinstance(estimator, HorizonEstimator):  # The line was among its candidates.
        return estimator
    columns, record = trainer.columns, Record(sample.X, sample.Y, trainer.columns.lags)
    results = SimpleNamespace(
        **{name: value for name, value in vars(estimator).items() if name.endswith("_")}
        | {"network_": estimator.network_, "sizes_": getattr(estimator, "sizes_", [])},
        network_of_size=getattr(estimator, "network_of_size", None),
    )
    if len(record) < arx.FEWEST_ROWS:
        return results

    def line_of(rows: Sample) -> Any:
        names, weights = (columns.feature_names, columns.targets), rows.extras.get("sample_weight")
        return arx.fit_line(Record(rows.X, rows.Y, columns.lags), *names, weights)

    earlier = sample.take(~arx.is_later(len(record)))
    line, mean = line_of(earlier), earlier.Y.mean(axis=0)
    # The refit is another model than the trial, and may be unstable alone, so both must pass.
    if how := arx.shortfall(results.network_, line, record, mean):
        how += " over the whole series"
    else:
        trainer.fit(twin := trainer.make(), earlier.X, earlier.Y, **earlier.extras)
        for trial in _stand_ins(twin, results.sizes_):
            if not (how := arx.shortfall(trial, line, arx.split(record)[1], mean)):
                results.trial_ = trial
                return results
        how += " on later rows"
    note = f"The {trainer.title} model lost to the linear ARX model {how}, so the line is saved."
    return SimpleNamespace(
        network_=_with_uncertainty(line_of(sample), record),
        trial_=line,
        family_="line",
        stop_reason_="the line did better",
        notes_=[note + " For a better free run, try --horizon all." * bool(columns.inputs)],
    )


def _stand_ins(twin: Any, sizes: list[Any]) -> Iterator[ng.Network]:
    """Yield the twin's own choice, which may be of another family, then its likest size."""
    yield twin.network_
    for neurons in (size.neurons for size in sizes if size.chosen):
        likest = min(twin.sizes_, key=lambda size: abs(size.neurons - neurons))
        if likest.neurons:  # A line would vouch for nothing.
            yield twin.network_of_size(likest.neurons)


def horizon_trainer(
    text: str, columns: Columns, neurons: int | None, iterations: int | None, seed: int
) -> Trainer:
    if not columns.lags:
        raise ValueError("--horizon is for a series; give --lags too")
    if text != "all" and not (text.isdecimal() and int(text) > 0):
        raise ValueError(f"--horizon is a number of rows, from 1, or all; not {text!r}")
    horizon = math.inf if text == "all" else float(text)
    settings = {"horizon": horizon, "neurons": neurons, "iterations": iterations, "seed": seed}
    return Trainer(f"horizon {text}", HorizonEstimator, {"columns": columns, **settings}, columns)


class HorizonEstimator:
    def __init__(
        self, columns: Columns, callback: Callable[[Any], None] | None = None, **settings: Any
    ) -> None:
        self.columns, self.callback, self.settings = columns, callback, settings

    def fit(self, X: pd.DataFrame, y: pd.DataFrame | pd.Series) -> None:
        def keep(best: Trained, error: float, progress: float) -> None:
            self.network_ = best.network
            if self.callback:
                self.callback(SimpleNamespace(rms=error, progress=progress))

        record = Record(X.to_numpy(), y.to_numpy().reshape(len(X), -1), self.columns.lags)
        names = self.columns.feature_names, self.columns.targets
        best = fit_horizon(record, names=names, callback=keep, **self.settings)
        self.network_, self.trial_ = _with_uncertainty(best.network, record), best.trial
        self.family_ = "line and tanh neurons" if best.neurons else "line"


def baseline_and_free_run(net: ng.Network, X: Floats, Y: Floats, lags: int) -> list[Score]:
    record = Record(X, Y, lags)
    run = record.run(net)
    return [
        Score("last-value baseline on those rows", Y, record.past[..., 0]),
        Score("free run on those rows", Y, np.where(np.isnan(run), np.inf, run)),
    ]


def notes_on_present(table: pd.DataFrame, columns: Columns) -> list[str]:
    """Say for which targets the inputs of the row itself would help."""
    if columns.present or not (columns.lags and columns.inputs):
        return []
    try:
        record = Record(*replace(columns, present=True).examples(table), columns.lags)
    except ng.TableError:  # No row has its own inputs.
        return []
    if len(record) < arx.FEWEST_ROWS * record.X.shape[1]:  # Chance would decide.
        return []
    (scaled, _, y), later = arx.standardised(record), arx.is_later(len(record))

    def error(X: Floats) -> Any:
        X = np.hstack([X, X**2])  # An input may act through its size alone.
        weights = arx.coefficients(X[~later], scaled.Y[~later])
        return rms(X[later] @ weights[:, :-1].T + weights[:, -1], scaled.Y[later])

    without, within = error(scaled.X[:, : -len(columns.row_inputs)]), error(scaled.X)
    return [
        f"{columns.targets[k]} responds to the inputs of its own row: with them, a simple model's "
        f"error falls from {without[k] * y.spread[k]:.3g} to {within[k] * y.spread[k]:.3g}. "
        "If they are known in time, give --present."
        for k in np.flatnonzero(within + arx.ROUNDING < _WORTH_A_NOTE * without)
    ]


def _with_uncertainty(net: ng.Network, record: Record) -> ng.Network:
    with suppress(ValueError):  # There may be no rows to spare, or no error at all.
        sigma = record.error(net, 1) if record.Y.shape[1] > 1 else None  # Each has its own noise.
        ng.record_uncertainty(net, record.X, record.Y, sigma)
    return net
