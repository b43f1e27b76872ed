"""The order of the cells in each column, and their heights on the page."""

from __future__ import annotations

import math
from bisect import bisect, insort
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

from netgraph.visual.cells import Box, Cell, Hop, Lane, Pin

_SWEEPS = 6
_MOST_SHOVED = 50
_STEP = 15.0  # The least rise of a wire that is not level.
_EFFORT = 400_000  # Settling stops after this many steps: a count, so that it is repeatable.


def stack(columns: list[list[Cell]], hops: Sequence[Hop], buses: bool) -> None:
    """Reorder each column to spare crossings, and set every cell's y."""
    across = [hop for hop in hops if not hop.turns_back]
    _order(columns, across)
    rows = _Rows(columns, _level_hops(columns, across))
    rows.settle(hops)
    if buses:
        rows.snap(across)
        rows.keep_apart(across)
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
        column.sort(key=_side)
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
            column.sort(key=_side)
            _pack(column)
        if (count := _crossings(hops)) < fewest:
            best, fewest = [column.copy() for column in columns], count
    columns[:] = best
    for column in columns:
        _pack(column)


def _side(cell: Cell) -> int:
    return cell.side if isinstance(cell, Lane) else 0


def _crossings(hops: Sequence[Hop]) -> int:
    seen: dict[int, list[float]] = defaultdict(list)
    count = 0
    for channel, _, y in sorted((hop.channel, hop.pins[0].y, hop.pins[1].y) for hop in hops):
        count += len(seen[channel]) - bisect(seen[channel], y)
        insort(seen[channel], y)
    return count


def _level_hops(columns: list[list[Cell]], hops: Sequence[Hop]) -> list[Hop]:
    """Choose the hops to draw dead level: at most one each side of a cell, and none that cross."""

    def is_lane(hop: Hop) -> bool:
        return all(isinstance(pin.cell, Lane) for pin in hop.pins)

    hops = [hop for hop in hops if is_lane(hop) or not any(_side(pin.cell) for pin in hop.pins)]
    fans: tuple[dict[Cell, list[Hop]], ...] = defaultdict(list), defaultdict(list)
    for hop in sorted(hops, key=lambda hop: (hop.pins[0].y, hop.pins[1].y)):
        for fan, pin in zip(fans, hop.pins, strict=True):
            fan[pin.cell].append(hop)
    # A fan looks best when it is symmetric, so only its middle wire is made level.
    off_centre = {
        hop
        for side in fans
        for fan in side.values()
        for place, hop in enumerate(fan)
        if 2 * place != len(fan) - 1
    }

    landing = [
        h
        for h in hops
        if not h.direct and [h] == fans[0][h.pins[0].cell] and isinstance(h.pins[0].cell, Lane)
    ]
    index = {cell: place for column in columns for place, cell in enumerate(column)}
    taken: dict[int, list[tuple[int, int]]] = defaultdict(list)
    level = []
    for hop in [*filter(is_lane, hops), *(h for h in hops if h not in off_centre), *landing]:
        left, right = (pin.cell for pin in hop.pins)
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
