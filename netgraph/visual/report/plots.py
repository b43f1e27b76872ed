"""The plots of a report, as SVG text."""

from __future__ import annotations

import copy
import io
import math
import warnings
from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from netgraph.arrays import Floats
from netgraph.elements import TNetElement
from netgraph.learning.validation import Score
from netgraph.network import Network

_BLUE, _ORANGE, _INK, _GREY = "#0072b2", "#d55e00", "#222222", "#c8c8c8"
_MOST_POINTS, _MOST_TARGETS, _MOST_NEURONS = 1_500, 8, 120
_STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # A dollar sign in a column's name is a dollar sign.
    "text.usetex": False,
    "svg.fonttype": "none",  # The browser draws the text, so any script will do.
    "svg.hashsalt": "netgraph",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
}


def _as_svg(plot: Callable[..., Figure | None]) -> Callable[..., str]:
    @wraps(plot)
    def svg(*arguments: Any) -> str:
        text = io.StringIO()
        with matplotlib.rc_context(_STYLE), warnings.catch_warnings(action="ignore"):
            if figure := plot(*arguments):
                figure.savefig(text, format="svg", metadata=dict.fromkeys(["Date", "Creator"]))
        return text.getvalue()

    return svg


@_as_svg
def fit_and_residuals(
    net: Network, X: Floats, inputs: list[str], targets: list[str], scores: Sequence[Score]
) -> Figure:
    """With one input, the curve through the data; with more, predicted against measured."""
    targets, is_curve = targets[:_MOST_TARGETS], len(inputs) == 1 and not net.delays
    height = 3.6 * len(targets)
    figure = Figure((9.6, height))
    margins = {"left": 0.09, "right": 0.98, "bottom": 0.55 / height, "top": 1 - 0.35 / height}
    panels = figure.subplots(
        len(targets), 2, squeeze=False, gridspec_kw={"wspace": 0.27, "hspace": 0.3, **margins}
    )
    for k, (name, (fit, residuals)) in enumerate(zip(map(_label, targets), panels, strict=True)):
        for score, colour, marker in zip(scores, (_BLUE, _ORANGE), "o+", strict=False):
            rows = _sample(len(score.targets), _MOST_POINTS)
            measured, predicted = score.targets[rows, k], score.predictions[rows, k]
            style = {"color": colour, "marker": marker, "linestyle": "", "alpha": 0.6}
            style |= {"markersize": 3, "markeredgewidth": 0} if marker == "o" else {"markersize": 4}
            residuals.plot(
                predicted, predicted - measured, label=score.label.partition(" (")[0], **style
            )
            if not is_curve:
                fit.plot(measured, predicted, **style)
            elif score is scores[0]:
                fit.plot(X[rows, 0], measured, **style)
        if is_curve:
            grid = np.linspace(X.min(), X.max(), 400)
            fit.plot(grid, net.predict(grid, check=False)[:, k], color=_INK)
            fit.set(xlabel=_label(inputs[0]), ylabel=name)
        else:
            ends = scores[0].targets[:, k].min(), scores[0].targets[:, k].max()
            fit.plot(ends, ends, color=_INK, linewidth=1)
            fit.set(xlabel=f"{name}, measured", ylabel="predicted")
        for axes in (fit, residuals):
            axes.locator_params("x", nbins=6)  # More labels run into each other.
        residuals.axhline(0, color=_INK, linewidth=1)
        residuals.set(xlabel=f"{name}, predicted", ylabel="predicted − measured")
    figure.legend(
        handles=panels[0, 1].lines[: len(scores)], loc="upper center", ncols=2, markerscale=2
    )
    return figure


@_as_svg
def training(errors: Sequence[float]) -> Figure | None:
    if len(errors) < 2:
        return None
    figure = Figure((9.6, 2.6))
    axes = figure.add_axes((0.09, 0.2, 0.89, 0.75))
    axes.plot(range(1, len(errors) + 1), errors, color=_BLUE, marker="." * (len(errors) < 60))
    axes.set(xlabel="step of training", ylabel="RMS error, fitted rows")
    axes.locator_params("x", integer=True)
    if 0 < 100 * min(errors) < max(errors):
        axes.set_yscale("log")
        axes.yaxis.set_major_formatter("{x:g}")
    return figure


@_as_svg
def neurons(net: Network, X: Floats, inputs: list[str], hidden: list[TNetElement]) -> Figure | None:
    """Each neuron's signal along the input that moves it most."""
    shown = hidden[:_MOST_NEURONS]
    if not shown or not inputs or net.delays:
        return None
    probe = copy.deepcopy(net)
    for converter in shown:
        probe.output(probe.free_name("probe"), probe[converter.name])
    rows, low, high = X[_sample(len(X), 200)], X.min(axis=0), X.max(axis=0)
    slopes = probe.jacobian(rows, "inputs", check=False)[:, -len(shown) :]
    effects = np.nan_to_num(abs(slopes) * X.std(axis=0))

    across, down = 6, math.ceil(len(shown) / 6)
    figure = Figure((9.6, 1.5 * down))
    # One set of axes holds every cell, since a hundred of their own would take seconds.
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, across), ylim=(-down, 0))
    axes.set_axis_off()
    for k, converter in enumerate(shown):
        column = effects[:, k].sum(axis=0).argmax()
        line = np.tile(rows[effects[:, k, column].argmax()], (100, 1))
        line[:, column] = np.linspace(low[column], high[column], 100)
        signal = probe.predict(line, check=False)[:, k - len(shown)]
        least, most = np.nanmin(signal), np.nanmax(signal)
        left, bottom = k % across + 0.08, -(k // across) - 0.72
        frame = [left, left, left + 0.84], [bottom + 0.52, bottom, bottom]
        axes.plot(*frame, color=_GREY, linewidth=1)
        curve = 0.5 * (signal - least) / (most - least or 1)
        axes.plot(np.linspace(left, left + 0.84, len(line)), bottom + curve, color=_BLUE)
        name = converter.group.name if converter.group else converter.name
        axes.text(
            left,
            bottom + 0.58,
            _label(f"{name}: {round(least, 2):.3g} to {round(most, 2):.3g}", 24),
            size=9,
        )
        caption = f"{_label(inputs[column], 24)}\n{low[column]:.4g} to {high[column]:.4g}"
        axes.text(left + 0.42, bottom - 0.03, caption, size=7.5, color=_INK, ha="center", va="top")
    return figure


def _sample(rows: int, most: int) -> Any:
    return np.linspace(0, rows - 1, min(rows, most)).astype(int)


def _label(text: str, most: int = 48) -> str:
    text = "".join(c if c.isprintable() else " " for c in text)
    return text if len(text) <= most else text[: most - 1] + "…"
