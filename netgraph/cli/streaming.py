"""The loop of ``netgraph stream``: predict a row, learn from it, and save when it all ends."""

from __future__ import annotations

import csv
import gc
import math
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

import netgraph as ng
from netgraph.arrays import as_rows
from netgraph.cli.terminal import on_stop_signals, spreadsheet_text, tell
from netgraph.files.cells import MAX_LINE_LENGTH
from netgraph.files.dataset import Columns
from netgraph.files.rows import Row, RowReader
from netgraph_models.streaming import StreamModel


def lines_of_input(encoding: str) -> Iterator[str]:
    try:
        sys.stdin.reconfigure(encoding=encoding, errors="replace", newline=None)  # type: ignore[union-attr]
    except LookupError:
        raise ValueError(f"--encoding {encoding!r} is unknown") from None
    while line := sys.stdin.readline(MAX_LINE_LENGTH + 2):
        rest = line
        while rest and not rest.endswith("\n"):  # The reader refuses it; memory need not hold it.
            rest = sys.stdin.readline(MAX_LINE_LENGTH)
        yield line


def run(
    reader: RowReader, begin: Callable[[Any], tuple[StreamModel, Columns]], state: Path
) -> None:
    gc.set_threshold(10_000)  # Unlike the other commands, this one may run for ever.
    stream: _Stream | None = None
    interrupts = _Interrupts()
    try:
        for row in reader:
            problem = row.problem
            if not problem:
                stream = stream or _Stream(*begin(reader.table), reader.table)
                with interrupts:
                    problem = stream.take(row)
            if problem:
                tell(f"Line {row.line} is skipped. {problem}")
    finally:
        if stream:
            with interrupts:
                stream.save(state)
    if not stream:
        raise ValueError("standard input held no row of numbers, so nothing was saved")


class _Stream:
    def __init__(self, model: StreamModel, columns: Columns, table: Any) -> None:
        self.model, self.columns = model, columns
        self.names = columns.find(table, with_targets=True)
        self.places = [list(table.columns).index(name) for name in self.names]
        recent = model.learner.network.metadata.get("recent_rows", [])
        self.recent = as_rows(recent, len(self.names), "the saved rows").tolist()  # Latest first.
        self.rows, self.squares = 0, np.zeros(len(columns.targets))
        self.output = csv.writer(sys.stdout, lineterminator="\n")
        predicted = (f"{name}_predicted" for name in columns.targets)
        self.output.writerow(map(spreadsheet_text, ["line", *columns.targets, *predicted]))
        tell(f"Inputs: {', '.join(columns.feature_names)}", f"Target: {', '.join(columns.targets)}")

    def take(self, row: Row) -> str | None:
        """Print a row's prediction and learn from it, or else return what is wrong with it."""
        values, lags = [row.values[place] for place in self.places], self.columns.lags
        for name, value in zip(self.names, values, strict=True):
            if not math.isfinite(value):
                return f"It has no finite number for {name!r}."
        outputs = len(self.columns.targets)
        y, prediction = values[:outputs], [""] * outputs
        if len(self.recent) >= lags:
            x = np.transpose(self.recent[:lags]).ravel() if lags else values[outputs:]
            try:
                predicted = self.model.learn_one(x, y)
            except (ng.DivergenceError, ng.NotFiniteError) as error:
                return f"It cannot be learned: {error}."
            with np.errstate(over="ignore"):
                self.rows, self.squares = self.rows + 1, self.squares + (predicted - y) ** 2
            prediction = predicted.tolist()
        self.recent = [values, *self.recent][:lags]
        self.output.writerow([row.line, *y, *prediction])
        sys.stdout.flush()
        return None

    def save(self, path: Path) -> None:
        learner = self.model.learner
        self.columns.record_in(learner.network)
        metadata = learner.network.metadata | {"recent_rows": self.recent}
        metadata.pop("ranges", None)  # They were those of the first fit alone.
        learner.network.metadata = dict(sorted(metadata.items()))
        ng.save(learner, path)
        rms = ", ".join(f"{value:.6g}" for value in np.sqrt(self.squares / max(self.rows, 1)))
        tell(f"Learned from {self.rows:,} rows, with RMS error {rms} one step ahead. Saved {path}")


class _Interrupts:
    """Holds back the KeyboardInterrupt of a signal until a ``with`` block has ended."""

    def __init__(self) -> None:
        self._is_busy = self._is_waiting = False
        on_stop_signals(self._hear)

    def __enter__(self) -> None:
        self._is_busy = True

    def __exit__(self, *_: object) -> None:
        self._is_busy = False
        if self._is_waiting:
            self._hear()

    def _hear(self, *_: object) -> None:
        self._is_waiting = self._is_busy
        if not self._is_busy:
            raise KeyboardInterrupt
