"""A network's tapes: what is traced for predictions, gradients and Jacobians.

Each function here returns another, which takes the parameters' values and the data, and returns
its result with the kernel's flags. Networks with delays use `through_time` instead.
"""

from __future__ import annotations

from netgraph import kernels
from netgraph.elements import Signal
from netgraph.graph.losses import Loss, masked
from netgraph.graph.running.passes import SILENT, Duals
from netgraph.graph.wiring import Graph
from netgraph.trace import Trace


def predictor(net: Graph) -> kernels.RowResults:
    trace = Trace(net)
    return kernels.RowResults(trace.tape, trace.nodes(trace.outputs))


def trace_error(
    net: Graph, loss: Loss, has_mask: bool, guarded: bool
) -> tuple[Trace, Signal, Duals]:
    """Trace both walks. The inputs go on with the targets, any mask, and the next step's duals."""
    trace = Trace(net)
    targets = trace.new_inputs(len(net.outputs))
    if has_mask:
        error, seeds = masked(loss, trace.outputs, targets, trace.new_inputs(len(targets)))
    else:
        error, seeds = loss(trace.outputs, targets)
    return trace, error, trace.backward(seeds, trace.new_inputs(len(net.delays)), guarded)


def gradient(net: Graph, loss: Loss, has_mask: bool, guarded: bool) -> kernels.RowTotals:
    """The totals are the error, then its derivative by each weight."""
    trace, error, duals = trace_error(net, loss, has_mask, guarded)
    by_weights = [duals.parameters[slot] for slot in net.weight_slots]
    return kernels.RowTotals(trace.tape, trace.nodes([error, *by_weights]))


def jacobian(net: Graph, wrt: str, guarded: bool) -> kernels.RowResults:
    """The results are the derivatives of each output in turn, from one dual walk for each.

    Delays add their next values to the outputs, and their held values to the weights.
    """
    trace, slots = Trace(net), net.weight_slots.tolist()
    outputs, derivatives = len(net.outputs), []
    for line in range(outputs + len(net.delays)):
        seeds = [SILENT] * (outputs + len(net.delays))
        seeds[line] = 1.0
        duals = trace.backward(seeds[:outputs], seeds[outputs:], guarded)
        by_weights = [duals.parameters[slot] for slot in slots]
        derivatives += duals.inputs if wrt == "inputs" else by_weights + duals.state
    return kernels.RowResults(trace.tape, trace.nodes(derivatives))
