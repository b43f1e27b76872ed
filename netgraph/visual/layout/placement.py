"""Where everything goes. One rule serves every topology, and uses no font and no chance.

Each box is laid out alone, innermost first, and is then one cell of the box around it. Its cells
are sorted into columns, a wire that skips a column gets a lane through it, and the wires cross the
channels between the columns. So frames never overlap, and no wire runs through a node.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from itertools import pairwise
from typing import NamedTuple

from netgraph.visual.layout.boxes import ABOVE, BELOW, Box, Cell, Hop, Lane, Pin, Point, Wire
from netgraph.visual.layout.channels import Channel
from netgraph.visual.layout.continuity import Heights
from netgraph.visual.layout.ranking import earliest_columns, without_loops
from netgraph.visual.layout.stacking import stack

MAX_SPAN = 30_000  # The most columns that all the wires together may pass through.
TITLE_HEIGHT = 17.0
_PADDING = 8.0


class TooLargeError(ValueError):
    """A picture with more detail than can be drawn quickly, or read."""


class _Leg(NamedTuple):
    """The part of a wire that lies in one box. An end that lies outside the box is None."""

    wire: Wire
    tail: Cell | None
    head: Cell | None


def lay_out(
    root: Box, wires: Sequence[Wire], buses: bool, before: Heights | None = None
) -> list[Box]:
    """Place every cell and route every wire. Return the boxes, outermost first.

    With `buses`, the wires from one source share their way, as in a circuit diagram.
    Without, each wire goes alone, so that it can have a width of its own.
    Cells that have heights from `before` keep their order, and stay near those.
    """
    boxes = [root]
    for box in boxes:
        boxes += [child for child in box.children if isinstance(child, Box)]
    legs: dict[Cell, list[_Leg]] = defaultdict(list)
    itineraries = {}
    for wire in wires:
        out, into = wire.tail.ancestry, wire.head.ancestry
        shared = sum(a is b for a, b in zip(out[:-1], into[:-1], strict=False))
        stops: list[tuple[Cell, Cell | None, Cell | None]] = [
            *((out[k - 1], out[k], None) for k in range(len(out) - 1, shared, -1)),
            (out[shared - 1], out[shared], into[shared]),
            *((into[k - 1], None, into[k]) for k in range(shared + 1, len(into))),
        ]
        for around, tail, head in stops:
            legs[around].append(_Leg(wire, tail, head))
        itineraries[wire] = [around for around, _, _ in stops]

    routes: dict[Cell, dict[Wire, list[Point]]] = {}
    span = 0
    for box in reversed(boxes):
        plan = _Plan(box, legs[box], buses)
        if (span := span + plan.span) > MAX_SPAN:
            raise TooLargeError(f"its wires would pass through over {MAX_SPAN:,} columns in all")
        routes[box] = plan.arrange(before or {})

    for box in boxes:
        box.junctions = [_moved(point, box) for point in box.junctions]
        for child in box.children:
            child.x, child.y = _moved((child.x, child.y), box)
    for wire, visited in itineraries.items():
        corners = [_moved(point, box) for box in visited for point in routes[box][wire]]
        start = wire.tail.centre[0], wire.tail.y + wire.port
        end = wire.head.centre[0], wire.head.y + wire.head.entries.get(wire, 0.0)
        wire.points = [start, *corners, end]
    return boxes


def _moved(point: Point, box: Cell) -> Point:
    return round(point[0] + box.x, 1), round(point[1] + box.y, 1)


def _spread(columns: list[list[Cell]]) -> None:
    """Space out a few nodes that face many, so that their fans of wires come apart."""
    heights = [sum(cell.up + cell.down + 8 for cell in column) for column in columns]
    tallest = max(heights, default=0)
    for place, (column, height) in enumerate(zip(columns, heights, strict=True)):
        fans = place <= heights.index(tallest) + 1 and len(column) > 1
        if fans and all(type(cell) is Cell and not cell.last for cell in column):
            extra = max(round((tallest / 2 - height) / len(column) / 2), 0)
            for cell in column:
                cell.up, cell.down = cell.up + extra, cell.down + extra


class _Plan:
    """The inside of one box, measured from its top left corner."""

    def __init__(self, box: Box, legs: list[_Leg], buses: bool) -> None:
        self.box, self.legs, self.buses = box, legs, buses
        self.fan_in = Counter(leg.head for leg in legs)
        self.fan_out = Counter(leg.wire.signal for leg in legs)
        self.lanes: dict[tuple[Hashable, int, int], Lane] = {}
        self.count = self._assign_columns()
        self.span = sum(
            abs((head.column if head else self.count) - (tail.column if tail else -1)) - 1
            for _, tail, head in legs
        )

    def _fans_in(self, head: Cell | None) -> bool:
        """Whether several wires slant in to this node, each from a cell of its own."""
        return self.buses and head is not None and not head.entries and self.fan_in[head] > 1

    def _assign_columns(self) -> int:
        cells = self.box.children
        arcs = [(tail, head) for _, tail, head in self.legs if tail and head]
        heads = without_loops(cells, arcs, {cell for cell in cells if cell.delay})
        spans: dict[tuple[Cell, Cell], int] = {}
        least: dict[Cell, int] = {}
        for wire, tail, head in self.legs:
            if head and self._fans_in(head):
                least[head] = 1
                if tail and self.fan_out[wire.signal] > 1:
                    spans[tail, head] = 2  # It has to branch before it can slant.
        columns = earliest_columns(heads, spans, least)
        count = max(columns.values(), default=-1) + 1
        leaving = {tail for _, tail, head in self.legs if head is None}
        sent = Counter(leg.tail for leg in self.legs)
        for cell in reversed(columns):
            limits = [head.column - spans.get((cell, head), 1) for head in heads[cell]]
            if cell.last or cell in leaving:
                limits.append(count - 1)
            # A bus is one lane however many it feeds. Lone wires are fewest on the busier side.
            early = cell.early or (not self.buses and self.fan_in[cell] > sent[cell] > 0)
            cell.column = min(limits) if limits and not early else columns[cell]
        return count

    def _lane(self, leg: _Leg, alone: bool, column: int, side: int = 0, half: float = 7.0) -> Pin:
        wire, half = leg.wire, half if self.buses or side or leg.wire.head.lead else 3.5
        key = wire if alone else wire.signal, column, side
        if key not in self.lanes:
            along = column - (leg.tail.column if leg.tail else 0)
            name = wire.name if alone else (wire.tail.name, wire.port), along, side
            self.lanes[key] = Lane(up=half, down=half, name=name, column=column, side=side)
        return Pin(self.lanes[key])

    def _pins(self, leg: _Leg) -> list[Pin]:
        """Return the cells that a leg visits, from one column to the next."""
        wire, tail, head = leg
        alone = not (self.buses and tail)
        first, last = tail.column if tail else -1, head.column if head else self.count
        slants = self._fans_in(head) and first != last - 1
        if first < last:
            skipped = range(first + 1, last - slants)
            pins = [self._lane(leg, alone, column, ABOVE * wire.aloft) for column in skipped]
        else:
            pins = [self._lane(leg, alone, c, BELOW) for c in range(first, last - slants - 1, -1)]
        if slants:
            pins.append(self._lane(leg, True, last - 1, half=16.0))
        if tail:
            pins.insert(0, Pin(tail, tail.exits[wire] if isinstance(tail, Box) else wire.port))
        if head:
            pins.append(Pin(head, head.entries.get(wire, 0.0)))
        return pins

    def _hops(self, pins: list[Pin]) -> list[Hop]:
        hops = []
        for start, end in pairwise(pins):
            here, there = start.cell.column, end.cell.column
            if here == there:  # A loop turns back right of its source, and on left of its consumer.
                outward = isinstance(end.cell, Lane) and end.cell.side == BELOW
                hops.append(Hop(here + outward, start, end, False))
            else:
                direct = here < there and (not self.buses or self._fans_in(end.cell))
                hops.append(Hop(max(here, there), start, end, direct))
        return hops

    def _columns(self, paths: dict[Wire, list[Pin]]) -> list[list[Cell]]:
        """Fill the columns depth first from the right, which lists a node's sources in order."""
        sources: dict[Cell, list[Cell]] = defaultdict(list)
        for pins in paths.values():
            for start, end in pairwise(pins):
                if start.cell.column < end.cell.column:
                    sources[end.cell].append(start.cell)
        cells = [*self.box.children, *self.lanes.values()]
        pending, seen = sorted(cells, key=lambda cell: -cell.column)[::-1], set()
        columns: list[list[Cell]] = [[] for _ in range(self.count)]
        while pending:
            if (cell := pending.pop()) not in seen:
                seen.add(cell)
                columns[cell.column].append(cell)
                pending += reversed(sources[cell])
        natural: dict[int, list[Cell]] = defaultdict(list)
        for cell in reversed(self.box.children):
            if cell.ordered:
                natural[cell.column].append(cell)
        return [[natural[c.column].pop() if c.ordered else c for c in column] for column in columns]

    def arrange(self, before: Heights) -> dict[Wire, list[Point]]:
        """Place the cells, size the box, and return the corners of each leg."""
        box = self.box
        paths = {leg.wire: self._pins(leg) for leg in self.legs}
        hops = {wire: self._hops(pins) for wire, pins in paths.items()}
        distinct = list(dict.fromkeys(hop for way in hops.values() for hop in way))
        columns = [column for column in self._columns(paths) if column]
        if not self.buses:
            _spread(columns)
        cells = [cell for column in columns for cell in column]
        for cell in cells:
            cell.was = before.get((box.name, cell.name))
        stack(columns, distinct, self.buses)

        padding = _PADDING if box.parent else 0.0
        # An inner frame keeps further off, since it has a title too.
        inset = _PADDING * bool(box.title)
        top = min((c.y - c.up - inset * isinstance(c, Box) for c in cells), default=0.0)
        for cell in cells:
            cell.y = round(cell.y - top + (TITLE_HEIGHT + 2 if box.title else padding), 1)
            box.heights[box.name, cell.name] = cell.y
        box.down = max((cell.y + cell.down for cell in cells), default=0.0) + padding

        crossing: list[list[Hop]] = [[] for _ in range(self.count + 1)]
        for hop in distinct:
            crossing[hop.channel].append(hop)
        channels = [Channel(some, self.buses) for some in crossing]
        widths = [0.0] * (self.count + 1)
        for cell in cells:
            widths[cell.column] = max(widths[cell.column], cell.width)
        needed = sum(channel.width for channel in channels) + sum(widths) + 3 * padding
        box.width = max(box.width, needed)  # The title may be the wider.
        lefts = [(box.width - needed) / 2 + 1.5 * padding]
        exits = {paths[wire][-1] for wire, _, head in self.legs if head is None}
        for channel, width in zip(channels, widths, strict=True):
            box.junctions += channel.junctions(lefts[-1], exits)
            lefts.append(lefts[-1] + channel.width + width)
        for cell in cells:
            if isinstance(cell, Box) and cell.width > widths[cell.column] / 2:
                cell.width = widths[cell.column]
            # A node that wires slant in to stands at the left, so that they miss its neighbours.
            spare = (
                0
                if self._fans_in(cell) or isinstance(cell, Box)
                else widths[cell.column] - cell.width
            )
            cell.x = lefts[cell.column + 1] - widths[cell.column] + spare / 2

        for wire, tail, head in self.legs:
            if tail is None:
                box.entries[wire] = paths[wire][0].y
            if head is None:
                box.exits[wire] = paths[wire][-1].y
        routes = {hop: channels[hop.channel].route(hop, lefts[hop.channel]) for hop in distinct}
        return {wire: [p for hop in way for p in routes[hop]] for wire, way in hops.items()}
