"""Where a table's header and rows are, judged from the top of its file.

Anything may stand above the header. From the header down, a line that does not fit is an error,
so the search climbs from the block over every line that might be one of its rows.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from netgraph.tables.block import DELIMITERS, SAMPLES, Block, find_blocks
from netgraph.tables.cells import SPACES, Line, Options, TableError, filled_width, quoted, split
from netgraph.tables.header import (
    are_symbols,
    distinct_names,
    find_header,
    has_numbers_for_names,
    is_prose,
    is_units,
    names_in,
    plain,
)
from netgraph.tables.values import is_number, is_value

Places = list[int | None]  # For each of the first header's columns, its cell in a row, if any.


def find_layout(text: str, options: Options) -> "Layout":
    """Lay out a text. Between delimiters that split the rows about as well, the header decides."""
    blocks = find_blocks(text, options)
    if not blocks and options.texts and options.header is None:
        blocks = _below_texts(text, options)
    if not blocks:
        where = f"below line {options.header}" if options.header else "in it"
        raise TableError(
            f"No rows of numbers were found {where}. If there are some, give their separator "
            "with --delimiter, or the header's line with --header N."
        )
    for block in blocks:
        with suppress(TableError):
            if any((layout := Layout(block)).names) and block.fits(layout.first.cells):
                return layout
    return Layout(blocks[0])


def _below_texts(text: str, options: Options) -> list[Block]:
    """With no numbers to go by, the rows lie below the first line that names a column of text."""
    delimiters = [options.delimiter] if options.delimiter else DELIMITERS
    for number, line in enumerate(text.split("\n", SAMPLES[0])[:-1], 1):
        for delimiter in delimiters:
            if options.texts.intersection(map(plain, split(line, delimiter))):
                return find_blocks(text, replace(options, delimiter=delimiter, header=number))
    return []


class Layout:
    """A table's `names` and `units`, one for each cell of a row, and the line above its rows."""

    def __init__(self, block: Block) -> None:
        self.block, self.delimiter, self.options = block, block.delimiter, block.options
        self.notes: list[str] = []
        self.names, self.units = [""] * block.length, [""] * block.length
        given = self.options.header
        rows = [line for line in block.lines if not line.is_comment and line.number > (given or 0)]
        top = 0 if given else self._climb(rows)
        above = [line for line in block.lines if line.number < rows[top].number]
        header = self._given_header(given) if given else find_header(above, block)
        if given is None and not header and has_numbers_for_names(rows[top], block):
            header = rows[top], rows[top].cells
            self.notes.append(f"Line {header[0].number} is the header; --header 0 reads it.")
        elif given is None and not header and top:
            self._refuse_misfit(rows[top - 1], rows[top])
        self.header_line = given or (header[0].number if header else 0)
        if header and given != 0:
            self.names = header[1]
        self.width = max(block.width, filled_width(self.names))
        self.first = self._first_row(rows) if self.header_line else rows[top]
        self._note_preamble(
            [a for a in above if a.number < (self.header_line or self.first.number)]
        )
        self._known = {name.lower() for name in self.names if name}

    def _climb(self, lines: list[Line]) -> int:
        """Find the highest line that belongs to the rows, sound or not."""
        block = self.block
        top = lines.index(next((row for row in block.run if block.is_row(row.cells)), block.run[0]))
        while top:
            line = lines[top - 1]
            values, words = sum(map(is_number, line.cells)), sum(map(block.is_word, line.cells))
            is_damaged = values > max(words, 1) and line.next_number == lines[top].number
            is_units_row = is_units(line.cells, block) and ("-" in line.cells or "1" in line.cells)
            if (block.is_row(line.cells) and not is_units_row) or is_damaged:
                top -= 1
                continue
            last = next((i for i in range(top - 2, -1, -1) if block.is_typical(lines[i].cells)), -1)
            if last < 0:
                break
            # Rows above other text are part of the table. A single one may give settings.
            own, earlier = (
                find_header(lines[last + 1 : top], block),
                find_header(lines[:last], block),
            )
            is_alone = not last or not block.is_row(lines[last - 1].cells)
            is_repeat = own and (len(set(own[1])) == 1 or (earlier and earlier[1] == own[1]))
            is_title = own and (not earlier or are_symbols(own[1]) > are_symbols(earlier[1]))
            is_near = lines[last].next_number == line.number and not is_title
            if is_alone and not is_repeat and not is_near:
                break
            top = last
        return top

    def _given_header(self, number: int) -> tuple[Line, list[str]] | None:
        for line in self.block.lines:
            if line.number == number and (names := names_in(line, self.block, trusted=True)):
                return line, names
        self.notes.append(f"Line {number} lacks a name for each column, so they are numbered.")
        return None

    def _first_row(self, lines: list[Line]) -> Line:
        """Pass over the units and such below the header."""
        block = self.block
        for line in (line for line in lines if line.number > self.header_line):
            if line.number >= block.run[0].number and block.is_row(line.cells):
                return line
            is_row = block.is_row(line.cells) and not {"-", "1"} & {*line.cells}
            if is_units(line.cells, block) and not is_row:
                self.units = self.units if any(self.units) else self.units_in(line)
                if not self.fitted(line.cells):
                    self.notes.append(f"{line} lacks a unit for each column, and is skipped.")
            elif is_row or block.compare(line.cells)[0] or any(map(is_value, line.cells)):
                return line
            elif self.options.header or block.fits(line.cells):
                self.notes.append(f"{line} is skipped as part of the header.")
            else:
                return line
        return block.run[0]

    def units_in(self, line: Line) -> list[str]:
        """Read a row of units, or give none if it is not clear which column each belongs to."""
        cells = self.fitted(line.cells) or [""] * len(self.names)
        bare = (cell[1:-1] if cell[:1] in "([{<" else cell for cell in cells)
        return [unit if self.block.is_word(unit) else "" for unit in bare]

    def _refuse_misfit(self, line: Line, row: Line) -> None:
        """Refuse a line that was probably meant as the header, but does not match the rows."""
        block, count = self.block, filled_width(line.cells)
        if line.next_number < row.number or self.delimiter == SPACES or is_prose(line, block):
            return
        is_open = self.delimiter == "," and not (self.options.delimiter or self.options.decimal)
        is_one_name = len(line.cells) == 1 == len(line.text.split("(")[0].split("[")[0].split())
        if is_open and is_one_name and all(is_value(row.text.strip()) for row in block.run):
            raise TableError(
                f"{row} could be two cells or one number: "
                "give --delimiter ',' for two columns, or --decimal ',' for one."
            )
        is_words = all(map(block.is_word, line.cells[:count]))
        if count > 1 and len(line.cells) != block.length and is_words:
            raise TableError(
                f"Line {block.run[0].number} has {block.width} cell{'s' * (block.width > 1)}, but "
                f"line {line.number} names {count} columns. Correct the file (decimal commas need "
                "quotes or another separator), or give --header 0 if that line is a title."
                + " If tabs only align the cells, give --delimiter space."
                * (self.delimiter == "\t")
            )

    def _note_preamble(self, preamble: list[Line]) -> None:
        """Name the skipped lines that could be rows, and the lowest if it could be the header."""
        block, header = self.block, self.header_line
        plain_lines = [line for line in preamble if not line.is_comment]
        if rows := [line.number for line in plain_lines if _is_figures(line, block, not header)]:
            self.notes.append(
                f"Lines {rows[0]} to {rows[-1]} have {len(rows):,} rows of numbers, but are "
                "skipped as a preamble."
                if rows[1:]
                else f"Line {rows[0]} holds numbers, but is skipped as a preamble."
            )
        titles = plain_lines or ([] if header else preamble)
        if self.options.header is None and titles and (not header or names_in(titles[-1], block)):
            number, text, *_ = titles[-1]
            self.notes.append(
                f"{f'Line {header}' if header else 'No line'} is taken as the header, and line "
                f"{number} as a title. If {quoted(text.strip())} names the columns, give "
                f"--header {number}."
            )
        words = "".join(self.names)
        if self.options.header is None and self.delimiter == SPACES and words.isalpha():
            line = next(line for line in block.lines if line.number == header)
            if line.text.strip() == " ".join(self.names).title() and min(map(len, self.names)) > 1:
                self.notes.append(f"{line} names the columns. If it is a title, give --header 0.")

    def advice(self, number: int) -> str:
        """Suggest the options that may mend a line. Near the top, it may be of a preamble."""
        advice = " If tabs only align the cells, give --delimiter space." * (self.delimiter == "\t")
        if number == self.first.number and not self.header_line:
            return f" If that line is the header, give --header {number}."
        if number < self.first.number + SAMPLES[0]:
            advice += " If the rows begin further down, give the header's line with --header N."
        return advice

    def fitted(self, cells: list[str]) -> list[str] | None:
        """Give a row exactly one cell for each name, or None if it has the wrong length."""
        if len(cells) == len(self.names) or filled_width(cells) <= self.width <= len(cells):
            return (cells + [""] * len(self.names))[: len(self.names)]
        return None

    def wrong_length(self, line: Line) -> str:
        """Say what is wrong with a row that `fitted` refused."""
        count = len(line.cells) if len(line.cells) < self.width else filled_width(line.cells)
        cells = f"{count} cell{'s' * (count != 1)}"
        return f"has {cells} where the table has {self.width}: {quoted(line.text)}."

    def is_empty_row(self, line: Line) -> bool:
        """Tell whether a line is a row with every cell empty: a step with no data."""
        is_bare = not line.is_comment and not line.text.replace(self.delimiter, "").strip(' \t"')
        return is_bare and (self.width == 1 or SPACES != self.delimiter in line.text)

    def places_below(self, line: Line) -> Places | None:
        """If a line gives the header's names again, tell where the columns are below it."""
        text = plain(line.text).lower()
        if not any(name in text for name in self._known):
            return None
        # A log with no last line end leaves the next one's header glued to its last row.
        start = min(text.index(name) for name in self._known if name in text)
        glued = line._replace(text=plain(line.text)[start:])
        for each in (line, glued) if text[start - 1 : start].isdigit() else (line,):
            names = names_in(each, self.block, trusted=True) or []
            found = self._known & {name.lower() for name in names}
            is_words = not each.is_comment and not any(
                map(is_value, split(each.text, self.delimiter))
            )
            if found == self._known or (is_words and 2 * len(found) >= len(self._known) > 1):
                return _places(self.names, names)
        return None


def _places(old: Sequence[str], new: Sequence[str]) -> Places:
    """Match two headers. Letter case counts only where it tells two names apart."""
    spell = str.lower if len({name.lower() for name in old}) == len(set(old)) else str
    old, new = (distinct_names([spell(name) or "\n" for name in names]) for names in (old, new))
    found = {name: place for place, name in enumerate(new)}
    return [found.get(name) for name in old]


def _is_figures(line: Line, block: Block, is_headless: bool) -> bool:
    """Tell whether a line is like the rows, or is mostly numbers or dates and is no setting."""
    cells = [cell for cell in line.cells if cell]
    figures = sum(cell[0].isdigit() or not block.is_word(cell) for cell in cells)
    is_mostly = 2 * figures + is_headless > len(cells) and "=" not in cells
    return is_mostly or block.is_typical(line.cells)
