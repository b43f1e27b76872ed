"""Read a table of measurements from a file, as it was saved: its cells, its block, its columns."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import nullcontext, suppress
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import BinaryIO

import pandas as pd

from netgraph.tables.cells import (
    MAX_LINE_LENGTH,
    Options,
    TableError,
    checked_options,
    decoded,
    line_of,
)
from netgraph.tables.parsing import any_table, regular_table

__all__ = ["TableError", "read_table"]

MAX_BYTES = 2 * 2**30
CHUNK_BYTES = 2**20
TOP_CHUNKS = 3  # More than is ever searched for the first rows.
_WORKBOOK_SIGNS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_table(
    path: str | os.PathLike[str],
    *,
    sheet: str | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    header: int | None = None,
    missing: Iterable[str] = (),
    texts: Iterable[str] = (),
    keep_codes: bool = False,
    line_numbers: bool = False,
) -> pd.DataFrame:
    r"""Read the block of data in a text file or a workbook.

    Parameters
    ----------
    path : str or path
        The file, or "-" for standard input.
    sheet : str, optional
        The name of a workbook's sheet; by default, the first with rows of numbers.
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
    texts : iterable of str, optional
        Columns to keep as text, whatever they hold. The file then needs no numbers.
    keep_codes : bool
        Keep as text the columns of digits that a number would alter, such as 00123.
    line_numbers : bool
        Index the rows by their lines in the file, counted from 1.

    Returns
    -------
    pandas.DataFrame
        Numbers, with or without a unit, and durations are float64, with NaN where missing; other
        columns are text. ``attrs`` holds "named" (whether there was a header), "kinds", "units",
        "index_columns" (which only count the rows), "notes" for the user, and "gaps": the rows,
        from 0, that follow a repeated header or an empty row. Lags stop there.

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
    options = replace(checked_options(delimiter, decimal, header, missing), texts=frozenset(texts))
    name = "standard input" if path == "-" else os.fspath(path)
    try:
        with nullcontext(sys.stdin.buffer) if path == "-" else Path(path).open("rb") as file:
            _require_size(0 if path == "-" else Path(path).stat().st_size)
            chunks = _chunks(file)
            top, table = [*islice(chunks, TOP_CHUNKS)], None
            is_long = len(top) == TOP_CHUNKS and path != "-" and Path(path).is_file()
            if is_long and not (sheet or encoding) and b"\0" not in top[0]:  # So it is UTF-8.
                with suppress(TableError):  # The whole file may settle it, or give the same error.
                    table = regular_table(Path(path).absolute(), top, options, keep_codes)
            if table is None:
                text, options, notes = _text_of(chain(top, chunks), sheet, encoding, options)
                table = any_table(text, options, notes, keep_codes)
    except TableError as error:
        raise TableError(f"Cannot read {name}. {error}") from None
    except OSError as error:
        raise TableError(f"Cannot read {name}. {error.strerror or error}.") from error
    except MemoryError:
        raise TableError(f"Cannot read {name}. It does not fit in memory.") from None
    return table if line_numbers else table.reset_index(drop=True)


def _require_size(size: int) -> None:
    if size > MAX_BYTES:
        raise TableError(f"It is larger than the limit of {MAX_BYTES:,} bytes.")


def _chunks(file: BinaryIO) -> Iterator[bytes]:
    for count, chunk in enumerate(iter(partial(file.read, CHUNK_BYTES), b"")):
        _require_size(count * CHUNK_BYTES + len(chunk))
        yield chunk


def _text_of(
    chunks: Iterator[bytes], sheet: str | None, encoding: str | None, options: Options
) -> tuple[str, Options, list[str]]:
    """Give the text of a file or of a sheet, ending in a line end, and how to read it."""
    start = next(chunks, b"")
    if start.startswith(_WORKBOOK_SIGNS):
        from netgraph.tables.workbook import sheet_text

        text, notes = sheet_text(b"".join([start, *chunks]), sheet, options.decimal)
        return text, replace(options, delimiter=","), notes
    if sheet is not None:
        raise TableError("It is not a workbook: leave out --sheet.")
    pieces = decoded(chain([start], chunks), encoding)
    top = next(pieces)
    controls = sum(c < "\t" or "\r" < c < "\x1a" for c in top[:4096])
    if controls > 2 + len(top[:4096]) / 20:
        raise TableError(
            "It is not a text file in UTF-8 or UTF-16, nor a workbook. Unpack an archive first. "
            "For UTF-16 with no byte-order mark, give --encoding utf-16-le."
        )
    line_of(1, top[: MAX_LINE_LENGTH + 1].partition("\n")[0], ",")  # refuses an endless line
    parts = [top, *filter(None, pieces)]
    text = "".join(parts if parts[-1].endswith("\n") else [*parts, "\n"])
    if text.isspace():
        raise TableError("It is empty.")
    return text, options, []
