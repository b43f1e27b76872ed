"""``netgraph export``."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

from typer import Argument

import netgraph as ng
from netgraph.cli import options as shared
from netgraph.cli.options import option
from netgraph.cli.terminal import show, tell


def export(
    model: shared.ModelFile,
    file: Annotated[
        Path | None, Argument(metavar="[FILE]", help="Ends in .txt, .py, .c, .tex, .onnx or .xlsx.")
    ] = None,
    output: Annotated[
        Path | None, option("-o", "--output", metavar="FILE", help="The same as FILE.")
    ] = None,
    imports: shared.Imports = None,
) -> None:
    """Write a model as a formula, Python, C, LaTeX, ONNX or a workbook.

    With no FILE, print the formula.

    For a model with lags, Python and C also get predict_next, which keeps the lags itself.
    It takes a missing target to be its prediction, and forget_lags begins another series.

    \b
    Examples:
      netgraph export out/model.json
      netgraph export out/model.json -o model.c
      netgraph export out/model.json -o model.xlsx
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
