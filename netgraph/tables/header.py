"""The names of a table's columns, and their units, read from the lines above its rows."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import pairwise

from netgraph.tables.block import Block, counts_rows
from netgraph.tables.cells import SPACES, Line, filled_width, split
from netgraph.tables.values import DATE, UNIT, is_number, is_value

MAX_HEADER_LINES = 4  # the names, and the units and such below them
_NAME_WITH_UNIT = re.compile(r"\S++(?:\s++(?:\([^()]*+\)|\[[^][]*+\]|/\s++\S++))?")
_LABELS_OF_NAMES = ("data", "col", "field", "name", "var", "head", "label")


def find_header(above: Sequence[Line], block: Block) -> tuple[Line, list[str]] | None:
    """Find the lowest line of names, be it a comment or not, that is no row of units."""
    plain = [line for line in above if not line.is_comment]
    comments = [line for line in above if not plain or line.number > plain[-1].number]
    found = [header for lines in (plain, comments) if (header := _lowest(lines, block))]
    # Of two, one is prose that happens to have the right length.
    order = reversed(found) if block.delimiter == SPACES or block.width == 1 else found
    return max(order, key=lambda header: are_symbols(header[1]), default=None)


def _lowest(lines: Sequence[Line], block: Block) -> tuple[Line, list[str]] | None:
    header: tuple[Line, list[str]] | None = None
    lower = None
    for line in reversed(lines[-MAX_HEADER_LINES:]):
        names = names_in(line, block)
        is_marker = header is not None and len(set(header[1])) == 1 < len(
            header[1]
        )  # as in ERR,ERR,ERR
        if lower and line.next_number < lower.number and not is_marker:
            break
        if names and (not header or is_marker or _stands_over(names, header[1], block)):
            header = line, names
        elif header or (line.is_comment and not is_units(line.cells, block)):
            break
        lower = line
    return header


def _stands_over(upper: list[str], lower: list[str], block: Block) -> bool:
    """Tell whether the lower of two lines of names only qualifies the upper."""
    above, below = (len(set(names[block.has_row_labels :]) - {""}) for names in (upper, lower))
    names_all = block.delimiter != SPACES and len(set(upper) - {""}) == block.width > 2
    is_fault = any(map(is_number, lower)) > any(map(is_number, upper))
    return (
        is_fault
        or above > below
        or is_units(lower, block)
        or (names_all and not are_symbols(lower))
    )


def is_units(cells: Sequence[str], block: Block) -> bool:
    """Tell whether most words of a line with no values are known units, or are in brackets."""
    words = [cell for cell in cells if block.is_word(cell)]
    units = sum(w[0] + w[-1] in ("()", "[]", "{}", "<>") or bool(UNIT.fullmatch(w)) for w in words)
    has_values = any(is_value(cell) and cell != "1" for cell in cells)
    return not has_values and 2 * units + (len(words) > 3) > len(words)


def are_symbols(names: Sequence[str]) -> bool:
    """Tell names such as x, T1 or flow_rate from the words of a sentence."""
    return any(
        name[:1].isalpha() and (len(name) == 1 or any(c in "0123456789_])" for c in name))
        for name in names
        if name not in ("a", "A")
    )


def is_prose(line: Line, block: Block) -> bool:
    """Tell whether a line is written as a sentence is, in a way that the rows are not."""
    if block.delimiter == SPACES:
        text = line.text.strip()
        is_sentence = text == " ".join(line.cells).capitalize() and text[0].isupper()
        return is_sentence and ":" not in text and not are_symbols(line.cells)
    own, row = (", " in "".join(each.text.split('"')[::2]) for each in (line, block.run[-1]))
    return block.delimiter == "," and own and not row


def names_in(line: Line, block: Block, *, trusted: bool = False) -> list[str] | None:
    """Read a line as one name for each column. Only a `trusted` line may look like data."""
    for names in _readings(line, block):
        if len(names) == block.width - 1 > 0 and block.has_row_labels and not is_prose(line, block):
            is_spaced = block.delimiter == SPACES  # where any title with a word too few would pass
            is_plain = line.text[0] in ' "' or are_symbols(names) or block.starts_with_date
            if line.text[0] == '"' or (
                len(names) > 1 and (is_plain if is_spaced else block.run[1:])
            ):
                names = ["", *names]
        if len(names) == block.length + 1 and names[-1].lower().startswith(("comment", "remark")):
            names = names[:-1]  # Loggers name a last column that only rows with a remark have.
        if filled_width(names) > block.length or len(names) < block.width:
            continue
        like, unlike = block.compare(names)
        is_full = 2 * (sum(map(bool, names)) + (not names[0])) > block.used
        is_setting = any(n.endswith(":") or n == "=" for n in names) or (
            block.used == 2 and DATE.fullmatch(names[-1])
        )
        is_remark = line.is_comment and any(map(is_number, names))
        is_remark |= is_prose(line, block) and (
            block.delimiter == SPACES or any(name.count(" ") > 3 for name in names)
        )
        if trusted or (unlike > like and is_full and not is_setting and not is_remark):
            return [*map(plain, names), *[""] * block.length][: block.length]
    return None


def _readings(line: Line, block: Block) -> Iterator[list[str]]:
    """Split a line in each way that people write a header, the plainest first."""
    texts = [line.text[2:] if line.text[:2] in ("! ", "* ", "@ ") else line.text]
    label, _, rest = texts[0].partition(": ")
    if rest and (block.delimiter == SPACES or line.is_comment):
        # "Columns: time load" names two columns, but "Author: Ann Other" does not.
        if any(word.startswith(_LABELS_OF_NAMES) for word in label.lower().split()):
            texts.insert(0, rest)
        elif are_symbols(rest.split()):
            texts.append(rest)
    for text in texts:
        if block.delimiter != SPACES:
            yield split(text, block.delimiter)
        if block.delimiter in (SPACES, "\t") or line.is_comment:
            others = "\t;," if line.is_comment or " " not in text else "\t"
            yield from (split(text, other) for other in others if other in text.strip())
            if block.delimiter == SPACES or are_symbols(text.split()):
                yield split(text, SPACES)
                yield _NAME_WITH_UNIT.findall(text)
                yield [name.strip() for name in text.split("  ") if name.strip()]


def has_numbers_for_names(line: Line, block: Block) -> bool:
    """Recognise "country,1990,1991,1992" or ",0,1" above rows of other numbers."""
    names = [cell for cell in line.cells if is_value(cell)]
    below = [row.cells for row in block.run if row.number > line.number]
    if len(below) < 2 or not block.fits(line.cells) or not all(map(str.isdecimal, names)):
        return False
    steps = {float(after) - float(before) for before, after in pairwise(names)}
    if len(steps) != 1 or min(steps) <= 0:
        return False
    labels = [row[0] for row in below]  # pandas counts its rows, and a plate reader letters them.
    if (
        not line.cells[0]
        and counts_rows(names)
        and (counts_rows(labels) or all(map(str.isalpha, labels)))
    ):
        return True
    are_years = all(1800 <= float(name) < 2100 for name in names)
    values = [cell for row in below for cell in row if is_value(cell)]
    alike = [v for v in values if v.lstrip("-").isdecimal()]
    alike = [v for v in alike if not are_years or 1800 <= float(v) < 2100]
    return len(names) > 2 and (are_years or line.cells[0] == "0") and 10 * len(alike) < len(values)


def plain(name: str) -> str:
    """Spell a name with single spaces and composed accents."""
    return unicodedata.normalize("NFC", " ".join(name.replace("\ufeff", " ").split()))


def distinct_names(names: Sequence[str]) -> list[str]:
    """Name each column once: by its position if it has no name, with a suffix if it repeats.

    Examples
    --------
    >>> distinct_names(["", "T", "T", "x1"])
    ['x1_2', 'T', 'T_2', 'x1']
    """
    taken = set(names)
    seen = {""}
    repeats: dict[str, int] = {}
    result = []
    for position, given in enumerate(names, 1):
        name = base = given or f"x{position}"
        while given in seen and name in taken:
            repeats[base] = repeats.get(base, 1) + 1
            name = f"{base}_{repeats[base]}"
        seen.add(given)
        taken.add(name)
        result.append(name)
    return result
