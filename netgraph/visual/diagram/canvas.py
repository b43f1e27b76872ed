"""Shapes, wires and text at given places: the one description from which every format comes."""

from __future__ import annotations

import math
from collections.abc import Container, Sequence
from itertools import pairwise
from typing import NamedTuple

from netgraph.visual.diagram.glyphs import INK, MUTED, NOTE_SIZE, SYMBOL_SIZE
from netgraph.visual.layout.boxes import Point

FONT = "Arial,Liberation Sans,sans-serif"
PAD = 10.8  # Around the page.
ARROW = 7.5
DOT = 7
POINT = 12  # The depth of a pointed side.
_RADIUS = 7.0


class Text(NamedTuple):
    id: str
    centre: Point
    text: str
    colour: str
    size: int = NOTE_SIZE
    width: float = 0  # Given one, the text starts at the left of that.


class Shape(NamedTuple):
    id: str
    form: str
    centre: Point
    size: Point
    text: str
    caption: Text | None
    look: dict[str, str]  # Here and below, by the names of Graphviz's attributes.


class Frame(NamedTuple):
    id: str
    top_left: Point
    bottom_right: Point
    title: Text
    look: dict[str, str]


class Curve(NamedTuple):
    id: str
    ends: Sequence[str]
    points: list[Point]
    tip: Point | None
    note: Text | None
    look: dict[str, str]


class Canvas:
    """Frames, then curves over them, then shapes and text. y grows downwards from `origin`."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.frames: list[Frame] = []
        self.curves: list[Curve] = []
        self.marks: list[Shape | Text] = []
        self.bounds: Sequence[Point] = ()  # The page's top left and bottom right.
        self.origin: Point = (0.0, 0.0)
        self._count = 0

    def at(self, point: Point) -> Point:
        return round(point[0] + self.origin[0], 1), round(point[1] + self.origin[1], 1)

    def fresh_id(self) -> str:
        self._count += 1
        return f"mark{self._count}"

    def shape(
        self,
        id: str,
        shape: str,
        centre: Point,
        size: Point,
        text: str = "",
        caption: tuple[Point, str] | None = None,
        /,
        **look: object,
    ) -> None:
        above = Text(id, self.at(caption[0]), caption[1], INK, SYMBOL_SIZE) if caption else None
        settings = {key: str(value) for key, value in look.items()}
        self.marks.append(Shape(id, shape, self.at(centre), size, text, above, settings))

    def text(
        self, centre: Point, text: str, colour: str, size: int = NOTE_SIZE, width: float = 0
    ) -> None:
        self.marks.append(Text(self.fresh_id(), self.at(centre), text, colour, size, width))

    def frame(self, id: str, corner: Point, size: Point, title: str, **look: str) -> None:
        (x, y), (width, height) = corner, size
        heading = Text(id, self.at((x + width / 2, y + 10)), title, MUTED)
        far = self.at((x + width, y + height))
        self.frames.append(Frame(id, self.at(corner), far, heading, look))

    def wire(
        self,
        id: str,
        ends: Sequence[str],
        curve: Sequence[Point],
        tip: Point | None,
        note: tuple[Point, str, str] | None = None,
        /,
        **look: str,
    ) -> None:
        """Draw cubic Bézier pieces, and an arrowhead from their end to `tip`."""
        beside = Text(id, self.at(note[0]), *note[1:]) if note else None
        points = [*map(self.at, curve)]
        self.curves.append(Curve(id, ends, points, self.at(tip) if tip else None, beside, look))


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
