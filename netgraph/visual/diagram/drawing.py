"""Drawing a network beside its dual."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from functools import partial
from numbers import Integral
from operator import le
from typing import Any

from netgraph.elements.group import Group
from netgraph.network import Network
from netgraph.visual.diagram.canvas import Canvas
from netgraph.visual.diagram.folding import Sketch, as_elements, as_neurons
from netgraph.visual.diagram.glyphs import INK
from netgraph.visual.diagram.layering import as_layers
from netgraph.visual.diagram.legend import Legend
from netgraph.visual.diagram.panel import WIRE, Panel
from netgraph.visual.diagram.picking import Groups, Parts, folded, highlighted
from netgraph.visual.diagram.rendering import Diagram
from netgraph.visual.layout.continuity import Memory
from netgraph.visual.layout.placement import TooLargeError
from netgraph.visual.lettering import DIGITS, printable, text_width

VIEWS = ("forward", "dual", "both")
DETAILS = ("auto", "elements", "neurons", "layers")
NUMBERS = ("weights", "signals", "duals", "gradients", "gains", "shares")
_BACKWARD = {"duals", "gradients", "shares"}  # These come from the backward pass.
_MOST_DIGITS = 17  # They tell any two floats apart.

MAX_NODES, MAX_ARCS = 1_000, 4_000  # Past these, a forced detail is refused.
_READABLE = {"elements": (80, 160), "neurons": (200, 250)}  # Past these, "auto" folds further.
_READABLE_SIZE = {"elements": (2_200, 1_100), "neurons": (2_600, 2_400)}  # In points.
_HEADINGS = {"forward": "Forward graph", "dual": "Dual graph"}
_HEADING, _TITLE, _GAP = 26, 32, 30


def draw(
    net: Network,
    view: str = "forward",
    *,
    detail: str = "auto",
    numbers: bool | str | Iterable[str] | None = "weights",
    digits: int = DIGITS,
    highlight: Parts = None,
    fold: Groups = None,
    legend: bool = True,
    title: str | None = None,
    room: bool = False,
    id_prefix: str = "",
) -> Diagram:
    """Draw a network, its dual graph, or both. The two have the same positions.

    Parameters
    ----------
    net : Network
    view : {"forward", "dual", "both"}
    detail : {"auto", "elements", "neurons", "layers"}
        What a node stands for. ``"auto"`` takes the finest that stays readable, by its counts and
        its size on the page. It shows a gain, a softmax and a column's scaling as one node each.
        Over 1,000 nodes or 4,000 arcs are refused, as are wires through over 30,000 columns in all.
    numbers : bool, str or list of str
        Any of ``"weights"``, ``"signals"``, ``"duals"``, ``"gradients"``, ``"gains"`` and
        ``"shares"``. All but the first come from the latest ``net.forward`` and ``net.backward``,
        while those are current. True shows all that there are.
    digits : int
        The significant digits of each number.
    highlight : element, group, parameter, name, or a list of them
        What to light up, with the arcs between.
    fold : group, name, or a list of them
        Groups to show as one node each. The rest stays at its detail.
    legend : bool
    title : str, optional
    room : bool
        Leave a clear line above and below each node, for a page to write in.
    id_prefix : str
        Put before every id in the SVG, so that one page can hold several diagrams.

    Returns
    -------
    Diagram
        It has ``.dot``, ``.svg()`` and ``.save(path)``, and shows itself in Jupyter.

    Notes
    -----
    Names appear as typed, up to 200 characters, but ``x1`` is x₁, and ``h.w1`` is w₁ in the box h.
    The same network gives the same DOT text on every machine.

    In the SVG, element ``i`` of ``net.elements`` has the id ``{id_prefix}{view}-e{i}``, and the arc
    from its source ``k`` has ``{id_prefix}{view}-a{i}-{k}``. Here ``view`` is ``forward`` or
    ``dual``. A folded group has the number of its first element, after ``n`` for a neuron or else
    ``l``. A highlight has the id of its node or arc, with ``halo-`` before the view.

    Examples
    --------
    >>> import netgraph as ng
    >>> net = ng.from_formula("tanh(w*x)", parameters={"w": 0.5})
    >>> svg = draw(net, "both").svg()
    >>> "w = 0.5" in svg, "tanh′" in svg
    (True, True)
    """
    _require_choice("view", view, VIEWS)
    options: dict[str, Any] = {"digits": digits, "highlight": highlight, "fold": fold, "room": room}
    panel = _arranged(net, view, Memory(), detail=detail, numbers=numbers, **options)
    return _page(panel, list(WIRE) if view == "both" else [view], legend, title, id_prefix)


def draw_pair(
    net: Network,
    previous: Diagram | None = None,
    *,
    legend: bool = True,
    title: str | None = None,
    id_prefix: str = "",
    **options: Any,
) -> tuple[Diagram, Diagram]:
    """Draw a network and its dual graph as two diagrams, from one layout.

    `previous` is a diagram from before an edit. Elements that it shows, known by their names, keep
    their order, and their heights where there is room. The options are those of `draw`.
    """
    panel = _arranged(net, "both", (previous and previous.memory) or Memory(), **options)
    forward, dual = (_page(panel, [view], legend, title, id_prefix) for view in WIRE)
    return forward, dual


def _arranged(
    net: Network,
    view: str,
    memory: Memory,
    *,
    detail: str = "auto",
    numbers: bool | str | Iterable[str] | None = "weights",
    digits: int = DIGITS,
    highlight: Parts = None,
    fold: Groups = None,
    room: bool = False,
) -> Panel:
    if not isinstance(net, Network):
        hint = "; pass its network_" if hasattr(net, "network_") else ""
        raise TypeError(f"draw takes a Network, not {type(net).__name__}{hint}")
    _require_choice("detail", detail, DETAILS)
    if isinstance(digits, bool) or not (
        isinstance(digits, Integral) and 0 < digits <= _MOST_DIGITS
    ):
        raise ValueError(f"digits must be a whole number from 1 to {_MOST_DIGITS}, not {digits!r}")
    asked = _numbers(net, numbers)
    shown = {"forward": asked, "dual": asked}
    if view == "both":
        shown = {"forward": asked - _BACKWARD, "dual": asked - {"signals"}}
    lit = highlighted(net, highlight)
    place = partial(Panel, net, numbers=shown, room=room, digits=digits, lit=lit, memory=memory)
    return _finest(net, detail, folded(net, fold), place)


def _page(
    panel: Panel, views: Sequence[str], legend: bool, title: str | None, id_prefix: str
) -> Diagram:
    if not re.fullmatch(r"[\w-]*", id_prefix):
        raise ValueError(f"id_prefix may hold only letters, digits, _ and -, not {id_prefix!r}")
    legends = {side: Legend(panel, side) for side in WIRE if legend}
    both = len(views) > 1
    canvas = Canvas("network")
    width = max([panel.size[0], *(key.width for key in legends.values())])
    beside = both and panel.size[1] > 0.7 * width
    whole = 2 * width + _GAP if beside else width
    x = y = bottom = 0.0
    if title:
        title = printable(title)
        canvas.text((whole / 2, 10), title, INK, 17)
        whole, y = max(whole, text_width(title, 17)), _TITLE
    for shown_view in views:
        top = y
        if both:
            canvas.origin = x, top
            canvas.text((width / 2, 9), _HEADINGS[shown_view], WIRE[shown_view], 14)
            top += _HEADING
        canvas.origin = x + round((width - panel.size[0]) / 2), top
        panel.paint(canvas, shown_view)
        bottom = top + panel.size[1]
        if key := legends.get(shown_view):
            canvas.origin = x, bottom + 14
            key.paint(canvas, ((width - key.width) / 2, 0))
            bottom += 14 + key.height
        x, y = (x + width + _GAP, y) if beside else (x, bottom + _GAP - 10)
    middle = width + _GAP / 2 if beside else width / 2
    canvas.bounds = (middle - whole / 2, 0), (middle + whole / 2, round(bottom, 1))
    return Diagram(canvas, panel.sketch.detail, id_prefix, panel.memory)


def _require_choice(option: str, value: object, choices: Collection[str]) -> None:
    if value not in choices:
        raise ValueError(f"unknown {option} {value!r}; choose from {', '.join(choices)}")


def _numbers(net: Network, numbers: bool | str | Iterable[str] | None) -> set[str]:
    missing = {}
    if "backward" not in net.current_walks:
        missing = dict.fromkeys(_BACKWARD, "net.forward(x), then net.backward(errors)")
    if "forward" not in net.current_walks:
        missing["signals"] = missing["gains"] = "net.forward(x)"
    if numbers is True:
        return set(NUMBERS) - set(missing)
    asked = [numbers] if isinstance(numbers, str) else list(numbers or ())
    for name in asked:
        _require_choice("numbers", name, NUMBERS)
        if name in missing:
            raise ValueError(
                f"there are no {name} for the present weights and row; first call {missing[name]}"
            )
    return set(asked)


def _finest(net: Network, detail: str, fold: set[Group], place: Callable[[Sketch], Panel]) -> Panel:
    def within(sketch: Sketch, nodes: int, arcs: int) -> Panel:
        if len(sketch.units) > nodes or len(sketch.links) > arcs:
            raise TooLargeError(
                f"it has {len(sketch.units):,} nodes and {len(sketch.links):,} arcs, "
                f"and the limits are {nodes:,} and {arcs:,}"
            )
        return place(sketch)

    if detail in ("elements", "neurons"):
        sketch = as_elements(net, False, fold) if detail == "elements" else as_neurons(net, fold)
        try:
            return within(sketch, MAX_NODES, MAX_ARCS)
        except TooLargeError as error:
            advice = f"is too large for detail={detail!r}: {error}; detail='auto' folds it"
            raise TooLargeError(f"the network {advice}") from None
    neurons = as_neurons(net, fold)
    for sketch in (as_elements(net, True, fold), neurons) if detail == "auto" else ():
        with suppress(TooLargeError):
            panel = within(sketch, *_READABLE[sketch.detail])
            if all(map(le, panel.size, _READABLE_SIZE[sketch.detail])):
                return panel
    return place(as_layers(net, neurons))
