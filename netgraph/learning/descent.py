"""The methods that need only the gradient: L-BFGS, Adam and plain descent."""

from __future__ import annotations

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


def descend(
    objective: Objective, monitor: Monitor, rate: float, batch_size: int, seed: int
) -> None:
    """Step against each batch's mean gradient. An iteration is one pass over the examples."""
    from netgraph.learning.epochs import Stepper  # It loads numba.

    net, examples = objective.net, objective.examples
    random, whole = np.random.default_rng(seed), batch_size >= len(examples)
    stepper = Stepper(objective, monitor.history.method == "adam", rate, batch_size)
    # A batch's own number of rows would make a row count for less in a long sequence than in H.
    mean_rows = len(examples.X) / len(examples)

    def measure(batch: Examples | None = None) -> tuple[float, Floats]:
        stepper.weights[:], result = objective.near(stepper.weights, batch)
        if result:
            stepper.last_good[:] = stepper.weights
            return result
        cause = f" ({net.diagnose(examples)})" if np.isfinite(stepper.weights).all() else ""
        net.weights = stepper.last_good
        raise DivergenceError(
            f"training diverged at step {stepper.steps}{cause}; the network keeps finite weights. "
            f"Try a rate below {rate:g}",
            stepper.steps,
        )

    _, gradient = measure()
    while True:
        if whole:
            stepper.step(gradient, len(examples.X))
        left = random.permutation(0 if whole else len(examples))
        # The kernel leaves any batch that needs care: an overflow, a bound, sequences, or threads.
        while len(left := stepper.run(left)):
            chosen, left = left[:batch_size], left[batch_size:]
            stepper.step(measure(examples.take(chosen))[1], len(chosen) * mean_rows)
        value, gradient = measure()
        monitor.record(stepper.weights, value)
