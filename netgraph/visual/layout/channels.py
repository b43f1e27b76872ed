"""Routing wires across the gap between two columns."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Container, Sequence
from dataclasses import dataclass, field
from itertools import accumulate

from netgraph.visual.layout.boxes import Box, Cell, Hop, Lane, Pin, Point

_PITCH = 14.0  # Between vertical tracks; a junction's small summator has to fit.
_STUB = 13.0  # The level start of a slanted wire, where the dual graph has its arrowhead.
_MOST_UNTANGLED = 16
_NEAR = 5.0  # Level wires closer than this look like one.


@dataclass(eq=False)
class _Bus:
    """The hops that leave one pin. They share a vertical track."""

    start: Pin
    entry: float  # The height at which the signal reaches the track.
    hops: list[Hop] = field(default_factory=list)
    track: int = 0

    @property
    def heights(self) -> list[float]:
        return [self.entry, *(round(hop.end.y, 1) for hop in self.hops)]

    def stubs(self, left: bool) -> list[float]:
        """The heights of its level stretches on one side of the track."""
        pins = [self.start, *(hop.end for hop in self.hops)]
        channel = self.hops[0].channel
        return [
            y
            for pin, y in zip(pins, self.heights, strict=True)
            if (pin.cell.column < channel) == left
        ]


class Channel:
    """The gap between two columns: its width, the routes across it, and where they branch."""

    def __init__(self, hops: Sequence[Hop], buses: bool) -> None:
        by_start: dict[Pin, _Bus] = {}
        for hop in hops:
            if not hop.direct:
                bus = by_start.setdefault(hop.start, _Bus(hop.start, round(hop.start.y, 1)))
                bus.hops.append(hop)
        self._buses = {
            pin: bus for pin, bus in by_start.items() if max(bus.heights) - min(bus.heights) > 0.3
        }
        ordered = _untangled(sorted(self._buses.values(), key=_turn))
        tracks = _assign_tracks(ordered)
        self._margin = 20.0 if _dodge(ordered) else 0.0
        if any(_is_node(bus.start.cell) for bus in ordered):
            self._margin += 8  # Room for the dual graph's arrowhead.
        arrow = any(_is_node(pin.cell) for hop in hops for pin in hop.pins)
        self.width = self._margin + _PITCH * tracks + (20 if arrow and not tracks else 0)
        if tracks:
            self.width += 20 if any(_is_node(hop.end.cell) for hop in hops) else _PITCH
        elif any(isinstance(pin.cell, Box) for hop in hops for pin in hop.pins):
            self.width = max(self.width, 24)
        self.width += max((hop.end.cell.lead for hop in hops if not hop.direct), default=0)
        self.width = max([self.width, *(_run(hop, buses) for hop in hops if hop.direct)])
        self._slanted = buses

    def route(self, hop: Hop, left: float) -> list[Point]:
        """Return the corners of a hop, given the x of the channel's left edge."""
        y_start, y_end = round(hop.start.y, 1), round(hop.end.y, 1)
        if hop.direct:
            if not self._slanted:
                return [(left, y_start), (left + self.width, y_end)]
            return [(left + _STUB, y_start)]  # From here it heads for the centre of its node.
        if hop.start not in self._buses:
            return []
        bus = self._buses[hop.start]
        x = self._x(bus, left)
        dodge = [(left + 10, y_start), (left + 22, bus.entry)] if bus.entry != y_start else []
        return [*dodge, (x, bus.entry), (x, y_end)]

    def junctions(self, left: float, exits: Container[Pin]) -> list[Point]:
        """Return the points at which three or more stretches of one signal meet.

        The signal of a pin in `exits` also runs straight on, out of its box.
        """
        found = []
        for bus in self._buses.values():
            stubs = Counter(bus.stubs(True)) + Counter(set(bus.stubs(False)))
            stubs[bus.entry] += bus.start in exits
            top, bottom = min(stubs), max(stubs)
            found += [
                (self._x(bus, left), y)
                for y in sorted(stubs)
                if stubs[y] + (y > top) + (y < bottom) > 2
            ]
        return found

    def _x(self, bus: _Bus, left: float) -> float:
        return left + self._margin + _PITCH * (bus.track + 1)


