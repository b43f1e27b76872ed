"""The loop that runs an online rule row by row: predict, correct the output layer, descend."""

from __future__ import annotations

from typing import Any

import numpy as np

from netgraph.kernels.compiling import BUFFER, INTEGER, VALUES, WORDS, borrowed, inner, kernel, word
from netgraph.kernels.interpreter import extra, run_stage, unpack
from netgraph.kernels.lanes import store, zeros
from netgraph.learning.online.learning_rules import (
    KALMAN,
    WIDROW_HOFF,
    descend,
    kalman_noise,
    least_squares,
    project,
    widrow_hoff,
)
from netgraph.learning.online.memory import (
    BOUNDED,
    HEADER,
    HIDDEN,
    LAYER,
    POSTERIOR,
    RATE,
    RESULTS,
    SECTIONS,
    SIZES,
    STEPS,
    WIDTH,
    Header,
    Sections,
    Sizes,
    dot,
    get,
    put,
)
from netgraph.learning.online.wild_values import are_tame, note_sizes

LEARNED, BAD_SAMPLE, BAD_PREDICTION, DIVERGED = range(4)
_LARGEST_SQUARE = 1e280  # Of the features. Times a covariance of up to 1e20, it stays finite.


@inner
def _all_finite(array: Any, start: int, count: int) -> bool:
    finite = True
    for at in range(count):
        finite &= abs(get(array, start + at)) < np.inf
    return finite


@inner
def _copy(source: Any, start: int, target: Any, to: int, count: int) -> None:
    for at in range(count):
        put(target, to + at, get(source, start + at))


@inner
def _gather(frame: Any, registers: Any, start: int, target: Any, to: int, count: int) -> None:
    for at in range(count):
        put(target, to + at, get(frame, word(registers, start + at)))


@inner
def _four(words: Any, at: int) -> tuple[int, int, int, int]:
    return word(words, at), word(words, at + 1), word(words, at + 2), word(words, at + 3)


@inner
def _sections(words: Any, start: int) -> Sections:
    last = word(words, start + 8), word(words, start + 9), word(words, start + 10)
    return Sections(*(_four(words, start) + _four(words, start + 4) + last))


@kernel(WORDS, INTEGER, INTEGER, BUFFER, BUFFER, VALUES, VALUES, BUFFER)
def learn(
    words: Any, native: int, rows: int, values: Any, memory: Any, X: Any, Y: Any, out: Any
) -> int:
    """Predict each row into `out`, then learn from it. A row's changes are kept only if finite."""
    words, memory = borrowed(words), borrowed(memory)
    zero = np.int64(0)  # For a literal, numba would compile each function once more.
    forward, backward = zero, zero + 1
    program, at = unpack(words), _sections(extra(words, SECTIONS), zero)
    sizes, bounded = extra(words, SIZES), extra(words, BOUNDED)
    rule, inputs, outputs, delays, data = Sizes(*(*_four(sizes, zero), word(sizes, zero + 4)))
    if len(X) != rows * inputs or len(Y) != rows * data:
        return BAD_SAMPLE
    results, hidden, layer = extra(words, RESULTS), extra(words, HIDDEN), extra(words, LAYER)
    weights, frame = memory[at.uniforms :], memory[at.frame :]
    # The frame begins with 1, the inputs, the state, the targets, and the seeds of the dual walk.
    state, errors = 1 + inputs, outputs  # In `results`, the errors follow the outputs.
    targets, seeds = state + delays, state + delays + data
    parameters = np.int64(program.parameter_count)
    _copy(values, zero, weights, zero, parameters)
    project(bounded, weights, memory, at.bounds)

    for row in range(rows):
        x, y = row * inputs, row * data
        if not are_tame(X, x, memory, at.largest, inputs):
            return BAD_SAMPLE
        if not are_tame(Y, y, memory, at.largest + inputs, outputs):
            return BAD_SAMPLE
        _copy(X, x, frame, zero + 1, inputs)
        _copy(memory, at.state, frame, state, delays)
        _copy(Y, y, frame, targets, data)
        run_stage(program, native, forward, weights, frame)
        _gather(frame, results, zero, out, row * outputs, outputs)
        _gather(frame, results, errors, frame, seeds, outputs)
        _gather(frame, results, errors + outputs, memory, at.next_state, delays)
        if not (_all_finite(frame, seeds, outputs) and _all_finite(memory, at.next_state, delays)):
            return BAD_PREDICTION
        if not _all_finite(out, row * outputs, outputs):  # A loss's slope may be finite even so.
            return BAD_PREDICTION

        place = zero
        while place < len(layer):
            equation = Header(*_four(layer, place))
            count = equation.features
            if equation.shared:  # An earlier output has just moved these weights.
                project(bounded, weights, memory, at.bounds)
                run_stage(program, native, forward, weights, frame)
            store(memory, at.features + count, zeros(WIDTH))
            _gather(frame, layer, place + HEADER, memory, at.features, count)
            place += HEADER + count
            square, noise = dot(memory, at.features, at.features, count, at.spare), 1.0
            if not square < _LARGEST_SQUARE:
                return DIVERGED
            if rule == KALMAN:
                output = word(layer, place)
                noise = kalman_noise(memory, at, output, get(frame, seeds + output))
                if not noise < np.inf:
                    return DIVERGED
            if rule == WIDROW_HOFF:
                direction, step = widrow_hoff(memory, at, square)
            else:
                direction, step = least_squares(memory, at, equation, noise)
            for _ in range(equation.outputs):
                change = step * get(frame, word(results, errors + word(layer, place)))
                for j in range(count):
                    slot = word(layer, place + 1 + j)
                    put(weights, slot, get(weights, slot) + change * get(memory, direction + j))
                place += 1 + count

        if memory[RATE] != 0 and len(hidden):
            if memory[POSTERIOR]:
                project(bounded, weights, memory, at.bounds)
                run_stage(program, native, forward, weights, frame)
                _gather(frame, results, errors, frame, seeds, outputs)
            run_stage(program, native, backward, weights, frame)
            descend(hidden, memory[RATE], weights, frame, memory[at.features :])

        if not _all_finite(weights, zero, parameters):
            return DIVERGED
        project(bounded, weights, memory, at.bounds)
        _copy(weights, zero, values, zero, parameters)
        _copy(memory, at.next_state, memory, at.state, delays)
        note_sizes(X, x, memory, at.largest, inputs)
        note_sizes(Y, y, memory, at.largest + inputs, outputs)
        memory[STEPS] += 1
    return LEARNED
