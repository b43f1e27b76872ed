"""A growing model as a linear part plus a list of neurons, and its evaluation on the tape."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import netgraph as ng

from ..topologies.pieces import Floats, add_inputs, add_outputs
from .neurons import Kind, Signals, weighted_sum

FOLDS = 5


@dataclass(frozen=True, eq=False)
class Mixture:
    """y = A x + b + Σₖ vₖ fₖ(x), on standardised columns.

    `weights` holds a row of A and its b for each output, then for each neuron its inner weights and
    its v. A weight of exactly zero stands for a synapse that is left out.
    """

    inputs: int
    outputs: int
    kinds: tuple[Kind, ...]
    weights: Floats

    @classmethod
    def zero(cls, inputs: int, outputs: int) -> Mixture:
        return cls(inputs, outputs, (), np.zeros((inputs + 1) * outputs))

    @classmethod
    def of(cls, linear: Floats, kinds: Sequence[Kind], outer: Floats) -> Mixture:
        """Return a model of one output, from A and b and neurons that have no inner weights."""
        return cls(len(linear) - 1, 1, tuple(kinds), np.append(linear, outer))

    @classmethod
    def joined(cls, sources: Sequence[tuple[Mixture, int]]) -> Mixture:
        """Return a model whose outputs are the given outputs of others. Neurons stay shared."""
        kinds: list[Kind] = []
        weights = [model.linear[output] for model, output in sources]
        for model in dict.fromkeys(model for model, _ in sources):
            for kind, inner, outer in model.neurons():
                used = np.array([outer[k] if m is model else 0 for m, k in sources])
                if used.any():
                    kinds.append(kind)
                    weights += [inner, used]
        return cls(model.inputs, len(sources), tuple(kinds), np.concatenate(weights))

    @property
    def linear(self) -> Floats:
        """A row of A and its b for each output."""
        return self.weights[self.spans[0]].reshape(self.outputs, self.inputs + 1)

    @cached_property
    def spans(self) -> list[slice]:
        """Where the linear part, and then each neuron, lies in `weights`."""
        sizes = {kind: self.cost_of(kind) for kind in set(self.kinds)}
        ends = np.cumsum([0, (self.inputs + 1) * self.outputs, *map(sizes.__getitem__, self.kinds)])
        return [slice(*pair) for pair in pairwise(ends.tolist())]

    @property
    def size(self) -> int:
        """The number of weights that are not left out."""
        return int(np.count_nonzero(self.weights))

    @cached_property
    def sizes(self) -> NDArray[np.intp]:
        """The same for each output's own formula."""
        sizes: NDArray[np.intp] = np.count_nonzero(self.linear, axis=1)
        for _, inner, outer in self.neurons():
            sizes[outer != 0] += 1 + np.count_nonzero(inner)
        return sizes

    def cost_of(self, kind: Kind) -> int:
        return len(kind.roles(self.inputs)) + self.outputs

    def neurons(self) -> Iterator[tuple[Kind, Floats, Floats]]:
        """Yield each neuron's kind, inner weights and outer weights."""
        for kind, span in zip(self.kinds, self.spans[1:], strict=True):
            yield kind, self.weights[span][: -self.outputs], self.weights[span][-self.outputs :]

    def at(self, weights: Floats) -> Mixture:
        model = Mixture(self.inputs, self.outputs, self.kinds, weights)
        vars(model)["spans"] = self.spans  # Every trial step would work them out again.
        return model

    def plus(self, kind: Kind, weights: Floats) -> Mixture:
        return replace(self, kinds=(*self.kinds, kind), weights=np.append(self.weights, weights))

    def add_to(self, net: ng.Network, x: Signals, compressed: Signals) -> list[ng.TNetElement]:
        """Wire the model into `net`, and return its output sums."""
        with net.group("hidden layer", "layer"):
            hidden = [
                kind.add(net, compressed if kind.compressed else x, inner, f"h{number}")
                for number, (kind, inner, _) in enumerate(self.neurons(), 1)
            ]
        linear = self.linear
        rows = np.column_stack([linear[:, :-1], *(outer for _, _, outer in self.neurons())])
        with net.group("output layer", "layer"):
            return [
                weighted_sum(net, [*x, *hidden], weights, bias, f"W{number}")
                for number, (weights, bias) in enumerate(zip(rows, linear[:, -1], strict=True), 1)
            ]


