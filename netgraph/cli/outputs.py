"""``netgraph draw``, ``lesson`` and ``export``: the commands that turn a network into a file."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Annotated

import numpy as np
from typer import Argument

import netgraph as ng
from netgraph.arrays import Floats
from netgraph.cli import options as shared
from netgraph.cli.options import option
from netgraph.cli.terminal import show, tell
from netgraph.losses import squared

Weights = Annotated[
    list[str] | None, option("--weight", metavar="NAME=VALUE", help="A weight of the formula.")
]
Values = Annotated[
    list[str] | None, option("--input", metavar="NAME=VALUE", help="The value of an input.")
]
Wanted = Annotated[
    list[str] | None, option("--target", metavar="VALUE", help="The target of each output.")
]


def draw(
    model: shared.OptionalModelFile = None,
    formula: Annotated[
        str | None, option(metavar="TEXT", help="Draw this formula instead.")
    ] = None,
    output: Annotated[
        Path,
        option(
            "-o", "--output", metavar="FILE", help=".svg, .png, .pdf or .dot. Default: network.svg."
        ),
    ] = Path("network.svg"),
    view: Annotated[
        str, option(metavar="VIEW", help="forward (default), dual or both.")
    ] = "forward",
    detail: Annotated[
        str, option(metavar="LEVEL", help="auto (default), elements, neurons or layers.")
    ] = "auto",
    weights: Weights = None,
    values: Values = None,
    targets: Wanted = None,
    plain: Annotated[bool, option("--no-numbers", help="Write names only.")] = False,
    imports: shared.Imports = None,
) -> None:
    """Draw a network, its dual graph, or both.

    With --input the signals are written in; with --target too, the dual signals and gradients.

    \b
    Examples:
      netgraph draw out/model.json --view both -o model.pdf
      netgraph draw --formula "tanh(w*x + b)" --weight w=0.5 --weight b=0 \\
          --input x=1 --target 1 --view both
    """
    if (model is None) == (formula is None):
        raise ValueError("give either a MODEL or a --formula")
    shared.protect_inputs([output], model)
    net = _network(model, formula, weights)
    if values or targets:
        outputs = net.forward(_one_row(_inputs(net, values)))
        if targets:
            net.backward(squared([*outputs], [*_one_row(_targets(net, targets))])[1])
    numbers = True if values else "weights"
    ng.draw(net, view, detail=detail, numbers=False if plain else numbers).save(output)
    tell(f"Wrote {output}")


def lesson(
    network: Annotated[str, Argument(metavar="FORMULA|MODEL", help="A formula, or a saved model.")],
    output: Annotated[
        Path, option("-o", "--output", metavar="FILE", help="Default: lesson.html.")
    ] = Path("lesson.html"),
    weights: Weights = None,
    values: Values = None,
    targets: Wanted = None,
    data: Annotated[
        str | None, option(metavar="FILE", help="Take the rows from this table.")
    ] = None,
    rate: Annotated[
        float | None, option(metavar="STEP", help="The learning rate to start with.")
    ] = None,
    imports: shared.Imports = None,
) -> None:
    """Write a page that steps through backpropagation on a network.

    For several rows, list their values with commas, or give --data.

    \b
    Examples:
      netgraph lesson "tanh(w*x + b)" --input x=1 --weight w=0.5 --weight b=0 --target 1
      netgraph lesson "w*x" --weight w=1 --input x=1,2,3 --target 2,4,6
      netgraph lesson out/sizes/1.json --data data.csv
    """
    model = Path(network) if network.endswith(".json") or os.path.isfile(network) else None  # noqa: PTH113
    shared.protect_inputs([output], model, data)
    net = _network(model, network, weights)
    if data:
        from netgraph.files.dataset import Columns

        table = shared.read(data)
        X, Y = Columns.of(net, table).examples(table)
    else:
        X, Y = _inputs(net, values), _targets(net, targets)
    ng.lesson(net, X, Y, rate=rate).save(output)
    tell(f"Open {output}")


def export(
    model: shared.ModelFile,
    file: Annotated[
        Path | None, Argument(metavar="[FILE]", help="Ends in .txt, .py, .c, .tex or .onnx.")
    ] = None,
    output: Annotated[
        Path | None, option("-o", "--output", metavar="FILE", help="The same as FILE.")
    ] = None,
    imports: shared.Imports = None,
) -> None:
    """Write a model as a formula, Python, C, LaTeX or ONNX. With no FILE, print the formula.

    \b
    Examples:
      netgraph export out/model.json
      netgraph export out/model.json -o model.c
    """
    from netgraph.exporters.writing import source

    paths = [path for path in (file, output) if path]
    shared.protect_inputs(paths, model)
    net = shared.load_network(model)
    for path in paths:
        ng.export(net, path)
        tell(f"Wrote {path}")
    if not paths:
        show(source(net, ".txt").rstrip())


def _network(model: Path | None, formula: str | None, weights: list[str] | None) -> ng.Network:
    values = shared.numbers(weights, "--weight")
    if model is None:
        return ng.from_formula(formula or "", parameters=values)
    net = shared.load_network(model)
    for key, value in values.items():
        if key not in net.parameters:
            raise ValueError(f"the model has no parameter {key!r}")
        net.parameters[key].value = value
    return net


def _inputs(net: ng.Network, values: list[str] | None) -> Floats:
    given, names = shared.assignments(values, "--input"), [x.name for x in net.inputs]
    if given.keys() != set(names):
        raise ValueError(
            f"give --input NAME=VALUE for each of the inputs: {', '.join(names)}; "
            "in a formula, every name without a --weight is an input"
        )
    return _rows([given[name] for name in names], "--input")


def _targets(net: ng.Network, targets: list[str] | None) -> Floats:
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


def _one_row(rows: Floats) -> Floats:
    if len(rows) > 1:
        raise ValueError("a diagram shows one row; write decimals with a point")
    return rows.ravel()
