"""Least squares for a formula: from the user's start, and from a better one if that ends badly."""

from __future__ import annotations

import math

import numpy as np

from netgraph.arrays import Floats
from netgraph.learning.formula import better_start
from netgraph.learning.formula.candidates import Candidates
from netgraph.learning.formula.soundness import Sample, is_degenerate
from netgraph.learning.history import Monitor, Stop
from netgraph.learning.least_squares import FEW_WEIGHTS, least_squares
from netgraph.learning.objective import Objective
from netgraph.learning.residuals import free_steps
from netgraph.network import Network

_SLOW = 20, 100  # Iterations, on long and short tables. A good start needs about ten.
_PATIENT_WORK = 5_000_000  # Iterations times targets. By then a search is the cheaper course.
_SIGNIFICANT = 10.0  # The fall in χ² that one minimum needs over another. Luck gives less.
_WORTH_A_STEP = 0.01  # Of H.
_ROUNDING = 1e-6  # Of H.


def is_formula(net: Network) -> bool:
    """Tell a few parameters that someone named, and so gave a meaning, from neurons' weights."""
    weights = [parameter for parameter in net.parameters.values() if not parameter.frozen]
    return 0 < len(weights) <= FEW_WEIGHTS and not net.groups and all(p.name for p in weights)


def fit_formula(objective: Objective, monitor: Monitor) -> None:
    """Descend, judge the result, and search for a better start if it is in doubt."""
    net, examples, history = objective.net, objective.examples, monitor.history
    start, sample = net.weights, Sample(examples)
    may_search = monitor.may_search and not history.abandoned_start
    slow = np.clip(_PATIENT_WORK // examples.Y.size, *_SLOW) if may_search else math.inf
    reason, is_sound = _descend(objective, monitor, sample, slow)
    has_jumped = may_search and not is_sound and _jump(objective, monitor, sample, start, reason)
    if has_jumped or reason == "slow":
        reason, is_sound = _descend(objective, monitor, sample, math.inf)
    if monitor.may_search and not is_sound and len(sample.X) < len(examples.X):
        # Few rows may show what was missed, as with a narrow peak in a long spectrum.
        misses = Sample(examples, net.predict(examples, check=False))
        if _jump(objective, monitor, misses, start, reason):
            reason, _ = _descend(objective, monitor, sample, math.inf)
    raise Stop(reason)


def find_finite_start(objective: Objective) -> bool:
    """Replace weights at which the formula has no value, if others can be found."""
    start = objective.net.weights
    found = better_start.search(Candidates(objective.net, Sample(objective.examples)), start)
    if found is not None and objective.at(found):
        return True
    objective.net.weights = start
    return False


def _descend(
    objective: Objective, monitor: Monitor, sample: Sample, pause: float
) -> tuple[str, bool]:
    """Leave the network at a descent's end. Say what kind of point it is, and if it will do."""
    net, reason, monitor.pause = objective.net, "", pause
    try:
        least_squares(objective, monitor)
    except Stop as stop:
        if (reason := str(stop)) not in ("converged", "stalled", "slow"):
            raise
    monitor.pause, net.weights = math.inf, monitor.best
    errors = sample.errors(net.predict(sample.X, check=False))
    is_exact = sample.is_exact(errors)
    if reason == "converged" and not is_exact and _is_hemmed_in(objective, monitor.best):
        reason = "stalled"
    if reason == "converged" and is_degenerate(net, objective.examples, sample, is_exact):
        reason = "degenerate"
    is_explained = is_exact or sample.is_explained(errors, len(monitor.best))
    return reason, reason == "converged" and is_explained


def _is_hemmed_in(objective: Objective, weights: Floats) -> bool:
    """Tell whether one weight alone could still lower H, although no step of them all does.

    With a negative x, a·xᵖ has no value once p moves off a whole number.
    """
    net = objective.net
    loss, gradient = net.gradient(objective.examples, check=False)
    steps = free_steps(net, objective.examples)
    promising = np.diag(steps)[-gradient * steps > _WORTH_A_STEP * loss]
    results = [objective.near(weights + step)[1] for step in promising]
    net.weights = weights
    return any(result and result[0] < (1 - _WORTH_A_STEP) * loss for result in results)


def _jump(
    objective: Objective, monitor: Monitor, sample: Sample, start: Floats, reason: str
) -> bool:
    """Search on a sample, and move to what is found if it is better on the whole table."""
    candidates = Candidates(objective.net, sample)
    if candidates.is_linear.all():  # There is only one minimum.
        return False
    found = better_start.search(candidates, start)
    result = None if found is None else objective.at(found)
    freedom = max(np.ma.count(objective.examples.Y) - len(start), 1)
    margin = _SIGNIFICANT / freedom if reason == "converged" else _ROUNDING
    least = min(monitor.history.losses) - sample.rounding
    if found is None or result is None or result[0] * (1 + margin) >= least:
        objective.net.weights = monitor.best
        return False
    monitor.history.abandoned_start = True
    monitor.record(found, result[0])
    return True
