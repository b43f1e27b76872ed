"""All that the page needs to know of one network and its rows."""

from __future__ import annotations

import math
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from netgraph.arrays import Floats, as_examples, require_finite
from netgraph.exporters.formats.javascript import javascript_definitions
from netgraph.graph.running.passes import Pass
from netgraph.graph.wiring import Graph
from netgraph.network import Network
from netgraph.visual.lesson.pictures import pictures
from netgraph.visual.lesson.steps import Script
from netgraph.visual.lettering import typeset

MAX_ELEMENTS, MAX_ARCS, MAX_ROWS = 300, 600, 2_000
_USUAL_RATE = 0.1


def bundle(
    net: Network,
    x: ArrayLike,
    y: ArrayLike,
    *,
    rate: float | None = None,
    unseen: tuple[ArrayLike, ArrayLike] | None = None,
) -> dict[str, Any]:
    """Return what the page's ``mountLesson`` takes, as JSON values. There may be no rows.

    ``data`` has the rows and the steps, ``graphs`` the two pictures, and ``program`` the source of
    one JavaScript expression, whose value does the network's arithmetic. The ``unseen`` inputs and
    targets are scored, but not trained on.
    """
    _require_teachable(net)
    X, Y = _examples(net, x, y)
    if rate is not None and not (isinstance(rate, Real) and 0 < rate < math.inf):
        raise ValueError(f"rate must be a number above zero, not {rate!r}")
    script = Script(net)
    data = {
        "inputs": [typeset(element.name) for element in net.inputs],
        "outputs": [typeset(element.name) for element in net.outputs],
        **_rows(X, Y),
        "unseen": None if unseen is None else _rows(*_examples(net, *unseen)),
        "rate": _safe_rate(net, X) if rate is None else float(rate),
        "parameters": net.store.as_list(),
        "steps": script.steps,
        "elements": script.elements,
        "weights": script.weights,
        "error": script.error,
    }
    return {"data": data, "graphs": pictures(net), "program": _program(script.javascript())}


def _rows(X: Floats, Y: Floats) -> dict[str, list[list[float]]]:
    return {"X": X.tolist(), "Y": Y.tolist()}


def _program(functions: dict[str, str]) -> str:
    entries = "".join(f"{name}: {source},\n" for name, source in functions.items())
    return (
        f"(() => {{\n{javascript_definitions(functions.values())}\nreturn {{\n{entries}}};\n}})()"
    )


def _require_teachable(net: Graph) -> None:
    if not isinstance(net, Graph):
        hint = "; pass its network_" if hasattr(net, "network_") else ""
        raise TypeError(f"lesson takes a Network, not {type(net).__name__}{hint}")
    net.require_outputs()
    if net.delays:
        raise ValueError(
            f"a lesson follows one row, so it cannot show the delay {net.delays[0].name!r}; "
            "use ng.draw(net, 'both'), and net.backward with `advanced` to go back in time"
        )
    arcs = sum(len(element.Prev) for element in net)
    if len(net) > MAX_ELEMENTS or arcs > MAX_ARCS:
        raise ValueError(
            f"the network has {len(net):,} elements and {arcs:,} arcs, and a lesson's limits are "
            f"{MAX_ELEMENTS} and {MAX_ARCS}; teach with a smaller one, or use ng.draw"
        )


def _examples(net: Graph, x: ArrayLike, y: ArrayLike) -> tuple[Floats, Floats]:
    x, y = (np.atleast_1d(data) if np.isscalar(data) else data for data in (x, y))
    X, Y = as_examples(x, y, net.inputs, net.outputs, whole_rows=True)
    if len(X) > MAX_ROWS:
        raise ValueError(f"a lesson takes 1 to {MAX_ROWS:,} rows, not {len(X):,}; pass a sample")
    require_finite(X, "x")
    require_finite(Y, "y")
    return X.astype(float), Y.astype(float)


def _safe_rate(net: Graph, X: Floats) -> float:
    """Return a round rate at which, to first order, a step on one row does not pass its target."""
    values, steepest = net.store.as_list(), 0.0
    for row in X[:: len(X) // 50 + 1].tolist():
        walk = Pass(net, values + row, stand_ins=True)
        slopes = [walk.backward(seed).parameters for seed in np.eye(len(net.outputs)).tolist()]
        norm = math.hypot(*np.array(slopes)[:, net.weight_slots].flat)
        steepest = max(steepest, norm * norm) if norm < 1e100 else steepest
    # Behind an output scaling the error is in the user's units, where 0.1 has no meaning.
    if steepest < 1e-200 or (steepest * _USUAL_RATE <= 1 and not net.is_scaled):
        return _USUAL_RATE
    digit, exponent = f"{1 / steepest:.6e}".split("e")
    return float(f"{max(d for d in (1, 2, 5) if d <= float(digit))}e{exponent}")
