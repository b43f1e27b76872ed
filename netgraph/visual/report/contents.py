"""The results of a fit, as tables for the terminal and as a self-contained page."""

from __future__ import annotations

import base64
import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from numpy.typing import NDArray

from netgraph.arrays import Floats
from netgraph.elements import Converter, TNetElement
from netgraph.exporters.writing import source
from netgraph.learning.validation import Score
from netgraph.network import Network
from netgraph.visual.diagram.drawing import draw
from netgraph.visual.diagram.rendering import Diagram
from netgraph.visual.lettering import counted

Table = list[list[str]]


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

    def facts(self) -> list[tuple[str, str]]:
        rows = f"{len(self.X):,} fitted"
        if self.left_out:
            rows += f"; {self.left_out:,} left out, for a missing value in a column in use"
        parts = [self.model, counted(len(self.net.weights), "weight")]
        if neurons := self._hidden_neurons():
            parts.insert(1, counted(len(neurons), "neuron"))
        return [
            ("Inputs", ", ".join(self.inputs)),
            ("Target", ", ".join(self.targets)),
            ("Rows", rows),
            ("Model", ", ".join(parts)),
            ("Stopped", self.reason),
        ]

    def error_table(self) -> Table:
        return [["Target", "Error on", "Rows", "RMS", "Largest absolute"]] + [
            [name, s.label, f"{len(s.targets):,}", f"{s.rms[k]:.6g}", f"{s.largest[k]:.6g}"]
            for k, name in enumerate(self.targets)
            for s in self.scores
        ]

    def parameter_table(self) -> Table:
        return [["Parameter", "Value", "Standard error"]] + [
            [name, f"{value:.11g}", f"{error:.11g}" if math.isfinite(error) else "undetermined"]
            for name, value, error in self.parameters
        ]

    def size_table(self, most: float = math.inf) -> Table:
        """List error against size, thinned evenly to about `most` rows."""
        stride = max(math.ceil(len(self.sizes) / most), 1)
        return [["Neurons", "Weights", "RMS, fitted rows", "RMS, estimate for unseen"]] + [
            [
                f"{size.neurons}{' (chosen)' * size.chosen}",
                str(size.weights),
                f"{size.rms:.4g}",
                f"{size.estimated_rms:.4g}" if math.isfinite(size.estimated_rms) else "",
            ]
            for place, size in enumerate(self.sizes)
            if place < 4 or place % stride == 0 or size.chosen
        ]

    def _hidden_neurons(self) -> list[TNetElement]:
        ends = (group.elements[-1] for group in self.net.groups.values() if group.kind == "neuron")
        return [end for end in ends if isinstance(end, Converter)]

    def html(self) -> str:
        import jinja2

        from netgraph.visual.report import plots

        pages = jinja2.Environment(
            loader=jinja2.PackageLoader(__package__, "assets"), autoescape=True
        )
        # As images, the pictures can neither clash with each other nor run anything.
        pages.filters["image"] = lambda svg: (
            "data:image/svg+xml;base64," + base64.b64encode(svg.encode()).decode()
        )
        converters = [element for element in self.net if isinstance(element, Converter)]
        return pages.get_template("report.html").render(
            report=self,
            fit=plots.fit_and_residuals(
                self.net, self.X, self.inputs, self.targets, self.scores[:2]
            ),
            training=plots.training(self.training),
            neurons=plots.neurons(
                self.net, self.X, self.inputs, self._hidden_neurons() or converters
            ),
            structure=self.diagram.svg(),
        )
