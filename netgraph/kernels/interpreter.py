"""The one loop that runs every tape, so that a new topology compiles nothing."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from netgraph.kernels.compiling import BUFFER, VALUES, WORDS, inner, shared, slicing, word
from netgraph.kernels.instructions import INSTRUCTION, SUM
from netgraph.kernels.lanes import (
    LANES,
    call_native,
    compute,
    load,
    spread,
    store,
    times_plus,
    zeros,
)
from netgraph.kernels.lowering import Lowering
from netgraph.kernels.sums import layer_of_block, layer_of_row


class Program(NamedTuple):
    """What the interpreter needs of a `Lowering`."""

    parameter_count: int
    register_count: int
    copied: Any
    setup: Any
    code: Any
    terms: Any
    stage_bounds: Any


PROGRAM_PARTS = 6


def pack(lowering: Lowering, *extras: Sequence[int]) -> NDArray[np.int32]:
    """Join a program and any further lists into one array, since each argument slows a call.

    The array begins with the place where each part starts.
    """
    sizes = lowering.parameter_count, lowering.register_count
    code = lowering.setup, lowering.code, lowering.terms, lowering.stage_bounds
    parts = [sizes, sorted(lowering.copied), *code, *extras]
    starts = np.cumsum([len(parts) + 1, *map(len, parts)])
    return np.concatenate([np.asarray(words, dtype=np.int32) for words in (starts, *parts)])


@slicing
def _part(words: Any, number: int) -> Any:
    return words[words[number] : words[number + 1]]


@slicing
def extra(words: Any, number: int) -> Any:
    """Return one of the further lists that were packed with a program."""
    return _part(words, PROGRAM_PARTS + number)


@slicing
def unpack(words: Any) -> Program:
    parts = _part(words, 1), _part(words, 2), _part(words, 3), _part(words, 4), _part(words, 5)
    return Program(words[words[0]], words[words[0] + 1], *parts)


def _interpreter(width: int) -> Any:
    """Make the loop for registers of `width` rows."""
    is_row = width == 1

    def execute(code: Any, terms: Any, weights: Any, uniforms: Any, frame: Any) -> None:
        for at in range(0, len(code), INSTRUCTION):
            op, result = word(code, at), word(code, at + 1)
            a, b, c = word(code, at + 2), word(code, at + 3), word(code, at + 4)
            if op < SUM:
                compute(op, uniforms, frame, width, result, a, b, c)
            elif op == SUM:
                value = zeros(width)
                for term in range(a, a + 2 * b, 2):
                    x = load(frame, word(terms, term) * width, width)
                    value = times_plus(spread(uniforms, word(terms, term + 1), width), x, value)
                store(frame, result * width, value)
            elif is_row:
                layer_of_row(terms, result, a, b, c, weights, frame)
            else:
                layer_of_block(terms, result, a, b, weights, frame)

    execute.__qualname__ += str(width)  # numba links by name, so each width needs its own.
    return shared(WORDS, WORDS, VALUES, BUFFER, BUFFER)(execute)


run_block, run_row = _interpreter(LANES), _interpreter(1)


@slicing
def new_scratch(program: Program, constants: Any, rows: int, more: int = 0) -> Any:
    """Make room for `prepare`, for the registers of `rows` rows, and for `more` numbers."""
    uniforms = program.parameter_count + len(constants)
    return np.empty(uniforms + 8 + program.register_count * rows + more)


@slicing
def prepare(program: Program, values: Any, constants: Any, scratch: Any) -> tuple[Any, Any]:
    """Compute the uniforms at the start of `scratch`. Return them, and the rest for frames."""
    count = program.parameter_count + len(constants)
    uniforms, rest = scratch[:count], scratch[count:]
    for at in range(len(program.copied)):
        slot = np.uint64(word(program.copied, at))
        uniforms[slot] = values[slot]
    for at in range(len(constants)):
        uniforms[np.uint64(program.parameter_count + at)] = constants[at]
    run_row(program.setup, program.terms, values, uniforms, uniforms)
    # Frames start on a cache line, so that no vector straddles two.
    return uniforms, rest[-np.int64(rest.ctypes.data) % 64 // 8 :]


@inner
def run_stage(program: Program, native: int, stage: int, uniforms: Any, frame: Any) -> None:
    """Run one stage for one row: as machine code if there is some at `native`, else interpreted."""
    if native:
        call_native(native, stage, uniforms, frame)
    else:
        code = program.code[program.stage_bounds[stage] : program.stage_bounds[stage + 1]]
        run_row(code, program.terms, uniforms, uniforms, frame)
