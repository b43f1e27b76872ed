"""Time the gradient of a layer of 64 neurons with 8 inputs for every converter, in tanh's time.

python benchmarks/converters.py
"""

from functools import partial

import numpy as np
from measure import describe_machine, row, seconds, table

import netgraph as ng

CONVERTERS = {cls.__name__: cls for cls in ng.converter_classes().values()}
CONVERTERS |= {f"Power({p})": partial(ng.Power, p) for p in (3, 0.5, 1.7)}


def gradient_time(converter):
    net, random = ng.Network(), np.random.default_rng(0)
    inputs = [net.input(f"x{number}") for number in range(8)]
    # Sums between 0 and 1 are in every function's domain.
    weights = random.uniform(0.02, 0.1, (64, 8))
    layer = [net.neuron(inputs, converter(), weights=w, bias=0.1) for w in weights]
    net.output("y", net.neuron(layer))
    X, Y = random.uniform(0, 1, (4096, 8)), random.uniform(0, 1, (4096, 1))
    return seconds(lambda: net.gradient(X, Y))


if __name__ == "__main__":
    describe_machine("numpy", "numba")
    table("Converter", "Time over tanh's")
    for name, converter in CONVERTERS.items():
        row(name, f"{gradient_time(converter) / gradient_time(ng.Tanh):.1f}")
