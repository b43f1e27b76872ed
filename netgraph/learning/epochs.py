"""The steps of Adam and plain descent, and the kernel that takes many of them in one call."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np
from numba import types

from netgraph.arrays import Floats
from netgraph.evaluation.many_rows import gradient_program
from netgraph.examples import Counts
from netgraph.kernels.blocks import add_rows
from netgraph.kernels.compiling import (
    BUFFER,
    INTEGER,
    RESULTS,
    TABLE,
    VALUES,
    WORDS,
    as_table,
    borrowed,
    inner,
    kernel,
    read_only,
)
from netgraph.kernels.dots import add_products, unpack_tiles
from netgraph.kernels.interpreter import new_scratch, prepare, unpack
from netgraph.kernels.lanes import LANES
from netgraph.kernels.products import FRAMES
from netgraph.kernels.runners import SLAB_WORK, WORTH_THREADS
from netgraph.learning.objective import Objective

_WEIGHTS, _LAST_GOOD, _MEAN, _SQUARE, _LOW, _HIGH = range(6)  # The lines of the state.
_IS_ADAM, _RATE, _DECAY, _STEPS = range(4)  # The settings. The decay is for one row.
_INDICES = types.intp[::1]


class Stepper:
    """The weights on their way down, and what Adam remembers of their gradients."""

    def __init__(self, objective: Objective, is_adam: bool, rate: float, batch_size: int) -> None:
        net, examples = objective.net, objective.examples
        self._state = np.zeros((6, len(net.weights)))
        self._state[[_WEIGHTS, _LAST_GOOD]] = net.weights
        self._state[_LOW], self._state[_HIGH] = objective.bounds or (-np.inf, np.inf)
        self.weights, self.last_good = self._state[_WEIGHTS], self._state[_LAST_GOOD]
        self._settings = np.array([is_adam, rate, objective.decay / len(examples), 0], float)
        self._objective, self._batch_size = objective, batch_size

    @cached_property
    def _data(self) -> list[Floats]:
        """Only the kernel needs the whole table as floats, which may take a copy."""
        examples = self._objective.examples
        return [np.asarray(t, float) for t in (examples.X, examples.table(self._objective.loss))]

    @property
    def steps(self) -> int:
        return int(self._settings[_STEPS])

    def step(self, gradient: Floats, rows: float) -> None:
        """Take one step, given the gradient that is the sum over some rows."""
        _step(self._state, self._settings, gradient, rows)

    def run(self, order: Counts) -> Counts:
        """Take steps for batches of the rows in `order`, and return the rows that are left."""
        net, size = self._objective.net, self._batch_size
        if not len(order) or self._objective.examples.lengths is not None or net.delays:
            return order
        program = gradient_program(net, self._objective.loss)
        if size * program.work >= 2 * WORTH_THREADS and size > FRAMES * LANES:
            return order
        slab = max(SLAB_WORK // (program.work * max(size, LANES)) // 2, 1) * size
        memory = net.store.values.copy(), net.weight_slots.copy(), self._state, self._settings
        done = slab
        while done == slab:
            job = program.words, program.constants, *self._data, order[:slab], size
            order = order[(done := _run(*job, *memory)) :]
        return order


@inner
def _move(state: Any, settings: Any, gradient: Any, rows: float) -> None:
    """Adam is the rule of Kingma and Ba, with their constants."""
    weights, means, squares = state[_WEIGHTS], state[_MEAN], state[_SQUARE]
    rate, share = settings[_RATE], 1 / rows
    settings[_STEPS] += 1
    if not settings[_IS_ADAM]:
        for k in range(len(weights)):
            weights[k] -= rate * share * gradient[k]
        return
    rate /= 1 - 0.9 ** settings[_STEPS]
    unbiased = 1 / (1 - 0.999 ** settings[_STEPS])
    for k in range(len(weights)):
        slope = share * gradient[k]
        means[k] = mean = 0.9 * means[k] + 0.1 * slope
        squares[k] = square = 0.999 * squares[k] + 0.001 * slope * slope
        weights[k] -= rate * mean / (np.sqrt(square * unbiased) + 1e-8)


@kernel(RESULTS, BUFFER, BUFFER, types.float64)
def _step(state: Any, settings: Any, gradient: Any, rows: float) -> None:
    _move(state, settings, gradient, rows)


@inner
def _gather(table: Any, rows: Any, batch: Any) -> Any:
    for row in range(len(rows)):
        for column in range(table.shape[1]):
            batch[row, column] = table[np.uint64(rows[row]), column]


@inner
def _is_plain(state: Any, gradient: Any, decay: float) -> bool:
    """Add the decay. Tell whether all is finite, with no weight stuck on a bound without slope."""
    weights, low, high, is_plain = state[_WEIGHTS], state[_LOW], state[_HIGH], True
    for k in range(len(weights)):
        gradient[k] = slope = gradient[k] + decay * weights[k]
        is_free = (slope != 0) | ((weights[k] > low[k]) & (weights[k] < high[k]))
        is_plain &= is_free & (abs(slope) < np.inf)
    return is_plain


@kernel(WORDS, VALUES, TABLE, TABLE, _INDICES, INTEGER, BUFFER, _INDICES, RESULTS, BUFFER)
def _run(
    words: Any,
    constants: Any,
    X: Any,
    Y: Any,
    order: Any,
    size: int,
    values: Any,
    slots: Any,
    state: Any,
    settings: Any,
) -> int:
    """Step through batches of `size` rows, until one needs care. Return the number of rows done."""
    words, order, state, values = (
        borrowed(words),
        borrowed(order),
        borrowed(state),
        borrowed(values),
    )
    program, tiles = unpack(words), unpack_tiles(words, 0)
    scratch = new_scratch(program, constants, FRAMES * LANES)
    inputs, targets = np.empty((size, X.shape[1])), np.empty((size, Y.shape[1]))
    sums, totals = np.empty(len(tiles.owners)), np.empty(1 + len(slots))
    weights, last_good, low, high = state[_WEIGHTS], state[_LAST_GOOD], state[_LOW], state[_HIGH]
    for start in range(0, len(order), size):
        rows = order[start : start + size]
        _gather(X, rows, inputs)
        _gather(Y, rows, targets)
        for k in range(len(weights)):
            weight = low[k] if weights[k] < low[k] else weights[k]  # A NaN stays, to be noticed.
            weights[k] = high[k] if weight > high[k] else weight
        for k in range(len(weights)):
            values[np.uint64(slots[k])] = weights[k]
        uniforms, frames = prepare(program, read_only(values), constants, scratch)
        sums[:], totals[:] = 0.0, 0.0
        data = as_table(inputs[: len(rows)]), as_table(targets[: len(rows)]), sums
        add_rows(program, tiles, read_only(values), uniforms, frames, *data)
        add_products(tiles, sums, totals)
        if not (
            abs(totals[0]) < np.inf and _is_plain(state, totals[1:], settings[_DECAY] * len(rows))
        ):
            return start
        for k in range(len(weights)):
            last_good[k] = weights[k]
        _move(state, settings, totals[1:], float(len(rows)))
    return len(order)
