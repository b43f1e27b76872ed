"""Learners side by side, each trusted by how it has predicted of late.

No one memory or step size suits every series, so several learn every row. A subclass says who they
are, and how they make one network.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

import netgraph as ng

from ..topologies.pieces import Floats
from .scores import Scores
from .window import Window

KALMAN_WEIGHTS = 600  # A step of that rule costs their number squared, and so does a saved file.


class Ensemble(ABC):
    """Members that learn the same rows, and the `learner` whose network speaks for them all."""

    def __init__(self, learner: ng.OnlineLearner, members: int, memory: int) -> None:
        self.learner, self.network = learner, learner.network
        self._inputs, self._outputs = len(self.network.inputs), len(self.network.outputs)
        self._scores, self._window = Scores(members, self._outputs, memory), Window()

    def learn_one(self, x: Floats, y: Floats) -> Floats:
        """Return the members' prediction for a row, and learn it unless it has a wild value."""
        if not self._window.admits(np.concatenate([x, y]), self.learner.steps + 1):
            return self._guess(x)
        with np.errstate(all="ignore"):
            prediction, predictions = self._teach(x, y)
            self._scores.add(abs(predictions - y))
            self._review()
        return prediction

    def described(self) -> dict[str, Any]:
        return self._members_described() | self._scores.described() | self._window.described()

    def _guess(self, x: Floats) -> Floats:
        """Predict a row that is not learned, and keep it out of the delays."""
        self.publish()
        net, state = self.network, self.network.state
        if not net.delays:
            return np.asarray(net.predict(x[None], check=False)[0])
        prediction, net.state = net.forward(x), state
        return prediction

    def _restore(self, state: dict[str, Any]) -> None:
        self._scores.restore(state)
        self._window.restore(state, self._inputs + self._outputs)

    @abstractmethod
    def publish(self) -> None:
        """Bring the network up to date."""

    @abstractmethod
    def is_stale(self) -> bool:
        """Tell whether someone else has changed the network."""

    @abstractmethod
    def _teach(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        """Learn a row. Return the joint prediction, and each member's, or NaN if it failed."""

    @abstractmethod
    def _review(self) -> None:
        """Act on the scores."""

    @abstractmethod
    def _members_described(self) -> dict[str, Any]: ...


def learn_admitted(learner: ng.OnlineLearner, x: Floats, y: Floats) -> Floats:
    """Learn a row that the window has admitted, which knows more of the scale than a learner."""
    learner.forget_sizes()
    return learner.learn_one(x, y)
