"""The block of data: the largest group of lines that hold numbers and have equally many cells."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby

from netgraph.tables.cells import SPACES, Line, Options, TableError, filled_width, lines_of, split
from netgraph.tables.values import DATE, is_number, is_value, is_word

DELIMITERS = ("\t", ";", "|", ",", SPACES)  # the rarer in ordinary text, the earlier
MAX_COLUMNS = 10_000
SAMPLES = (100, 1000, 10_000)  # lines; the first is enough for most files
SAMPLE_CHARACTERS = 2_000_000
ROW_WEIGHT = 10  # A line that starts with a word, as a preamble's do, weighs 1.
_SHAPE = str.maketrans("", "", "0123456789")


class Block:
    """The longest `run` of rows among the top `lines`, against which other lines are judged."""

    def __init__(self, run: list[Line], lines: list[Line], delimiter: str, options: Options):
        if run[0].cells[0] and not is_word(run[0].cells[0], options.missing):
            while run[-1].cells[0][:1].isalpha() and is_word(run[-1].cells[0], options.missing):
                run = run[:-1]  # Totals or settings, which say nothing about the columns.
        self.run, self.lines, self.delimiter, self.options = run, lines, delimiter, options
        self.length = len(run[0].cells)
        self.width = max(filled_width(row.cells) for row in run)  # less any trailing separators
        if self.width > MAX_COLUMNS:
            raise TableError(f"{self.width:,} columns are more than the limit of {MAX_COLUMNS:,}.")
        columns = list(zip(*(row.cells for row in run), strict=True))[: self.width]
        self.used = sum(map(any, columns))
        self.counts = [sum(map(is_value, column)) for column in columns]
        # For a text column, its cells without their digits: every date looks like "--".
        self.texts = [
            {cell.translate(_SHAPE) for cell in column if cell}
            if sum(map(self.is_word, column)) > count
            else None
            for column, count in zip(columns, self.counts, strict=True)
        ]
        self._is_bare = [
            2 * sum(map(is_number, c)) >= n > 0 for c, n in zip(columns, self.counts, strict=True)
        ]
        self.has_row_labels = self.texts[0] is not None or counts_rows(columns[0])
        self.starts_with_date = bool(DATE.fullmatch(columns[0][-1]))

    def is_word(self, cell: str) -> bool:
        return is_word(cell, self.options.missing)

    def compare(self, cells: Sequence[str]) -> tuple[int, int]:
        """Count the cells that look like their column's data, and the words among numbers."""
        like = unlike = 0
        for cell, texts, is_bare in zip(cells, self.texts, self._is_bare, strict=False):
            # Above bare numbers, "10 mm" is a name.
            is_like = (
                cell.translate(_SHAPE) in texts
                if texts
                else (is_number if is_bare else is_value)(cell)
            )
            like += is_like
            unlike += not (texts or is_like or cell.lower() in self.options.missing)
        return like, unlike

    def fits(self, cells: Sequence[str]) -> bool:
        """Tell whether a line has as many cells as the rows, trailing separators aside."""
        return len(cells) == self.length or filled_width(cells) <= self.width <= len(cells)

    def is_row(self, cells: Sequence[str]) -> bool:
        """Tell whether a line could be one more row."""
        return self.fits(cells) and not self.compare(cells)[1]

    def is_typical(self, cells: Sequence[str]) -> bool:
        """Tell whether a line is a row beyond doubt, unlike "Gain,2" above "2024-01-15,7"."""
        like = self.compare(cells)[0]
        marks = sum(cell.lower() in self.options.missing for cell in cells if cell)
        return self.is_row(cells) and like > 0 and 2 * (like + marks) > self.used


def counts_rows(cells: Sequence[str]) -> bool:
    """Tell whether cells count up from 0 or 1."""
    return any(all(cell == str(n) for n, cell in enumerate(cells, start)) for start in (0, 1))


