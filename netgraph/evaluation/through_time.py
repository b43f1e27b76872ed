"""The tapes of a network with delays, whose rows are time steps from the initial state.

One step is traced, with the held values as further inputs. Many sequences run abreast. For one
long sequence, a scan down the rows finds the held values, and then the steps are independent rows
for the block kernels.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from netgraph import kernels
from netgraph.arrays import Floats, Numbers
from netgraph.evaluation import independent_rows
from netgraph.examples import Counts
from netgraph.graph.losses import Loss
from netgraph.graph.wiring import Graph
from netgraph.trace import Trace

# In steps of a sequence that runs alone: the cost of a step abreast, and of starting alone.
_STEP_ABREAST, _START_ALONE = 4, 200


class Scanner:
    """Runs a traced step along sequences, alone or abreast."""

    def __init__(self, trace: Trace, results: list[int], carried: list[int]) -> None:
        self._alone = cache(lambda: kernels.Scan(trace.tape, results, carried))
        self._abreast = cache(lambda: kernels.Scans(trace.tape, results, carried))
        self._width = len(results)

    def __call__(
        self,
        values: Floats,
        X: Numbers,
        lengths: Counts | None,
        carry: Floats,
        starts: Counts | None = None,
    ) -> tuple[Floats, int]:
        """Return the results of one sequence after another, and the kernel's flags.

        `carry` is one row for all to start from, or else a row for each, which is updated.
        `starts` are their first rows in X, if they do not simply follow each other.
        """
        if lengths is None:
            return self._alone()(values, X, carry)
        out, flags = np.empty((lengths.sum(), self._width)), 0
        places = lengths.cumsum() - lengths
        plan = np.array([lengths, places if starts is None else starts, places])
        alone, abreast = _apart(lengths)
        for number in alone:
            length, start, place = plan[:, number]
            own = carry.copy() if carry.ndim == 1 else carry[number]
            out[place : place + length], problems = self._alone()(
                values, X[start : start + length], own
            )
            flags |= problems
        if len(abreast):
            X = np.asarray(X, float)
            flags |= self._abreast()(values, X, plan[:, abreast], carry, out, abreast)
        return out, flags


def predictor(net: Graph, ends: independent_rows.Ends) -> Callable[..., tuple[Floats, int]]:
    trace, initial = Trace(net), initial_slots(net)
    results = independent_rows.traced_ends(net, trace, ends)
    scan = Scanner(trace, results, trace.nodes(trace.next_state))
    return lambda values, X, lengths: scan(values, X, lengths, values[initial])


def gradient(net: Graph, loss: Loss, guarded: bool) -> Callable[..., tuple[Floats, int]]:
    """Backpropagation through time: the dual graph, run from the last row to the first."""
    trace, error, duals = independent_rows.trace_error(net, loss, guarded)
    tape, initial, slots = trace.tape, initial_slots(net), net.weight_slots
    results = trace.nodes([error, *(duals.parameters[slot] for slot in slots)])
    carried, returned = trace.nodes(trace.next_state), trace.nodes(duals.state)
    trained = np.flatnonzero(np.isin(initial, slots))
    their_totals = [1 + slots.tolist().index(slot) for slot in initial[trained].tolist()]

    @cache
    def for_one() -> tuple[Scanner, kernels.Scan, kernels.RowTotals]:
        advanced = trace.nodes(trace.made_inputs[-len(initial) :])
        scan_back = kernels.Scan(tape, advanced, returned)
        return state_scanner(net), scan_back, kernels.RowTotals(tape, results)

    @cache
    def for_many() -> kernels.ScanTotals:
        return kernels.ScanTotals(tape, len(net.inputs), results, carried, returned)

    def run_one(values: Floats, X: Numbers, Y: Numbers) -> tuple[Floats, Floats, int]:
        scan, scan_back, add_up = for_one()
        held, _ = scan(values, X, None, values[initial])
        known, initial_duals = np.hstack([X, held, Y]), np.zeros(len(initial))
        from_next_step, _ = scan_back(values, known[::-1], initial_duals)
        totals, problems = add_up(values, known, from_next_step[::-1])
        return totals, initial_duals, problems

    def run(values: Floats, X: Numbers, Y: Numbers, lengths: Counts | None) -> tuple[Floats, int]:
        if lengths is None:
            parts = [run_one(values, X, Y)]
        else:
            starts, (alone, abreast) = lengths.cumsum() - lengths, _apart(lengths)
            spans = (slice(starts[k], starts[k] + lengths[k]) for k in alone)
            parts = [run_one(values, X[rows], Y[rows]) for rows in spans]
            if len(abreast):
                plan = np.array([lengths, starts, starts])[:, abreast]
                data = np.asarray(X, float), np.asarray(Y, float)
                parts.append(for_many()(values, *data, plan, values[initial]))
        totals, flags = np.zeros(len(results)), 0
        with np.errstate(all="ignore"):
            for some, initial_duals, problems in parts:
                totals, flags = totals + some, flags | problems
                if their_totals:
                    np.add.at(totals, their_totals, initial_duals[trained])
        return totals, flags

    return run


def initial_slots(net: Graph) -> NDArray[np.intp]:
    return np.array([delay.parameters["initial"].slot for delay in net.delays])


def state_scanner(net: Graph) -> Scanner:
    trace = Trace(net)
    return Scanner(trace, trace.nodes(trace.state), trace.nodes(trace.next_state))


def _apart(lengths: Counts) -> tuple[Any, Any]:
    """Sort the sequences, longest first, and part off those that would leave most lanes empty."""
    order = np.argsort(-lengths, kind="stable")
    longest = [*lengths[order[: _STEP_ABREAST + 1]].tolist(), 0][: _STEP_ABREAST + 1]
    costs = [sum(longest[:k]) + k * _START_ALONE + _STEP_ABREAST * n for k, n in enumerate(longest)]
    count = costs.index(min(costs))
    return order[:count], order[count:]
