"""Running a method from one start or several, and leaving the network with the best weights."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from netgraph.graph.diagnosis import NotFiniteError
from netgraph.learning.formula.formula_fit import find_finite_start
from netgraph.learning.history import DivergenceError, EditedError, History, Monitor, Stop
from netgraph.learning.objective import Objective

Method: TypeAlias = Callable[[Objective, Monitor], None]
"""It starts from the network's weights, reports each iteration, and ends by raising `Stop`."""

_ENDS_ALL = "callback", "target reached", "no weights"


def best_run(
    objective: Objective,
    method: Method,
    new_monitor: Callable[[int], Monitor],
    restarts: int,
    seed: int,
) -> History:
    """Fit from the network's weights and then from random ones. Fail only if every run does."""
    net, random = objective.net, np.random.default_rng(seed)
    runs: list[Monitor] = []
    failures: list[Exception] = []
    try:
        for restart in range(restarts + 1):
            if restart:
                net.randomise(random)
            runs.append(monitor := new_monitor(restart))
            try:
                _run(objective, method, monitor)
            except (DivergenceError, NotFiniteError) as error:
                failures.append(error)
                if isinstance(error, DivergenceError) and not (restarts or monitor.validation):
                    monitor.kept = net.weights  # The last finite ones show what went wrong.
            if monitor.history.reason in _ENDS_ALL:
                break
        if len(failures) == len(runs):
            raise failures[0]
        runs = [run for run in runs if run.history.reason]
    except EditedError:
        runs.clear()  # The network stays as the callback left it.
        raise
    finally:
        if runs:
            best = min(runs, key=lambda run: run.score)
            net.weights = best.kept
    return best.history


@np.errstate(all="ignore")  # A trial step may overflow; the methods reject it.
def _run(objective: Objective, method: Method, monitor: Monitor) -> None:
    net, history, validation = objective.net, monitor.history, monitor.validation
    weights, result = objective.near(net.weights)
    valueless = weights if result is None else None
    if result is None and monitor.may_search and find_finite_start(objective):
        history.abandoned_start = True
        weights, result = objective.near(net.weights)
    if result is None:
        raise net.diagnose(objective.examples)
    if validation and not validation.at(weights):
        raise NotFiniteError(f"in the validation data, {net.diagnose(validation.examples)}")
    try:
        monitor.record(weights, result[0])
        if not len(weights):
            raise Stop("no weights")
        method(objective, monitor)
    except Stop as stop:
        history.reason = str(stop)
    if valueless is not None and history.reason == "stalled":
        # Weights at which the result ignores them only hide the rows that had no value.
        net.weights, history.reason = valueless, ""
        monitor.keep(valueless, math.inf)
        raise net.diagnose(objective.examples)
    if history.method in ("adam", "sgd") and not validation:
        monitor.keep(net.weights, history.loss)  # So that another call goes on where this one ends.
