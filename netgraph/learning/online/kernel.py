"""The online rules, each written once, in the kernel that runs them row by row.

A call passes two arrays besides the data. The words are a row program and the lists below. The
memory begins with the settings, and the list SECTIONS says where its other parts start.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from netgraph.kernels.compiling import BUFFER, INTEGER, VALUES, WORDS, borrowed, inner, kernel
from netgraph.kernels.interpreter import extra, run_stage, unpack, word
from netgraph.kernels.lanes import load, spread, store, times_plus, zeros
from netgraph.learning.online.wild_values import is_tame

RULES = ("rls", "widrow-hoff", "sgd", "kalman")
RLS, WIDROW_HOFF, SGD, KALMAN = range(4)

SETTINGS = ("rate", "forgetting", "ridge", "output_step", "posterior", "steps")
RATE, FORGETTING, RIDGE, OUTPUT_STEP, POSTERIOR, STEPS = range(6)

# The lists. RESULTS holds the registers of the outputs, their errors and the next state. Each entry
# of HIDDEN is two counts, the registers of some forward signals, and for each neuron that weighs
# them its first slot and its dual signal's register. Each entry of LAYER is a header, the registers
# of its features, and then for each of its outputs a number and the weights' slots.
SIZES, SECTIONS, RESULTS, HIDDEN, LAYER = range(5)
HEADER = 4  # Features, outputs, the place of the covariance, and whether weights are shared.
STATE, NEXT_STATE, NOISE, LARGEST, COVARIANCES, UNIFORMS, FRAME, FEATURES, GAIN = range(9)

LEARNED, BAD_SAMPLE, BAD_PREDICTION, DIVERGED = range(4)
WIDTH = 4  # Vectors are padded with zeros to a multiple of this.

_NOISE_MEMORY = 50  # Rows.
_LEAST_NOISE = 1e-12


@inner
def _get(array: Any, at: int) -> Any:
    return array[np.uint64(at)]


@inner
def _put(array: Any, at: int, value: float) -> None:
    array[np.uint64(at)] = value


@inner
def _all_finite(array: Any, start: int, count: int) -> bool:
    finite = True
    for at in range(count):
        finite &= abs(_get(array, start + at)) < np.inf
    return finite


@inner
def _copy(source: Any, start: int, target: Any, to: int, count: int) -> None:
    for at in range(count):
        _put(target, to + at, _get(source, start + at))


@inner
def _are_tame(data: Any, start: int, memory: Any, largest: int, count: int) -> bool:
    tame = True
    for at in range(count):
        tame &= is_tame(abs(_get(data, start + at)), _get(memory, largest + at))
    return tame


@inner
def _note_sizes(data: Any, start: int, memory: Any, largest: int, count: int) -> None:
    for at in range(count):
        _put(memory, largest + at, max(abs(_get(data, start + at)), _get(memory, largest + at)))


@inner
def _dot(memory: Any, first: int, second: int, count: int, spare: int) -> Any:
    total = zeros(WIDTH)
    for at in range(0, count, WIDTH):
        total = times_plus(load(memory, first + at, WIDTH), load(memory, second + at, WIDTH), total)
    store(memory, spare, total)
    low, high = _get(memory, spare) + _get(memory, spare + 1), _get(memory, spare + 2)
    return low + (high + _get(memory, spare + 3))


@inner
def _least_squares_gain(
    memory: Any, at: int, count: int, z: int, gain: int, noise: float, growth: float
) -> float:
    """Put P·z at `gain`, count the features z into the covariance P, and return noise + zᵀP·z.

    P is kept as U·D·Uᵀ (Bierman's method), which rounding cannot make indefinite: first the
    diagonal D, then each column of the unit triangle U. Forgetting lets D grow only up to its
    first value, so it cannot wind up in the directions that the input leaves unexcited.
    """
    ceiling, spare, column = 1 / memory[RIDGE], len(memory) - WIDTH, at + count
    for place in range(0, count, WIDTH):
        store(memory, gain + place, zeros(WIDTH))
    total = noise
    for j in range(count):
        along = _dot(memory, column, z, j + 1, spare)
        variance = min(_get(memory, at + j) * growth, ceiling)
        before, total = total, total + variance * along * along
        _put(memory, at + j, max(variance * (before / total), 1e-300))
        _put(memory, spare, -along / before)
        _put(memory, spare + 1, variance * along)
        pull, push = spread(memory, spare, WIDTH), spread(memory, spare + 1, WIDTH)
        for place in range(0, j + 1, WIDTH):
            u, so_far = load(memory, column + place, WIDTH), load(memory, gain + place, WIDTH)
            store(memory, column + place, times_plus(pull, so_far, u))
            store(memory, gain + place, times_plus(push, u, so_far))
        column += (j // WIDTH + 1) * WIDTH
    return total


@inner
def _descend(hidden: Any, rate: float, uniforms: Any, frame: Any, signals: Any) -> None:
    at = 0
    while at < len(hidden):
        count, neurons = word(hidden, at), word(hidden, at + 1)
        for j in range(count):
            _put(signals, j, _get(frame, word(hidden, at + 2 + j)))
        at, whole = at + 2 + count, count - count % WIDTH
        for _ in range(neurons):
            first, at = word(hidden, at), at + 2
            _put(signals, count, rate * _get(frame, word(hidden, at - 1)))
            steps, step = spread(signals, count, WIDTH), spread(signals, count, 1)
            j = 0
            while j < whole:
                store(
                    uniforms,
                    first + j,
                    times_plus(steps, load(signals, j, WIDTH), load(uniforms, first + j, WIDTH)),
                )
                j += WIDTH
            while j < count:
                store(
                    uniforms,
                    first + j,
                    times_plus(step, load(signals, j, 1), load(uniforms, first + j, 1)),
                )
                j += 1


@kernel(WORDS, INTEGER, INTEGER, BUFFER, BUFFER, VALUES, VALUES, BUFFER)
def learn(
    words: Any, native: int, rows: int, values: Any, memory: Any, X: Any, Y: Any, out: Any
) -> int:
    """Predict each row into `out`, then learn from it. A row's changes are kept only if finite."""
    words, memory = borrowed(words), borrowed(memory)
    program, sizes, starts = unpack(words), extra(words, SIZES), extra(words, SECTIONS)
    rule, inputs, outputs, delays = word(sizes, 0), word(sizes, 1), word(sizes, 2), word(sizes, 3)
    if len(X) != rows * inputs or len(Y) != rows * outputs:
        return BAD_SAMPLE
    largest = word(starts, LARGEST)
    results, hidden, layer = extra(words, RESULTS), extra(words, HIDDEN), extra(words, LAYER)
    state, next_state = word(starts, STATE), word(starts, NEXT_STATE)
    z, gain, spare = word(starts, FEATURES), word(starts, GAIN), len(memory) - WIDTH
    uniforms, frame = memory[word(starts, UNIFORMS) :], memory[word(starts, FRAME) :]
    targets = 1 + inputs + delays
    seeds, parameters = targets + outputs, np.int64(program.parameter_count)
    rate, start = memory[RATE], np.int64(0)
    _copy(values, start, uniforms, start, parameters)

    for row in range(rows):
        if not (
            _are_tame(X, row * inputs, memory, largest, inputs)
            and _are_tame(Y, row * outputs, memory, largest + inputs, outputs)
        ):
            return BAD_SAMPLE
        _copy(X, row * inputs, frame, start + 1, inputs)
        _copy(memory, state, frame, 1 + inputs, delays)
        _copy(Y, row * outputs, frame, targets, outputs)
        run_stage(program, native, start, uniforms, frame)
        for k in range(outputs):
            _put(out, row * outputs + k, _get(frame, word(results, k)))
            _put(frame, seeds + k, _get(frame, word(results, outputs + k)))
        for k in range(delays):
            _put(memory, next_state + k, _get(frame, word(results, 2 * outputs + k)))
        if not (_all_finite(frame, seeds, outputs) and _all_finite(memory, next_state, delays)):
            return BAD_PREDICTION

        at = start
        while at < len(layer):
            count, lines, shared = word(layer, at), word(layer, at + 1), word(layer, at + 3)
            covariance, at = word(layer, at + 2), at + HEADER
            if shared:  # An earlier output has just moved these weights.
                run_stage(program, native, start, uniforms, frame)
            store(memory, z + count, zeros(WIDTH))
            for j in range(count):
                _put(memory, z + j, _get(frame, word(layer, at + j)))
            at += count
            size = _dot(memory, z, z, count, spare)
            if not size < 1e280:
                return DIVERGED
            if rule == WIDROW_HOFF:
                direction, step = z, memory[OUTPUT_STEP] / size if size > 0 else 0.0
            else:
                noise, growth = 1.0, 1.0 if shared else 1 / memory[FORGETTING]
                if rule == KALMAN:
                    place = word(starts, NOISE) + word(layer, at)
                    earlier = memory[place]
                    share = 1 / min(memory[STEPS] + 2, _NOISE_MEMORY)
                    noise = earlier + share * (frame[seeds + word(layer, at)] ** 2 - earlier)
                    if not noise < np.inf:
                        return DIVERGED
                    noise = memory[place] = max(noise, _LEAST_NOISE)
                total = _least_squares_gain(memory, covariance, count, z, gain, noise, growth)
                direction, step = gain, 1 / total
            for _ in range(lines):
                change = step * _get(frame, word(results, outputs + word(layer, at)))
                for j in range(count):
                    slot = word(layer, at + 1 + j)
                    _put(
                        uniforms, slot, _get(uniforms, slot) + change * _get(memory, direction + j)
                    )
                at += 1 + count

        if rate != 0 and len(hidden):
            if memory[POSTERIOR]:
                run_stage(program, native, start, uniforms, frame)
                for k in range(outputs):
                    _put(frame, seeds + k, _get(frame, word(results, outputs + k)))
            run_stage(program, native, start + 1, uniforms, frame)
            _descend(hidden, rate, uniforms, frame, memory[z:])

        if not _all_finite(uniforms, start, parameters):
            return DIVERGED
        _copy(uniforms, start, values, start, parameters)
        _copy(memory, next_state, memory, state, delays)
        _note_sizes(X, row * inputs, memory, largest, inputs)
        _note_sizes(Y, row * outputs, memory, largest + inputs, outputs)
        memory[STEPS] += 1
    return LEARNED
