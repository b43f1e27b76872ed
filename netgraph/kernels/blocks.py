"""Running a program over independent rows, a block at a time.

A *frame* holds every register for one block. Each kernel returns the problems that it met.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from numba import types

from netgraph.kernels.compiling import (
    INTEGER,
    RESULTS,
    TABLE,
    VALUES,
    WORDS,
    borrowed,
    inner,
    kernel,
    word,
)
from netgraph.kernels.dots import add_dots, silence, unpack_tiles
from netgraph.kernels.interpreter import extra, new_scratch, prepare, run_block, run_row, unpack
from netgraph.kernels.lanes import LANES
from netgraph.kernels.products import FRAMES
from netgraph.kernels.threads import BOARD, leave, report, take

BAD_DATA, NAN_RESULT = 1, 2
FEW_ROWS = 4  # Fewer than this are quicker one by one than as a block.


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


@inner
def _map(
    program: Any, ends: Any, values: Any, uniforms: Any, frame: Any, width: int, X: Any, out: Any
) -> int:
    """The results are products of a left and a right register, which `ends` lists."""
    left, right = ends
    problems, numbers = 0, True
    for lane in range(width):
        frame[lane] = 1.0
    for start in range(0, len(X), width):
        rows = min(width, len(X) - start)
        problems |= fill(frame, width, 1, X, start, rows)
        if width == 1:
            run_row(program.code, program.terms, values, uniforms, frame)
        else:
            run_block(program.code, program.terms, values, uniforms, frame)
        for lane in range(rows):
            for column in range(len(left)):
                a = frame[np.uint64(word(left, column) * width + lane)]
                value = a * frame[np.uint64(word(right, column) * width + lane)]
                out[np.uint64(start + lane), column] = value
                numbers &= value == value
    return problems if numbers else problems | NAN_RESULT


@kernel(WORDS, VALUES, VALUES, TABLE, RESULTS, INTEGER, BOARD, types.boolean)
def map_rows(
    words: Any,
    constants: Any,
    values: Any,
    X: Any,
    out: Any,
    share: int,
    board: Any,
    is_helper: bool,
) -> Any:
    """Write each row's results, by shares; or all of them, if `share` is 0."""
    words, X, out = borrowed(words), borrowed(X), borrowed(out)
    program, width = unpack(words), LANES if len(X) >= FEW_ROWS else 1
    ends, scratch = (extra(words, 0), extra(words, 1)), new_scratch(program, constants, width)
    uniforms, frame = prepare(program, values, constants, scratch)
    if not share:
        return _map(program, ends, values, uniforms, frame, width, X, out)
    number = take(board)
    while number >= 0:
        rows = slice(number * share, (number + 1) * share)
        report(
            board, number, _map(program, ends, values, uniforms, frame, width, X[rows], out[rows])
        )
        number = take(board)
    leave(board, is_helper)
    return 0


@inner
def add_rows(
    program: Any, tiles: Any, values: Any, uniforms: Any, frames: Any, X: Any, Y: Any, sums: Any
) -> int:
    """Add the rows' products to `sums`, in the order of the tiles."""
    size, problems, used = program.register_count * LANES, 0, 0
    for start in range(0, len(X), LANES):
        frame, rows = frames[used * size :], min(LANES, len(X) - start)
        for lane in range(LANES):
            frame[lane] = lane < rows
        problems |= fill(frame, LANES, 1, X, start, rows)
        problems |= fill(frame, LANES, 1 + X.shape[1], Y, start, rows)
        run_block(program.code, program.terms, values, uniforms, frame)
        if rows < LANES:
            silence(tiles, frame)
        used += 1
        if used == FRAMES or start + LANES >= len(X):
            add_dots(tiles, frames, size, used, sums)
            used = 0
    return problems


@kernel(WORDS, VALUES, VALUES, TABLE, TABLE, RESULTS, INTEGER, BOARD, types.boolean)
def sum_rows(
    words: Any,
    constants: Any,
    values: Any,
    X: Any,
    Y: Any,
    sums: Any,
    share: int,
    board: Any,
    is_helper: bool,
) -> None:
    """Write the total of each `share` of the rows' products to a row of `sums`."""
    words, X, Y, sums = borrowed(words), borrowed(X), borrowed(Y), borrowed(sums)
    program, tiles = unpack(words), unpack_tiles(words, 0)
    scratch = new_scratch(program, constants, FRAMES * LANES)
    uniforms, frames = prepare(program, values, constants, scratch)
    number = take(board)
    while number >= 0:
        rows = slice(number * share, (number + 1) * share)
        sums[number] = 0.0
        data = X[rows], Y[rows], sums[number]
        report(board, number, add_rows(program, tiles, values, uniforms, frames, *data))
        number = take(board)
    leave(board, is_helper)