def find_blocks(text: str, options: Options) -> list[Block]:
    """Give the block of each delimiter that finds many rows, and no fewer than a rarer one."""
    # The last way is a single column, which nothing separates.
    ways = [*((d, False) for d in DELIMITERS), (";" if options.decimal == "," else ",", True)]
    skipped = options.header or 0
    first = skipped if skipped > SAMPLES[-1] else 1  # A preamble past the limit is not looked at.
    start, below = (
        len(text) - len(text.split("\n", n)[-1]) if n > 0 else 0 for n in (first - 1, skipped)
    )
    for size in SAMPLES:
        top = text[below : below + SAMPLE_CHARACTERS].split("\n", size)
        sample = text[: below + sum(len(line) + 1 for line in top[:-1])]
        found = []
        for delimiter, is_single in [(options.delimiter, None)] if options.delimiter else ways:
            if is_single is False and delimiter not in sample + SPACES:
                continue
            lines = [line for line in lines_of(sample, delimiter, start, first) if line.cells]
            rows = [line for line in lines if line.number > skipped and not line.is_comment]
            groups = defaultdict(list)
            for length, run in groupby(rows, lambda r: _length(r, delimiter, is_single, options)):  # noqa: B023
                groups[length].append(list(run))
            groups.pop(0, None)
            if groups:
                runs = max(reversed(groups.values()), key=lambda runs: sum(map(_weight, runs)))
                best = max(reversed(runs), key=_weight)
                if options.delimiter or delimiter != SPACES or not _has_empty_tab_cells(best):
                    found.append((sum(map(_weight, runs)), best, lines, delimiter))
        most = max((weight for weight, *_ in found), default=0)
        if len(top) <= size or 2 * most > ROW_WEIGHT * SAMPLES[0]:
            break
    return [
        Block(*entry[1:], options)
        for i, entry in enumerate(found)
        if 2 * entry[0] >= most and all(entry[0] >= rarer[0] for rarer in found[:i])
    ]


def _length(line: Line, delimiter: str, is_single: bool | None, options: Options) -> int:
    """Count the cells of a line that may be a row when it is split in this way, or give 0."""
    cells = line.cells
    if not any(map(is_value, cells)) and not (options.texts and options.header):
        return 0
    if is_single is None or '"' in line.text:
        return len(cells) * (is_single in (None, len(cells) == 1))
    if is_single:  # "100 200" is two cells, though a space may also group digits.
        return int(len(cells) == 1 and sum(map(is_value, cells[0].split())) == 1)
    if len(cells) == 1 or (delimiter == options.decimal and len(cells) == 2):
        return 0
    with_commas = [word for word in line.text.split() if "," in word.rstrip(",")]
    if delimiter == "," and with_commas[1:] and all(map(is_value, with_commas)):
        return 0
    # The wrong delimiter leaves cells such as the "5;2" of "1,5;2,5", or "Jan,5" of "15 Jan,5".
    for cell in (cell for cell in cells if not is_value(cell)):
        parts = cell.replace(",", " ").replace(";", " ").split()
        if parts != [cell] and parts and delimiter == SPACES:
            return 0
        if len(parts) > 1 and delimiter == "," and all(map(is_value, parts)):
            return 0
    return len(cells)


def _has_empty_tab_cells(run: list[Line]) -> bool:
    """Tell whether only some rows have an empty cell between tabs, which spaces would close up."""
    tabbed = (split(row.text.rstrip(), "\t") for row in run if "\t" in row.text)
    return len({"" in cells for cells in tabbed}) > 1


def _weight(run: list[Line]) -> float:
    """Weigh a run of rows. A preamble's lines tend to stand alone, and to start with a word."""
    weight = sum(1 if next(filter(None, row.cells))[0].isalpha() else ROW_WEIGHT for row in run)
    return weight if len(run) > 1 else 1 + weight / ROW_WEIGHT
