"""Shapes, wires and text at given places, written as DOT."""

from __future__ import annotations

import math
from collections.abc import Container, Sequence
from itertools import pairwise
from typing import Any

import graphviz

from netgraph.visual.diagram.glyphs import INK, NOTE_SIZE, SYMBOL_SIZE
from netgraph.visual.layout.boxes import Point
from netgraph.visual.lettering import literal

FONT = "Arial,Liberation Sans,sans-serif"
ARROW = 7.5
DOT = 7
POINT = 12  # The depth of a pointed side.
_RADIUS = 7.0
_SHAPES: dict[str, dict[str, str]] = {
    "pill": {"shape": "box", "style": "rounded"},
    "rounded": {"shape": "box", "style": "rounded"},
    "right": {"shape": "cds"},
    "left": {"shape": "cds", "orientation": "180"},
    "slanted": {"shape": "parallelogram"},
    "dot": {"shape": "circle"},
    "stack": {"shape": "box3d"},
}


class Canvas:
    """A DOT graph in which everything has its position. y grows downwards from `origin`."""

    def __init__(self, name: str) -> None:
        self.dot = graphviz.Digraph(
            name,
            graph_attr={
                "layout": "nop2",
                "outputorder": "edgesfirst",
                "pad": "0.15",
                "fontname": FONT,
            },
            node_attr={"fixedsize": "shape", "fontname": FONT, "fontsize": str(SYMBOL_SIZE)},
            edge_attr={"arrowsize": "0.65", "fontname": FONT, "fontsize": str(NOTE_SIZE)},
        )
        self.dot.node_attr.update(color=INK, fontcolor=INK)
        self.origin: Point = (0.0, 0.0)
        self._count = 0

    def at(self, point: Point) -> str:
        x, y = point[0] + self.origin[0], point[1] + self.origin[1]
        return f"{round(x, 1) + 0.0:.10g},{round(-y, 1) + 0.0:.10g}"

    def fresh_id(self) -> str:
        self._count += 1
        return f"mark{self._count}"

    def shape(
        self, id: str, shape: str, centre: Point, size: Point, text: str = "", **look: Any
    ) -> None:
        form = {"shape": shape} | _SHAPES.get(shape, {})
        if form["shape"] == "cds":  # Graphviz leaves some of this shape's height empty.
            size = size[0], size[1] + min(size[1] / 2, POINT)
        styles = ["filled", form.pop("style", ""), look.pop("style", "")]
        self.dot.node(
            id,
            literal(text),
            id=id,
            pos=self.at(centre),
            width=f"{size[0] / 72:.3f}",
            height=f"{size[1] / 72:.3f}",
            style=",".join(filter(None, styles)),
            **form,
            **{key: str(value) for key, value in look.items()},
        )

    def bound(self, top_left: Point, bottom_right: Point) -> None:
        """Make the page reach these corners, even where nothing is drawn."""
        for corner in top_left, bottom_right:
            self.dot.node(self.fresh_id(), "", pos=self.at(corner), shape="plain", style="invis")

    def text(
        self, centre: Point, text: str, colour: str, size: int = NOTE_SIZE, width: float = 0
    ) -> None:
        """Write text about a point. Given a `width`, it starts at the left of that."""
        id, label = self.fresh_id(), literal(text)
        look = {"shape": "plain", "fixedsize": "false"}
        if width:
            label += r"\l"
            look |= {"shape": "none", "width": f"{width / 72:.3f}", "height": "0", "margin": "0"}
        self.dot.node(
            id, label, id=id, pos=self.at(centre), fontcolor=colour, fontsize=str(size), **look
        )

    def frame(self, id: str, corner: Point, size: Point, title: str, **look: str) -> None:
        (x, y), (width, height) = corner, size
        bounds = f"{self.at((x, y + height))},{self.at((x + width, y))}"
        with self.dot.subgraph(name=f"cluster-{id}") as frame:
            frame.attr(id=id, bb=bounds, label=literal(title), lp=self.at((x + width / 2, y + 10)))
            frame.attr(style="rounded,filled", fontsize=str(NOTE_SIZE), **look)

    def wire(
        self, id: str, ends: Sequence[str], curve: Sequence[Point], tip: Point | None, **look: str
    ) -> None:
        """Draw cubic Bézier pieces, and an arrowhead from their end to `tip`."""
        points = [*([f"e,{self.at(tip)}"] if tip else []), *map(self.at, curve)]
        self.dot.edge(*ends, id=id, pos=" ".join(points), dir=None if tip else "none", **look)


def towards(start: Point, end: Point, distance: float) -> Point:
    share = distance / (_length(start, end) or 1)
    return start[0] + share * (end[0] - start[0]), start[1] + share * (end[1] - start[1])


def _length(start: Point, end: Point) -> float:
    dx, dy = end[0] - start[0], end[1] - start[1]
    return math.sqrt(dx * dx + dy * dy)  # Unlike hypot, this is the same on every machine.


def border(shape: str, size: Point, centre: Point, outside: Point) -> Point:
    """Return where the line from a shape's centre to a point leaves the shape."""
    length = _length(centre, outside) or 1
    dx, dy = (2 * abs(b - a) / length / s for a, b, s in zip(centre, outside, size, strict=True))
    square, round_ = max(dx, dy), _length((0, 0), (dx, dy))
    norms = {"circle": round_, "dot": round_, "diamond": dx + dy, "slanted": max(dx * 1.2, dy)}
    norms |= {"ellipse": round_, "trapezium": max(dx * 1.15, dy)}
    norms["octagon"] = max(square, (dx + dy) * 0.71)
    return towards(centre, outside, 1 / (norms.get(shape, square) or 1))


def corners(points: Sequence[Point]) -> list[Point]:
    """Drop the points that lie on a level stretch."""
    kept = [points[0]]
    for point, following in pairwise(points[1:]):
        if max(abs(point[1] - kept[-1][1]), abs(point[1] - following[1])) > 0.35:
            kept.append(point)
    return [*kept, points[-1]]


def bezier(
    points: Sequence[Point], sharp: Container[Point] = (), flowing: bool = False
) -> list[Point]:
    """Round a line's corners, but for the `sharp` ones. If `flowing`, slopes become S-curves."""

    def is_slope(a: Point, b: Point) -> bool:
        return flowing and a[0] != b[0] and a[1] != b[1]

    curve = [points[0]]
    for before, point, after in zip(points, points[1:], [*points[2:], None], strict=False):
        if is_slope(before, point):
            ease = (point[0] - before[0]) * 0.3
            curve += [(before[0] + ease, before[1]), (point[0] - ease, point[1]), point]
        elif after is None or point in sharp or is_slope(point, after):
            curve += [curve[-1], point, point]
        else:
            radius = min(_RADIUS, _length(before, point) / 2, _length(point, after) / 2)
            enter, leave = towards(point, before, radius), towards(point, after, radius)
            bend = [towards(point, before, radius * 0.45), towards(point, after, radius * 0.45)]
            curve += [curve[-1], enter, enter, *bend, leave]
    return curve
