"""From bytes to lines of cells, and what the user has said about them."""

import codecs
import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import webencodings

MAX_LINE_LENGTH = 1_000_000
MAX_CELL_LINES = 100
SPACES = " "  # as a delimiter, this stands for any run of spaces and tabs
PADDING = " \t\n\v\f\0\x1a\xa0\u202f\u3000\u200b\ufeff"
MISSING = frozenset(
    {"", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "-nan", "+nan", "null", "none", "missing"}
    | {"?", ".", "..", "...", "–", "—"}
    | {mark * length for mark in "*-" for length in range(1, 31)}
)
_DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "space": SPACES, "comma": ",", "semicolon": ";"}
# A spreadsheet's error values, such as #N/A and #DIV/0!, start rows and not comments.
COMMENT = re.compile(r"[ \t]*(?:#(?!N/A|[A-Z/0]+[!?])|%|//)[#%/]*")


class TableError(ValueError):
    """A table that cannot be read, or lacks the columns that were asked for."""


@dataclass(frozen=True)
class Options:
    """What the user has said about a file. None leaves a choice to the reader."""

    delimiter: str | None
    decimal: str | None
    header: int | None
    missing: frozenset[str]
    texts: frozenset[str] = frozenset()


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


def decoded(chunks: Iterable[bytes], encoding: str | None) -> Iterator[str]:
    """Read bytes as their byte-order mark says, or else as `encoding` or UTF-8, as they come."""
    label = encoding or "utf-8"
    try:
        b"0".decode(label, "replace")  # refuses codecs that are not for text, such as "zlib"
    except (LookupError, ValueError):
        raise TableError(f"--encoding {quoted(label)} is unknown: try utf-8 or cp1252.") from None
    codec, line_ends = codecs.lookup(label), io.IncrementalNewlineDecoder(None, translate=True)
    # Python's own UTF-16 refuses text with no mark, and UTF-32's mark would pass for UTF-16's.
    fallback = "utf-16" if codec.name == "utf-16" else webencodings.Encoding(label, codec)
    try:
        if codec.name.startswith("utf-32"):
            yield from map(line_ends.decode, codecs.iterdecode(chunks, label, "replace"))
        else:
            yield from map(line_ends.decode, webencodings.iter_decode(chunks, fallback)[0])
    except UnicodeError as error:
        raise TableError(f"It is not in the encoding {quoted(label)}: {error}.") from None
    yield line_ends.decode("", final=True)


def arriving_lines(pipe: io.BufferedIOBase, encoding: str | None) -> Iterator[str]:
    """Give each line of a live pipe when it ends. One past the limit is cut just past it."""
    rest = ""
    for text in decoded(iter(pipe.read1, b""), encoding):
        *lines, rest = (rest[: MAX_LINE_LENGTH + 1] + text).split("\n")
        yield from lines
    if rest:
        yield rest


class Line(NamedTuple):
    """A line of cells. An empty line or a rule of dashes has none."""

    number: int
    text: str  # without the mark of a comment
    cells: list[str]
    is_comment: bool = False
    end: int = 0  # where the next line starts in the file's text

    @property
    def next_number(self) -> int:
        return self.number + 1 + self.text.count("\n")

    def __str__(self) -> str:
        return f"Line {self.number}, {quoted(self.text.strip())},"


def split(text: str, delimiter: str) -> list[str]:
    """Split a line into cells, without their quotes and padding.

    Examples
    --------
    >>> split('1; "a;b" ;', ";")
    ['1', 'a;b', '']
    """
    if delimiter == SPACES:
        text = text.replace("\t", " ").strip(PADDING)
    try:
        cells = next(csv.reader([text], delimiter=delimiter, skipinitialspace=True))
    except csv.Error:  # a cell past the csv module's limit
        cells = text.split(delimiter)
    return [cell.strip(PADDING) for cell in cells]


def line_of(number: int, text: str, delimiter: str, end: int = 0) -> Line:
    """Make a `Line` of its text."""
    if len(text) > MAX_LINE_LENGTH:
        raise TableError(f"Line {number} is past the limit of {MAX_LINE_LENGTH:,} characters.")
    if mark := COMMENT.match(text):
        text = text[mark.end() :]
    is_rule = not text.strip(PADDING + delimiter + ',;|"=_+:~`-' + "#%*/" * bool(mark))
    is_rule |= text.startswith("*" * 8) and not text.strip("* ")
    return Line(number, text, [] if is_rule else split(text, delimiter), bool(mark), end)


def lines_of(text: str, delimiter: str, start: int = 0, number: int = 1) -> Iterator[Line]:
    """Split text, which ends in a line end, from `start` on. A quoted cell may span lines."""
    while start < len(text):
        raw = next(_texts(text, start))
        if raw.count('"') % 2 and not COMMENT.match(raw):
            ahead = _texts(text, start)
            with suppress(csv.Error):  # a quote that closes no cell is just a character
                rows = csv.reader(
                    islice(ahead, MAX_CELL_LINES),
                    delimiter=delimiter,
                    strict=True,
                    skipinitialspace=True,
                )
                next(rows)
                raw = "\n".join(islice(_texts(text, start), rows.line_num))
        start += len(raw) + 1
        yield (line := line_of(number, raw, delimiter, start))
        number = line.next_number


def _texts(text: str, start: int) -> Iterator[str]:
    while (end := text.find("\n", start)) >= 0:
        yield text[start:end]
        start = end + 1


def filled_width(cells: Sequence[str]) -> int:
    """Count the cells up to the last that is not empty."""
    return next((width for width in range(len(cells), 0, -1) if cells[width - 1]), 0)


def quoted(text: str) -> str:
    """Quote a user's text for a message, cut to a readable length."""
    return repr(text if len(text) <= 60 else text[:57] + "...")
