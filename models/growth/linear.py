"""Models that are linear in their weights, whose errors on held-out rows have a closed form."""

from __future__ import annotations

import numpy as np

from ..topologies.pieces import Floats
from .mixture import Mixture, Rows
from .refit import Fit
from .stages import EXACT, Stage

_SHRINKING = 3.0  # In choices. Few held-out rows flatter a line that is pulled towards the mean.
_RARE = 0.1  # A share of the rows. If more are lone, the line has too many slopes.
_ROUNDING = 1e-12  # Beside standardised columns, a smaller number is a zero.


def constant(rows: Rows) -> Stage:
    basis = rows.roots / np.linalg.norm(rows.roots)
    unseen = held_out(basis, -rows.Y, rows)
    return Stage.of("constant", Mixture.zero(*rows.widths), rows, -rows.Y, unseen)


def least_squares_line(rows: Rows) -> Stage:
    """A row that alone sets a slope can be predicted by nobody, and so has no held-out error."""
    line = _line(rows, None)
    is_lone = (line.unseen == -rows.Y).all(axis=1, keepdims=True)
    if not 0 < is_lone.mean() <= _RARE:
        return line
    return Stage.of("line", line.model, rows, line.errors, np.where(is_lone, np.nan, line.unseen))


def decayed_line(rows: Rows) -> Stage:
    """Return the line with the weight decay that the evidence favours, for one target."""
    return _line(rows, Fit.linear(rows).decay)._replace(choices=_SHRINKING)


def _line(rows: Rows, decay: Floats | None) -> Stage:
    signals = np.column_stack([rows.X, np.ones(len(rows.X))])
    weights, errors, unseen = solve(signals, rows, decay)
    return Stage.of("line", Mixture(*rows.widths, (), weights.T.ravel()), rows, errors, unseen)


def solve(
    signals: Floats, rows: Rows, decay: Floats | None = None
) -> tuple[Floats, Floats, Floats]:
    """Return the weights of `signals` for each target, the errors, and the held-out errors."""
    table = signals * rows.roots
    if decay is not None:
        table = np.vstack([table, np.diag(np.sqrt(decay))])
    left, values, right = np.linalg.svd(table, full_matrices=False)
    seen = values > EXACT * values[0]
    basis = left[: len(signals), seen]
    weights = right[seen].T / values[seen] @ (basis.T @ (rows.Y * rows.roots))
    weights[abs(weights) < _ROUNDING] = 0
    errors = signals @ weights - rows.Y
    return weights, errors, held_out(basis, errors, rows)


def held_out(basis: Floats, errors: Floats, rows: Rows) -> Floats:
    """Return each row's error in a fit without it, or without its fold.

    With H = basis · basisᵀ taking the weighted targets to their fit, the errors of a set of rows
    grow by (1 − H)⁻¹ over that set. Where the other rows say nothing, the mean is the prediction.
    """
    if rows.independent:
        rest = 1 - np.einsum("ij,ij->i", basis, basis)[:, None]
        return np.where(rest > EXACT, errors / rest.clip(min=EXACT), -rows.Y)
    unseen = np.empty_like(errors)
    for fold in np.unique(rows.folds):
        held = rows.folds == fold
        left, values, _ = np.linalg.svd(basis[held], full_matrices=False)
        rest, roots = 1 - values[:, None] ** 2, rows.roots[held]
        seen, lost = left.T @ (errors[held] * roots), left.T @ (-rows.Y[held] * roots)
        grown = np.where(rest > EXACT, seen / rest.clip(min=EXACT), lost)
        unseen[held] = errors[held] + left @ (grown - seen) / roots
    return unseen
