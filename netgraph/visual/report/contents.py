"""The results of a fit, as tables for the terminal and as a self-contained page."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from netgraph.arrays import Floats
from netgraph.elements import Bias, Converter, TNetElement
from netgraph.exporters.writing import source
from netgraph.learning.validation import Score
from netgraph.network import Network
from netgraph.visual.diagram.drawing import draw
from netgraph.visual.diagram.rendering import Diagram
from netgraph.visual.lettering import counted
from netgraph.visual.report.verdict import Verdict, judge

if TYPE_CHECKING:
    from netgraph.tables.model_columns import Columns

Table = list[list[str]]
_MOST_OUTLIERS = 10  # In a sentence. The page's table has them all.
_RARE = 0.005  # The chance of a χ² so large, or so small, that the uncertainties are doubted.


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
    keeps_outliers: bool = False  # Whether they were fitted all the same.
    sigma: Floats | None = None  # The uncertainty of each fitted row.
    relative: bool = False  # Whether that is just the size of the target.
    columns: Columns | None = None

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

    @property
    def dropped(self) -> list[int]:
        return [] if self.keeps_outliers else self.outliers

    @property
    def unjudged(self) -> list[int]:
        """The dropped rows among the unseen ones. A series has none: a surprise may be real."""
        return self.dropped if self.unseen_X is None and not self.lags else []

    @cached_property
    def verdicts(self) -> list[Verdict]:
        return [
            judge(name, k, self.scores, self.mean_baseline, self.unjudged)
            for k, name in enumerate(self.targets)
        ]

    @cached_property
    def mean_baseline(self) -> Score:
        """The score of guessing the mean, on the unseen rows if there are any.

        Outliers would spoil that guess, and so flatter the model.
        """
        score, seen = self.scores[:2][-1], self.scores[0].targets[: self.unseen_start or None]
        mean = seen[~np.isin(np.arange(len(seen)), self.dropped)].mean(axis=0)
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
        rows = f"{len(self.X) - len(self.dropped):,} fitted"
        if self.dropped:
            rows += f"; {counted(len(self.dropped), 'outlier')} left out"
        if self.left_out:
            rows += f"; {self.left_out:,} left out, for a missing value in a column in use"
        parts = [self.model, self.family, counted(count_weights(self.net), "weight")]
        if neurons := next(
            (s.neurons for s in self.sizes if s.chosen), len(self._hidden_neurons())
        ):
            parts.insert(2, counted(neurons, "neuron"))
        matches = (f"{name} is {column}" for name, column in self.matched.items() if name != column)
        facts = [
            ("Inputs", ", ".join(self.inputs)),
            ("Target", ", ".join(self.targets)),
            *(self.columns.facts() if self.columns else ()),
            ("Rows", rows),
            ("Model", ", ".join(dict.fromkeys(filter(None, parts)))),
            ("Formula", self.formula_text),
            ("Names", "; ".join(matches)),
            ("Stopped", self.reason),
            ("Scatter", self._scatter()),
            ("Outliers" if self.outliers[1:] else "Outlier", self._outliers()),
        ]
        return [(label, text) for label, text in facts if text]

    def _outliers(self) -> str:
        if not (lines := self.outlier_lines):
            return ""
        text = f"{self._row_word}{'s' * (len(lines) > 1)} "
        text += ", ".join(map(str, lines[:_MOST_OUTLIERS]))
        if lines[_MOST_OUTLIERS:]:
            text += f" and {len(lines) - _MOST_OUTLIERS:,} more"
        if self.keeps_outliers:
            return f"{text}, far from a fit to the others but still in this one: check the file"
        return f"{text}, left out of the fit"

    def _scatter(self) -> str:
        from scipy.special import chdtr

        if (chi_square := self.reduced_chi_square) is None:
            return ""
        text, ratio = f"reduced χ² = {chi_square:.4g}", chi_square**0.5
        if self.relative:
            return f"{100 * ratio:.2g}% of the target"
        freedom = len(self.X) - len(self.parameters)
        if freedom < 1 or _RARE < chdtr(freedom, freedom * chi_square) < 1 - _RARE:
            return f"{text}, which agrees with the uncertainties"
        return (
            f"{text}, so the rows scatter {ratio:.3g} times as much as their uncertainties say. "
            f"{'Those or the formula' if ratio > 1 else 'Those'} are wrong, and the standard errors"
            f" too {'small' if ratio > 1 else 'large'}. Intervals follow the scatter."
        )

    @property
    def _row_word(self) -> str:
        return "fitted row" if self.lines is None else "line"

    @property
    def _rms(self) -> str:
        """What to call the errors that an estimator reports."""
        return "RMS" if self.sigma is None else "Weighted RMS"

    def error_table(self) -> Table:
        fitted, unseen = self.scores[0], [*self.scores[1:2], self.mean_baseline, *self.scores[2:]]
        rows = self.unjudged if self.scores[1:] else self.dropped
        scores = [_without(fitted, self.dropped), *(_without(score, rows) for score in unseen)]
        if self.dropped:
            scores.append(replace(fitted, label="fitted rows and outliers"))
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
            [name, f"{value:.11g}", f"{error:.4g}" if math.isfinite(error) else "undetermined"]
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
            heads = ["RMS, fitted rows", f"{self._rms}, estimate for unseen"]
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
        neurons = (group.elements for group in self.net.groups.values() if group.kind == "neuron")
        return [parts[-1] for parts in neurons if any(isinstance(e, Converter) for e in parts)]

    def html(self) -> str:
        from netgraph.visual.report import markup, neuron_curves, plots

        hidden = self._hidden_neurons() or [e for e in self.net if isinstance(e, Converter)]
        return markup.render(
            [self.title, *self.inputs, *self.targets, *self.ranges],
            report=self,
            targets=[plots.TargetPlots(self, k) for k in range(len(self.targets))],
            training=plots.training(self.training, self._rms),
            neurons=neuron_curves.curves(self.net, self.X, self.inputs, hidden),
            neuron_count=len(hidden),
            structure=self.diagram.svg(),
        )


def count_weights(net: Network) -> int:
    """Count what was fitted. An output with no bias has its intercept in the frozen scaling."""
    sums = (g for g in net.groups.values() if g.parent and g.parent.name == "output layer")
    lacking = sum(not any(isinstance(e, Bias) for e in g.elements) for g in sums)
    return len(net.weights) + lacking * ("output scaling" in net.groups)


def _without(score: Score, rows: list[int]) -> Score:
    predictions = score.predictions.copy()
    predictions[rows] = np.nan
    return replace(score, predictions=predictions)


def _told_apart(low: float, high: float) -> list[str]:
    """Write the ends of a range with enough digits to show its width, as for times near 1e9."""
    shared = math.log10(max(abs(low), abs(high)) / (high - low)) if 0 < high - low < math.inf else 0
    return [f"{end:.{min(max(6, math.ceil(shared) + 4), 17)}g}" for end in (low, high)]
