"""The order of the cells in each column, and their heights on the page."""

from __future__ import annotations

import math
from bisect import bisect, insort
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

from netgraph.visual.layout.boxes import Cell, Hop, Lane, Pin
from netgraph.visual.layout.heights import Rows, distance

_SWEEPS = 6
_NEARLY_LEVEL = 30.0


def stack(columns: list[list[Cell]], hops: Sequence[Hop], buses: bool) -> None:
    """Reorder each column to spare crossings, and set every cell's y."""
    across = [hop for hop in hops if not hop.turns_back]
    _order(columns, across)
    rows = Rows(columns, _level_hops(columns, across))
    rows.settle(hops)
    if buses:
        rows.snap(across)
        rows.keep_apart(across)
    for cell, (row, offset) in rows.place.items():
        cell.y = round(rows.y[row] + offset, 1)


def _pack(column: list[Cell]) -> None:
    """Stack a column tightly, about y = 0."""
    column[0].y = column[0].up
    for upper, lower in pairwise(column):
        lower.y = upper.y + distance(upper, lower)
    half = (column[-1].y + column[-1].down) / 2
    for cell in column:
        cell.y -= half


def _order(columns: list[list[Cell]], hops: Sequence[Hop]) -> None:
    """Sweep to and fro, sorting by the mean height of the neighbours. Keep the best order seen."""
    natural = [[cell for cell in column if cell.ordered] for column in columns]
    known = [[cell for cell in column if cell.was is not None] for column in columns]
    known = [sorted(cells, key=lambda cell: cell.was or 0.0) for cells in known]

    def restore(place: int) -> None:
        """Put the cells whose order is given back in it, in the places that they now hold."""
        column = columns[place]
        for given in known[place], natural[place]:
            members, in_turn = set(given), iter(given)
            column[:] = [next(in_turn) if cell in members else cell for cell in column]
        column.sort(key=_side)
        _pack(column)

    neighbours: tuple[dict[Cell, list[Pin]], ...] = defaultdict(list), defaultdict(list)
    for left, right in (hop.pins for hop in hops):
        neighbours[0][right.cell].append(left)
        neighbours[1][left.cell].append(right)
    for place in range(len(columns)):
        restore(place)
    best, fewest = [column.copy() for column in columns], _crossings(hops)
    for sweep in range(_SWEEPS if fewest else 0):
        side = neighbours[sweep % 2]
        for place, column in list(enumerate(columns))[:: -1 if sweep % 2 else 1]:
            wanted = {
                cell: math.fsum(pin.y for pin in side[cell]) / len(side[cell])
                for cell in column
                if side[cell]
            }
            # A cell with no neighbour on this side, such as a bias, keeps its place.
            moved = iter(sorted(wanted, key=wanted.__getitem__))
            column[:] = [next(moved) if cell in wanted else cell for cell in column]
            restore(place)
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


def _would_drag(hop: Hop) -> bool:
    """Whether levelling it could pull a cell far from its old height. Springs do that gently."""
    old = [pin.cell.was + pin.offset for pin in hop.pins if pin.cell.was is not None]
    return len(old) == 1 or (len(old) == 2 and abs(old[0] - old[1]) > _NEARLY_LEVEL)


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
    # A node with several entries has its main wire on its axis.
    on_axis = [
        h for h in hops if type(h.end.cell) is Cell and h.end.cell.entries and not h.end.offset
    ]

    landing = [  # A lane that feeds one cell, and has few others beside it.
        hop
        for hop in hops
        if isinstance(hop.start.cell, Lane) and not hop.direct
        if len(fans[0][hop.start.cell]) == 1 and len(fans[1][hop.end.cell]) <= 4
    ]
    index = {cell: place for column in columns for place, cell in enumerate(column)}
    taken: dict[int, list[tuple[int, int]]] = defaultdict(list)
    level = []
    for hop in [
        *filter(is_lane, hops),
        *(h for h in on_axis if len(fans[0][h.start.cell]) == 1),
        *(h for h in hops if h not in off_centre),
        *landing,
    ]:
        if _would_drag(hop):
            continue
        left, right = (pin.cell for pin in hop.pins)
        pair, others = (index[left], index[right]), taken[hop.channel]
        at = bisect(others, pair)
        around = [*others[max(at - 1, 0) : at], pair, *others[at : at + 1]]
        if all(a[0] < b[0] and a[1] < b[1] for a, b in pairwise(around)):
            others.insert(at, pair)
            level.append(hop)
    return level
