"""The order of the cells in each column, and their heights on the page."""

from __future__ import annotations

import math
from bisect import bisect, insort
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

from netgraph.visual.cells import Box, Cell, Hop, Lane, Pin

_SWEEPS = 6
_EFFORT = 400_000  # Settling stops after this many steps: a count, so that it is repeatable.


def stack(columns: list[list[Cell]], hops: Sequence[Hop], buses: bool) -> None:
    """Reorder each column to spare crossings, and set every cell's y."""
    across = [hop for hop in hops if not hop.turns_back]
    _order(columns, across)
    rows = _Rows(columns, _level_hops(columns, across, buses))
    rows.settle(hops)
    if buses:
        rows.snap(across)
    for cell, (row, offset) in rows.place.items():
        cell.y = round(rows.y[row] + offset, 1)


def _distance(upper: Cell, lower: Cell) -> float:
    lanes = isinstance(upper, Lane) and isinstance(lower, Lane)
    framed = isinstance(upper, Box) or isinstance(lower, Box)
    return upper.down + lower.up + (0 if lanes else 10 if framed else 8)


def _pack(column: list[Cell]) -> None:
    """Stack a column tightly, about y = 0."""
    column[0].y = column[0].up
    for upper, lower in pairwise(column):
        lower.y = upper.y + _distance(upper, lower)
    half = (column[-1].y + column[-1].down) / 2
    for cell in column:
        cell.y -= half


def _order(columns: list[list[Cell]], hops: Sequence[Hop]) -> None:
    """Sweep to and fro, sorting by the mean height of the neighbours. Keep the best order seen."""
    natural = [[cell for cell in column if cell.ordered] for column in columns]
    neighbours: tuple[dict[Cell, list[Pin]], ...] = defaultdict(list), defaultdict(list)
    for left, right in (hop.pins for hop in hops):
        neighbours[0][right.cell].append(left)
        neighbours[1][left.cell].append(right)
    for column in columns:
        column.sort(key=_is_returning)
        _pack(column)
    best, fewest = [column.copy() for column in columns], _crossings(hops)
    for sweep in range(_SWEEPS if fewest else 0):
        side = neighbours[sweep % 2]
        for column, ordered in list(zip(columns, natural, strict=True))[:: -1 if sweep % 2 else 1]:
            wanted = {
                cell: math.fsum(pin.y for pin in side[cell]) / len(side[cell])
                for cell in column
                if side[cell]
            }
            # A cell with no neighbour on this side, such as a bias, keeps its place.
            moved = iter(sorted(wanted, key=wanted.__getitem__))
            column[:] = [next(moved) if cell in wanted else cell for cell in column]
            in_turn = iter(ordered)
            column[:] = [next(in_turn) if cell.ordered else cell for cell in column]
            column.sort(key=_is_returning)
            _pack(column)
        if (count := _crossings(hops)) < fewest:
            best, fewest = [column.copy() for column in columns], count
    columns[:] = best
    for column in columns:
        _pack(column)


def _is_returning(cell: Cell) -> bool:
    return isinstance(cell, Lane) and cell.returning


def _crossings(hops: Sequence[Hop]) -> int:
    seen: dict[int, list[float]] = defaultdict(list)
    count = 0
    for channel, _, y in sorted((hop.channel, hop.pins[0].y, hop.pins[1].y) for hop in hops):
        count += len(seen[channel]) - bisect(seen[channel], y)
        insort(seen[channel], y)
    return count


