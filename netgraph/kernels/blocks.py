"""Running a program over independent rows, a block at a time.

A *frame* holds every register for one block. Each kernel returns the problems that it met.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from netgraph.kernels.compiling import (
    BUFFER,
    INTEGER,
    RESULTS,
    TABLE,
    VALUES,
    WORDS,
    borrowed,
    inner,
    kernel,
)
from netgraph.kernels.interpreter import extra, prepare, run_block, run_row, unpack, word
from netgraph.kernels.lanes import LANES, add_quarters, join, load, times_plus, zeros

BAD_DATA, NAN_RESULT = 1, 2
FRAMES = 4  # Dot products run over several frames at once, since ending one is the slow part.
FEW_ROWS = 4  # Fewer than this are quicker one by one than as a block.
_QUARTER = LANES // 4


@inner
def fill(frame: Any, width: int, first: int, table: Any, start: int, rows: int) -> int:
    """Copy rows into the registers from `first` on. Spare lanes repeat the last row."""
    finite = True
    for lane in range(width):
        row = np.uint64(start + min(lane, rows - 1))
        for column in range(table.shape[1]):
            value = table[row, column]
            frame[np.uint64((first + column) * width + lane)] = value
            finite &= abs(value) < np.inf
    return 0 if finite else BAD_DATA


@kernel(WORDS, VALUES, VALUES, TABLE, BUFFER, RESULTS)
def map_rows(words: Any, constants: Any, values: Any, X: Any, scratch: Any, out: Any) -> int:
    """Write each row's results, which are products of a left and a right register."""
    words, X = borrowed(words), borrowed(X)
    program, left, right = unpack(words), extra(words, 0), extra(words, 1)
    uniforms, frame = prepare(program, values, constants, borrowed(scratch))
    width = LANES if len(X) >= FEW_ROWS else 1
    for lane in range(width):
        frame[lane] = 1.0
    problems, numbers = 0, True
    for start in range(0, len(X), width):
        rows = min(width, len(X) - start)
        problems |= fill(frame, width, 1, X, start, rows)
        if width == 1:
            run_row(program.code, program.terms, uniforms, frame)
        else:
            run_block(program.code, program.terms, uniforms, frame)
        for lane in range(rows):
            for column in range(len(left)):
                a = frame[np.uint64(word(left, column) * width + lane)]
                value = a * frame[np.uint64(word(right, column) * width + lane)]
                out[np.uint64(start + lane), column] = value
                numbers &= value == value
    return problems if numbers else problems | NAN_RESULT


@inner
def _four(frames: Any, at: int, tile: Any, first: int) -> Any:
    a = load(frames, at + word(tile, first) * LANES, _QUARTER)
    b = load(frames, at + word(tile, first + 1) * LANES, _QUARTER)
    c = load(frames, at + word(tile, first + 2) * LANES, _QUARTER)
    return join(a, b, c, load(frames, at + word(tile, first + 3) * LANES, _QUARTER))


@inner
def _repeated(frames: Any, at: int, tile: Any, place: int) -> Any:
    one = load(frames, at + word(tile, place) * LANES, _QUARTER)
    return join(one, one, one, one)


@inner
def add_dots(squares: Any, strips: Any, frames: Any, size: int, used: int, sums: Any) -> None:
    """Add every tile's dot products, over the frames in use, to `sums`."""
    for tile in range(0, len(squares), 8):
        a = b = c = d = zeros(LANES)
        for frame in range(used):
            for quarter in range(4):
                at = frame * size + quarter * _QUARTER
                rights = _four(frames, at, squares, tile + 4)
                a = times_plus(_repeated(frames, at, squares, tile), rights, a)
                b = times_plus(_repeated(frames, at, squares, tile + 1), rights, b)
                c = times_plus(_repeated(frames, at, squares, tile + 2), rights, c)
                d = times_plus(_repeated(frames, at, squares, tile + 3), rights, d)
        add_quarters(sums, 2 * tile, a)
        add_quarters(sums, 2 * tile + 4, b)
        add_quarters(sums, 2 * tile + 8, c)
        add_quarters(sums, 2 * tile + 12, d)
    for strip in range(len(strips) // 5):
        a = zeros(LANES)
        for frame in range(used):
            for quarter in range(4):
                at = frame * size + quarter * _QUARTER
                others = _four(frames, at, strips, 5 * strip + 1)
                a = times_plus(_repeated(frames, at, strips, 5 * strip), others, a)
        add_quarters(sums, 2 * len(squares) + 4 * strip, a)


@kernel(WORDS, VALUES, VALUES, TABLE, TABLE, INTEGER, BUFFER, RESULTS)
def sum_rows(
    words: Any, constants: Any, values: Any, X: Any, Y: Any, share: int, scratch: Any, sums: Any
) -> int:
    """Add each `share` of the rows' products to a row of `sums`, in the order of the tiles."""
    words, X, Y, sums = borrowed(words), borrowed(X), borrowed(Y), borrowed(sums)
    program, squares, strips = unpack(words), extra(words, 0), extra(words, 1)
    uniforms, frames = prepare(program, values, constants, borrowed(scratch))
    size = program.register_count * LANES
    problems = used = 0
    for start in range(0, len(X), LANES):
        frame, rows = frames[used * size :], min(LANES, len(X) - start)
        for lane in range(LANES):
            frame[lane] = 1.0
        problems |= fill(frame, LANES, 1, X, start, rows)
        problems |= fill(frame, LANES, 1 + X.shape[1], Y, start, rows)
        run_block(program.code, program.terms, uniforms, frame)
        for lane in range(rows, LANES):  # Spare lanes must add nothing.
            for at in range(lane, size, LANES):
                frame[at] = 0.0
        used += 1
        if used == FRAMES or start + LANES >= len(X):
            add_dots(squares, strips, frames, size, used, sums[start // share])
            used = 0
    return problems
