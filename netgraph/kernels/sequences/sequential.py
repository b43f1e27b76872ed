"""Tapes whose rows depend on each other, and so run one at a time."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numba import types
from numpy.typing import NDArray

from netgraph.arrays import Floats
from netgraph.kernels.blocks import NAN_RESULT, fill
from netgraph.kernels.compiling import (
    BUFFER,
    INTEGER,
    RESULTS,
    TABLE,
    VALUES,
    WORDS,
    borrowed,
    kernel,
)
from netgraph.kernels.interpreter import extra, new_scratch, pack, prepare, run_stage, unpack
from netgraph.kernels.lowering import Lowering
from netgraph.kernels.sequences.native import NativeCode
from netgraph.tape.recording import Tape

# Compiling costs about as much as interpreting this many rows, so it waits until they have run.
_ROWS_BEFORE_COMPILING = 100_000
_LARGEST_COMPILED = 30_000  # In work. LLVM would take seconds over more.
_SLAB_WORK = 200_000_000  # Between slabs Python runs, so Ctrl-C is heard.


class RowProgram:
    """A tape lowered in stages, for a kernel that calls `interpreter.run_stage` row by row.

    The kernel needs ``uniforms``, the parameters and then `constants`, and a ``frame`` whose
    register 0 is 1. It writes the tape's inputs to registers 1, 2, …, and runs the stages in order.
    A node listed in a stage is then in ``frame[register[node]]``. Unless `hoist` is set, the
    parameters may change at any time, and each stage reads them afresh.
    """

    def __init__(self, tape: Tape, stages: Sequence[Sequence[int]], hoist: bool = False) -> None:
        self.lowering = Lowering(tape, hoist)
        self.lowering.lower(stages)
        self.lowering.copied.update(range(self.lowering.parameter_count))  # `run_stage` needs all.
        self.register = self.lowering.register
        self.constants = np.array(self.lowering.constants)
        size = self.lowering.work
        self.slab_rows = max(_SLAB_WORK // size, 1)
        self._rows_left = _ROWS_BEFORE_COMPILING if size <= _LARGEST_COMPILED else np.inf
        self._native: list[NativeCode] = []
        self._address = 0

    def native(self, rows: int) -> int:
        """Count `rows` that are about to run. Return the machine code's address, or 0 for none."""
        if not self._address:
            self._rows_left -= rows
            if self._rows_left < 0:
                self._native.append(NativeCode(self.lowering))  # The code lives as long as this.
                self._address = self._native[0].address
        return self._address


class Scan:
    """Runs a tape down the rows, feeding the `carried` nodes of each row to the next.

    The tape's inputs are the columns of the data, then the carried values.
    """

    def __init__(self, tape: Tape, results: Sequence[int], carried: Sequence[int]) -> None:
        program = self._program = RowProgram(tape, [[*results, *carried]], hoist=True)
        registers = ([program.register[node] for node in nodes] for nodes in (results, carried))
        self._words = pack(program.lowering, *registers)
        self._width = len(results)

    def __call__(self, values: Floats, X: NDArray[Any], carry: Floats) -> tuple[Floats, int]:
        """Return each row's results, and the kernel's flags. `carry` is updated in place."""
        program, out, flags = self._program, np.empty((len(X), self._width)), 0
        native, slab = program.native(len(X)), min(program.slab_rows, 100_000)
        for start in range(0, len(X), slab):
            data, results = np.asarray(X[start : start + slab], float), out[start : start + slab]
            flags |= _scan(self._words, native, program.constants, values, data, carry, results)
        return out, flags


@kernel(WORDS, INTEGER, VALUES, VALUES, TABLE, BUFFER, RESULTS)
def _scan(
    words: Any, native: int, constants: Any, values: Any, X: Any, carry: Any, out: Any
) -> int:
    words, X = borrowed(words), borrowed(X)
    program, results, carried = unpack(words), extra(words, 0), extra(words, 1)
    uniforms, frame = prepare(program, values, constants, new_scratch(program, constants, 1))
    frame[0] = 1.0
    problems = 0
    for row in range(len(X)):
        problems |= fill(frame, 1, 1, X, row, 1)
        for k in range(len(carry)):
            frame[1 + X.shape[1] + k] = carry[k]
        run_stage(program, native, 0, uniforms, frame)
        for k in range(len(carry)):
            carry[k] = frame[carried[k]]
        for k in range(len(results)):
            out[row, k] = frame[results[k]]
            if np.isnan(out[row, k]):
                problems |= NAN_RESULT
    return problems


@kernel(RESULTS, INTEGER, types.boolean[::1], RESULTS, RESULTS, RESULTS)
def chain_steps(
    steps: Any, outputs: int, is_first: Any, at_start: Any, carried: Any, out: Any
) -> None:
    """Chain single steps' Jacobians through time.

    A row of `steps` holds the derivatives of (outputs, next state) by (weights, state). `carried`
    holds those of the state by the weights, and is updated in place. It goes back to `at_start` in
    the first row of a sequence.
    """
    states, weights = carried.shape
    chained = np.empty((outputs + states, weights))
    for row in range(len(steps)):
        for state in range(states if is_first[row] else 0):
            for weight in range(weights):
                carried[state, weight] = at_start[state, weight]
        for line in range(outputs + states):
            first = line * (weights + states)
            for weight in range(weights):
                chained[line, weight] = steps[row, np.uint64(first + weight)]
            for state in range(states):
                gain = steps[row, first + weights + state]
                if gain != 0:  # In a line of delays, nearly all are zero.
                    for weight in range(weights):
                        chained[line, weight] += gain * carried[state, weight]
        for line in range(outputs):
            for weight in range(weights):
                out[row, np.uint64(line * weights + weight)] = chained[line, weight]
        for state in range(states):
            for weight in range(weights):
                carried[state, weight] = chained[outputs + state, weight]
