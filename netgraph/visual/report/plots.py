"""The plots of a report, each narrow enough for a phone.

They hold no names. The page sets those around them, where they can wrap and run in any direction.
"""

from __future__ import annotations

import io
import warnings
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from netgraph.arrays import Floats
from netgraph.learning.row_noise import interval, is_relative
from netgraph.learning.validation import Score

if TYPE_CHECKING:
    from netgraph.visual.report.contents import Report

_BLUE, _ORANGE, _GREEN, _INK, _GREY = "#0072b2", "#d55e00", "#009e73", "#222222", "#c8c8c8"
_MOST_POINTS, _WORST_POINTS, _MOST_BARS = 1_500, 20, 150
_NO_PROGRESS = 0.999  # Of the first error. A plot of less would show only its last digits.
_MARKS: list[dict[str, Any]] = [
    {"color": _BLUE, "marker": "o", "markersize": 3.5, "markeredgewidth": 0},
    {"color": _ORANGE, "marker": "+", "markersize": 4},
]
_STYLE: dict[Any, Any] = {
    "text.parse_math": False,
    "text.usetex": False,
    "font.size": 10,
    "svg.fonttype": "none",
    "svg.hashsalt": "netgraph",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.limits": (-3, 5),
    "lines.linewidth": 1,
}


class Plot(NamedTuple):
    up: str
    across: str
    svg: str


class TargetPlots:
    """The plots of one target. `key` gives the sign, colour and meaning of each mark in them."""

    def __init__(self, report: Report, k: int) -> None:
        self._report, self._k, self._scores = report, k, report.scores[:2]
        self.name = name = report.targets[k]
        self.key = [("●", _BLUE, "fitted rows"), ("+", _ORANGE, "unseen rows")][: len(self._scores)]
        if report.outliers:
            self.key.append(("○", _INK, "outliers; at the edge, if beyond it"))
        self._sigma = None if report.relative else report.sigma
        if self._sigma is not None:
            self.key.append(("|", _BLUE, "± the given uncertainty"))
        measured, predicted = self._columns(self._scores[0])
        is_relative_fit = report.relative or is_relative(report.net)[k]
        self._in_percent = bool(is_relative_fit and measured.all() and predicted.all())
        errors = "predicted − measured" + ", in % of predicted" * self._in_percent
        if report.has_error_bars:
            self.key.append(("▮", _GREY, "90% interval"))
        self.plots = []
        if report.lags:
            self.key.append(("—", _INK, "measured, against time"))
            self.plots += [
                _plot(f"{name}, measured and predicted", "time, in rows", self._in_time),
                _plot(errors, "time, in rows", partial(self._residuals, in_time=True)),
            ]
        if len(report.inputs) == 1 and not report.lags and not report.net.delays:
            self.key.append(("—", _INK, "the model"))
            self.plots.append(_plot(name, report.inputs[0], self._curve))
        else:
            self.plots.append(_plot(f"{name}, predicted", f"{name}, measured", self._agreement))
        self.plots.append(_plot(errors, f"{name}, predicted", self._residuals))

    def _columns(self, score: Score) -> tuple[Floats, Floats]:
        return score.targets[:, self._k], score.predictions[:, self._k]

    def _rows(self, score: Score) -> NDArray[np.intp]:
        """Sample the rows evenly, and add those with the largest errors."""
        errors = np.nan_to_num(abs(np.subtract(*self._columns(score))))
        return np.union1d(_sample(len(errors), _MOST_POINTS), errors.argsort()[-_WORST_POINTS:])

    def _usual(self, place: int) -> NDArray[np.intp]:
        """Return the rows to plot but for the outliers, which would flatten the others."""
        rows, report = self._rows(self._scores[place]), self._report
        return np.setdiff1d(rows, report.outliers) if self._inputs(place) is report.X else rows

    def _scatter(self, axes: Axes, place: int, across: Floats, up: Floats) -> None:
        rows = self._usual(place)
        axes.plot(across[rows], up[rows], linestyle="", alpha=0.65, **_MARKS[place])

    def _bars(self, axes: Axes, across: Floats, up: Floats, unit: Floats | float = 1) -> None:
        if self._sigma is not None:
            rows = (usual := self._usual(0))[_sample(len(usual), _MOST_BARS)]
            half = abs(self._sigma / unit)[rows]
            axes.vlines(across[rows], up[rows] - half, up[rows] + half, _BLUE, alpha=0.5)

    def _ring_outliers(self, axes: Axes, across: Floats, up: Floats) -> None:
        """Draw them last, within the limits that all else has set."""
        if odd := self._report.outliers[:_MOST_POINTS]:
            x, y = across[odd].clip(*axes.get_xlim()), up[odd].clip(*axes.get_ylim())
            axes.autoscale(False)
            axes.plot(x, y, "o", color=_INK, fillstyle="none", markersize=9, clip_on=False)

    def _inputs(self, place: int) -> Floats:
        report = self._report
        return report.unseen_X if place and report.unseen_X is not None else report.X

    def _interval(self, X: Floats) -> tuple[Floats, Floats]:
        low, high = interval(self._report.net, X, 0.9)
        return low[:, self._k], high[:, self._k]

    def _curve(self, axes: Axes) -> None:
        places = range(1 if self._report.unseen_X is None else len(self._scores))
        for place in places:
            self._scatter(
                axes, place, self._inputs(place)[:, 0], self._columns(self._scores[place])[0]
            )
        x = np.vstack([self._inputs(place) for place in places])
        if is_wide := _spans_decades(x):
            _logarithmic(axes, "x")
        grid = (np.geomspace if is_wide else np.linspace)(x.min(), x.max(), 400)[:, None]
        curve = self._report.net.predict(grid, check=False)[:, self._k]
        axes.plot(grid, curve, color=_INK, linewidth=1.3)
        if self._report.has_error_bars:
            axes.fill_between(grid[:, 0], *self._interval(grid), color=_GREY, alpha=0.6, lw=0)
        measured = self._columns(self._scores[0])[0]
        self._bars(axes, self._report.X[:, 0], measured)
        if _spans_decades(measured[self._usual(0)]):
            _logarithmic(axes, "y")
        self._ring_outliers(axes, self._report.X[:, 0], measured)

    def _agreement(self, axes: Axes) -> None:
        for place, score in enumerate(self._scores):
            self._scatter(axes, place, *self._columns(score))
        measured = np.concatenate(
            [self._columns(s)[0][self._usual(at)] for at, s in enumerate(self._scores)]
        )
        axes.plot(*[[measured.min(), measured.max()]] * 2, color=_INK)
        if self._report.has_error_bars:
            place = 0 if self._report.unseen_X is None else len(self._scores) - 1
            across = self._columns(self._scores[place])[0]
            rows = (usual := self._usual(place))[_sample(len(usual), _MOST_BARS)]
            axes.vlines(across[rows], *self._interval(self._inputs(place)[rows]), _GREY, zorder=1)
        if _spans_decades(measured):
            _logarithmic(axes, "xy")
        self._ring_outliers(axes, *self._columns(self._scores[0]))

    def _residuals(self, axes: Axes, in_time: bool = False) -> None:
        points = []
        for place, (measured, predicted) in enumerate(map(self._columns, self._scores)):
            unit = predicted / 100 if self._in_percent else 1.0
            across = self._times(place) if in_time else predicted
            points.append((across, (predicted - measured) / unit, unit))
            self._scatter(axes, place, *points[-1][:2])
        axes.axhline(0, color=_INK)
        self._bars(axes, *points[0])
        if _spans_decades(points[0][0]):
            _logarithmic(axes, "x")
        self._ring_outliers(axes, *points[0][:2])

    def _times(self, place: int) -> Floats:
        start = self._report.unseen_start if place else 0
        return start + np.arange(1.0, len(self._scores[place].targets) + 1)

    def _in_time(self, axes: Axes) -> None:
        for place, score in enumerate(self._scores):
            times, rows = self._times(place), self._rows(score)
            measured, predicted = self._columns(score)
            if self._report.has_error_bars and (place == 0 or times[0] > len(self._report.X)):
                ends = self._interval(self._inputs(place)[rows])
                axes.fill_between(times[rows], *ends, color=_GREY, lw=0)
            axes.plot(times[rows], measured[rows], color=_INK, linewidth=1.4)
            axes.plot(times[rows], predicted[rows], color=_MARKS[place]["color"])
        for run in self._report.scores[3:4]:
            if len(run.targets) == len(times):
                low, high = axes.get_ylim()  # A run that explodes must not flatten the rest.
                near = np.ma.masked_outside(self._columns(run)[1], 2 * low - high, 2 * high - low)
                axes.plot(times[rows], near[rows], "--", color=_GREEN)
                self.key.append(("- -", _GREEN, run.label))


