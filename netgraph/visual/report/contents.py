"""The results of a fit, as tables for the terminal and as a self-contained page."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from netgraph.arrays import Floats
from netgraph.elements import Converter, TNetElement
from netgraph.exporters.writing import source
from netgraph.learning.validation import Score
from netgraph.network import Network
from netgraph.visual.diagram.drawing import draw
from netgraph.visual.diagram.rendering import Diagram
from netgraph.visual.lettering import counted
from netgraph.visual.report.verdict import Verdict, judge

Table = list[list[str]]
_MOST_OUTLIERS = 10  # In a sentence. The page's table has them all.


@dataclass
class Report:
    """A fitted network, with the rows `X` that it was fitted to.

    `scores` has the fitted rows; then unseen rows, if any; then, for a series, the last value as
    a baseline, and any others.
    """

    title: str
    model: str
    net: Network
    inputs: list[str]
    targets: list[str]
    X: Floats
    left_out: int
    scores: list[Score]
    reason: str
    training: list[float]
    sizes: list[Any]
    parameters: list[tuple[str, float, float]]
    notes: list[str]
    family: str = ""
    lags: int = 0
    unseen_X: Floats | None = None  # The inputs of `scores[1]`, unless they are `X`.
    lines: NDArray[Any] | None = None  # The file's line of each fitted row.
    outliers: list[int] = field(default_factory=list)  # Places among the fitted rows.
    correlations: Floats | None = None
    reduced_chi_square: float | None = None
    formula_text: str = ""  # A user's formula, in its parameters' names.
    matched: dict[str, str] = field(default_factory=dict)  # The column of each name in it.
    size_errors: list[list[float]] = field(default_factory=list)  # By size, then by target.

    @cached_property
    def formula(self) -> str:
        return source(self.net, ".txt")

    @cached_property
    def diagram(self) -> Diagram:
        return draw(self.net)

    @property
    def has_error_bars(self) -> bool:
        return "uncertainty" in self.net.metadata

    @cached_property
    def unseen_start(self) -> int:
        """Where the unseen rows begin, if they are counted on from the first fitted row.

        Folds go over the fitted rows, and a series that was refitted has them as its end.
        """
        if self.unseen_X is None:
            return 0
        start = len(self.X) - len(self.unseen_X)
        return start if np.array_equal(self.X[start:], self.unseen_X) and start > 0 else len(self.X)

    @cached_property
    def verdicts(self) -> list[Verdict]:
        outliers = [row - self.unseen_start for row in self.outliers if row >= self.unseen_start]
        return [
            judge(name, k, self.scores, self.mean_baseline, outliers)
            for k, name in enumerate(self.targets)
        ]

    @cached_property
    def mean_baseline(self) -> Score:
        """The score of guessing the mean, on the unseen rows if there are any.

        Outliers would spoil that guess, and so flatter the model.
        """
        score, seen = self.scores[:2][-1], self.scores[0].targets[: self.unseen_start or None]
        mean = seen[~np.isin(np.arange(len(seen)), self.outliers)].mean(axis=0)
        guesses = np.where(np.isnan(score.predictions), np.nan, mean)
        return Score("mean baseline on those rows", score.targets, guesses)

    @cached_property
    def ranges(self) -> dict[str, tuple[float, float]]:
        """The least and the greatest value of each input. The lags of a column count as one."""
        found: dict[str, tuple[float, float]] = {}
        for name, low, high in zip(
            self.inputs, self.X.min(axis=0), self.X.max(axis=0), strict=True
        ):
            column = re.sub(r"\[t(-\d+)?\]$", "", name) if self.lags else name
            least, most = found.get(column, (low, high))
            found[column] = float(min(least, low)), float(max(most, high))
        return found

    @property
    def outlier_lines(self) -> list[int]:
        """The outliers' lines in the file, or else their numbers among the fitted rows."""
        return [int(k + 1 if self.lines is None else self.lines[k]) for k in self.outliers]

    def facts(self) -> list[tuple[str, str]]:
        rows = f"{len(self.X):,} fitted"
        if self.left_out:
            rows += f"; {self.left_out:,} left out, for a missing value in a column in use"
        parts = [self.model, self.family, counted(len(self.net.weights), "weight")]
        if neurons := next(
            (s.neurons for s in self.sizes if s.chosen), len(self._hidden_neurons())
        ):
            parts.insert(2, counted(neurons, "neuron"))
        matches = (f"{name} is {column}" for name, column in self.matched.items() if name != column)
        chi_square = self.reduced_chi_square
        facts = [
            ("Inputs", ", ".join(self.inputs)),
            ("Target", ", ".join(self.targets)),
            ("Rows", rows),
            ("Model", ", ".join(dict.fromkeys(filter(None, parts)))),
            ("Formula", self.formula_text),
            ("Names", "; ".join(matches)),
            ("Stopped", self.reason),
            ("Scatter", "" if chi_square is None else _scatter(chi_square)),
            ("Outliers" if self.outliers[1:] else "Outlier", self._outliers()),
        ]
        return [(label, text) for label, text in facts if text]

    def _outliers(self) -> str:
        if not (lines := self.outlier_lines):
            return ""
        text = f"{self._row_word}{'s' * (len(lines) > 1)} "
        text += ", ".join(map(str, lines[:_MOST_OUTLIERS]))
        return text + (
            f" and {len(lines) - _MOST_OUTLIERS:,} more" if lines[_MOST_OUTLIERS:] else ""
        )

    @property
    def _row_word(self) -> str:
        return "fitted row" if self.lines is None else "line"

    def error_table(self) -> Table:
        scores = [*self.scores[:2], self.mean_baseline, *self.scores[2:]]
        return [["Target", "Error on", "Rows", "RMS", "Largest absolute"]] + [
            [
                name,
                s.label,
                f"{np.count_nonzero(~np.isnan(s.predictions[:, k])):,}",
                f"{s.rms[k]:.6g}",
                f"{s.largest[k]:.6g}",
            ]
            for k, name in enumerate(self.targets)
            for s in scores
        ]

    def range_table(self) -> Table:
        return [["Input", "Fitted from", "to"]] + [
            [name, *_told_apart(*ends)] for name, ends in self.ranges.items()
        ]

    def outlier_table(self) -> Table:
        """List each outlier by the target that it misses most, for that target's usual error."""
        measured, predicted = self.scores[0].targets, self.scores[0].predictions
        errors = abs(predicted - measured)
        with np.errstate(all="ignore"):
            worst = np.nan_to_num(errors[self.outliers] / np.median(errors, axis=0)).argmax(axis=1)
        return [[self._row_word.capitalize(), "Target", "Measured", "Predicted"]] + [
            [str(line), self.targets[k], f"{measured[row, k]:.6g}", f"{predicted[row, k]:.6g}"]
            for line, row, k in zip(self.outlier_lines, self.outliers, worst, strict=True)
        ]

    def parameter_table(self) -> Table:
        return [["Parameter", "Value", "Standard error"]] + [
            [name, f"{value:.11g}", f"{error:.11g}" if math.isfinite(error) else "undetermined"]
            for name, value, error in self.parameters
        ]

    def correlation_table(self) -> Table:
        """List the pairs of parameters, with the most strongly correlated first."""
        names = [name for name, _, _ in self.parameters]
        matrix = np.empty((0, 0)) if self.correlations is None else self.correlations
        pairs = [(i, j) for (i, j), value in np.ndenumerate(matrix) if i < j and np.isfinite(value)]
        return [["Parameters", "Correlation"]] + [
            [f"{names[i]}, {names[j]}", f"{matrix[i, j]:.4f}"]
            for i, j in sorted(pairs, key=lambda pair: -abs(matrix[pair]))
        ]

    def size_table(self, most: float = math.inf) -> Table:
        """List error against size, thinned evenly to about `most` rows."""
        if len(self.targets) > 1:  # One figure for all would add up different units.
            heads = [f"RMS, {name}" for name in self.targets] if self.size_errors else []
            errors = self.size_errors or [[] for _ in self.sizes]
        else:
            heads = ["RMS, fitted rows", "RMS, estimate for unseen"]
            errors = [[size.rms, size.estimated_rms] for size in self.sizes]
        stride = max(math.ceil(len(self.sizes) / most), 1)
        return [["Neurons", "Weights", *heads]] + [
            [
                f"{size.neurons}{' (chosen)' * size.chosen}",
                str(size.weights),
                *(f"{error:.4g}" if math.isfinite(error) else "" for error in errors[place]),
            ]
            for place, size in enumerate(self.sizes)
            if place < 4 or place % stride == 0 or size.chosen
        ]

    def _hidden_neurons(self) -> list[TNetElement]:
        ends = (group.elements[-1] for group in self.net.groups.values() if group.kind == "neuron")
        return [end for end in ends if isinstance(end, Converter)]

    def html(self) -> str:
        from netgraph.visual.report import markup, neuron_curves, plots

        hidden = self._hidden_neurons() or [e for e in self.net if isinstance(e, Converter)]
        return markup.render(
            [self.title, *self.inputs, *self.targets, *self.ranges],
            report=self,
            targets=[plots.TargetPlots(self, k) for k in range(len(self.targets))],
            training=plots.training(self.training),
            neurons=neuron_curves.curves(self.net, self.X, self.inputs, hidden),
            neuron_count=len(hidden),
            structure=self.diagram.svg(),
        )


def _scatter(chi_square: float) -> str:
    return f"reduced χ² = {chi_square:.4g}; about 1 if the model and the uncertainties are right"


def _told_apart(low: float, high: float) -> list[str]:
    """Write the ends of a range with enough digits to show its width, as for times near 1e9."""
    shared = math.log10(max(abs(low), abs(high)) / (high - low)) if 0 < high - low < math.inf else 0
    return [f"{end:.{min(max(6, math.ceil(shared) + 4), 17)}g}" for end in (low, high)]
