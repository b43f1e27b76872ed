"""A bump on each row, with shared widths set by the evidence: a Gaussian process's mean.

See Rasmussen and Williams, Gaussian Processes for Machine Learning, chapter 5.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import lapack
from scipy.optimize import minimize
from scipy.spatial.distance import cdist

import netgraph as ng

from ..growth.mixture import Mixture, Rows
from ..growth.neurons import Signals, fixed
from ..growth.stages import Stage
from ..topologies.pieces import Floats

_TIP = 1e-30  # Under the square root, so that a bump has a derivative at its centre.
_NOISE_RANGE = (1e-13, 1e3)  # As a share of the bumps' variance. With less, rounding takes over.
_SLOPE_RANGE = (1e-4, 1e3)  # Reciprocal widths, for standardised inputs.
_SLOPE_DOUBT = 2.0  # The prior's standard deviation for their logarithms, about their mean.
_ROWS_A_WIDTH = 30  # With fewer, some of the inputs will suit the held-out rows by chance.
_STEPS, _SETTLED = 40, 1e-4  # For the optimiser; the second is a relative gain.


@dataclass(frozen=True)
class RowBump:
    """exp(−s), or if `rough` Matérn's (1 + √s + s/3)·exp(−√s), where s = Σᵢ (qᵢxᵢ − cᵢ)².

    The bumps of one target share the signals qᵢxᵢ. Only their outer weights are trainable.
    """

    slopes: tuple[float, ...]
    centre: tuple[float, ...]
    rough: bool
    compressed: bool

    def roles(self, inputs: int) -> list[int]:
        return []

    def add(self, net: ng.Network, x: Signals, weights: Floats, name: str) -> ng.TNetElement:
        scaled = [_scaled(net, source, q) for source, q in zip(x, self.slopes, strict=True)]

        def add(
            part: str, kind: type[ng.TNetElement], value: float | None, *sources: ng.TNetElement
        ) -> ng.TNetElement:
            settings = [] if value is None else [fixed(value)]
            return net.add(kind(*settings, name=f"{name}.{part}"), *sources)

        with net.group(name, "neuron"):
            squares = []
            for i, (source, at) in enumerate(zip(scaled, self.centre, strict=True), 1):
                gap = add(f"gap{i}", ng.Summator, None, source, add(f"c{i}", ng.Bias, -at))
                squares.append(net.add(ng.Power(2, name=f"{name}.square{i}"), gap))
            if not self.rough:
                total = add("sum", ng.Summator, None, *squares)
                return add("f", ng.Exp, None, add("minus", ng.Synapse, -1, total))
            total = add("sum", ng.Summator, None, *squares, add("tip", ng.Bias, _TIP))
            root = net.add(ng.Power(0.5, name=f"{name}.root"), total)
            parts = add("one", ng.Bias, 1), root, add("third", ng.Synapse, 1 / 3, total)
            fall = add("exp", ng.Exp, None, add("minus", ng.Synapse, -1, root))
            return add("f", ng.Multiplier, None, add("rise", ng.Summator, None, *parts), fall)


def _scaled(net: ng.Network, source: ng.TNetElement, slope: float) -> ng.TNetElement:
    """Return the synapse that an earlier bump made for this input and slope, or a new one."""
    for other in source.Next:
        if isinstance(other, ng.Synapse) and other.parameters["weight"].value == slope:
            return other
    return net.add(ng.Synapse(fixed(slope), name=net.free_name("q")), source)


@dataclass(frozen=True)
class Process:
    """A Gaussian process for one target. `logs` holds those of each slope, then of the noise."""

    rows: Rows
    rough: bool
    compressed: bool
    logs: Floats

    @classmethod
    def fitted(cls, rows: Rows, rough: bool, compressed: bool) -> Process:
        """Start from bumps about as wide as the data, and a tenth of the variance as noise."""
        inputs, noise = rows.widths[0], 0.1 * np.median(rows.weights)
        start = np.log([*[(2 if rough else 0.7) / math.sqrt(inputs)] * inputs, noise])
        return cls(rows, rough, compressed, start).tuned()

    def tuned(self, keep_noise: bool = False) -> Process:
        """Return the process with the most evidence that can be reached from this one."""
        usual = np.median(self.rows.weights) * np.array(_NOISE_RANGE)
        noise_range = np.exp(self.logs[[-1, -1]]) if keep_noise else usual
        # Bumps that miss the next level are spikes, and no gradient would lead back from there.
        steps = (np.diff(np.unique(x)) for x in self._inputs(self.rows).T)
        nearness = np.array([1 / step.min() if len(step) else np.inf for step in steps])
        most = np.clip((4 if self.rough else 2) * nearness, *_SLOPE_RANGE)
        result = minimize(
            lambda logs: replace(self, logs=logs).cost,
            self.logs,
            jac=True,
            method="L-BFGS-B",
            bounds=np.log(np.vstack([[(_SLOPE_RANGE[0], q) for q in most], noise_range])),
            options={"maxfun": _STEPS, "ftol": _SETTLED},
        )
        return replace(self, logs=result.x)

    def _inputs(self, rows: Rows) -> Floats:
        return rows.compressed if self.compressed else rows.X

    def places(self, rows: Rows) -> Floats:
        """Return the inputs in units of the widths."""
        return np.asarray(self._inputs(rows) * np.exp(self.logs[:-1]))

    def _bumps(self, rows: Rows) -> tuple[Floats, Floats]:
        """Return each bump's signal in each of `rows`, and minus its derivative by s."""
        s = cdist(self.places(rows), self.places(self.rows), "sqeuclidean")
        root = np.sqrt(s) if self.rough else s
        fall = np.exp(-root.clip(max=100))  # Subnormal numbers are slow.
        return ((1 + root + s / 3) * fall, (1 + root) * fall / 6) if self.rough else (fall, fall)

    @cached_property
    def _solution(self) -> tuple[Floats, Floats, Floats, float]:
        """The inverse covariance, the outer weights, the bumps' slopes, and ½ ln det."""
        signals, falls = self._bumps(self.rows)
        covariance = signals + 1  # The 1 is for the constant.
        covariance.flat[:: len(signals) + 1] += math.exp(self.logs[-1]) / self.rows.weights
        factor, failed = lapack.dpotrf(covariance, lower=True)
        if failed:
            return np.eye(len(signals)), self.rows.Y[:, 0], falls, math.inf
        outer = lapack.dpotrs(factor, self.rows.Y[:, 0], lower=True)[0]
        half = lapack.dpotri(factor, lower=True)[0]
        return half + np.tril(half, -1).T, outer, falls, float(np.log(factor.diagonal()).sum())

    @property
    def variance(self) -> float:
        """That of the bumps' sum before any row is seen, at its likeliest."""
        return max(float(self.rows.Y[:, 0] @ self._solution[1]) / len(self.rows.X), _TIP)

    @property
    def noise(self) -> float:
        """The variance of a measurement of weight 1 about the truth."""
        return self.variance * math.exp(self.logs[-1])

    @property
    def cost(self) -> tuple[float, Floats]:
        """Minus the logarithm of the evidence and the prior, and its gradient by `logs`."""
        inverse, outer, falls, volume = self._solution
        if math.isinf(volume):  # Too little noise for the arithmetic: send the optimiser back.
            return 1e3 * len(outer), np.append(0 * self.logs[:-1], -1.0)
        pull, places = inverse - np.outer(outer, outer / self.variance), self.places(self.rows)
        by_noise = math.exp(self.logs[-1]) * np.sum(pull.diagonal() / self.rows.weights) / 2
        pull *= falls
        by_slopes = 2 * np.sum(
            places * (pull @ places - pull.sum(axis=1)[:, None] * places), axis=0
        )
        odd = (self.logs[:-1] - self.logs[:-1].mean()) / _SLOPE_DOUBT
        cost = len(outer) * math.log(self.variance) / 2 + volume + odd @ odd / 2
        return cost, np.append(by_slopes + odd / _SLOPE_DOUBT, by_noise)

    def predict(self, rows: Rows) -> tuple[Floats, Floats]:
        """Return the mean at other rows, and the variance of a measurement there."""
        inverse, outer, *_ = self._solution
        means, doubts = [], []
        for block in rows.blocks(
            10 * len(outer)
        ):  # Several tables of that width are alive at once.
            signals = self._bumps(block)[0] + 1
            means.append(signals @ outer)
            doubts.append(2 - np.einsum("ij,ij->i", signals @ inverse, signals))
        doubt = np.concatenate(doubts).clip(min=0) + math.exp(self.logs[-1]) / rows.weights
        return np.concatenate(means), self.variance * doubt

    def left_out(self) -> tuple[Floats, Floats]:
        """Return the same for each of its own rows, as the others predict it."""
        inverse, outer, *_ = self._solution
        return self.rows.Y[:, 0] - outer / inverse.diagonal(), self.variance / inverse.diagonal()

    def _unseen(self, held: NDArray[np.bool_], afresh: bool) -> Floats:
        """Return the errors on a fold, with the widths tuned without it if `afresh`."""
        process, logs = self, self.logs
        if afresh and not held.all():  # From equal widths, to forget which inputs seemed to matter.
            even = np.append(0 * logs[:-1] + np.log(np.mean(np.exp(2 * logs[:-1]))) / 2, logs[-1])
            twin = replace(self, rows=self.rows.take(~held), logs=even)
            process = replace(self, logs=twin.tuned(keep_noise=True).logs)
        inverse, outer, *_ = process._solution
        if self.rows.independent:
            return np.asarray(-outer[held] / inverse.diagonal()[held])
        return np.asarray(-np.linalg.lstsq(inverse[held][:, held], outer[held])[0])

    def stage(self) -> Stage:
        outer, rows = self._solution[1], self.rows
        unseen, afresh = np.empty(len(outer)), len(outer) < _ROWS_A_WIDTH * (rows.widths[0] - 1)
        for fold in np.unique(rows.folds):
            unseen[rows.folds == fold] = self._unseen(rows.folds == fold, afresh)
        errors = (self._bumps(rows)[0] + 1) @ outer - rows.Y[:, 0]
        slopes = tuple(np.exp(self.logs[:-1]).tolist())
        centres = self.places(rows).tolist()
        kinds = [RowBump(slopes, tuple(at), self.rough, self.compressed) for at in centres]
        model = Mixture.of(np.append(np.zeros(len(slopes)), outer.sum()), kinds, outer)
        choices = 3 if afresh else len(self.logs)  # Noise, kind and scale still saw every row.
        return Stage.of("bumps", model, rows, errors[:, None], unseen[:, None], choices)


def bumps(rows: Rows) -> Stage:
    """Fit smooth and rough bumps to one target, and keep those with more evidence."""
    scales = [False] if np.array_equal(rows.X, rows.compressed) else [False, True]
    rough = min((Process.fitted(rows, True, c) for c in scales), key=lambda p: p.cost[0])
    # The evidence for smooth bumps has several peaks, so start both afresh and from the rough ones.
    near = rough.logs - np.append(np.full(rows.widths[0], math.log(2)), 0)
    smooth = replace(rough, rough=False, logs=near).tuned()
    fresh = Process.fitted(rows, False, rough.compressed)
    return min(fresh, smooth, rough, key=lambda process: process.cost[0]).stage()
