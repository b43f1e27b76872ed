"""``netgraph lesson``."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Annotated

from typer import Argument

import netgraph as ng
from netgraph.cli import given, options as shared
from netgraph.cli.options import option
from netgraph.cli.terminal import tell


def lesson(
    network: Annotated[str, Argument(metavar="FORMULA|MODEL", help="A formula, or a saved model.")],
    output: Annotated[
        Path, option("-o", "--output", metavar="FILE", help="Default: lesson.html.")
    ] = Path("lesson.html"),
    weights: given.Weights = None,
    values: given.Values = None,
    targets: given.Wanted = None,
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
    net = given.network(model, network, weights)
    if data:
        from netgraph.tables.model_columns import Columns

        table = shared.read(data)
        X, Y = Columns.of(net, table).examples(table)
    else:
        X, Y = given.inputs(net, values), given.targets(net, targets)
    ng.lesson(net, X, Y, rate=rate).save(output)
    tell(f"Open {output}")
