"""The judge: the error on rows that a model did not see. The simpler model wins a near tie."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy.special import fdtri

from ..growth.mixture import Mixture, Rows
from ..growth.stages import EXACT, Stage
from ..topologies.pieces import Floats

_LENGTH = 0.2  # A formula with a weight to each row must have this much less squared error.
_SHORT = 100  # Rows. In a shorter table, a weight costs no more than in one of so many.
_SIGNIFICANT = 0.95
_HEAD_START = 2.0  # The constant's, in choices: of its many rivals, one will suit noise by luck.


def misfit(errors: Floats, weights: Floats) -> Floats:
    """Return the logarithm of each column's weighted mean square, over the rows that are not NaN.

    However precise a row is, the others predict it only so well, and its error would drown theirs.
    So the weights are capped, at whichever of their quartiles makes the errors likeliest.
    """
    known, results = ~np.isnan(errors), []
    squares, count = np.where(known, errors, 0) ** 2, known.sum(axis=0)
    for cap in np.unique(np.quantile(weights, np.linspace(0, 1, 5))) if np.ptp(weights) else [1]:
        capped = weights.clip(max=cap)
        results.append(np.log(capped @ squares / count) - np.log(capped) @ known / count)
    return np.asarray(np.min(results, axis=0).clip(min=2 * np.log(EXACT)))


def scores(stages: Sequence[Stage], rows: Rows) -> Floats:
    """Return a score for each stage and target, on the rows that all held out. Less is better.

    It is the logarithm of the mean squared error, with Akaike's price for each choice that saw
    those rows, and one for length.
    """
    common = np.where(np.isnan(sum(stage.unseen for stage in stages)), np.nan, 1.0)
    misfits = np.array([misfit(stage.unseen * common, rows.weights) for stage in stages])
    count = len(rows.X)
    prices = [2 * s.choices / count + _LENGTH * s.model.sizes / max(count, _SHORT) for s in stages]
    return np.asarray(misfits + prices)


def best(stages: Sequence[Stage], rows: Rows) -> Stage:
    """Return the best for all the targets together."""
    return stages[int(scores(stages, rows).mean(axis=1).argmin())]


def winners(stages: Sequence[Stage], rows: Rows, sloped: bool) -> list[Stage]:
    """Return the best for each target. The stages begin with the constant and the line.

    If `sloped`, the constant wins only while it is alone.
    """
    table = scores(stages, rows)
    table[0] -= 2 * _HEAD_START / len(rows.X)
    rest = len(rows.X) - rows.widths[0] - 1
    if len(stages) > 1 and sloped:
        table[0] = np.inf
    elif len(stages) > 1 and rows.independent and rest > 0:
        # Between these two, Fisher's test is exact, where a dozen held-out errors are erratic.
        flat, tilted = (rows.squares(stage.errors) for stage in stages[:2])
        bar = fdtri(rows.widths[0], rest, _SIGNIFICANT) * rows.widths[0] / rest
        is_significant = flat - tilted > bar * tilted
        table[0, is_significant] = np.inf
    return [stages[place] for place in table.argmin(axis=0)]


def joined(parts: Sequence[Stage], rows: Rows) -> Stage:
    """Return the model that takes each target from its own stage, of that target or of all."""
    if len({id(part) for part in parts}) == 1 and parts[0].model.outputs == len(parts):
        whole = parts[0]
        return whole._replace(
            misses=rows.misses(whole.errors), unseen_misses=rows.misses(whole.unseen)
        )
    picks = [(part, min(k, part.model.outputs - 1)) for k, part in enumerate(parts)]
    names = [part.family.split(", ")[k if "," in part.family else 0] for part, k in picks]
    return Stage.of(
        ", ".join(names) if len(set(names)) > 1 else names[0],
        Mixture.joined([(part.model, k) for part, k in picks]),
        rows,
        np.column_stack([part.errors[:, k] for part, k in picks]),
        np.column_stack([part.unseen[:, k] for part, k in picks]),
        sum(part.choices for part in parts) / len(parts),
    )
