"""Read a table row by row, answering each line before the next arrives."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

import pandas as pd

from netgraph.tables.block import DELIMITERS, SAMPLES
from netgraph.tables.cells import (
    MAX_LINE_LENGTH,
    SPACES,
    Line,
    TableError,
    checked_options,
    line_of,
    quoted,
)
from netgraph.tables.columns import named_table
from netgraph.tables.header import is_units
from netgraph.tables.kinds import Column, text_column
from netgraph.tables.layout import Layout, Places, find_layout
from netgraph.tables.values import (
    CLOCK,
    assumed_mark,
    floats,
    is_code,
    is_number,
    is_value,
    proven_mark,
    stand_ins,
    unit_of,
)

KEPT_LINES = 20  # at each end of those above the first row: the header is among them
_BARE = re.compile(r"[-+.0-9eE]+")


class Row(NamedTuple):
    """A line of data: its `values` and its `cells` as text, or else the `problem` with it."""

    line: int
    values: list[float]
    problem: str | None = None
    cells: Sequence[str] = ()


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
        self._lines = enumerate((text.rstrip("\r\n").removeprefix("\ufeff") for text in lines), 1)
        self._options = checked_options(delimiter, decimal, header, missing)
        self._mark = decimal
        self._units: dict[int, str | None] = {}  # of each column's first value; None for text
        self._places: Places = []
        self._last_line, self._gap, self._is_single_spaced = -1, -1, False
        self._header_line, self._other_units = -1, ""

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
        texts = (i for i, unit in self._units.items() if unit is None and first.cells[i])
        words = [i for i in texts if not any(map(str.isdigit, first.cells[i]))]
        waiting = [first]
        if words:
            kept, self.table, self._units = (self.table, self._units), None, {}
            for row in rows:
                waiting.append(row)
                if not row.problem or len(waiting) > KEPT_LINES:
                    break
            values = waiting[-1].values
            if faults := [first.cells[i] for i in words if values and not math.isnan(values[i])]:
                problem = f"It has {quoted(faults[0])} where a number should be."
                waiting[0] = Row(first.line, [], problem)
            else:
                self.table, self._units = kept
        yield from waiting

    def _rows(self) -> Iterator[Row]:
        above: dict[int, str] = {}
        layout, header, refused = None, self._options.header or 0, ""
        for number, text in self._lines:
            try:
                if layout:
                    yield from self._read(line_of(number, text, layout.delimiter), layout)
                elif number >= header and (line_of(number, text, ",").cells or number == header):
                    layout = self._layout_of(above | {number: text})
                    above[number] = text
                    if len(above) > 2 * KEPT_LINES:
                        del above[list(above)[KEPT_LINES]]
                    if layout:
                        later = layout.places_below(line_of(0, refused, layout.delimiter))
                        self._places = later or list(range(len(layout.names)))
                        start = min(layout.first.number, number)
                        for n in (n for n in above if n >= start):
                            yield from self._read(line_of(n, above[n], layout.delimiter), layout)
            except TableError as error:
                refused = text[-MAX_LINE_LENGTH:]  # A later header may end it.
                yield Row(number, [], str(error))

    def _layout_of(self, texts: dict[int, str]) -> Layout | None:
        """Find the layout if the newest line is a row, if need be past one bad line above it."""
        *earlier, newest = texts
        delimiters = [self._options.delimiter] if self._options.delimiter else DELIMITERS
        splits = (line_of(newest, texts[newest], delimiter) for delimiter in delimiters)
        cells = (cell for line in splits if not line.is_comment for cell in line.cells)
        if newest == self._options.header or not any(map(is_value, cells)):
            return None
        # Empty lines stand for those that were not kept, so that the notes count lines rightly.
        limit = (self._options.header or 0) + SAMPLES[-1]
        places = {min(n, limit - len(texts) + i): n for i, n in enumerate(texts, 1)}
        for dropped in (None, *earlier[-1:]):
            kept = {place: texts[n] for place, n in places.items() if n != dropped}
            with suppress(TableError):
                text = "".join(kept.get(n, "") + "\n" for n in range(1, max(places) + 1))
                layout = find_layout(text, self._options)
                first = places.get(layout.first.number, newest)
                layout.first = layout.first._replace(number=min(first, dropped or first))
                if self._options.header or any(layout.names):
                    return layout
                if not dropped:
                    return None if _is_setting(texts[newest], layout) else layout
        raise TableError(
            f"It does not match the lines above it: {quoted(texts[newest])}. If it is sound, "
            "give --header or --delimiter."
        )

    def _read(self, line: Line, layout: Layout) -> Iterator[Row]:
        number = line.number
        if not line.cells:
            if layout.is_empty_row(line) and self._is_single_spaced:
                self._gap = number  # It is told with the next row, since a file may end in one.
            return
        if places := layout.places_below(line):
            is_new, self._places = places != self._places, places
            self._header_line, self._other_units = number, ""
            if is_new or not line.is_comment:
                self._last_line = number
                yield Row(
                    number, [], "It is a new header, and the columns are matched to it by name."
                )
        elif not line.is_comment:
            try:
                row = self._row(line, layout)
            except TableError as error:
                row = Row(number, [], str(error))
            self._is_single_spaced |= number == self._last_line + 1
            if self._gap > self._last_line:
                yield Row(self._gap, [], "It is empty.")
            self._last_line = number
            yield row

    def _row(self, line: Line, layout: Layout) -> Row:
        if (cells := layout.fitted(line.cells)) is None:
            raise TableError(f"It {layout.wrong_length(line)}")
        cells = ["" if place is None else cells[place] for place in self._places][: layout.width]
        if line.number == self._header_line + 1 and is_units(cells, layout.block):
            pairs = zip(layout.units, layout.units_in(line._replace(cells=cells)), strict=True)
            if any(old and new and old != new for old, new in pairs):
                self._other_units = f"It is in other units, which line {line.number} gave."
        if self._other_units:
            raise TableError(self._other_units)
        if (bare := self._bare_numbers(cells)) is not None:
            return Row(line.number, bare, None, cells)
        missing = self._options.missing
        self._mark = self._mark or proven_mark(cells)
        mark = self._mark or assumed_mark(cells, layout.delimiter)
        units = {i: unit_of(c, mark) for i, c in enumerate(cells) if c.lower() not in missing}
        if None in units.values() and not any(map(is_value, cells)):
            raise TableError(f"It holds no numbers: {quoted(line.text)}.")
        values = [math.nan] * len(cells)
        for i, unit in units.items():
            usual = self._units.get(i, unit)
            if unit is None and is_value(cells[i]):
                raise TableError(f"Its decimal mark is not {mark!r}: {quoted(line.text)}.")
            if unit is not None and usual not in (None, unit) and not is_code(cells[i]):
                expected = f"is in {usual}" if usual else "has no unit"
                raise TableError(f"It has {quoted(cells[i])} in a column that {expected}.")
            if unit is not None and usual in (None, unit):
                [value] = floats([cells[i]], unit, mark)
                values[i] = math.nan if value in stand_ins(missing, mark) else value
        if self.table is None:
            self._units = units
            columns = {i: self._column(i, cells[i], values[i], layout) for i in range(len(cells))}
            self.table = named_table(columns, layout, [])
            self.table.attrs["gaps"] = []
        for i in units.keys() - self._units.keys():  # A column's first value may come late.
            if (unit := units[i]) is not None:
                self._units[i] = unit
                if unit:
                    self.table.attrs["units"][self.table.columns[i]] = unit.replace(CLOCK, "s")
        return Row(line.number, values, None, cells)

    def _bare_numbers(self, cells: list[str]) -> list[float] | None:
        """Read the usual row quickly: only numbers, in columns that are known to have no unit."""
        text = "".join(cells)
        if (
            [*self._units.values()] == [""] * len(cells)
            and _BARE.fullmatch(text)
            and (self._mark == "." or "." not in text)
        ):
            with suppress(ValueError):
                marks = stand_ins(self._options.missing, self._mark or ".")
                return [math.nan if value in marks else value for value in map(float, cells)]
        return None

    def _column(self, i: int, cell: str, value: float, layout: Layout) -> Column:
        if any(layout.names) and not layout.names[i] and not cell:
            return Column(pd.Series([""]), "text")  # A stray separator's column is never chosen.
        if (unit := self._units.get(i, "")) is None:
            return text_column([cell], [cell], [0])
        return Column(
            pd.Series([value]), *(("duration", "s") if unit == CLOCK else ("number", unit))
        )


def _is_setting(text: str, layout: Layout) -> bool:
    """Recognise "Run 7 of 9" or "Rate,50", where no header says that it is a row."""
    cells = line_of(0, text, layout.delimiter).cells
    count = sum(map(is_number, cells))
    words = sum(cell[:1].isalpha() and layout.block.is_word(cell) for cell in cells)
    return count <= words if layout.delimiter == SPACES else count <= 1 <= words
