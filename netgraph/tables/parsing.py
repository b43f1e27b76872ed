"""From a file's rows to a DataFrame, by pandas' parser."""

import io
import re
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pandas as pd

from netgraph.tables.block import SAMPLES
from netgraph.tables.cells import (
    PADDING,
    SPACES,
    Options,
    TableError,
    decoded,
    quoted,
)
from netgraph.tables.columns import named_table
from netgraph.tables.header import distinct_names
from netgraph.tables.kinds import Column, examples_of, read_column, text_column
from netgraph.tables.layout import Layout, find_layout
from netgraph.tables.rows import Rows, is_summary
from netgraph.tables.values import UNIT, assumed_mark, is_value, proven_mark, stand_ins, unit_of

SHORT_CHARACTERS = 2**16  # In a longer text, pandas converts the plain numbers.
_UNIT_AFTER_SPACE = re.compile(rf"(?<=\d) (?=(?!1)(?:{UNIT.pattern})(?!\S))")
# Before 3.1, pandas' default converter is wrong by thousands of ulp on cells like 0.000123456...
_VERSION = tuple(int(part) for part in pd.__version__.split(".")[:2])
_EXACT = {"float_precision": "round_trip"} if _VERSION < (3, 1) else {}


def any_table(text: str, options: Options, notes: list[str], keep_codes: bool) -> pd.DataFrame:
    """Read the rows of a text, and index them by their lines."""
    layout = find_layout(text, options)
    is_headless = layout.delimiter == SPACES and not any(layout.names)
    if is_headless and _UNIT_AFTER_SPACE.search(layout.first.text):
        joined = _UNIT_AFTER_SPACE.sub("\xa0", text)  # The header may fit if "52.6 mm" is one cell.
        with suppress(TableError):
            if any((other := find_layout(joined, options)).names):
                text, layout = joined, other
    rows = Rows(text, layout)
    for plain in _plain_columns(layout, keep_codes) if len(text) > SHORT_CHARACTERS else {}, {}:
        frame = _parse(io.BytesIO(rows.text.encode()), rows.delimiter, layout, plain)
        if frame is not None and len(frame) == len(rows.numbers):
            frame = frame.set_axis(rows.numbers)
            return _table_of(frame, layout, plain, keep_codes, notes + rows.notes, rows.gaps)
    raise TableError("Its quotes do not pair up. Save it as CSV again.")


def regular_table(
    path: Path, top: list[bytes], options: Options, keep_codes: bool
) -> pd.DataFrame | None:
    """Leave a long file to pandas, if every line below its header is a full row with a number."""
    text = "".join(decoded(top, None)).rpartition("\n")[0] + "\n"
    layout = find_layout(text, options)
    first, block, plain = layout.first, layout.block, _plain_columns(layout, keep_codes)
    above = text[: first.end - len(first.text) - 1]
    if (
        not plain
        or any(line.count('"') % 2 for line in above.split("\n"))
        or any(map(is_value, layout.names))
        or any(line.is_comment and line.number > layout.header_line > 0 for line in block.lines)
    ):
        return None
    frame = _parse(path, layout.delimiter, layout, plain, first.number - 1)
    if frame is None:
        return None
    # Words may be a comment or a total. pandas pads a short row, and once ended a cell at a NUL.
    if len(plain) < len(layout.names) or frame.iloc[:, -1].hasnans or _EXACT:
        content, signs = path.read_bytes(), '"\0' + "#%/" * (0 not in plain)
        codes, delimiter = np.frombuffer(content, np.uint8), layout.delimiter
        wanted = above.count(delimiter) + frame.size - len(frame)
        lacking = wanted - np.count_nonzero(codes == ord(delimiter))
        if (
            any(content.rfind(sign.encode()) >= len(above.encode()) for sign in signs)
            or any(is_summary(str(cell).strip()) for cell in frame.tail(SAMPLES[0]).to_numpy().flat)
            or frame[list(plain)].isna().all(axis=1).any()
            or (frame.iloc[:, -1].isin(["", np.nan]).any() if delimiter == SPACES else lacking)
        ):
            return None
    frame = frame.set_axis(range(first.number, first.number + len(frame)))
    return _table_of(frame, layout, plain, keep_codes, [], [])


def _table_of(
    frame: pd.DataFrame,
    layout: Layout,
    plain: dict[int, str],
    keep_codes: bool,
    notes: list[str],
    gaps: list[int],
) -> pd.DataFrame:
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
        and layout.names[i] not in options.texts
        and not any(cell.strip(f"0123456789+-eE{mark}") for cell in cells)
        and all(map(is_value, cells))
        and not (keep_codes and all(map(str.isdecimal, cells)))
    }


def _parse(
    source: Path | BinaryIO, delimiter: str, layout: Layout, plain: dict[int, str], skipped: int = 0
) -> pd.DataFrame | None:
    """Split rows with pandas' C parser, or give None if a `plain` column is not just numbers."""
    positions, spellings = range(len(layout.names)), (str, str.upper, str.title)
    words = [word for word in layout.options.missing if not is_value(word)]
    marks = ["NaN", *{spell(word) for word in words for spell in spellings}]
    with suppress(ValueError, TypeError):
        frame = pd.read_csv(
            source,
            sep=r"\s+" if delimiter == SPACES else delimiter,
            engine="c",
            decimal=next(iter(plain.values()), "."),
            header=None,
            skiprows=skipped,
            compression=None,
            encoding_errors="replace",
            dtype={i: float if i in plain else object for i in positions},
            na_values=dict.fromkeys(plain, marks),
            keep_default_na=False,
            skip_blank_lines=False,
            **_EXACT,
        )
        return frame if frame.shape[1] == len(positions) else None
    return None


def _distinct(column: pd.Series) -> tuple[Any, list[str], list[str]]:
    """Give each cell's place in a list of cells without padding, that list, and its examples."""
    repeats = not column.head(SAMPLES[1]).is_unique  # Time stamps never do.
    codes, cells = pd.factorize(column.to_numpy()) if repeats else (np.arange(len(column)), column)
    examples = examples_of(cells := cells.tolist())
    if any(cell != cell.strip(PADDING) for cell in examples):
        examples = examples_of(cells := [cell.strip(PADDING) for cell in cells])
    return codes, cells, examples


def _columns(
    frame: pd.DataFrame, layout: Layout, plain: dict[int, str], keep_codes: bool
) -> dict[int, Column]:
    options, names = layout.options, distinct_names(layout.names)
    coded = {i: _distinct(frame[i]) for i in frame if i not in plain}
    cells = {i: distinct for i, (_, distinct, _) in coded.items()}
    examples = {i: some for i, (_, _, some) in coded.items()}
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
        if names[i] in options.texts or (keep_codes and is_padded and "".join(some).isdecimal()):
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
