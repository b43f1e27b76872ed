"""The errors at the targets, in units of their sigma, and what follows from their Jacobian."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from netgraph.arrays import Floats
from netgraph.evaluation.many_rows import with_loss
from netgraph.examples import Data, Examples
from netgraph.learning.objective import Objective
from netgraph.network import Network

_TOUCHING = 1e-6  # Of the step that a weight would take if it were free: its gap from a bound.


def normal_equations(
    net: Network, X: Data, Y: Data | None = None, *, sigma: Data | None = None
) -> tuple[Floats, Floats, float]:
    """Return JᵀJ, Jᵀe and H, for the errors e and their Jacobian J, in bounded memory.

    `sigma` divides each error, as in `netgraph.fit`.

    Examples
    --------
    >>> import netgraph as ng
    >>> normal_equations(ng.from_formula("w*x", parameters={"w": 1}), [1, 2], [2, 4])
    (array([[5.]]), array([-5.]), 2.5)
    """
    examples, _ = with_loss(net, X, Y, "squared", sigma)
    loss, gradient = net.gradient(examples, check=False)
    curvature = np.zeros((len(gradient), len(gradient)))
    with np.errstate(all="ignore"):
        for J in _jacobian_blocks(net, examples):
            curvature += J.T @ J
    return curvature, gradient, loss


def with_decay(objective: Objective) -> tuple[Floats, Floats, float]:
    """Return the normal equations of a fit, at the network's weights."""
    curvature, gradient, loss = normal_equations(objective.net, objective.examples)
    if decay := objective.decay:
        weights = objective.net.weights
        curvature[np.diag_indices(len(weights))] += decay
        gradient, loss = gradient + decay * weights, loss + decay * float(weights @ weights) / 2
    return curvature, gradient, loss


def standard_errors(
    net: Network, X: Data, Y: Data | None = None, *, sigma: Data | None = None
) -> Floats:
    """Return the standard error of each weight of a network that was fitted by least squares.

    They are the roots of the diagonal of s² (JᵀJ)⁻¹, where s² is the errors' variance, or 1 if
    `sigma` says what that is. One that the data cannot fix is infinite. A weight that presses
    against a bound has NaN, and the others' errors are then those with it frozen there.

    Examples
    --------
    >>> import netgraph as ng
    >>> standard_errors(ng.from_formula("c", ["x"], {"c": 2}), [0, 1], [1, 3]).round(6)
    array([1.])
    """
    examples, _ = with_loss(net, X, Y, "squared", sigma)
    result = np.full(len(net.weight_slots), np.nan)
    free = ~_is_held(net, examples)
    count, targets = int(free.sum()), np.ma.count(examples.Y)
    if not count or (targets <= count and examples.sigma is None):
        return np.where(free, np.inf, result)
    triangle: Any = np.zeros((max(count - targets, 0), count))
    for J in _jacobian_blocks(net, examples):  # QR keeps the digits that JᵀJ would lose.
        triangle = np.linalg.qr(np.vstack([triangle, J[:, free]]), mode="r")
    loss, _ = net.gradient(examples)
    variance = 2 * loss / (targets - count) if examples.sigma is None else 1.0
    scale = nonzero(np.linalg.norm(triangle, axis=0))
    _, singular, directions = np.linalg.svd(triangle / scale)
    fixed = singular > 1e-13
    spread = np.linalg.norm(directions[fixed] / singular[fixed, None], axis=0) / scale
    is_loose = (abs(directions[~fixed]) > 1e-6).any(axis=0)
    result[free] = np.where(is_loose, np.inf, spread * np.sqrt(variance))
    return result


def free_steps(net: Network, examples: Examples, decay: float = 0.0) -> Floats:
    """Return the Gauss–Newton step of each weight, if it moved alone and had no bounds."""
    curvature, gradient, _ = normal_equations(net, examples)
    return -(gradient + decay * net.weights) / nonzero(np.diag(curvature) + decay)


def at_targets(values: Floats, examples: Examples, rows: slice = slice(None)) -> Floats:
    """Given an entry for each of these rows and each output, list those that have a target."""
    Y = examples.Y[rows]
    if examples.sigma is not None:
        values = (values.T / examples.sigma[rows].T).T
    if type(Y) is np.ndarray:
        return values.reshape(Y.size, *values.shape[2:])
    return values[~np.ma.getmaskarray(Y)]


def nonzero(scale: Floats) -> Floats:
    return np.where(scale > 0, scale, 1.0)


def _jacobian_blocks(net: Network, examples: Examples) -> Iterator[Floats]:
    return (at_targets(block, examples, rows) for rows, block in net.jacobian_blocks(examples))


def _is_held(net: Network, examples: Examples) -> Any:
    """Mark the weights that a bound holds back. Least squares ends near a bound, not on it."""
    low, high = net.weight_bounds
    if not np.isfinite([low, high]).any():
        return np.zeros(len(low), bool)
    steps = free_steps(net, examples)
    return np.where(steps < 0, net.weights - low, high - net.weights) < _TOUCHING * abs(steps)
