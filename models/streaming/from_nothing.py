"""Learning a Σ-Π network from nothing, row by row, on raw columns.

The network is cut into members: two that are linear, and three with a third of the pairs each. A
weighted mean of such members is again a Σ-Π network.

The scaling is measured after rows 1, 2, 4, …, 64, and those rows are learned again each time, both
without outliers. Then it is fixed, so that a drift in scale does not alter what was learned.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self, final

import numpy as np

import netgraph as ng

from ..topologies.pieces import Floats
from ..topologies.scaling import Scaling, in_user_units
from ..topologies.sigma_pi_direct import build_direct, default_pairs
from .ensemble import KALMAN_WEIGHTS, Ensemble, learn_admitted
from .saved import numbers
from .scores import Scores
from .window import TOO_LARGE

# Steepness of the first weights, ridge and forgetting. The first member suits clean and strongly
# nonlinear data, the second noisy data, and the third a plant that changes.
_NONLINEAR = ((1.0, 1.0, 1.0), (0.5, 10.0, 0.998), (0.5, 10.0, 0.97))
_LINEAR = ((1e-6, 1.0), (1e-6, 0.98))  # Ridge and forgetting: for a steady plant, and a changing.
_PAIRS = 10  # For each nonlinear member. The cost of a row grows with their square.
_MEMORY = 40  # Rows of scores: enough to tell skill from luck, and few enough to follow a change.
_GENTLE = 100.0  # The ridge of the learner in a file, in case it is used apart from the members.

# After each of these rows, the scaling is measured again. Doubling keeps the replays cheap.
_WARM_UP = (1, 2, 4, 8, 16, 32, 64)
_CHECK_EVERY = 128  # Rows: half the window, so that a new scale fills much of it.
# The data have left a member's scale if, in its spreads, theirs is so wide that the pairs
# saturate, or so narrow that they look straight, or if their mean is where it saw no rows.
_WIDE, _NARROW, _MOVED = 3.0, 0.1, 4.0
_CLEARLY_BETTER = 0.8  # A ratio of squared errors that luck seldom gives.


def usual_pairs(inputs: int, outputs: int) -> int:
    return len(_NONLINEAR) * default_pairs(_PAIRS, KALMAN_WEIGHTS, inputs, outputs)


@dataclass
class _Member:
    """A learner of standardised columns, the hidden weights that it began with, and its scaling."""

    learner: ng.OnlineLearner
    hidden: Floats
    scaling: Scaling


@final
class FromNothing(Ensemble):
    """The members, and the one network in the user's units that is their weighted mean."""

    def __init__(self, learner: ng.OnlineLearner, members: list[_Member], functions: str) -> None:
        super().__init__(learner, len(members), _MEMORY)
        self._members, self._functions = members, functions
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
        return cls(ng.OnlineLearner(whole, rate=0, ridge=_GENTLE), members, functions)

    def is_stale(self) -> bool:
        return not np.array_equal(self.network.weights, self._published)

    def publish(self) -> None:
        """Write the members' weighted mean into the network, in the best member's scaling."""
        inputs, shares = self._inputs, self._scores.shares()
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

    def _members_described(self) -> dict[str, Any]:
        members = [
            {
                "hidden": member.hidden.tolist(),
                "scaling": np.array(member.scaling).tolist(),
                "weights": member.learner.network.weights.tolist(),
                **member.learner.snapshot(),
            }
            for member in self._members
        ]
        return {"functions": self._functions, "members": members}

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
        ensemble = cls(learner, members, state["functions"])
        ensemble._restore(state)
        ensemble.publish()
        return ensemble

    def _teach(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        row, inputs, shares = np.concatenate([x, y]), self._inputs, self._scores.shares()
        predictions = np.full(shares.shape, np.nan)
        for place, member in enumerate(self._members):
            (mean, spread), seen = member.scaling, member.scaling.standardise(row)
            with suppress(ValueError):  # A row may be too far out for one member's scale.
                predicted = learn_admitted(member.learner, seen[:inputs], seen[inputs:])
                predictions[place] = mean[inputs:] + spread[inputs:] * predicted
        self.learner.steps += 1
        is_sound = abs(predictions) < TOO_LARGE
        return (shares * predictions).sum(axis=0, where=is_sound), predictions

    def _review(self) -> None:
        steps, window = self.learner.steps, self._window
        have_failed = (self._scores.misses[-1] >= TOO_LARGE).all()
        with suppress(ValueError):  # Then the members that there are will do.
            if have_failed or steps in _WARM_UP:
                self._start_again(window.usual_rows())
            elif steps < _WARM_UP[-1]:
                table = window.usual_rows()
                if not np.array_equal(table[-1], window.rows[-1]):  # An outlier: unlearn it.
                    self._start_again(table)
            elif steps % _CHECK_EVERY == 0:
                self._try_new_scaling(window.usual_rows())

    def _replay(self, member: _Member, table: Floats, scaling: Scaling) -> tuple[_Member, Floats]:
        """Return a new member that has learned `table`, and its errors. The network is reused."""
        net, inputs, seen = member.learner.network, self._inputs, scaling.standardise(table)
        net.weights = np.pad(member.hidden.ravel(), (0, len(net.weights) - member.hidden.size))
        learner = member.learner.restarted()
        errors = learner.learn_many(seen[:, :inputs], seen[:, inputs:]) - seen[:, inputs:]
        return _Member(learner, member.hidden, scaling), abs(errors) * scaling.spread[inputs:]

    def _start_again(self, table: Floats) -> None:
        """Have every member learn the rows afresh. The later half, once they can, is scored."""
        scaling = Scaling.of(table)
        members, misses = zip(
            *(self._replay(m, table, scaling) for m in self._members), strict=True
        )
        self._members, self._scores = list(members), Scores(len(members), self._outputs, _MEMORY)
        for row in np.stack(misses, axis=1)[len(table) // 2 :]:
            self._scores.add(row)

    def _try_new_scaling(self, table: Floats) -> None:
        """Where the data have left a member's scale, let a fresh one try for its place.

        It must predict clearly better, and the best member is never replaced.
        """
        misses, losses, best = self._scores.misses, self._scores.losses, self._scores.best()
        now, varies = Scaling.of(table), np.ptp(table, axis=0) > 0
        for place, member in enumerate(self._members):
            (mean, spread), net = member.scaling, member.learner.network
            grown, moved = now.spread / spread, abs(now.mean - mean) / spread
            is_off = (varies & ((grown > _WIDE) | (grown < _NARROW))) | (moved > _MOVED)
            if place != best and is_off.any():
                weights = net.weights
                try:
                    fresh, errors = self._replay(member, table, now)
                    before = np.hypot.reduce(misses[:, place]) + 1 / TOO_LARGE
                    ratio = (np.hypot.reduce(errors[-len(misses) :]) / before) ** 2
                    if ratio.mean() < _CLEARLY_BETTER:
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
