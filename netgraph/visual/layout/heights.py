"""Moving rows of cells up and down until the wires between them are short and straight."""

from __future__ import annotations

import math
from bisect import bisect
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

from netgraph.visual.layout.boxes import Box, Cell, Hop, Lane, Pin

_MOST_SHOVED = 50
_STEP = 15.0  # The least rise of a wire that is not level.
_EFFORT = 400_000  # Settling stops after this many steps: a count, so that it is repeatable.


def distance(upper: Cell, lower: Cell) -> float:
    """Return the least distance between the axes of two neighbours in a column."""
    lanes = isinstance(upper, Lane) and isinstance(lower, Lane)
    framed = isinstance(upper, Box) or isinstance(lower, Box)
    return upper.down + lower.up + (0 if lanes else 10 if framed else 8)


class Rows:
    """Cells joined by level hops. A row moves as one, and keeps clear of those above and below."""

    def __init__(self, columns: list[list[Cell]], level: Sequence[Hop]) -> None:
        joined = {hop.pins[1].cell: hop.pins for hop in level}
        self.place: dict[Cell, tuple[int, float]] = {}
        self._fixed: set[int] = set()  # Rows that a hop has been snapped to.
        count = 0
        for cell in (cell for column in columns for cell in column):
            if cell in joined:
                left, right = joined[cell]
                row, offset = self.place[left.cell]
                self.place[cell] = row, offset + left.offset - right.offset
            else:
                self.place[cell], count = (count, 0.0), count + 1
        # clear[1][a][b] is the least distance down from row a to row b; clear[-1] looks upwards.
        self.clear: dict[int, list[dict[int, float]]] = {
            way: [{} for _ in range(count)] for way in (1, -1)
        }
        for upper, lower in (pair for column in columns for pair in pairwise(column)):
            (a, above), (b, below) = self.place[upper], self.place[lower]
            least = max(distance(upper, lower) + above - below, self.clear[1][a].get(b, -math.inf))
            self.clear[1][a][b] = self.clear[-1][b][a] = least
        self.y = [(a + b) / 2 for a, b in zip(self._packed(1), self._packed(-1), strict=True)]

    def _packed(self, way: int) -> list[float]:
        """Return the heights with every row pushed against one edge."""
        waiting = [len(before) for before in self.clear[-way]]
        ready = [row for row, count in enumerate(waiting) if not count]
        depth = [0.0] * len(waiting)
        for row in ready:
            for other, least in self.clear[way][row].items():
                depth[other] = max(depth[other], depth[row] + least)
                waiting[other] -= 1
                if not waiting[other]:
                    ready.append(other)
        return [way * value for value in depth]

    def _slack(self, row: int, way: int) -> dict[int, float]:
        return {
            other: way * (self.y[other] - self.y[row]) - least
            for other, least in self.clear[way][row].items()
        }

    def _height(self, pin: Pin) -> float:
        row, offset = self.place[pin.cell]
        return self.y[row] + offset + pin.offset

    def _rise(self, hop: Hop) -> float:
        return self._height(hop.end) - self._height(hop.start)

    def settle(self, hops: Sequence[Hop]) -> None:
        """Let the hops pull like springs. A row that moves pushes the rows that it touches."""
        springs: list[list[tuple[int, float]]] = [[] for _ in self.y]
        for hop in hops:
            for here, there in (hop.pins, hop.pins[::-1]):
                row, other = self.place[here.cell][0], self.place[there.cell][0]
                rest = self._height(there) - self.y[other] - self._height(here) + self.y[row]
                if row != other:
                    springs[row].append((other, rest))
        # A cell is also tied to its old height, by a spring from a last row that never moves.
        effort, y, ground = 0, self.y, len(self.y)
        for cell, (row, offset) in self.place.items():
            if cell.was is not None:
                springs[row].append((ground, cell.was - offset))
        ties = [rest - y[a] for a in range(ground) for b, rest in springs[a] if b == ground]
        y.append(-math.fsum(ties) / (len(ties) or 1))
        for _ in range(200):
            largest = 0.0
            for row in range(ground):
                way = 1 if math.fsum([y[b] + rest - y[row] for b, rest in springs[row]]) > 0 else -1
                pushed, free = self._touching(row, way)
                pulls = [
                    y[b] + rest - y[a] for a in pushed for b, rest in springs[a] if b not in pushed
                ]
                step = min(way * math.fsum(pulls) / len(pulls), free) if pulls else 0.0
                if step > 0:
                    for moved in pushed:
                        y[moved] += way * step
                largest = max(largest, step)
                effort += len(pushed) + len(pulls)
                if effort > _EFFORT:
                    return
            if largest < 0.05:
                return

    def _touching(self, row: int, way: int) -> tuple[set[int], float]:
        """Return the rows that a row pushes, and how far they can go before they touch another."""
        pushed, queue, gaps, y = {row}, [row], [], self.y
        for current in queue:
            for other, least in self.clear[way][current].items():
                if other in pushed:
                    continue
                if (gap := way * (y[other] - y[current]) - least) < 1e-6:
                    pushed.add(other)
                    queue.append(other)
                else:
                    gaps.append((gap, other))
        return pushed, min([gap for gap, other in gaps if other not in pushed], default=math.inf)

    def snap(self, hops: Sequence[Hop]) -> None:
        """Make each nearly level hop level, or else clearly not: a small step looks like a slip."""

        fixed = self._fixed
        for hop in sorted(hops, key=lambda hop: round(abs(self._rise(hop)), 1)):
            start, end = (self.place[pin.cell][0] for pin in (hop.start, hop.end))
            step = self._rise(hop)
            if start == end or abs(step) > (_STEP / 2 if hop.direct else _STEP - 0.1):
                continue
            clear = step - math.copysign(_STEP, step)
            moves = [(start, step, end), (end, -step, start)]
            moves += [] if hop.direct else [(start, clear, end), (end, -clear, start)]
            if any(self._shove(row, by, fixed | {other}) for row, by, other in moves):
                fixed |= {start, end}

    def keep_apart(self, hops: Sequence[Hop]) -> None:
        """Move a node whose wire would start almost in line with another signal's."""
        ends: dict[int, list[Hop]] = defaultdict(list)
        for hop in hops:
            ends[hop.channel] += [] if hop.direct else [hop]
        for channel in ends.values():
            heights = sorted(self._height(hop.end) for hop in channel)
            level = {hop.start for hop in channel if abs(self._rise(hop)) < 0.1}
            for start in dict.fromkeys(hop.start for hop in channel if hop.start not in level):
                y = self._height(start)
                at = bisect(heights, y)
                step = min((other - y for other in heights[max(at - 1, 0) : at + 1]), key=abs)
                if abs(step) < _STEP - 4 and not isinstance(start.cell, Box):
                    clear = step - math.copysign(_STEP, step)
                    self._shove(self.place[start.cell][0], clear, self._fixed)

    def _shove(self, row: int, step: float, fixed: set[int]) -> bool:
        """Move a row, and those in its way. If one of them is fixed, move none and return False."""
        way = 1 if step > 0 else -1
        moves = {row: abs(step)} if abs(step) > 1e-6 else {}
        queue = list(moves)
        for current in queue:
            if current in fixed or len(queue) > _MOST_SHOVED:
                return False
            for other, gap in self._slack(current, way).items():
                if moves[current] - gap > moves.get(other, 0) + 1e-6:
                    moves[other] = moves[current] - gap
                    queue.append(other)
        for moved, distance in moves.items():
            self.y[moved] += way * distance
        return True