def training(errors: list[float], name: str) -> Plot | None:
    if len(errors) < 2 or min(errors) > _NO_PROGRESS * max(errors):
        return None
    return _plot(f"{name} error, fitted rows", "step of training", partial(_descent, errors))


def _descent(errors: list[float], axes: Axes) -> None:
    axes.plot(range(1, len(errors) + 1), errors, color=_BLUE, marker="." * (len(errors) < 60))
    axes.locator_params("x", integer=True)
    if 0 < 100 * min(errors) < max(errors):
        _logarithmic(axes, "y")


def _plot(up: str, across: str, draw: Callable[[Axes], None]) -> Plot:
    text = io.StringIO()
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings(action="ignore"):
        figure = Figure((4.4, 3))
        axes = figure.add_axes((0.16, 0.15, 0.79, 0.78))
        axes.locator_params(nbins=5)  # More labels run into each other.
        draw(axes)
        figure.savefig(text, format="svg", metadata=dict.fromkeys(["Date", "Creator"]))
    return Plot(up, across, text.getvalue())


def _spans_decades(values: Floats) -> bool:
    """Tell whether a plain axis would press half of the values into its lowest twentieth."""
    return bool(0 < 100 * values.min() < values.max() > 20 * np.median(values))


def _logarithmic(axes: Axes, which: str) -> None:
    for letter in which:
        axes.set(**{f"{letter}scale": "log"})
        axis = getattr(axes, f"{letter}axis")
        axis.set_major_formatter("{x:g}")
        axis.get_major_locator().set_params(numticks=6)
    axes.minorticks_off()


def _sample(rows: int, most: int) -> NDArray[np.intp]:
    return np.linspace(0, rows - 1, min(rows, most)).astype(np.intp)
