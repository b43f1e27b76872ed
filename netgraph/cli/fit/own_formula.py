"""Fitting the user's own formula in ``netgraph fit``."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from difflib import get_close_matches
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

import netgraph as ng
from netgraph.arrays import Floats
from netgraph.builders.syntax import FormulaError, Syntax
from netgraph.cli.fit.trainers import Trainer
from netgraph.elements.parameter import Bounds
from netgraph.examples import Examples
from netgraph.learning.formula.misfits import misfits
from netgraph.learning.formula.soundness import Sample
from netgraph.tables.columns import choose_columns
from netgraph.tables.model_columns import Columns

_USUAL_VARIABLES = r"[xX]\d*", r"[tT]"  # In this order: in exp(-x/t), t is a parameter.
_ALIKE = 0.75  # One wrong letter in four.
_PATTERN = (
    "The residuals follow a pattern, so the standard errors are too small. The formula may lack a "
    "term, or need --start values."
)
_GROWTH = (
    "The residuals grow with the fitted value, so the largest rows decide the parameters, which may"
    " be far off. If the noise is in proportion to the target, give --relative; or else --sigma."
)
_WARNINGS = {
    "stalled": "The result does not respond to some parameter, so do not trust the values.",
    "degenerate": "The data do not fix every parameter: other values fit as well, or better "
    "without end. Try a formula with fewer, or --bound.",
}


def formula_trainer(
    text: str,
    start: dict[str, float],
    iterations: int | None,
    table: pd.DataFrame,
    targets: list[str] | None,
    inputs: list[str] | None,
    lags: int,
    present: bool = False,
    bounds: Mapping[str, Bounds] | None = None,
) -> Trainer:
    """Match a formula's names to columns, by name or else in order. The rest are parameters."""
    bounds = bounds or {}
    try:
        used = Syntax(text).variables()
    except FormulaError as error:
        if re.match(r"\s*(log\d*|ln)\b.*=", text):
            raise ValueError(
                f"{error}\nIn place of a logarithm, fit the target itself with --relative."
            ) from None
        raise
    free = [v for v in used if v not in {*start, *bounds} and (v != "pi" or v in table)]
    named = [] if lags or inputs else [name for name in free if name in table]
    try:
        columns = Columns.choose(table, targets, named or inputs, lags, present, labels=False)
    except ng.TableError:
        for name in {*named} & {*choose_columns(table, targets, lags=1).targets}:
            raise ValueError(
                f"the formula's {name!r} is the target's column, so it cannot be an input. If it "
                f"is a parameter, give it another name, such as {name}0"
            ) from None
        raise
    if len(columns.targets) > 1:
        raise ValueError("a formula has one result, so give one --target")
    for name in columns.inputs:
        if columns.meaning(name).labels:
            raise ValueError(
                f"column {name!r} holds labels, and a formula takes numbers; write it as numbers. "
                f"If it is a parameter, give --start {name}=VALUE"
            )
    names = columns.feature_names
    if free and not {*free} & {*names}:
        names = _by_position(free, names, is_clear=bool(inputs) or not columns.named)
    guessed = [name for name in free if name not in names]
    if "e" in guessed and re.search(r"\be\s*(\^|\*\*)", text):
        raise ValueError("write exp(x) for e^x. If e is a parameter, give --start e=VALUE")
    others = [*dict.fromkeys([*columns.feature_names, *map(str, table)])]
    spare = [name for name in others if name not in (*used, *columns.targets)]
    for name in guessed:
        _refuse_column(name, columns, table, spare if names == columns.feature_names else [])
    parameters = [*dict.fromkeys([*start, *(v for v in used if v in (*bounds, *guessed)), *bounds])]
    output = None if columns.targets[0] in (*names, *parameters) else columns.targets[0]
    settings = {
        "text": text,
        "inputs": names,
        "start": {name: start.get(name) for name in parameters},
        "output": output,
        "iterations": iterations,
        "bounds": bounds,
    }
    return Trainer("formula", FormulaEstimator, settings, columns)


def _by_position(free: list[str], inputs: list[str], is_clear: bool) -> list[str]:
    """Choose a name for each input: all that are left, or else the usual names of variables."""
    usual = ([name for name in free if re.fullmatch(rule, name)] for rule in _USUAL_VARIABLES)
    for variables in (free, *usual):
        if len(variables) == len(inputs) and (is_clear or len(inputs) == 1):
            return variables
    raise ValueError(
        f"none of the formula's {', '.join(free)} is among the inputs ({', '.join(inputs)}); use "
        "those names, or choose the columns with --inputs and give each parameter a --start"
    )


def _refuse_column(name: str, columns: Columns, table: pd.DataFrame, spare: list[str]) -> None:
    """Refuse to take as a parameter what looks like a column, or like one of the `spare` ones."""
    folded = {column.casefold(): column for column in spare}
    alike = get_close_matches(name.casefold(), folded, 1, _ALIKE)
    if (
        alike
        or name in table
        or "[t-" in name
        or (spare and re.fullmatch(_USUAL_VARIABLES[0], name))
    ):
        guess = f" Did you mean {folded[alike[0]]!r}?" if alike else ""
        raise ValueError(
            f"the formula's {name!r} is not among the inputs ({', '.join(columns.feature_names)})."
            f"{guess} If it is a parameter, give --start {name}=VALUE"
        )


