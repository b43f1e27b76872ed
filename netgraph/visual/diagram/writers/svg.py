"""A canvas as SVG, with the shapes, ids and classes that Graphviz gives its DOT, but far sooner."""

from __future__ import annotations

from collections.abc import Iterable
from html import escape

from netgraph.visual.diagram.canvas import (
    FONT,
    PAD,
    POINT,
    Canvas,
    Curve,
    Frame,
    Shape,
    Text,
    towards,
)
from netgraph.visual.diagram.glyphs import INK, SYMBOL_SIZE
from netgraph.visual.layout.boxes import Point

_BASELINE, _LEADING = 0.325, 1.27  # In font sizes: below a line's middle, and from line to line.
_ROUNDING = 12
_POLYGONS: dict[str, list[Point]] = {  # In half widths and half heights.
    "box": [(1, -1), (-1, -1), (-1, 1), (1, 1)],
    "square": [(1, -1), (-1, -1), (-1, 1), (1, 1)],
    "diamond": [(0, -1), (-1, 0), (0, 1), (1, 0)],
    "slanted": [(1.037, -1), (-0.613, -1), (-1.037, 1), (0.613, 1)],
    "trapezium": [(0.584, -1), (-0.584, -1), (-1, 1), (1, 1)],
    "hexagon": [(1, 0), (0.5, -1), (-0.5, -1), (-1, 0), (-0.5, 1), (0.5, 1)],
    "octagon": [
        (way * x, way * y)
        for way in (1, -1)
        for x, y in [(1, 0.414), (1, -0.414), (0.414, -1), (-0.414, -1)]
    ],
    "right tip": [(1, 0), (-0.5, -1), (-0.5, 1)],
    "left tip": [(-1, 0), (0.5, 1), (0.5, -1)],
}


def as_svg(canvas: Canvas, id_prefix: str) -> str:
    (left, top), (right, bottom) = canvas.bounds
    left, top, right, bottom = left - PAD, top - PAD, right + PAD, bottom + PAD
    width, height = round(right - left), round(bottom - top)
    page = _points([(left, top), (right, top), (right, bottom), (left, bottom)])
    lines = [
        f'<svg width="{width}pt" height="{height}pt" viewBox="0 0 {width} {height}" '
        'xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink">',
        f'<g id="{id_prefix}graph0" class="graph" transform="translate({-left:g} {-top:g})">',
        f'<polygon fill="white" stroke="none" points="{page}"/>',
    ]

    def group(id: str, kind: str, inside: str, tooltip: str | None = None) -> None:
        if tooltip:
            inside = f'<a xlink:title="{escape(tooltip)}">{inside}</a>'
        lines.append(f'<g id="{id_prefix}{id}" class="{kind}">{inside}</g>')

    for frame in canvas.frames:
        group(frame.id, "cluster", _frame(frame))
    for curve in canvas.curves:
        group(curve.id, "edge", _curve(curve), curve.look.get("tooltip"))
    for mark in canvas.marks:
        if isinstance(mark, Shape):
            group(mark.id, "node", _shape(mark), mark.look.get("tooltip"))
        else:
            group(mark.id, "node", _text(mark))
    return "\n".join([*lines, "</g>", "</svg>", ""])


def _points(points: Iterable[Point]) -> str:
    return " ".join([f"{x:.1f},{y:.1f}" for x, y in points])


def _colour(role: str, colour: str) -> str:
    opacity = f' {role}-opacity="{int(colour[7:], 16) / 255:.3f}"' if colour[7:] else ""
    return f'{role}="{colour[:7]}"{opacity}'


def _paint(look: dict[str, str], fill: str) -> str:
    paint = f"{_colour('fill', fill)} {_colour('stroke', look.get('color', INK))}"
    if "penwidth" in look:
        paint += f' stroke-width="{look["penwidth"]}"'
    return paint + ' stroke-dasharray="5,2"' * (look.get("style") == "dashed")


