"""Learners that compete on one network, each with its own values for the parameters."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

import netgraph as ng

from .scaling import Scaling
from .sigma_pi_direct import Floats

KALMAN_WEIGHTS = 600  # A step costs their number squared, and so does the saved file.
_HEAD_START = 10.0  # In rows of typical loss.


@dataclass
class Rival:
    """A learner, with the parameters' values and the delays' state that it has reached.

    `score` is its recent loss. `initial` holds the weights from which it can start again.
    """

    learner: ng.OnlineLearner
    values: Floats
    state: Floats
    score: float = 0.0
    initial: Floats | None = None

    @classmethod
    def on(cls, learner: ng.OnlineLearner, score: float = 0.0) -> Rival:
        """Take the values that the learner's network holds now."""
        return cls(learner, learner.network.store.values.copy(), learner.network.state, score)

    def put_on(self) -> None:
        net = self.learner.network
        net.store.values[:] = self.values
        if len(self.state):
            net.state = self.state

    def take_off(self) -> None:
        net = self.learner.network
        self.values[:] = net.store.values
        if len(self.state):
            self.state = net.state

    def scaling(self) -> Scaling:
        """Return its scaling of the inputs, then the outputs."""
        x_shift, x_factor, y_shift, y_factor = (self.values[s] for s in self._scaling_slots())
        return Scaling(np.append(-x_shift, y_shift), np.append(1 / x_factor, y_factor))

    def restarted(self, table: Floats) -> tuple[Rival, Floats]:
        """Return a new rival that is scaled to `table` and has learned it, and its predictions."""
        old, net = self.learner, self.learner.network
        inputs, (mean, spread) = len(net.inputs), Scaling.of(table)
        scaling = -mean[:inputs], 1 / spread[:inputs], mean[inputs:], spread[inputs:]
        self.put_on()
        net.store.values[_slots(net)] = self.initial
        for slots, values in zip(self._scaling_slots(), scaling, strict=True):
            net.store.values[slots] = values
        learner = old.restarted()
        predictions = learner.learn_many(table[:, :inputs], table[:, inputs:])
        rival = Rival.on(learner)
        rival.initial = self.initial
        return rival, predictions

    def described(self, with_learner: bool) -> dict[str, Any]:
        return {
            "learner": self.learner.snapshot() if with_learner else None,
            "values": self.values[_slots(self.learner.network)].tolist(),
            "state": self.state.tolist(),
            "score": self.score,
            "initial": None if self.initial is None else self.initial.tolist(),
        }

    @classmethod
    def rebuilt(cls, leader: ng.OnlineLearner, entry: dict[str, Any]) -> Rival:
        net, slots = leader.network, _slots(leader.network)
        score = float(numbers(entry["score"], ()))
        if entry["learner"] is None:
            rival = cls.on(leader, score)
        else:
            rival = cls.on(ng.OnlineLearner.restore(net, entry["learner"]), score)
            rival.values[slots] = numbers(entry["values"], (len(slots),))
            rival.state = numbers(entry["state"], (len(net.delays),))
        if entry["initial"] is not None:
            rival.initial = numbers(entry["initial"], (len(slots),))
            sizes = [len(net.inputs)] * 2 + [len(net.outputs)] * 2
            if [*map(len, rival._scaling_slots())] != sizes:
                raise ValueError("the scaling does not match the inputs and the outputs")
        return rival

    def _scaling_slots(self) -> list[list[int]]:
        groups = self.learner.network.groups
        return [
            [
                p.slot
                for e in groups[side].elements
                if type(e) is kind
                for p in e.parameters.values()
            ]
            for side in ("input scaling", "output scaling")
            for kind in (ng.Bias, ng.Synapse)
        ]


def beginners(net: ng.Network, forgetting: float | None) -> list[Rival]:
    """Return the rivals for a Σ-Π network that has learned nothing: two linear, and three whole."""
    layer = net.groups["output layer"].elements
    linear = {
        parameter
        for element in layer
        for parameter in element.parameters.values()
        if not any(isinstance(source, ng.Multiplier) for source in element.Prev)
    }
    only = [key for key, parameter in net.parameters.items() if parameter in linear]
    slopes = [
        element.parameters["weight"].slot
        for element in net.groups["hidden layer"].elements
        if isinstance(element, ng.Synapse)
    ]
    rule = "kalman" if len(net.weights) <= KALMAN_WEIGHTS else "rls"
    rivals = []
    for memory in dict.fromkeys([1.0, 0.98] if forgetting is None else [forgetting]):
        rivals.append(Rival.on(ng.OnlineLearner(net, forgetting=memory, ridge=1e-6, only=only)))
    # The first suits clean, strongly nonlinear data; the others, noisy or changing plants.
    for steepness, ridge, memory in ((1.0, 1.0, 1.0), (0.5, 10.0, 0.998), (0.5, 10.0, 0.97)):
        memory = memory if forgetting is None else forgetting
        rivals.append(Rival.on(ng.OnlineLearner(net, rule, forgetting=memory, ridge=ridge)))
        rivals[-1].values[slopes] *= steepness
    for rival in rivals:
        rival.initial = rival.values[_slots(net)]
    return rivals


def successors(net: ng.Network, forgetting: float | None) -> list[Rival]:
    """Return the rivals for a fitted network. The first, which leads, barely changes it."""
    slow, fast = (0.999, 0.97) if forgetting is None else (forgetting, forgetting)
    careful, bold = [ng.OnlineLearner(net, "sgd", rate=0, forgetting=slow)], []
    with suppress(ValueError):  # There may be no linear output layer.
        # Only among standardised signals is a given ridge sure to make a step small.
        if any(group.kind == "scaling" for group in net.groups.values()):
            careful.insert(0, ng.OnlineLearner(net, rate=0, forgetting=slow, ridge=300))
        bold.append(ng.OnlineLearner(net, rate=0, forgetting=slow, ridge=1e-6))
        bold.append(ng.OnlineLearner(net, rate=0, forgetting=fast, ridge=1))
    if 0 < len(net.weights) <= KALMAN_WEIGHTS:
        bold += (ng.OnlineLearner(net, "kalman", forgetting=f, ridge=10) for f in (slow, fast))
    else:
        bold.append(ng.OnlineLearner(net, "sgd", rate=0.001))
    return [Rival.on(c) for c in careful] + [Rival.on(b, _HEAD_START) for b in bold]


def numbers(data: Any, shape: tuple[int, ...]) -> Floats:
    """Return finite numbers of a given shape from a saved state."""
    array = np.array(data, dtype=float).reshape(shape)
    if not np.isfinite(array).all():
        raise ValueError("a number is missing")
    return array


def _slots(net: ng.Network) -> list[int]:
    return [parameter.slot for parameter in net.parameters.values()]
