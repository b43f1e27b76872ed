"""One layout, painted as the forward graph or as its dual."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Collection, Mapping
from itertools import pairwise

from netgraph.elements import Delay, Input, Output
from netgraph.elements.group import Group, GroupKind
from netgraph.graph.wiring import Graph
from netgraph.visual.diagram.canvas import (
    ARROW,
    DOT,
    POINT,
    Canvas,
    bezier,
    border,
    corners,
    towards,
)
from netgraph.visual.diagram.folding import Link, Sketch, Unit
from netgraph.visual.diagram.glyphs import (
    LINE,
    MUTED,
    NOTE_SIZE,
    PORT,
    STYLES,
    Glyph,
    Labeller,
    arc_note,
    shape_of,
)
from netgraph.visual.layout.boxes import Box, Cell, Point, Wire
from netgraph.visual.layout.placement import lay_out
from netgraph.visual.lettering import figure, literal, text_width, tooltip

WIRE = {"forward": "#3d4754", "dual": "#a8431a"}
POSITIVE, NEGATIVE = "#0b5c9c", "#f0a030"  # Dark and light, so that they differ in grey too.
FAINT = "70"  # A tap is a faint wire, so it does not show where it runs along a full one.
_FRAMES = ("#f6f8fa", "#ffffff")
_ROOM = 54, 14  # A line of nine digits.
_PEN_WIDTHS = (150, 0.5, 4.0), (400, 0.4, 2.8), (math.inf, 0.25, 1.6)
_ALIKE = {"synapse": "weight", "bias": "weight", "neuron": "neuron"}
_ASIDE = 10  # Text above a fan of wires moves right by this much, to keep clear of them.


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
        entries, ports = self._ports() if self.buses else ({}, {})
        self._even_widths()
        self.cells = {unit: self._cell(unit, room) for unit in sketch.units}
        self.root = Box()
        boxes: dict[Group, Box] = {}
        for unit, cell in self.cells.items():
            around = self.root
            for group in unit.frames:
                if group not in boxes:
                    title = labeller.title(group)
                    width = text_width(title, NOTE_SIZE) + 16
                    boxes[group] = Box(width, ordered=True, early=True, title=title)
                    around.add(boxes[group])
                around = boxes[group]
            around.add(cell)
        self.wires = {
            link: Wire(
                self.cells[link.tail],
                self.cells[link.head],
                sketch.detail == "layers",
                ports.get(link, 0.0),
            )
            for link in sketch.links
        }
        for link, wire in self.wires.items():
            if link in entries:
                wire.head.entries[wire] = entries[link]
            if note := arc_note(link, dual=True):
                wire.head.lead = max(
                    wire.head.lead, text_width(note, NOTE_SIZE) + (20 if self.buses else 44)
                )
        self.boxes = lay_out(self.root, list(self.wires.values()), self.buses)
        self._lowest = defaultdict[Unit, float](float)
        for link, wire in self.wires.items():
            self._lowest[link.head] = max(self._lowest[link.head], wire.points[-2][1])
        self.junctions = dict.fromkeys(
            point for box in self.boxes for point in box.junctions if self.buses
        )

    @property
    def size(self) -> Point:
        return self.root.width, self.root.down

    def _ports(self) -> tuple[dict[Link, float], dict[Link, float]]:
        """Give each signal that enters or leaves a gain or a softmax a place of its own.

        Return how far below the axis each such link ends, and starts.
        """
        arriving, leaving = defaultdict[Unit, list[Link]](list), defaultdict[Unit, list[Link]](list)
        for link in self.sketch.links:
            arriving[link.head].append(link)
            leaving[link.tail].append(link)
        entries, ports = dict[Link, float](), dict[Link, float]()
        for unit in self.sketch.units:
            if unit.kind in (GroupKind.GAIN, GroupKind.SOFTMAX):
                links = sorted(arriving[unit], key=lambda link: link.is_tap)
                rows = [k - (len(links) - 1) / 2 for k in range(len(links))]
                if unit.kind == GroupKind.GAIN:  # The dual signal runs straight, between the taps.
                    rows = [(k + 1) // 2 * (-1) ** k for k in range(len(links))]
                read = {link.source for link in leaving[unit]}
                sent: list[object] = [element for element in unit.elements if element in read]
                entries |= {link: PORT * row for link, row in zip(links, rows, strict=True)}
                for link in leaving[unit]:
                    ports[link] = PORT * (sent.index(link.source) - (len(sent) - 1) / 2)
                for glyphs in self.glyphs.values():
                    glyphs[unit].ports = max([len(sent), *(round(2 * abs(r)) + 1 for r in rows)])
        return entries, ports

    def _even_widths(self) -> None:
        """Give like nodes in groups one width, so that they line up from group to group."""
        alike: dict[str, list[Glyph]] = defaultdict(list)
        for glyphs in self.glyphs.values():
            for unit, glyph in glyphs.items():
                if (
                    glyph.kind in _ALIKE
                    and unit.frames
                    and not glyph.frozen
                    and glyph.size[0] <= 160
                ):
                    alike[_ALIKE[glyph.kind]].append(glyph)
        for some in alike.values():
            width = max(glyph.size[0] for glyph in some)
            for glyph in some:
                glyph.least_width = width

    def _cell(self, unit: Unit, room: bool) -> Cell:
        first = unit.elements[0]
        cell = Cell(
            ordered=isinstance(first, (Input, Output)) or bool(unit.name),
            early=isinstance(first, Input) or unit.kind == "layer",
            last=isinstance(first, Output),
            delay=isinstance(first, Delay),
        )
        if unit.kind == GroupKind.SCALING:
            cell.early = any(isinstance(s, Input) for e in unit.elements for s in e.Prev)
        cell.early &= not cell.last
        for glyph in (glyphs[unit] for glyphs in self.glyphs.values()):
            width, height = glyph.size
            texts = [glyph.caption, *(note.text for note in glyph.above + glyph.below)]
            widths = [text_width(text, NOTE_SIZE) + self._aside(unit) for text in texts]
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

    def _aside(self, unit: Unit) -> int:
        return _ASIDE if self.buses and not unit.group and len(unit.elements[0].Prev) > 1 else 0

    def _paint_node(self, canvas: Canvas, view: str, unit: Unit) -> None:
        glyph, (x, y) = self.glyphs[view][unit], self.cells[unit].centre
        half, beside = glyph.size[1] / 2 + LINE / 2 + 1, x + self._aside(unit)
        look = {"tooltip": tooltip(glyph.tooltip)} if glyph.tooltip else {}
        if glyph.caption:
            look |= {"xlabel": literal(glyph.caption), "xlp": canvas.at((beside, y - half))}
        paint_glyph(canvas, view, f"{view}-{unit.id}", glyph, (x, y), None, look)
        for line, note in enumerate(reversed(glyph.above), bool(glyph.caption)):
            canvas.text((beside, y - half - LINE * line), *note)
        for line, note in enumerate(glyph.below):
            canvas.text((beside, y + half + LINE * line), *note)

    def _course(self, view: str, link: Link) -> tuple[list[str], list[Point]]:
        """Return an arc's ends and corners, from border to border, the way that it points."""
        ends, points = [], corners(self.wires[link].points)
        for unit, end, inner in (link.tail, 0, 1), (link.head, -1, -2):
            shape, size = outline(self.glyphs[view][unit], view)
            x, y = points[end]
            points[end] = x_edge, y_edge = border(shape, size, (x, y), points[inner])
            if shape == ("right", "left")[end]:  # Away from its axis, a pointed side recedes.
                depth = abs(y - self.cells[unit].y) * POINT / (size[1] / 2)
                points[end] = x_edge + (depth if end else -depth), y_edge
            ends.append(f"{view}-{unit.id}")
        return (ends[::-1], points[::-1]) if view == "dual" else (ends, points)

    def _paint_wire(self, canvas: Canvas, view: str, link: Link) -> None:
        ends, points = self._course(view, link)
        tip, points[-1] = points[-1], towards(points[-1], points[-2], ARROW)
        look = _tap_look(view) if link.is_tap else {"color": WIRE[view], "penwidth": "1.2"}
        if note := arc_note(link, view == "dual"):
            place = self._note_place(view, link, text_width(note, NOTE_SIZE))
            look |= {"label": literal(note), "lp": canvas.at(place), "fontcolor": WIRE[view]}
        canvas.wire(f"{view}-{link.id}", ends, bezier(points, self.junctions), tip, **look)

    def _note_place(self, view: str, link: Link, width: float) -> Point:
        """A note stands outside its fan of wires, as near to the node as its length allows."""
        bend, head = self.wires[link].points[-2:]
        reach = self.glyphs[view][link.head].size[0] / 2 + width + 12
        x, y = towards(head, bend, min(reach, head[0] - bend[0]))
        is_below = bend[1] >= self._lowest[link.head]
        slants_into_it = bend[1] < head[1] - 1 if is_below else bend[1] > head[1] + 1
        return x + (-width if slants_into_it else width) / 2, y + (8 if is_below else -8)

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
        # The more arcs there are, the finer they are drawn.
        thinnest, widest = next(ends for most, *ends in _PEN_WIDTHS if len(strengths) <= most)
        tips: dict[str, Point] = {}
        for link in self.wires:
            ends, points = self._course(view, link)
            tips[ends[1]], points[-1] = points[-1], towards(points[-1], points[-2], ARROW)
            for end, inner, further in (0, 1, 2), (-1, -2, -3):
                # Start a curve at its node, and not at the edge of a frame just beside it.
                near = len(points) > 2 and abs(points[end][0] - points[inner][0]) < 50
                if near and points[inner][0] != points[further][0]:
                    del points[inner]
            look = {"color": MUTED}
            if link.is_tap:
                look = _tap_look(view)
            elif link.weight:
                strength = strengths[link]
                share = abs(strength) / largest if math.isfinite(strength) else 1.0
                look["penwidth"] = f"{thinnest + (widest - thinnest) * share:.2f}"
                look["color"] = (NEGATIVE if strength < 0 else POSITIVE) + "cc"
                look["tooltip"] = figure(strength)
                if link.weight.frozen:
                    look["style"] = "dashed"
            elif link.count > 1:
                look["penwidth"] = f"{0.7 * len(str(link.count)):.1f}"
                _paint_count(canvas, arc_note(link, view == "dual"), points)
            canvas.wire(f"{view}-{link.id}", ends, bezier(points, flowing=True), None, **look)
        for node, (x, y) in tips.items():
            way = -1 if view == "dual" else 1
            look = {
                "fillcolor": WIRE[view],
                "color": WIRE[view],
                "orientation": str(-90 * way % 360),
            }
            canvas.shape(f"{node}-tip", "triangle", (x - 6 * way, y), (10, 7), **look)


