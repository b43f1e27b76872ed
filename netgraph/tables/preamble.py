"""Where a table's rows begin, judged from the top of its file.

Anything may stand above the header. From the header down, a line that does not fit is an error,
so the search climbs from the block of data over every line that might be one of its rows.
"""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate, takewhile

from netgraph.tables.block import FULL_WEIGHT, Block, find_blocks
from netgraph.tables.cells import (
    COMMENT,
    SPACES,
    Options,
    Record,
    TableError,
    filled_width,
    has_gap,
    is_number,
    quoted,
    split,
)
from netgraph.tables.header import (
    MAX_HEADER_LINES,
    are_symbols,
    find_header,
    has_numbers_for_names,
    is_marker,
    is_prose,
    is_units,
    names_in,
)

FIRST_SAMPLE = 100  # lines; enough for most files, and cheap beside reading a long one
LAST_SAMPLE = 100 * FIRST_SAMPLE
SAMPLE_CHARACTERS = 2_000_000
HEADER_HINT = "If the rows begin further down, give the header's line with --header N."

_ONE_NAME = re.compile(r"\w+(?: ?[(\[].*)?")
_WITH_DECIMAL_COMMA = re.compile(r"\s*-?\d+,\d+\s*")


@dataclass
class Layout:
    """How to read a file's rows."""

    delimiter: str
    first_line: int
    names: list[str]  # one for each cell of a row; empty where the file gives none
    width: int  # the cells that a row must have; any others are trailing separators
    notes: list[str] = field(default_factory=list)
    commented_rows: list[int] = field(default_factory=list, repr=False)  # just below the header

    def is_commented_row(self, record: Record) -> bool:
        """Tell whether a line is a comment that would otherwise be a row."""
        if record.cells:
            return False
        cells = split(COMMENT.sub("", record.text, count=1), self.delimiter)
        return self.fitted(cells) is not None and any(map(is_number, cells))

    def is_empty_row(self, text: str) -> bool:
        """Tell whether a line is a row with every cell empty: a step with no data."""
        return not text.replace(self.delimiter, "").strip() and (
            self.width == 1 or (self.delimiter != SPACES and self.delimiter in text)
        )

    def fitted(self, cells: list[str]) -> list[str] | None:
        """Give a row exactly one cell for each name, or None if it has the wrong length."""
        if len(cells) == len(self.names):
            return cells
        if filled_width(cells) <= self.width <= len(cells):
            return cells[: self.width] + [""] * (len(self.names) - self.width)
        return None

    def wrong_length(self, cells: list[str]) -> str:
        """Say what is wrong with a row that `fitted` refused."""
        count = len(cells) if len(cells) < self.width else filled_width(cells)
        return f"has {count} cell{'s' * (count != 1)} where the table has {self.width}"


def find_layout(lines: Sequence[str], options: Options) -> Layout:
    """Find the delimiter, the header and the first row.

    Examples
    --------
    >>> find_layout(["Run 7 of 9", "t;U", "0;1,5", "1;2,5"], Options())
    Layout(delimiter=';', first_line=3, names=['t', 'U'], width=2, notes=[])
    """
    skipped = options.header or 0
    for size in (FIRST_SAMPLE, 10 * FIRST_SAMPLE, LAST_SAMPLE):
        lengths = accumulate(map(len, lines[skipped : skipped + size]))
        count = max(3, sum(length <= SAMPLE_CHARACTERS for length in lengths))
        blocks = find_blocks(lines[: skipped + count], options)
        if count < size or (blocks and blocks[0].weight > FULL_WEIGHT * FIRST_SAMPLE / 2):
            break
    if not blocks:
        where = f"below line {skipped}" if skipped else "in it"
        raise TableError(
            f"No rows of numbers were found {where}. If there are some, give their separator "
            "with --delimiter, or the header's line with --header N."
        )
    outcomes: list[Layout | TableError] = []
    for block in blocks:  # between delimiters that split the rows equally well, the header decides
        try:
            layout = _layout_of(block, options)
        except TableError as error:
            outcomes.append(error)
            continue
        if any(layout.names) and not any(map(is_number, layout.names)):
            return layout
        outcomes.append(layout)
    if isinstance(outcomes[0], TableError):
        raise outcomes[0]
    return outcomes[0]


