"""The errors at the targets, in units of their sigma, and what follows from their Jacobian."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from netgraph.arrays import Floats
from netgraph.evaluation.many_rows import with_loss
from netgraph.examples import Data, Examples
from netgraph.learning.gram import gram_matrix
from netgraph.learning.objective import Objective
from netgraph.network import Network

_TOUCHING = 1e-6  # Of the step that a weight would take if it were free: its gap from a bound.
_SINGULAR = 1e-13  # With J's columns of length 1, a singular value below this is rounding.
_INVOLVED = 1e-6  # A weight's share in a direction, above what rounding gives it.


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
    return curvature_of(net, examples), gradient, loss


@np.errstate(all="ignore")
def curvature_of(net: Network, examples: Examples, decay: float = 0.0) -> Floats:
    """Return JᵀJ at the network's weights, with the decay on its diagonal."""
    curvature = np.diag(np.full(len(net.weight_slots), decay))
    for J in _jacobian_blocks(net, examples):
        curvature += gram_matrix(J)
    return curvature


def with_decay(objective: Objective) -> tuple[Floats, Floats, float]:
    """Return the normal equations of a fit, at the network's weights."""
    net, examples = objective.net, objective.examples
    loss, gradient = objective.measured(examples)
    return curvature_of(net, examples, objective.decay), gradient, loss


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
    covariance = Covariance.of(net, with_loss(net, X, Y, "squared", sigma)[0])
    is_finite = ~covariance.is_loose & np.isfinite(covariance.unit)
    result = np.where(covariance.is_held, np.nan, np.inf)
    has_error = is_finite & ~covariance.is_held
    result[has_error] = np.linalg.norm(covariance.fixed[has_error], axis=1) * covariance.unit
    return result


def correlations(net: Network, X: Data, Y: Data | None = None, sigma: Data | None = None) -> Floats:
    """Return the correlations between the weights of a network that was fitted by least squares.

    Near ±1, the data fix a combination of two weights far better than either. A weight that
    presses against a bound, or that the data cannot fix, has NaN.

    Examples
    --------
    >>> import netgraph as ng
    >>> line = ng.from_formula("a*x + b", parameters={"a": 1, "b": 0})
    >>> correlations(line, [1, 2, 3], [1, 2, 3]).round(3)
    array([[ 1.   , -0.926],
           [-0.926,  1.   ]])
    """
    covariance = Covariance.of(net, with_loss(net, X, Y, "squared", sigma)[0])
    rows = covariance.fixed / nonzero(np.linalg.norm(covariance.fixed, axis=1))[:, None]
    lacks = covariance.is_held | covariance.is_loose
    return np.where(lacks | lacks[:, None], np.nan, (rows @ rows.T).clip(-1, 1))


@dataclass(frozen=True)
class Covariance:
    """The weights' covariance, unit²·F·Fᵀ, where F·Fᵀ is (JᵀJ)⁻¹ for those that no bound holds."""

    factor: Floats  # F. Its columns past `rank` are vast: the data do not fix those directions.
    rank: int
    least_singular: float
    freedom: int
    unit: float  # The errors' scatter, or 1 if they have a sigma.
    is_held: Any
    is_loose: Any

    @classmethod
    def of(cls, net: Network, examples: Examples) -> Covariance:
        loss, _ = net.gradient(examples)
        free = ~_is_held(net, examples)
        count, targets = int(free.sum()), int(np.ma.count(examples.Y))
        triangle: Any = np.zeros((max(count - targets, 0), count))
        # QR keeps the digits that JᵀJ would lose.
        for J in _jacobian_blocks(net, examples) if count else ():
            triangle = np.linalg.qr(np.vstack([triangle, J[:, free]]), mode="r")
        scale = nonzero(np.linalg.norm(triangle, axis=0))
        _, singular, directions = np.linalg.svd(triangle / scale)
        rank = int((singular > _SINGULAR).sum())
        freedom = targets - rank
        factor, is_loose = np.zeros((len(free), count)), np.zeros(len(free), bool)
        factor[free] = directions.T / singular.clip(_SINGULAR) / scale[:, None]
        is_loose[free] = (abs(directions[rank:]) > _INVOLVED).any(axis=0)
        scatter = np.sqrt(2 * loss / freedom) if freedom > 0 else np.inf
        unit = scatter if examples.sigma is None else 1.0
        return cls(factor, rank, singular.min(initial=1), freedom, unit, ~free, is_loose)

    @property
    def fixed(self) -> Floats:
        return self.factor[:, : self.rank]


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
