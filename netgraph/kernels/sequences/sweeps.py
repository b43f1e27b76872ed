"""Running a program along a block of sequences, one to a lane, so that they step together.

A block's *plan* has three lines: each lane's number of steps, its first row of data, and its first
row of results. Lane 0 is the longest. Register 0 is 1 in the lanes that are still running, and 0
in the rest. A block's *carry* holds a register for each value that goes from step to step.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from numba import types

from netgraph.kernels.blocks import BAD_DATA, NAN_RESULT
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
from netgraph.kernels.dots import add_dots, if_running, silence, unpack_tiles
from netgraph.kernels.interpreter import extra, new_scratch, prepare, run_block, unpack
from netgraph.kernels.lanes import LANES, load, store
from netgraph.kernels.products import FRAMES
from netgraph.kernels.threads import BOARD, leave, report, take

CARRIED = 4  # The lists are the tiles, then the registers carried, results, returned and saved.
_CARRIES = types.float64[:, :, ::1]  # By share and block, as the plans are.
_SHARED = WORDS, VALUES, VALUES, types.int64[:, :, :, ::1], INTEGER, INTEGER, TABLE, _CARRIES


@inner
def _step(
    program: Any,
    stage: int,
    values: Any,
    uniforms: Any,
    frame: Any,
    plan: Any,
    step: int,
    first: int,
    table: Any,
    carried: Any,
    carry: Any,
) -> int:
    """Run a stage, with a row of `table` and then the `carry` in the registers from `first` on."""
    finite = True
    for lane in range(LANES):
        frame[lane] = step < plan[0, lane]
        row = np.uint64(plan[1, lane] + max(min(step, plan[0, lane] - 1), 0))
        for column in range(table.shape[1]):
            value = table[row, column]
            frame[np.uint64((first + column) * LANES + lane)] = value
            finite &= abs(value) < np.inf
    for k in range(len(carried)):
        store(frame, (first + table.shape[1] + k) * LANES, load(carry, k * LANES, LANES))
    code = program.code[program.stage_bounds[stage] : program.stage_bounds[stage + 1]]
    run_block(code, program.terms, values, uniforms, frame)
    for k in range(len(carried)):
        store(carry, k * LANES, if_running(frame, word(carried, k), load(carry, k * LANES, LANES)))
    return 0 if finite else BAD_DATA


@kernel(*_SHARED, RESULTS, BOARD, types.boolean)
def sweep(
    words: Any,
    constants: Any,
    values: Any,
    plans: Any,
    start: int,
    stop: int,
    X: Any,
    carries: Any,
    out: Any,
    board: Any,
    is_helper: bool,
) -> None:
    """Take each block from step `start` to `stop`, and write the results of every step."""
    words, X, plans, carries = borrowed(words), borrowed(X), borrowed(plans), borrowed(carries)
    program, carried, results = unpack(words), extra(words, CARRIED), extra(words, CARRIED + 1)
    uniforms, frame = prepare(program, values, constants, new_scratch(program, constants, LANES))
    share = take(board)
    while share >= 0:
        problems, numbers = 0, True
        for block in range(plans.shape[1]):
            plan, carry = plans[share, block], carries[share, block]
            for step in range(start, min(stop, plan[0, 0])):
                data = plan, step, np.int64(1), X, carried, carry
                problems |= _step(program, np.int64(0), values, uniforms, frame, *data)
                for lane in range(LANES):
                    for k in range(len(results) if step < plan[0, lane] else 0):
                        value = frame[np.uint64(word(results, k) * LANES + lane)]
                        out[np.uint64(plan[2, lane] + step), k] = value
                        numbers &= value == value
        report(board, share, problems if numbers else problems | NAN_RESULT)
        share = take(board)
    leave(board, is_helper)


@kernel(*_SHARED, TABLE, _CARRIES, RESULTS, BOARD, types.boolean)
def sweep_and_return(
    words: Any,
    constants: Any,
    values: Any,
    plans: Any,
    start: int,
    stop: int,
    X: Any,
    carries: Any,
    Y: Any,
    carries_back: Any,
    sums: Any,
    board: Any,
    is_helper: bool,
) -> None:
    """Run stage 0 from `start` to `stop`, then stage 1 back again, adding its products to `sums`.

    The registers that stage 1 needs from stage 0 wait on a stack, so nothing is computed twice.
    """
    words, X, Y, plans = borrowed(words), borrowed(X), borrowed(Y), borrowed(plans)
    program, tiles, carried = unpack(words), unpack_tiles(words, 0), extra(words, CARRIED)
    returned, saved = extra(words, CARRIED + 2), extra(words, CARRIED + 3)
    scratch = new_scratch(program, constants, FRAMES * LANES, (stop - start) * len(saved) * LANES)
    uniforms, frames = prepare(program, values, constants, scratch)
    size, first = program.register_count * LANES, 1 + X.shape[1] + len(carried)
    share = take(board)
    while share >= 0:
        problems, top = 0, FRAMES * size
        for block in range(plans.shape[1]):
            plan, carry, back = (
                plans[share, block],
                carries[share, block],
                carries_back[share, block],
            )
            end, used = min(stop, plan[0, 0]), 0
            for step in range(start, end):
                data = plan, step, np.int64(1), X, carried, carry
                problems |= _step(program, np.int64(0), values, uniforms, frames, *data)
                for k in range(len(saved)):
                    store(frames, top + k * LANES, load(frames, word(saved, k) * LANES, LANES))
                top += len(saved) * LANES
            for step in range(end - 1, start - 1, -1):
                frame = borrowed(frames)[used * size :]
                top -= len(saved) * LANES
                for k in range(len(saved)):
                    store(frame, word(saved, k) * LANES, load(frames, top + k * LANES, LANES))
                data = plan, step, first, Y, returned, back
                problems |= _step(program, np.int64(1), values, uniforms, frame, *data)
                if step >= plan[0, LANES - 1]:
                    silence(tiles, frame)
                used += 1
                if used == FRAMES or step == start:
                    add_dots(tiles, frames, size, used, borrowed(sums)[share])
                    used = 0
        report(board, share, problems)
        share = take(board)
    leave(board, is_helper)
