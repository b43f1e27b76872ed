"""``netgraph lesson``."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from typer import Argument

import netgraph as ng
from netgraph.cli import given, options as shared
from netgraph.cli.options import option
from netgraph.cli.terminal import tell


def lesson(
    network: Annotated[str, Argument(metavar="FORMULA|MODEL", help="A formula, or a saved model.")],
    output: Annotated[
        Path | None,
        option(
            "-o",
            "--output",
            metavar="FILE",
            help="Default: lesson.html, worksheet.html or key.html.",
        ),
    ] = None,
    weights: given.Weights = None,
    values: given.Values = None,
    targets: given.Wanted = None,
    data: Annotated[
        str | None, option(metavar="FILE", help="Take the rows from this table.")
    ] = None,
    sheet: shared.Sheet = None,
    rate: Annotated[
        float | None, option(metavar="STEP", help="The learning rate to start with.")
    ] = None,
    loss: Annotated[
        str, option(metavar="NAME", help="squared (the default), cross-entropy or huber.")
    ] = "squared",
    worksheet: Annotated[
        bool, option("--worksheet", help="Write a page to print, with blanks to fill in.")
    ] = False,
    answers: Annotated[bool, option("--answers", help="Write the worksheet's key.")] = False,
    imports: shared.Imports = None,
) -> None:
    """Write a page that steps through backpropagation on a network.

    For several rows, list their values with commas, or give --data. With delays, the rows are time
    steps, and a step with no target is left empty: --target ,,1. With no --target at all, the page
    differentiates the output itself. With cross-entropy, one --target may list the rows' classes.

    In --data, a last column of class names is the target. Classes go to the outputs by name, or
    else in sorted order; one output serves for two.

    \b
    Examples:
      netgraph lesson "tanh(w*x + b)" --input x=1 --weight w=0.5 --weight b=0 --target 1
      netgraph lesson "w*x" --weight w=1 --input x=1,2,3 --target 2,4,6
      netgraph lesson "(a + b)*c" --input a=1 --input b=2 --input c=-3 --worksheet
      netgraph lesson out/sizes/1.json --data data.csv
    """
    output = output or Path(
        "key.html" if answers else "worksheet.html" if worksheet else "lesson.html"
    )
    model = Path(network) if network.endswith(".json") or os.path.isfile(network) else None  # noqa: PTH113
    shared.protect_inputs([output], model, data)
    net = given.network(model, network, weights)
    if data:
        X, Y = _rows(net, data, sheet)
    else:
        X, Y = given.inputs(net, values), _targets(net, targets, loss)
    page = ng.lesson(net, X, Y, loss, rate=rate)
    (page.worksheet(answers) if worksheet or answers else page).save(output)
    tell(f"Open {output}")


def _rows(net: ng.Network, data: str, sheet: str | None) -> tuple[Any, Any]:
    """Read a table. One that holds nothing but the inputs has no targets."""
    from netgraph.tables.model_columns import Columns

    table = shared.read(data, sheet=sheet)
    columns = Columns.of(net, table)
    if table.shape[1] == len(columns.inputs) and not columns.lags:
        return columns.features(table), None
    if classes := _class_column(net, table, columns):
        X = columns.features(table.drop(columns=classes))
        Y = _classes(net, table, classes)
        if not net.delays:
            complete = ~np.isnan(np.hstack([X, Y])).any(axis=1)
            return X[complete], Y[complete]
    elif not net.delays:
        return columns.examples(table)
    else:
        X, Y = columns.features(table), columns.measured(table)
    # Leaving out a step that has no target would change all the later ones.
    return X, np.ma.masked_invalid(Y)


def _class_column(net: ng.Network, table: Any, columns: Any) -> str | None:
    """Find the column of class names, for a network that has not saved what its targets are."""
    texts = [name for name in table.select_dtypes(exclude="number") if name not in columns.inputs]
    named = [name for name in texts if name in columns.targets]
    last = [name for name in texts if name == table.columns[-1]]
    found = named or ([] if {*columns.targets} <= {*table} else last)
    return found[0] if found and "columns" not in net.metadata else None


def _classes(net: ng.Network, table: Any, name: str) -> Any:
    """Give each class an output, by name or else in sorted order. One output serves for two."""
    from netgraph.tables.columns import filled, listed
    from netgraph.tables.meanings import Meaning

    outputs, labels = [y.name for y in net.outputs], sorted(filled(table[name]).dropna().unique())
    meaning = Meaning(labels=outputs if outputs[1:] and {*labels} <= {*outputs} else labels)
    if len(meaning.labels) != max(len(outputs), 2):
        raise ValueError(
            f"column {name!r} has the classes {listed(labels)}, but the network has "
            f"{len(outputs)} output(s); give it one for each class, or one for two classes"
        )
    tell(f"The class in {name!r} is {meaning}.")
    return meaning.spread(meaning.numbers(table[name]))[:, -len(outputs) :]


def _targets(net: ng.Network, targets: list[str] | None, loss: str) -> Any:
    if not targets:
        return None
    columns, names = [text.split(",") for text in targets], [y.name for y in net.outputs]
    if loss == "cross-entropy" and len(columns) == 1 < len(names):
        classes = [
            names.index(cell) if cell in names else shared.number(cell or "0", "--target")
            for cell in columns[0]
        ]
        return np.ma.array(classes, mask=[not cell for cell in columns[0]])
    Y = given.targets(net, [",".join(cell or "0" for cell in column) for column in columns])
    return np.ma.array(Y, mask=np.array(columns).T == "")