class FormulaEstimator:
    """Fits a formula. `start` has every parameter, with None for those that were given no value.

    If `relative`, the weights give only the proportions of the rows' uncertainties.

    Attributes
    ----------
    parameters_ : list of (name, value, standard error)
        The error is NaN at a bound, and infinite if the data do not fix the value.
    correlations_ : array
    reduced_chi_square_ : float or None
        None without weights, or with no more rows than parameters.
    formula_text_ : str
        In the parameters' names.
    matched_ : dict
        The column of each variable that has another name.
    """

    def __init__(
        self,
        text: str,
        inputs: Sequence[str],
        start: Mapping[str, float | None],
        output: str | None,
        iterations: int | None,
        bounds: Mapping[str, Bounds] | None = None,
        callback: Callable[[Any], None] | None = None,
        relative: bool = False,
    ) -> None:
        parameters = {
            name: _parameter(name, value, (bounds or {}).get(name, (None, None)))
            for name, value in start.items()
        }
        self.network_ = ng.from_formula(text, inputs, parameters, output)
        self.start, self.iterations, self.callback = start, iterations, callback
        self.relative = relative
        self.history_: list[Any] = []
        head = "" if Syntax(text).lines[0][0] else f"{self.network_.outputs[0].name} = "
        self.formula_text_ = head + text.strip()

    def fit(self, X: pd.DataFrame, y: pd.Series, sample_weight: ArrayLike | None = None) -> None:
        """Fit the parameters. Weights are 1/σ², where σ is each target's known uncertainty."""
        net, rows, targets, sigma = self.network_, X.to_numpy(), np.asarray(y), None
        if sample_weight is not None:
            weights = np.asarray(sample_weight, float)
            if weights.shape != (len(y),) or not ((weights >= 0) & (weights < np.inf)).all():
                raise ValueError("sample_weight must hold a finite number, 0 or more, for each row")
            kept = weights > 0
            rows, targets, sigma = rows[kept], targets[kept], weights[kept, None] ** -0.5
        # The errors' weighted mean square is in the target's units, with or without sigma.
        total = len(rows) if sigma is None else (sigma**-2).sum()

        def record(history: ng.History) -> None:
            rms, progress = np.sqrt(2 * history.loss / total), 1 - 0.98**history.iterations
            self.history_.append(SimpleNamespace(rms=rms, progress=progress))
            if self.callback:
                self.callback(self.history_[-1])

        try:
            history = ng.fit(
                net, rows, targets, sigma=sigma, iterations=self.iterations, callback=record
            )
        except ng.NotFiniteError as error:
            raise ValueError(f"{error}. Try other --start values") from None
        errors = ng.standard_errors(net, rows, targets, sigma=sigma)
        freedom = len(rows) - int((~np.isnan(errors)).sum())
        chi_square = 2 * history.loss / freedom if sigma is not None and freedom > 0 else None
        if self.relative:
            errors[np.isfinite(errors)] *= np.inf if chi_square is None else chi_square**0.5
        self.stop_reason_, self.reduced_chi_square_ = history.reason, chi_square
        self.parameters_ = [
            *zip(net.weight_names, net.weights.tolist(), errors.tolist(), strict=True)
        ]
        self.correlations_ = ng.correlations(net, rows, targets, sigma)
        pairs = zip(net.inputs, X.columns, strict=True)
        self.matched_ = {end.name: column for end, column in pairs if end.name != column}
        sample = Sample(Examples(rows, targets.reshape(len(rows), -1), sigma=sigma))
        misses = sample.errors(net.predict(sample.X, check=False))
        has_pattern = not sample.is_exact(misses) and sample.has_pattern(misses, len(errors))
        self.notes_ = [_PATTERN] * has_pattern + self._notes(history)
        try:
            ng.record_uncertainty(net, rows, targets, sigma)
            if chi_square:  # New rows will scatter as these did, whatever their sigma claims.
                net.metadata["uncertainty"] |= {"scale": [chi_square**0.5], "freedom": freedom}
        except ValueError as error:
            self.notes_.append(f"The model has no error bars: {error}.")

    def review(self, X: Floats, y: Floats, sigma: Floats | None) -> None:
        """Set ``outliers_``, which stay in the fit. It takes refits, so the folds go without."""
        self.outliers_, grows = misfits(
            self.network_, X, y, np.ones(len(y)) if sigma is None else sigma
        )
        self.notes_ += [_GROWTH] * (grows and sigma is None)

    def _notes(self, history: ng.History) -> list[str]:
        notes = []
        if None in self.start.values():
            notes.append(f"Taken as parameters: {', '.join(self.start)}.")
        if history.abandoned_start and any(value is not None for value in self.start.values()):
            notes.append(
                "The --start values led to no good fit and were abandoned. This one comes from a "
                "search at the scales of the data."
            )
        if history.reason in _WARNINGS:
            notes.append(_WARNINGS[history.reason])
        return notes + [
            f"{name} is held by its bound, so it has no standard error."
            for name, _, error in self.parameters_
            if np.isnan(error)
        ]


def _parameter(name: str, value: float | None, bounds: Bounds) -> ng.Parameter:
    """With no value given, start at 1, or else between the bounds, or on the only one."""
    if value is None:
        low, high = bounds
        ends = [end for end in bounds if end is not None and np.isfinite(end)]
        is_free = (low is None or low < 1) and (high is None or high > 1)
        value = 1.0 if is_free or not ends else float(np.mean(ends))
    return ng.Parameter(value, name, bounds=bounds)
