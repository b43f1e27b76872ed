"""Learning on from a fitted network, without losing the fit to a few rows."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

import netgraph as ng

from ..topologies.pieces import Floats
from .scores import FAILED, KALMAN_WEIGHTS, Scores, numbers
from .window import Window

_PROBATION = 16  # Rows, for which the first learner keeps its lead whatever happens.
_HANDICAP = 10.0  # The loss with which a bold learner starts.


@dataclass
class _Rival:
    """A learner, with the weights and the delays' state that it has reached."""

    learner: ng.OnlineLearner
    weights: Floats
    state: Floats

    def put_on(self) -> None:
        self.learner.network.weights = self.weights
        if len(self.state):
            self.learner.network.state = self.state

    def take_off(self) -> None:
        self.weights, self.state = self.learner.network.weights, self.learner.network.state


class Succession:
    """Learners take turns on one network, which holds the weights of the best of late.

    Careful ones lead at first. A bold one takes over only once it has predicted better.
    """

    def __init__(self, learners: list[ng.OnlineLearner]) -> None:
        net = self.network = learners[0].network
        self._rivals = [_Rival(learner, net.weights, net.state) for learner in learners]
        self._leader, self._scores = self._rivals[0], Scores(len(learners), len(net.outputs), 100)
        # Until rows come, the network's own numbers stand for their size.
        self._window, size = Window(), max(map(abs, net.store.as_list()), default=0.0)
        self._window.rows.append(np.full(len(net.inputs) + len(net.outputs), size))

    @classmethod
    def start(cls, net: ng.Network, forgetting: float | None) -> Self:
        slow, fast = (0.999, 0.97) if forgetting is None else (forgetting, forgetting)
        careful, bold = [ng.OnlineLearner(net, "sgd", rate=0, forgetting=slow)], []
        # Only among standardised signals is a given ridge sure to make a step small, or large.
        is_scaled = any(group.kind == "scaling" for group in net.groups.values())
        with suppress(ValueError):  # There may be no linear output layer.
            if is_scaled:
                careful.insert(0, ng.OnlineLearner(net, rate=0, forgetting=slow, ridge=300))
            bold.append(ng.OnlineLearner(net, rate=0, forgetting=slow, ridge=1e-6))
            bold.append(ng.OnlineLearner(net, rate=0, forgetting=fast, ridge=1))
        if len(net.weights) <= KALMAN_WEIGHTS:
            for memory in (slow, fast):
                learner = ng.OnlineLearner(net, "kalman", forgetting=memory, ridge=10)
                bold.append(learner if is_scaled else _in_proportion(learner))
        else:
            bold.append(ng.OnlineLearner(net, "sgd", rate=0.001))
        team = cls(careful + bold)
        team._scores.losses[len(careful) :] = _HANDICAP
        return team

    @property
    def learner(self) -> ng.OnlineLearner:
        return self._leader.learner

    def publish(self) -> None:
        """Do nothing: the network holds the leader's weights at all times."""

    def is_stale(self) -> bool:
        """Tell whether someone else has changed the network."""
        return len(self._rivals) > 1 and not np.array_equal(
            self.network.weights, self._leader.weights
        )

    def learn_one(self, x: Floats, y: Floats) -> Floats:
        leader, net = self._leader, self.network
        self._follow_delays()
        if not self._window.admits(np.concatenate([x, y]), leader.learner.steps + 1):
            prediction, net.state = net.forward(x), leader.state
            return prediction
        prediction = leader.learner.learn_one(x, y)
        leader.take_off()
        if len(self._rivals) == 1:
            return prediction
        predictions = np.tile(prediction, (len(self._rivals), 1))
        try:
            for place, rival in enumerate(self._rivals):
                if rival is not leader:
                    rival.put_on()
                    try:
                        predictions[place] = rival.learner.learn_one(x, y)
                    except ng.DivergenceError:
                        predictions[place], rival.learner.steps = FAILED, leader.learner.steps
                    rival.take_off()
            with np.errstate(all="ignore"):
                self._scores.add(abs(predictions - y))
            if leader.learner.steps >= _PROBATION:
                self._leader = self._rivals[self._scores.losses.sum(axis=1).argmin()]
        finally:
            self._leader.put_on()
        return prediction

    def described(self) -> dict[str, Any]:
        """Return the state. The leader's own is saved with the learner and the network."""
        self._follow_delays()
        rivals = [
            {"weights": r.weights.tolist(), "state": r.state.tolist(), **r.learner.snapshot()}
            if r is not self._leader
            else None
            for r in self._rivals
        ]
        window = np.array(self._window.rows).tolist()
        return {"rivals": rivals, "scores": self._scores.described(), "window": window}

    @classmethod
    def rebuilt(cls, leader: ng.OnlineLearner, state: dict[str, Any]) -> Self:
        net, entries = leader.network, state["rivals"]
        team = cls([leader if e is None else ng.OnlineLearner.restore(net, e) for e in entries])
        team._leader = team._rivals[entries.index(None)]
        for rival, entry in zip(team._rivals, entries, strict=True):
            if entry is not None:
                rival.weights = numbers(entry["weights"], len(rival.weights))
                rival.state = numbers(entry["state"], len(rival.state))
        team._scores.restore(state["scores"])
        if "window" in state:
            width = len(team._window.rows.pop())
            team._window.rows.extend(numbers(state["window"], -1, width))
        return team

    def _follow_delays(self) -> None:
        """If the delays were stepped or reset from outside, have every learner go on from there."""
        if len(self._leader.state) and not np.array_equal(self.network.state, self._leader.state):
            for rival in self._rivals:
                rival.state = self.network.state


def _in_proportion(learner: ng.OnlineLearner) -> ng.OnlineLearner:
    """Return a learner that doubts each weight by a tenth of itself, whatever its unit."""
    net, snapshot = learner.network, learner.snapshot()

    def doubt(weights: ArrayLike) -> Floats:
        return np.asarray((0.1 * np.abs(weights)).clip(1e-10, 1e9) ** 2)

    for covariance in snapshot["covariances"]:
        covariance["diagonal"] = doubt([net.parameters[k].value for k in covariance["weights"]])
    snapshot["ridge"] = 1 / doubt(net.weights).max(initial=0.1)
    return ng.OnlineLearner.restore(net, snapshot)
