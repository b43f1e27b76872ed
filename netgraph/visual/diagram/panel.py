"""One layout, painted as the forward graph or as its dual."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Collection, Hashable, Mapping

from netgraph.elements import Delay, Input, Output, Parameter, TNetElement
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
    GRADIENT,
    INK,
    LINE,
    MUTED,
    NOTE_SIZE,
    PORT,
    STYLES,
    SYMBOL_SIZE,
    Glyph,
    Labeller,
    arc_note,
    shape_of,
)
from netgraph.visual.layout.boxes import Box, Cell, Point, Wire
from netgraph.visual.layout.continuity import Memory
from netgraph.visual.layout.labels import clear_places
from netgraph.visual.layout.placement import lay_out
from netgraph.visual.lettering import DIGITS, text_width

WIRE = {"forward": "#3d4754", "dual": "#a8431a"}
POSITIVE, NEGATIVE = "#0b5c9c", "#f0a030"  # Dark and light, so that they differ in grey too.
FAINT = "70"  # A tap is a faint wire, so it does not show where it runs along a full one.
HALO = "#ffe45e"
_MOST_NUMBERED = 30  # Past so many arcs, their widths alone show the weights.
_APART = 34  # Half the distance between nodes whose arcs bear numbers.
_FRAMES = ("#f6f8fa", "#ffffff")
_ROOM = 54, 14  # A line of nine digits.
_PEN_WIDTHS = (150, 0.5, 4.0), (400, 0.4, 2.8), (math.inf, 0.25, 1.6)
_ALIKE = {"synapse": "weight", "bias": "weight", "neuron": "neuron"}
_ASIDE = 10  # Text above a fan of wires moves right by this much, to keep clear of them.


class Panel:
    """The positions of a sketch. Each node gets the room that it needs in either view."""

    def __init__(
        self,
        net: Graph,
        sketch: Sketch,
        numbers: Mapping[str, Collection[str]],
        room: bool,
        digits: int = DIGITS,
        lit: Collection[TNetElement] = (),
        memory: Memory | None = None,
    ) -> None:
        self.sketch, self.numbers, self.lit = sketch, numbers, lit
        self.buses = sketch.detail == "elements"
        self.labeller = labeller = Labeller(net, digits)
        self._numbered = self.buses or sum(bool(k.synapse) for k in sketch.links) <= _MOST_NUMBERED
        self.glyphs = {
            view: {unit: labeller.glyph(unit, view == "dual", shown) for unit in sketch.units}
            for view, shown in numbers.items()
        }
        for view, glyphs in self.glyphs.items():
            for unit, glyph in glyphs.items():
                if self._numbered and unit.kind == GroupKind.NEURON:
                    glyph.below += labeller.biases(unit, numbers[view])
        entries, ports = self._ports()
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
                    boxes[group] = Box(
                        width, ordered=True, early=True, name=(group.name,), title=title
                    )
                    around.add(boxes[group])
                around = boxes[group]
            around.add(cell)
        self.wires = {
            link: Wire(
                self.cells[link.tail],
                self.cells[link.head],
                sketch.detail == "layers",
                ports.get(link, 0.0),
                link.place,
            )
            for link in sketch.links
        }
        for link, wire in self.wires.items():
            if link in entries:
                wire.head.entries[wire] = entries[link]
            self._make_room_for_note(link)
        memory, wiring = memory or Memory(), self._wiring()
        self.boxes = lay_out(self.root, list(self.wires.values()), self.buses, memory.start(wiring))
        heights = {name: y for box in self.boxes for name, y in box.heights.items()}
        self.memory = memory.after(wiring, heights)
        self._lowest = defaultdict[Unit, float](float)
        for link, wire in self.wires.items():
            self._lowest[link.head] = max(self._lowest[link.head], wire.points[-2][1])
        self.junctions = dict.fromkeys(
            point for box in self.boxes for point in box.junctions if self.buses
        )

    @property
    def size(self) -> Point:
        return self.root.width, self.root.down

    def _make_room_for_note(self, link: Link) -> None:
        wire = self.wires[link]
        width = max(text_width(self._note(view, link), NOTE_SIZE) for view in self.numbers)
        if width and link.synapse and not self.buses:  # Numbers on arcs that cross stand apart.
            for cell in wire.tail, wire.head:
                cell.up, cell.down = max(cell.up, _APART), max(cell.down, _APART)
            for cell in {*wire.head.ancestry} - {*wire.tail.ancestry[:-1]}:
                cell.lead = max(cell.lead, 44 + 4 * width)
        elif width:
            wire.head.lead = max(wire.head.lead, width + (20 if self.buses else 44))

    def _wiring(self) -> Hashable:
        cells = frozenset(tuple(c.name for c in cell.ancestry) for cell in self.cells.values())
        return cells, frozenset(wire.name for wire in self.wires.values())

    def _ports(self) -> tuple[dict[Link, float], dict[Link, float]]:
        """Give each signal that leaves a folded node a place of its own, so that none meet.

        So too for buses that enter one. Return how far below the axis links end, and start.
        """
        arriving, leaving = defaultdict[Unit, list[Link]](list), defaultdict[Unit, list[Link]](list)
        for link in self.sketch.links:
            arriving[link.head].append(link)
            leaving[link.tail].append(link)
        entries, ports = dict[Link, float](), dict[Link, float]()
        for unit in self.sketch.units:
            if unit.kind == "element" or self.sketch.detail == "layers":
                continue
            links = sorted(arriving[unit] * self.buses, key=lambda link: link.is_tap)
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
            name=(unit.kind, unit.name or unit.elements[-1].name),
            ordered=isinstance(first, (Input, Output)) or bool(unit.name),
            early=isinstance(first, Input) or self.sketch.detail == "layers",
            last=isinstance(first, Output),
            delay=isinstance(first, Delay),
        )
        if unit.kind == GroupKind.SCALING:
            cell.early = any(isinstance(s, Input) for e in unit.elements for s in e.Prev)
            cell.ordered = True
        cell.early &= not cell.last
        for glyph in (glyphs[unit] for glyphs in self.glyphs.values()):
            width, height = glyph.size
            notes = [text_width(note.text, NOTE_SIZE) for note in glyph.above + glyph.below]
            words = max([text_width(glyph.caption, SYMBOL_SIZE), *notes]) + self._aside(unit)
            cell.width = max(cell.width, width, words, _ROOM[0] * room)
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
            )
        if self.lit:
            self._paint_halos(canvas, view)
        for unit in self.sketch.units:
            self._paint_node(canvas, view, unit)
        if self.buses:
            for link in self.wires:
                self._paint_wire(canvas, view, link)
        else:
            self._paint_strands(canvas, view)
        for point in self.junctions:
            paint_junction(canvas, view, point)

    def _paint_halos(self, canvas: Canvas, view: str) -> None:
        """Light what holds a highlighted element, and the arcs that run between two."""
        units = {e: unit for unit in self.sketch.units for e in unit.elements if e in self.lit}
        for unit in dict.fromkeys(units.values()):
            x, y = self.cells[unit].centre
            width, height = (side + 7 for side in outline(self.glyphs[view][unit], view)[1])
            corner, look = (x - width / 2, y - height / 2), {"color": HALO, "fillcolor": HALO}
            canvas.frame(f"halo-{view}-{unit.id}", corner, (width, height), "", **look)
        between = {(units[s], units[e]) for e in units for s in e.Prev if s in units}
        for link in self.wires:
            starts_lit = link.source is None or link.source in units
            if (starts_lit and (link.tail, link.head) in between) or link.synapse in units:
                ends, curve, _ = self._curve(view, link)
                canvas.wire(f"halo-{view}-{link.id}", ends, curve, None, color=HALO, penwidth="8")

    def _aside(self, unit: Unit) -> int:
        return _ASIDE if self.buses and not unit.group and len(unit.elements[0].Prev) > 1 else 0

    def _paint_node(self, canvas: Canvas, view: str, unit: Unit) -> None:
        glyph, (x, y) = self.glyphs[view][unit], self.cells[unit].centre
        half, beside = glyph.size[1] / 2 + LINE / 2 + 1, x + self._aside(unit)
        look = {"tooltip": glyph.tooltip} if glyph.tooltip else {}
        caption = ((beside, y - half), glyph.caption) if glyph.caption else None
        paint_glyph(canvas, view, f"{view}-{unit.id}", glyph, (x, y), None, look, caption)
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

    def _curve(self, view: str, link: Link) -> tuple[list[str], list[Point], Point]:
        """Return an arc's ends, its Bézier pieces, and the tip of its arrow."""
        ends, points = self._course(view, link)
        tip, points[-1] = points[-1], towards(points[-1], points[-2], ARROW)
        if self.buses:
            return ends, bezier(points, self.junctions), tip
        for end, inner, further in (0, 1, 2), (-1, -2, -3):
            # Start a curve at its node, and not at the edge of a frame just beside it.
            near = len(points) > 2 and abs(points[end][0] - points[inner][0]) < 50
            unit = link.tail if (end == 0) == (view == "forward") else link.head
            if near and unit.frames and points[inner][0] != points[further][0]:
                del points[inner]
        return ends, bezier(points, flowing=True), tip

    def _note(self, view: str, link: Link) -> str:
        """An arc that stands for a synapse says its weight, or else its gradient."""
        if not link.weight:
            if view == "dual" and "gains" in self.numbers[view]:
                return self.labeller.arc_gain(link)
            return arc_note(link, view == "dual")
        is_asked = self._numbered and {"weights", "gradients"} & {*self.numbers[view]}
        return self.labeller.figure(self._strength(view, link.weight)) if is_asked else ""

    def _note_colour(self, view: str, link: Link) -> str:
        if not link.weight:
            return WIRE[view]
        return GRADIENT if "gradients" in self.numbers[view] else INK

    def _paint_wire(self, canvas: Canvas, view: str, link: Link) -> None:
        look = _tap_look(view) if link.is_tap else {"color": WIRE[view], "penwidth": "1.2"}
        note = None
        if text := self._note(view, link):
            place = self._note_place(view, link, text_width(text, NOTE_SIZE))
            note = place, text, self._note_colour(view, link)
        canvas.wire(f"{view}-{link.id}", *self._curve(view, link), note, **look)

    def _note_place(self, view: str, link: Link, width: float) -> Point:
        """A note stands outside its fan of wires, as near to the node as its length allows."""
        bend, head = self.wires[link].points[-2:]
        if (cell := self.cells[link.head]).entries:  # Level wires have it just above them.
            return cell.x - ARROW - 4 - width / 2, head[1] - 6.5
        reach = self.glyphs[view][link.head].size[0] / 2 + width + 12
        x, y = towards(head, bend, min(reach, head[0] - bend[0]))
        is_below = bend[1] >= self._lowest[link.head]
        slants_into_it = bend[1] < head[1] - 1 if is_below else bend[1] > head[1] + 1
        return x + (-width if slants_into_it else width) / 2, y + (8 if is_below else -8)

    def strengths(self, view: str) -> dict[Link, float]:
        """Return what the arcs' widths show: the weights, or else their gradients."""
        return {link: self._strength(view, link.weight) for link in self.wires if link.weight}

    def _strength(self, view: str, weight: Parameter) -> float:
        return weight.dual if "gradients" in self.numbers[view] else weight.value

    def _paint_strands(self, canvas: Canvas, view: str) -> None:
        """Paint arcs of many widths. Those that reach one node share an arrowhead."""
        strengths = self.strengths(view)
        largest = max((abs(s) for s in strengths.values() if math.isfinite(s)), default=0) or 1
        # The more arcs there are, the finer they are drawn.
        thinnest, widest = next(ends for most, *ends in _PEN_WIDTHS if len(strengths) <= most)
        tips: dict[Point, str] = {}
        curves: dict[Link, list[Point]] = {}
        for link in self.wires:
            ends, curves[link], tip = self._curve(view, link)
            tips.setdefault(tip, f"{view}-{link.id}-tip")
            look = {"color": MUTED}
            if link.is_tap:
                look = _tap_look(view)
            elif link.weight:
                strength = strengths[link]
                share = abs(strength) / largest if math.isfinite(strength) else 1.0
                look["penwidth"] = f"{thinnest + (widest - thinnest) * share:.2f}"
                look["color"] = (NEGATIVE if strength < 0 else POSITIVE) + "cc"
                look["tooltip"] = self.labeller.figure(strength)
                if link.weight.frozen:
                    look["style"] = "dashed"
            elif link.count > 1:
                look["penwidth"] = f"{0.7 * len(str(link.count)):.1f}"
            canvas.wire(f"{view}-{link.id}", ends, curves[link], None, **look)
        way, ink = -1 if view == "dual" else 1, WIRE[view]
        for (x, y), id in tips.items():
            shape = "left tip" if view == "dual" else "right tip"
            canvas.shape(id, shape, (x - 6 * way, y), (10, 7), fillcolor=ink, color=ink)
        notes = {
            k: text for k in self.wires if k.weight or k.count > 1 if (text := self._note(view, k))
        }
        sizes = {link: (text_width(text, NOTE_SIZE) + 4.0, 12.0) for link, text in notes.items()}
        for link, place in clear_places(curves, sizes).items():
            look = {"fillcolor": "#ffffff", "penwidth": "0", "fontsize": str(NOTE_SIZE)}
            look["fontcolor"] = self._note_colour(view, link) if link.weight else INK
            canvas.shape(canvas.fresh_id(), "box", place, sizes[link], notes[link], **look)


def _tap_look(view: str) -> dict[str, str]:
    return {"color": WIRE[view] + FAINT, "style": "dashed", "penwidth": "0.9"}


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
    caption: tuple[Point, str] | None = None,
) -> None:
    shape, full_size = outline(glyph, view)
    look["fillcolor"] = WIRE[view] if shape == "dot" else STYLES[glyph.kind].fill
    if shape == "dot":
        look["color"], size = WIRE[view], None
    if glyph.frozen:
        look |= {"style": "dashed", "fillcolor": look["fillcolor"] + "44"}
    if glyph.shared:
        look["penwidth"] = "2.6"
    canvas.shape(id, shape, centre, size or full_size, glyph.text, caption, **look)


def paint_junction(canvas: Canvas, view: str, centre: Point) -> None:
    """Paint a branch point, or the summator that it is in the dual graph."""
    if shape_of("branch point", view == "dual") == "circle":
        fill = STYLES["branch point"].fill
        canvas.shape(canvas.fresh_id(), "circle", centre, (14, 14), "Σ", fillcolor=fill, fontsize=9)
    else:
        ink = WIRE[view]
        canvas.shape(canvas.fresh_id(), "dot", centre, (DOT, DOT), fillcolor=ink, color=ink)
