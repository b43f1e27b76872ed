"""Weighted sums, where a network spends most of its time. Every route adds terms in one order."""

from __future__ import annotations

from typing import Any

import numpy as np

from netgraph.kernels.compiling import inner, word
from netgraph.kernels.instructions import WIDEST_LAYER
from netgraph.kernels.lanes import (
    LANES,
    TILE,
    join,
    lane,
    load,
    spread,
    store,
    times_plus,
    zeros,
    zip_halves,
)


def _four_sums(width: int, tile: int) -> Any:
    """Make the loop for `tile` rows of four sums, in registers of `width` rows."""

    def four_sums(terms: Any, head: int, start: int, end: int, weights: Any, frame: Any) -> None:
        one, two = word(terms, head + 1), word(terms, head + 3)
        three, four = word(terms, head + 5), word(terms, head + 7)
        a = b = c = d = zeros(tile)
        for term in range(start, end, 2):
            x, offset = load(frame, word(terms, term) * width, tile), word(terms, term + 1)
            a = times_plus(spread(weights, one + offset, tile), x, a)
            b = times_plus(spread(weights, two + offset, tile), x, b)
            c = times_plus(spread(weights, three + offset, tile), x, c)
            d = times_plus(spread(weights, four + offset, tile), x, d)
        store(frame, word(terms, head) * width, a)
        store(frame, word(terms, head + 2) * width, b)
        store(frame, word(terms, head + 4) * width, c)
        store(frame, word(terms, head + 6) * width, d)

    four_sums.__qualname__ += str(width)  # numba links by name, so each width needs its own.
    return inner(four_sums)


_four_of_block, _four_of_row = _four_sums(LANES, TILE), _four_sums(1, 1)


@inner
def layer_of_block(terms: Any, sums: int, heads: int, count: int, weights: Any, frame: Any) -> None:
    start = heads + 2 * sums
    for row in range(0, LANES, TILE):
        for head in range(heads, start, 8):
            _four_of_block(terms, head, start, start + 2 * count, weights, frame[row:])


@inner
def _pairs(terms: Any, head: int, weights: Any, offset: int) -> Any:
    """Load two neighbouring weights of every other sum, for eight sums."""
    a = load(weights, word(terms, head + 1) + offset, 2)
    b = load(weights, word(terms, head + 5) + offset, 2)
    c = load(weights, word(terms, head + 9) + offset, 2)
    return join(a, b, c, load(weights, word(terms, head + 13) + offset, 2))


@inner
def layer_of_row(
    terms: Any, sums: int, heads: int, count: int, is_run: int, weights: Any, frame: Any
) -> None:
    """A lone row cannot fill a vector, so a full layer puts one sum in each lane instead."""
    start = heads + 2 * sums
    if sums < WIDEST_LAYER or not is_run:
        for head in range(heads, start, 8):
            _four_of_row(terms, head, start, start + 2 * count, weights, frame)
        return
    total = zeros(WIDEST_LAYER)
    for pair in range(0, count, 2):
        k = min(pair, count - 2)  # With an odd count, the last pair overlaps the one before.
        even = join(_pairs(terms, heads, weights, k), _pairs(terms, heads + 16, weights, k))
        odd = join(_pairs(terms, heads + 2, weights, k), _pairs(terms, heads + 18, weights, k))
        if k == pair:
            x = spread(frame, word(terms, start + 2 * k), WIDEST_LAYER)
            total = times_plus(zip_halves(even, odd, 0), x, total)
        x = spread(frame, word(terms, start + 2 * k + 2), WIDEST_LAYER)
        total = times_plus(zip_halves(even, odd, 1), x, total)
    for k in range(WIDEST_LAYER):
        frame[np.uint64(word(terms, heads + 2 * k))] = lane(total, k)
