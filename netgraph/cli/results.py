"""The folder that holds the results of a fit."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

import netgraph as ng
from netgraph.atomic import write_atomically
from netgraph.cli.options import protect_inputs, require_writable
from netgraph.exporters.writing import source
from netgraph.visual.report import Report

_NAMES = ("model.json", "formula.txt", "forward.svg", "dual.svg", "report.html")


class ResultFolder:
    """Checks when it is made, before any training, that nothing will be lost by writing here."""

    def __init__(self, path: Path, force: bool, *inputs: str | None) -> None:
        self.path, self.model = path, path / _NAMES[0]
        self._earlier = [path / name for name in _NAMES if (path / name).exists()]
        self._earlier += [file for file in path.glob("sizes/*.json") if file.stem.isdigit()]
        protect_inputs(self._earlier, *inputs)
        if self._earlier and not force:
            raise ValueError(
                f"{self._earlier[0]} is there from an earlier fit; "
                "give --force to replace the results, or another folder with -o"
            )
        require_writable(next(f for f in (path, *path.absolute().parents) if f.exists()))

    def write_model(self, net: ng.Network) -> None:
        self.path.mkdir(parents=True, exist_ok=True)
        ng.save(net, self.model)
        for file in self._earlier:  # They describe the model that has just been replaced.
            if file != self.model:
                file.unlink(missing_ok=True)
        write_atomically(self.path / "formula.txt", source(net, ".txt"))

    def write_sizes(self, networks: Mapping[int, ng.Network]) -> None:
        for neurons, net in networks.items():
            (self.path / "sizes").mkdir(exist_ok=True)
            ng.save(net, self.path / "sizes" / f"{neurons}.json")

    def write_pictures(self, report: Report) -> None:
        report.diagram.save(self.path / "forward.svg")
        ng.draw(report.net, "dual").save(self.path / "dual.svg")
        write_atomically(self.path / "report.html", report.html())
