"""The tapes of a network with delays, whose rows are time steps from the initial state.

One step is traced, with the held values as further inputs. A scan down the rows finds those
values, and then the steps are independent rows for the block kernels.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from netgraph import kernels
from netgraph.arrays import Floats
from netgraph.evaluation import independent_rows
from netgraph.graph.losses import Loss
from netgraph.graph.wiring import Graph
from netgraph.trace import Trace


def predictor(net: Graph, ends: independent_rows.Ends) -> Callable[..., tuple[Floats, int]]:
    trace, initial = Trace(net), _initial_slots(net)
    scan = kernels.Scan(
        trace.tape, independent_rows.traced_ends(net, trace, ends), trace.nodes(trace.next_state)
    )

    def run(values: Floats, X: NDArray[Any], lengths: Any) -> tuple[Floats, int]:
        parts = [scan(values, X[rows], values[initial]) for rows in spans(len(X), lengths)]
        return np.concatenate([out for out, _ in parts]), max(flags for _, flags in parts)

    return run


def spans(rows: int, lengths: Any) -> list[slice]:
    ends = [rows] if lengths is None or not rows else lengths.cumsum().tolist()
    return [*map(slice, [0, *ends], ends)]


def gradient(net: Graph, loss: Loss, guarded: bool) -> Callable[..., tuple[Floats, int]]:
    """Backpropagation through time: the dual graph, run from the last row to the first."""
    scan, initial, add_up = (
        _state_scan(net),
        _initial_slots(net),
        independent_rows.gradient(net, loss, guarded),
    )
    trace, _, duals = independent_rows.trace_error(net, loss, guarded)
    advanced = trace.made_inputs[-len(initial) :]
    scan_back = kernels.Scan(trace.tape, trace.nodes(advanced), trace.nodes(duals.state))
    trained_delays, their_weights = np.equal.outer(initial, net.weight_slots).nonzero()

    def run(values: Floats, X: NDArray[Any], Y: NDArray[Any]) -> tuple[Floats, int]:
        held, _ = scan(values, X, values[initial])
        known, initial_duals = np.hstack([X, held, Y]), np.zeros(len(initial))
        from_next_step, _ = scan_back(values, known[::-1], initial_duals)
        totals, problems = add_up(values, known, from_next_step[::-1])
        with np.errstate(all="ignore"):
            np.add.at(totals, 1 + their_weights, initial_duals[trained_delays])
        return totals, problems

    def run_all(values: Floats, X: Any, Y: Any, lengths: Any) -> tuple[Any, int]:
        parts = [run(values, X[rows], Y[rows]) for rows in spans(len(X), lengths)]
        with np.errstate(all="ignore"):
            return sum(totals for totals, _ in parts), max(flags for _, flags in parts)

    return run_all


def jacobian_chain(net: Graph) -> Callable[[Floats, Iterable[NDArray[Any]]], Iterator[Floats]]:
    """Return a function that turns consecutive blocks of rows into blocks of the Jacobian."""
    scan, initial, one_step = (
        _state_scan(net),
        _initial_slots(net),
        independent_rows.jacobian(net, "weights", guarded=True),
    )
    slots, outputs = net.weight_slots, len(net.outputs)

    def run(values: Floats, blocks: Iterable[NDArray[Any]]) -> Iterator[Floats]:
        state, state_by_weights = values[initial], np.equal.outer(initial, slots).astype(float)
        for X in blocks:
            held, _ = scan(values, X, state)
            steps, _ = one_step(values, np.hstack([X, held]))
            chained = np.empty((len(X), outputs * len(slots)))
            kernels.chain_steps(steps, outputs, state_by_weights, chained)
            yield chained.reshape(len(X), outputs, len(slots))

    return run


def _initial_slots(net: Graph) -> NDArray[np.intp]:
    return np.array([delay.parameters["initial"].slot for delay in net.delays])


def _state_scan(net: Graph) -> kernels.Scan:
    trace = Trace(net)
    return kernels.Scan(trace.tape, trace.nodes(trace.state), trace.nodes(trace.next_state))
