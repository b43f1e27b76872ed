"""The online rules, each written once, for the kernel to call.

An equation with the features z moves its weights by step · error · direction. `widrow_hoff` and
`least_squares` return the direction's place in memory, and the step. The Kalman filter is
`least_squares` with `kalman_noise` in place of 1. All other weights `descend`: under sgd, all.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from netgraph.kernels.compiling import inner, word
from netgraph.kernels.lanes import load, spread, store, times_plus, zeros
from netgraph.learning.online.memory import (
    FORGETTING,
    OUTPUT_STEP,
    RIDGE,
    STEPS,
    WIDTH,
    Header,
    Sections,
    dot,
    get,
    put,
)

RULES = ("rls", "widrow-hoff", "sgd", "kalman")
RLS, WIDROW_HOFF, SGD, KALMAN = range(4)

_NOISE_MEMORY = 50  # Rows.
_LEAST_NOISE = 1e-12


@inner
def widrow_hoff(memory: Any, at: Sections, square: float) -> tuple[int, float]:
    """Δw = γ·e·z / zᵀz, where zᵀz is `square`."""
    return at.features, memory[OUTPUT_STEP] / square if square > 0 else 0.0


@inner
def least_squares(memory: Any, at: Sections, equation: Header, noise: float) -> tuple[int, float]:
    """Δw = e·P·z / (noise + zᵀP·z), and z is counted into the covariance P.

    P is kept as U·D·Uᵀ (Bierman's method), which rounding cannot make indefinite: first the
    diagonal D, then each column of the unit triangle U. Forgetting lets D grow only up to its
    first value, so it cannot wind up in the directions that the input leaves unexcited.
    """
    count, diagonal, gain, spare = equation.features, equation.covariance, at.gain, at.spare
    growth = 1.0 if equation.shared else 1 / memory[FORGETTING]  # A row ages P only once.
    ceiling, column, total = 1 / memory[RIDGE], diagonal + count, noise
    for place in range(0, count, WIDTH):
        store(memory, gain + place, zeros(WIDTH))
    for j in range(count):
        along = dot(memory, column, at.features, j + 1, spare)
        variance = min(get(memory, diagonal + j) * growth, ceiling)
        before, total = total, total + variance * along * along
        put(memory, diagonal + j, max(variance * (before / total), 1e-300))
        put(memory, spare, -along / before)
        put(memory, spare + 1, variance * along)
        pull, push = spread(memory, spare, WIDTH), spread(memory, spare + 1, WIDTH)
        for place in range(0, j + 1, WIDTH):
            u, so_far = load(memory, column + place, WIDTH), load(memory, gain + place, WIDTH)
            store(memory, column + place, times_plus(pull, so_far, u))
            store(memory, gain + place, times_plus(push, u, so_far))
        column += (j // WIDTH + 1) * WIDTH
    return gain, 1 / total


@inner
def kalman_noise(memory: Any, at: Sections, output: int, error: float) -> Any:
    """Update and return an output's mean squared error. An overflow is returned, but not kept."""
    earlier, share = get(memory, at.noise + output), 1 / min(memory[STEPS] + 2, _NOISE_MEMORY)
    noise = max(earlier + share * (error**2 - earlier), _LEAST_NOISE)
    if noise < np.inf:
        put(memory, at.noise + output, noise)
    return noise


@inner
def project(bounded: Any, weights: Any, memory: Any, bounds: int) -> None:
    """Move each weight that has left its bounds onto the nearer one. A NaN stays, to be noticed."""
    for j in range(len(bounded)):
        slot, low, high = word(bounded, j), bounds + 2 * j, bounds + 2 * j + 1
        if get(weights, slot) < get(memory, low):
            put(weights, slot, get(memory, low))
        elif get(weights, slot) > get(memory, high):
            put(weights, slot, get(memory, high))


@inner
def descend(hidden: Any, rate: float, weights: Any, frame: Any, signals: Any) -> None:
    """Δw = rate · dual signal · forward signal, for each weight in the list HIDDEN.

    Each entry is two counts, the registers of some forward signals, and for each neuron that
    weighs them its first slot and its dual signal's register.
    """
    at = 0
    while at < len(hidden):
        count, neurons = word(hidden, at), word(hidden, at + 1)
        for j in range(count):
            put(signals, j, get(frame, word(hidden, at + 2 + j)))
        at, last = at + 2 + count, count - WIDTH
        for _ in range(neurons):
            first, dual, at = word(hidden, at), word(hidden, at + 1), at + 2
            put(signals, count, rate * get(frame, dual))
            steps, step, j = spread(signals, count, WIDTH), spread(signals, count, 1), 0
            if last < 0:
                while j < count:
                    moved = times_plus(step, load(signals, j, 1), load(weights, first + j, 1))
                    store(weights, first + j, moved)
                    j += 1
                continue
            # The last vector may overlap the one before, so it is read first and written last.
            end = times_plus(steps, load(signals, last, WIDTH), load(weights, first + last, WIDTH))
            while j < last:
                some = times_plus(steps, load(signals, j, WIDTH), load(weights, first + j, WIDTH))
                store(weights, first + j, some)
                j += WIDTH
            store(weights, first + last, end)
