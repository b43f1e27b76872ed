"""Results as products of two registers.

A weight's derivative is its input times its dual signal. Left as that pair, it needs no register
of its own: a Jacobian multiplies it on the way out, and a gradient takes one dot product.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from netgraph.kernels.lowering import ONES, Lowering
from netgraph.tape import Op, Tape

FRAMES = 4  # Dot products run over several blocks at once, since ending one is the slow part.
_MUL = Op.MUL  # Quicker to look up.


class Tiles(NamedTuple):
    """Dot products, grouped so that each register that is loaded serves several."""

    squares: list[int]  # Four left registers and four right ones: sixteen products.
    strips: list[int]  # One register and four others: four products.
    owners: list[int]  # The result that each product adds to, squares first; -1 for padding.

    def parts(self) -> list[Sequence[int]]:
        """Return the lists that `dots.unpack_tiles` reads."""
        multiplied = sorted({*self.squares, *self.strips})
        return [self.squares, self.strips, multiplied, self.owners]


def factors(tape: Tape, node: int, uniform: Sequence[bool] = ()) -> tuple[int, int]:
    """Return two nodes whose product is `node`. The later one, usually a dual signal, is first."""
    entry = tape.nodes[node]
    if entry[0] is _MUL:
        _, a, b = entry
        if not (uniform and (uniform[a] or uniform[b])):
            return (a, b) if a > b else (b, a)
    return node, ONES


def all_factors(lowering: Lowering, results: Sequence[int]) -> list[tuple[int, int]]:
    """A result that is a factor of others, as a bias's derivative is, has a register anyway."""
    pairs = [factors(lowering.tape, node, lowering.uniform) for node in results]
    held = set(chain.from_iterable(pairs))
    return [(n, ONES) if n in held else pair for n, pair in zip(results, pairs, strict=True)]


def lower_totals(
    lowering: Lowering, results: Sequence[int], stages: Sequence[Sequence[int]] = ((),)
) -> Tiles:
    """Lower the `stages`, with the results' factors in the last, and tile their products."""
    tape, register = lowering.tape, lowering.register
    pairs = {
        owner: pair
        for owner, pair in enumerate(all_factors(lowering, results))
        if tape.constants.get(results[owner]) != 0
    }
    lowering.lower([*stages[:-1], [*stages[-1], *chain.from_iterable(pairs.values())]])
    return tile((register[a], register[b], owner) for owner, (a, b) in pairs.items())


def tile(products: Iterable[tuple[int, int, int]]) -> Tiles:
    """Cover ``(left, right, owner)`` products with tiles."""
    by_left = defaultdict(list)
    for left, right, owner in products:
        by_left[left].append((right, owner))
    layers = defaultdict(list)  # Left registers that meet the same right ones, as in a layer.
    for left, row in by_left.items():
        rights, owners = zip(*row, strict=True)
        layers[rights].append((left, owners))

    squares: list[int] = []
    strips: list[int] = []
    square_owners: list[int] = []
    strip_owners: list[int] = []
    for rights, rows in layers.items():
        for down in _fours(len(rows)):
            lefts, owners = zip(*rows[down], strict=True)
            for across in _fours(len(rights)):
                columns, block = rights[across], [row[across] for row in owners]
                if len(lefts) == len(columns) == 4:
                    squares += lefts + columns
                    square_owners += (owner for row in block for owner in row)
                    continue
                singles, others = lefts, columns
                if len(columns) < len(lefts):
                    singles, others, block = columns, lefts, list(zip(*block, strict=True))
                padding = 4 - len(others)
                for single, line in zip(singles, block, strict=True):
                    strips += (single, *others, *[single] * padding)
                    strip_owners += (*line, *[-1] * padding)
    return Tiles(squares, strips, square_owners + strip_owners)


@lru_cache(64)
def _fours(count: int) -> list[slice]:
    return [slice(first, first + 4) for first in range(0, count, 4)]
