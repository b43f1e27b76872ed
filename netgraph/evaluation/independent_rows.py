"""A network's tapes: what is traced for predictions, gradients and Jacobians.

Each function here returns another, which takes the parameters' values and the data, and returns
its result with the kernel's flags. Networks with delays use `through_time` instead.
"""

from __future__ import annotations

from typing import TypeAlias

from netgraph import kernels
from netgraph.elements import Signal, TNetElement
from netgraph.graph.losses import Loss
from netgraph.graph.running.passes import SILENT, Duals
from netgraph.graph.wiring import Graph
from netgraph.trace import Trace

Ends: TypeAlias = tuple[TNetElement, ...] | None
"""The elements whose signals are wanted, if not the outputs."""


def predictor(net: Graph, ends: Ends) -> kernels.RowResults:
    trace = Trace(net)
    return kernels.RowResults(trace.tape, traced_ends(net, trace, ends))


def traced_ends(net: Graph, trace: Trace, ends: Ends) -> list[int]:
    if ends is None:
        net.require_outputs()
    return trace.nodes(trace.outputs if ends is None else map(trace.walk.signal, ends))


def trace_error(net: Graph, loss: Loss, guarded: bool) -> tuple[Trace, Signal, Duals]:
    """Trace both walks. The inputs go on with the loss's data, and the next step's duals."""
    trace = Trace(net)
    error, seeds = loss(trace.outputs, trace.new_inputs(loss.width), trace.lift, guarded)
    return trace, error, trace.backward(seeds, trace.new_inputs(len(net.delays)), guarded)


def gradient(net: Graph, loss: Loss, guarded: bool) -> kernels.RowTotals:
    """The totals are the error, then its derivative by each weight."""
    trace, error, duals = trace_error(net, loss, guarded)
    by_weights = [duals.parameters[slot] for slot in net.weight_slots.tolist()]
    return kernels.RowTotals(trace.tape, trace.nodes([error, *by_weights]))


def jacobian(net: Graph, wrt: str, guarded: bool) -> kernels.RowResults:
    """The results are the derivatives of each output in turn, from one dual walk for each.

    Delays add their next values to the outputs, and their held values to the weights.
    """
    net.require_outputs()
    trace, slots = Trace(net), net.weight_slots.tolist()
    outputs, derivatives = len(net.outputs), []
    for line in range(outputs + len(net.delays)):
        seeds = [SILENT] * (outputs + len(net.delays))
        seeds[line] = 1.0
        duals = trace.backward(seeds[:outputs], seeds[outputs:], guarded)
        by_weights = [duals.parameters[slot] for slot in slots]
        derivatives += duals.inputs if wrt == "inputs" else by_weights + duals.state
    return kernels.RowResults(trace.tape, trace.nodes(derivatives))
