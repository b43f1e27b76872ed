"""An irregular graph: each unit is a product of two earlier ones, or a neuron fed by six."""

from collections import defaultdict
from typing import NamedTuple

import casadi
import heyoka
import jax
import jax.numpy as jnp
import numpy as np
import torch

import netgraph as ng
from netgraph.kernels.lanes import VECTOR

INPUTS, OUTPUTS, FAN_IN = 8, 4, 6


class Unit(NamedTuple):
    kind: str
    sources: list
    first: int  # Where its weights start; the bias comes last.


class Graph:
    """The outputs are linear neurons over every unit that nothing else reads, so none is idle."""

    def __init__(self, size, seed, kinds=("tanh", "gaussian")):
        random, self.units, count = np.random.default_rng(seed), [], 0
        for number in range(INPUTS, INPUTS + size):
            kind = random.choice(["product", *kinds], p=[0.15] + [0.85 / len(kinds)] * len(kinds))
            sources = random.choice(number, 2 if kind == "product" else FAN_IN, replace=False)
            self.units.append(Unit(kind, sources.tolist(), count))
            count += 0 if kind == "product" else FAN_IN + 1
        read = {source for unit in self.units for source in unit.sources}
        ends = [number for number in range(INPUTS + size) if number not in read]
        for _ in range(OUTPUTS):
            self.units.append(Unit("linear", ends, count))
            count += len(ends) + 1
        self.weights = random.normal(0, 0.4, count)

    def split(self, unit, weights):
        last = unit.first + len(unit.sources)
        return weights[unit.first : last], weights[last]


def network(graph):
    net = ng.Network()
    signals = [net.input(f"x{number}") for number in range(INPUTS)]
    for unit in graph.units:
        sources = [signals[source] for source in unit.sources]
        if unit.kind == "product":
            signals.append(net.add(ng.Multiplier(), *sources))
            continue
        converter = {"tanh": ng.Tanh, "sin": ng.Sin, "atan": ng.Arctan}.get(unit.kind)
        if unit.kind == "gaussian":
            converter = ng.Gaussian(ng.Parameter(0, frozen=True), ng.Parameter(1, frozen=True))
        weights, bias = graph.split(unit, graph.weights)
        signals.append(net.neuron(sources, converter, weights=weights, bias=bias))
    for number, signal in enumerate(signals[-OUTPUTS:]):
        net.output(f"y{number}", signal)
    return net


def netgraph(graph, X, Y):
    net = network(graph)
    return lambda: net.gradient(X, Y)[1]


def predict(graph, X):
    """heyoka compiles the whole graph, with its weights as constants, and takes X by columns."""
    signals = heyoka.make_vars(*(f"x{number}" for number in range(INPUTS)))
    for unit in graph.units:
        sources = [signals[source] for source in unit.sources]
        if unit.kind == "product":
            signals.append(sources[0] * sources[1])
            continue
        weights, bias = graph.split(unit, graph.weights.tolist())
        terms = [weight * source for weight, source in zip(weights, sources, strict=True)]
        total = heyoka.sum([*terms, heyoka.expression(bias)])
        signals.append(total if unit.kind == "linear" else getattr(heyoka, unit.kind)(total))
    compiled = heyoka.cfunc(
        signals[-OUTPUTS:], signals[:INPUTS], batch_size=VECTOR, force_avx512=VECTOR == 8
    )
    net, columns = network(graph), X.T.copy()
    return {"netgraph": lambda: net.predict(X), "heyoka": lambda: compiled(columns).T}


def _convert(library, kind, v):
    return v if kind == "linear" else library.tanh(v) if kind == "tanh" else library.exp(-v * v)


def pytorch(graph, X, Y):
    """Unit by unit, with a small tensor of weights for each."""
    columns, targets = list(torch.tensor(X.T.copy())), torch.tensor(Y.T.copy())
    parameters = {
        number: [
            torch.tensor(part, requires_grad=True) for part in graph.split(unit, graph.weights)
        ]
        for number, unit in enumerate(graph.units)
        if unit.kind != "product"
    }
    leaves = [tensor for pair in parameters.values() for tensor in pair]

    def gradient():
        signals = list(columns)
        for number, unit in enumerate(graph.units):
            sources = [signals[source] for source in unit.sources]
            if unit.kind == "product":
                signals.append(sources[0] * sources[1])
            else:
                weights, bias = parameters[number]
                signals.append(_convert(torch, unit.kind, weights @ torch.stack(sources) + bias))
        loss = ((torch.stack(signals[-OUTPUTS:]) - targets) ** 2).sum() / 2
        return torch.cat([part.ravel() for part in torch.autograd.grad(loss, leaves)]).numpy()

    return gradient


def jax_by_levels(graph, X, Y):
    """Units of one kind and depth are one gather and one product."""
    depth, batches = [0] * INPUTS, defaultdict(list)
    for number, unit in enumerate(graph.units, INPUTS):
        depth.append(1 + max(depth[source] for source in unit.sources))
        batches[depth[-1], unit.kind].append(number)

    def loss(weights, X, Y):
        signals = jnp.zeros((len(depth), X.shape[1])).at[:INPUTS].set(X)
        for (_, kind), numbers in sorted(batches.items()):
            units = [graph.units[number - INPUTS] for number in numbers]
            sources = signals[np.array([unit.sources for unit in units])]
            if kind == "product":
                values = sources[:, 0] * sources[:, 1]
            else:
                w = weights[np.add.outer([u.first for u in units], range(sources.shape[1] + 1))]
                values = _convert(
                    jnp, kind, jnp.einsum("uk,ukr->ur", w[:, :-1], sources) + w[:, -1:]
                )
            signals = signals.at[np.array(numbers)].set(values)
        return ((signals[-OUTPUTS:] - Y) ** 2).sum() / 2

    gradient, data = jax.jit(jax.grad(loss)), [jnp.array(a) for a in (graph.weights, X.T, Y.T)]
    return lambda: gradient(*data).block_until_ready()


def casadi_mapped(graph, X, Y):
    """One row's gradient as a scalar program, mapped over the rows and summed."""
    sizes = {"w": len(graph.weights), "x": INPUTS, "y": OUTPUTS}
    w, x, y = (casadi.SX.sym(name, size) for name, size in sizes.items())
    signals = casadi.vertsplit(x)
    for unit in graph.units:
        sources = [signals[source] for source in unit.sources]
        if unit.kind == "product":
            signals.append(sources[0] * sources[1])
        else:
            weights, bias = graph.split(unit, w)
            signals.append(
                _convert(casadi, unit.kind, casadi.dot(weights, casadi.vertcat(*sources)) + bias)
            )
    loss = casadi.sumsqr(casadi.vertcat(*signals[-OUTPUTS:]) - y) / 2
    one_row = casadi.Function("row", [w, x, y], [casadi.gradient(loss, w)])
    total = one_row.map(len(X), [True, False, False], [True])
    data = [casadi.DM(array) for array in (graph.weights, X.T, Y.T)]
    return lambda: total(*data).full().ravel()


BUILDERS = {"netgraph": netgraph, "PyTorch": pytorch, "JAX": jax_by_levels, "CasADi": casadi_mapped}
