"""The rows of a long, regular file, read in one pass by pandas' C parser."""

import io
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from netgraph.tables.body import SUMMARY, Body
from netgraph.tables.cells import MISSING, SPACES

# Before 3.1, pandas' default converter is wrong by thousands of ulp on cells like 0.000123456...
_VERSION = tuple(int(part) for part in pd.__version__.split(".")[:2])
_EXACT = {"float_precision": "round_trip"} if _VERSION < (3, 1) else {}
_MISSING = ["NaN", *{spell(word) for word in MISSING for spell in (str, str.upper, str.title)}]
# Text that pandas keeps as it is, but that is padding or a comment to the cell-by-cell reader.
_PADDED = (" \n", "\n ", "\t\n", "\n\t", "\xa0\n", "\n\xa0")
_COMMENTED = ("\n#", "\n%", "\n//")


def read_bulk(
    source: Path | bytes, encoding: str, lines: Sequence[str], head: Body
) -> pd.DataFrame | None:
    """Read all rows like those of `head`, or give None if any needs reading cell by cell."""
    layout, first_rows = head.layout, head.frame
    preamble, first_row = lines[: layout.first_line - 1], lines[layout.first_line - 1]
    if len(head.marks) != 1 or head.options.missing != MISSING or not layout.delimiter.isascii():
        return None
    if any(text.count('"') % 2 for text in preamble):  # pandas would skip to the next quote
        return None
    if _EXACT and b"\0" in content_of(source):  # older versions end a cell at a NUL
        return None
    texts = [i for i in first_rows.columns if first_rows[i].dtype != float]
    try:
        frame = pd.read_csv(
            source if isinstance(source, Path) else io.BytesIO(source),
            sep=r"\s+" if layout.delimiter == SPACES else layout.delimiter,
            decimal=next(iter(head.marks)),
            header=None,
            skiprows=len(preamble),
            skipinitialspace=f"{layout.delimiter} " in layout.delimiter + first_row,
            dtype={i: str if i in texts else float for i in first_rows.columns},
            na_values={i: [""] if i in texts else _MISSING for i in first_rows.columns},
            keep_default_na=False,
            skip_blank_lines=layout.width > 1,  # in one column, a blank line is an empty row
            encoding=encoding,
            encoding_errors="replace",
            compression=None,
            **_EXACT,
        )
    except (ValueError, TypeError):
        return None
    width = len(layout.names)
    if frame.shape[1] < width or frame.iloc[:, width:].notna().any(axis=None):
        return None
    joined = {i: _joined(frame[i]) for i in texts}
    if any(_needs_care(text, len(frame), first=i == 0) for i, text in joined.items()):
        return None

    # pandas pads a short row with NaN and keeps a row of bare separators. Both end in a NaN.
    doubtful = frame.iloc[:, -1].isna().to_numpy()
    if doubtful.any():
        numeric = frame.drop(columns=texts).loc[doubtful]
        if layout.delimiter == SPACES or numeric.isna().all(axis=1).any():
            return None
        elsewhere = sum(text.count(layout.delimiter) for text in [*preamble, *joined.values()])
        found = content_of(source).count(layout.delimiter.encode()) - elsewhere
        if found != len(frame) * (frame.shape[1] - 1):
            return None

    frame = frame.iloc[:, :width] if frame.shape[1] > width else frame
    return frame if frame.head(len(first_rows)).equals(first_rows) else None


def content_of(source: Path | bytes) -> bytes:
    """Give all the bytes of a file, or of a pipe that has been read already."""
    return source.read_bytes() if isinstance(source, Path) else source


def _joined(column: pd.Series) -> str:
    """Put each cell of a text column between line ends, to search them all at once."""
    try:
        return "\n".join(["", *np.asarray(column).tolist(), ""])
    except TypeError:  # an empty cell is NaN
        return _joined(column.fillna(""))


def _needs_care(joined: str, rows: int, *, first: bool) -> bool:
    """Look for padding, comments, line breaks and a last row of totals in a text column."""
    signs = _PADDED + _COMMENTED * first
    # A search for one character is many times quicker, and nearly always enough.
    if any(sign.strip("\n")[0] in joined and sign in joined for sign in signs):
        return True
    last = joined[joined.rfind("\n", 0, -1) + 1 : -1]
    return joined.count("\n") > rows + 1 or SUMMARY.fullmatch(last) is not None
