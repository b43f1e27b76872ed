"""``netgraph demo``."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import numpy as np

import netgraph as ng
from netgraph.arrays import Floats
from netgraph.atomic import write_atomically
from netgraph.cli import options as shared
from netgraph.cli.terminal import show


def demo(
    output: Annotated[
        Path, shared.option("-o", "--output", metavar="DIR", help="Default: netgraph-demo.")
    ] = Path("netgraph-demo"),
    force: shared.Force = False,
) -> None:
    """Fit both networks to small generated samples, and write reports, diagrams and a lesson.

    \b
    Example:
      netgraph demo -o demo
    """
    from netgraph.cli.fit import procedure, trainers
    from netgraph.cli.fit.result_folder import ResultFolder
    from netgraph.cli.fit.unseen import Unseen
    from netgraph.tables.model_columns import Columns

    samples = _samples()
    folders = {model: ResultFolder(output / model, force) for model in samples}
    for file in (
        output / name for name in ("lesson.html", *(name for name, _ in samples.values()))
    ):
        if file.exists() and not force:
            raise ValueError(f"{file} is there already; give --force to replace it")
    output.mkdir(parents=True, exist_ok=True)
    for model, (name, text) in samples.items():
        table = ng.read_table(write_atomically(output / name, text))
        options = {"neurons": 3} if model == "sigma-pi" else {}
        trainer = trainers.model_trainer(model, Columns.choose(table, None, None), 0, options, {})
        report = procedure.run(name, table, trainer, Unseen(), folders[model])
        fitted, unseen = (f"{score.rms[0]:.3g}" for score in report.scores)
        show(
            f"{model} on {name}: {len(report.net.weights)} weights, "
            f"RMS error {fitted} on fitted rows and {unseen} on unseen rows (the noise is {_NOISE})"
        )

    neuron = ng.from_formula("v*tanh(w*x + b)", parameters={"w": 0.5, "b": 0.2, "v": 1.0})
    x = np.linspace(2, -2, 7).round(2)
    ng.lesson(neuron, x[:, None], (1.5 * np.tanh(2 * x - 1)).round(2)[:, None]).save(
        output / "lesson.html"
    )
    show(f"\nOpen {output / 'hrbf' / 'report.html'} to see a table become a formula,")
    show(f"and {output / 'lesson.html'} to step through backpropagation.")


_NOISE = 0.02


def _samples() -> dict[str, tuple[str, str]]:
    """Return, for each model, the name and the text of a table."""
    random = np.random.default_rng(0)
    frequency = np.linspace(20, 80, 120)
    peaks = np.exp(-(((frequency - 40) / 6) ** 2)) + 0.6 * np.exp(-(((frequency - 62) / 5) ** 2))
    u, v = random.uniform(-1.5, 1.5, (2, 200))

    def table(header: str, *columns: Floats) -> str:
        rows = np.column_stack(columns)
        rows[:, -1] += random.normal(0, _NOISE, len(rows))
        return "\n".join([header, *(",".join(f"{cell:.4f}" for cell in row) for row in rows), ""])

    return {
        "hrbf": ("resonance.csv", table("frequency,amplitude", frequency, peaks)),
        "sigma-pi": ("saddle.csv", table("u,v,height", u, v, np.sin(u) * np.cos(1.5 * v))),
    }
