"""A table's rows, read cell by cell: every spelling of a number, and every fault by its line."""

import re
from collections.abc import Sequence
from itertools import chain, islice, takewhile

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from netgraph.tables.cells import (
    MISSING,
    Options,
    Record,
    TableError,
    assumed_mark,
    has_gap,
    is_number,
    number,
    numbers,
    proven_mark,
    quoted,
    records,
)
from netgraph.tables.header import distinct_names
from netgraph.tables.later_header import LaterHeaders
from netgraph.tables.preamble import FIRST_SAMPLE, HEADER_HINT, Layout

SUMMARY = re.compile(r"(?:grand )?(?:totals?|sum|mean|average|summe|gesamt|итого):?", re.IGNORECASE)
MAX_FOOTER_LINES = 100

_CELLS_AT_ONCE = 200_000
_CODE = re.compile(r"0\d+|\d{16,}")
_NOT_PLAIN = re.compile(r"[^\d.eE+\n-]", re.ASCII)
# A number with a sign or unit attached: 12%, $5, <0.1, (0.25), 3 kg.
_NEARLY_NUMBER = re.compile(
    r"(?=.*[^\d.,])[^\w\s]{0,2} ?\d[\d.,\ufffd]*+ ?(?:[^\w\s]{1,2}[CF]?|(?<= )[a-z]+)?"
)


