"""A page that steps through backpropagation on any small network, and trains it."""

from __future__ import annotations

import base64
import html
import math
import os
from importlib.resources import files
from numbers import Real
from pathlib import Path

import jinja2
import numpy as np
from numpy.typing import ArrayLike

from netgraph.arrays import Floats, as_examples, require_finite
from netgraph.atomic import write_atomically
from netgraph.exporters.formats.javascript import javascript_definitions
from netgraph.graph.running.passes import Pass
from netgraph.graph.wiring import Graph
from netgraph.network import Network
from netgraph.visual.diagram.drawing import draw
from netgraph.visual.diagram.rendering import Diagram
from netgraph.visual.lesson.steps import Script
from netgraph.visual.lettering import printable, typeset

MAX_ELEMENTS, MAX_ARCS, MAX_ROWS = 300, 600, 2_000
_USUAL_RATE = 0.1
_RUN_THE_CELL = "Run the cell, or trust the notebook, to step through this lesson."
_SCRIPTS = ("text", "model", "graphs", "plots", "card", "panel", "main")


class Lesson:
    """One HTML page that needs no server and no network. It shows itself in Jupyter.

    Attributes
    ----------
    html : str

    Examples
    --------
    >>> import netgraph as ng
    >>> ng.lesson(ng.from_formula("w*x", parameters={"w": 1}), 2, 4).html[:15]
    '<!DOCTYPE html>'
    """

    def __init__(self, html: str, picture: Diagram | None = None) -> None:
        self.html, self._picture = html, picture

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write the page, and return its path."""
        return write_atomically(path, self.html)

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles, ids and keys apart from the notebook's.
        return (
            f'<iframe srcdoc="{html.escape(self.html)}" sandbox="allow-scripts" title="Lesson" '
            'style="width: 100%; height: 760px; border: 1px solid #c3cad3"></iframe>'
        )

    def _repr_mimebundle_(self, include: object = None, exclude: object = None) -> dict[str, str]:
        # Jupyter takes HTML before a PNG even from a notebook that it does not trust. It then
        # strips the frame, and with it the style that hides the picture.
        png = base64.b64encode(self._picture.preview()).decode() if self._picture else ""
        image = f'<img src="data:image/png;base64,{png}" alt="The network">' if png else ""
        still = (
            "<style>.netgraph-still { display: none }</style>"
            f'<div class="netgraph-still">{image}<p>{_RUN_THE_CELL}</p></div>'
        )
        bundle = {"text/html": self._repr_html_() + still}
        return bundle | {"image/png": png} if png else bundle

    def __repr__(self) -> str:
        return "<Lesson; save it as .html and open that in a browser>"


def lesson(
    net: Network, x: ArrayLike, y: ArrayLike, *, rate: float | None = None, title: str | None = None
) -> Lesson:
    """Make a page that steps through every FAction, the error, every BAction and the update.

    The page starts from the present weights, and the network is left as it is.

    Parameters
    ----------
    net : Network
        With no delays, and at most 300 elements and 600 arcs.
    x, y : array_like
        The inputs and the targets: one row, or up to 2,000.
    rate : float, optional
        The learning rate at the start. The default is 0.1, or less where that would overshoot.
    title : str, optional

    Returns
    -------
    Lesson
        It has ``.html`` and ``.save(path)``, and shows itself in Jupyter.

    Examples
    --------
    >>> import netgraph as ng
    >>> net = ng.from_formula("tanh(w*x + b)", parameters={"w": 0.5, "b": 0})
    >>> "<title>One neuron</title>" in ng.lesson(net, [1], [1], title="One neuron").html
    True
    """
    _require_teachable(net)
    X, Y = _examples(net, x, y)
    if rate is not None and not (isinstance(rate, Real) and 0 < rate < math.inf):
        raise ValueError(f"rate must be a number above zero, not {rate!r}")
    script, pages = Script(net), files(__package__) / "assets"
    data = {
        "inputs": [typeset(element.name) for element in net.inputs],
        "outputs": [typeset(element.name) for element in net.outputs],
        "X": X.tolist(),
        "Y": Y.tolist(),
        "rate": _safe_rate(net, X) if rate is None else float(rate),
        "parameters": net.store.as_list(),
        "steps": script.steps,
        "elements": script.elements,
        "weights": script.weights,
        "error": script.error,
    }
    graphs = {
        view: draw(net, view, detail="elements", numbers=None, legend=False, room=True)
        for view in ("forward", "dual")
    }
    traced = script.javascript()
    template = jinja2.Template((pages / "lesson.html").read_text("utf-8"), autoescape=True)
    return Lesson(
        template.render(
            title=printable(title or "Backpropagation, step by step"),
            data=data,
            graphs={view: diagram.svg() for view, diagram in graphs.items()},
            traced=traced,
            definitions=javascript_definitions(traced.values()),
            style=(pages / "lesson.css").read_text("utf-8"),
            scripts=[(pages / f"{name}.js").read_text("utf-8") for name in _SCRIPTS],
        ),
        graphs["forward"],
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
    if not 1 <= len(X) <= MAX_ROWS:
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
