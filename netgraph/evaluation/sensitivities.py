"""The Jacobian of a network with delays, a block of rows at a time.

The state's derivatives by the weights are carried from step to step, in the cheaper of two ways.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

import numpy as np

from netgraph import kernels
from netgraph.arrays import Floats, Numbers
from netgraph.evaluation import independent_rows
from netgraph.evaluation.tangents import carry_forward
from netgraph.evaluation.through_time import Scanner, initial_slots, state_scanner
from netgraph.examples import Counts
from netgraph.graph.wiring import Graph
from netgraph.trace import Trace, explained

Blocks = Callable[[Floats, Numbers, Counts, int], Iterator[tuple[slice, Floats]]]
"""From the parameters' values, the rows, the sequences' lengths, and the numbers in a block."""

_TANGENT_COST = 4  # Of one element's tangent, in multiplications of a matrix product.


def jacobian(net: Graph) -> Blocks:
    net.require_outputs()
    lines, weights = len(net.outputs) + len(net.delays), len(net.weight_slots)
    chained = lines * (len(net) + len(net.delays) * weights)
    # Even with few weights, the tangents take a whole vector.
    is_sparse = _TANGENT_COST * len(net) * max(weights, 8) < chained
    return _by_tangents(net) if is_sparse else _by_chaining(net)


def _by_chaining(net: Graph) -> Blocks:
    """Multiply single steps' Jacobians, which take a dual walk for each output and each delay."""
    scan, one_step = state_scanner(net), independent_rows.jacobian(net, "weights", guarded=True)
    initial, slots, outputs = initial_slots(net), net.weight_slots, len(net.outputs)
    at_start = np.equal.outer(initial, slots).astype(float)

    def run(values: Floats, X: Numbers, lengths: Counts, numbers: int) -> Any:
        size = max(numbers // ((outputs + len(initial)) * (len(slots) + len(initial))), 32)
        state, by_weights = values[initial], at_start.copy()
        for rows, pieces, goes_on in _cut(lengths, size):
            states = np.tile(values[initial], (len(pieces), 1))
            states[:goes_on] = state
            held, _ = scan(values, X[rows], pieces, states)
            steps, _ = one_step(values, np.hstack([X[rows], held]))
            is_first, state = np.zeros(len(held), bool), states[-1]
            is_first[(pieces.cumsum() - pieces)[goes_on:]] = True
            chained = np.empty((len(held), outputs * len(slots)))
            kernels.chain_steps(steps, outputs, is_first, at_start, by_weights, chained)
            yield rows, chained.reshape(len(held), outputs, len(slots))

    return run


def _by_tangents(net: Graph) -> Blocks:
    """Run each sequence once for each weight, on one tape of about the network's size.

    What is carried is the state, its tangents, and the number of the weight that moves.
    """
    initial, slots, outputs = initial_slots(net), net.weight_slots, len(net.outputs)
    weights = len(slots)

    @cache
    def scanner(guarded: bool) -> Scanner:
        trace = Trace(net)
        route, (*held, moving) = trace.walk.route, trace.new_inputs(len(initial) + 1)
        given = {slot: moving == number for number, slot in enumerate(slots.tolist())}
        given |= dict(enumerate(held, route.first_delay))
        ends = route.outputs + route.next_state
        with explained():
            tangents = carry_forward(route, trace.walk.signals, given, ends, trace.lift, guarded)
        carried = [*trace.next_state, *tangents[outputs:], moving]
        return Scanner(trace, trace.nodes(tangents[:outputs]), trace.nodes(carried))

    def run(values: Floats, X: Numbers, lengths: Counts, numbers: int) -> Any:
        state = np.tile(values[initial], (weights, 1))
        last = at_start = np.c_[state, np.equal.outer(slots, initial), np.arange(weights)]
        each_row = outputs * weights + at_start.size // max(int(lengths.min(initial=len(X))), 1)
        for rows, pieces, goes_on in _cut(lengths, max(numbers // (each_row + 1), 1)):
            starts = np.tile(pieces.cumsum() - pieces, weights)
            for guarded in (False, True):
                carry = at_start[:, None].repeat(len(pieces), axis=1)
                carry[:, :goes_on] = last[:, None]
                flat = carry.reshape(-1, at_start.shape[1])
                out, problems = scanner(guarded)(
                    values, X[rows], np.tile(pieces, weights), flat, starts
                )
                if not (problems or np.isnan(carry).any()):
                    break
            last = carry[:, -1]
            yield rows, out.reshape(weights, pieces.sum(), outputs).transpose(1, 2, 0).copy()

    return run


def _cut(lengths: Counts, size: int) -> Iterator[tuple[slice, Counts, int]]:
    """Yield a block's rows, the lengths of its pieces, and 1 if the first began before it."""
    bounds = np.r_[0, lengths.cumsum()]
    for start in range(0, bounds[-1], size):
        stop = min(start + size, int(bounds[-1]))
        first, last = np.searchsorted(bounds, [start + 1, stop])
        pieces = np.diff(np.r_[start, bounds[first:last], stop])
        yield slice(start, stop), pieces, int(bounds[first - 1] < start)