def _run(hop: Hop, slanted: bool) -> int:
    """Return the width that a direct hop needs so as not to be too steep."""
    rise, head = abs(hop.end.y - hop.start.y), hop.end.cell
    if slanted:
        clear_of_neighbours = head.width / 2 * (rise / (min(head.up, head.down) + 8) - 1)
        run = _STUB + max(min(8 + 0.7 * rise, 50 + 0.3 * rise), clear_of_neighbours)
    elif isinstance(hop.start.cell, Lane) or isinstance(head, Lane):
        run = min(30 + 0.3 * rise, 90 + 0.1 * rise)
    else:
        run = min(44 + 0.6 * rise, 140 + 0.2 * rise)
    return round(max(run, head.lead))


def _is_node(cell: Cell) -> bool:
    return not isinstance(cell, (Box, Lane))


def _turn(bus: _Bus) -> tuple[int, float]:
    """Order the tracks from the left so that wires which run side by side do not cross."""
    heights = bus.heights
    if not bus.stubs(False):
        return -1, max(heights) - min(heights)
    if not bus.stubs(True):
        return 3, min(heights) - max(heights)
    if len(bus.hops) > 1:
        return 0, bus.entry
    return (1, bus.entry) if heights[1] < bus.entry else (2, -bus.entry)


def _untangled(buses: list[_Bus]) -> list[_Bus]:
    """Where the buses are few, put each in turn at the place where it crosses the fewest wires."""
    if len(buses) > _MOST_UNTANGLED:
        return buses
    spans = {bus: (min(bus.heights) - 1, max(bus.heights) + 1) for bus in buses}
    stubs = {(bus, left): bus.stubs(left) for bus in buses for left in (True, False)}

    def crossings(left: _Bus, right: _Bus) -> int:
        sides = (left, False, spans[right]), (right, True, spans[left])
        crossed = sum(
            top < y < bottom for bus, side, (top, bottom) in sides for y in stubs[bus, side]
        )
        # Two wires in one line are far worse than two that cross, and only an entry can dodge.
        in_line = {a for a in stubs[right, True] for b in stubs[left, False] if abs(a - b) < _NEAR}
        return crossed + 100 * bool(in_line) + 1_000 * bool(in_line - {right.entry})

    placed: list[_Bus] = []
    for bus in buses:
        changes = (crossings(other, bus) - crossings(bus, other) for other in placed)
        costs = list(accumulate(changes, initial=0))
        placed.insert(min(reversed(range(len(costs))), key=costs.__getitem__), bus)
    return placed


def _assign_tracks(buses: list[_Bus]) -> int:
    """Put each bus right of the earlier ones that it overlaps. Return the number of tracks."""
    spans: list[tuple[float, float, int]] = []
    for bus in buses:
        top, bottom = min(bus.heights), max(bus.heights)
        overlapped = [track for a, b, track in spans if a - _PITCH < bottom and top < b + _PITCH]
        bus.track = max(overlapped, default=-1) + 1
        spans.append((top, bottom, bus.track))
    return max((bus.track + 1 for bus in buses), default=0)


def _dodge(buses: list[_Bus]) -> bool:
    """Shift each entry that would run along another signal's wire. Return whether any moved."""
    leaving: dict[int, list[float]] = defaultdict(list)  # Heights in use, by tens of points.
    moved = False

    def clearance(y: float) -> float:
        near = (other for k in (-1, 0, 1) for other in leaving[int(y // 10) + k])
        return min([_NEAR, *(abs(y - other) for other in near)])

    for bus in sorted(buses, key=lambda bus: bus.track):
        if bus.start.cell.column < bus.hops[0].channel and clearance(bus.entry) < _NEAR:
            way = 1 if max(bus.heights) > bus.entry else -1
            choices = [round(bus.entry + way * step, 1) for step in (7, -7, 10, -10, 4, -4)]
            bus.entry, moved = max(choices, key=clearance), True
        for y in bus.stubs(False):
            leaving[int(y // 10)].append(y)
    return moved
