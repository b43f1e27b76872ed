"""One layout, painted as the forward graph or as its dual."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping

from netgraph.elements import Delay, Input, Output
from netgraph.graph import Graph, Group
from netgraph.visual.canvas import ARROW, DOT, Canvas, bezier, border, corners, towards
from netgraph.visual.cells import Box, Cell, Point, Wire
from netgraph.visual.folding import Link, Sketch, Unit
from netgraph.visual.layout import lay_out
from netgraph.visual.lettering import figure, literal, text_width, typeset
from netgraph.visual.symbols import (
    INK,
    LINE,
    MUTED,
    NOTE_SIZE,
    STYLES,
    Glyph,
    Labeller,
    arc_note,
)

WIRE = {"forward": "#3d4754", "dual": "#a8431a"}
POSITIVE, NEGATIVE = "#0b5c9c", "#f0a030"  # Dark and light, so that they differ in grey too.
_FRAMES = ("#f6f8fa", "#ffffff")
_ROOM = 54, 14  # A line of nine digits.
_WIDEST = 4.5


class Panel:
    """The positions of a sketch. Each node gets the room that it needs in either view."""

    def __init__(
        self, net: Graph, sketch: Sketch, numbers: Mapping[str, Collection[str]], room: bool
    ) -> None:
        self.sketch, self.numbers = sketch, numbers
        self.buses = sketch.detail == "elements"
        labeller = Labeller(net)
        self.glyphs = {
            view: {unit: labeller.glyph(unit, view == "dual", shown) for unit in sketch.units}
            for view, shown in numbers.items()
        }
        self.cells = {unit: self._cell(unit, room) for unit in sketch.units}
        self.root = Box()
        boxes: dict[Group, Box] = {}
        for unit, cell in self.cells.items():
            around = self.root
            for group in unit.frames:
                if group not in boxes:
                    title = typeset(group.name)
                    boxes[group] = Box(text_width(title, NOTE_SIZE) + 16, ordered=True, title=title)
                    around.add(boxes[group])
                around = boxes[group]
            around.add(cell)
        self.wires = {k: Wire(self.cells[k.tail], self.cells[k.head]) for k in sketch.links}
        for link, wire in self.wires.items():
            if note := arc_note(link, dual=True):
                wire.head.lead = max(wire.head.lead, text_width(note, NOTE_SIZE) + 14)
        self.boxes = lay_out(self.root, list(self.wires.values()), self.buses)
        self.junctions = dict.fromkeys(
            point for box in self.boxes for point in box.junctions if self.buses
        )

    @property
    def size(self) -> Point:
        return self.root.width, self.root.down

    def _cell(self, unit: Unit, room: bool) -> Cell:
        first = unit.elements[0]
        cell = Cell(
            ordered=isinstance(first, (Input, Output)) or bool(unit.name),
            early=isinstance(first, Input) or unit.kind == "layer",
            last=isinstance(first, Output),
            delay=isinstance(first, Delay),
        )
        if unit.kind == "scaling":
            cell.early = any(isinstance(s, Input) for e in unit.elements for s in e.Prev)
        cell.early &= not cell.last
        for glyph in (glyphs[unit] for glyphs in self.glyphs.values()):
            width, height = glyph.size
            texts = [glyph.caption, *(note.text for note in glyph.above + glyph.below)]
            widths = [text_width(text, NOTE_SIZE) for text in texts]
            cell.width = max(cell.width, width, *widths, _ROOM[0] * room)
            half = height / 2 + _ROOM[1] * room
            cell.up = max(cell.up, half + LINE * (len(glyph.above) + bool(glyph.caption)))
            cell.down = max(cell.down, half + LINE * len(glyph.below))
        return cell

    def paint(self, canvas: Canvas, view: str) -> None:
        for number, box in enumerate(self.boxes[1:]):
            canvas.frame(
                f"{view}-g{number}",
                (box.x, box.y),
                (box.width, box.down),
                box.title,
                color="#c3cad3",
                fillcolor=_FRAMES[len(box.ancestry) % 2],
                fontcolor=MUTED,
            )
        for unit in self.sketch.units:
            self._paint_node(canvas, view, unit)
        if self.buses:
            for link in self.wires:
                self._paint_wire(canvas, view, link)
        else:
            self._paint_strands(canvas, view)
        for point in self.junctions:
            paint_junction(canvas, view, point)

    def _outline(self, view: str, unit: Unit) -> tuple[str, Point]:
        return outline(self.glyphs[view][unit], view)

    def _paint_node(self, canvas: Canvas, view: str, unit: Unit) -> None:
        glyph, (x, y) = self.glyphs[view][unit], self.cells[unit].centre
        half = glyph.size[1] / 2 + LINE / 2 + 1
        look = {"tooltip": literal(glyph.tooltip)} if glyph.tooltip else {}
        if glyph.caption:
            look |= {"xlabel": literal(glyph.caption), "xlp": canvas.at((x, y - half))}
        paint_glyph(canvas, view, f"{view}-{unit.id}", glyph, (x, y), **look)
        for line, note in enumerate(reversed(glyph.above), bool(glyph.caption)):
            canvas.text((x, y - half - LINE * line), *note)
        for line, note in enumerate(glyph.below):
            canvas.text((x, y + half + LINE * line), *note)

    def _course(self, view: str, link: Link) -> tuple[list[Unit], list[Point]]:
        """Return an arc's ends and corners, from border to border, the way that it points."""
        ends, points = [link.tail, link.head], corners(self.wires[link].points)
        for unit, end, inner in (link.tail, 0, 1), (link.head, -1, -2):
            points[end] = border(*self._outline(view, unit), points[end], points[inner])
        return (ends[::-1], points[::-1]) if view == "dual" else (ends, points)

    def _paint_wire(self, canvas: Canvas, view: str, link: Link) -> None:
        (tail, head), points = self._course(view, link)
        tip = points[-1]
        if self._outline(view, head)[0] == "dot":
            tip = towards(tip, points[-2], 1)
        points[-1] = towards(tip, points[-2], ARROW)
        look = {"color": WIRE[view], "penwidth": "1.2"}
        if note := arc_note(link, view == "dual"):
            (x, y), (_, y_head) = self.wires[link].points[-2:]
            place = x + text_width(note, NOTE_SIZE) / 2 + 6, y + (5 if y > y_head else -7)
            look |= {"label": literal(note), "lp": canvas.at(place), "fontcolor": WIRE[view]}
        names = (f"{view}-{part.id}" for part in (link, tail, head))
        canvas.wire(*names, bezier(points, self.junctions), tip, **look)

    def strengths(self, view: str) -> dict[Link, float]:
        """Return what the arcs' widths show: the weights, or else their gradients."""
        gradients = "gradients" in self.numbers[view]
        return {
            link: link.weight.dual if gradients else link.weight.value
            for link in self.wires
            if link.weight
        }

    def _paint_strands(self, canvas: Canvas, view: str) -> None:
        """Paint arcs of many widths. Those that reach one node share an arrowhead."""
        strengths = self.strengths(view)
        largest = max((abs(s) for s in strengths.values() if math.isfinite(s)), default=0) or 1
        tips: dict[Unit, tuple[Point, Point]] = {}
        for link in self.wires:
            (tail, head), points = self._course(view, link)
            tip, base = points[-1], towards(points[-1], points[-2], ARROW + 1)
            tips[head], points[-1] = (base, tip), base
            for end, inner, further in (0, 1, 2), (-1, -2, -3):
                # Start a curve at its node, and not at the edge of a frame just beside it.
                near = len(points) > 3 and abs(points[end][0] - points[inner][0]) < 50
                if near and points[inner][0] != points[further][0]:
                    del points[inner]
            look = {"color": MUTED, "penwidth": "1.2" if link.count > 1 else "0.9"}
            if link in strengths:
                strength = strengths[link]
                share = abs(strength) / largest if math.isfinite(strength) else 1.0
                look["penwidth"] = f"{0.4 + (_WIDEST - 0.4) * share:.2f}"
                look["color"] = (NEGATIVE if strength < 0 else POSITIVE) + "cc"
                look["tooltip"] = figure(strength)
            elif link.head.kind == "layer":
                look["penwidth"] = f"{0.4 + 0.8 * len(str(link.count)):.1f}"
                if note := arc_note(link, view == "dual"):
                    a, b = points[(len(points) - 1) // 2 :][:2]
                    place = (a[0] + b[0]) / 2, (a[1] + b[1]) / 2 - 9
                    look |= {"label": note, "lp": canvas.at(place), "fontcolor": INK}
            names = (f"{view}-{part.id}" for part in (link, tail, head))
            canvas.wire(*names, bezier(points, flowing=True), None, **look)
        for unit, (base, tip) in tips.items():
            centre = (base[0] + tip[0]) / 2, tip[1]
            turn = 90 if view == "dual" else 270
            look = {"fillcolor": WIRE[view], "color": WIRE[view], "orientation": str(turn)}
            canvas.shape(f"{view}-{unit.id}-tip", "triangle", centre, (ARROW + 3, 10), **look)


def outline(glyph: Glyph, view: str) -> tuple[str, Point]:
    style = STYLES[glyph.kind]
    shape = style.dual_shape if view == "dual" else style.shape
    return shape, (DOT + 2, DOT + 2) if shape == "dot" else glyph.size


def paint_glyph(
    canvas: Canvas,
    view: str,
    id: str,
    glyph: Glyph,
    centre: Point,
    size: Point | None = None,
    **look: str,
) -> None:
    shape, full_size = outline(glyph, view)
    look["fillcolor"] = WIRE[view] if shape == "dot" else STYLES[glyph.kind].fill
    if shape == "dot":
        look["color"], size = WIRE[view], None
    if glyph.frozen:
        look |= {"style": "dashed", "fillcolor": "#ffffff"}
    if glyph.shared:
        look["penwidth"] = "2.6"
    canvas.shape(id, shape, centre, size or full_size, glyph.text, **look)


def paint_junction(canvas: Canvas, view: str, centre: Point) -> None:
    """Paint a branch point, or the summator that it is in the dual graph."""
    if view == "dual":
        fill = STYLES["branch"].fill
        canvas.shape(canvas.fresh_id(), "circle", centre, (14, 14), "Σ", fillcolor=fill, fontsize=9)
    else:
        ink = WIRE[view]
        canvas.shape(canvas.fresh_id(), "dot", centre, (DOT, DOT), fillcolor=ink, color=ink)
