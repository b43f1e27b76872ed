"""The multilayer perceptron."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

import netgraph as ng

from .pieces import add_inputs, add_outputs, require_counts


def build_perceptron(sizes: Sequence[int], seed: int = 0) -> ng.Network:
    """Build a perceptron with tanh hidden layers and linear outputs.

    `sizes` counts the inputs, the neurons of each hidden layer, and the outputs.

    Examples
    --------
    >>> len(build_perceptron([2, 7, 7, 2]).weights)
    93
    """
    if len(sizes) < 2:
        raise ValueError(f"sizes must count at least the inputs and the outputs, not {sizes!r}")
    require_counts(**{f"sizes[{place}]": size for place, size in enumerate(sizes)})
    net, random = ng.Network(), np.random.default_rng(seed)
    signals = add_inputs(net, sizes[0])
    for layer, (sources, size) in enumerate(pairwise(sizes), 1):
        hidden = layer < len(sizes) - 1
        # Glorot's range keeps the signals' variance alike from layer to layer.
        weights = random.uniform(-1, 1, (size, sources)) * np.sqrt(6 / (sources + size))
        with net.group(f"layer {layer}", "layer"):
            signals = [
                net.neuron(
                    signals, ng.Tanh() if hidden else None, weights=row, name=f"n{layer}.{k}"
                )
                for k, row in enumerate(weights, 1)
            ]
    add_outputs(net, signals)
    return net
