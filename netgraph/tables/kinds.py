"""What a column holds: numbers in one unit, durations, dates, labels or free text."""

import unicodedata
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from netgraph.tables.cells import TableError, quoted
from netgraph.tables.layout import Layout
from netgraph.tables.rows import is_summary
from netgraph.tables.values import CLOCK, DATE, floats, is_code, is_value, stand_ins, unit_of

MAX_LABELS = 20
_BOUNDS = "<>≤≥~±() "  # around a number, as in <0.1 or (0.25)
_SHAPE = bytes.maketrans(b"23456789", b"11111111")


class Column(NamedTuple):
    """A column's values, its kind, the unit that its cells carried, and a note for the user."""

    values: pd.Series
    kind: str = "number"
    unit: str = ""
    note: str = ""


def examples_of(cells: Sequence[str]) -> list[str]:
    """Pick one cell of each spelling, so that a long column is judged by a few of its cells."""
    joined = "\0".join(cells).encode().translate(_SHAPE)
    if DATE.fullmatch(cells[0]):  # Time stamps are many, but nearly always spelled alike.
        blurred = joined.translate(bytes.maketrans(b"0", b"1")) + b"\0"
        if blurred == blurred[: blurred.index(0) + 1] * len(cells):
            return [cells[0]]
    shapes = joined.split(b"\0")
    examples = list(dict(zip(shapes, cells, strict=True)).values())
    units = "".join(unit_of(cell, mark) or "" for cell in examples[:100] for mark in ".,")
    return list(dict.fromkeys(cells)) if any(map(str.isdecimal, units)) else examples  # m2 and m3


def read_column(
    name: str, cells: list[str], examples: list[str], mark: str, layout: Layout, codes: pd.Series
) -> Column:
    """Read cells as numbers if all can be, refuse them if most can be, and else keep their text.

    `codes` gives the place among the `cells` of each line's cell.
    """
    missing, title = layout.options.missing, f"Column {quoted(name)}"
    filled = [cell for cell in examples if cell.lower() not in missing]
    unit = unit_of(filled[0], mark, any_word=True) if filled else ""
    if unit is None or any(unit_of(cell, mark, any_word=True) != unit for cell in filled):
        note = ""
        if any(is_value(_bare(cell)) for cell in filled):
            given = pd.Series(cells).take(codes).set_axis(codes.index)
            given = given[~given.str.lower().isin(missing)]
            note = _judge_mixture(name, given, len(codes), mark, layout)
        elif all(cell.replace(":", "").isdecimal() for cell in filled):
            note = f"{title} is text: write {quoted(filled[0])} as h:mm:ss to make it a duration."
        elif summary := min(filter(is_summary, filled), default=""):
            note = f"Rows labelled {quoted(summary)} stand among the others, and are read."
        column = text_column(cells, filled, codes)
        if column.kind == "label" and (twins := _twins(column.values.dropna().unique())):
            note = f"{title} has both {twins}, which count as two labels."
        return column._replace(note=note)
    if len(filled) < len(examples):
        cells = ["" if cell.lower() in missing else cell for cell in cells]
    values = pd.Series(np.array(floats(cells, unit, mark))[codes])
    values = values.mask(values.isin(stand_ins(missing, mark)))
    if unit != CLOCK:
        return Column(values, "number", unit, unit and f"{title} is in {unit}.")
    note = f"{title} is read as seconds."
    if values.diff().min() < -12 * 3600 and values.max() < 24 * 3600:
        note += " If it is a clock, it starts again from 0 at midnight."
    return Column(values, "duration", "s", note)


def _twins(labels: Iterable[str]) -> str:
    """Name two labels that differ only in case, width or a full stop, as a slip of typing does."""
    seen: dict[str, str] = {}
    for label in (unicodedata.normalize("NFC", label) for label in labels):
        first = seen.setdefault(unicodedata.normalize("NFKC", label).casefold().strip("."), label)
        if first != label:
            return f"{quoted(first)} and {quoted(label)}"
    return ""


def _bare(cell: str) -> str:
    return cell.strip(_BOUNDS).replace("\ufffd", "")


def _judge_mixture(name: str, given: pd.Series, rows: int, mark: str, layout: Layout) -> str:
    """Refuse a column of numbers with a fault in it, or give the note that it is text."""
    units = given.map({c: None if is_code(c) else unit_of(c, mark) for c in given.unique()})
    words, units = given[units.isna()], units.dropna()
    line = (units != units.iloc[0]).idxmax() if words.empty else words.index[0]
    word, spellings = given[line], words.unique()
    place = f"Line {line} has {quoted(word)} in column {quoted(name)}"
    if words.empty:
        raise TableError(
            f"{place}, but line {given.index[0]} has {quoted(given.iloc[0])}. "
            "Write the whole column in one unit."
        )
    # Many different words with digits in them are codes, such as those of tickets or parts.
    are_codes = sum(any(map(str.isdigit, each)) for each in spellings) > 3
    are_codes |= bool(units.all())  # "10 mg" and "20 mg" beside "control" are labels.
    are_near = all(is_value(_bare(each)) and not is_code(each) for each in spellings)
    is_meant = are_near and (len(units) or is_value(word) or "\ufffd" in word)
    # An oscilloscope writes its settings beside the first few rows.
    is_margin = not any(layout.names) and 2 * len(given) < rows
    if is_margin or (len(words) * (10 if are_codes else 1) > len(units) and not is_meant):
        return f"Column {quoted(name)} is text: line {line} has {quoted(word)}."
    if "\ufffd" in word:
        remedy = "Give the file's encoding with --encoding, such as --encoding cp1252."
    elif is_value(word) and not is_code(word):
        remedy = "Write one decimal mark throughout the column, and give it with --decimal."
    else:
        remedy = f"Correct it, or give --missing {quoted(word)} if it marks a missing value."
        remedy += layout.advice(line)
    raise TableError(f"{place}, where a number should be. {remedy}")


def text_column(cells: Sequence[str], examples: Sequence[str], codes: Sequence[int]) -> Column:
    """Keep cells as text: dates, labels if a few values repeat, or else free text."""
    distinct = pd.Series([cell or np.nan for cell in cells] if "" in cells else cells)
    values = distinct.take(codes).reset_index(drop=True)
    if all(map(DATE.fullmatch, examples)):
        return Column(values, "date")
    is_label = distinct.nunique() <= min(MAX_LABELS, distinct.notna().to_numpy()[codes].sum() / 2)
    return Column(values, "label" if is_label else "text")
