"""Least squares with exact Jacobians, by SciPy's trust-region method."""

from __future__ import annotations

from contextlib import nullcontext, suppress
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from netgraph.arrays import Floats, as_examples
from netgraph.learning.history import Monitor, Stop
from netgraph.network import Network

FEW_WEIGHTS = 20  # A formula, which is worth more effort than a large network.
_WHOLE_JACOBIAN = 200_000  # Numbers. Past this, JᵀJ is summed by blocks.
_TOLERANCE = 1e-15  # Looser ones miss the sixth digit on several of NIST's problems.


def normal_equations(net: Network, X: ArrayLike, Y: ArrayLike) -> tuple[Floats, Floats, float]:
    """Return JᵀJ, Jᵀe and H, for the errors e and their Jacobian J, in bounded memory.

    Examples
    --------
    >>> import netgraph as ng
    >>> normal_equations(ng.from_formula("w*x", parameters={"w": 1}), [1, 2], [2, 4])
    (array([[5.]]), array([-5.]), 2.5)
    """
    X, Y = as_examples(X, Y, net.inputs, net.outputs)
    loss, gradient = net.gradient(X, Y, check=False)
    curvature = np.zeros((len(gradient), len(gradient)))
    with np.errstate(all="ignore"):
        for rows, block in net.jacobian_blocks(X):
            J = _at_targets(block, Y[rows])
            curvature += J.T @ J
    return curvature, gradient, loss


def standard_errors(net: Network, X: ArrayLike, Y: ArrayLike) -> Floats:
    """Return the standard error of each weight of a network that was fitted by least squares.

    They are the roots of the diagonal of s² (JᵀJ)⁻¹. One that the data cannot fix is infinite.

    Examples
    --------
    >>> import netgraph as ng
    >>> standard_errors(ng.from_formula("c", ["x"], {"c": 2}), [0, 1], [1, 3]).round(6)
    array([1.])
    """
    X, Y = as_examples(X, Y, net.inputs, net.outputs)
    count, targets = len(net.weight_slots), np.ma.count(Y)
    if targets <= count or not count:
        return np.full(count, np.inf)
    triangle: Any = np.empty((0, count))
    for rows, block in net.jacobian_blocks(X):  # QR keeps the digits that JᵀJ would lose.
        triangle = np.linalg.qr(np.vstack([triangle, _at_targets(block, Y[rows])]), mode="r")
    scale = _nonzero(np.linalg.norm(triangle, axis=0))
    _, singular, directions = np.linalg.svd(triangle / scale)
    fixed = singular > 1e-13
    spread = np.linalg.norm(directions[fixed] / singular[fixed, None], axis=0) / scale
    errors = spread * np.sqrt(2 * net.gradient(X, Y)[0] / (targets - count))
    return np.where((abs(directions[~fixed]) > 1e-6).any(axis=0), np.inf, errors)


def least_squares(net: Network, X: NDArray[Any], Y: NDArray[Any], monitor: Monitor) -> None:
    from scipy import optimize

    from netgraph.learning.blas import one_blas_thread

    start = net.weights
    condensed = Y.size * len(start) > _WHOLE_JACOBIAN and Y.size > len(start)
    errors = np.empty(0)

    def residuals(weights: Floats) -> Floats:
        nonlocal errors
        if not np.isfinite(weights).all():
            raise _NoDirection
        net.weights = weights
        errors = _at_targets(net.predict(X, check=False) - np.asarray(Y), Y)
        return np.pad([np.linalg.norm(errors)], (0, len(start))) if condensed else errors

    def jacobian(weights: Floats) -> Floats:
        # SciPy asks for a Jacobian just after each step that it accepts.
        loss = float(errors @ errors) / 2
        if loss < monitor.history.loss and not np.array_equal(weights, monitor.best):
            monitor.record(weights, loss)
        if loss == 0:
            raise Stop("converged")
        J = _condense(net, X, Y) if condensed else _at_targets(net.jacobian(X, check=False), Y)
        if not np.isfinite(J).all():
            raise net.diagnose(X, Y)
        return J

    def solve(weights: Floats, scale: Any) -> None:
        # There is no test on the gradient, whose size depends on the units of the data.
        stops = {"ftol": _TOLERANCE, "xtol": _TOLERANCE, "gtol": None}
        with suppress(_NoDirection):
            limit = 10 * monitor.iterations + 100
            optimize.least_squares(
                residuals, weights, jacobian, x_scale=scale, max_nfev=limit, **stops
            )

    def is_stalled() -> bool:
        """Tell whether a formula's result has ceased to depend on one of its weights."""
        if len(start) > FEW_WEIGHTS:
            return False
        net.weights = monitor.best
        curvature, _, loss = normal_equations(net, X, Y)
        return bool((np.diag(curvature) * _nonzero(abs(start)) ** 2).min() < 1e-20 * loss)

    # NumPy and SciPy each bring a pool of BLAS threads, which fight when called by turns.
    with one_blas_thread() if len(start) > FEW_WEIGHTS else nullcontext():
        # Unscaled steps find the way best from poor starts, but may throw a weight far smaller than
        # the others onto a plateau. Then steps in proportion to the starting values get a turn.
        solve(start, 1.0)
        if is_stalled():
            solve(start, _nonzero(abs(start)))
        solve(monitor.best, "jac")  # This finishes the digits of weights of unlike size.
    raise Stop("stalled" if is_stalled() else "converged")


class _NoDirection(Exception):
    """The gradient is exactly zero, so SciPy's step is 0 / 0."""


def _condense(net: Network, X: NDArray[Any], Y: NDArray[Any]) -> Floats:
    """Return a small J that, with the errors (‖e‖, 0, …, 0), has the same JᵀJ and Jᵀe."""
    curvature, gradient, loss = normal_equations(net, X, Y)
    if not np.isfinite(curvature).all():
        raise net.diagnose(X, Y)
    first, scale = gradient / np.sqrt(2 * loss), _nonzero(np.sqrt(np.diag(curvature)))
    rest = (curvature - np.outer(first, first)) / np.outer(scale, scale)
    squares, directions = np.linalg.eigh(rest)
    return np.vstack([first, np.sqrt(squares.clip(0))[:, None] * directions.T * scale])


def _at_targets(values: Floats, Y: NDArray[Any]) -> Floats:
    """Given an entry for each row and output, list those that have a target."""
    if type(Y) is np.ndarray:
        return values.reshape(Y.size, *values.shape[2:])
    return values[~np.ma.getmaskarray(Y)]


def _nonzero(scale: Floats) -> Floats:
    return np.where(scale > 0, scale, 1.0)
