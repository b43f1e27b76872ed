"""Running a program along a block of sequences, one to a lane, so that they step together.

A block's *plan* has three lines: each lane's number of steps, its first row of data, and its first
row of results. Lane 0 is the longest. Register 0 is 1 in the lanes that are still running, and 0
in the rest. A block's *carry* holds a register for each value that goes from step to step.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from numba import types

from netgraph.kernels.blocks import BAD_DATA, FRAMES, NAN_RESULT, add_dots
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
from netgraph.kernels.interpreter import extra, prepare, run_block, unpack, word
from netgraph.kernels.lanes import LANES, load, primitive, store, zeros
from netgraph.kernels.lowering import BY_OPCODE
from netgraph.tape import Op

_WHERE = BY_OPCODE.index(Op.WHERE)
_SHARED = WORDS, VALUES, VALUES, types.int64[:, :, ::1], INTEGER, INTEGER, BUFFER, TABLE, RESULTS


@inner
def _if_running(frame: Any, register: int, otherwise: Any) -> Any:
    running, value = load(frame, 0, LANES), load(frame, register * LANES, LANES)
    return primitive(np.int64(_WHERE), running, value, otherwise)


@inner
def _step(
    program: Any,
    stage: int,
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
    run_block(code, program.terms, uniforms, frame)
    for k in range(len(carried)):
        store(carry, k * LANES, _if_running(frame, word(carried, k), load(carry, k * LANES, LANES)))
    return 0 if finite else BAD_DATA


@kernel(*_SHARED, RESULTS)
def sweep(
    words: Any,
    constants: Any,
    values: Any,
    plans: Any,
    start: int,
    stop: int,
    scratch: Any,
    X: Any,
    carries: Any,
    out: Any,
) -> int:
    """Take each block from step `start` to `stop`, and write the results of every step."""
    words, X, plans, carries = borrowed(words), borrowed(X), borrowed(plans), borrowed(carries)
    program, carried, results = unpack(words), extra(words, 0), extra(words, 1)
    uniforms, frame = prepare(program, values, constants, borrowed(scratch))
    problems, numbers = 0, True
    for block in range(len(plans)):
        plan, carry = plans[block], carries[block]
        for step in range(start, min(stop, plan[0, 0])):
            problems |= _step(program, 0, uniforms, frame, plan, step, 1, X, carried, carry)
            for lane in range(LANES):
                for k in range(len(results) if step < plan[0, lane] else 0):
                    value = frame[np.uint64(word(results, k) * LANES + lane)]
                    out[np.uint64(plan[2, lane] + step), k] = value
                    numbers &= value == value
    return problems if numbers else problems | NAN_RESULT


@kernel(*_SHARED, TABLE, RESULTS, BUFFER)
def sweep_and_return(
    words: Any,
    constants: Any,
    values: Any,
    plans: Any,
    start: int,
    stop: int,
    scratch: Any,
    X: Any,
    carries: Any,
    Y: Any,
    carries_back: Any,
    sums: Any,
) -> int:
    """Run stage 0 from `start` to `stop`, then stage 1 back again, adding its products to `sums`.

    The registers that stage 1 needs from stage 0 wait on a stack, so nothing is computed twice.
    """
    words, X, Y, plans = borrowed(words), borrowed(X), borrowed(Y), borrowed(plans)
    program, carried, returned = unpack(words), extra(words, 0), extra(words, 2)
    saved, multiplied = extra(words, 3), extra(words, 4)
    squares, strips = extra(words, 5), extra(words, 6)
    uniforms, frames = prepare(program, values, constants, borrowed(scratch))
    size, first = program.register_count * LANES, 1 + X.shape[1] + len(carried)
    problems, top = 0, FRAMES * size
    for block in range(len(plans)):
        plan, carry, back = plans[block], borrowed(carries)[block], borrowed(carries_back)[block]
        end, used = min(stop, plan[0, 0]), 0
        for step in range(start, end):
            problems |= _step(program, 0, uniforms, frames, plan, step, 1, X, carried, carry)
            for k in range(len(saved)):
                store(frames, top + k * LANES, load(frames, word(saved, k) * LANES, LANES))
            top += len(saved) * LANES
        for step in range(end - 1, start - 1, -1):
            frame = frames[used * size :]
            top -= len(saved) * LANES
            for k in range(len(saved)):
                store(frame, word(saved, k) * LANES, load(frames, top + k * LANES, LANES))
            problems |= _step(program, 1, uniforms, frame, plan, step, first, Y, returned, back)
            if step >= plan[0, LANES - 1]:  # Lanes that have ended must add nothing.
                for register in multiplied:
                    store(frame, register * LANES, _if_running(frame, register, zeros(LANES)))
            used += 1
            if used == FRAMES or step == start:
                add_dots(squares, strips, frames, size, used, borrowed(sums))
                used = 0
    return problems
