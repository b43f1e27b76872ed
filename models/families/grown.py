"""Grown neurons as a family: a few runs of growth, and trials of the best on held-out rows."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

import netgraph as ng

from ..growth.mixture import Bench, Rows
from ..growth.neurons import Bump, Growable, Ridge
from ..growth.rounds import grow
from ..growth.stages import Limits, Stage

_ROUGH = (Ridge(ng.Tanh, compressed=True), Bump(logarithmic=True, compressed=True))
_SMOOTH = (Ridge(ng.Gaussian, compressed=True), Bump(compressed=True))
_FAIR_START = 0.4  # The share of the weights that a later run may use before it has to lead.
_MOST_CREDIT = 0.5  # A fifth more rows is not believed to do more than halve the error.
_SPARE = 4  # Neurons beyond the run's best size, for a trial whose first ones start badly.


class Recipe(NamedTuple):
    kinds: Sequence[Growable]
    seed: int
    sharp: bool = False

    def grow(self, rows: Rows, limits: Limits) -> Iterator[Stage]:
        return grow(rows, self.kinds, limits, self.seed, self.sharp)


def recipes(kinds: Sequence[Growable] | None, random: np.random.Generator) -> list[Recipe]:
    """Return one for rough data, one for smooth functions, and one for a fast ripple."""
    first, second = random.integers(2**63, size=2).tolist()
    smooth = kinds or _SMOOTH
    return [Recipe(kinds or _ROUGH, first), Recipe(smooth, second), Recipe(smooth, first, True)]


def most_promising(run: Sequence[Stage], neurons: float = math.inf) -> Stage:
    """Return the best stage with up to so many neurons, or else the first."""
    return min([s for s in run if s.neurons <= neurons] or run[:1], key=lambda s: s.promise)


def challenge(recipe: Recipe, rows: Rows, limits: Limits, first: Sequence[Stage]) -> list[Stage]:
    """Grow for as long as this run keeps up with the first at the same size."""
    run = []
    with ng.one_blas_thread(), np.errstate(all="ignore"):  # A worker does not inherit it.
        for stage in recipe.grow(rows, limits):
            run.append(stage)
            is_due = first and stage.model.size > _FAIR_START * limits.weights
            if is_due and most_promising(first, stage.neurons).promise < stage.promise:
                break
    return run


def trials(
    run: Sequence[Stage], recipe: Recipe, rows: Rows, limits: Limits
) -> Iterator[list[Stage]]:
    """Grow afresh without one fold after another. Yield the run with its errors on those so far."""
    bench, unseen = Bench(*rows.widths), np.full((len(run), *rows.Y.shape), np.nan)
    top = most_promising(run).neurons
    limits = limits._replace(neurons=min(top + _SPARE, limits.neurons), target=None)
    for fold in np.unique(rows.folds):
        held = rows.folds == fold
        if held.all():
            return
        rest, new = rows.take(~held), rows.take(held)
        trial = [*recipe.grow(rest, limits)]
        for stage, errors in zip(run, unseen, strict=True):
            errors[held] = -new.Y
            if trial:
                twin = most_promising(trial, stage.neurons if stage.neurons < top else math.inf)
                missed, hope = bench.errors(twin.model, new), rows.squares(stage.unseen)
                # The twin had fewer rows. The hopeful errors tell how much that cost each target,
                # and no allowance for it may lead below them.
                cost = hope / np.minimum(rest.squares(twin.unseen), new.squares(missed))
                credit = np.fmin(np.sqrt(cost), 1).clip(min=_MOST_CREDIT) if rows.independent else 1
                errors[held] = np.nan_to_num(credit * missed, nan=np.inf)
        yield [
            stage._replace(unseen=errors.copy(), unseen_misses=rows.misses(errors))
            for stage, errors in zip(run, unseen, strict=True)
        ]
