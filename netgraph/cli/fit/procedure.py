"""The steps of ``netgraph fit``: train, measure on unseen rows, and write the results."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

import netgraph as ng
from netgraph.arrays import Floats
from netgraph.cli.fit import series
from netgraph.cli.fit.own_formula import FormulaEstimator
from netgraph.cli.fit.result_folder import ResultFolder
from netgraph.cli.fit.trainers import Trainer
from netgraph.cli.fit.unseen import Sample, Unseen, notes_on_later_rows
from netgraph.cli.terminal import progress_bar, tell
from netgraph.learning import row_noise
from netgraph.learning.validation import Score, cross_validate
from netgraph.visual.report.contents import Report, count_weights
from netgraph_models.dynamics.arx import is_later


def run(
    title: str,
    table: pd.DataFrame,
    trainer: Trainer,
    unseen: Unseen,
    folder: ResultFolder,
    sigma: str | None = None,
    group: str | None = None,
    relative: bool = False,
) -> Report:
    columns = trainer.columns
    sample, is_series = Sample.of(table, columns, sigma, group, relative), bool(columns.lags)
    left_out = len(table) - columns.lags - len(sample.X)
    is_formula = trainer.factory is FormulaEstimator
    has_rival = is_series and not is_formula
    refits = has_rival and unseen.holdout is None and unseen.test is None
    is_guessed = unseen.split is None
    unseen.settle(sample, is_series)
    held, trial, trainer = unseen.held_out(sample, columns), None, trainer.splitting(unseen.split)
    if unseen.test is not None:
        trial = "the test file", *columns.examples(unseen.test)
    elif held.any() and refits:
        held = is_later(len(held))
        trial = "the end of the series, before refitting", sample.X[held], sample.Y[held]
    elif held.any():
        where = "the last stretch" if unseen.split == "blocks" else "held out"
        trial = "the end of the series" if is_series else where, sample.X[held], sample.Y[held]
        sample = sample.take(~held)
    X, Y = sample.X, sample.Y

    ranges = np.column_stack([X.min(axis=0), X.max(axis=0)]).tolist()

    def fitted() -> Sample:
        outliers = () if is_formula else getattr(estimator, "outliers_", ())
        return sample.take(~np.isin(np.arange(len(X)), outliers))

    def described(net: ng.Network) -> ng.Network:
        columns.record_in(net)
        net.metadata["ranges"] = ranges
        if (rows := fitted()).sigma is not None and "uncertainty" in net.metadata:
            row_noise.record(net, rows.X, rows.Y, rows.sigma, sigma)
        return net

    estimator: Any = None
    try:
        with progress_bar("Fitting") as update:
            estimator = trainer.make(lambda step: update(step.progress, f"RMS {step.rms:.4g}"))
            net = trainer.fit(estimator, X, Y, **sample.extras)
            if has_rival:
                estimator = series.against_line(estimator, trainer, sample)
                net = estimator.network_
        folder.write_model(described(net))
    except KeyboardInterrupt:
        if hasattr(estimator, "network_"):
            folder.write_model(described(estimator.network_))
            tell(f"Interrupted. The best model so far is in {folder.model}.")
        raise

    scores = [Score("fitted rows", Y, net.predict(X))]
    try:
        if trial:
            scores += _trial_scores(estimator.trial_ if refits else net, *trial, lags=columns.lags)
        elif unseen.folds:
            with progress_bar("Cross-validating") as update:
                plan: Any = {"n_jobs": unseen.jobs, "progress": update, "split": unseen.split}
                plan |= sample.extras
                score = cross_validate(trainer, X, Y, unseen.folds, unseen.seed, **plan)
                scores.append(unseen.on_known_labels(score, sample, columns))
        if is_formula:
            estimator.review(X, Y[:, 0], sample.sigma)
        outliers = [*map(int, getattr(estimator, "outliers_", ()))]
        sizes, rows = _one_of_each_size(estimator), fitted()
        notes = [*getattr(estimator, "notes_", []), *unseen.notes]
        if unseen.split == "random" and is_guessed and (unseen.folds or unseen.holdout):
            notes += notes_on_later_rows(sample, trainer)
        notes += series.notes_on_present(table, columns)
        if lacking := sum(len(score.targets) - score.rows for score in scores[1:2]):
            notes.append(
                f"The model has no value for {lacking:,} of the unseen rows; the error is that on "
                "the others."
            )
        networks = {
            s.neurons: net if s.chosen else described(estimator.network_of_size(s.neurons))
            for s in sizes
        }
        folder.write_sizes(networks)
        # An estimator's own figures may be weighted, so these are measured as the others are.
        size_errors = [
            Score("", rows.Y, each.predict(rows.X, check=False)).rms.tolist()
            for each in networks.values()
        ]
        sizes = [
            size._replace(
                weights=count_weights(networks[size.neurons]),
                rms=size.rms if errors[1:] else errors[0],
            )
            for size, errors in zip(sizes, size_errors, strict=True)
        ]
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
            parameters=getattr(estimator, "parameters_", []),
            notes=notes,
            family=getattr(estimator, "family_", ""),
            lags=columns.lags,
            columns=columns,
            unseen_X=trial[1] if trial else None,
            lines=sample.lines,
            outliers=outliers,
            keeps_outliers=is_formula,
            sigma=sample.sigma,
            relative=relative,
            correlations=getattr(estimator, "correlations_", None),
            reduced_chi_square=getattr(estimator, "reduced_chi_square_", None),
            formula_text=getattr(estimator, "formula_text_", ""),
            matched=getattr(estimator, "matched_", {}),
            size_errors=size_errors if Y.shape[1] > 1 else [],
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
        scores += series.baseline_and_free_run(net, X, Y, lags)
    return scores
