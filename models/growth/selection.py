"""The models that growth passes through, and how one of them is chosen."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

import netgraph as ng

from ..topologies.pieces import Floats
from .mixture import Bench, Mixture, Rows
from .refit import Fit

SAMPLE = 10_000  # Targets. Growth sees no more, which bounds its time and memory.
_EXACT, _CLOSE = 1e-9, 0.03  # RMS errors, as shares of the target's spread.
_ADAPTING = 1.2  # The price of a degree of freedom, beyond the 2 of cross-validation.
# What a line, and any neurons, must gain over a constant, in units of the noise's variance.
_LINE_MARGIN, _NEURON_MARGIN = 4.0, 10.0


class Stage(NamedTuple):
    """A model, each output's mean squared error on the fitted rows, and its degrees of freedom.

    Attributes
    ----------
    tamed : float
        The mean square with the few largest errors cut down to the next.
    targets : int
        How many numbers were fitted.
    left_out : float
        The mean squared leave-one-out error, where it is known.
    decay, centre : array
        The prior, for going on with the fit.
    """

    model: Mixture
    squares: Floats
    tamed: float
    targets: int
    freedom: float = math.nan
    left_out: float = 0.0
    decay: Floats = np.empty(0)
    centre: Floats = np.empty(0)

    @classmethod
    def reached_by(cls, fit: Fit) -> Stage:
        model = fit.tidied()
        stage = cls.of(model, fit.bench.errors(model, fit.rows), fit.freedom)
        return stage._replace(left_out=fit.left_out(), decay=fit.decay, centre=fit.prior.centre)

    @classmethod
    def of(cls, model: Mixture, errors: Floats, freedom: float = math.nan) -> Stage:
        squares = errors**2
        place = len(squares) - 1 - _odd_rows(len(squares))
        tamed = np.minimum(squares, np.partition(squares, place, axis=0)[place]).sum()
        return cls(model, squares.mean(axis=0), tamed / max(errors.size, 1), errors.size, freedom)

    @property
    def neurons(self) -> int:
        return len(self.model.kinds)

    @property
    def square(self) -> float:
        """The mean squared error over all outputs."""
        return math.fsum(self.squares.tolist()) / max(len(self.squares), 1)

    @property
    def is_exact(self) -> bool:
        """Whether there is no error, though there are too few weights to fit just anything."""
        return bool(np.all(self.squares < _EXACT**2)) and not self.freedom > 0.9 * self.targets

    @property
    def optimism(self) -> float:
        """How many times larger the mean squared error should be on unseen rows.

        This is generalised cross-validation, which holds for a fixed set of signals. Neurons were
        also picked and moved to suit the rows, so they pay a further factor.
        """
        share = self.freedom / max(self.targets, 1)
        if not share < 1:
            return math.nan
        factor = math.exp(_ADAPTING * share * bool(self.neurons)) / (1 - share) ** 2
        # Leaving rows out exposes neurons that memorise outliers. It is erratic, though, and the
        # more so for a close fit, so it counts only where it is far the larger.
        square = self.square if self.neurons else 0.0
        return max(factor, 0.7 * self.left_out / square) if square > _CLOSE**2 else factor

    @property
    def score(self) -> float:
        """The log of the estimated error, plus a margin against luck. Less is better."""
        if math.isnan(optimism := self.optimism):
            return math.inf
        if self.neurons:
            margin = _NEURON_MARGIN / (self.targets - self.freedom / 2)
        else:
            margin = (
                _LINE_MARGIN * bool(self.model.size) + _ADAPTING * self.freedom
            ) / self.targets
        return math.log(max(self.square, _EXACT**2) * optimism) + margin

    def surely_beats(self, other: Stage) -> bool:
        """Whether this is also better with each row left out, and with the odd rows tamed."""
        mine, theirs = (s._replace(squares=np.array([s.tamed]), left_out=0) for s in (self, other))
        return mine.score < theirs.score and self.left_out < math.exp(other.score)


class Limits(NamedTuple):
    """When to stop. `target` is an RMS error in the user's units, and `spread` leads to those.

    `spread` has a number for each varying target, and then a zero for each constant one.
    """

    neurons: int
    weights: int
    iterations: int | None
    target: float | None
    spread: Floats

    def rms(self, stage: Stage) -> float:
        errors = np.zeros(len(self.spread))
        errors[: len(stage.squares)] = np.sqrt(stage.squares)
        return math.hypot(*errors * self.spread) / math.sqrt(len(errors))

    def share(self, members: int) -> Limits:
        return self._replace(neurons=self.neurons // members, weights=self.weights // members)

    def met_by(self, stage: Stage) -> str:
        """Return why growth can end at this stage, or else nothing."""
        if self.target is not None and self.rms(stage) <= self.target:
            return "target reached"
        return "exact fit" if stage.is_exact else ""


class Snapshot(NamedTuple):
    """A search so far. `reason` says why it stopped, should this prove to be the last."""

    latest: Stage
    table: Sequence[Stage]
    chosen: Stage
    progress: float
    reason: str


def _odd_rows(rows: int) -> int:
    return min(3, rows // 10)


def best(stages: Iterable[Stage]) -> Stage:
    return min(stages, key=lambda stage: stage.score)


def constant(rows: Rows) -> Stage:
    model = Mixture.zero(*rows.widths)
    return Stage.of(model, rows.Y, model.outputs)


def least_squares_line(rows: Rows) -> Stage:
    """Return the plain linear fit. It reads the rows in blocks."""
    bench, model = Bench(*rows.widths), constant(rows).model
    net = bench.network(None, model.weights)
    values, vectors = np.linalg.eigh(ng.normal_equations(net, rows.X, rows.Y)[0])
    seen = values > 1e-13 * values[-1]
    values, vectors = values[seen], vectors[:, seen]
    for _ in range(3):  # Later passes win back the digits that JᵀJ lost.
        net.weights = net.weights - vectors @ (net.gradient(rows.X, rows.Y)[1] @ vectors / values)
    model = model.at(np.where(abs(net.weights) < 1e-12, 0.0, net.weights))
    # Two points are taken at their word, though any two lie on a line.
    freedom = len(values) if len(rows.X) > 2 else model.outputs
    return Stage.of(model, bench.errors(model, rows), freedom)


def line(rows: Rows) -> Stage:
    """Return the plain linear fit, or one with weight decay where that is clearly better."""
    plain, bench = least_squares_line(rows), Bench(*rows.widths)
    # Odd rows tilt the line. Neurons could absorb them, so the line may do without them too.
    order = np.argsort(np.sum(bench.errors(plain.model, rows) ** 2, axis=1))
    steady = least_squares_line(rows.take(order[: len(order) - _odd_rows(len(order))])).model
    plain = plain._replace(tamed=Stage.of(steady, bench.errors(steady, rows)).tamed)
    if plain.targets > min(100 * plain.freedom, SAMPLE):  # With so many rows, decay changes little.
        return plain
    decayed = Stage.reached_by(Fit.linear(rows))
    return decayed if decayed.score < plain.score - 0.03 else plain
