"""A finished diagram, and its files. The Graphviz inside pygraphviz renders PNG and PDF."""

from __future__ import annotations

import os
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

import graphviz

from netgraph.atomic import write_atomically
from netgraph.visual.diagram.canvas import Canvas
from netgraph.visual.diagram.writers.dot import as_dot
from netgraph.visual.diagram.writers.svg import as_svg
from netgraph.visual.diagram.writers.tikz import as_tikz
from netgraph.visual.layout.continuity import Memory

FORMATS = ("svg", "png", "pdf", "dot", "tex")
_DPI, _MAX_PIXELS, _MAX_SIDE = 144, 25e6, 30_000
_PREVIEW_DPI, _PREVIEW_PIXELS = 96, 2e6  # A notebook stores it beside the SVG.
_RUN_THE_CELL = "Run the cell, or trust the notebook, to see the sharp drawing."
_GRAPHVIZ = threading.Lock()  # It keeps global state.


class Diagram:
    """A picture, which shows itself in Jupyter.

    Attributes
    ----------
    detail : str
        What a node stands for: ``"elements"``, ``"neurons"``, ``"layers"`` or ``"classes"``.

    Examples
    --------
    >>> import netgraph as ng
    >>> ng.draw(ng.from_formula("sin(x)")).svg()[:4]
    '<svg'
    """

    def __init__(
        self, canvas: Canvas, detail: str, id_prefix: str = "", memory: Memory | None = None
    ) -> None:
        self._canvas, self.detail, self._id_prefix, self.memory = canvas, detail, id_prefix, memory
        (left, top), (right, bottom) = canvas.bounds
        self._size = right - left, bottom - top

    @cached_property
    def dot(self) -> graphviz.Digraph:
        """The description, with every position in it. Changes to it show in what is rendered."""
        return as_dot(self._canvas)

    def svg(self) -> str:
        """Return an ``<svg>`` element, fit for a file or for the inside of an HTML page."""
        if "dot" not in vars(self) or self.dot.source == as_dot(self._canvas).source:
            return as_svg(self._canvas, self._id_prefix)  # Only Graphviz knows of changes to `dot`.
        text = self._render("svg").decode()
        text = re.sub(
            r"(<!--.*?-->|<title>.*?</title>)\n", "", text[text.index("<svg") :], flags=re.S
        )
        text = text.replace("&#45;", "-").replace(
            "&#160;", " "
        )  # So that names can be searched for.
        return text.replace('<g id="', f'<g id="{self._id_prefix}')

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write a ``.svg``, ``.png``, ``.pdf``, ``.dot`` or TikZ ``.tex`` file. Return its path.

        A TikZ picture over 5,000 pt long is scaled down to that.
        """
        suffix = Path(path).suffix.lower()[1:]
        if suffix not in FORMATS:
            choices = ", ".join(f".{known}" for known in FORMATS)
            raise ValueError(f"cannot tell the format of {os.fspath(path)!r}; end it in {choices}")
        if suffix == "dot":
            return write_atomically(path, self.dot.source)
        if suffix == "tex":
            return write_atomically(path, as_tikz(self.svg()))
        return write_atomically(path, self.svg() if suffix == "svg" else self._render(suffix))

    def preview(self, caption: str = "") -> bytes:
        """Return a PNG for the screen, with a line of text below the drawing."""
        return self._render("png", _PREVIEW_DPI, _PREVIEW_PIXELS, caption)

    def _render(
        self, format: str, dpi: float = _DPI, pixels: float = _MAX_PIXELS, caption: str = ""
    ) -> bytes:
        import pygraphviz

        with _GRAPHVIZ, _silence():
            graph = pygraphviz.AGraph(string=self.dot.source)
            if caption:
                below = f"{self._size[0] / 2},{-self._size[1] - 14}"
                graph.add_node("caption", label=caption, pos=below, shape="plain", fixedsize=False)
            if format == "png":
                width, height = ((side + 24) / 72 for side in self._size)
                limits = (pixels / (width * height)) ** 0.5, _MAX_SIDE / max(width, height)
                graph.graph_attr.setdefault("dpi", str(min(dpi, *limits)))
            rendered: bytes = graph.draw(format=format, prog="nop2")
            graph.close()
        return rendered

    def _repr_svg_(self) -> str:
        return self.svg()

    def _repr_png_(self) -> bytes:
        # Jupyter takes this only where it refuses the SVG: in a notebook that is not trusted yet.
        return self.preview(_RUN_THE_CELL)

    def __repr__(self) -> str:
        return f"<Diagram of {self.detail}; save it as {', '.join(FORMATS)}>"


@contextmanager
def _silence() -> Iterator[None]:
    """Drop what C libraries write to standard error: fontconfig warns of settings it predates."""
    with Path(os.devnull).open("w") as nowhere:
        saved = os.dup(2)
        os.dup2(nowhere.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(saved, 2)
            os.close(saved)
