"""The methods that need only the gradient: L-BFGS, Adam and plain descent."""

from __future__ import annotations

from collections.abc import Callable
from itertools import count
from typing import Any

import numpy as np

from netgraph.arrays import Floats
from netgraph.examples import Examples
from netgraph.learning.history import DivergenceError, Monitor, Stop
from netgraph.learning.objective import Objective


def lbfgs(objective: Objective, monitor: Monitor) -> None:
    from scipy import optimize

    unit = abs(monitor.history.loss) or 1.0  # In units of the first H, tolerances suit any data.
    weights = monitor.best

    def measure(trial: Floats) -> tuple[float, Floats]:
        nonlocal weights
        weights, result = objective.near(trial)
        if result:
            return result[0] / unit, result[1] / unit
        return 2.0, np.zeros(len(weights))  # Worse than the start, so the line search backs off.

    def record(intermediate_result: Any) -> None:
        monitor.record(weights, float(intermediate_result.fun) * unit)  # Its latest trial won.

    limit = monitor.iterations + 1
    options = {"maxiter": limit, "maxfun": 50 * limit, "maxls": 50, "ftol": 1e-15, "gtol": 0}
    optimize.minimize(
        measure,
        monitor.best,
        jac=True,
        method="L-BFGS-B",
        bounds=objective.bounds and optimize.Bounds(*objective.bounds),
        callback=record,
        options=options,
    )
    raise Stop("converged")


def adam() -> Callable[[Floats], Floats]:
    """Return the rule of Kingma and Ba, which turns each gradient into a direction."""
    mean: Any = 0.0
    square: Any = 0.0
    steps = count(1)

    def direction(gradient: Floats) -> Floats:
        nonlocal mean, square
        step = next(steps)
        mean = 0.9 * mean + 0.1 * gradient
        square = 0.999 * square + 0.001 * gradient**2
        size = np.sqrt(square / (1 - 0.999**step)) + 1e-8
        return np.asarray(mean / (1 - 0.9**step) / size)

    return direction


def descend(
    objective: Objective,
    monitor: Monitor,
    direction: Callable[[Floats], Floats],
    rate: float,
    batch_size: int,
    seed: int,
) -> None:
    """Step against each batch's mean gradient. An iteration is one pass over the examples."""
    net, examples = objective.net, objective.examples
    random, whole = np.random.default_rng(seed), batch_size >= len(examples)
    # A batch's own number of rows would make a row count for less in a long sequence than in H.
    mean_rows = len(examples.X) / len(examples)
    weights = last_good = net.weights
    step = 0

    def measure(batch: Examples | None = None) -> tuple[float, Floats]:
        nonlocal weights, last_good
        weights, result = objective.near(weights, batch)
        if result:
            last_good = weights
            return result
        cause = f" ({net.diagnose(examples)})" if np.isfinite(weights).all() else ""
        net.weights = last_good
        raise DivergenceError(
            f"training diverged at step {step}{cause}; the network keeps finite weights. "
            f"Try a rate below {rate:g}",
            step,
        )

    _, gradient = measure()
    while True:
        order = random.permutation(len(examples))
        for start in range(0, len(examples), batch_size):
            chosen = order[start : start + batch_size]
            if not whole:
                _, gradient = measure(examples.take(chosen))
            weights = weights - rate * direction(gradient / (len(chosen) * mean_rows))
            step += 1
        value, gradient = measure()
        monitor.record(weights, value)
