"""Elements, networks and reference results that several test modules use."""

import copy
from contextlib import contextmanager
from unittest import mock

import numpy as np

import netgraph as ng
from netgraph.kernels import interpreter
from netgraph.kernels.sequences import sequential
from netgraph.learning.online import plan as online_plan

BUILT_IN_CONVERTERS = {k: cls for k, cls in ng.converter_classes().items() if cls.is_built_in()}


class Wave(ng.Converter):
    def __init__(self, frequency=1.0, *, name=None):
        super().__init__(parameters={"frequency": frequency}, name=name)

    def FAction(self, x, frequency):
        return np.sin(frequency * x)

    def BAction(self, dual, x, frequency):
        slope = dual * np.cos(frequency * x)
        return slope * frequency, slope * x


def single(element, sources=1):
    """A network of one element, with an input for each source."""
    net = ng.Network()
    inputs = [net.input(f"x{number}") for number in range(sources)]
    net.output("y", net.add(element, *inputs))
    return net


def random_network(seed, delays=0):
    """Any wiring of well-behaved elements, with shared, frozen and loose parts."""
    random = np.random.default_rng(seed)
    net, shared = ng.Network(), ng.Parameter(0.7)
    pool = [net.input(f"x{number}") for number in range(random.integers(1, 4))]
    pool += [net.add(ng.Delay(ng.Parameter(0.2, frozen=k % 2))) for k in range(delays)]
    smooth = [ng.Tanh, ng.Sigmoid, ng.Softplus, ng.Sin, ng.Cos, ng.Arctan, ng.Gaussian, Wave]

    def some(most):
        return [pool[k] for k in random.integers(len(pool), size=random.integers(1, most + 1))]

    for _ in range(random.integers(3, 25)):
        match random.integers(7):
            case 0:
                weight = ng.Parameter(random.normal(), frozen=random.random() < 0.3)
                pool.append(net.add(ng.Synapse(weight), *some(1)))
            case 1:
                pool.append(net.add(ng.Synapse(shared), *some(1)))
            case 2:
                pool.append(net.add(ng.Summator(), *some(4), net.add(ng.Bias(random.normal()))))
            case 3:
                pool.append(net.add(ng.Arctan(), net.add(ng.Multiplier(), *some(3))))
            case 4:
                pool.append(net.add(random.choice(smooth)(), *some(1)))
            case _:
                sources = some(6)  # A layer, which the kernel runs in tiles.
                pool += [net.neuron(sources, ng.Tanh()) for _ in range(random.integers(1, 7))]
    for delay in net.delays:
        net.connect(net.neuron(some(2), ng.Tanh()), delay)
    for number, source in enumerate([pool[-1], *some(2)]):
        net.output(f"y{number}", source)
    return net


def walked_duals(net):
    return np.array([net.parameters[key].dual for key in net.weight_names])


def finite_differences(net, function, step=1e-6):
    """The derivative of ``function()`` by each weight, along the last axis."""
    weights, slopes = net.weights, []
    for nudge in np.eye(len(weights)) * step:
        net.weights = weights + nudge
        high = function()
        net.weights = weights - nudge
        slopes.append((high - function()) / (2 * step))
    net.weights = weights
    return np.stack(slopes, axis=-1) if slopes else np.zeros((*np.shape(function()), 0))


def examples(net, rows, seed=0):
    random = np.random.default_rng(seed)
    return random.normal(size=(rows, len(net.inputs))), random.normal(size=(rows, len(net.outputs)))


@contextmanager
def only_machine_code():
    """Compile row programs at once, and leave the interpreter no instructions to fall back on."""

    def pack(lowering, *extras):
        emptied = copy.copy(lowering)
        emptied.stage_bounds = [0] * len(lowering.stage_bounds)
        packed.append(lowering)
        return interpreter.pack(emptied, *extras)

    packed = []
    with (
        mock.patch.object(sequential, "_ROWS_BEFORE_COMPILING", 0),
        mock.patch.object(sequential, "pack", pack),
        mock.patch.object(online_plan, "pack", pack),
    ):
        yield
    assert packed
