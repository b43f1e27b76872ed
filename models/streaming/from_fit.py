"""Learning on from a fitted network, without losing the fit to a few rows.

A mean of the members' predictions is no network of the user's design, and a mean of their weights
predicts badly. So the member with the largest share takes all.
"""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, Self, final

import numpy as np
from numpy.typing import ArrayLike

import netgraph as ng

from ..topologies.pieces import Floats
from .ensemble import KALMAN_WEIGHTS, Ensemble, learn_admitted
from .saved import numbers

_MEMORY = 100  # Rows of scores. To choose one member takes more evidence than to blend them.
_PROBATION = 16  # Rows, for which the first learner leads: over fewer, luck would choose.
_SLOW, _FAST = 0.999, 0.97  # Forgetting, for a plant that drifts and for one that jumps.
# Ridges: the number of rows for which the fit counts.
_TRUSTED = 300.0  # The careful learner barely moves.
_IGNORED = 1e-6  # The output layer is fitted anew.
_DOUBTED = 1.0  # With a short memory, some ridge must stay to hold the steps down.
_GUIDING = 10.0  # A Kalman filter is right only near the weights where it stands.
_RATE = 0.001  # For a network too large for that filter: a tenth of the usual gradient step.
_SHARE = 0.1  # Of an error, for an output layer with bounds to take away: it averages ten rows.
_DOUBT = 0.1  # With no scaling to go by, the share of itself by which a weight may be wrong.
_DOUBT_RANGE = (1e-10, 1e9)  # Its square must keep within what a ridge may be.


@dataclass
class _Member:
    """A learner, with the weights and the delays' state that it has reached."""

    learner: ng.OnlineLearner
    weights: Floats
    state: Floats

    def put_on(self) -> None:
        net = self.learner.network
        net.store.values[net.weight_slots] = self.weights  # Checking them would outlast a step.
        if len(self.state):
            net.state = self.state

    def take_off(self) -> None:
        net = self.learner.network
        self.weights = net.store.values[net.weight_slots]
        if len(self.state) or net.delays:
            self.state = net.state


@final
class FromFit(Ensemble):
    """Learners take turns on one network, which holds the weights of the best of late."""

    def __init__(self, learners: list[ng.OnlineLearner], leader: int = 0) -> None:
        super().__init__(learners[leader], len(learners), _MEMORY)
        net = self.network
        self._members = [_Member(learner, net.weights, net.state) for learner in learners]
        self._leader = self._members[leader]
        # Until rows come, the network's own numbers stand for their size.
        size = max(map(abs, net.store.as_list()), default=0.0)
        self._window.rows.append(np.full(self._inputs + self._outputs, size))

    @classmethod
    def start(cls, net: ng.Network, forgetting: float | None) -> Self:
        slow, fast = (_SLOW, _FAST) if forgetting is None else (forgetting, forgetting)
        learners = [ng.OnlineLearner(net, "sgd", rate=0, forgetting=slow)]  # The fit as it is.
        # A covariance cannot keep a weight within bounds, so only gradient steps move such a one.
        free = [key for key in net.weight_names if net.parameters[key].bounds == (None, None)]
        only = free if len(free) < len(net.weights) else None
        rls = partial(ng.OnlineLearner, net, rate=0, only=only)
        # Only among standardised signals is a given ridge sure to make a step small, or large.
        with suppress(ValueError):  # There may be no linear output layer.
            if net.is_scaled:
                learners.insert(0, rls(forgetting=slow, ridge=_TRUSTED))
            learners.append(rls(forgetting=slow, ridge=_IGNORED))
            learners.append(rls(forgetting=fast, ridge=_DOUBTED))
        if len(net.weights) <= KALMAN_WEIGHTS:
            for memory in (slow, fast):
                learner = ng.OnlineLearner(
                    net, "kalman", forgetting=memory, ridge=_GUIDING, only=only
                )
                learners.append(learner if net.is_scaled else _in_proportion(learner))
        if len(net.weights) > KALMAN_WEIGHTS or only is not None:
            learners.append(ng.OnlineLearner(net, "sgd", rate=_RATE))
        if only is not None:
            net.weights = net.weights.clip(*net.weight_bounds)
            with suppress(ValueError):
                learners.append(ng.OnlineLearner(net, "widrow-hoff", _RATE, output_step=_SHARE))
        return cls(learners)

    def publish(self) -> None:
        """Do nothing: the network holds the leader's weights at all times."""

    def is_stale(self) -> bool:
        is_alone = len(self._members) == 1  # Then it follows any change by itself.
        return not (is_alone or self.network.weights.tobytes() == self._leader.weights.tobytes())

    @classmethod
    def rebuilt(cls, leader: ng.OnlineLearner, state: dict[str, Any]) -> Self:
        net, entries = leader.network, list(state["rivals"])
        learners = [leader if e is None else ng.OnlineLearner.restore(net, e) for e in entries]
        ensemble = cls(learners, entries.index(None))
        for member, entry in zip(ensemble._members, entries, strict=True):
            if entry is not None:
                member.weights = numbers(entry["weights"], len(member.weights))
                member.state = numbers(entry["state"], len(member.state))
        ensemble._restore(state)
        return ensemble

    def _members_described(self) -> dict[str, Any]:
        """The leader's own state is saved with the learner and the network."""
        self._follow_delays()
        rivals = [
            {"weights": m.weights.tolist(), "state": m.state.tolist(), **m.learner.snapshot()}
            if m is not self._leader
            else None
            for m in self._members
        ]
        return {"rivals": rivals}

    def _teach(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        self._follow_delays()
        prediction = learn_admitted(self.learner, x, y)  # First: if it fails, nobody has learned.
        self._leader.take_off()
        predictions = prediction[None].repeat(len(self._members), 0)
        try:
            for place, member in enumerate(self._members):
                if member is not self._leader:
                    member.put_on()
                    try:
                        predictions[place] = learn_admitted(member.learner, x, y)
                    except ng.DivergenceError:
                        predictions[place], member.learner.steps = np.nan, self.learner.steps
                    member.take_off()
        finally:
            self._leader.put_on()
        return prediction, predictions

    def _review(self) -> None:
        best = self._members[self._scores.best()]
        if best is not self._leader and self.learner.steps >= _PROBATION:
            self._leader, self.learner = best, best.learner
            best.put_on()

    def _follow_delays(self) -> None:
        """If the delays were stepped or reset from outside, have every learner go on from there."""
        if len(self._leader.state) and not np.array_equal(self.network.state, self._leader.state):
            for member in self._members:
                member.state = self.network.state


def _in_proportion(learner: ng.OnlineLearner) -> ng.OnlineLearner:
    """Return a learner that doubts each weight in proportion to itself, whatever its unit."""
    net, snapshot = learner.network, learner.snapshot()

    def doubt(weights: ArrayLike) -> Floats:
        return np.asarray((_DOUBT * np.abs(weights)).clip(*_DOUBT_RANGE) ** 2)

    for covariance in snapshot["covariances"]:
        covariance["diagonal"] = doubt([net.parameters[k].value for k in covariance["weights"]])
    snapshot["ridge"] = 1 / doubt(net.weights).max(initial=1 / _GUIDING)
    return ng.OnlineLearner.restore(net, snapshot)
