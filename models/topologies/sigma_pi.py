"""The multi-output Σ-Π network of Bodyanskiy and Kulishova."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

import netgraph as ng

from .pieces import add_inputs, add_outputs, require_counts


def _unit_gaussian() -> ng.Converter:
    # The neuron's own weights already shift and scale it.
    return ng.Gaussian(ng.Parameter(0, frozen=True), ng.Parameter(1, frozen=True))


FUNCTIONS: dict[str, tuple[Callable[[], ng.Converter], Callable[[], ng.Converter]]] = {
    "gauss-tanh": (_unit_gaussian, ng.Tanh),
    "cos-sin": (ng.Cos, ng.Sin),
}


def build_sigma_pi(
    inputs: int, pairs: int, outputs: int, functions: str = "gauss-tanh", seed: int = 0
) -> ng.Network:
    """Build y = W·(1, z), where zᵢ = φ(aᵢ·(1, x)) · ψ(bᵢ·(1, x)).

    Hidden weights are drawn from U(−1, 1), and output weights start at zero.

    Parameters
    ----------
    inputs, pairs, outputs : int
    functions : {"gauss-tanh", "cos-sin"}
        φ and ψ.
    seed : int

    Examples
    --------
    >>> len(build_sigma_pi(2, 20, 2).weights)
    162
    """
    require_counts(inputs=inputs, pairs=pairs, outputs=outputs)
    net = ng.Network()
    hidden = np.random.default_rng(seed).uniform(-1, 1, (pairs, 2, inputs + 1))
    products = add_pairs(net, add_inputs(net, inputs), hidden, functions)
    with net.group("output layer", "layer"):
        sums = [
            net.neuron(products, weights=[0.0] * pairs, name=f"W{k + 1}") for k in range(outputs)
        ]
    add_outputs(net, sums)
    return net


def add_pairs(
    net: ng.Network, sources: Sequence[ng.TNetElement], weights: NDArray[np.float64], functions: str
) -> list[ng.TNetElement]:
    """Add the hidden layer and return its products. ``weights[i]`` is (aᵢ, bᵢ), biases first."""
    if functions not in FUNCTIONS:
        raise ValueError(f"unknown functions {functions!r}; choose from {', '.join(FUNCTIONS)}")
    products: list[ng.TNetElement] = []
    with net.group("hidden layer", "layer"):
        for number, rows in enumerate(weights, 1):
            with net.group(f"pair {number}", "pair"):
                factors = [
                    net.neuron(
                        sources, make(), weights=row[1:], bias=row[0], name=f"{side}{number}"
                    )
                    for side, make, row in zip("ab", FUNCTIONS[functions], rows, strict=True)
                ]
                products.append(net.add(ng.Multiplier(name=f"z{number}"), *factors))
    return products
