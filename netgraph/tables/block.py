"""The block of data in a file: the largest group of like rows that hold numbers."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby

from netgraph.tables.cells import (
    DELIMITERS,
    MAX_COLUMNS,
    SPACES,
    Options,
    Record,
    TableError,
    filled_width,
    is_number,
    records,
)

MAX_TIES = 8
FULL_WEIGHT = 10  # of a row that starts with a number

_SEPARATORS = re.compile(r"[\s,;|]+")
_WIDE_SEPARATOR = re.compile(r"^[-\d]++(?:[;\t]|  )")
_DIGITS = re.compile(r"\d+")
_STARTS_WITH_LETTER = re.compile(r"\W*[^\W\d]")


class Block:
    """A run of rows with equally many cells, against which other lines are judged.

    Parameters
    ----------
    run : list of Record
        The rows.
    sample : list of Record
        All the lines at the top of the file, split with the same delimiter.
    weight : int
        How much of the sample is like these rows.
    """

    def __init__(
        self, run: list[Record], sample: list[Record], weight: int, delimiter: str, options: Options
    ) -> None:
        self.sample, self.weight, self.delimiter, self.options = sample, weight, delimiter, options
        self.length = len(run[0].cells)
        self.width = max(filled_width(row.cells) for row in run)  # less any trailing separators
        if self.width > MAX_COLUMNS:
            raise TableError(f"{self.width:,} columns are more than the limit of {MAX_COLUMNS:,}.")
        columns = list(zip(*(row.cells for row in run), strict=True))[: self.width]
        self.used = sum(map(any, columns))
        # For a text column, the shapes of its cells: 2024-01-15 has the shape 0-0-0.
        self.shapes = [
            {_shape(cell) for cell in column if cell}
            if sum(map(options.is_word, column)) > sum(map(is_number, column))
            else None
            for column in columns
        ]
        first = next((i for i, row in enumerate(run) if self.is_row(row.cells)), 0)
        self.rows = run[first:]

    def compare(self, cells: Sequence[str]) -> tuple[int, int]:
        """Count the cells that look like their column's data, and those that cannot be."""
        like = unlike = 0
        for cell, shapes in zip(cells, self.shapes, strict=False):
            if shapes is None:
                like += is_number(cell)
                unlike += self.options.is_word(cell)
            else:
                like += _shape(cell) in shapes
        return like, unlike

    def has_width(self, cells: Sequence[str]) -> bool:
        """Tell whether a line has as many cells as the rows, trailing separators aside."""
        return len(cells) == self.length or filled_width(cells) <= self.width <= len(cells)

    def is_row(self, cells: Sequence[str]) -> bool:
        """Tell whether a line could be one more row."""
        return self.has_width(cells) and not self.compare(cells)[1]

    def is_typical(self, cells: Sequence[str]) -> bool:
        """Tell whether a line is a row beyond doubt, unlike "Gain,2" above "2024-01-15,7"."""
        like = self.compare(cells)[0]
        return self.is_row(cells) and like > 0 and 2 * (like + self._marks(cells)) > self.used

    def _marks(self, cells: Sequence[str]) -> int:
        return sum(1 for cell in cells if cell and cell.lower() in self.options.missing)

    def is_damaged(self, cells: Sequence[str]) -> bool:
        """Tell whether a line looks like a row with a stray word, or of the wrong length."""
        like, unlike = self.compare(cells)
        if not cells or cells[0].endswith((":", "=")):
            return False
        if self.has_width(cells):
            return 0 < unlike <= like
        like = max(like, sum(map(is_number, cells))) + self._marks(cells)
        return 2 * like > sum(map(bool, cells))


def find_blocks(lines: Sequence[str], options: Options) -> list[Block]:
    """Try each delimiter, and give the blocks that tie for the most rows, likeliest first."""
    found = []
    for delimiter in [options.delimiter] if options.delimiter else DELIMITERS:
        if options.delimiter or delimiter == SPACES or any(delimiter in text for text in lines):
            sample = list(records(lines, delimiter, options.header or 1))
            for runs in _runs_by_length(sample, delimiter, options):
                weight = sum(map(_weight, runs))
                found.append((max(reversed(runs), key=_weight), sample, weight, delimiter))
    if not found:
        return []
    top_run, _, most, _ = max(found, key=lambda entry: entry[2])
    # Stray lines of a preamble must not decide between delimiters that find the same rows.
    ties = [e for e in found if e[2] == most or _span(e[0]) == _span(top_run)]
    best = [Block(*entry, options) for entry in ties[:MAX_TIES]]
    return sorted(best, key=lambda block: _is_badly_split(block.rows[-1]))


def _runs_by_length(
    sample: list[Record], delimiter: str, options: Options
) -> list[list[list[Record]]]:
    """Collect the runs of lines that hold numbers, by their number of cells."""

    def is_joined(cell: str) -> bool:
        """Recognise the "Jan,5" that splitting "15 Jan,5" at its spaces leaves."""
        return ("," in cell or ";" in cell) and not is_number(cell)

    def length(record: Record) -> int:
        cells = record.cells
        if record.line == options.header or not any(map(is_number, cells)):
            return 0
        if options.delimiter:
            return len(cells)
        if len(cells) == 1:  # 1,5 alone on a line is two cells, unless the user says otherwise
            plain = options.decimal == "," or "," not in record.text or '"' in record.text
            return int(delimiter == SPACES and plain)
        if delimiter == SPACES and '"' not in record.text and any(map(is_joined, cells)):
            return 0
        if delimiter == options.decimal and len(cells) == 2 and '"' not in record.text:
            return 0
        return len(cells)

    runs = defaultdict(list)
    for count, run in groupby((record for record in sample if record.cells), length):
        if count:
            runs[count].append(list(run))
    return list(runs.values())


def _weight(run: list[Record]) -> int:
    """Weigh a run. A preamble's lines tend to stand alone, and to start with a word."""
    weight = sum(1 if _STARTS_WITH_LETTER.match(row.text) else FULL_WEIGHT for row in run)
    if _is_badly_split(run[-1]):
        return len(run) // 2
    return weight if len(run) > 1 else 1


def _span(run: list[Record]) -> tuple[int, int]:
    first = next((row for row in run if not _STARTS_WITH_LETTER.match(row.text)), run[0])
    return first.line, run[-1].line


def _is_badly_split(row: Record) -> bool:
    """Look for a cell like the "5;2" that splitting "1,5;2,5" at its commas leaves."""
    if '"' in row.text:
        return False
    words = (cell for cell in row.cells if not is_number(cell) and _SEPARATORS.search(cell))
    return any(
        _WIDE_SEPARATOR.search(word) or all(map(is_number, filter(None, _SEPARATORS.split(word))))
        for word in words
    )


def _shape(cell: str) -> str:
    return _DIGITS.sub("0", cell)
