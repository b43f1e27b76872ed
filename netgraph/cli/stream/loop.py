"""The loop of ``netgraph stream``: predict a row, and then learn from it."""

from __future__ import annotations

import csv
import gc
import math
import sys
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import netgraph as ng
from netgraph.arrays import as_row, as_rows
from netgraph.cli.stream.state_file import Saver
from netgraph.cli.terminal import discard_output, on_stop_signals, spreadsheet_text, tell
from netgraph.tables.cells import arriving_lines
from netgraph.tables.model_columns import Columns
from netgraph.tables.row_reader import Row, RowReader
from netgraph_models.streaming import StreamModel


def lines_of_input(encoding: str | None) -> Iterator[str]:
    return arriving_lines(sys.stdin.buffer, encoding)  # type: ignore[arg-type]


def run(
    reader: RowReader, begin: Callable[[Any], tuple[StreamModel, Columns]], state: Path
) -> None:
    gc.set_threshold(10_000)  # Unlike the other commands, this one may run for ever.
    # Output then waits for its reader only in `_flush`, where saves and signals get through.
    sys.stdout.reconfigure(line_buffering=False, write_through=False)  # type: ignore[union-attr]
    interrupts, rows, starts_with_gap = _Interrupts(), iter(reader), False
    for first in rows:
        if not first.problem:
            break
        tell(f"Line {first.line} is skipped. {first.problem}")
        starts_with_gap = True
    else:
        raise ValueError("standard input held no row of numbers, so nothing was saved")
    tell(*reader.table.attrs["notes"] if reader.table is not None else ())
    stream = _Stream(*begin(reader.table), reader.table)
    if starts_with_gap:
        stream.note_gap()
    saver = Saver(state, stream.learner)
    try:
        for row in chain([first], rows):
            with interrupts, saver.changing():
                problem = stream.take(row)
            _flush()
            if problem:
                tell(f"Line {row.line} is skipped. {problem}")
    finally:
        with interrupts:
            saver.finish()
            tell(f"{stream.summary()} Saved {state}")


def _flush() -> None:
    try:
        sys.stdout.flush()
    except KeyboardInterrupt:
        discard_output()  # Nobody is reading, and the exit would wait for them again.
        raise


class _Stream:
    def __init__(self, model: StreamModel, columns: Columns, table: Any) -> None:
        self.model, self.columns, self.net = model, columns, model.network
        self.names = columns.find(table, with_targets=True)
        self.places = [list(table.columns).index(name) for name in self.names]
        self.table, self.own = table, columns.targets + columns.inputs
        columns.require_units(table, self.names, self.own)
        width = len(columns.targets) + len(columns.row_inputs)
        # Labels and dates repeat, and pandas is slow for one cell.
        self._encoded = lru_cache(maxsize=1024)(self._encode)
        recent = self.net.metadata.get("recent_rows", [])
        self.recent = as_rows(recent, width, "the saved rows").tolist()  # Latest first.
        self.unfilled = int(as_row(self.net.metadata.get("unfilled", 0), 1, "'unfilled'")[0])
        self.rows, self.errors = 0, np.zeros(len(columns.targets))
        self.output = csv.writer(sys.stdout, lineterminator="\n")
        predicted = (f"{name}_predicted" for name in columns.targets)
        self.output.writerow(map(spreadsheet_text, ["line", *columns.targets, *predicted]))
        tell(f"Inputs: {', '.join(columns.feature_names)}", f"Target: {', '.join(columns.targets)}")
        tell(*(f"{label}: {text}" for label, text in columns.facts()))

    def take(self, row: Row) -> str | None:
        """Print a row's prediction and learn from it, or else return what is wrong with it."""
        if row.problem:
            self.note_gap()
            return row.problem
        try:
            self.columns.require_units(self.table, self.names, self.own)  # One may come late.
            parts = [self._numbers(row, *pair) for pair in zip(self.own, self.places, strict=True)]
        except ng.TableError as error:
            self.note_gap()
            return str(error)
        values, lags = [*chain(*parts)], self.columns.lags
        lacking = [n for n, v in zip(self.names, parts, strict=True) if not math.isfinite(v[0])]
        outputs = len(self.columns.targets)
        now = values[outputs:] if self.columns.present or not lags else []
        x = np.append(np.transpose(self.recent[:lags]), now) if lags else now
        has_inputs = len(self.recent) >= lags and all(map(math.isfinite, x))
        y, prediction = values[:outputs], [""] * outputs
        try:
            if not has_inputs:
                self.unfilled = len(self.net.delays)
            elif not lacking and self.unfilled <= 0:
                prediction = self._learn(x, y)
            elif self.net.delays:  # They need no target to step on.
                self.net.forward(x)
                self.unfilled = max(self.unfilled - 1, 0)
        except (ng.DivergenceError, ng.NotFiniteError) as error:
            # The fault may lie in what the lags or the delays hold, and must not stay there.
            self.net.reset()
            self.note_gap()
            return f"It cannot be learned: {error}."
        if lacking:
            self.recent = []
            return f"It has no finite number for {lacking[0]!r}."
        self.recent = [values, *self.recent][:lags]
        self.output.writerow([row.line, *y, *prediction])
        return None

    def _numbers(self, row: Row, name: str, place: int) -> list[float]:
        if name in self.columns.meanings and self.columns.meanings[name].is_text:
            return self._encoded(name, row.cells[place])
        return [row.values[place]]

    def _encode(self, name: str, cell: str) -> list[float]:
        numbers = self.columns.encoded(name, pd.Series([cell], name=name), self.table.attrs)
        return [*map(float, numbers[0])]

    def note_gap(self) -> None:
        """Have the next rows only refill the lags, and the delays, which may form one chain."""
        self.recent, self.unfilled = [], len(self.net.delays)

    def _learn(self, x: Any, y: list[float]) -> Any:
        steps = self.model.steps
        predicted = self.model.learn_one(x, y)
        if self.model.steps == steps:
            raise ng.DivergenceError("a value is wildly large", steps + 1)
        with np.errstate(over="ignore"):
            self.rows, self.errors = self.rows + 1, np.hypot(self.errors, predicted - y)
        return predicted.tolist()

    def learner(self) -> ng.OnlineLearner:
        """Return the learner, with all that resuming needs in its network's metadata."""
        learner: ng.OnlineLearner = self.model.learner
        self.columns.record_in(self.net)
        metadata = self.net.metadata | {"recent_rows": self.recent, "unfilled": self.unfilled}
        metadata.pop("ranges", None)  # They were those of the first fit alone.
        self.net.metadata = dict(sorted(metadata.items()))
        return learner

    def summary(self) -> str:
        if not self.rows:
            return "Learned from 0 rows."
        rms = ", ".join(f"{value:.6g}" for value in self.errors / math.sqrt(self.rows))
        return f"Learned from {self.rows:,} rows, with RMS error {rms} one step ahead."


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
