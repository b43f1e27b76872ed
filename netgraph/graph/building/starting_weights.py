"""Random weights from which a network trains, however deep it is."""

from __future__ import annotations

import math

import numpy as np

from netgraph.arrays import Floats
from netgraph.elements import Bias, Parameter, Summator, Synapse, TNetElement
from netgraph.graph.wiring import Graph


def layer_weights(random: np.random.Generator, neurons: int, sources: int, scale: float) -> Floats:
    """Return a row for each neuron, of length `scale` on average, so that signals keep their size.

    The rows are as near to orthogonal as they can be, so no direction dies out over many layers
    (Saxe, McClelland and Ganguli, 2014).
    """
    weights = random.normal(size=(neurons, sources))
    if min(weights.shape) > 1:
        left, _, right = np.linalg.svd(weights, full_matrices=False)
        return np.asarray(scale * left @ right * math.sqrt(max(neurons / sources, 1)))
    return random.uniform(-1, 1, weights.shape) * scale * math.sqrt(3 / max(sources, 1))


def redraw(net: Graph, random: np.random.Generator) -> None:
    """Give each trainable parameter a new value that suits its place, within its bounds."""
    drawn: dict[Parameter, float] = {}
    for element in net:
        if isinstance(element, Summator):
            synapses = [e for e in element.Prev if isinstance(e, Synapse) and not e.frozen]
            scale = max((consumer.weight_scale for consumer in element.Next), default=1.0)
            (row,) = layer_weights(random, 1, len(synapses), scale)
            drawn |= {e.parameters["weight"]: w for e, w in zip(synapses, row, strict=True)}
    for element in net:
        for role, parameter in element.parameters.items():
            if not parameter.frozen and parameter not in drawn:
                drawn[parameter] = _usual(element, role, random)
    for parameter, value in drawn.items():
        parameter.value = _within(value, *parameter.bounds, random)


def _usual(element: TNetElement, role: str, random: np.random.Generator) -> float:
    if isinstance(element, Bias):
        return random.uniform(-0.1, 0.1)
    if isinstance(element, Synapse) or role in ("centre", "initial"):
        return random.uniform(-1, 1)
    return random.uniform(0.5, 1.5)  # A width, an exponent or the like must not be near zero.


def _within(
    value: float, low: float | None, high: float | None, random: np.random.Generator
) -> float:
    if low is not None and high is not None:
        return (
            value
            if low < value < high
            else low / 2 + high / 2 + random.uniform(-1, 1) * (high / 2 - low / 2)
        )
    if low is not None and value <= low:
        return low + abs(value)
    return high - abs(value) if high is not None and value >= high else value
