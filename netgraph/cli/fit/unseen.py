"""The rows that ``netgraph fit`` learns from, and those on which it measures the error."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from netgraph.arrays import Floats
from netgraph.cli.fit.trainers import Trainer
from netgraph.learning.splitting import LEAST_ORDERED_ROWS, SPLITS, folds_for, held_out
from netgraph.learning.validation import Score
from netgraph.tables.model_columns import Columns
from netgraph_models.dynamics.arx import is_later

_ROWS_WORTH_FOLDS = 2_000  # Past this, a tenth of the rows measures the error well enough.
_FEW_ROWS = 30  # Up to here, a fifth of the rows may take with it what the model needs.
_NOTES = {
    "blocks": "The rows seem to be in time order, so the unseen ones are whole stretches. If the "
    "order means nothing, give --split random.",
    "repeats": "Some rows have the same inputs. They are held out together, so the unseen error "
    "is that at new inputs.",
    "groups": "Rows with nearly the same inputs, or of one --group, are held out together.",
}


@dataclass(frozen=True)
class Sample:
    """Complete rows, with their lines in the file, and what an estimator's `fit` gets besides."""

    X: Floats
    Y: Floats
    lines: NDArray[Any]
    extras: dict[str, NDArray[Any]] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        table: pd.DataFrame,
        columns: Columns,
        sigma: str | None,
        group: str | None,
        relative: bool,
    ) -> Sample:
        X, Y = columns.examples(table)
        if len(X) < len(table):
            lacking = np.isnan(columns.features(table)).any(axis=1)
            table = table[~(lacking | np.isnan(columns.measured(table)).any(axis=1))]
        extras = {}
        if sigma is not None or relative:
            values = pd.to_numeric(table[sigma], errors="coerce") if sigma else abs(Y[:, 0])
            with np.errstate(all="ignore"):
                weights = extras["sample_weight"] = np.asarray(values, float) ** -2
            is_valid = pd.Series((values > 0) & np.isfinite(weights) & (weights > 0), table.index)
            what = f"an uncertainty above zero in {sigma!r}"
            _require(is_valid, what if sigma else "a target other than zero, for --relative")
        if group is not None:
            _require(table[group].notna(), f"a label in {group!r}")
            extras["groups"] = pd.factorize(table[group])[0]
        elif not columns.lags and all(columns.meaning(name).labels for name in columns.inputs):
            extras["groups"] = np.arange(len(X))  # Held out as repeats, a label would be unknown.
        return cls(X, Y, table.index.to_numpy(), extras)

    @property
    def sigma(self) -> Floats | None:
        return self.extras["sample_weight"] ** -0.5 if "sample_weight" in self.extras else None

    def take(self, chosen: NDArray[np.bool_]) -> Sample:
        extras = {key: values[chosen] for key, values in self.extras.items()}
        return Sample(self.X[chosen], self.Y[chosen], self.lines[chosen], extras)


def notes_on_later_rows(sample: Sample, trainer: Trainer) -> list[str]:
    """Measure the error past the end of an input that only rises, which may be the time.

    The numbers cannot tell a log from a sorted table, so the user gets the figure for each.
    """
    rows, rises = len(sample.X), (np.diff(sample.X, axis=0) > 0).all(axis=0)
    if rows < LEAST_ORDERED_ROWS or not rises.any():
        return []
    later = is_later(rows)
    earlier = sample.take(~later & (np.arange(rows) % (rows // _ROWS_WORTH_FOLDS + 1) == 0))
    try:
        net = trainer(earlier.X, earlier.Y, **earlier.extras)
    except ValueError:  # As when those rows are all of one group. The fit itself is sound.
        return []
    name = trainer.columns.feature_names[rises.argmax()]
    errors = Score("", sample.Y[later], net.predict(sample.X[later], check=False)).rms
    return [
        f"The unseen error holds between fitted values of {name}."
        " Past them, as later in a log, it may not: a fit to the first four fifths has an RMS error"
        f" of {', '.join(f'{error:.3g}' for error in errors)} on the last."
    ]


def _with_new_label(X: Floats, columns: Columns, held: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Mark the held rows that have a label which the other rows lack."""
    if columns.lags:
        return np.zeros_like(held)
    meanings = map(columns.meaning, columns.inputs)
    indicators = X[:, [bool(each.labels) for each in meanings for _ in each.inputs("")]] == 1
    return np.asarray(indicators[:, ~indicators[~held].any(axis=0)].any(axis=1))


def _require(is_valid: pd.Series, what: str) -> None:
    if not is_valid.all():
        raise ValueError(f"line {is_valid.idxmin()} needs {what}")


@dataclass
class Unseen:
    """Where the unseen rows come from. With none of the first three, it depends on the data."""

    folds: int | None = None
    holdout: float | None = None
    test: pd.DataFrame | None = None
    seed: int = 0
    jobs: int | None = None
    split: str | None = None
    notes: list[str] = field(default_factory=list)

    def settle(self, sample: Sample, is_series: bool) -> None:
        rows = len(sample.X)
        if self.split not in (None, *SPLITS) or (is_series and self.split == "random"):
            raise ValueError("--split is random or blocks, and for a series only blocks")
        is_open = self.folds is None and self.holdout is None and self.test is None
        if is_open and rows >= 5:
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
        if is_series:
            self.split = "blocks"
        elif self.split is None:  # Decided once, so that every fold's fit agrees.
            _, how = folds_for(sample.X, sample.Y, groups=sample.extras.get("groups"))
            self.split = "blocks" if how == "blocks" else "random"
            is_plain = how == "groups" and np.ptp(sample.extras.get("groups", 0)) == rows - 1
            self.notes = (
                [_NOTES[how]]
                if how in _NOTES and not is_plain and (self.folds or self.holdout)
                else []
            )
        if is_open and self.folds and rows <= _FEW_ROWS and self.split == "random":
            self.folds = rows

    def held_out(self, sample: Sample, columns: Columns) -> NDArray[np.bool_]:
        """Mark the rows to hold out. The saved model must learn every label, so some may stay."""
        if not self.holdout:
            return np.zeros(len(sample.X), bool)
        options: Any = {"groups": sample.extras.get("groups"), "split": self.split}
        held = held_out(sample.X, sample.Y, self.holdout, seed=self.seed, **options)[0]
        if (new := _with_new_label(sample.X, columns, held)).any() and (new == held).all():
            self.folds, self.holdout = min(5, len(held)), None
        return held & ~new

    def on_known_labels(self, score: Score, sample: Sample, columns: Columns) -> Score:
        """Judge no fold on a label that it never saw, since `predict` refuses such a row."""
        if not any(columns.meaning(name).labels for name in columns.inputs):
            return score
        options: Any = {"groups": sample.extras.get("groups"), "split": self.split}
        fold, _ = folds_for(sample.X, sample.Y, self.folds or 0, seed=self.seed, **options)
        new = np.any([_with_new_label(sample.X, columns, fold == k) for k in {*fold}], axis=0)
        if new.all():  # As when each group has its own label. The error is then that of new ones.
            return score
        if new.any():
            self.notes.append("A row cannot be tested if no row of another fold has its label.")
        return replace(score, predictions=np.where(new[:, None], np.nan, score.predictions))
