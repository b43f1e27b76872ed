"""The part of an error bar that grows with the distance from the fitted rows."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from netgraph.arrays import Floats
from netgraph.fields import field

_BLOCK = 2_000  # Rows at a time, to bound the memory.
_FAR = 1e4  # In squared widths. Beyond it the correlation is nil, and subnormal numbers are slow.


@dataclass(frozen=True)
class Gaps:
    """The doubt of a Gaussian process with Matérn's kernel and an unknown mean, for each output.

    Attributes
    ----------
    points : array of shape (rows, inputs)
    slopes : array of shape (outputs, inputs)
        The reciprocal widths.
    spread, blur : array of shape (outputs,)
        The standard deviation before any row is seen, and the noise's variance over its square.
    """

    points: Floats
    slopes: Floats
    spread: Floats
    blur: Floats

    @classmethod
    def parse(cls, record: Any, inputs: int, outputs: int) -> Gaps:
        rows = max(len(field(record, "points", list)), 1)
        shapes = {"points": (rows, inputs), "slopes": (outputs, inputs)}
        parts = {}
        for name in ("points", "slopes", "spread", "blur"):
            parts[name] = values = np.array(field(record, name, list), float)
            shape = shapes.get(name, (outputs,))
            if values.shape != shape or not np.isfinite(values).all():
                raise ValueError(f"{name!r} must hold finite numbers, in the shape {shape}")
        if not (parts["blur"] > 0).all():
            raise ValueError("'blur' must be positive")
        return cls(**parts)

    def doubt(self, X: Floats) -> Floats:
        """Return the standard deviation of the truth, with shape (rows, outputs)."""
        from scipy.linalg import cholesky, solve_triangular

        variance, origin = np.empty((len(X), len(self.spread))), self.points[0]
        for output, (slopes, blur) in enumerate(zip(self.slopes, self.blur, strict=True)):
            points = (self.points - origin) * slopes
            root = cholesky(_covariance(points, points) + blur * np.eye(len(points)), lower=True)
            for start in range(0, len(X), _BLOCK):
                shared = _covariance(points, (X[start : start + _BLOCK] - origin) * slopes)
                known = solve_triangular(root, shared, lower=True, check_finite=False)
                variance[start : start + _BLOCK, output] = 2 - np.sum(known**2, axis=0)
        return np.asarray(self.spread * np.sqrt(variance.clip(min=0)))


def _covariance(first: Floats, second: Floats) -> Floats:
    """Return (1 + r + r²/3)·exp(−r) at each distance r, plus 1 for the mean."""
    from scipy.spatial.distance import cdist

    squares = cdist(first, second, "sqeuclidean").clip(max=_FAR)
    return np.asarray((1 + np.sqrt(squares) + squares / 3) * np.exp(-np.sqrt(squares)) + 1)
