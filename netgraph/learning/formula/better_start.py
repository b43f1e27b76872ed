"""Searching for a start from which a formula fits, at the scales of the data."""

from __future__ import annotations

import numpy as np

from netgraph.arrays import Floats
from netgraph.learning.formula.candidates import Candidates
from netgraph.learning.formula.soundness import Sample

_DRAWS = 1_000  # In each round.
_REFINED, _STEPS = 24, 16  # The best draws of a round, and the steps that each is given.
_SHORTLIST = 8 * _REFINED  # The draws that are worth a look between the rows.
_ROUNDS = 16
_DECADES = 1.0  # The standard deviation of a draw about its scale.
_TIE = 1e-6  # Of a sum of squares.


def search(candidates: Candidates, start: Floats) -> Floats | None:
    """Return the best weights found for the sample, or None if the formula had no value at any.

    Each round draws weights, some afresh and some by changing a part of the best so far, and
    refines the most promising. It ends early when a round has not helped and only noise is left.
    """
    random, sample = np.random.default_rng(0), candidates.sample
    best, squares = candidates.refined(start.clip(*candidates.bounds)[None], _STEPS)
    for number in range(_ROUNDS):
        draws = _draws(sample, start, candidates.bounds, random)
        if number:
            parents = best[random.integers(len(best), size=_DRAWS)]
            draws = np.where(
                random.random(draws.shape) < random.random((_DRAWS, 1)), parents, draws
            )
        draws, _ = _leaders(candidates, *candidates.solved(draws))
        points, results = candidates.refined(np.vstack([best[:1], draws]), _STEPS)
        before = squares[0]
        best, squares = _leaders(candidates, np.vstack([best, points]), np.r_[squares, results])
        is_idle = squares[0] >= before * (1 - 1 / sample.count)
        errors = candidates.errors(best[:1])[0]
        if sample.is_exact(errors) or (is_idle and sample.is_explained(errors, len(start))):
            break
    return _like(start, candidates, best[:1]) if np.isfinite(squares[0]) else None


def _leaders(candidates: Candidates, points: Floats, squares: Floats) -> tuple[Floats, Floats]:
    """Return the best points in order, smooth curves first, and one of any that tie."""
    order = np.argsort(squares, kind="stable")[:_SHORTLIST]
    order = order[np.argsort(candidates.is_rough(points[order]), kind="stable")]
    is_tie = np.isclose(squares[order[1:]], squares[order[:-1]], rtol=_TIE, atol=0)
    order = order[np.r_[True, ~is_tie]][:_REFINED]
    return points[order], squares[order]


def _like(start: Floats, candidates: Candidates, point: Floats) -> Floats:
    """Give weights their starting signs where that fits as well, as with the width of a peak."""
    point, squares = candidates.refined(point, _STEPS)
    is_turned = (point[0] * start < 0) & ~candidates.is_linear
    for turned in (is_turned, *np.diag(is_turned)[is_turned]):
        trial, result = candidates.solved(np.where(turned, np.copysign(point, start), point))
        if result[0] <= squares[0] * (1 + _TIE) + candidates.sample.rounding:
            point = trial
    return np.asarray(point[0])


def _draws(
    sample: Sample, start: Floats, bounds: tuple[Floats, Floats], random: np.random.Generator
) -> Floats:
    """Draw each weight as one of the things that a formula's parameters are."""
    shape = _DRAWS, len(start)
    X = sample.X if sample.X.size else np.ones((1, 1))
    column = random.integers(X.shape[1], size=shape)

    def an_input() -> Floats:
        return np.asarray(X[random.integers(len(X), size=shape), column])

    def about(scale: Floats | float) -> Floats:
        signs = random.choice([1, 1, -1], shape)  # Formulas are mostly written for positive ones.
        return np.asarray(scale * signs * 10 ** random.normal(0, _DECADES, shape))

    kinds = [
        an_input() + random.normal(0, 0.1, shape) * (an_input() - an_input()),  # A place.
        about(an_input() - an_input()),  # A width, or a time constant.
        about(1 / (an_input() - an_input())),  # A rate.
        random.random(shape) * np.pi * len(X) / np.ptp(X, axis=0)[column],  # A frequency.
        about(an_input() ** random.choice([-2, -1, 1, 2], shape)),
        about(random.choice(sample.Y[sample.trust > 0], shape) ** random.choice([-1, 1], shape)),
        random.normal(0, 2, shape),  # An exponent, or a phase.
        about(np.where(start == 0, 1.0, start)),
    ]
    draws = np.choose(random.integers(len(kinds), size=shape), kinds)
    draws = np.where(np.isfinite(draws), draws, start)
    low, high = bounds
    mirrored = np.where(draws < low, 2 * low - draws, 2 * high - draws)
    inside = np.where(np.isfinite(high - low), low + random.random(shape) * (high - low), mirrored)
    return np.where((low <= draws) & (draws <= high), draws, inside)