def _layout_of(block: Block, options: Options) -> Layout:
    plain = [record for record in block.sample if record.cells]
    if options.header:
        first, header = _below_given_header(block, options.header)
    else:
        top = _climb(plain, block)
        above = [record for record in block.sample if record.line < plain[top].line]
        header = find_header(above, block)
        if header is None and options.header is None and has_numbers_for_names(plain[top], block):
            header, top = (plain[top].line, plain[top].cells), top + 1
        elif header is None:
            top = _past_preamble(plain, top, block)
            if top and options.header is None:
                _refuse_misfit_header(plain[:top], plain[top], block)
        first = plain[top].line
        if options.header == 0:
            header = None
    line, names = header or (0, [""] * block.length)
    names = [unicodedata.normalize("NFC", " ".join(name.split())) for name in names]
    # In a single column, a comma is more likely a second cell than a decimal mark.
    single = block.length == 1 and not options.delimiter
    delimiter = (";" if options.decimal == "," else ",") if single else block.delimiter
    notes = _notes([record for record in block.sample if record.line < first], line, block)
    layout = Layout(delimiter, first, names, max(block.width, filled_width(names)), notes)
    below_header = (record for record in block.sample if 0 < line < record.line < first)
    layout.commented_rows = [r.line for r in below_header if layout.is_commented_row(r)]
    return layout


def _below_given_header(block: Block, line: int) -> tuple[int, tuple[int, list[str]] | None]:
    given = block.sample[0]
    names = names_in(given, block, trusted=True) if given.line == line else None
    below = (record for record in block.sample if record.cells and record.line > line)
    rows = (r for r in below if block.is_row(r.cells) or any(map(is_number, r.cells)))
    first = next((r for r in rows if not is_units(r.cells, block)), block.rows[0])
    return first.line, (line, names) if names else None


def _climb(plain: list[Record], block: Block) -> int:
    """Find the highest line that belongs to the rows, sound or not."""
    top = plain.index(block.rows[0])
    while top:
        cells = plain[top - 1].cells
        under_names = top > 1 and names_in(plain[top - 2], block)
        half_row = under_names and block.has_width(cells) and any(map(is_number, cells))
        faulty = block.is_damaged(cells) or half_row
        belongs = block.is_row(cells) or (faulty and not _is_set_apart(plain, top - 1, block))
        units = any(map(block.options.is_word, cells)) and is_units(cells, block)
        # "A,NA" is a row with an ampere's symbol for its label, but "A,-" gives units.
        if belongs and (not units or (block.is_row(cells) and "-" not in cells)):
            top -= 1
        elif (resumed := _rows_above_interruption(plain, top, block)) is not None:
            top = resumed
        else:
            break
    return top


def _is_set_apart(plain: list[Record], position: int, block: Block) -> bool:
    """Tell whether a faulty line is a setting above a gap, or is above a header in a comment."""
    record, lower = plain[position : position + 2]
    if not has_gap(record, lower):
        return False
    comments = [between for between in block.sample if record.line < between.line < lower.line]
    return block.options.is_word(record.cells[0]) or find_header(comments, block) is not None


def _rows_above_interruption(plain: list[Record], top: int, block: Block) -> int | None:
    """Look for more rows above the text at `top - 1`. They must not be lost as a preamble."""
    last = next((i for i in range(top - 2, -1, -1) if block.is_typical(plain[i].cells)), None)
    if last is None:
        return None
    count = len(list(takewhile(lambda row: block.is_row(row.cells), plain[last::-1])))
    own = find_header(plain[last + 1 : top], block)
    if own is None:
        belongs = count > 1 or last == top - 2
    elif count > 1 or is_marker(own[1]):
        belongs = True  # only the user can tell a second header from a fault among the rows
    else:  # a single row may give the values of settings
        earlier = find_header(plain[:last][-MAX_HEADER_LINES:], block)
        names = earlier[1] if earlier else []
        is_title = are_symbols(own[1]) and not are_symbols(names)
        adjacent = not has_gap(plain[last], plain[top - 1]) and not is_title
        belongs = bool(names) and (len(block.rows) == 1 or own[1] == names or adjacent)
    return last if belongs else None


