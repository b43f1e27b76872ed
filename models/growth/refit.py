"""Refitting every weight of a mixture, by Levenberg–Marquardt with variable projection."""

from __future__ import annotations

import numpy as np
from scipy.linalg import lapack

import netgraph as ng

from ..topologies.pieces import Floats
from .mixture import Bench, Mixture, Rows
from .prior import Prior

_LEAST_NOISE = 1e-16
_JITTERS = (10.0 ** np.arange(-15, 3)).tolist()  # Rounding can leave a matrix a little indefinite.
_TRIES = 8  # Ever shorter steps, before giving up.
_STEPS_PER_PRIOR, _USUAL_STEPS, _MOST_STEPS = 5, 10, 40
_POLISHING_STEPS = 5  # Each reads the whole of a long table.
_WORTHWHILE_SHARE = 0.035  # Of the cost, gained between two updates of the prior.
# Changes of the cost, in units of the noise's variance.
_NEGLIGIBLE_GAIN, _IDLE_WEIGHT = 0.05, 0.01


class Fit:
    """A mixture being fitted to some rows, with its prior and the variance of the noise.

    It lowers Σ error² + Σ decay · weight², with each error scaled by its row's weight and its
    target's noise. The output is linear in the outer weights, so those are solved for exactly after
    each step of the inner ones.

    Attributes
    ----------
    errors, J : array
        The model's scaled error for each row and output in turn, and their Jacobian.
    freedom : float
        How many of the weights the data determine, rather than the prior.
    """

    model: Mixture
    errors: Floats

    def __init__(self, bench: Bench, rows: Rows, model: Mixture, sharp: bool = False) -> None:
        self.bench, self.rows = bench, rows
        self.prior = Prior(model.inputs, model.outputs, len(rows.X), sharp)
        self.noise, self._damping = 1.0, 0.0
        self.balance, self._roots = np.ones(model.outputs), rows.roots
        self.adopt(model)

    @classmethod
    def linear(cls, rows: Rows, sharp: bool = False) -> Fit:
        """Return a finished fit of the linear part alone."""
        fit = cls(Bench(*rows.widths), rows, Mixture.zero(*rows.widths), sharp)
        for _ in range(10):
            fit.weigh_evidence()
            fit.model, fit.errors = fit._solved(fit.model)
        return fit

    @property
    def scales(self) -> Floats:
        """The factor of each error."""
        return self._roots * self.balance

    @property
    def decay(self) -> Floats:
        return self.noise / self.prior.variances

    def rebalance(self) -> None:
        """Give each target its own noise, by scaling the errors until all are of one size."""
        sizes = np.mean(self.errors.reshape(self.rows.Y.shape) ** 2, axis=0) / self.balance**2
        # A target that is merely not fitted yet must not pass for a noisy one.
        sizes = np.minimum(sizes, self.rows.noise).clip(min=_LEAST_NOISE)
        self.balance = np.sqrt(np.exp(np.log(sizes).mean()) / sizes)

    def adopt(self, model: Mixture) -> None:
        """Go on from a model that has other neurons."""
        self.prior.cover(model)
        self._damping = min(max(self._damping, 10 * self.noise), 1000 * self.noise)
        # For each output, the places of its linear weights, its constant and its outer weights.
        places = np.flatnonzero(~self.prior.inner)
        linear, outer = np.split(places, [model.spans[0].stop])
        self._outer = np.hstack(
            [linear.reshape(model.outputs, -1), outer.reshape(-1, model.outputs).T]
        )
        self._move_to(*self._solved(model))

    def refit(self, iterations: int | None) -> None:
        """Take up to `iterations` steps. With None, go on while they pay well."""
        last, lately = iterations or _MOST_STEPS, 0.0
        for number in range(1, last + 1):
            gain = self.step() / self.noise
            lately += gain
            is_settled = gain < _NEGLIGIBLE_GAIN
            if is_settled or number % _STEPS_PER_PRIOR == 0 or number == last:
                self.weigh_evidence()
                is_slow = lately < _WORTHWHILE_SHARE * self.errors.size and not iterations
                if (is_settled and number > 3) or (is_slow and number >= _USUAL_STEPS):
                    break
                lately = 0.0

    def tidied(self) -> Mixture:
        """Return the model, with zero for each small weight that changes next to nothing."""
        weights = self.model.weights
        idle = weights**2 * self._curvature.diagonal() < _IDLE_WEIGHT * self.noise
        model = self.model.at(
            np.where(idle & (abs(weights) < 0.01) & ~self.prior.shapes, 0, weights)
        )
        rise = np.sum((self.bench.errors(model, self.rows) * self.scales) ** 2) - np.sum(
            self.errors**2
        )
        return model if rise < self.noise else self.model

    def inverse_root(self) -> Floats:
        """Return R, such that RᵀR is the inverse of the cost's curvature."""
        return np.asarray(lapack.dtrtri(_cholesky(self._curvature, self.decay), lower=True)[0])

    def gradient(self) -> Floats:
        return self.errors @ self.J + self.decay * (self.model.weights - self.prior.centre)

    def step(self) -> float:
        """Take one step, and return how much the cost fell."""
        cost, gradient = self.cost(self.errors, self.model.weights), self.gradient()
        for _ in range(_TRIES):
            damping = self._damping * self.prior.inner / self.prior.variances
            move = -_solve(self._curvature, self.decay + damping, gradient)
            if np.isfinite(move).all():
                model, errors = self._solved(self.model.at(self.model.weights + move))
                if (gain := cost - self.cost(errors, model.weights)) > 0:
                    hoped = float(move @ (damping * move - gradient))
                    self._damping *= min(max(1 - (2 * gain / max(hoped, gain) - 1) ** 3, 1 / 3), 2)
                    self._move_to(model, errors)
                    return gain
            self._damping *= 4
        return 0.0

    def cost(self, errors: Floats, weights: Floats) -> float:
        return float(errors @ errors + self.decay @ (weights - self.prior.centre) ** 2)

    def weigh_evidence(self) -> None:
        """Estimate the noise and the prior again."""
        root, count = self.inverse_root(), self.errors.size
        determined = (1 - self.decay * np.einsum("ij,ij->j", root, root)).clip(0, 1)
        self.freedom = float(determined.sum())
        spare = max(count - self.freedom, 0.1 * count)
        self.noise = max(float(np.sum(self.errors**2)) / spare, _LEAST_NOISE)
        self.prior.update(self.model.weights, determined)

    def _move_to(self, model: Mixture, errors: Floats) -> None:
        self.model, self.errors = model, errors
        self.J = self.bench.jacobian(model, self.rows, self.scales)
        self._curvature = ng.gram_matrix(self.J)
        if not np.isfinite(self._curvature.diagonal()).all():  # As at the foot of a square root.
            self.J[~(abs(self.J) < 1e100)] = 0
            self._curvature = ng.gram_matrix(self.J)

    def _signals(self, model: Mixture) -> Floats:
        """Return what the output sums weigh: each input, 1, and each neuron's signal."""
        hidden = [self.bench.signal(kind, inner, self.rows) for kind, inner, _ in model.neurons()]
        signals = np.vstack([self.rows.X.T, np.ones(len(self.rows.X)), *hidden])
        signals *= self._roots.T
        return signals

    def _solved(self, model: Mixture) -> tuple[Mixture, Floats]:
        """Return the model with its best outer weights, and its errors."""
        signals, weights = self._signals(model), model.weights.copy()
        products = signals @ signals.T
        if not np.isfinite(products).all():
            return model, np.full(self.rows.Y.size, np.inf)
        Y = self.rows.Y * self._roots
        for places, targets, balance in zip(self._outer, Y.T, self.balance, strict=True):
            decay = self.decay[places] / balance**2
            factor = _cholesky(products, decay)
            for _ in range(2):  # The second pass wins back the digits that the products lost.
                slope = signals @ (weights[places] @ signals - targets)
                slope += decay * weights[places]
                weights[places] -= lapack.dpotrs(factor, slope, lower=True)[0]
        return model.at(weights), (((weights[self._outer] @ signals).T - Y) * self.balance).ravel()


