"""Read a table of measurements from a file, as it was saved."""

import io
import os
import re
import sys
from collections.abc import Iterable
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

import pandas as pd

from netgraph.tables.body import Body
from netgraph.tables.bulk import content_of, read_bulk
from netgraph.tables.cells import MAX_LINE_LENGTH, Options, TableError, checked_options
from netgraph.tables.columns import named_table
from netgraph.tables.decoding import open_text
from netgraph.tables.preamble import FIRST_SAMPLE, find_layout

__all__ = ["TableError", "read_table"]

MAX_BYTES = 2 * 2**30
HEAD_BYTES = 2**20  # read first, to refuse a file quickly or to find its layout
SHORT_BYTES = 2**16  # a file of at most this size is simply read cell by cell

_CONTROL = re.compile(r"[\0-\x08\x0e-\x19]")


def read_table(
    path: str | os.PathLike[str],
    *,
    encoding: str | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    header: int | None = None,
    missing: Iterable[str] = (),
    keep_codes: bool = False,
    line_numbers: bool = False,
) -> pd.DataFrame:
    r"""Read the block of data in a text file.

    Parameters
    ----------
    path : str or path
        The file, or "-" for standard input.
    encoding : str, optional
        The encoding of a file with no byte-order mark; UTF-8 by default.
    delimiter : str, optional
        One character, "tab" or "space". Found from the rows by default.
    decimal : {".", ","}, optional
        The decimal mark. Found from the numbers by default.
    header : int, optional
        The line of the column names, counted from 1, or 0 if there is none.
    missing : iterable of str, optional
        Further cells that mark a missing number, such as "ND" or "-999".
    keep_codes : bool
        Keep as text the columns of digits that a number would alter, such as 00123.
    line_numbers : bool
        Index the rows by their lines in the file, counted from 1.

    Returns
    -------
    pandas.DataFrame
        Numbers are float64, with NaN where missing; other columns are text. ``attrs`` holds
        "named" (whether there was a header), "index_columns", "gaps" and "notes" for the user.

    Raises
    ------
    TableError
        If the file cannot be opened, is ambiguous, has a faulty row or is past a limit.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "run.csv")
    ...     _ = path.write_text("Run 7 of 9\nt;U\n0;1,5\n1;NA\n")
    ...     read_table(path)
         t    U
    0  0.0  1.5
    1  1.0  NaN
    """
    options = replace(checked_options(delimiter, decimal, header, missing), keep_codes=keep_codes)
    name = "standard input" if path == "-" else os.fspath(path)
    try:
        return _read(None if path == "-" else Path(path), encoding, options, line_numbers)
    except TableError as error:
        raise TableError(f"Cannot read {name}. {error}") from None
    except OSError as error:
        raise TableError(f"Cannot read {name}. {error.strerror or error}.") from error
    except MemoryError:
        raise TableError(f"Cannot read {name}. It does not fit in memory.") from None


def _read(
    path: Path | None, encoding: str | None, options: Options, line_numbers: bool
) -> pd.DataFrame:
    with path.open("rb") if path else nullcontext(sys.stdin.buffer) as file:
        _require_size(path.stat().st_size if path else 0)
        start = file.read(HEAD_BYTES)
        lines, used = _decode(start, encoding)
        source = path.absolute() if path and path.is_file() else _drain(start, file)
    if len(start) > SHORT_BYTES:
        try:
            layout = find_layout(lines[:-1], options)
            above = layout.first_line - 1
            head = Body(lines[: min(above + FIRST_SAMPLE, len(lines) - 1)], layout, options)
        except TableError:
            pass  # the whole file may settle it, and otherwise gives the same error
        else:
            frame = read_bulk(source, used, lines, head)
            if frame is not None and not line_numbers:
                return _finish(frame, head)
            # pandas does not tell which lines it passed over, so there must have been none.
            if (
                frame is not None
                and above + len(frame) == content_of(source).rstrip().count(b"\n") + 1
            ):
                return _finish(frame, head).set_axis(range(above + 1, above + 1 + len(frame)))
    lines, _ = _decode(content_of(source), encoding)
    layout = find_layout(lines, options)
    body = Body(lines, layout, options)
    table = _finish(body.frame, body)
    return table.set_axis(body.line_numbers) if line_numbers else table


def _finish(frame: pd.DataFrame, body: Body) -> pd.DataFrame:
    """Drop the columns with neither a name nor a value, which stray separators make."""
    names = body.layout.names
    blank = [i for i, name in enumerate(names) if not name and frame[i].isna().all()]
    if len(blank) == len(names):
        raise TableError("Every cell is missing.")
    table = frame.drop(columns=blank) if blank else frame
    table = named_table(table, names, body.layout.notes + body.notes)
    table.attrs["gaps"] = body.gaps
    return table


def _require_size(size: int) -> None:
    if size > MAX_BYTES:
        raise TableError(f"It is larger than the limit of {MAX_BYTES:,} bytes.")


def _drain(start: bytes, pipe: BinaryIO) -> bytes:
    """Keep all that comes through a pipe, which can be read only once."""
    content = io.BytesIO()
    content.write(start)
    while content.write(pipe.read(HEAD_BYTES)):
        _require_size(content.tell())
    return content.getvalue()


def _require_text(text: str) -> None:
    if not text or text.isspace():
        raise TableError("It is empty.")
    text = text[:4096]
    if len(_CONTROL.findall(text)) > 2 + len(text) / 20:
        raise TableError(
            "It is not a text file. Save a workbook as CSV, and unpack an archive first. "
            "For UTF-16 with no byte-order mark, give --encoding utf-16-le."
        )


def _decode(content: bytes, encoding: str | None) -> tuple[list[str], str]:
    """Give the lines, and the encoding in which they were read."""
    reader = open_text(io.BytesIO(content), encoding)
    text = reader.read()
    _require_text(text)
    lines = text.split("\n")
    if len(text) > MAX_LINE_LENGTH and max(map(len, lines)) > MAX_LINE_LENGTH:
        raise TableError(f"A line is longer than the limit of {MAX_LINE_LENGTH:,} characters.")
    return lines, reader.encoding
