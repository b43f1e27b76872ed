"""Trying many weights for a formula at once, with the linear ones solved for.

This is Golub and Pereyra's variable projection. The formula's tape runs in NumPy, on arrays with an
axis for the candidates, since a call of the kernel for each would cost far more than its work.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from netgraph.arrays import Floats
from netgraph.graph.running.passes import SILENT
from netgraph.learning.formula.soundness import Sample
from netgraph.learning.residuals import nonzero
from netgraph.network import Network
from netgraph.tape.primitives import Op
from netgraph.trace import Trace

_NUMBERS = 16_000  # In each of the tape's values at a time, so that they stay in the cache.
_RIDGE = 1e-13  # Keeps equal columns, of length 1, from making the equations singular.
_FIRST_DAMPING, _AFTER_FAILURE, _AFTER_SUCCESS = 1e-2, 8, 1 / 8  # Bold, for so few steps.


class Candidates:
    """Works on `points`: arrays with a row of weights for each candidate."""

    def __init__(self, net: Network, sample: Sample) -> None:
        trace, slots, outputs = Trace(net), net.weight_slots.tolist(), range(len(net.outputs))
        self.sample, self.bounds = sample, net.weight_bounds
        self._tape, self._values = trace.tape, net.store.values.copy()
        self._places = {slot: place for place, slot in enumerate(slots)}
        duals = [
            trace.backward([1.0 if k == line else SILENT for k in outputs], [], True)
            for line in outputs
        ]
        # Each of these has a node for each output.
        self._outputs = trace.nodes(trace.outputs)
        self._by_weights = [trace.nodes(d.parameters[slot] for d in duals) for slot in slots]
        self._by_inputs = [trace.nodes(d.inputs[k] for d in duals) for k in range(len(net.inputs))]
        self.is_linear = np.zeros(len(slots), bool)
        for place, slopes in enumerate(self._by_weights):
            # A weight is linear if its slope reads neither itself nor another linear weight.
            # One with no slope at all is a threshold, as in x < c.
            leaves = (self._tape.nodes[node] for node in self._tape.needed(slopes))
            reads = [self._places.get(leaf[1]) for leaf in leaves if leaf[0] is Op.PARAMETER]
            self.is_linear[place] = any(self._tape.constants.get(node) != 0 for node in slopes)
            self.is_linear[place] &= not any(self.is_linear[k] for k in reads if k is not None)

    def errors(self, points: Floats) -> Floats:
        """Return the errors, with shape (candidates, rows, outputs)."""
        return self.sample.errors(self._run(points, [self._outputs])[:, 0])

    def solved(self, points: Floats) -> tuple[Floats, Floats]:
        """Return the points with their best linear weights, and their sums of squared errors."""
        if len(points) > (most := max(_NUMBERS // len(self.sample.X), 1)):
            parts = [self.solved(points[at : at + most]) for at in range(0, len(points), most)]
            return np.vstack([part[0] for part in parts]), np.hstack([part[1] for part in parts])
        linear, points = self.is_linear, np.where(self.is_linear, 0.0, points)
        errors, J = self._linearised(points, [self._by_weights[k] for k in np.flatnonzero(linear)])
        points[:, linear] = _steps(J, errors, 0.0)
        points = points.clip(*self.bounds)
        squares = ((errors + (points[:, None, linear] @ J)[:, 0]) ** 2).sum(axis=1)
        return points, np.where(np.isnan(squares), np.inf, squares)

    def refined(self, points: Floats, steps: int) -> tuple[Floats, Floats]:
        """Take steps of Levenberg and Marquardt's method from every point."""
        points, squares = self.solved(points)
        damping = np.full(len(points), _FIRST_DAMPING)
        for _ in range(steps):
            errors, J = self._linearised(points, self._by_weights)
            moved = points + _steps(J, errors, np.outer(damping, ~self.is_linear))
            trials, results = self.solved(moved.clip(*self.bounds))
            is_better = results < squares
            points[is_better], squares[is_better] = trials[is_better], results[is_better]
            damping *= np.where(is_better, _AFTER_SUCCESS, _AFTER_FAILURE)
        return points, squares

    def is_rough(self, points: Floats) -> Any:
        """Mark the curves that swing between neighbouring rows, as a wave's aliases do.

        The fastest wave that rows can show turns by π from one to the next.
        """
        values = self._run(points, [self._outputs, *self._by_inputs])
        moves = values[:, 1:] * self.sample.gaps.T[:, :, None]
        swings = np.where(np.isfinite(moves), moves**2, 0.0).mean(axis=2).sum(axis=2)
        return swings.max(axis=1, initial=0) > np.pi**2 * values[:, 0].var(axis=1).sum(axis=1)

    def _linearised(self, points: Floats, slopes: list[list[int]]) -> tuple[Floats, Floats]:
        """Return the errors (candidates, targets) and J (candidates, slopes, targets)."""
        values, trust = self._run(points, [self._outputs, *slopes]), self.sample.trust
        J = np.where(trust > 0, values[:, 1:] * trust, 0.0)
        errors = self.sample.errors(values[:, 0]).reshape(len(points), trust.size)
        return errors, J.reshape(len(points), len(slopes), trust.size)

    def _run(self, points: Floats, results: list[list[int]]) -> Floats:
        """Return the nodes' values, with shape (candidates, results, rows, outputs)."""
        values: dict[int, Any] = dict(self._tape.constants)
        for node in self._tape.needed(node for nodes in results for node in nodes):
            op, *rest = self._tape.nodes[node]
            if op is Op.INPUT:
                values[node] = self.sample.X[:, rest[0]]
            elif op is Op.PARAMETER:
                place = self._places.get(rest[0])
                values[node] = self._values[rest[0]] if place is None else points[:, place, None]
            elif op.arity:
                values[node] = np.asarray(op.row.meaning(*(values[k] for k in rest)), float)
        table = np.empty((len(points), len(results), *self.sample.Y.shape))
        for at, nodes in enumerate(results):
            for output, node in enumerate(nodes):
                table[:, at, :, output] = values[node]
        return table


def _steps(J: Floats, errors: Floats, damping: Any) -> Floats:
    """Return each candidate's damped Gauss–Newton step. A weight with no finite slope stays."""
    sizes = abs(J).max(axis=2, keepdims=True)  # First, since the squares might overflow.
    J = np.where(np.isfinite(sizes), J / nonzero(sizes), 0.0)
    curvature, each = J @ J.swapaxes(1, 2), np.arange(J.shape[1])
    curvature[:, each, each] = nonzero(curvature[:, each, each]) * (1 + _RIDGE + damping)
    return np.asarray(-np.linalg.solve(curvature, J @ errors[..., None]) / nonzero(sizes))[..., 0]