def _text(text: Text | None) -> str:
    if not (text and text.text):
        return ""
    (x, y), lines = text.centre, text.text.split("\n")
    y += text.size * (_BASELINE - _LEADING * (len(lines) - 1) / 2)
    return "".join(
        f'<text xml:space="preserve" text-anchor="{"start" if text.width else "middle"}" '
        f'x="{x - text.width / 2:.1f}" y="{y + row * text.size * _LEADING:.1f}" '
        f'font-family="{FONT}" font-size="{text.size}" {_colour("fill", text.colour)}>'
        f"{escape(line, quote=False)}</text>"
        for row, line in enumerate(lines)
    )


def _rounded(top_left: Point, bottom_right: Point, paint: str) -> str:
    (left, top), (right, bottom) = top_left, bottom_right
    radius = min(_ROUNDING, (right - left) / 3, (bottom - top) / 3)
    corners = [(right, top), (right, bottom), (left, bottom), (left, top)]
    bends = []
    for place, corner in enumerate(corners):
        before, after = corners[place - 1], corners[place - 3]
        steps = (before, radius), (before, radius / 2), (after, radius / 2), (after, radius)
        start, *bend = (towards(corner, *step) for step in steps)
        bends.append(f"{_points([start])}C{_points(bend)}")
    return f'<path {paint} d="M{"L".join(bends)}Z"/>'


def _frame(frame: Frame) -> str:
    paint = _paint(frame.look, frame.look["fillcolor"])
    return _rounded(frame.top_left, frame.bottom_right, paint) + _text(frame.title)


def _shape(shape: Shape) -> str:
    size = int(shape.look.get("fontsize", SYMBOL_SIZE))
    label = Text(shape.id, shape.centre, shape.text, shape.look.get("fontcolor", INK), size)
    return _outline(shape) + _text(label) + _text(shape.caption)


def _outline(shape: Shape) -> str:
    (x, y), a, b = shape.centre, shape.size[0] / 2, shape.size[1] / 2
    paint, creases = _paint(shape.look, shape.look["fillcolor"]), ""

    def placed(points: Iterable[Point]) -> str:
        return _points([(x + dx, y + dy) for dx, dy in points])

    if shape.form in ("circle", "dot", "ellipse"):
        return f'<ellipse {paint} cx="{x:.1f}" cy="{y:.1f}" rx="{a:g}" ry="{b:g}"/>'
    if shape.form in ("pill", "rounded"):
        return _rounded((x - a, y - b), (x + a, y + b), paint)
    if shape.form in ("right", "left"):
        way, neck = 1 if shape.form == "right" else -1, a - min(POINT, b)
        points = [(way * neck, -b), (-way * a, -b), (-way * a, b), (way * neck, b), (way * a, 0)]
    elif shape.form == "stack":
        deep = min(_ROUNDING, 2 * b / 3) / 3
        points = [(a, -b), (deep - a, -b), (-a, deep - b), (-a, b), (a - deep, b), (a, b - deep)]
        corner, pen = (a - deep, deep - b), _paint(shape.look, "none")
        creases = "".join(
            f'<polyline {pen} points="{placed([corner, end])}"/>'
            for end in points[2::2] + points[:1]
        )
    else:
        points = [(a * dx, b * dy) for dx, dy in _POLYGONS[shape.form]]
    return f'<polygon {paint} points="{placed(points)}"/>{creases}'


def _curve(curve: Curve) -> str:
    course = f"M{_points(curve.points[:1])}C{_points(curve.points[1:])}"
    line = f'<path {_paint(curve.look, "none")} d="{course}"/>'
    if curve.tip:  # The point stops short, since its outline reaches further.
        end, look = curve.points[-1], {**curve.look, "style": "solid"}
        (x, y), (u, v) = towards(curve.tip, end, 1.8), towards(curve.tip, end, 8.3)
        across, down = 0.35 * (v - y), 0.35 * (x - u)
        head = _points([(u + across, v + down), (x, y), (u - across, v - down)])
        line += f'<polygon {_paint(look, look["color"])} points="{head}"/>'
    return line + _text(curve.note)
