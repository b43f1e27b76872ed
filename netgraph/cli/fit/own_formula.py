"""Fitting the user's own formula in ``netgraph fit``."""

from __future__ import annotations

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd

import netgraph as ng
from netgraph.builders.syntax import Syntax
from netgraph.cli.fit.trainers import Trainer
from netgraph.tables.model_columns import Columns


def formula_trainer(
    text: str,
    start: dict[str, float],
    iterations: int | None,
    table: pd.DataFrame,
    targets: list[str] | None,
    inputs: list[str] | None,
    lags: int,
    present: bool = False,
) -> Trainer:
    """Match a formula's variables to columns: by name, or else in the order of the inputs."""
    variables = [
        v for v in Syntax(text).variables() if v not in start and (v != "pi" or v in table)
    ]
    by_name = not lags and not inputs and all(variable in table for variable in variables)
    columns = Columns.choose(table, targets, variables if by_name else inputs, lags, present)
    names = columns.feature_names
    if not set(variables) <= set(names):
        is_clear = inputs or len(names) == 1 or not columns.named
        if not is_clear or len(variables) != len(names) or set(variables) & set(names):
            unknown = next(variable for variable in variables if variable not in names)
            raise ValueError(
                f"the formula's {unknown!r} is not among the inputs ({', '.join(names)}); "
                f"if it is a parameter, give --start {unknown}=VALUE"
            )
        names = variables
    if len(columns.targets) > 1:
        raise ValueError("a formula has one result, so give one --target")
    output = None if columns.targets[0] in (*names, *start) else columns.targets[0]
    settings = {
        "text": text,
        "inputs": names,
        "start": start,
        "output": output,
        "iterations": iterations,
    }
    return Trainer("formula", FormulaEstimator, settings, columns)


class FormulaEstimator:
    def __init__(
        self,
        text: str,
        inputs: list[str],
        start: dict[str, float],
        output: str | None,
        iterations: int | None,
        callback: Callable[[Any], None] | None = None,
    ) -> None:
        self.network_ = ng.from_formula(text, inputs, start, output)
        self.iterations, self.callback = iterations, callback
        self.history_: list[Any] = []

    def fit(self, X: pd.DataFrame, y: pd.Series) -> None:
        def record(history: ng.History) -> None:
            rms, progress = np.sqrt(2 * history.loss / len(y)), 1 - 0.98**history.iterations
            self.history_.append(SimpleNamespace(rms=rms, progress=progress))
            if self.callback:
                self.callback(self.history_[-1])

        try:
            history = ng.fit(
                self.network_, X.to_numpy(), y, iterations=self.iterations, callback=record
            )
        except ng.NotFiniteError as error:
            raise ValueError(f"{error}. Try other --start values") from None
        self.stop_reason_ = history.reason
        if history.reason == "stalled":
            self.notes_ = [
                "The result does not respond to some parameter. Try other --start values."
            ]
