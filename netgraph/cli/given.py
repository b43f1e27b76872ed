"""A network and its rows, as they are given in options."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Annotated

import numpy as np

import netgraph as ng
from netgraph.arrays import Floats
from netgraph.cli import options as shared
from netgraph.cli.options import option

Weights = Annotated[
    list[str] | None, option("--weight", metavar="NAME=VALUE", help="A weight of the formula.")
]
Values = Annotated[
    list[str] | None, option("--input", metavar="NAME=VALUE", help="The value of an input.")
]
Wanted = Annotated[
    list[str] | None, option("--target", metavar="VALUE", help="The target of each output.")
]


def model_path(text: str) -> Path | None:
    """Return the path that an argument names, or None if it is a formula."""
    return Path(text) if text.endswith(".json") or os.path.isfile(text) else None  # noqa: PTH113


def network(model: Path | None, formula: str | None, weights: list[str] | None) -> ng.Network:
    values = shared.numbers(weights, "--weight")
    if model is None:
        return ng.from_formula(formula or "", parameters=values)
    net = shared.load_network(model)
    for key, value in values.items():
        if key not in net.parameters:
            raise ValueError(f"the model has no parameter {key!r}")
        net.parameters[key].value = value
    return net


def inputs(net: ng.Network, values: list[str] | None) -> Floats:
    given, names = shared.assignments(values, "--input"), [x.name for x in net.inputs]
    if given.keys() != set(names):
        raise ValueError(
            f"give --input NAME=VALUE for each of the inputs: {', '.join(names)}; "
            "in a formula, every name without a --weight is an input"
        )
    return _rows([given[name] for name in names], "--input")


def targets(net: ng.Network, targets: list[str] | None) -> Floats:
    if len(targets or ()) != len(net.outputs):
        raise ValueError(
            f"give one --target for each output: {', '.join(y.name for y in net.outputs)}"
        )
    return _rows(targets or [], "--target")


def _rows(columns: list[str], option_name: str) -> Floats:
    cells = [[shared.number(cell, option_name) for cell in column.split(",")] for column in columns]
    if len({len(column) for column in cells}) > 1:
        raise ValueError(f"every {option_name} must list the same number of values")
    return np.array(cells).T if cells else np.empty((1, 0))
