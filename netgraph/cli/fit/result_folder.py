"""The folder that holds the results of a fit."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import ExitStack, suppress
from pathlib import Path

import netgraph as ng
from netgraph.atomic import require_writable, write_atomically
from netgraph.cli.options import protect_inputs
from netgraph.exporters.writing import source
from netgraph.visual.report.contents import Report

_NAMES = ("model.json", "formula.txt", "forward.svg", "dual.svg", "report.html")


class ResultFolder:
    """Checks when it is made, before any training, that nothing will be lost by writing here.

    Where there are earlier results, the new ones wait in ``unfinished`` until they are complete.
    """

    def __init__(self, path: Path, force: bool, *inputs: str | None) -> None:
        self.path, self._unfinished = path, path / "unfinished"
        earlier = _results_in(path) + _results_in(self._unfinished)
        protect_inputs(earlier, *inputs)
        if earlier and not force:
            raise ValueError(
                f"{earlier[0]} is there from an earlier fit; "
                "give --force to replace the results, or another folder with -o"
            )
        require_writable(next(f for f in (path, *path.absolute().parents) if f.exists()))
        self._work = self._unfinished if earlier else path
        self.model = self._work / _NAMES[0]

    def write_model(self, net: ng.Network) -> None:
        self._work.mkdir(parents=True, exist_ok=True)
        ng.save(net, self.model)
        _remove([file for file in _results_in(self._work) if file != self.model])
        write_atomically(self._work / "formula.txt", source(net, ".txt"))

    def write_sizes(self, networks: Mapping[int, ng.Network]) -> None:
        for neurons, net in networks.items():
            (self._work / "sizes").mkdir(exist_ok=True)
            ng.save(net, self._work / "sizes" / f"{neurons}.json")

    def write_pictures(self, report: Report) -> None:
        report.diagram.save(self._work / "forward.svg")
        ng.draw(report.net, "dual").save(self._work / "dual.svg")
        write_atomically(self._work / "report.html", report.html())

    def finish(self) -> None:
        """Replace the earlier results: all of them, or else none."""
        if self._work == self.path:
            return
        new = {self.path / file.relative_to(self._work): file for file in _results_in(self._work)}
        with ExitStack() as undo:
            for file in dict.fromkeys([*new, *_results_in(self.path)]):
                undo.callback(_restore, file, _content(file))
                _put(file, new[file].read_bytes() if file in new else None)
            undo.pop_all()
        _remove([*new.values()])
        for folder in (self._work / "sizes", self._work):
            with suppress(OSError):  # The user may keep other files there.
                folder.rmdir()


def _results_in(folder: Path) -> list[Path]:
    sizes = [file for file in folder.glob("sizes/*.json") if file.stem.isdigit()]
    return [folder / name for name in _NAMES if (folder / name).exists()] + sizes


def _remove(files: list[Path]) -> None:
    for file in files:
        file.unlink(missing_ok=True)


def _content(file: Path) -> bytes | None:
    return file.read_bytes() if file.exists() else None


def _put(file: Path, content: bytes | None) -> None:
    if content is None:
        file.unlink()
    else:
        file.parent.mkdir(exist_ok=True)
        write_atomically(file, content)


def _restore(file: Path, content: bytes | None) -> None:
    if _content(file) != content:
        _put(file, content)
