"""The HRBF network of Soldatova and Kayukova, in which each neuron has a function of its own."""

from collections.abc import Sequence

import numpy as np

import netgraph as ng

from .pieces import add_inputs, add_outputs, require_counts


def build_hrbf(
    inputs: int, converters: Sequence[type[ng.Converter]], outputs: int = 1, seed: int = 0
) -> ng.Network:
    """Build y = Σₖ wₖ · fₖ(Σᵢ wₖᵢ xᵢ), with one class of converter for each neuron.

    As in the paper there are no biases. All synapses start from U(−1, 1).

    Examples
    --------
    >>> len(build_hrbf(2, [ng.Gaussian, ng.Multiquadric, ng.Logarithmic]).weights)
    15
    """
    require_counts(inputs=inputs, outputs=outputs, **{"len(converters)": len(converters)})
    net, random = ng.Network(), np.random.default_rng(seed)

    def neuron(
        sources: list[ng.TNetElement], converter: ng.Converter | None, name: str
    ) -> ng.TNetElement:
        weights = random.uniform(-1, 1, len(sources))
        return net.neuron(sources, converter, weights=weights, bias=None, name=name)

    x = add_inputs(net, inputs)
    with net.group("hidden layer", "layer"):
        hidden = [neuron(x, make(), f"h{k}") for k, make in enumerate(converters, 1)]
    with net.group("output layer", "layer"):
        sums = [neuron(hidden, None, f"W{k + 1}") for k in range(outputs)]
    add_outputs(net, sums)
    return net
