"""``netgraph workbench``."""

from __future__ import annotations

from typing import Annotated

from typer import Argument

import netgraph as ng
from netgraph.cli import given, options as shared
from netgraph.cli.options import option


def workbench(
    network: Annotated[
        str | None, Argument(metavar="[MODEL|FORMULA]", help="A saved model, or a formula.")
    ] = None,
    weights: given.Weights = None,
    port: Annotated[int, option(metavar="N", help="Default: any that is free.")] = 0,
    no_browser: Annotated[bool, option("--no-browser", help="Only print the address.")] = False,
    imports: shared.Imports = None,
) -> None:
    """Wire a network in the browser, watch its dual graph, and train it.

    Each change is saved in a new file, workbench.json. In a formula with no --weight, the inputs
    are x, x1, x2 and so on, and the other names are weights.

    \b
    Examples:
      netgraph workbench
      netgraph workbench "a*sin(w*x) + b"
      netgraph workbench workbench.json --import my_elements
    """
    from netgraph.visual.workbench.palette import formula_network

    net = None
    if network is not None:
        model = given.model_path(network)
        net = (
            given.network(model, network, weights) if model or weights else formula_network(network)
        )
    ng.workbench(net, port=port, browser=not no_browser)