def polish(model: Mixture, decay: Floats, centre: Floats, balance: Floats, rows: Rows) -> Mixture:
    """Return the model after some Gauss–Newton steps on all of a long table, read in blocks."""
    bench, count = Bench(*rows.widths), len(model.weights)

    def cost(trial: Mixture) -> float:
        squares = np.sum((bench.errors(trial, rows) * rows.roots * balance) ** 2)
        return float(squares + decay @ (trial.weights - centre) ** 2)

    least, live = cost(model), model.weights != 0
    live[model.spans[0]] = True  # An input may vary only in rows that the sample missed.
    for _ in range(_POLISHING_STEPS):
        before = least
        curvature, gradient = np.zeros((count, count)), decay * (model.weights - centre)
        for block in rows.blocks(count):
            scales = (block.roots * balance).ravel()
            J = bench.jacobian(model, block, scales)
            curvature += ng.gram_matrix(J)
            gradient += (bench.errors(model, block).ravel() * scales) @ J
        for damping in (0, *100.0 ** np.arange(2 - _TRIES, 1)):
            weights, extra = model.weights.copy(), decay + damping * curvature.diagonal()
            weights[live] -= _solve(curvature[live][:, live], extra[live], gradient[live])
            if np.isfinite(weights).all() and (found := cost(model.at(weights))) < least:
                model, least = model.at(weights), found
                break
        if before - least <= least / rows.Y.size:  # Less than the noise of one row.
            break
    return model


def _solve(curvature: Floats, extra: Floats, right: Floats) -> Floats:
    """Solve (curvature + diag(extra)) x = right."""
    solution: Floats = lapack.dpotrs(_cholesky(curvature, extra), right, lower=True)[0]
    return solution


def _cholesky(curvature: Floats, extra: Floats) -> Floats:
    factor: Floats
    for jitter in _JITTERS:
        matrix = curvature.copy()
        matrix.flat[:: len(matrix) + 1] = curvature.diagonal() * (1 + jitter) + extra
        factor, failed = lapack.dpotrf(matrix.T, lower=True, overwrite_a=True)
        if not failed:
            break
    return factor