def _level_hops(columns: list[list[Cell]], hops: Sequence[Hop], buses: bool) -> list[Hop]:
    """Choose the hops to draw dead level: at most one each side of a cell, and none that cross."""
    fans: tuple[dict[Cell, list[Hop]], ...] = defaultdict(list), defaultdict(list)
    for hop in sorted(hops, key=lambda hop: (hop.pins[0].y, hop.pins[1].y)):
        for fan, pin in zip(fans, hop.pins, strict=True):
            fan[pin.cell].append(hop)
    off_centre: dict[Hop, float] = defaultdict(float)
    for fan_of_cell in (fan_of_cell for fan in fans for fan_of_cell in fan.values()):
        for place, hop in enumerate(fan_of_cell):
            off_centre[hop] += abs(place - (len(fan_of_cell) - 1) / 2)

    def is_lane(hop: Hop) -> bool:
        return all(isinstance(pin.cell, Lane) for pin in hop.pins)

    index = {cell: place for column in columns for place, cell in enumerate(column)}
    taken: dict[int, list[tuple[int, int]]] = defaultdict(list)
    level = []
    for hop in sorted(hops, key=lambda hop: (not is_lane(hop), off_centre[hop])):
        left, right = (pin.cell for pin in hop.pins)
        if hop.direct and (len(fans[1][right]) > 1 or not buses) and off_centre[hop]:
            continue  # A fan looks best when it is symmetric.
        pair, others = (index[left], index[right]), taken[hop.channel]
        at = bisect(others, pair)
        around = [*others[max(at - 1, 0) : at], pair, *others[at : at + 1]]
        if all(a[0] < b[0] and a[1] < b[1] for a, b in pairwise(around)):
            others.insert(at, pair)
            level.append(hop)
    return level


class _Rows:
    """Cells joined by level hops. A row moves as one, and keeps clear of those above and below."""

    def __init__(self, columns: list[list[Cell]], level: Sequence[Hop]) -> None:
        joined = {hop.pins[1].cell: hop.pins for hop in level}
        self.place: dict[Cell, tuple[int, float]] = {}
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
            least = max(_distance(upper, lower) + above - below, self.clear[1][a].get(b, -math.inf))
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

    def settle(self, hops: Sequence[Hop]) -> None:
        """Let the hops pull like springs. A row that moves pushes the rows that it touches."""
        springs: list[list[tuple[int, float]]] = [[] for _ in self.y]
        for hop in hops:
            for here, there in (hop.pins, hop.pins[::-1]):
                row, other = self.place[here.cell][0], self.place[there.cell][0]
                rest = self._height(there) - self.y[other] - self._height(here) + self.y[row]
                if row != other:
                    springs[row].append((other, rest))
        effort, y = 0, self.y
        for _ in range(200):
            largest = 0.0
            for row, way in ((row, way) for row in range(len(y)) for way in (1, -1)):
                pushed = self._touching(row, way)
                pulls = [
                    y[b] + rest - y[a] for a in pushed for b, rest in springs[a] if b not in pushed
                ]
                gaps = [
                    g for a in pushed for b, g in self._slack(a, way).items() if b not in pushed
                ]
                step = min([way * math.fsum(pulls) / len(pulls), *gaps]) if pulls else 0.0
                if step > 0:
                    for moved in pushed:
                        y[moved] += way * step
                largest = max(largest, step)
                effort += len(pushed) + len(pulls)
                if effort > _EFFORT:
                    return
            if largest < 0.01:
                return

    def _touching(self, row: int, way: int) -> set[int]:
        pushed, queue = {row}, [row]
        for current in queue:
            for other, gap in self._slack(current, way).items():
                if gap < 1e-6 and other not in pushed:
                    pushed.add(other)
                    queue.append(other)
        return pushed

    def snap(self, hops: Sequence[Hop]) -> None:
        """Level the hops that are nearly level, where there is room: a small step looks a slip."""
        fixed: set[int] = set()
        for hop in sorted(hops, key=lambda h: abs(self._height(h.start) - self._height(h.end))):
            rows = [self.place[pin.cell][0] for pin in hop.pins]
            if hop.direct or rows[0] == rows[1]:
                continue
            for row, (here, there) in zip(rows, (hop.pins, hop.pins[::-1]), strict=True):
                step = self._height(there) - self._height(here)
                room = min([20.0, *self._slack(row, 1 if step > 0 else -1).values()])
                if row not in fixed and abs(step) <= room + 1e-6:
                    self.y[row] += step
                    fixed.update(rows)
                    break
