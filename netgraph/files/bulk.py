"""The rows of a long, regular file, read in one pass by pandas' C parser."""

import io
import warnings
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from netgraph.files.body import SUMMARY, Body
from netgraph.files.cells import MISSING, SPACES

# Before 3.1, pandas' default converter is wrong by thousands of ulp on cells like 0.000123456...
_VERSION = tuple(int(part) for part in pd.__version__.split(".")[:2])
_EXACT = {"float_precision": "round_trip"} if _VERSION < (3, 1) else {}
_MISSING = sorted({spell(word) for word in MISSING for spell in (str, str.upper, str.title)})
_SIGNS_OF_CARE = ("\n#", "\n%", "\n//", " \n", "\t\n", "\n\t", "\xa0\n", "\n\xa0")


def read_bulk(
    source: Path | bytes, encoding: str, preamble: Sequence[str], head: Body
) -> pd.DataFrame | None:
    """Read all rows like those of `head`, or give None if any needs reading cell by cell."""
    layout, first_rows = head.layout, head.frame
    if len(head.marks) != 1 or head.options.missing != MISSING or not layout.delimiter.isascii():
        return None
    if any(text.count('"') % 2 for text in preamble):  # pandas would skip to the next quote
        return None
    texts = [i for i in first_rows.columns if first_rows[i].dtype != float]
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("error", pd.errors.ParserWarning)
            frame = pd.read_csv(
                source if isinstance(source, Path) else io.BytesIO(source),
                sep=r"\s+" if layout.delimiter == SPACES else layout.delimiter,
                decimal=next(iter(head.marks)),
                header=None,
                skiprows=len(preamble),
                skipinitialspace=True,
                dtype={i: object if i in texts else float for i in first_rows.columns},
                na_values={i: [""] if i in texts else [*_MISSING, "NaN"] for i in first_rows},
                keep_default_na=False,
                encoding=encoding,
                encoding_errors="replace",
                compression=None,
                **_EXACT,
            )
    except (ValueError, TypeError, pd.errors.ParserWarning):
        return None
    width = len(layout.names)
    if frame.shape[1] < width or frame.iloc[:, width:].notna().any(axis=None):
        return None

    quoted_delimiters = 0
    for position in texts:
        cells = (
            frame[position].fillna("").tolist()
            if frame[position].hasnans
            else frame[position].tolist()
        )
        joined = "\n".join(["", *cells, ""])
        if any(sign in joined for sign in _SIGNS_OF_CARE) or joined.count("\n") > len(cells) + 1:
            return None
        if SUMMARY.fullmatch(cells[-1]):
            return None
        quoted_delimiters += joined.count(layout.delimiter)

    # pandas pads a short row with NaN and keeps a row of bare separators. Both end in a NaN.
    doubtful = frame.iloc[:, -1].isna().to_numpy()
    if doubtful.any():
        numeric = frame.loc[doubtful].drop(columns=texts)
        if layout.delimiter == SPACES or numeric.isna().all(axis=1).any():
            return None
        content = source.read_bytes() if isinstance(source, Path) else source
        found = content.count(layout.delimiter.encode()) - quoted_delimiters
        expected = len(frame) * (frame.shape[1] - 1) + "".join(preamble).count(layout.delimiter)
        if found != expected:
            return None

    frame = frame.drop(columns=frame.columns[width:])
    for position in texts:
        frame[position] = frame[position].astype(first_rows[position].dtype)
    return frame if frame.head(len(first_rows)).equals(first_rows) else None