class Body:
    """The columns below a header: `frame` has one for each cell of a row, named by position."""

    def __init__(self, lines: Sequence[str], layout: Layout, options: Options) -> None:
        self.layout, self.options = layout, options
        self.notes: list[str] = []
        self.marks: set[str] = set()  # the decimal marks in use
        self._lines: list[NDArray[np.int64]] = []
        self._cells = self._split(lines)
        self.gaps = self._rows_after_gaps(lines)
        self._names = distinct_names(layout.names)
        positions = range(len(layout.names))
        proven = [options.decimal or proven_mark(self._column(i)) for i in positions]
        common = max(".,", key=proven.count) if any(proven) else None
        self.frame = pd.DataFrame({i: self._read(i, proven[i], common) for i in positions})

    def _split(self, lines: Sequence[str]) -> list[NDArray[np.str_]]:
        """Split the rows into compact arrays of text: a Python string per cell is far larger."""
        layout = self.layout
        end = self._end_of_rows(lines)
        source = records(lines[:end], layout.delimiter, layout.first_line)
        parts = []
        headers, in_order = LaterHeaders(layout), [None, [*range(len(layout.names))]]
        commented_rows = list(layout.commented_rows)
        while batch := list(islice(source, _CELLS_AT_ONCE // len(layout.names) + 1)):
            rows = [record for record in batch if record.cells]
            commented_rows += [r.line for r in batch if layout.is_commented_row(r)]
            for record in batch:
                if not record.cells and headers.places_below(record.text) not in in_order:
                    raise TableError(
                        f"Line {record.line}, {quoted(record.text)}, gives the columns in another "
                        "order. Split the file there."
                    )
            cells = [layout.fitted(row.cells) or self._refuse_length(row) for row in rows]
            if rows:
                parts.append(np.array(cells, dtype=np.dtypes.StringDType()))
                self._lines.append(np.array([row.line for row in rows]))
        if commented_rows:
            self.notes.append(
                f"Rows marked as comments are left out: {len(commented_rows)}, "
                f"from line {commented_rows[0]}."
            )
        return parts

    @property
    def line_numbers(self) -> NDArray[np.int64]:
        return np.concatenate([[0], *self._lines])[1:].astype(int)

    def _rows_after_gaps(self, lines: Sequence[str]) -> list[int]:
        """Find the rows that follow an empty row, unless the file is simply double-spaced."""
        numbers = self.line_numbers
        apart = np.flatnonzero(np.diff(numbers) > 1).tolist()
        if len(apart) == len(numbers) - 1:
            return []
        between = ((row + 1, lines[numbers[row] : numbers[row + 1] - 1]) for row in apart)
        return [row for row, texts in between if any(map(self.layout.is_empty_row, texts))]

    def _refuse_length(self, row: Record) -> list[str]:
        problem = self.layout.wrong_length(row.cells)
        raise TableError(f"Line {row.line} {problem}: {quoted(row.text)}.{self._hint(row.line)}")

    def _end_of_rows(self, lines: Sequence[str]) -> int:
        """Find the last line above any footer: remarks, settings, or a row of totals."""
        start = max(self.layout.first_line, len(lines) - MAX_FOOTER_LINES)
        tail = [r for r in records(lines, self.layout.delimiter, start) if r.cells]
        footer = self._settings(tail) or self._remarks(tail)
        if not footer:
            return len(lines)
        self.notes.append(
            f"The footer from line {footer[0].line}, {quoted(footer[0].text)}, is skipped."
        )
        return footer[0].line - 1

    def _settings(self, tail: list[Record]) -> list[Record]:
        """Find lines that start with words, set off below rows that start with numbers."""
        count = len(list(takewhile(lambda r: self.options.is_word(r.cells[0]), reversed(tail))))
        if not 1 < count < len(tail):
            return []
        row, *footer = tail[-count - 1 :]
        return footer if is_number(row.cells[0]) and has_gap(row, footer[0]) else []

    def _remarks(self, tail: list[Record]) -> list[Record]:
        """Find the last lines that are totals, or words that stand apart from the rows."""
        start = len(tail)
        while start > 1:
            *rows, last = tail[:start]
            label = next(filter(None, last.cells))
            apart = has_gap(rows[-1], last) or not self.layout.fitted(last.cells)
            is_remark = apart and self.options.is_word(label) and not self._has_data(last, rows[-1])
            is_summary = SUMMARY.fullmatch(label) and not any(label in row.cells for row in rows)
            if not (is_remark or is_summary) or last.text.count('"') % 2:
                break
            start -= 1
        return tail[start:]

    @staticmethod
    def _has_data(record: Record, previous: Record) -> bool:
        """Tell a row that was cut short, such as "2024-01-15,No", from a remark."""
        first = record.cells[0]
        return any(map(is_number, record.cells)) or first[:1].isdigit() or first in previous.cells

    def _column(self, position: int) -> list[str]:
        return list(chain.from_iterable(part[:, position].tolist() for part in self._cells))

    def _read(self, position: int, proven: str | None, common: str | None) -> pd.Series:
        """Read one column as numbers or as text."""
        cells = self._column(position)
        if (
            self.options.keep_codes
            and any(map(_CODE.fullmatch, cells))
            and "".join(cells).isdecimal()
        ):
            return pd.Series([cell or np.nan for cell in cells])
        name = quoted(self._names[position])
        mark = proven or common or assumed_mark(cells, self.layout.delimiter)
        if mark == "," and not proven:
            grouped = next((cell for cell in cells if "." in cell and is_number(cell)), None)
            if grouped:
                self.notes.append(
                    f"The file has decimal commas, so {grouped!r} in column {name} is read as "
                    f"{number(grouped, mark):g}."
                )
        values = self._numbers(cells, mark)
        words = [row for row, value in enumerate(values) if value is None]
        if not words:
            self.marks.add(mark)
            return pd.Series(values, dtype=float)
        count = sum(value is not None and value == value for value in values)
        spellings = {cells[row] for row in words}
        nearly = all(_NEARLY_NUMBER.fullmatch(word) or is_number(word) for word in spellings)
        word = cells[words[0]]
        line = np.concatenate(self._lines)[words[0]]
        # Many different words with digits in them are codes, such as those of tickets or parts.
        codes = sum(any(map(str.isdigit, word)) for word in spellings) > 3
        few = len(words) * (10 if codes else 1) <= count
        if few or (
            nearly and (count or (self.options.decimal and is_number(word)) or "\ufffd" in word)
        ):
            raise TableError(
                f"Line {line} has {quoted(word)} in column {name}, where a number should be. "
                + self._remedy(word, line)
            )
        if count or nearly:
            self.notes.append(f"Column {name} is text: line {line} has {quoted(word)}.")
        return pd.Series([cell or np.nan for cell in cells])

    def _numbers(self, cells: list[str], mark: str) -> list[float | None]:
        """Apply `numbers`, taking a shortcut when Python's own rule gives the same."""
        if (
            self.options.missing == MISSING
            and mark == "."
            and not _NOT_PLAIN.search("\n".join(cells))
        ):
            try:
                return [float(cell or "nan") for cell in cells]
            except ValueError:
                pass
        return numbers(cells, mark, self.options.missing)

    def _remedy(self, word: str, line: int) -> str:
        if "\ufffd" in word:
            return "Give the file's encoding with --encoding, such as --encoding cp1252."
        if is_number(word):
            return "Write one decimal mark throughout the column, and give it with --decimal."
        remedy = f"Correct it, or give --missing {quoted(word)} if it marks a missing value."
        if line == self.layout.first_line:
            return f"{remedy} If that line is the header, give --header {line}."
        return remedy + self._hint(line)

    def _hint(self, line: int) -> str:
        """Near the top, a fault may mean that a preamble was taken for the rows."""
        return f" {HEADER_HINT}" if line < self.layout.first_line + FIRST_SAMPLE else ""
