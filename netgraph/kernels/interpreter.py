"""The one loop that runs every tape, so that a new topology compiles nothing."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from netgraph.kernels.compiling import inner, slicing
from netgraph.kernels.lanes import (
    LANES,
    call_native,
    load,
    primitive,
    spread,
    store,
    times_plus,
    zeros,
)
from netgraph.kernels.lowering import BY_OPCODE, INSTRUCTION, SUM, Lowering

# The first opcodes with two operands and with three.
_BINARY, _TERNARY = (sum(op.arity < arity for op in BY_OPCODE) for arity in (2, 3))


class Program(NamedTuple):
    """What the interpreter needs of a `Lowering`."""

    parameter_count: int
    register_count: int
    setup: Any
    code: Any
    terms: Any
    stage_bounds: Any


PROGRAM_PARTS = 5


def pack(lowering: Lowering, *extras: Sequence[int]) -> NDArray[np.int32]:
    """Join a program and any further lists into one array, since each argument slows a call.

    The array begins with the place where each part starts.
    """
    sizes = lowering.parameter_count, lowering.register_count
    parts = [sizes, lowering.setup, lowering.code, lowering.terms, lowering.stage_bounds, *extras]
    starts = np.cumsum([len(parts) + 1, *map(len, parts)])
    return np.concatenate([np.asarray(words, dtype=np.int32) for words in (starts, *parts)])


def scratch_size(lowering: Lowering, rows: int) -> int:
    """Count the numbers that `prepare` needs, with room for the registers of `rows` rows."""
    return lowering.parameter_count + len(lowering.constants) + 8 + lowering.register_count * rows


@slicing
def _part(words: Any, number: int) -> Any:
    return words[words[number] : words[number + 1]]


@slicing
def extra(words: Any, number: int) -> Any:
    """Return one of the further lists that were packed with a program."""
    return _part(words, PROGRAM_PARTS + number)


@slicing
def unpack(words: Any) -> Program:
    parts = _part(words, 1), _part(words, 2), _part(words, 3), _part(words, 4)
    return Program(words[words[0]], words[words[0] + 1], *parts)


def _interpreter(width: int) -> Any:
    """Make the loop for registers of `width` rows."""

    def operand(uniforms: Any, frame: Any, place: int) -> Any:
        return load(frame, place * width, width) if place >= 0 else spread(uniforms, ~place, width)

    def execute(code: Any, terms: Any, uniforms: Any, frame: Any) -> None:
        for at in range(0, len(code), INSTRUCTION):
            op, result = word(code, at), word(code, at + 1)
            a, b, c = word(code, at + 2), word(code, at + 3), word(code, at + 4)
            if op < _BINARY:
                value = primitive(op, operand(uniforms, frame, a))
            elif op < _TERNARY:
                value = primitive(op, operand(uniforms, frame, a), operand(uniforms, frame, b))
            elif op < SUM:
                yes, no = operand(uniforms, frame, b), operand(uniforms, frame, c)
                value = primitive(op, operand(uniforms, frame, a), yes, no)
            elif op == SUM:
                value = zeros(width)
                for term in range(a, a + 2 * b, 2):
                    x = load(frame, word(terms, term) * width, width)
                    value = times_plus(spread(uniforms, word(terms, term + 1), width), x, value)
            else:
                value = second = third = fourth = zeros(width)
                for term in range(a + 4, a + 4 + 5 * b, 5):
                    x = load(frame, word(terms, term) * width, width)
                    value = times_plus(spread(uniforms, word(terms, term + 1), width), x, value)
                    second = times_plus(spread(uniforms, word(terms, term + 2), width), x, second)
                    third = times_plus(spread(uniforms, word(terms, term + 3), width), x, third)
                    fourth = times_plus(spread(uniforms, word(terms, term + 4), width), x, fourth)
                store(frame, word(terms, a + 1) * width, second)
                store(frame, word(terms, a + 2) * width, third)
                store(frame, word(terms, a + 3) * width, fourth)
            store(frame, result * width, value)

    # numba links by name, so two widths under one name could stand in for each other.
    operand.__qualname__ += str(width)
    execute.__qualname__ += str(width)
    operand = inner(operand)
    return inner(execute)


@inner
def word(words: Any, at: int) -> Any:
    """Index without numba's test for a negative place, which slows a tight loop."""
    return np.int64(words[np.uint64(at)])


run_block, run_row = _interpreter(LANES), _interpreter(1)


@slicing
def prepare(program: Program, values: Any, constants: Any, scratch: Any) -> tuple[Any, Any]:
    """Compute the uniforms at the start of `scratch`. Return them, and the rest for frames."""
    count = program.parameter_count + len(constants)
    uniforms, rest = scratch[:count], scratch[count:]
    for slot in range(program.parameter_count):
        uniforms[slot] = values[slot]
    for slot in range(len(constants)):
        uniforms[program.parameter_count + slot] = constants[slot]
    run_row(program.setup, program.terms, uniforms, uniforms)
    # Frames start on a cache line, so that no vector straddles two.
    return uniforms, rest[-np.int64(rest.ctypes.data) % 64 // 8 :]


@inner
def run_stage(program: Program, native: int, stage: int, uniforms: Any, frame: Any) -> None:
    """Run one stage for one row: as machine code if there is some at `native`, else interpreted."""
    if native:
        call_native(native, stage, uniforms, frame)
    else:
        code = program.code[program.stage_bounds[stage] : program.stage_bounds[stage + 1]]
        run_row(code, program.terms, uniforms, frame)
