"""Read a table row by row, answering each line before the next arrives."""

import math
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

import pandas as pd

from netgraph.tables.cells import (
    DELIMITERS,
    MAX_LINE_LENGTH,
    SPACES,
    Record,
    TableError,
    assumed_mark,
    checked_options,
    is_empty,
    is_number,
    numbers,
    proven_mark,
    quoted,
    records,
    split,
)
from netgraph.tables.columns import named_table
from netgraph.tables.later_header import LaterHeaders, Places
from netgraph.tables.preamble import LAST_SAMPLE, Layout, find_layout

KEPT_LINES = 20  # at each end of those above the first row: the header is among them


class Row(NamedTuple):
    """A line of data: its `values`, or else the `problem` with it."""

    line: int
    values: list[float]
    problem: str | None = None


class RowReader:
    """Iterate over the rows in lines of text, in constant memory and with no look-ahead.

    Parameters
    ----------
    lines : iterable of str
        The text, such as ``sys.stdin``.
    delimiter, decimal, header, missing : optional
        As for `read_table`.

    Attributes
    ----------
    table : pandas.DataFrame or None
        The first sound row as `read_table` would give it, set before that row is yielded, for
        `choose_columns` and `match_columns`. A row has one value for each of its columns, with
        NaN for a cell that is missing or text. Below a later header, they are matched by name.

    Examples
    --------
    >>> reader = RowReader(["# bench 2", "t;U", "0;1,5", "1", "2;NA"])
    >>> for row in reader:
    ...     print(row.line, row.problem or row.values)
    3 [0.0, 1.5]
    4 It has 1 cell where the table has 2: '1'.
    5 [2.0, nan]
    >>> list(reader.table.columns)
    ['t', 'U']
    """

    def __init__(
        self,
        lines: Iterable[str],
        *,
        delimiter: str | None = None,
        decimal: str | None = None,
        header: int | None = None,
        missing: Iterable[str] = (),
    ) -> None:
        self.table: pd.DataFrame | None = None
        self._lines = enumerate(lines, 1)
        self._options = checked_options(delimiter, decimal, header, missing)
        self._mark = decimal
        self._last_line, self._gap, self._is_single_spaced = -1, -1, False
        self._layout: Layout | None = None
        self._above: list[tuple[int, str]] = []
        self._headers: LaterHeaders | None = None
        self._places: Places = []
        self._refused = ""  # Above the first row, a later header may end such a line.

    def __iter__(self) -> Iterator[Row]:
        rows = self._rows()
        for first in rows:
            if not first.problem:
                yield from self._confirmed(first, rows)
                break
            yield first
        yield from rows

    def _confirmed(self, first: Row, rows: Iterator[Row]) -> Iterator[Row]:
        """A word in the first row is a label or a fault, and only the next row can tell which."""
        table = self.table
        words = {
            place: cell
            for place, cell in enumerate([] if table is None else table.iloc[0])
            if isinstance(cell, str) and cell and not any(map(str.isdigit, cell))
        }
        waiting = [first]
        if words:
            self.table = None
            for row in rows:
                waiting.append(row)
                if not row.problem or len(waiting) > KEPT_LINES:
                    break
            last = waiting[-1]
            faults = [
                w for at, w in words.items() if last.values and not math.isnan(last.values[at])
            ]
            if faults:
                waiting[0] = Row(
                    first.line, [], f"It has {quoted(faults[0])} where a number should be."
                )
            else:
                self.table = table
        yield from waiting

    def _rows(self) -> Iterator[Row]:
        for line, raw in self._lines:
            text = raw.rstrip("\r\n").removeprefix("\ufeff")
            try:
                if len(text) > MAX_LINE_LENGTH:
                    raise TableError(f"It is longer than {MAX_LINE_LENGTH:,} characters.")
                pending = [(line, text)] if self._layout else self._look_for_layout(line, text)
            except TableError as error:
                self._refused = text[-MAX_LINE_LENGTH:]
                yield Row(line, [], str(error))
                continue
            if self._layout:
                for entry in pending:
                    yield from self._read(*entry, self._layout)

    def _look_for_layout(self, line: int, text: str) -> list[tuple[int, str]]:
        """Take one more line from the top. If it is data, give the lines that are rows."""
        header = self._options.header
        if header and line < header:
            return []
        entries = [*self._above, (line, text)]
        if line != header and any(map(is_number, self._cells_of(text))):
            layout, rows = self._layout_of(entries)
            if header or any(layout.names) or not self._is_preamble(text, layout):
                self._layout, self._headers = layout, LaterHeaders(layout)
                self._places = self._headers.places_below(self._refused) or [
                    *range(len(layout.names))
                ]
                return rows
        if not is_empty(text) or line == header:
            self._above.append((line, text))
        if len(self._above) > 2 * KEPT_LINES:
            del self._above[KEPT_LINES]
        return []

    def _cells_of(self, text: str) -> Iterator[str]:
        for delimiter in [self._options.delimiter] if self._options.delimiter else DELIMITERS:
            for record in records([text], delimiter):
                yield from record.cells

    def _layout_of(self, entries: list[tuple[int, str]]) -> tuple[Layout, list[tuple[int, str]]]:
        """Find the layout that ends in the newest line, if need be past one bad line above it."""
        # Empty lines stand for those that were not kept, so that the notes count lines rightly.
        end = min(entries[-1][0], (self._options.header or 0) + LAST_SAMPLE)
        places = [min(line, end - len(entries) + i) for i, (line, _) in enumerate(entries, 1)]
        kept = dict(zip(places, (text for _, text in entries), strict=True))
        texts = [kept.get(place, "") for place in range(1, end + 1)]
        cut = places[-2:][0] - 1
        for attempt in (texts, texts[:cut] + texts[-1:]):
            with suppress(TableError):
                layout = find_layout(attempt, self._options)
                if attempt is texts or any(layout.names):
                    return layout, entries[bisect_left(places, layout.first_line) :]
        raise TableError(
            f"It does not match the lines above it: {quoted(entries[-1][1])}. If it is sound, "
            "give --header or --delimiter."
        )

    def _is_preamble(self, text: str, layout: Layout) -> bool:
        """Recognise "Run 7 of 9" or "Rate,50", where no header says that it is a row."""
        cells = split(text, layout.delimiter)
        count = sum(map(is_number, cells))
        words = sum(cell[:1].isalpha() and self._options.is_word(cell) for cell in cells)
        return count <= words if layout.delimiter == SPACES else count <= 1 <= words

    def _read(self, line: int, text: str, layout: Layout) -> Iterator[Row]:
        places = self._headers and self._headers.places_below(text)
        if places and places != self._places:
            self._places, self._last_line = places, line
            yield Row(line, [], "It is a new header, and the columns are matched to it by name.")
            return
        if layout.is_empty_row(text) and self._is_single_spaced:
            self._gap = line  # It is told with the next row, since a file may well end in one.
        for record in records([text], layout.delimiter):
            if record.cells:
                try:
                    row = Row(line, self._values(record, layout))
                except TableError as error:
                    row = Row(line, [], str(error))
                self._is_single_spaced |= line == self._last_line + 1
                if self._gap > self._last_line:
                    yield Row(self._gap, [], "It is empty.")
                self._last_line = line
                yield row

    def _values(self, record: Record, layout: Layout) -> list[float]:
        cells = layout.fitted(record.cells)
        if cells is None:
            raise TableError(f"It {layout.wrong_length(record.cells)}: {quoted(record.text)}.")
        cells = ["" if place is None else cells[place] for place in self._places]
        self._mark = self._mark or proven_mark(cells)
        mark = self._mark or assumed_mark(cells, layout.delimiter)
        values = numbers(cells, mark, self._options.missing)
        if None in values:
            if not any(map(is_number, cells)):
                raise TableError(f"It holds no numbers: {quoted(record.text)}.")
            if any(is_number(c) for c, value in zip(cells, values, strict=True) if value is None):
                raise TableError(f"Its decimal mark is not {mark!r}: {quoted(record.text)}.")
        if self.table is None:
            first = {i: [cells[i] if values[i] is None else values[i]] for i in range(layout.width)}
            for i in first:
                if any(layout.names) and not layout.names[i] and not cells[i]:
                    first[i] = [""]  # a stray separator's column: as text, it is never chosen
            self.table = named_table(pd.DataFrame(first), layout.names, layout.notes)
        return [math.nan if value is None else value for value in values[: layout.width]]
