"""A network with delays, laid out step by step."""

from __future__ import annotations

from collections.abc import Mapping
from operator import index

from netgraph.elements import Bias, Delay, TNetElement
from netgraph.graph.building.copying import copy_elements, copy_parameters
from netgraph.graph.running.schedule import Route
from netgraph.graph.wiring import collector_paused
from netgraph.network import Network

MAX_ELEMENTS = 1_000_000  # As many as a model file holds.


@collector_paused()
def unroll(net: Network, steps: int) -> Network:
    """Return the same computation over some steps, with no delays and with shared weights.

    Each step is a group. Inputs and outputs are ordered by step, and named ``x[0]``, ``x[1]``, …

    Examples
    --------
    >>> import netgraph as ng
    >>> net = ng.Network()
    >>> before = net.add(ng.Delay())
    >>> net.connect(net.output("y", net.input("x") + 0.5 * before), before)
    >>> unroll(net, 3).forward([8, 0, 0])
    array([8., 4., 2.])
    """
    if not 1 <= index(steps) <= MAX_ELEMENTS // max(len(net), 1):
        raise ValueError(
            f"steps must be at least 1, and give at most {MAX_ELEMENTS:,} elements: {steps}"
        )
    Route.of(net)  # It refuses a delay that has no source.
    unrolled = Network(net.seed)
    parameters = copy_parameters(unrolled, net, "", {})
    instant = [element for element in net if not isinstance(element, Delay)]
    with unrolled.group("initial state"):
        held: Mapping[TNetElement, TNetElement] = {
            d: unrolled.add(Bias(parameters[d.parameters["initial"]], name=f"{d.name}[0]"))
            for d in net.delays
        }
    for step in range(steps):
        with unrolled.group(f"step {step}"):
            now = copy_elements(
                unrolled,
                instant,
                parameters,
                lambda delay, _, held=held: held[delay],  # type: ignore[misc]
                lambda name, step=step: f"{name}[{step}]",  # type: ignore[misc]
            )
        now |= held
        held = {delay: now[delay.Prev[0]] for delay in net.delays}
    return unrolled