class Rows(NamedTuple):
    """Standardised examples.

    Attributes
    ----------
    X, compressed : array
        The inputs, and the same with long tails compressed.
    Y, plain : array
        The targets as they are fitted, and as they were measured. A logarithm makes them differ.
    weights : array
        How much each row counts. Their mean is 1.
    folds : array of int
        Rows of one fold are held out together.
    independent : bool
        Whether a row tells nothing of its neighbours' noise, so that it can be held out alone.
    to_plain : function
        From values of `Y` to those of `plain`.
    noise : array
        For each target, a mean squared error that is known to be within reach.
    """

    X: Floats
    compressed: Floats
    Y: Floats
    plain: Floats
    weights: Floats
    folds: NDArray[np.int64]
    independent: bool = True
    to_plain: Callable[[Floats], Floats] = np.asarray
    noise: Floats | float = np.inf

    @classmethod
    def of(cls, X: Floats, Y: Floats) -> Rows:
        return cls(X, X, Y, Y, np.ones(len(X)), np.arange(len(X)) % FOLDS)

    @property
    def roots(self) -> Floats:
        """A column of the factors by which the errors count."""
        return np.sqrt(self.weights)[:, None]

    def squares(self, errors: Floats) -> Floats:
        """Return each column's weighted mean square, over the rows where it is not NaN."""
        known = ~np.isnan(errors)
        return np.asarray(self.weights @ np.where(known, errors, 0) ** 2 / (self.weights @ known))

    def misses(self, errors: Floats) -> Floats:
        """Return the same for the targets as they were measured."""
        return self.squares(self.to_plain(self.Y + errors) - self.plain)

    def target(self, column: int) -> Rows:
        return self._replace(Y=self.Y[:, [column]], plain=self.Y[:, [column]], to_plain=np.asarray)

    @property
    def widths(self) -> tuple[int, int]:
        """The numbers of inputs and of outputs."""
        return self.X.shape[1], self.Y.shape[1]

    def seen_by(self, kind: Kind | None) -> Floats:
        return self.compressed if getattr(kind, "compressed", False) else self.X

    def take(self, rows: slice | NDArray[Any]) -> Rows:
        return Rows._make([*(column[rows] for column in self[:6]), *self[6:]])

    def sample(self, most: int, random: np.random.Generator) -> Rows:
        """Return about `most` rows, among them the least and the largest of each input."""
        if len(self.X) <= most:
            return self
        ends = np.append(self.X.argmin(axis=0), self.X.argmax(axis=0))
        return self.take(np.union1d(ends, random.choice(len(self.X), most, replace=False)))

    def blocks(self, width: int) -> Iterator[Rows]:
        """Yield runs of rows for which a table with `width` numbers per target stays small."""
        size = max(2_000_000 // (width * self.Y.shape[1]), 1)
        return (self.take(slice(start, start + size)) for start in range(0, len(self.X), size))


class Bench:
    """Runs mixtures through one small network per kind, so that growing never traces again.

    A mixture is a sum, so its outputs are its parts' outputs added up, and its Jacobian is their
    Jacobians side by side.
    """

    def __init__(self, inputs: int, outputs: int) -> None:
        self.inputs, self.outputs = inputs, outputs
        self._ones = np.ones(outputs)
        self._networks: dict[Kind | None, ng.Network] = {}

    def network(self, kind: Kind | None, weights: Floats) -> ng.Network:
        """Return one neuron with its outer synapses, or for None the linear part."""
        net = self._networks.get(kind)
        if net is None:
            net = _lasting_part(kind, self.inputs, self.outputs, threading.get_ident())
            if not all(element.is_built_in() for element in net):  # Its defaults may have changed.
                net = _part(kind, self.inputs, self.outputs)
            self._networks[kind] = net
        net.store.values[net.weight_slots] = weights  # Checking them would outlast a short table.
        return net

    def signal(self, kind: Kind, inner: Floats, rows: Rows) -> Floats:
        """Return a neuron's signal in each row."""
        net = self.network(kind, np.concatenate([inner, self._ones]))
        return net.predict(rows.seen_by(kind), check=False)[:, 0]

    def errors(self, model: Mixture, rows: Rows) -> Floats:
        """Return output minus target, with shape (rows, outputs)."""
        errors = -rows.Y
        for net, X, _ in self._parts(model, rows):
            errors += net.predict(X, check=False)
        return errors

    def jacobian(self, model: Mixture, rows: Rows, scales: Floats) -> Floats:
        """Return the derivatives of the scaled errors, with a line for each row and output."""
        J = np.empty((rows.Y.size, len(model.weights)), order="F")  # Each part is in one piece.
        for net, X, span in self._parts(model, rows):
            J[:, span] = net.jacobian(X, check=False).reshape(len(J), -1)
        J *= scales.reshape(-1, 1)
        return J

    def _parts(self, model: Mixture, rows: Rows) -> Iterator[tuple[ng.Network, Floats, slice]]:
        for kind, span in zip((None, *model.kinds), model.spans, strict=True):
            yield self.network(kind, model.weights[span]), rows.seen_by(kind), span


def _part(kind: Kind | None, inputs: int, outputs: int) -> ng.Network:
    net = ng.Network()
    sources: Signals = add_inputs(net, inputs)
    if kind is not None:
        sources = [kind.add(net, sources, np.ones(len(kind.roles(inputs))), "h")]
    bias = 0.0 if kind is None else None
    add_outputs(net, [net.neuron(sources, bias=bias) for _ in range(outputs)])
    return net


@lru_cache(16)
def _lasting_part(kind: Kind | None, inputs: int, outputs: int, thread: int) -> ng.Network:
    """Spare later runs and folds the tracing. Threads set the weights, so each has its own."""
    return _part(kind, inputs, outputs)
