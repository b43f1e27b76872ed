"""What a plan and the kernel agree on: a learner's memory, and the lists packed with a program."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from netgraph.kernels.compiling import inner
from netgraph.kernels.lanes import load, store, times_plus, zeros

WIDTH = 4  # Vectors are padded with zeros to a multiple of this.

SETTINGS = ("rate", "forgetting", "ridge", "output_step", "posterior", "steps")
RATE, FORGETTING, RIDGE, OUTPUT_STEP, POSTERIOR, STEPS = range(6)

SIZES, SECTIONS, RESULTS, HIDDEN, LAYER, BOUNDED = range(6)  # The lists.


class Sizes(NamedTuple):
    """The list SIZES. RESULTS has the registers of the outputs, the errors and the next state."""

    rule: int
    inputs: int
    outputs: int
    delays: int
    data: int  # The columns of Y: the targets, and perhaps which of them are masked.


class Sections(NamedTuple):
    """The list SECTIONS: where each part of the memory starts. The settings come before them."""

    state: int
    next_state: int
    noise: int
    largest: int
    covariances: int
    uniforms: int
    frame: int
    features: int
    gain: int
    spare: int
    bounds: int  # The low and the high one, for each slot in the list BOUNDED.


class Header(NamedTuple):
    """What begins an equation in the list LAYER.

    The registers of its features follow, and then each output's number with its weights' slots.
    """

    features: int
    outputs: int
    covariance: int  # Its place in memory.
    shared: int  # Whether the equation before it has the same weights.


HEADER = len(Header._fields)


@inner
def get(array: Any, at: int) -> Any:
    return array[np.uint64(at)]


@inner
def put(array: Any, at: int, value: float) -> None:
    array[np.uint64(at)] = value


@inner
def dot(memory: Any, first: int, second: int, count: int, spare: int) -> Any:
    total = zeros(WIDTH)
    for at in range(0, count, WIDTH):
        total = times_plus(load(memory, first + at, WIDTH), load(memory, second + at, WIDTH), total)
    store(memory, spare, total)
    low, high = get(memory, spare) + get(memory, spare + 1), get(memory, spare + 2)
    return low + (high + get(memory, spare + 3))