def _past_preamble(plain: list[Record], top: int, block: Block) -> int:
    """With no header above them, doubtful lines at the top are titles, settings or a count."""
    first_sound = next(
        i
        for i in range(top, len(plain))
        if plain[i] is block.rows[0] or block.is_typical(plain[i].cells)
    )
    labels = [record.cells[0] for record in plain[top:first_sound]]
    if len(set(labels)) > 1 and all(map(block.options.is_word, labels)):
        return first_sound
    for position in range(first_sound - 1, top - 1, -1):
        cells = plain[position].cells
        is_title = any(map(block.options.is_word, cells)) and not block.compare(cells)[0]
        is_count = block.width > 1 and cells[0].isdecimal() and filled_width(cells) == 1
        is_count &= cells[0] == str(len(block.rows)) or 2 * len(block.rows) > FIRST_SAMPLE
        gap = has_gap(plain[position], plain[position + 1])
        if is_title or (not block.is_row(cells) and (gap or is_count)):
            return position + 1
    return top


def _refuse_misfit_header(above: list[Record], first: Record, block: Block) -> None:
    """Refuse a line that was probably meant as the header, but does not match the rows."""
    record = above[-1]
    if has_gap(record, first):
        return
    under_names = len(above) == 2 and block.delimiter != SPACES and names_in(above[0], block)
    if under_names and record.cells[0].isalnum():
        raise TableError(
            f"Line {record.line}, {quoted(record.text)}, is not a row of the table. {HEADER_HINT}"
        )
    comma = block.delimiter == "," and not block.options.delimiter and not block.options.decimal
    if (
        comma
        and _ONE_NAME.fullmatch(record.text.strip())
        and all(_WITH_DECIMAL_COMMA.fullmatch(row.text) for row in block.rows)
    ):
        raise TableError(
            f"Line {first.line}, {quoted(first.text)}, could be two cells or one number: "
            "give --delimiter ',' for two columns, or --decimal ',' for one."
        )
    delimiter = "," if block.length == 1 else block.delimiter
    if (
        delimiter == SPACES
        or is_prose(record, block)
        or (block.length == 1 and ", " in record.text)
    ):
        return
    cells = record.cells if block.length > 1 else record.text.split(",")
    is_words = all(map(block.options.is_word, cells[: filled_width(cells)]))
    if filled_width(cells) > 1 and len(cells) != block.length and is_words:
        raise TableError(
            f"Line {block.rows[0].line} has {block.width} cell{'s' * (block.width != 1)}, but line "
            f"{record.line} names {filled_width(cells)} columns. Correct the file (decimal commas "
            "need quotes or another separator), or give --header 0 if that line is a title."
        )


def _notes(above: list[Record], header_line: int, block: Block) -> list[str]:
    """Own up to the skipped lines that the user might have meant as part of the table."""
    notes, preamble = [], []
    for record in above:
        if record.line == header_line:
            if block.is_row(record.cells) and not block.options.header:
                notes.append(f"Line {record.line} is taken as the header; --header 0 reads it.")
        elif record.line > header_line > 0:
            if record.cells and not is_units(record.cells, block):
                notes.append(f"Line {record.line}, {quoted(record.text)}, is skipped as units.")
        elif record.line == block.options.header:
            notes.append(f"Line {record.line} lacks a name for each column, so they are numbered.")
        else:
            preamble.append(record)
    return _preamble_notes(preamble, header_line, block) + notes


def _preamble_notes(preamble: list[Record], header_line: int, block: Block) -> list[str]:
    """Name the lines that could be rows, and the lowest other line if it could be the header."""
    notes = []
    rows = [record.line for record in preamble if _could_be_row(record, block)]
    if len(rows) == 1:
        notes.append(f"Line {rows[0]} holds numbers, but is skipped as a preamble.")
    elif rows:
        notes.append(
            f"Lines {rows[0]} to {rows[-1]} have {len(rows):,} rows of numbers, "
            "but are skipped as a preamble."
        )
    texts = [r for r in preamble if r.cells and not _could_be_row(r, block)]
    texts = texts or [r for r in preamble if not r.cells and not header_line]
    if texts and block.options.header is None and (not header_line or names_in(texts[-1], block)):
        line, text, _ = texts[-1]
        taken = f"Line {header_line} is" if header_line else "No line is"
        notes.append(
            f"{taken} taken as the header, and line {line} as a title. "
            f"If {quoted(text)} names the columns, give --header {line}."
        )
    return notes


def _could_be_row(record: Record, block: Block) -> bool:
    """Tell whether a line is like the rows, or is mostly numbers or dates and is no setting."""
    cells = [cell for cell in record.cells if cell]
    figures = sum(cell[0].isdigit() or not block.options.is_word(cell) for cell in cells)
    return block.is_typical(record.cells) or (2 * figures > len(cells) and "=" not in cells)
