"""How a line of a table splits into cells, and which cells are numbers."""

import csv
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

MAX_LINE_LENGTH = 1_000_000
MAX_COLUMNS = 10_000
MAX_CELL_LINES = 100

SPACES = " "  # as a delimiter, this stands for any run of spaces and tabs
DELIMITERS = ("\t", ";", "|", ",", SPACES)  # the rarer in ordinary text, the earlier
MISSING = frozenset(
    {"", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "-nan", "+nan", "null", "none", "missing"}
    | {"?", ".", "..", "...", "–", "—", "-", "--", "---", "----"}
    | {"*" * length for length in range(1, 31)}
)

# A spreadsheet's error values, such as #N/A and #DIV/0!, start rows and not comments.
COMMENT = re.compile(r"\s*(?:#(?!N/A|[A-Z/0]+[!?])|%|//)[#%/]*")
_EMPTY_OR_RULE = re.compile(r"""(?:[#%][#%*/ ]*+|\*{8,}+)?[\s,;|"=_+:~`\0\x1a-]*+""")
_PADDING = " \t\n\v\f\0\x1a\xa0\u202f\u3000\u200b\ufeff"
_DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "space": SPACES, "comma": ",", "semicolon": ";"}
_NUMBER = {
    mark: re.compile(
        rf"[+−-]?(?:(?:\d++(?:[{mark}]\d*+)?|[{mark}]\d++)(?:[ed][+−-]?\d++)?|inf(?:inity)?"
        rf"|[1-9]\d{{0,2}}(?:[{thousands}'’\xa0\u202f\u2009]\d{{3}})++(?:[{mark}]\d*+)?"
        rf"|[1-9]\d{{0,2}}(?: \d{{3}})++(?:[{mark}]\d*+)?)",
        re.IGNORECASE | re.ASCII,
    )
    for mark, thousands in (".,", ",.")
}
_TO_PYTHON = {
    mark: str.maketrans(f"{mark}dD−", ".ee-", f"{thousands}'’ \xa0\u202f\u2009")
    for mark, thousands in (".,", ",.")
}


class TableError(ValueError):
    """A table that cannot be read, or lacks the columns that were asked for."""


@dataclass(frozen=True)
class Options:
    """What the user has said about a file. None leaves a choice to the reader."""

    delimiter: str | None = None
    decimal: str | None = None
    header: int | None = None
    missing: frozenset[str] = MISSING
    keep_codes: bool = False

    def is_word(self, cell: str) -> bool:
        """Tell whether a cell is neither a number nor a mark for a missing one."""
        return not is_number(cell) and cell.lower() not in self.missing


def checked_options(
    delimiter: str | None, decimal: str | None, header: int | None, missing: Iterable[str]
) -> Options:
    """Turn options as they were typed into `Options`, refusing those that make no sense."""
    if delimiter is not None:
        delimiter = _DELIMITER_NAMES.get(delimiter.lower(), delimiter)
        if len(delimiter) != 1 or delimiter.isalnum() or delimiter in '"\r\n\0.+-':
            raise TableError(
                f"--delimiter {delimiter!r} cannot separate numbers: "
                "give one character such as ';', or 'tab' or 'space'."
            )
    if decimal not in (None, ".", ","):
        raise TableError(f"--decimal must be '.' or ',', not {decimal!r}.")
    if header is not None and (type(header) is not int or header < 0):
        raise TableError(f"--header must be a line number, or 0 for no header, not {header!r}.")
    words = [missing] if isinstance(missing, str) else missing
    return Options(delimiter, decimal, header, MISSING | {word.strip().lower() for word in words})


class Record(NamedTuple):
    """A line that is not empty. A comment has no cells."""

    line: int
    text: str
    cells: list[str]


def has_gap(upper: Record, lower: Record) -> bool:
    """Tell whether other lines lie between two records."""
    return lower.line > upper.line + 1 + upper.text.count("\n")


def is_empty(text: str) -> bool:
    """Tell whether a line holds only separators, or a rule of dashes."""
    return _EMPTY_OR_RULE.fullmatch(text) is not None


def split(text: str, delimiter: str) -> list[str]:
    """Split a line into cells, without their quotes and padding.

    Examples
    --------
    >>> split('1; "a;b" ;', ";")
    ['1', 'a;b', '']
    """
    if '"' in text:
        cells = _split_quoted(text, delimiter)
    elif delimiter == SPACES:
        cells = list(filter(None, text.strip(_PADDING).replace("\t", " ").split(" ")))
    else:
        cells = text.split(delimiter)
    return [cell.strip(_PADDING) for cell in cells]


