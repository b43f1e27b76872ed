"""The rows below the header: tables with the same header join up, and a footer is left out."""

import re
from typing import Any

import numpy as np

from netgraph.tables.cells import COMMENT, MAX_LINE_LENGTH, SPACES, Line, TableError, lines_of
from netgraph.tables.header import is_units
from netgraph.tables.layout import Layout
from netgraph.tables.values import is_value

SUMMARIES = {"total", "totals", "grand total", "sum", "mean", "average", "summe", "gesamt", "итого"}
SUMMARIES |= {"avg", "median", "minimum", "maximum", "std dev", "stdev", "standard deviation"}
STATISTICS = 10  # The most rows, such as SD and n, that are taken to follow one of those.
FOOTER_CHARACTERS = 10_000  # The end of a file is always judged line by line.


class Rows:
    """The `text` of a file's rows alone, with their line `numbers`, `gaps` and `notes`."""

    def __init__(self, text: str, layout: Layout) -> None:
        self.layout, self.block = layout, layout.block
        self.delimiter = layout.delimiter if layout.delimiter.isascii() else ","
        self._parts: list[str] = []
        self._numbers: list[Any] = []
        self._waiting: list[Line] = []  # lines that are faults if a row comes next
        self._labels: set[str] = set()
        self._empty: list[int] = []
        self._joins: list[int] = []
        self._skipped: list[Line] = []
        self._after = 0  # the number of the line after the last row
        above = (line for line in self.block.lines if line.is_comment and layout.header_line)
        self._commented = [c for c in above if layout.header_line < c.number < layout.first.number]
        sound_rows, tail = _sound_rows(layout), len(text) - FOOTER_CHARACTERS
        start, number = layout.first.end - len(layout.first.text) - 1, layout.first.number
        while start < len(text):
            may_pass = not self._waiting and self.delimiter == layout.delimiter
            if may_pass and (run := sound_rows.match(text, start, max(start, tail))):
                count = text.count("\n", start, run.end())
                self._parts.append(run[0])
                self._numbers.append(np.arange(number, number + count))
                start, number = run.end(), number + count
                self._after = number
            line = next(lines_of(text, layout.delimiter, start, number))
            self._take(line)
            start, number = line.end, line.next_number
        self.notes = self._finish()
        self.text, self.numbers = "".join(self._parts), np.concatenate(self._numbers)
        is_double_spaced = (np.diff(self.numbers) > 1).all()
        breaks = np.searchsorted(self.numbers, self._joins + self._empty * (not is_double_spaced))
        self.gaps = sorted({*breaks.tolist()} - {0, len(self.numbers)})

    def _take(self, line: Line) -> None:
        layout = self.layout
        if not line.cells:
            self._empty += [line.number] * layout.is_empty_row(line)
        elif line.number > layout.first.number and (places := layout.places_below(line)):
            if places != list(range(len(places))) or not (line.is_comment or self._is_names(line)):
                raise TableError(
                    f"{line} gives other columns, or another order. Split the file there."
                )
            self._skipped += self._waiting
            self._waiting = []
            self._joins.append(line.number)
        elif line.is_comment:
            self._commented.append(line)
        elif self._joins and self._joins[-1] >= self._after and self._repeats_units(line):
            pass
        elif self._numbers and self._is_aside(line):
            self._waiting.append(line)
        else:
            self._add_waiting(line)

    def _is_names(self, line: Line) -> bool:
        """Tell a header from a row with a header glued to its end."""
        return all(cell in self.layout.names for cell in line.cells if is_value(cell))

    def _repeats_units(self, line: Line) -> bool:
        if not is_units(line.cells, self.block) or self.block.is_typical(line.cells):
            return False
        if self.layout.units_in(line) != self.layout.units:
            raise TableError(f"{line} gives other units. Split the file above its header.")
        return True

    def _is_aside(self, line: Line) -> bool:
        """Recognise a total, a remark or a setting: it starts with a word and is no row."""
        block, label = self.block, next(filter(None, line.cells), "")
        if is_summary(label) and label not in self._labels:
            return True
        if 0 < len(self._waiting) < STATISTICS and is_summary(self._waiting[0].cells[0]):
            return block.is_word(label) and not label[-1].isdigit()
        values = sum(map(is_value, line.cells))
        is_apart = line.number > self._after or bool(self._waiting)
        if not block.is_word(label) or label[0].isdigit():
            return bool(self._waiting) and not block.fits(line.cells) and not values
        if block.texts[0] and not block.starts_with_date:  # The rows start with words too.
            is_known = label in block.texts[0]
            is_cut = not is_apart and block.fits(line.cells)
            return not (is_known or is_cut or (values and block.is_row(line.cells)))
        return is_apart or not block.fits(line.cells) or block.compare(line.cells)[0] < 2

    def _add_waiting(self, *more: Line) -> None:
        for line in (*self._waiting, *more):
            if (cells := self.layout.fitted(line.cells)) is None:
                raise TableError(
                    f"Line {line.number} {self.layout.wrong_length(line)} Correct it, or start it "
                    f"with # to skip it.{self.layout.advice(line.number)}"
                )
            escaped = (cell.replace('"', '""').replace("\0", "\ufffd") for cell in cells)
            self._parts.append(self.delimiter.join(f'"{cell}"' for cell in escaped) + "\n")
            self._numbers.append([line.number])
            self._labels |= {cell for cell in cells if is_summary(cell)}
            self._after = line.next_number
        self._waiting = []

    def _finish(self) -> list[str]:
        if len(self._waiting) == 1:  # One full line right below the rows is a row with a fault.
            number, _, cells, *_ = self._waiting[0]
            is_full = self.block.fits(cells) and sum(map(bool, cells)) == self.block.used
            is_full |= bool(self.block.texts[0]) and any(map(is_value, cells))  # or was cut short
            is_total = is_summary(next(filter(None, cells)))
            if number == self._after and is_full and not is_total:
                self._add_waiting()
        notes = []
        if self._joins:
            notes.append(f"The header comes again on line {self._joins[0]}: the tables are joined.")
        if self._skipped:
            numbers = ", ".join(str(line.number) for line in self._skipped[:20])
            more = " and more" * (len(self._skipped) > 20)
            notes.append(f"Lines between the tables are skipped: {numbers}{more}.")
        fitting = (line for line in self._commented if self.layout.fitted(line.cells))
        if rows := [line.number for line in fitting if any(map(is_value, line.cells))]:
            notes.append(f"Rows marked as comments are left out: {len(rows)}, from line {rows[0]}.")
        if self._waiting:
            notes.append(f"The footer from l{str(self._waiting[0])[1:]} is skipped.")
        return notes


def is_summary(label: str) -> bool:
    """Recognise the label of a row of totals or means."""
    return label.lower().rstrip(":") in SUMMARIES


def _sound_rows(layout: Layout) -> re.Pattern[str]:
    """Match a run of lines that need no closer look: of the right length, and with a number."""
    block, own = layout.block, re.escape(layout.delimiter)
    is_spaced = layout.delimiter == SPACES
    gap, edge, stop = (r"[ \t]++", r"[ \t]*+", r" \t") if is_spaced else (own, "", own)
    most = f"{MAX_LINE_LENGTH // block.length}}}+"
    cell = rf'(?:"[^"\n\0]{{0,{most}"|[^{stop}"\n\0]{{{int(is_spaced)},{most})'
    key = block.counts.index(max(block.counts))
    before, after = f"{cell}{gap}" * key, f"{gap}{cell}" * (block.length - key - 1)
    name = re.escape(layout.names[key]) if layout.names[key][:1].isdigit() else "(?!)"
    number = rf'(?=[ "$€£+−-]{{0,40}}+\.?\d)(?![ "]*+{name})'
    return re.compile(rf"(?:(?!{COMMENT.pattern}){edge}{before}{number}{cell}{after}{edge}\n)++")
