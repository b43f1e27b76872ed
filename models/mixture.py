"""A growing model as a linear part plus a list of neurons, and its evaluation on the tape."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

import netgraph as ng

from .assembly import add_inputs, add_outputs
from .neurons import Floats, Kind, Signals, weighted_sum


@dataclass(frozen=True, eq=False)
class Mixture:
    """y = A x + b + Σₖ vₖ fₖ(x), on standardised columns.

    `weights` holds a row of A and its b for each output, then each neuron's own weights and its v.
    A weight of exactly zero stands for a synapse that is left out.
    """

    inputs: int
    outputs: int
    kinds: tuple[Kind, ...]
    weights: Floats

    @classmethod
    def zero(cls, inputs: int, outputs: int) -> Mixture:
        return cls(inputs, outputs, (), np.zeros((inputs + 1) * outputs))

    @cached_property
    def spans(self) -> list[slice]:
        """Where the linear part, and then each neuron, lies in `weights`."""
        sizes = {kind: len(kind.roles(self.inputs)) + self.outputs for kind in set(self.kinds)}
        ends = np.cumsum([0, (self.inputs + 1) * self.outputs, *map(sizes.__getitem__, self.kinds)])
        return [slice(*pair) for pair in pairwise(ends.tolist())]

    def at(self, weights: Floats) -> Mixture:
        return replace(self, weights=weights)

    def plus(self, kind: Kind, weights: Floats) -> Mixture:
        return replace(self, kinds=(*self.kinds, kind), weights=np.append(self.weights, weights))

    def only(self, neurons: Iterable[int]) -> Mixture:
        model = replace(self, kinds=(), weights=self.weights[self.spans[0]])
        for neuron in neurons:
            model = model.plus(self.kinds[neuron], self.weights[self.spans[neuron + 1]])
        return model

    def add_to(self, net: ng.Network, x: Signals, seen: Signals) -> list[ng.TNetElement]:
        """Wire the model into `net` and return its output sums. The neurons are fed by `seen`."""
        linear, *neurons = (self.weights[span] for span in self.spans)
        with net.group("hidden layer", "layer"):
            hidden = [
                kind.add(net, seen, weights[: -self.outputs], f"h{number}")
                for number, (kind, weights) in enumerate(zip(self.kinds, neurons, strict=True), 1)
            ]
        rows = linear.reshape(self.outputs, -1)
        outer = np.column_stack([rows[:, :-1], *(weights[-self.outputs :] for weights in neurons)])
        with net.group("output layer", "layer"):
            return [
                weighted_sum(net, [*x, *hidden], weights, bias or None, f"W{number}")
                for number, (weights, bias) in enumerate(zip(outer, rows[:, -1], strict=True), 1)
            ]


class Rows(NamedTuple):
    """Standardised examples: the inputs, the inputs as the neurons see them, and the targets."""

    X: Floats
    seen: Floats
    Y: Floats

    def take(self, rows: slice | np.typing.NDArray[np.intp]) -> Rows:
        return Rows(self.X[rows], self.seen[rows], self.Y[rows])

    def blocks(self, size: int) -> Iterator[Rows]:
        return (self.take(slice(start, start + size)) for start in range(0, len(self.X), size))


class Bench:
    """Runs mixtures through one small network per kind, so that growing never traces again.

    A mixture is a sum, so its outputs are its parts' outputs added up, and its Jacobian is their
    Jacobians side by side. Errors and Jacobians have one row per example and output.
    """

    def __init__(self, inputs: int, outputs: int) -> None:
        self.inputs, self.outputs = inputs, outputs
        self._networks: dict[Kind | None, ng.Network] = {}

    def network(self, kind: Kind | None, weights: Floats) -> ng.Network:
        """Return one neuron with its outer synapses, or for None the linear part."""
        net = self._networks.get(kind)
        if net is None:
            net = self._networks[kind] = ng.Network()
            sources: Signals = add_inputs(net, self.inputs)
            if kind is not None:
                sources = [kind.add(net, sources, np.ones(len(kind.roles(self.inputs))), "h")]
            bias = 0.0 if kind is None else None
            add_outputs(net, [net.neuron(sources, bias=bias) for _ in range(self.outputs)])
        net.weights = weights
        return net

    def signal(self, kind: Kind, weights: Floats, seen: Floats) -> Floats:
        """Return a neuron's signal in each row, from its own weights."""
        net = self.network(kind, np.concatenate([weights, np.ones(self.outputs)]))
        return net.predict(seen, check=False)[:, 0]

    def errors(self, model: Mixture, rows: Rows) -> Floats:
        errors = -rows.Y
        for net, X, _ in self._parts(model, rows):
            errors += net.predict(X, check=False)
        return errors.ravel()

    def jacobian(self, model: Mixture, rows: Rows) -> Floats:
        J = np.empty((*rows.Y.shape, len(model.weights)))
        for net, X, span in self._parts(model, rows):
            J[:, :, span] = net.jacobian(X, check=False)
        return J.reshape(rows.Y.size, -1)

    def _parts(self, model: Mixture, rows: Rows) -> Iterator[tuple[ng.Network, Floats, slice]]:
        for kind, span in zip((None, *model.kinds), model.spans, strict=True):
            yield self.network(kind, model.weights[span]), rows.seen if kind else rows.X, span
