"""A page that steps through backpropagation on any small network, and trains it."""

from __future__ import annotations

import base64
import html
import os
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from importlib.resources import files
from pathlib import Path

import jinja2
from numpy.typing import ArrayLike

from netgraph.atomic import write_atomically
from netgraph.graph.losses import LossLike
from netgraph.network import Network
from netgraph.visual.diagram.rendering import Diagram
from netgraph.visual.lesson.bundle import bundle_of, starting_rate
from netgraph.visual.lesson.pictures import pair_of
from netgraph.visual.lesson.problem import MAX_ROWS, Problem
from netgraph.visual.lesson.worksheet.sheet import sheet
from netgraph.visual.lettering import printable

_RUN_THE_CELL = "Run the cell, or trust the notebook, to see the whole page."
_ASSETS = files(__package__) / "assets"


def _asset(name: str) -> str:
    return (_ASSETS / name).read_text("utf-8")


# What a page needs in order to call mountLesson. The scripts only define, so any order will do.
STYLE, BODY = _asset("lesson.css"), _asset("body.html")
SCRIPTS = tuple(map(_asset, sorted(f.name for f in _ASSETS.iterdir() if f.name.endswith(".js"))))


class Page:
    """One HTML file that needs no server and no network. It shows itself in Jupyter."""

    def __init__(self, html: str, picture: Diagram | None = None) -> None:
        self.html, self._picture = html, picture

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write the page, and return its path."""
        return write_atomically(path, self.html)

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles, ids and keys apart from the notebook's.
        return (
            f'<iframe srcdoc="{html.escape(self.html)}" sandbox="allow-scripts" '
            f'title="{type(self).__name__}" '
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
        return f"<{type(self).__name__}; save it as .html and open that in a browser>"


class Worksheet(Page):
    """A lesson to print, or its key. It has ``.html`` and ``.save(path)``."""


class Lesson(Page):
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

    def __init__(self, html: str, picture: Diagram, sheet: Callable[[bool], str]) -> None:
        super().__init__(html, picture)
        self._sheet = sheet

    def worksheet(self, answers: bool = False) -> Worksheet:
        """Return a page to print, with a blank for each number of the pass on the first row.

        With `answers` it is the key. Without them, the file holds none. The sheet asks for four
        digits, or more where rounding would move a result by over 0.5%. The key is worked with that
        rounding, so correct work matches it.

        Examples
        --------
        >>> import netgraph as ng
        >>> lesson = ng.lesson(ng.from_formula("w*x", parameters={"w": 1.5}), 2.5, 4)
        >>> "3.75" in lesson.worksheet().html, "3.75" in lesson.worksheet(answers=True).html
        (False, True)
        """
        return Worksheet(self._sheet(answers), self._picture)


def lesson(
    net: Network,
    x: ArrayLike,
    y: ArrayLike | None = None,
    loss: LossLike = "squared",
    *,
    rate: float | None = None,
    title: str | None = None,
) -> Lesson:
    """Make a page that steps through every FAction, the error, every BAction and the update.

    The page starts from the present weights, and the network is left as it is.

    Parameters
    ----------
    net : Network
        With at most 300 elements and 600 arcs. One with delays is unrolled, and counts so.
    x, y : array_like
        The inputs and the targets: one row, or up to 2,000. With delays the rows are time steps,
        and there may be many sequences of one length. With no targets, the page differentiates
        the output itself: the sum of several, and the last step's in a sequence.
    loss : str or callable
        As in `netgraph.fit`. With cross-entropy, a single output is the logit of class 1.
    rate : float, optional
        The learning rate at the start. The default is 0.1, or less where that would overshoot.
    title : str, optional

    Returns
    -------
    Lesson
        It has ``.html``, ``.save(path)`` and ``.worksheet()``, and shows itself in Jupyter.

    Examples
    --------
    >>> import netgraph as ng
    >>> net = ng.from_formula("tanh(w*x + b)", parameters={"w": 0.5, "b": 0})
    >>> "<title>One neuron</title>" in ng.lesson(net, [1], [1], title="One neuron").html
    True
    """
    problem = Problem.read(net, x, y, loss)
    if not len(problem.X):
        raise ValueError(f"a lesson takes 1 to {MAX_ROWS:,} rows, not 0")
    rate = starting_rate(problem, rate)
    title = printable(title or "Backpropagation, step by step")
    pair = pair_of(problem.net)
    page = jinja2.Template(_asset("lesson.html"), autoescape=True).render(
        title=title,
        style=STYLE,
        body=BODY,
        scripts=SCRIPTS,
        **bundle_of(problem, rate, drawn=pair),
    )
    as_now = replace(problem, net=problem.net.copy())  # The worksheet may be made after training.
    return Lesson(page, pair[0], partial(sheet, as_now, rate, title))
