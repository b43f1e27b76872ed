"""One run of growth: add the neurons that promise most, refit everything, and repeat."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

import numpy as np

from ..topologies.pieces import Floats
from .mixture import Mixture, Rows
from .neurons import Growable
from .refit import Fit
from .stages import Limits, Stage

_PATIENCE = 3  # Rounds.
_GAIN, _SETBACK = 0.005, 0.02  # Changes of a stage's promise: a quarter and one percent of RMS.
_FULL = 0.96  # Past this share of the weights, too little room is left to repay a refit.
_CANDIDATES = 8  # For every two neurons to add.


def grow(
    rows: Rows, kinds: Sequence[Growable], limits: Limits, seed: int, sharp: bool = False
) -> Iterator[Stage]:
    """Yield the model after each round, until a limit is met or several rounds bring no gain."""
    fit, random = Fit.linear(rows, sharp), np.random.default_rng(seed)
    least, idle = math.inf, 0
    # Someone who sets a target wants it reached, even where the estimate sees no gain.
    patience = _PATIENCE * (1 if limits.target is None else 3)
    while idle < patience:
        count = 1 + len(fit.model.kinds) // 3
        grown = _with_more_neurons(fit, kinds, limits, count, random)
        if grown is fit.model:
            return
        fit.rebalance()
        fit.adopt(grown)
        fit.refit(limits.iterations)
        stage = Stage.reached_by(fit)
        yield stage
        if limits.met_by(stage):
            return
        if stage.promise < least - _GAIN:
            idle = 0
        else:  # Rounds grow ever dearer, so one that makes things clearly worse counts twice.
            idle += 2 if stage.promise > least + _SETBACK else 1
        least = min(least, stage.promise)
        if len(grown.weights) > _FULL * limits.weights:
            return


def _with_more_neurons(
    fit: Fit, kinds: Sequence[Growable], limits: Limits, count: int, random: np.random.Generator
) -> Mixture:
    """Add the `count` random candidates that would lower the cost most for the weights they take.

    A candidate earns credit only for the part of its signal that a small change to the present
    weights could not supply, nor the candidates picked before it.
    """
    model, outputs = fit.model, fit.model.outputs
    count = min(count, limits.neurons - len(model.kinds))
    kinds = [k for k in kinds if len(model.weights) + model.cost_of(k) <= limits.weights]
    found = [*_candidates(fit, kinds, _CANDIDATES * (1 + count // 2), random)] if count else []
    if not found:
        return model
    signals = np.array([signal for _, _, signal in found]) * fit.rows.roots.T
    costs = np.array([model.cost_of(kind) for kind, _, _ in found])
    root, products = fit.inverse_root(), signals @ signals.T
    # The first axis of these arrays runs over the outputs, and the second over the candidates.
    shared = np.array([signals @ fit.J[k::outputs] @ root.T for k in range(outputs)])
    overlaps = products - shared @ shared.transpose(0, 2, 1)
    pulls = (signals @ fit.errors.reshape(-1, outputs)).T - shared @ (root @ fit.gradient())
    floor = fit.noise / (fit.prior.outer * fit.balance**2)[:, None] + 1e-13 * products.diagonal()
    free = np.ones(len(found), dtype=bool)
    for _ in range(count):
        free &= len(model.weights) + costs <= limits.weights
        if not free.any():
            break
        sizes = abs(overlaps.diagonal(axis1=1, axis2=2)) + floor
        pick = np.where(free, (pulls**2 / sizes).sum(axis=0) / costs, -1).argmax()
        kind, inner, _ = found[pick]
        model, free[pick] = model.plus(kind, np.append(inner, np.zeros(outputs))), False
        shares = overlaps[:, pick] / sizes[:, pick, None]
        pulls = pulls - shares * pulls[:, pick, None]
        overlaps = overlaps - shares[:, :, None] * overlaps[:, None, pick]
    return model


def _candidates(
    fit: Fit, kinds: Sequence[Growable], count: int, random: np.random.Generator
) -> Iterator[tuple[Growable, Floats, Floats]]:
    """Yield kinds, inner weights and signals, of neurons placed mostly where the errors are."""
    squares = (fit.errors.reshape(fit.rows.Y.shape) ** 2).sum(axis=1)
    odds = squares + 0.4 * squares.mean() + np.finfo(float).tiny
    for kind in kinds:
        each = max(count // len(kinds), 2)
        centres = fit.rows.seen_by(kind)[random.choice(len(odds), each, p=odds / odds.sum())]
        scales = fit.prior.slopes * np.exp(random.normal(0, 0.7, (each, 1)))
        for inner in kind.draw(random, centres, scales):
            signal = fit.bench.signal(kind, inner, fit.rows)
            if np.all(abs(signal) < 1e50):  # A user's function may have no value in some row.
                yield kind, inner, signal
