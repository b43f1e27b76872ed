"""Read a table of measurements from a file, as it was saved: its cells, its block, its columns."""

import io
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import nullcontext, suppress
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import BinaryIO

import pandas as pd

from netgraph.tables.cells import (
    MAX_LINE_LENGTH,
    PADDING,
    SPACES,
    Options,
    TableError,
    checked_options,
    decoded,
    line_of,
    quoted,
)
from netgraph.tables.columns import named_table
from netgraph.tables.header import distinct_names
from netgraph.tables.kinds import Column, examples_of, read_column, text_column
from netgraph.tables.layout import Layout, find_layout
from netgraph.tables.rows import Rows, is_summary
from netgraph.tables.values import assumed_mark, is_value, proven_mark, stand_ins, unit_of

__all__ = ["TableError", "read_table"]

MAX_BYTES = 2 * 2**30
CHUNK_BYTES = 2**20
SHORT_CHARACTERS = 2**16  # In a longer text, pandas converts the plain numbers.
_WORKBOOK_SIGNS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
# Before 3.1, pandas' default converter is wrong by thousands of ulp on cells like 0.000123456...
_VERSION = tuple(int(part) for part in pd.__version__.split(".")[:2])
_EXACT = {"float_precision": "round_trip"} if _VERSION < (3, 1) else {}


