"""What ``netgraph fit`` trains, and finding a model by its entry point."""

from __future__ import annotations

import ast
import inspect
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from importlib.metadata import entry_points
from typing import Any

import pandas as pd

import netgraph as ng
from netgraph.arrays import Floats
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

    def splitting(self, split: str | None) -> Trainer:
        """Tell a model that judges itself whether the order of the rows matters."""
        accepts = "split" in inspect.signature(self.factory).parameters
        return replace(self, settings={"split": split} | self.settings) if accepts else self

    def fit(self, estimator: Any, X: Floats, Y: Floats, **extras: Any) -> ng.Network:
        accepted = inspect.signature(estimator.fit).parameters
        if "sample_weight" in extras.keys() - accepted.keys():
            raise ValueError(f"the model {self.title!r} takes no weights, so it takes no --sigma")
        inputs = pd.DataFrame(X, columns=self.columns.feature_names)
        targets = pd.DataFrame(Y, columns=self.columns.targets)
        extras = {key: values for key, values in extras.items() if key in accepted}
        estimator.fit(inputs, targets.squeeze(axis=1), **extras)
        if not isinstance(network := getattr(estimator, "network_", None), ng.Network):
            raise ValueError(f"the model {self.title!r} left no Network in its network_")
        return network

    def __call__(self, X: Floats, Y: Floats, **extras: Any) -> ng.Network:
        return self.fit(self.make(), X, Y, **extras)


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


def _literal(text: str) -> Any:
    with suppress(ValueError, SyntaxError, RecursionError, TypeError):
        return ast.literal_eval(text)
    return text
