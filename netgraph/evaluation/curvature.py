"""The Hessian, a row at a time: H·v is the gradient of the error's derivative along v.

That derivative is built as a network of its own, from a copy of the network and of the loss. Its
frozen parameters hold v, and each delay has a second one for its tangent.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from netgraph.arrays import Floats
from netgraph.elements import Delay, Output, Parameter, Summator, TNetElement
from netgraph.elements.expression import Expression
from netgraph.evaluation import independent_rows, through_time
from netgraph.evaluation.tangents import carry_forward
from netgraph.examples import Examples
from netgraph.graph.building.copying import copy_elements, copy_parameters
from netgraph.graph.building.editing import EditableGraph
from netgraph.graph.losses import Loss
from netgraph.graph.running.schedule import Route
from netgraph.graph.wiring import Graph
from netgraph.names import unused
from netgraph.trace import explained

MAX_WEIGHTS = 5_000  # The matrix then takes 200 MB.
_NOT_SIMPLE = 0.37  # A parameter that is frozen at 0 or 1 would be traced as a constant.


def hessian(net: Graph, loss: Loss, guarded: bool) -> Callable[[Floats, Examples], Floats]:
    Route.of(net)  # It refuses a delay that has no source.
    slope = EditableGraph()
    copies = copy_parameters(slope, net, "", {})
    error = _copy_error(slope, net, copies, loss)
    weights = [copies[net.parameters[key]] for key in net.weight_names]
    with explained():
        direction = _output_slope(slope, error, weights, guarded)
    build: Any = through_time.gradient if net.delays else independent_rows.gradient
    gradient = build(slope, Loss(lambda outputs, _: outputs[0], 1), guarded)
    ours, theirs = [p.slot for p in copies.values()], [p.slot for p in copies]

    def run(given: Floats, examples: Examples) -> Floats:
        values = slope.store.values.copy()
        values[ours], values[direction] = given[theirs], 0.0
        X = np.hstack([examples.X, examples.table(loss)], dtype=float)
        data = X, np.zeros((len(X), 1)), *[examples.lengths] * bool(net.delays)
        matrix = np.full((len(weights), len(weights)), np.nan)
        for row, slot in zip(matrix, direction, strict=True):
            values[slot] = 1.0
            row[:], values[slot] = gradient(values, *data)[0][1:], 0.0
            if np.isnan(row).any():
                break
        with np.errstate(all="ignore"):
            matrix += matrix.T
            matrix /= 2
        return matrix

    return run


def _copy_error(
    slope: EditableGraph, net: Graph, parameters: Mapping[Parameter, Parameter], loss: Loss
) -> TNetElement:
    """Copy the network, then the loss, whose data become further inputs. Neither has outputs."""

    def behind(source: Any, copies: Any) -> Any:
        while isinstance(source, Output):
            source = source.Prev[0]
        return copies[source]

    copies = copy_elements(slope, [e for e in net if not isinstance(e, Output)], parameters, behind)
    graph = loss.graph
    fed: Any = {end: behind(y, copies) for end, y in zip(graph.inputs, net.outputs, strict=False)}
    inside = [e for e in graph if e not in fed and not isinstance(e, Output)]
    constants = copy_parameters(slope, graph, "loss.", {})
    copies = copy_elements(slope, inside, constants, lambda source, _: fed[source])
    return behind(graph.outputs[0], copies | fed)  # type: ignore[no-any-return]


def _output_slope(
    slope: EditableGraph, error: TNetElement, weights: list[Parameter], guarded: bool
) -> list[int]:
    """Make the error's derivative along a direction the output. Return the direction's slots."""
    route, delays = Route.of(slope), slope.delays
    by_slot = sorted(slope.parameters.values(), key=lambda p: p.slot)
    signals = [*map(Expression.of, [*by_slot, *slope.inputs, *delays, *route.order])]
    along = {w: Parameter(_NOT_SIMPLE, frozen=True) for w in weights}
    for v in along.values():
        slope.add_parameter(v, unused(f"v{slope.store.size}", slope.parameters))
    held = [slope.add(Delay(along.get(d.parameters["initial"], 0.0))) for d in delays]
    given = {w.slot: Expression.of(v) for w, v in along.items()}
    given |= dict(enumerate(map(Expression.of, held), route.first_delay))
    ends = [route.place[error], *route.next_state]
    total, *later = carry_forward(route, signals, given, ends, Expression.of, guarded)
    slope.output(slope.free_name("slope"), total)
    for tangent, delay in zip(later, held, strict=True):
        slope.connect(slope.add(Summator(), tangent), delay)
    return [v.slot for v in along.values()]
