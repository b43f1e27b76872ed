"""The names of a table's columns, read from the lines above its rows."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile

from netgraph.tables.block import Block
from netgraph.tables.cells import COMMENT, SPACES, Record, filled_width, has_gap, is_number, split

_OTHER_MARKER = re.compile(r"[!*@]++ ")
MAX_HEADER_LINES = 4  # the names, and the units and such below them

_REMARKS = re.compile(r"(?:comment|remark|note)s?", re.IGNORECASE)
_QUOTED = re.compile(r'"[^"]*+"')
_YEAR = re.compile(r"(?:18|19|20)\d\d")
_WHOLE = re.compile(r"-?\d+")
_DATE_OR_TIME = re.compile(r"\d++[-/:.]\d++[-/:.]\d.*")
_LABEL = re.compile(r"\s*([^\W\d][\w ]{0,30}+)[:=]\s")
_LABEL_OF_NAMES = re.compile(r"\b(?:data|col|field|name|var|head|label)", re.IGNORECASE)
_NAME_WITH_UNIT = re.compile(r"\S++(?:\s++(?:\([^()]*+\)|\[[^][]*+\]|/\s++\S++))?")
_BRACKETED = re.compile(r"\(.*\)|\[.*\]|\{.*\}|<.*>")
_ONE_UNIT = (
    r"(?:[fpnuµμmcdhkMG]?(?:m|g|s|A|K|V|W|J|N|Pa|Hz|eV|L|l|mol|bar|Ω|[Oo]hms?|rad|Wh|Ah|B)"
    r"|[pnuµμm][FHTSCM]|[°º\ufffd][CFK]?|%|‰|Å|C|F|h|1|(?i:deg(?:rees?)? ?[CFK]?|secs?|seconds"
    r"|min|minutes|hrs?|hours|days|yr|years|ppm|ppb|rpm|psi|atm|torr|mmHg|dBm|counts|cps|volts?"
    r"|amps?|met(?:er|re)s|in|ft|lbs?|mph|a\.?u\.?|arb\.?(?: units?)?|units?|percent|USD|EUR"
    r"|newtons?|watts?|joules?|pascals?|hertz|grams|kelvin|celsius|fahrenheit|(?:wt|vol) ?%)"
    r"|[мкМ]?(?:м|г|с|А|В|Вт|Дж|Н|Па|Гц|Ом|К))"
    r"(?:\^?-?\d|[²³])?"
)
_UNIT = re.compile(rf"{_ONE_UNIT}(?:[/*·. ]{_ONE_UNIT}){{0,4}}")
_SYMBOL = re.compile(r"^\w$|[^\W\d].*[\d_\])]")


def find_header(above: Sequence[Record], block: Block) -> tuple[int, list[str]] | None:
    """Find the line number and the names of the header among the lines above the rows."""
    plain = _lowest_header([record for record in above if record.cells], block)
    last_plain = max((i for i, record in enumerate(above) if record.cells), default=-1)
    comment = _lowest_header(above[last_plain + 1 :], block)
    if plain and comment:  # one of them is prose that happens to have the right length
        if are_symbols(plain[1]) or (block.delimiter != SPACES and not are_symbols(comment[1])):
            return plain
        return comment
    return plain or comment


def _lowest_header(stack: Sequence[Record], block: Block) -> tuple[int, list[str]] | None:
    """Take the last line, unless it qualifies the names above it, as a row of units does."""
    header = None
    upwards = stack[-MAX_HEADER_LINES:][::-1]
    for record, lower in zip(upwards, [None, *upwards], strict=False):
        names = names_in(record, block)
        if names is None:
            if header is None and is_units(_cells(record, block), block):
                continue
            break
        if header and lower:
            if has_gap(record, lower) and not is_marker(header[1]):
                break
            over_index = header[1][0] == "" and _has_row_labels(block)
            fuller = len(set(names) - {""}) > len(set(header[1]) - {""}) + over_index
            if not (fuller or is_units(header[1], block) or _is_heading(record, header[1], block)):
                break
        header = record.line, names
    return header


def _is_heading(record: Record, lower: Sequence[str], block: Block) -> bool:
    """Tell whether a line names every column, as a title, a setting or groups hardly would."""
    cells = record.cells[: block.width]
    if block.delimiter == SPACES or is_prose(record, block) or are_symbols(lower):
        return False
    return len(set(cells) - {""}) == block.width > 2


def is_units(cells: Sequence[str], block: Block) -> bool:
    """Tell whether a line gives units rather than names."""
    words = [cell for cell in cells if block.options.is_word(cell)]
    units = sum(1 for word in words if _BRACKETED.fullmatch(word) or _UNIT.fullmatch(word))
    values = sum(is_number(cell) and cell != "1" for cell in cells)
    return not values and 2 * units + (len(words) > 3) > len(words)


def is_marker(cells: Sequence[str]) -> bool:
    """Recognise one word in every column, as in "ERR,ERR,ERR", which tells none of them apart."""
    return len(set(cells)) == 1 < len(cells)


def are_symbols(names: Sequence[str]) -> bool:
    """Tell names such as x, T1 or flow_rate from the words of a sentence."""
    return any(_SYMBOL.search(name[:100]) for name in names if name != "a")


def names_in(record: Record, block: Block, *, trusted: bool = False) -> list[str] | None:
    """Read a line as one name for each column. Only a `trusted` line may look like data."""
    for names in _readings(record, block):
        if len(names) == 1 and '"' not in record.text and re.search("[,;]", names[0]):
            continue
        if _lacks_row_name(names, record, block):
            names = ["", *names]
        if len(names) == block.length + 1 and _REMARKS.fullmatch(names[-1]):
            names = names[:-1]  # loggers name a last column that only rows with a remark have
        if not filled_width(names) <= block.length or len(names) < block.width:
            continue
        like, unlike = block.compare(names)
        if not record.cells and any(map(is_number, names)):
            like = len(names)
        filled = sum(bool(name.strip("?*")) for name in names) + (names[0] == "")
        is_remark = any(name.endswith(":") or name == "=" for name in names)
        is_remark |= block.used == 2 and _DATE_OR_TIME.fullmatch(names[1]) is not None
        is_remark |= is_prose(record, block) and any(name.count(" ") > 3 for name in names)
        if trusted or (unlike > like and 2 * filled > block.used and not is_remark):
            return names[: block.length]
    return None


def is_prose(record: Record, block: Block) -> bool:
    """Tell whether a line has a space after its commas, as a sentence does, and the rows do not."""
    line, row = (", " in _QUOTED.sub('""', text) for text in (record.text, block.rows[0].text))
    return block.delimiter == "," and line and not row


def _text(record: Record) -> str:
    marker = COMMENT.match(record.text) or _OTHER_MARKER.match(record.text)
    return record.text[marker.end() :] if marker else record.text


def _cells(record: Record, block: Block) -> list[str]:
    return record.cells or split(_text(record), block.delimiter)


def _readings(record: Record, block: Block) -> Iterator[list[str]]:
    """Split a line in each way that people write a header, the plainest first."""
    texts = [_text(record)]
    label = _LABEL.match(texts[0])
    if label and block.width > 1 and (block.delimiter == SPACES or not record.cells):
        # "Columns: time load" names two columns, but "Author: Ann Other" does not.
        rest = texts[0][label.end() :]
        if _LABEL_OF_NAMES.search(label[1]):
            texts.insert(0, rest)
        elif are_symbols(rest.split()):
            texts.append(rest)
    for text in texts:
        if block.delimiter != SPACES:
            yield split(text, block.delimiter)
        if block.delimiter in (SPACES, "\t") or not record.cells:
            others = "\t;," if not record.cells or " " not in text else "\t"
            yield from (split(text, other) for other in others if other in text.strip())
            words = split(text, SPACES)
            if block.delimiter == SPACES or are_symbols(words):
                yield words
                yield _NAME_WITH_UNIT.findall(text)
                yield re.split(r"\s{2,}", text.strip())
        if block.width == 1 and record.cells:
            yield [text.strip()]


def _lacks_row_name(names: list[str], record: Record, block: Block) -> bool:
    """Recognise a header with no cell above the row labels, as R and pandas print it."""
    if len(names) != block.width - 1 or not names or not _has_row_labels(block):
        return False
    if record.text.startswith('"') and block.rows[0].text.startswith('"'):
        return True
    if block.delimiter == SPACES:  # or any title with one word too few would pass
        is_dated = block.rows[0].cells[0][:1].isdigit() and block.shapes[0] is not None
        return record.text.startswith(" ") or (len(names) > 1 and (is_dated or are_symbols(names)))
    return len(names) > 1 and len(block.rows) > 1 and not is_prose(record, block)


def _has_row_labels(block: Block) -> bool:
    labels = [row.cells[0] for row in block.rows]
    return block.shapes[0] is not None or _count_up(labels, starts=("0", "1"))


def _count_up(cells: Sequence[str], starts: Sequence[str] | None = None) -> bool:
    """Tell whether cells are whole numbers that rise evenly: by one, if `starts` are given."""
    if not cells or not all(cell.isdecimal() and len(cell) < 10 for cell in cells):
        return False
    steps = {int(after) - int(before) for before, after in pairwise(cells)}
    if starts:
        return cells[0] in starts and steps <= {1}
    return len(steps) == 1 and min(steps) > 0


def has_numbers_for_names(record: Record, block: Block) -> bool:
    """Recognise a first row such as ",0,1" or "country,1990,1991,1992" as a header."""
    below = [row.cells for row in block.rows if row.line > record.line]
    cells = record.cells[: block.width]
    labels = len(list(takewhile(lambda cell: not is_number(cell), cells)))
    names = cells[labels:]
    if not block.has_width(record.cells) or len(below) < 2:
        return False
    if cells[0] == "" and _count_up([row[0] for row in below], starts=("0", "1")):
        return _count_up(names, starts=("0",))
    if len(names) < 3 or not _count_up(names, starts=None if labels else ("0",)):
        return False
    values = [cell for row in below for cell in row[labels:] if is_number(cell)]
    are_years = all(map(_YEAR.fullmatch, names))
    alike = (_YEAR if are_years else _WHOLE).fullmatch
    return 10 * sum(1 for cell in values if alike(cell)) < len(values)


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
