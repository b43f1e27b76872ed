"""The Σ-Π network with direct synapses from the inputs to the outputs, as the regressor uses it."""

from __future__ import annotations

import numpy as np

import netgraph as ng

from .pieces import Floats, add_inputs, add_outputs
from .sigma_pi import add_pairs


def build_direct(hidden: Floats, outer: Floats, functions: str) -> ng.Network:
    """Build y = W·(x, z, 1), whose weights are `hidden` and then `outer`, flattened.

    ``hidden[i]`` is (aᵢ, bᵢ), biases last, and `outer` is W.
    """
    net = ng.Network()
    x = add_inputs(net, hidden.shape[2] - 1)
    sources = x + add_pairs(net, x, np.roll(hidden, 1, axis=2), functions)
    with net.group("output layer", "layer"):
        sums = [
            net.neuron(sources, weights=row[:-1], bias=row[-1], name=f"W{number}")
            for number, row in enumerate(outer, 1)
        ]
    add_outputs(net, sums)
    return net


def draw_hidden(random: np.random.Generator, pairs: int, inputs: int) -> Floats:
    """Return weights under which each sum, over standardised inputs, has a spread near 1."""
    hidden = random.uniform(-1, 1, (pairs, 2, inputs + 1))
    hidden[:, :, :-1] /= np.sqrt(inputs)
    return hidden


def default_pairs(most: int, weights: int, inputs: int, outputs: int) -> int:
    """Return `most` pairs, or as many as keep the network within `weights`, but at least two."""
    room = (weights - (inputs + 1) * outputs) // (2 * (inputs + 1) + outputs)
    return min(most, max(room, 2))
