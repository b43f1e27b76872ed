"""Judging the point at which a formula's fit has ended."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from netgraph.arrays import Floats
from netgraph.examples import Examples
from netgraph.learning.residuals import Covariance
from netgraph.network import Network

_ROWS = 300  # Enough to show a curve's shape. More only cost time.
_MISSED = 30  # Enough to outline a peak, and too few to drown the rest.
_EXACT = 1e-11  # Of the targets' size. Smaller errors are rounding.
_LAST_DIGITS = 1e-14  # Of the same. A weight that moves the result by less has no effect.
# The least singular value of J, with columns of length 1:
_FLAT = 1e-6  # in a valley, where a descent may halt short of any minimum;
_LEVEL = 1e-10  # and where rounding hides whether it has.
_AT_REST = 0.01  # The length of a Gauss–Newton step at a minimum, in standard errors.
_UNEXPLAINED = 0.5  # Of the targets' variance. A curve that leaves more may have missed them.
_CHANCE = 3.0  # Standard deviations. Noise seldom makes neighbours more alike than this.
_TELLING = 12  # Spare targets. With fewer, a pattern in the errors cannot be told from chance,
_CLOSE = 1e-3  # so a fit is trusted only if it leaves less than this share of the variance.


def is_degenerate(net: Network, examples: Examples, sample: Sample, is_exact: bool) -> bool:
    """Tell whether the weights could be others: along a level valley, or one that still falls.

    a·exp(−x/b) + c runs down the second kind towards a straight line, with a and b infinite.
    """
    J = net.jacobian(sample.X, check=False) * sample.trust[..., None]
    J = J.reshape(sample.trust.size, -1)
    slopes = np.linalg.norm(J, axis=0)
    effects = slopes * np.maximum(abs(net.weights), 1)
    if is_exact and 0 < effects.min() < _LAST_DIGITS * np.linalg.norm(sample.trust * sample.Y):
        return True  # As b in 0·exp(b·x) + c.
    J /= slopes
    try:
        if np.isfinite(J).all() and np.linalg.eigvalsh(J.T @ J)[0] > _FLAT**2:
            return False  # What the sample fixes, the whole table does.
        covariance = Covariance.of(net, examples)
    except np.linalg.LinAlgError:  # A slope has overflowed.
        return True
    if covariance.least_singular < _LEVEL:
        return True
    if is_exact or covariance.least_singular > _FLAT:
        return False
    loss, gradient = net.gradient(examples, check=False)
    scatter = np.sqrt(2 * loss / max(covariance.freedom, 1))
    return not np.linalg.norm(gradient @ covariance.factor) <= _AT_REST * scatter


class Sample:
    """A few hundred rows that stand for a table. Errors are in units of sigma, and 0 if masked.

    Given a fit's `outputs`, it takes in the rows that they miss by most.
    """

    def __init__(self, examples: Examples, outputs: Floats | None = None) -> None:
        known = ~np.ma.getmaskarray(examples.Y)
        rows = np.arange(len(known)) if known.all() else np.flatnonzero(known.any(axis=1))
        if len(rows) > _ROWS:  # At random, since even steps could keep time with a wave.
            rows = np.sort(np.random.default_rng(0).choice(rows, _ROWS, replace=False))
        if outputs is not None:
            misses = np.ma.filled(abs(outputs - examples.Y), 0.0)
            misses = misses if examples.sigma is None else misses / examples.sigma
            rows = np.union1d(rows, np.argsort(misses.max(axis=1), kind="stable")[-_MISSED:])
        self.whole = examples.X
        self.X, self.Y = (np.asarray(table[rows], float) for table in (examples.X, examples.Y))
        self.trust = known[rows] / (1.0 if examples.sigma is None else examples.sigma[rows])
        self.count = np.count_nonzero(self.trust)
        totals = (self.trust**2).sum(axis=0)
        mean = (self.trust**2 * self.Y).sum(axis=0) / np.where(totals > 0, totals, 1.0)
        self.variation = float((self.errors(mean) ** 2).sum())
        self.rounding = float(((_EXACT * self.trust * self.Y) ** 2).sum())

    def errors(self, outputs: Floats) -> Floats:
        return np.where(self.trust > 0, (outputs - self.Y) * self.trust, 0.0)

    def is_exact(self, errors: Floats) -> bool:
        return bool((errors**2).sum() <= self.rounding)

    def is_explained(self, errors: Floats, weights: int) -> bool:
        """Tell whether a fit leaves only noise: small errors, unlike those of their neighbours."""
        squares = (errors**2).sum()
        if self.count - weights < _TELLING:
            return bool(squares <= _CLOSE * self.variation)
        is_small = squares <= _UNEXPLAINED * self.variation
        return bool(is_small) and not self.has_pattern(errors, weights)

    def has_pattern(self, errors: Floats, weights: int) -> bool:
        """Tell whether errors resemble their neighbours' along an input, beyond chance."""
        orders = (errors[np.argsort(column, kind="stable")] for column in self.X.T)
        # A wave of any length makes errors alike, or opposite, at one of the first two distances.
        shared = np.array([(e[k:] * e[:-k]).sum() for e in orders for k in (1, 2)])
        # Each weight takes a smooth shape out of the noise, which leaves neighbours less alike.
        likeness = shared / (errors**2).sum() + weights / self.count
        return bool((abs(likeness) * np.sqrt(self.count) > _CHANCE).any())

    @cached_property
    def gaps(self) -> Floats:
        """How far each input is from its nearest other value in the whole table."""
        gaps = np.zeros(self.X.shape)
        for at, column in enumerate(self.X.T):
            values = np.unique(self.whole[:, at]).astype(float)
            if len(values) > 1:
                steps = np.diff(values, prepend=-np.inf, append=np.inf)
                gaps[:, at] = np.minimum(steps[1:], steps[:-1])[np.searchsorted(values, column)]
        return gaps
