"""Levenberg and Marquardt's method with geodesic acceleration, for networks.

A network's error lies in long curved valleys. Bending each step along the valley (Transtrum and
Sethna, 2012) takes one more prediction and gradient, and saves most of the steps. SciPy has no such
solver, and its own decomposes the whole Jacobian at every step.
"""

from __future__ import annotations

import numpy as np

from netgraph.arrays import Floats
from netgraph.learning.history import Monitor
from netgraph.learning.objective import Objective
from netgraph.learning.residuals import curvature_of, with_decay

# Transtrum and Sethna's settings.
_PROBE = 0.1  # The share of a step over which the valley's bend is measured.
_SHARPEST_BEND = 0.75  # Relative to the step. Past this, the step is too long to trust.
_AFTER_FAILURE, _AFTER_SUCCESS = 2, 1 / 3  # The factors of the damping.
_ROUNDING = 1e-14  # The share of H that a step must be expected to save.


def descend_valley(objective: Objective, monitor: Monitor) -> None:
    """Step from the network's weights until no step lowers H."""
    from scipy.linalg import lapack

    net, weights = objective.net, objective.net.weights.copy()
    curvature, gradient, loss = with_decay(objective)
    damping = curvature.diagonal().max()  # Bold first steps throw weights onto plateaus.
    while 0 < damping < np.inf:
        damped = curvature.copy()
        damped.flat[:: len(weights) + 1] += damping
        factor, failed = lapack.dpotrf(damped.T, clean=False, overwrite_a=True)
        damping *= _AFTER_FAILURE
        if failed:
            continue
        step = -lapack.dpotrs(factor, gradient)[0]
        if not -gradient @ step > _ROUNDING * loss:
            return
        bend = -lapack.dpotrs(factor, _bend(objective, weights, step, curvature))[0]
        if not np.linalg.norm(bend) <= _SHARPEST_BEND * np.linalg.norm(step):
            continue
        result = objective.at(trial := weights + step + bend / 2)
        if not (result and result[0] < loss):
            continue
        if np.isfinite(there := curvature_of(net, objective.examples, objective.decay)).all():
            weights, curvature, (loss, gradient) = trial, there, result
            damping *= _AFTER_SUCCESS / _AFTER_FAILURE
            monitor.record(weights, loss)


def _bend(objective: Objective, weights: Floats, step: Floats, curvature: Floats) -> Floats:
    """Return Jᵀ times the errors' second derivative along a step, without holding J.

    With the outputs a little way along as its targets, the gradient is −Jᵀ times their change.
    """
    net, examples = objective.net, objective.examples
    if not np.isfinite(probe := weights + _PROBE * step).all():
        return probe
    net.weights = probe
    ahead = net.predict(examples, check=False)
    ahead[np.ma.getmask(examples.Y)] = 0.0
    if not np.isfinite(ahead).all():
        return np.full(len(step), np.inf)
    net.weights = weights
    _, pull = net.gradient(examples.with_targets(ahead), loss=objective.loss, check=False)
    return 2 / _PROBE * (-pull / _PROBE - curvature @ step + objective.decay * step)
