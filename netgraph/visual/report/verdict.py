"""How a model compares with guessing, in plain words."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from netgraph.arrays import Floats
from netgraph.learning.validation import Score
from netgraph.visual.lettering import counted

_MEAN = "guessing the mean"
_SLIGHT = 0.9  # A gain of under a tenth is within the luck of a few dozen rows.
_TIE = 0.995  # What would be printed as a gain of 0%.


@dataclass(frozen=True)
class Verdict:
    """One target's verdict. `beats_baselines` is None if no unseen row could tell."""

    headline: str
    evidence: str
    beats_baselines: bool | None

    def __str__(self) -> str:
        return f"{self.headline} {self.evidence}"


def judge(name: str, k: int, scores: list[Score], mean: Score, outliers: list[int]) -> Verdict:
    """Judge target `k` by a report's scores. `outliers` are places among the unseen rows."""
    fitted = scores[0].targets[:, k]
    score, rows = (scores[1], "unseen row") if scores[1:] else (scores[0], "fitted row")
    measured, predicted = score.targets[:, k], score.predictions[:, k]
    valued = ~np.isnan(predicted)
    kept = valued & ~np.isin(np.arange(len(measured)), outliers)
    if not kept.any():
        return Verdict(f"The model fails for {name}.", f"It has no value on any {rows}.", False)
    if fitted.min() == fitted.max() and (measured == fitted[0]).all():
        return Verdict(f"There is nothing to learn about {name}.", "It never varies.", None)

    def rms(guesses: Floats, where: NDArray[np.bool_] = kept) -> float:
        return float(np.hypot.reduce((guesses - measured)[where], initial=0) / where.sum() ** 0.5)

    error, baselines = rms(predicted), {_MEAN: rms(mean.predictions[:, k])}
    if scores[2:]:
        baselines["repeating the last value"] = rms(scores[2].predictions[:, k])
    against = " and ".join(f"{value:.3g} for {way}" for way, value in baselines.items())
    evidence = (
        f"Its RMS error on {counted(int(kept.sum()), rows)} is {error:.3g}, against {against}."
    )
    if outliers:
        evidence += (
            f" That leaves out {counted(len(outliers), 'outlier')};"
            f" with all rows, it is {rms(predicted, valued):.3g}."
        )
    if not valued.all():
        evidence += f" It has no value on {counted(int((~valued).sum()), 'other row')}."
    for other in scores[3:]:
        evidence += f" The {other.label} "
        evidence += f"has an error of {other.rms[k]:.3g}" if other.rms[k] < math.inf else "diverges"
        evidence += (
            "." if other.rms[k] < baselines[_MEAN] else ", which is no better than the mean."
        )
    if not scores[1:]:
        evidence += " No unseen rows were measured, so expect worse on new data."
        return Verdict(f"The model of {name} is untested.", evidence, None)

    way = min(baselines, key=baselines.__getitem__)
    ratio = error / baselines[way] if baselines[way] else math.inf
    if not ratio < _TIE:
        # The mean has seen the rows of every fold, so even a constant falls a little short of it.
        loss = (
            "worse" if error * (_SLIGHT if way == _MEAN else _TIE) > baselines[way] else "no better"
        )
        return Verdict(f"The model predicts {name} {loss} than {way}.", evidence, False)
    if ratio > _SLIGHT:
        gain = "barely better"
    elif ratio > 0.5:
        gain = f"with {1 - ratio:.0%} less error"
    elif ratio > 1e-3:
        gain = f"{float(f'{1 / ratio:.2g}'):g} times better"
    else:
        gain = "over 1,000 times better"
    return Verdict(f"The model predicts {name} {gain} than {way}.", evidence, True)
