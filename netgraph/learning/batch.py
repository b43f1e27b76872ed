"""Training on a whole table."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import cache, partial
from numbers import Integral, Real
from typing import Any

import numpy as np

from netgraph.examples import Data, Examples
from netgraph.graph.losses import Loss, LossFunction
from netgraph.learning import descent
from netgraph.learning.formula.formula_fit import fit_formula, is_formula
from netgraph.learning.history import EditedError, History, Monitor
from netgraph.learning.least_squares import FEW_WEIGHTS, least_squares
from netgraph.learning.objective import Objective
from netgraph.learning.runs import Method, best_run
from netgraph.network import Network

METHODS = ("auto", "least-squares", "lbfgs", "adam", "sgd")
_LEAST_SQUARES_PAYS = 300  # Weights. A step costs their number cubed.
_LEAST_SQUARES_LIMIT = 5_000


def fit(
    net: Network,
    X: Data,
    Y: Data,
    method: str = "auto",
    *,
    loss: str | LossFunction = "squared",
    sigma: Data | None = None,
    decay: float = 0.0,
    validation: Sequence[Any] | None = None,
    restarts: int = 0,
    search: bool = True,
    iterations: int | None = None,
    target: float | None = None,
    rate: float = 0.01,
    batch_size: int | None = None,
    seed: int = 0,
    callback: Callable[[History], object] | None = None,
) -> History:
    """Train a network in place, within its weights' bounds, and return the history.

    After Ctrl-C or an error, the network holds the best weights found so far; after a
    `DivergenceError`, the last finite ones.

    Parameters
    ----------
    net : Network
    X, Y : array
        One row per example; with delays, per time step. Or many sequences, as an array of shape
        (sequences, steps, columns) or a list of tables. A masked target is no target.
    method : {"auto", "least-squares", "lbfgs", "adam", "sgd"}
        The default is least squares for the squared loss and up to 300 weights, else L-BFGS.
        Least squares takes up to 5,000 weights.
    loss : {"squared", "cross-entropy", "huber"} or callable
        Cross-entropy takes the outputs as logits, and targets as probabilities or classes. A
        function takes one row's outputs and targets, and returns its error.
        It is called as the fit begins, to build a graph, so it must keep to arithmetic and NumPy.
        It cannot see the weights: for a penalty on one, make it an output. Huber's corner is at an
        error of 1, or of `sigma`.
    sigma : float or array, optional
        Divides each error: one for all, or for each row, output or target.
    decay : float
        Adds ½·decay·Σw² to H.
        That covers biases too, and `standard_errors` knows nothing of it. H is a sum over the rows,
        so a given decay counts for less on a longer table.
    validation : (X, Y) or (X, Y, sigma), optional
        Keep the weights with the least loss on these, and stop when it has long ceased to fall.
        That is after 50 iterations with no gain, or as many as led to the best, if that is more.
    restarts : int
        The number of further fits, from random weights. The best of all is kept.
        `validation` decides if it is given, and otherwise H.
    search : bool
        If least squares on a formula ends badly, look for a better start, and go on from there.
        A formula has up to 20 named weights, and no groups, delays or `decay`. The callback sees
        the search as one iteration.
    iterations : int, optional
        The limit for each fit. For Adam and SGD, an iteration is a pass over the rows.
        The default is 1,000 for them, and 2,000 for L-BFGS. For least squares it is 1,000, or
        10,000 for up to 20 weights, and down to 500 on a long table.
    target : float, optional
        Stop when H is no more than this.
    rate, batch_size
        For Adam and SGD: the step, and the rows or sequences in a batch (32; of one series, all).
    seed : int
        For the batches' order and the restarts' weights.
    callback : callable, optional
        Called with the history after each iteration. A true result stops the fit. It may look at
        the network, but not edit it.

    Examples
    --------
    >>> import netgraph as ng
    >>> net = ng.from_formula("a * exp(b*x)", parameters={"a": 1, "b": 0})
    >>> fit(net, [0, 1, 2], [3, 6, 12]).reason
    'converged'
    >>> net.weights.round(4)
    array([3.    , 0.6931])
    """
    if not (isinstance(decay, Real) and 0 <= decay < math.inf):
        raise ValueError(f"decay must be a finite number, 0 or more, not {decay!r}")
    if not isinstance(restarts, Integral) or restarts < 0:
        raise ValueError(f"restarts must be a whole number, 0 or more, not {restarts!r}")
    objective, unseen = _objectives(net, loss, float(decay), (X, Y, sigma), validation)
    examples, count = objective.examples, len(net.weight_slots)
    method = _chosen_method(method, loss, count)
    if iterations is None:
        iterations = _default_iterations(method, count, examples.Y.size)
    is_series = bool(net.delays) and examples.lengths is None
    if batch_size is None:
        batch_size = len(examples) if is_series else 32
    for name, number in ("batch_size", batch_size), ("seed", seed):
        if isinstance(number, Real) and (not isinstance(number, Integral) or number < 0):
            raise ValueError(f"{name} must be a whole number, 0 or more, not {number!r}")
    if iterations < 0 or batch_size < 1 or not 0 < rate < math.inf:
        raise ValueError(f"{iterations=}, {batch_size=} and {rate=} must all be positive")
    if is_series and batch_size < len(examples):
        raise ValueError(
            "with delays the rows are one series, so leave batch_size out, or give many sequences"
        )

    in_batches = partial(descent.descend, rate=rate, batch_size=batch_size, seed=seed)
    as_formula = method == "least-squares" and not decay and not net.delays and is_formula(net)

    watched = callback and _without_edits(callback, net)

    def new_monitor(restart: int) -> Monitor:
        history, start = History(method, restart=restart), net.weights
        monitor = Monitor(history, iterations, target, watched, unseen, best=start, kept=start)
        monitor.may_search = search and as_formula and not restart and iterations > 0
        return monitor

    methods: dict[str, Method] = {
        "least-squares": fit_formula if as_formula else least_squares,
        "lbfgs": descent.lbfgs,
    }
    return best_run(objective, methods.get(method, in_batches), new_monitor, restarts, seed)


def _without_edits(callback: Callable[[History], object], net: Network) -> Callable[..., object]:
    """A method's memory, and a kernel's, is laid out for the weights and columns at the start."""

    def layout() -> tuple[Any, ...]:
        return net.inputs, net.outputs, net.weight_slots.tobytes()

    def watched(history: History) -> object:
        before, result = layout(), callback(history)
        if layout() != before:
            raise EditedError(
                "the callback changed the network's inputs, outputs or set of weights; return True "
                "to stop the fit, edit the network after that, and fit again"
            )
        return result

    return watched


def _objectives(
    net: Network, loss: str | LossFunction, decay: float, training: Sequence[Any], validation: Any
) -> tuple[Objective, Objective | None]:
    """Read the training data and the validation data. They share a loss's graph if they can."""
    net.require_outputs()
    graph_of_loss = cache(partial(Loss.of, loss, len(net.outputs)))

    def read(decay: float, X: Data, Y: Data, sigma: Data | None = None) -> Objective:
        classes = loss == "cross-entropy"
        examples = Examples.read(X, Y, net.inputs, net.outputs, classes=classes, sigma=sigma)
        if examples.Y is None:
            raise ValueError("Y is missing; give the targets")
        if not np.ma.count(examples.Y):
            masked = ": every target is masked" * bool(len(examples))
            raise ValueError(f"there are no rows to fit{masked}")
        examples.require_finite()
        graph = graph_of_loss(type(examples.Y) is not np.ndarray, examples.sigma is not None)
        examples.table(graph)  # This refuses masks that the loss cannot follow.
        return Objective(net, examples, graph, decay)

    objective = read(decay, *training)
    if validation is None:
        return objective, None
    if not isinstance(validation, tuple | list) or len(validation) not in (2, 3):
        raise ValueError("validation must be (X, Y) or (X, Y, sigma)")
    sigma = training[2]
    if len(validation) == 2 and sigma is not None and _is_by_output(sigma, len(net.outputs)):
        validation = *validation, sigma  # It belongs to the outputs, and not to the rows.
    try:
        return objective, read(0.0, *validation)
    except ValueError as error:
        raise ValueError(f"in the validation data, {error}") from None


def _is_by_output(sigma: Any, outputs: int) -> bool:
    return not np.iterable(sigma) or (len([*sigma]) == outputs and all(map(np.isscalar, sigma)))


def _chosen_method(method: str, loss: object, weights: int) -> str:
    if method not in METHODS:
        raise ValueError(f"unknown method {method!r}; choose from {', '.join(METHODS)}")
    if method == "auto":
        return "least-squares" if loss == "squared" and weights <= _LEAST_SQUARES_PAYS else "lbfgs"
    if method == "least-squares" and loss != "squared":
        raise ValueError("least-squares needs the squared loss; use method='lbfgs'")
    if method == "least-squares" and weights > _LEAST_SQUARES_LIMIT:
        raise ValueError(
            f"least-squares takes up to {_LEAST_SQUARES_LIMIT:,} weights, not {weights:,}; "
            "use method='lbfgs'"
        )
    return method


def _default_iterations(method: str, weights: int, targets: int) -> int:
    if method == "least-squares":
        affordable = 500_000_000 // max(weights * targets, 1)
        return min(max(affordable, 500), 10_000 if weights <= FEW_WEIGHTS else 1_000)
    return 2_000 if method == "lbfgs" else 1_000
