"""Least squares with exact Jacobians, by SciPy's trust-region method, or `marquardt`'s."""

from __future__ import annotations

from contextlib import nullcontext, suppress
from typing import Any

import numpy as np

from netgraph.arrays import Floats
from netgraph.learning.history import Monitor, Stop
from netgraph.learning.marquardt import descend_valley
from netgraph.learning.objective import Objective
from netgraph.learning.residuals import at_targets, free_steps, nonzero, with_decay

FEW_WEIGHTS = 20  # A formula, which is worth more effort than a large network.
_SMALL_JACOBIAN = 4_000  # Numbers. Up to this, to condense it costs more than it saves.
_WHOLE_JACOBIAN = 200_000  # Numbers. Past this, JᵀJ is summed by blocks.
_TOLERANCE = 1e-15  # Looser ones miss the sixth digit on several of NIST's problems.
_FIRST_STEP = 1e-3  # Off a bound, as a share of the way that the weight seems to have to go.


def least_squares(objective: Objective, monitor: Monitor) -> None:
    from netgraph.learning.blas import one_blas_thread

    start = objective.net.weights

    def is_stalled() -> bool:
        """Tell whether a formula's result has ceased to depend on one of its weights."""
        if len(start) > FEW_WEIGHTS:
            return False
        objective.net.weights = monitor.best
        curvature, _, loss = with_decay(objective)
        return bool((np.diag(curvature) * nonzero(abs(start)) ** 2).min() < 1e-20 * loss)

    # NumPy and SciPy each bring a pool of BLAS threads, which fight when called by turns.
    with one_blas_thread() if len(start) > FEW_WEIGHTS else nullcontext():
        # Unscaled steps find the way best from poor starts, but may throw a weight far smaller than
        # the others onto a plateau. Then steps in proportion to the starting values get a turn.
        if len(start) > FEW_WEIGHTS and not objective.bounds:
            descend_valley(objective, monitor)
        else:
            _solve(objective, monitor, start, 1.0)
        if is_stalled():
            _solve(objective, monitor, start, nonzero(abs(start)))
        # This finishes the digits of weights of unlike size.
        _solve(objective, monitor, monitor.best, "jac")
    raise Stop("stalled" if is_stalled() else "converged")


class _NoDirection(Exception):
    """The gradient is exactly zero, so SciPy's step is 0 / 0."""


def _solve(objective: Objective, monitor: Monitor, start: Floats, scale: Any) -> None:
    """Run SciPy's solver once. Decay is one more error for each weight, √decay·w."""
    from scipy import optimize

    net, examples, root = objective.net, objective.examples, np.sqrt(objective.decay)
    Y = np.asarray(examples.Y)
    # SciPy decomposes J at every step. A small J that gives the same steps is far cheaper.
    condensed = Y.size > len(start) and Y.size * len(start) > _SMALL_JACOBIAN
    errors = weights = np.empty(0)
    unit: Any = 1.0
    low, high = objective.bounds or (-np.inf, np.inf)
    if objective.bounds:
        start = _off_bounds(objective, start)
        # SciPy moves a start 1e-10 clear of its bounds, so it gets small weights in smaller units.
        unit = np.ldexp(1.0, np.frexp(start)[1].clip(-100, 0))
        scale = scale if isinstance(scale, str) else scale / unit

    def residuals(point: Floats) -> Floats:
        nonlocal errors, weights
        if not np.isfinite(point).all():
            raise _NoDirection
        net.weights = weights = point * unit
        errors = at_targets(net.predict(examples, check=False) - Y, examples)
        if root:
            errors = np.concatenate([errors, root * weights])
        return np.append(np.linalg.norm(errors), np.zeros(len(start))) if condensed else errors

    def jacobian(_: Floats) -> Floats:
        # SciPy asks for a Jacobian just after each step that it accepts.
        loss = float(errors @ errors) / 2
        if loss < monitor.history.loss and not np.array_equal(weights, monitor.best):
            monitor.record(weights, loss)
        if loss == 0:
            raise Stop("converged")
        if condensed and Y.size * len(start) > _WHOLE_JACOBIAN:
            J = _condense(objective)
        else:
            J = at_targets(net.jacobian(examples, check=False), examples)
            J = np.vstack([J, root * np.eye(len(start))]) if root else J
            J = _rotate(errors, J) if condensed else J
        if not np.isfinite(J).all():
            if monitor.history.iterations:  # The fit has run up against the end of the floats.
                raise Stop("stalled")
            raise net.diagnose(examples)
        return J * unit if objective.bounds else J

    # There is no test on the gradient, whose size depends on the units of the data.
    stops = {"ftol": _TOLERANCE, "xtol": _TOLERANCE, "gtol": None}
    limit, bounds = 10 * monitor.iterations + 100, (low / unit, high / unit)
    with suppress(_NoDirection):
        optimize.least_squares(
            residuals, start / unit, jacobian, bounds, x_scale=scale, max_nfev=limit, **stops
        )


def _off_bounds(objective: Objective, weights: Floats) -> Floats:
    """Move weights off their bounds. SciPy's first step is as small as the start: 0 sticks."""
    low, high = objective.net.weight_bounds
    inward = 1.0 * (weights == low) - (weights == high)
    if not inward.any():
        return weights
    objective.net.weights = weights
    ways = np.minimum(
        abs(free_steps(objective.net, objective.examples, objective.decay)), high - low
    )
    moved = weights + inward * _FIRST_STEP * ways
    return moved if objective.at(moved) else weights


def _rotate(errors: Floats, J: Floats) -> Floats:
    """Return a small J that, with the errors (‖e‖, 0, …, 0), has the same JᵀJ and Jᵀe."""
    from scipy.linalg import lapack

    width = J.shape[1] + 1
    both = np.zeros((max(len(J), width), width), order="F")  # Masks may leave few rows.
    both[: len(J), 0], both[: len(J), 1:] = errors, J
    triangle = np.triu(lapack.dgeqrf(both, overwrite_a=True)[0][:width])
    return np.asarray(triangle[:, 1:] * np.sign(triangle[0, 0]))


def _condense(objective: Objective) -> Floats:
    """Return the same without holding J, at the price of the digits that JᵀJ loses."""
    curvature, gradient, loss = with_decay(objective)
    if not np.isfinite(curvature).all():
        return curvature
    first, scale = gradient / np.sqrt(2 * loss), nonzero(np.sqrt(np.diag(curvature)))
    rest = (curvature - np.outer(first, first)) / np.outer(scale, scale)
    squares, directions = np.linalg.eigh(rest)
    return np.vstack([first, np.sqrt(squares.clip(0))[:, None] * directions.T * scale])
