"""The methods that need only the gradient: L-BFGS, Adam and plain descent."""

from __future__ import annotations

from collections.abc import Callable
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from netgraph.arrays import Floats
from netgraph.learning.history import DivergenceError, Monitor, Stop
from netgraph.network import Network


def lbfgs(net: Network, X: NDArray[Any], Y: NDArray[Any], loss: str, monitor: Monitor) -> None:
    from scipy import optimize

    unit = monitor.history.loss or 1.0  # In units of the first H, tolerances suit any data.

    def objective(weights: Floats) -> tuple[float, Floats]:
        if np.isfinite(weights).all():
            net.weights = weights
            value, gradient = net.gradient(X, Y, loss, check=False)
            if np.isfinite(value) and np.isfinite(gradient).all():
                return value / unit, gradient / unit
        return 2.0, np.zeros(len(weights))  # Worse than the start, so the line search backs off.

    def record(intermediate_result: Any) -> None:
        monitor.record(intermediate_result.x, float(intermediate_result.fun) * unit)

    limit = monitor.iterations + 1
    options = {"maxiter": limit, "maxfun": 50 * limit, "maxls": 50, "ftol": 1e-15, "gtol": 0}
    optimize.minimize(
        objective, monitor.best, jac=True, method="L-BFGS-B", callback=record, options=options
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
    net: Network,
    X: NDArray[Any],
    Y: NDArray[Any],
    loss: str,
    monitor: Monitor,
    direction: Callable[[Floats], Floats],
    rate: float,
    batch_size: int,
    seed: int,
) -> None:
    """Step against each batch's mean gradient. An iteration is one pass over the rows."""
    random, whole = np.random.default_rng(seed), batch_size >= len(X)
    weights = last_good = net.weights
    step = 0

    def measure(rows: Any) -> tuple[float, Floats]:
        nonlocal last_good
        if np.isfinite(weights).all():
            net.weights = weights
            value, gradient = net.gradient(X[rows], Y[rows], loss, check=False)
            if np.isfinite(value) and np.isfinite(gradient).all():
                last_good = weights
                return value, gradient
        cause = f" ({net.diagnose(X, Y)})" if np.isfinite(weights).all() else ""
        net.weights = last_good
        raise DivergenceError(
            f"training diverged at step {step}{cause}; the last finite weights are kept. "
            f"Try a rate below {rate:g}",
            step,
        )

    _, gradient = measure(slice(None))
    while True:
        order = random.permutation(len(X))
        for start in range(0, len(X), batch_size):
            rows = order[start : start + batch_size]
            if not whole:
                _, gradient = measure(rows)
            weights = weights - rate * direction(gradient / len(rows))
            step += 1
        value, gradient = measure(slice(None))
        monitor.record(weights, value)
