"""Choosing what ``netgraph fit`` trains: a model from an entry point, or the user's formula."""

from __future__ import annotations

import ast
import inspect
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import entry_points
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd

import netgraph as ng
from netgraph.arrays import Floats
from netgraph.builders.syntax import Syntax
from netgraph.tables.model_columns import Columns

# The constructor arguments that each option may stand for.
_ARGUMENTS = {"neurons": ("max_neurons", "pairs")}


@dataclass(frozen=True)
class Trainer:
    """Makes and fits estimators: objects with ``fit(X, y)`` and then a ``network_``."""

    title: str
    factory: Callable[..., Any]
    settings: dict[str, Any]
    columns: Columns

    def make(self, callback: Callable[[Any], None] | None = None) -> Any:
        takes_callback = "callback" in inspect.signature(self.factory).parameters
        return self.factory(**self.settings, **{"callback": callback} if takes_callback else {})

    def fit(self, estimator: Any, X: Floats, Y: Floats) -> ng.Network:
        targets = pd.DataFrame(Y, columns=self.columns.targets)
        estimator.fit(pd.DataFrame(X, columns=self.columns.feature_names), targets.squeeze(axis=1))
        if not isinstance(network := getattr(estimator, "network_", None), ng.Network):
            raise ValueError(f"the model {self.title!r} left no Network in its network_")
        return network

    def __call__(self, X: Floats, Y: Floats) -> ng.Network:
        return self.fit(self.make(), X, Y)


def model_trainer(
    name: str, columns: Columns, seed: int, options: dict[str, Any], extra: dict[str, str]
) -> Trainer:
    """Find a model by its entry point, and hand it the options that were given."""
    models = entry_points(group="netgraph.models")
    if name not in models.names:
        raise ValueError(f"unknown model {name!r}; choose from {', '.join(sorted(models.names))}")
    factory = models[name].load()
    accepted = dict(inspect.signature(factory).parameters)
    accepted.pop("callback", None)
    settings: dict[str, Any] = {"random_state": seed} if "random_state" in accepted else {}
    for key, value in (options | {k: _literal(v) for k, v in extra.items()}).items():
        if value is None:
            continue
        argument = next((a for a in _ARGUMENTS.get(key, (key,)) if a in accepted), None)
        if argument is None:
            raise ValueError(f"{name} has no setting {key!r}; it has {', '.join(accepted)}")
        if key == "functions" and isinstance(value, str) and accepted[key].default is None:
            value = [function.strip() for function in value.split(",")]
        settings[argument] = value
    return Trainer(name, factory, settings, columns)


def formula_trainer(
    text: str,
    start: dict[str, float],
    iterations: int | None,
    table: pd.DataFrame,
    targets: list[str] | None,
    inputs: list[str] | None,
    lags: int,
) -> Trainer:
    """Match a formula's variables to columns: by name, or else in the order of the inputs."""
    variables = [
        v for v in Syntax(text).variables() if v not in start and (v != "pi" or v in table)
    ]
    by_name = not lags and not inputs and all(variable in table for variable in variables)
    columns = Columns.choose(table, targets, variables if by_name else inputs, lags)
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


def _literal(text: str) -> Any:
    with suppress(ValueError, SyntaxError, RecursionError, TypeError):
        return ast.literal_eval(text)
    return text