def read_table(
    path: str | os.PathLike[str],
    *,
    sheet: str | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    header: int | None = None,
    missing: Iterable[str] = (),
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
    keep_codes : bool
        Keep as text the columns of digits that a number would alter, such as 00123.
    line_numbers : bool
        Index the rows by their lines in the file, counted from 1.

    Returns
    -------
    pandas.DataFrame
        Numbers, with or without a unit, and durations are float64, with NaN where missing; other
        columns are text. ``attrs`` holds "named" (whether there was a header), "kinds", "units",
        "index_columns", "gaps" and "notes" for the user.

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
    options = checked_options(delimiter, decimal, header, missing)
    name = "standard input" if path == "-" else os.fspath(path)
    try:
        with nullcontext(sys.stdin.buffer) if path == "-" else Path(path).open("rb") as file:
            _require_size(0 if path == "-" else Path(path).stat().st_size)
            text, options, notes = _text_of(_chunks(file), sheet, encoding, options)
        table = _table_of(text, find_layout(text, options), notes, keep_codes)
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


def _table_of(text: str, layout: Layout, notes: list[str], keep_codes: bool) -> pd.DataFrame:
    """Read the rows, and index them by their lines."""
    plain = _plain_columns(layout, keep_codes) if len(text) > SHORT_CHARACTERS else {}
    frame, gaps = _regular_rows(text, layout, plain), []
    if frame is None:
        rows = Rows(text, layout)
        frame = _parse(rows.text, rows.delimiter, layout, plain)
        frame = _parse(rows.text, rows.delimiter, layout, {}) if frame is None else frame
        if frame is None or len(frame) != len(rows.numbers):
            raise TableError("Its quotes do not pair up. Save it as CSV again.")
        frame, gaps, notes = frame.set_axis(rows.numbers), rows.gaps, notes + rows.notes
    columns = _columns(frame, layout, plain, keep_codes)
    # Stray separators make columns with neither a name nor a value.
    kept = {i: c for i, c in columns.items() if layout.names[i] or c.values.notna().any()}
    if not kept:
        raise TableError("Every cell is missing.")
    table = named_table(kept, layout, notes)
    table.index, table.attrs["gaps"] = frame.index, gaps
    return table


def _plain_columns(layout: Layout, keep_codes: bool) -> dict[int, str]:
    """Find the columns whose top cells are bare numbers, with the decimal mark that they prove."""
    block, options = layout.block, layout.options
    columns = [
        [cell for cell in column if cell.lower() not in options.missing]
        for column in zip(*(row.cells for row in block.run), strict=True)
    ]
    mark = options.decimal or proven_mark(chain.from_iterable(columns))
    if not mark and any("." in c and is_value(c) for c in chain.from_iterable(columns)):
        mark = "." if layout.delimiter == "," else None  # 1.234 may yet turn out to be thousands.
    else:
        mark = mark or "."
    return {
        i: mark
        for i, cells in enumerate(columns)
        if mark
        and not any(cell.strip(f"0123456789+-eE{mark}") for cell in cells)
        and all(map(is_value, cells))
        and not (keep_codes and all(map(str.isdecimal, cells)))
    }


def _regular_rows(text: str, layout: Layout, plain: dict[int, str]) -> pd.DataFrame | None:
    """Take a shortcut if every line below the header turns out to be a full row with a number."""
    first, block, has_text = layout.first, layout.block, len(plain) < len(layout.names)
    start = first.end - len(first.text) - 1
    last = line_of(0, text[text.rfind("\n", 0, -1) + 1 : -1], layout.delimiter).cells
    if (
        not plain
        or not block.is_typical(last)
        or any(map(is_summary, last))
        or any(map(is_value, layout.names))
        or any(line.is_comment and line.number > layout.header_line > 0 for line in block.lines)
        or any(text.find(sign, start) >= 0 for sign in '"\0' + "#%/" * (0 not in plain))
    ):
        return None
    frame = _parse(text, layout.delimiter, layout, plain, len(text[:start].encode()))
    if frame is None:
        return None
    if has_text or frame.iloc[:, -1].hasnans:  # pandas pads a short or empty row.
        if layout.delimiter == SPACES or frame[list(plain)].isna().all(axis=1).any():
            return None
        if text.count(layout.delimiter, start) != frame.size - len(frame):
            return None
    return frame.set_axis(range(first.number, first.number + len(frame)))


def _parse(
    text: str, delimiter: str, layout: Layout, plain: dict[int, str], start: int = 0
) -> pd.DataFrame | None:
    """Split rows with pandas' C parser, or give None if a `plain` column is not just numbers."""
    source, positions = io.BytesIO(text.encode()), range(len(layout.names))
    source.seek(start)
    spellings = (str, str.upper, str.title)
    words = [word for word in layout.options.missing if not is_value(word)]
    marks = ["NaN", *{spell(word) for word in words for spell in spellings}]
    with suppress(ValueError, TypeError):
        frame = pd.read_csv(
            source,
            sep=r"\s+" if delimiter == SPACES else delimiter,
            engine="c",
            decimal=next(iter(plain.values()), "."),
            header=None,
            dtype={i: float if i in plain else object for i in positions},
            na_values=dict.fromkeys(plain, marks),
            keep_default_na=False,
            skip_blank_lines=False,
            **_EXACT,
        )
        return frame if frame.shape[1] == len(positions) else None
    return None


def _columns(
    frame: pd.DataFrame, layout: Layout, plain: dict[int, str], keep_codes: bool
) -> dict[int, Column]:
    options, names = layout.options, distinct_names(layout.names)
    coded = {i: pd.factorize(frame[i].to_numpy()) for i in frame if frame[i].dtype == object}
    cells = {i: [c.strip(PADDING) for c in distinct.tolist()] for i, (_, distinct) in coded.items()}
    examples = {i: examples_of(column) for i, column in cells.items()}
    proven = {i: options.decimal or proven_mark(some[:1000]) for i, some in examples.items()}
    marks = [*filter(None, proven.values())]
    if len(marks) < len(proven):  # Whole numbers prove no mark.
        marks += [plain[i] for i in plain if i not in cells and (frame[i].round() - frame[i]).any()]
    common = max(".,", key=marks.count) if marks else None

    def read(i: int) -> Column:
        if i not in cells:
            values, absent = frame[i].reset_index(drop=True), stand_ins(options.missing, plain[i])
            return Column(values.mask(values.isin(absent)) if absent else values)
        some, codes = examples[i], pd.Series(coded[i][0], frame.index)
        is_padded = any(len(cell) > 15 or (cell[1:] and cell[0] == "0") for cell in some)
        if keep_codes and is_padded and "".join(some).isdecimal():
            return text_column(cells[i], some, codes)
        mark = proven[i] or common or assumed_mark(some, layout.delimiter)
        column = read_column(names[i], cells[i], some, mark, layout, codes)
        grouped = [c for c in some[:1000] if "." in c and unit_of(c, mark) == ""]
        if mark == "," and not proven[i] and grouped:
            return column._replace(
                note=f"The file has decimal commas, so {grouped[0]!r} in column "
                f"{quoted(names[i])} is read as {grouped[0].replace('.', '')}."
            )
        return column

    return {i: read(i) for i in frame}