def _split_quoted(text: str, delimiter: str, end: str = "") -> list[str]:
    if delimiter == SPACES:
        text = text.replace("\t", " ").strip()
    try:
        return next(csv.reader([text + end], delimiter=delimiter, skipinitialspace=True))
    except csv.Error:  # a quoted cell past the csv module's limit: its quote is just a character
        return text.split(delimiter)


def records(lines: Sequence[str], delimiter: str, first_line: int = 1) -> Iterator[Record]:
    """Split the lines that are not empty. A quoted cell may run over several of them."""
    position = first_line - 1
    while position < len(lines):
        text = lines[position]
        position += 1
        line = position
        if is_empty(text):
            continue
        if COMMENT.match(text):
            yield Record(line, text, [])
            continue
        if text.count('"') % 2 and _split_quoted(text, delimiter, "\n")[-1].endswith("\n"):
            position += _lines_to_closing_quote(lines, position, delimiter)
            text = "\n".join(lines[line - 1 : position])
        if any(cells := split(text, delimiter)):
            yield Record(line, text, cells)


def _lines_to_closing_quote(lines: Sequence[str], position: int, delimiter: str) -> int:
    """Count the further lines of an open quote: none if it never closes at the end of a cell."""
    for count, text in enumerate(lines[position : position + MAX_CELL_LINES], 1):
        _, quote, rest = text.replace('""', "").partition('"')
        if quote and rest[:1] not in ("", delimiter):
            break
        if text.count('"') % 2:
            return count
    return 0


def filled_width(cells: Sequence[str]) -> int:
    """Count the cells up to the last that is not empty."""
    width = len(cells)
    while width and not cells[width - 1]:
        width -= 1
    return width


def number(cell: str, decimal: str) -> float | None:
    """Read a cell as a number with the given decimal mark, or give None.

    Examples
    --------
    >>> number("1.5D-03", "."), number("1.234,5", ","), number("1,5", ".")
    (0.0015, 1234.5, None)
    """
    return float(cell.translate(_TO_PYTHON[decimal])) if _NUMBER[decimal].fullmatch(cell) else None


def is_number(cell: str) -> bool:
    """Tell whether a cell is a number with either decimal mark."""
    return bool(_NUMBER["."].fullmatch(cell) or _NUMBER[","].fullmatch(cell))


def numbers(cells: Iterable[str], decimal: str, missing: frozenset[str]) -> list[float | None]:
    """Read many cells: NaN for one that is missing, and None for a word."""
    stand_ins = _stand_ins(missing, decimal)
    values = (math.nan if cell.lower() in missing else number(cell, decimal) for cell in cells)
    return [math.nan if value in stand_ins else value for value in values]


@lru_cache(maxsize=8)
def _stand_ins(missing: frozenset[str], decimal: str) -> set[float | None]:
    """Find the marks that are numbers, so that -999 also stands for -999.0."""
    return {number(word, decimal) for word in missing} - {None}


def proven_mark(cells: Iterable[str]) -> str | None:
    """Find the decimal mark that most cells prove. 1,5 proves a comma; 1,500 proves nothing."""
    votes: Counter[str] = Counter()
    for cell in cells:
        point, comma = _NUMBER["."].fullmatch(cell), _NUMBER[","].fullmatch(cell)
        if (point and not comma) or (comma and not point and "," in cell):
            votes["." if point else ","] += 1
            if votes.total() == 1000:
                break
    return max(votes, key=votes.__getitem__, default=None)


def assumed_mark(cells: Iterable[str], delimiter: str) -> str:
    """Choose the decimal mark for cells that prove none, or refuse if that would be a guess."""
    doubtful = next((cell for cell in cells if "," in cell and is_number(cell)), None)
    if doubtful is None:
        return "."
    if delimiter == ";":  # semicolons are what spreadsheets write where commas are decimal
        return ","
    raise TableError(
        f"The comma in {doubtful!r} could mark decimals or thousands: "
        "give --decimal ',' for decimals, or --decimal '.' for thousands."
    )


def quoted(text: str) -> str:
    """Quote a user's text for a message, cut to a readable length."""
    return repr(text if len(text) <= 60 else text[:57] + "...")
