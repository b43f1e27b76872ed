"""``netgraph draw``."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import netgraph as ng
from netgraph.arrays import Floats
from netgraph.cli import given, options as shared
from netgraph.cli.options import option
from netgraph.cli.terminal import tell
from netgraph.graph.losses import Loss


def draw(
    model: shared.OptionalModelFile = None,
    formula: Annotated[
        str | None, option(metavar="TEXT", help="Draw this formula instead.")
    ] = None,
    output: Annotated[
        Path,
        option(
            "-o",
            "--output",
            metavar="FILE",
            help=".svg, .png, .pdf, .dot or .tex. Default: network.svg.",
        ),
    ] = Path("network.svg"),
    view: Annotated[
        str, option(metavar="VIEW", help="forward (default), dual or both.")
    ] = "forward",
    detail: Annotated[
        str, option(metavar="LEVEL", help="auto (default), elements, neurons or layers.")
    ] = "auto",
    weights: given.Weights = None,
    values: given.Values = None,
    targets: given.Wanted = None,
    plain: Annotated[bool, option("--no-numbers", help="Write names only.")] = False,
    digits: Annotated[int, option(metavar="N", help="Significant digits. Default: 4.")] = 4,
    highlight: Annotated[
        list[str] | None,
        option(metavar="NAME", help="Light an element, a group or a parameter. Repeat for more."),
    ] = None,
    fold: Annotated[
        list[str] | None, option(metavar="GROUP", help="Show a group as one node. Repeat for more.")
    ] = None,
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
    net = given.network(model, formula, weights)
    if values or targets:
        outputs = net.forward(_one_row(given.inputs(net, values)))
        if targets:
            net.backward(
                Loss.of("squared", len(outputs))(
                    [*outputs], [*_one_row(given.targets(net, targets))]
                )[1]
            )
    numbers = True if values else "weights"
    ng.draw(
        net,
        view,
        detail=detail,
        numbers=False if plain else numbers,
        digits=digits,
        highlight=highlight,
        fold=fold,
    ).save(output)
    tell(f"Wrote {output}")


def _one_row(rows: Floats) -> Floats:
    if len(rows) > 1:
        raise ValueError("a diagram shows one row; write decimals with a point")
    return rows.ravel()
