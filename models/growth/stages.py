"""The models that a search passes through, and the limits that end it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..topologies.pieces import Floats
from .mixture import Mixture, Rows
from .refit import Fit

EXACT = 1e-9  # An RMS error, as a share of the target's spread.
_ADAPTING = 1.2  # The price of a degree of freedom in neurons, which were moved to suit the rows.


class Stage(NamedTuple):
    """A fitted model, and its errors on the rows that it was fitted to.

    Attributes
    ----------
    errors, unseen : array
        For each row and target: as fitted, and with that row held out. NaN where it never was.
    misses, unseen_misses : array
        Their mean squares for each target, on the scale on which it was measured.
    choices : float
        How many things were tuned while looking at all the rows, the held-out ones too.
    promise : float
        For neurons, the logarithm of their generalised cross-validation error. It steers growth.
    prior : tuple of arrays
        The decay, its centre and the targets' balance, for going on with the fit.
    """

    family: str
    model: Mixture
    errors: Floats
    misses: Floats
    unseen: Floats
    unseen_misses: Floats
    choices: float = 0.0
    promise: float = math.inf
    prior: tuple[Floats, Floats, Floats] | None = None

    @classmethod
    def of(
        cls,
        family: str,
        model: Mixture,
        rows: Rows,
        errors: Floats,
        unseen: Floats | None = None,
        choices: float = 0.0,
    ) -> Stage:
        unseen = np.broadcast_to(np.nan, errors.shape) if unseen is None else unseen
        return cls(family, model, errors, rows.misses(errors), unseen, rows.misses(unseen), choices)

    @classmethod
    def reached_by(cls, fit: Fit) -> Stage:
        """Until rows are really held out, the unseen errors are a hopeful guess."""
        model, share = fit.tidied(), min(fit.freedom / fit.errors.size, 1 - EXACT)
        errors = fit.bench.errors(model, fit.rows)
        guess = errors * math.exp(_ADAPTING * share / 2) / (1 - share)
        promise = float(np.log(fit.rows.squares(guess).clip(min=EXACT**2)).mean())
        stage = cls.of("neurons", model, fit.rows, errors, guess)
        return stage._replace(promise=promise, prior=(fit.decay, fit.prior.centre, fit.balance))

    @property
    def neurons(self) -> int:
        return len(self.model.kinds)

    @property
    def is_exact(self) -> bool:
        """Whether there is no error, and not just because the weights could fit anything."""
        return bool(np.all(self.misses < EXACT**2) and not np.any(self.unseen_misses > EXACT))


class Units(NamedTuple):
    """What leads from mean squares on standardised points to an error in the user's units.

    Attributes
    ----------
    spread : array
        Of each target that is fitted.
    scatter : array
        The mean square of its repeated readings about their means, which no model can explain.
    targets : int
        Their number, with the constant ones.
    """

    spread: Floats
    scatter: Floats
    targets: int

    def rms(self, misses: Floats) -> float:
        return math.hypot(*np.sqrt(misses + self.scatter) * self.spread) / math.sqrt(self.targets)


class Limits(NamedTuple):
    """When to stop. `target` is an RMS error in the user's units."""

    neurons: int
    weights: int
    iterations: int | None
    target: float | None
    units: Units
    sloped: bool = False  # Whether the network has direct synapses anyway, so a line is free.

    def met_by(self, stage: Stage) -> str:
        """Return why the search can end at this stage, or else nothing."""
        if self.target is not None and self.units.rms(stage.misses) <= self.target:
            return "target reached"
        return "exact fit" if stage.is_exact else ""


class Snapshot(NamedTuple):
    """A search so far. `reason` says why it stopped, should this prove to be the last."""

    rows: Rows  # Those of the stages' errors: for a long table, a sample.
    latest: Stage
    table: Sequence[Stage]
    chosen: Stage
    progress: float
    reason: str
