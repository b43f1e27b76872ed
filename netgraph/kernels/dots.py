"""The dot products that turn signals and dual signals into a gradient. See `products`."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from netgraph.kernels.compiling import BUFFER, RESULTS, WORDS, inner, kernel, slicing, word
from netgraph.kernels.interpreter import extra
from netgraph.kernels.lanes import (
    LANES,
    TILE,
    VECTOR,
    add_quarters,
    join,
    load,
    plus,
    store,
    times_plus,
    where,
    zeros,
)

_FOUR = 4 * VECTOR
_LEFTS = 4 if TILE >= _FOUR else 2  # As many lines of a square as stay inside the processor.


class PackedTiles(NamedTuple):
    squares: Any
    strips: Any
    multiplied: Any
    owners: Any


@slicing
def unpack_tiles(words: Any, first: int) -> PackedTiles:
    others = extra(words, first + 1), extra(words, first + 2), extra(words, first + 3)
    return PackedTiles(extra(words, first), *others)


@inner
def if_running(frame: Any, register: int, otherwise: Any) -> Any:
    return where(load(frame, 0, LANES), load(frame, register * LANES, LANES), otherwise)


@inner
def silence(tiles: PackedTiles, frame: Any) -> None:
    """Make the spare lanes, where register 0 is zero, add nothing."""
    for register in tiles.multiplied:
        store(frame, register * LANES, if_running(frame, register, zeros(LANES)))


@inner
def _four(frames: Any, at: int, tile: Any, first: int) -> Any:
    a = load(frames, at + word(tile, first) * LANES, VECTOR)
    b = load(frames, at + word(tile, first + 1) * LANES, VECTOR)
    c = load(frames, at + word(tile, first + 2) * LANES, VECTOR)
    return join(a, b, c, load(frames, at + word(tile, first + 3) * LANES, VECTOR))


@inner
def _repeated(frames: Any, at: int, tile: Any, place: int) -> Any:
    one = load(frames, at + word(tile, place) * LANES, VECTOR)
    return join(one, one, one, one)


@inner
def add_dots(tiles: PackedTiles, frames: Any, size: int, used: int, sums: Any) -> None:
    """Add every tile's dot products, over the frames in use, to `sums`."""
    squares, strips = tiles.squares, tiles.strips
    for tile in range(0, len(squares), 8):
        for left in range(tile, tile + 4, _LEFTS):
            a = b = c = d = zeros(_FOUR)
            for frame in range(used):
                for row in range(0, LANES, VECTOR):
                    at = frame * size + row
                    rights = _four(frames, at, squares, tile + 4)
                    a = times_plus(_repeated(frames, at, squares, left), rights, a)
                    b = times_plus(_repeated(frames, at, squares, left + 1), rights, b)
                    if _LEFTS == 4:
                        c = times_plus(_repeated(frames, at, squares, left + 2), rights, c)
                        d = times_plus(_repeated(frames, at, squares, left + 3), rights, d)
            place = 4 * left - 2 * tile
            add_quarters(sums, place, a)
            add_quarters(sums, place + 4, b)
            if _LEFTS == 4:
                add_quarters(sums, place + 8, c)
                add_quarters(sums, place + 12, d)
    for strip in range(len(strips) // 5):
        a = b = zeros(_FOUR)
        for frame in range(used):
            for row in range(0, LANES, VECTOR):
                at = frame * size + row
                others = _four(frames, at, strips, 5 * strip + 1)
                # Two sets of sums take turns, so that neither waits for its last step.
                a, b = b, times_plus(_repeated(frames, at, strips, 5 * strip), others, a)
        add_quarters(sums, 2 * len(squares) + 4 * strip, plus(a, b))


@inner
def add_products(tiles: PackedTiles, sums: Any, totals: Any) -> None:
    """Add each tile's products to the results that own them."""
    for product in range(len(sums)):
        owner = word(tiles.owners, product)
        if owner >= 0:
            totals[np.uint64(owner)] += sums[product]


@kernel(WORDS, RESULTS, BUFFER)
def add_shares(words: Any, sums: Any, totals: Any) -> None:
    """Add up the shares in their order, for a program whose first further lists are its tiles."""
    for share in range(1, len(sums)):
        for product in range(sums.shape[1]):
            sums[0, product] += sums[share, product]
    add_products(unpack_tiles(words, 0), sums[0], totals)
