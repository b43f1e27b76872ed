"""A model that learns from raw rows as they come, with nothing to tune."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

import netgraph as ng

from .assembly import require_counts
from .rivals import KALMAN_WEIGHTS, Rival, beginners, numbers, successors
from .scaling import Scaling, in_user_units
from .sigma_pi_direct import Floats, build_direct, default_pairs, draw_hidden

KEY = "stream"  # Of ``network.metadata``.

# All in rows.
_SCORE_MEMORY, _LEVEL_MEMORY = 100, 30
_WARM_UP = (1, 2, 4, 8, 16, 32, 64)  # After each of these, the scaling is measured again.
_WINDOW, _CHECK_EVERY, _TRIAL = 256, 128, 64
_PROBATION = 16  # For so long, a fitted network keeps its lead.


class StreamModel:
    """Predicts each row, then learns from it. Make one with `start` or `resume`.

    No one memory or amount of nonlinearity suits every series, so a few learners run side by side
    on one network, which holds the weights of the one whose recent predictions were best.

    Attributes
    ----------
    network : Network
        The whole model, in the user's units.

    Examples
    --------
    >>> model = StreamModel.start(["x"], ["y"])
    >>> for x in range(100):
    ...     _ = model.learn_one([x % 7], [1000 + 2 * (x % 7)])
    >>> model.network.predict([[3.5]]).round(3)
    array([[1007.]])
    """

    def __init__(self, rivals: list[Rival]) -> None:
        self.network = rivals[0].learner.network
        self._rivals, self._leader = rivals, 0
        self._level = np.zeros(len(self.network.outputs))  # Each output's typical error.
        self._window: deque[Floats] = deque(maxlen=_WINDOW)  # Recent inputs and targets.
        self._misses: deque[Floats] = deque(maxlen=_TRIAL)  # Recent errors, by rival and output.

    @classmethod
    def start(
        cls,
        input_names: Sequence[str],
        output_names: Sequence[str],
        *,
        pairs: int | None = None,
        functions: str = "gauss-tanh",
        forgetting: float | None = None,
        seed: Any = 0,
    ) -> StreamModel:
        """Begin with a Σ-Π network that has direct synapses and knows nothing.

        By default it has 12 pairs, or fewer for many columns, and tries several forgetting factors.
        """
        inputs, outputs = len(input_names), len(output_names)
        pairs = default_pairs(12, KALMAN_WEIGHTS, inputs, outputs) if pairs is None else pairs
        require_counts(inputs=inputs, outputs=outputs, pairs=pairs)
        hidden = draw_hidden(np.random.default_rng(seed), pairs, inputs)
        core = build_direct(hidden, np.zeros((outputs, inputs + pairs + 1)), functions)
        x, y = (Scaling(np.zeros(count), np.ones(count)) for count in (inputs, outputs))
        return cls(beginners(in_user_units(core, x, y, input_names, output_names), forgetting))

    @classmethod
    def resume(
        cls, loaded: ng.Network | ng.OnlineLearner, *, forgetting: float | None = None
    ) -> StreamModel:
        """Go on, in place, from a saved `learner`, from any other learner, or from a network.

        A learner keeps its own settings, so `forgetting` is only for a network.
        """
        if isinstance(loaded, ng.Network):
            return cls(successors(loaded, forgetting))
        state = loaded.network.metadata.get(KEY)
        # If the steps differ, the learner has gone on by itself since, and left its rivals behind.
        if not isinstance(state, dict) or state.get("steps") != loaded.steps:
            return cls([Rival.on(loaded)])
        try:
            model = cls([Rival.rebuilt(loaded, entry) for entry in state["rivals"]])
            model._leader = [rival.learner for rival in model._rivals].index(loaded)
            inputs, outputs = len(model.network.inputs), len(model.network.outputs)
            model._level = abs(numbers(state["level"], (outputs,)))
            model._window.extend(numbers(state["window"], (-1, inputs + outputs)))
            model._misses.extend(numbers(state["misses"], (-1, len(model._rivals), outputs)))
            if len({rival.initial is None for rival in model._rivals}) > 1:
                raise ValueError("some rivals have no initial weights")
        except (LookupError, TypeError, ValueError, OverflowError) as error:
            raise ValueError(f"the stream's state in the model is damaged ({error})") from None
        return model

    @property
    def steps(self) -> int:
        """The number of rows learned."""
        return int(self._rivals[self._leader].learner.steps)

    @property
    def learner(self) -> ng.OnlineLearner:
        """The leading learner, with all that `resume` needs. Ask for it just before ``ng.save``."""
        leader = self._rivals[self._leader]
        leader.take_off()
        self.network.metadata[KEY] = {
            "steps": self.steps,
            "rivals": [rival.described(rival is not leader) for rival in self._rivals],
            "level": self._level.tolist(),
            "window": np.array(self._window).tolist(),
            "misses": np.array(self._misses).tolist(),
        }
        return leader.learner

    def learn_one(self, x: ArrayLike, y: ArrayLike) -> Floats:
        """Learn from one row, and return what was predicted for it before.

        A bad row is an error, and changes nothing.
        """
        leader = self._rivals[self._leader]
        if len(self._rivals) == 1:
            return leader.learner.learn_one(x, y)
        if len(leader.values) != len(self.network.store.values):
            raise ValueError("the network was edited; go on with StreamModel.resume(network)")
        prediction = leader.learner.learn_one(x, y)
        leader.take_off()
        self.network.metadata.pop(KEY, None)  # It is out of date now.
        try:
            with np.errstate(all="ignore"):
                self._follow(np.asarray(x, float), np.asarray(y, float), prediction)
        finally:
            self._rivals[self._leader].put_on()
        return prediction

    def _follow(self, x: Floats, y: Floats, prediction: Floats) -> None:
        """Let the other rivals learn the row that the leader has learned, and choose the next."""
        steps, rivals = self.steps, self._rivals
        predictions = np.full((len(rivals), len(prediction)), 1e300)
        predictions[self._leader] = prediction
        for place, rival in enumerate(rivals):
            if place != self._leader:
                rival.put_on()
                try:
                    predictions[place] = rival.learner.learn_one(x, y)
                except ng.DivergenceError:
                    rival.learner.steps = steps
                rival.take_off()
        self._judge(abs(predictions - y), steps)
        can_restart = rivals[0].initial is not None
        if can_restart:
            self._window.append(np.append(x, y))
            with suppress(ng.DivergenceError):  # The rivals that there are will do.
                if steps in _WARM_UP:
                    self._start_again()
                elif steps % _CHECK_EVERY == 0:
                    self._try_new_scaling()
        if can_restart or steps >= _PROBATION:
            scores = [rival.score for rival in self._rivals]
            self._leader = scores.index(min(scores))

    def _judge(self, misses: Floats, steps: int) -> None:
        """Score one row's errors. They are relative and bounded, so one outlier decides nothing."""
        self._misses.append(misses)
        best, level = misses.min(axis=0), self._level
        unit = np.maximum(level, best / 5 + 1e-300)
        losses = np.minimum(misses / unit, 10.0) ** 2
        for rival, loss in zip(self._rivals, losses.sum(axis=1).tolist(), strict=True):
            rival.score = rival.score * (1 - 1 / _SCORE_MEMORY) + loss
        share = 1 / min(steps, _LEVEL_MEMORY)
        bounded = np.minimum(best, 10 * level, where=level > 0, out=best)
        self._level = np.hypot((1 - share) ** 0.5 * level, share**0.5 * bounded)

    def _start_again(self) -> None:
        """Learn the first few rows afresh, now that more is known of their scale."""
        table, outputs = np.array(self._window), len(self._level)
        rivals, predictions = zip(*(rival.restarted(table) for rival in self._rivals), strict=True)
        self._rivals, self._level = list(rivals), np.zeros(outputs)
        self._misses.clear()
        misses = abs(np.stack(predictions, axis=1) - table[:, None, -outputs:])
        for steps, row in enumerate(misses[len(table) // 2 :], 1):
            self._judge(row, steps)

    def _try_new_scaling(self) -> None:
        """Where the data have left a rival's scale, let a fresh one try for its place.

        The leader is never replaced, so a drift in scale changes nothing in the network.
        """
        table, misses = np.array(self._window), np.array(self._misses)
        now, varies = Scaling.of(table), np.ptp(table, axis=0) > 0
        for place, rival in enumerate(self._rivals):
            mean, spread = rival.scaling()
            grown, moved = now.spread / spread, abs(now.mean - mean) / spread
            is_off = (varies & ((grown > 3) | (grown < 0.1))) | (moved > 4)
            if place != self._leader and is_off.any():
                fresh, predictions = rival.restarted(table)
                errors = (predictions - table[:, -len(self._level) :])[-len(misses) :]
                ratio = np.hypot.reduce(errors) / (np.hypot.reduce(misses[:, place]) + 1e-300)
                if (gain := float(np.mean(ratio**2))) < 0.8:
                    fresh.score, fresh.learner.steps = rival.score * gain, self.steps
                    self._rivals[place] = fresh
