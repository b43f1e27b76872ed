"""Training on a whole table."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from netgraph.arrays import as_examples
from netgraph.learning import descent
from netgraph.learning.history import DivergenceError, History, Monitor, Stop
from netgraph.learning.least_squares import FEW_WEIGHTS, least_squares
from netgraph.network import Network

METHODS = ("auto", "least-squares", "lbfgs", "adam", "sgd")
_LEAST_SQUARES_PAYS = 300  # Weights. A step costs their number cubed.
_LEAST_SQUARES_LIMIT = 5_000


def fit(
    net: Network,
    X: ArrayLike,
    Y: ArrayLike,
    method: str = "auto",
    *,
    loss: str = "squared",
    iterations: int | None = None,
    target: float | None = None,
    rate: float = 0.01,
    batch_size: int | None = None,
    seed: int = 0,
    callback: Callable[[History], object] | None = None,
) -> History:
    """Train a network in place, and return the history.

    After Ctrl-C or an error, the network holds the best weights found so far.

    Parameters
    ----------
    net : Network
    X, Y : array
        One row per example; with delays, per time step. A masked target is no target.
    method : {"auto", "least-squares", "lbfgs", "adam", "sgd"}
        The default is least squares for the squared loss and up to 300 weights, else L-BFGS.
    loss : {"squared", "cross-entropy"}
        Cross-entropy takes the outputs as logits, and targets as probabilities or class numbers.
    iterations : int, optional
        The limit. For Adam and SGD, an iteration is a pass over the rows.
    target : float, optional
        Stop when H is no more than this.
    rate, batch_size, seed
        For Adam and SGD: the step, the rows in a batch (32; with delays, all), and their shuffling.
    callback : callable, optional
        Called with the history after each iteration. A true result stops the fit.

    Examples
    --------
    >>> import netgraph as ng
    >>> net = ng.from_formula("a * exp(b*x)", parameters={"a": 1, "b": 0})
    >>> fit(net, [0, 1, 2], [3, 6, 12]).reason
    'converged'
    >>> net.weights.round(4)
    array([3.    , 0.6931])
    """
    X, Y = as_examples(X, Y, net.inputs, net.outputs, classes=loss == "cross-entropy")
    if not np.ma.count(Y):
        net.require_outputs()
        raise ValueError("there are no rows to fit" + ": every target is masked" * bool(len(X)))
    count = len(net.weight_slots)
    method = _chosen_method(method, loss, count)
    if iterations is None:
        iterations = _default_iterations(method, count, Y.size)
    if batch_size is None:
        batch_size = len(X) if net.delays else 32
    if iterations < 0 or batch_size < 1 or not 0 < rate < math.inf:
        raise ValueError(f"{iterations=}, {batch_size=} and {rate=} must all be positive")
    if net.delays and batch_size < len(X):
        raise ValueError("with delays the rows are one series, so leave batch_size out")

    first_loss, gradient = net.gradient(X, Y, loss)
    if not np.isfinite([first_loss, *gradient]).all():
        raise net.diagnose(X, Y)
    history = History(method)
    monitor = Monitor(history, net.weights, iterations, target, callback)
    keep_latest = False
    try:
        monitor.record(net.weights, first_loss)
        with np.errstate(all="ignore"):  # A trial step may overflow; the methods reject it.
            if not count:
                raise Stop("no weights")
            if method == "least-squares":
                least_squares(net, X, Y, monitor)
            elif method == "lbfgs":
                descent.lbfgs(net, X, Y, loss, monitor)
            else:
                direction = descent.adam() if method == "adam" else np.positive
                descent.descend(net, X, Y, loss, monitor, direction, rate, batch_size, seed)
    except Stop as stop:
        history.reason, keep_latest = str(stop), method in ("adam", "sgd")
    except DivergenceError:
        keep_latest = True
        raise
    finally:
        if not keep_latest:
            net.weights = monitor.best
    return history


def _chosen_method(method: str, loss: str, weights: int) -> str:
    if method not in METHODS:
        raise ValueError(f"unknown method {method!r}; choose from {', '.join(METHODS)}")
    if method == "auto":
        return "least-squares" if loss == "squared" and weights <= _LEAST_SQUARES_PAYS else "lbfgs"
    if method == "least-squares" and loss == "cross-entropy":
        raise ValueError("least-squares needs the squared loss; use method='lbfgs'")
    if method == "least-squares" and weights > _LEAST_SQUARES_LIMIT:
        raise ValueError(
            f"least-squares takes up to {_LEAST_SQUARES_LIMIT:,} weights, not {weights:,}; "
            "use method='lbfgs'"
        )
    return method


def _default_iterations(method: str, weights: int, targets: int) -> int:
    if method == "least-squares":
        affordable = 500_000_000 // max(weights * targets, 1) if weights <= FEW_WEIGHTS else 0
        return min(max(affordable, 500), 10_000)
    return 2_000 if method == "lbfgs" else 1_000
