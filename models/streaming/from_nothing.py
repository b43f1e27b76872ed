"""Learning a Σ-Π network from nothing, row by row, on raw columns.

No one memory or amount of nonlinearity suits every series. So the network is cut into members,
which learn side by side: two that are linear, and three with a third of the pairs each. A weighted
mean of such members is again a Σ-Π network, and each one's share follows its recent predictions.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

import netgraph as ng

from ..topologies.pieces import Floats
from ..topologies.scaling import Scaling, in_user_units
from ..topologies.sigma_pi_direct import build_direct
from .scores import FAILED, KALMAN_WEIGHTS, Scores, numbers
from .window import Window

# Steepness of the first weights, ridge and forgetting. The first member suits clean and strongly
# nonlinear data, the second noisy data, and the third a plant that changes.
_NONLINEAR = ((1.0, 1.0, 1.0), (0.5, 10.0, 0.998), (0.5, 10.0, 0.97))
_LINEAR = ((1e-6, 1.0), (1e-6, 0.98))  # Ridge and forgetting.
_CAUTION = 20.0  # The loss that divides a member's share by e.
_OUTCLASSED = np.log(5)  # With five times another's errors, a member has no share.

# All in rows.
_MEMORY = 30
_WARM_UP = (1, 2, 4, 8, 16, 32, 64)  # After each of these, the scaling is measured again.
_CHECK_EVERY, _TRIAL = 128, 64


@dataclass
class _Member:
    """A learner of standardised columns, the hidden weights that it began with, and its scaling."""

    learner: ng.OnlineLearner
    hidden: Floats
    scaling: Scaling


class Committee:
    """The members, and the one network in the user's units that is their weighted mean."""

    def __init__(self, learner: ng.OnlineLearner, members: list[_Member], functions: str) -> None:
        self.learner, self.network = learner, learner.network
        self._members, self._functions = members, functions
        self._inputs, self._outputs = len(self.network.inputs), len(self.network.outputs)
        self._scores = Scores(len(members), self._outputs, _MEMORY)
        self._window = Window()
        self._misses: deque[Floats] = deque(maxlen=_TRIAL)  # Recent errors, by member and output.
        self._published, self._shown = self.network.weights, None  # Weights and scaling.

    @classmethod
    def start(
        cls,
        inputs: Sequence[str],
        outputs: Sequence[str],
        hidden: Floats,
        functions: str,
        forgetting: float | None,
    ) -> Self:
        def untrained(hidden: Floats) -> ng.Network:
            outer = np.zeros((len(outputs), len(inputs) + len(hidden) + 1))
            return build_direct(hidden, outer, functions)

        members, scaling = [], _unit_scaling(len(inputs) + len(outputs))
        for ridge, memory in _LINEAR:
            memory = memory if forgetting is None else forgetting
            learner = ng.OnlineLearner(untrained(hidden[:0]), forgetting=memory, ridge=ridge)
            members.append(_Member(learner, hidden[:0], scaling))
        parts = np.array_split(hidden, min(len(_NONLINEAR), len(hidden)))
        for part, (steepness, ridge, memory) in zip(parts, _NONLINEAR, strict=False):
            part[:, :, :-1] *= steepness
            net, memory = untrained(part), memory if forgetting is None else forgetting
            rule = "kalman" if len(net.weights) <= KALMAN_WEIGHTS else "rls"
            learner = ng.OnlineLearner(net, rule, forgetting=memory, ridge=ridge)
            members.append(_Member(learner, part, scaling))
        x, y = _unit_scaling(len(inputs)), _unit_scaling(len(outputs))
        whole = in_user_units(untrained(hidden), x, y, inputs, outputs)
        # This learner is what a file holds. Used apart from the members, it goes on gently.
        return cls(ng.OnlineLearner(whole, rate=0, ridge=100), members, functions)

    def is_stale(self) -> bool:
        """Tell whether someone else has changed the network."""
        return not np.array_equal(self.network.weights, self._published)

    def learn_one(self, x: Floats, y: Floats) -> Floats:
        row, inputs = np.concatenate([x, y]), self._inputs
        shares, steps = self._shares(), self.learner.steps + 1
        if not self._window.admits(row, steps):
            self.publish()
            return np.asarray(self.network.predict(row[None, :inputs], check=False)[0])
        predictions = np.full(shares.shape, FAILED)
        with np.errstate(all="ignore"):
            for place, member in enumerate(self._members):
                (mean, spread), seen = member.scaling, member.scaling.standardise(row)
                with suppress(ValueError):  # A row may be too far out for one member's scale.
                    predicted = member.learner.learn_one(seen[:inputs], seen[inputs:])
                    predictions[place] = mean[inputs:] + spread[inputs:] * predicted
            is_sound = abs(predictions) < FAILED
            self.learner.steps = steps
            self._judge(abs(predictions - row[inputs:]))
            with suppress(ValueError):  # Then the members that there are will do.
                if steps in _WARM_UP or not is_sound.any():
                    self._start_again()
                elif steps % _CHECK_EVERY == 0:
                    self._try_new_scaling()
        return np.asarray((shares * predictions).sum(axis=0, where=is_sound))

    def publish(self) -> None:
        """Write the members' weighted mean into the network, in the best member's scaling."""
        inputs, shares = self._inputs, self._shares()
        shown = self._members[shares.sum(axis=1).argmax()].scaling
        hidden, outer, linear = [], [], np.zeros((self._outputs, inputs + 1))
        for member, share in zip(self._members, shares[:, :, None], strict=True):
            weights, size = member.learner.network.weights, member.hidden.size
            sums, layer = weights[:size].reshape(-1, inputs + 1), weights[size:]
            layer = layer.reshape(self._outputs, -1)  # Direct weights, the pairs', and the bias.
            direct, of_pairs = np.hstack([layer[:, :inputs], layer[:, -1:]]), layer[:, inputs:-1]
            if member.scaling is not shown:
                stretch = shown.spread / member.scaling.spread
                shift = (shown.mean - member.scaling.mean) / member.scaling.spread
                sums, direct = (_moved(w, stretch[:inputs], shift[:inputs]) for w in (sums, direct))
                direct[:, -1] -= shift[inputs:]
                share = share / stretch[inputs:, None]
            hidden.append(sums.ravel())
            outer.append(share * of_pairs)
            linear += share * direct
        layer = np.hstack([linear[:, :-1], *outer, linear[:, -1:]])
        self.network.weights = self._published = np.concatenate([*hidden, layer.ravel()])
        if shown is not self._shown:
            _set_scaling(self.network, shown)
            self._shown = shown

    def described(self) -> dict[str, Any]:
        members = [
            {
                "hidden": member.hidden.tolist(),
                "scaling": np.array(member.scaling).tolist(),
                "weights": member.learner.network.weights.tolist(),
                **member.learner.snapshot(),
            }
            for member in self._members
        ]
        return {
            "functions": self._functions,
            "members": members,
            "scores": self._scores.described(),
            "window": np.array(self._window.rows).tolist(),
            "misses": np.array(self._misses).tolist(),
        }

    @classmethod
    def rebuilt(cls, learner: ng.OnlineLearner, state: dict[str, Any]) -> Self:
        inputs, outputs = len(learner.network.inputs), len(learner.network.outputs)
        members, scalings = [], dict[bytes, Scaling]()
        for entry in state["members"]:
            hidden = numbers(entry["hidden"], -1, 2, inputs + 1)
            net = build_direct(
                hidden, np.zeros((outputs, inputs + len(hidden) + 1)), state["functions"]
            )
            net.weights = entry["weights"]
            pair = numbers(entry["scaling"], 2, inputs + outputs)
            if (pair[1] <= 0).any():
                raise ValueError("a spread is not positive")
            scaling = scalings.setdefault(pair.tobytes(), Scaling(*pair))
            members.append(_Member(ng.OnlineLearner.restore(net, entry), hidden, scaling))
        team = cls(learner, members, state["functions"])
        team._scores.restore(state["scores"])
        team._window.rows.extend(numbers(state["window"], -1, inputs + outputs))
        team._misses.extend(numbers(state["misses"], -1, len(members), outputs))
        team.publish()
        return team

    def _shares(self) -> Floats:
        behind = self._scores.behind
        losses = np.where(behind > behind.min(axis=0) + _OUTCLASSED, np.inf, self._scores.losses)
        shares = np.exp((losses.min(axis=0) - losses) / _CAUTION)
        shares[shares < 0.01] = 0  # However small its share, a member far astray would do harm.
        return np.asarray(shares / shares.sum(axis=0))

    def _judge(self, misses: Floats) -> None:
        self._misses.append(np.fmin(misses, FAILED))
        self._scores.add(self._misses[-1])

    def _replay(self, member: _Member, table: Floats, scaling: Scaling) -> tuple[_Member, Floats]:
        """Return a new member that has learned `table`, and its errors. The network is reused."""
        net, inputs, seen = member.learner.network, self._inputs, scaling.standardise(table)
        net.weights = np.pad(member.hidden.ravel(), (0, len(net.weights) - member.hidden.size))
        learner = member.learner.restarted()
        errors = learner.learn_many(seen[:, :inputs], seen[:, inputs:]) - seen[:, inputs:]
        return _Member(learner, member.hidden, scaling), abs(errors) * scaling.spread[inputs:]

    def _start_again(self) -> None:
        """Learn the recent rows afresh: more is known of their scale, or every member failed."""
        table = self._window.tame_rows()
        scaling = Scaling.of(table)
        members, misses = zip(
            *(self._replay(m, table, scaling) for m in self._members), strict=True
        )
        self._members, self._scores = list(members), Scores(len(members), self._outputs, _MEMORY)
        self._misses.clear()
        for row in np.stack(misses, axis=1)[len(table) // 2 :]:
            self._judge(row)

    def _try_new_scaling(self) -> None:
        """Where the data have left a member's scale, let a fresh one try for its place.

        It must predict clearly better, and the best member is never replaced.
        """
        table, misses, losses = (
            self._window.tame_rows(),
            np.array(self._misses),
            self._scores.losses,
        )
        now, varies = Scaling.of(table), np.ptp(table, axis=0) > 0
        best = losses.sum(axis=1).argmin()
        for place, member in enumerate(self._members):
            (mean, spread), net = member.scaling, member.learner.network
            grown, moved = now.spread / spread, abs(now.mean - mean) / spread
            is_off = (varies & ((grown > 3) | (grown < 0.1))) | (moved > 4)
            if place != best and is_off.any():
                weights = net.weights
                try:
                    fresh, errors = self._replay(member, table, now)
                    before = np.hypot.reduce(misses[:, place]) + 1e-300
                    ratio = (np.hypot.reduce(errors[-len(misses) :]) / before) ** 2
                    if ratio.mean() < 0.8:
                        self._members[place], weights = fresh, net.weights
                        losses[place] = np.maximum(losses[place] * ratio, losses[best])
                finally:
                    net.weights = weights


def _unit_scaling(columns: int) -> Scaling:
    return Scaling(np.zeros(columns), np.ones(columns))


def _moved(sums: Floats, stretch: Floats, shift: Floats) -> Floats:
    """Given the weights of sums over ``stretch * u + shift``, biases last, return those over u."""
    return np.column_stack([sums[:, :-1] * stretch, sums[:, -1] + sums[:, :-1] @ shift])


def _set_scaling(net: ng.Network, scaling: Scaling) -> None:
    inputs, (mean, spread) = len(net.inputs), scaling
    for side, shifts, factors in (
        ("input scaling", -mean[:inputs], 1 / spread[:inputs]),
        ("output scaling", mean[inputs:], spread[inputs:]),
    ):
        for kind, role, values in ((ng.Bias, "value", shifts), (ng.Synapse, "weight", factors)):
            elements = [e for e in net.groups[side].elements if isinstance(e, kind)]
            for element, value in zip(elements, values, strict=True):
                element.parameters[role].value = value