def _tap_look(view: str) -> dict[str, str]:
    return {"color": WIRE[view] + FAINT, "style": "dashed", "penwidth": "0.9"}


def _paint_count(canvas: Canvas, text: str, points: list[Point]) -> None:
    """Write on an arc, in the middle of its longest level stretch if it has one."""
    a, b = max(pairwise(points), key=lambda ab: (ab[0][1] == ab[1][1], abs(ab[0][0] - ab[1][0])))
    middle, size = ((a[0] + b[0]) / 2, (a[1] + b[1]) / 2), (text_width(text, NOTE_SIZE) + 6, 12)
    look = {"fillcolor": "#ffffff", "penwidth": 0, "fontsize": NOTE_SIZE}
    canvas.shape(canvas.fresh_id(), "box", middle, size, text, **look)


def outline(glyph: Glyph, view: str) -> tuple[str, Point]:
    shape = shape_of(glyph.kind, view == "dual")
    return shape, (DOT + 2, DOT + 2) if shape == "dot" else glyph.size


def paint_glyph(
    canvas: Canvas,
    view: str,
    id: str,
    glyph: Glyph,
    centre: Point,
    size: Point | None,
    look: dict[str, str],
) -> None:
    shape, full_size = outline(glyph, view)
    look["fillcolor"] = WIRE[view] if shape == "dot" else STYLES[glyph.kind].fill
    if shape == "dot":
        look["color"], size = WIRE[view], None
    if glyph.frozen:
        look |= {"style": "dashed", "fillcolor": look["fillcolor"] + "44"}
    if glyph.shared:
        look["penwidth"] = "2.6"
    canvas.shape(id, shape, centre, size or full_size, glyph.text, **look)


def paint_junction(canvas: Canvas, view: str, centre: Point) -> None:
    """Paint a branch point, or the summator that it is in the dual graph."""
    if shape_of("branch point", view == "dual") == "circle":
        fill = STYLES["branch point"].fill
        canvas.shape(canvas.fresh_id(), "circle", centre, (14, 14), "Σ", fillcolor=fill, fontsize=9)
    else:
        ink = WIRE[view]
        canvas.shape(canvas.fresh_id(), "dot", centre, (DOT, DOT), fillcolor=ink, color=ink)
