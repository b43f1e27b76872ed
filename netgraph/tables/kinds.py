"""What a column holds: numbers in one unit, durations, dates, labels or free text."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from netgraph.tables.cells import TableError, quoted
from netgraph.tables.values import CLOCK, DATE, floats, is_code, is_value, stand_ins, unit_of

MAX_LABELS = 20
_SHAPE = bytes.maketrans(b"23456789", b"11111111")


class Column(NamedTuple):
    """A column's values, its kind, the unit that its cells carried, and a note for the user."""

    values: pd.Series
    kind: str = "number"
    unit: str = ""
    note: str = ""


def examples_of(cells: Sequence[str]) -> list[str]:
    """Pick one cell of each spelling, so that a long column is judged by a few of its cells."""
    shapes = "\0".join(cells).encode().translate(_SHAPE).split(b"\0")
    examples = list(dict(zip(shapes, cells, strict=False)).values())
    has_powers = any(
        (unit_of(cell, ".") or "").count("2") or "m3" in cell for cell in examples[:99]
    )
    return list(dict.fromkeys(cells)) if has_powers else examples


def read_column(
    name: str,
    cells: list[str],
    examples: list[str],
    mark: str,
    missing: frozenset[str],
    lines: Sequence[int],
    advice: Callable[[int], str],
) -> Column:
    """Read cells as numbers if all can be, refuse them if most can be, and else keep their text."""
    units = {cell: unit_of(cell, mark) for cell in examples if cell.lower() not in missing}
    if len(set(units.values())) < 2 and None not in units.values():
        unit = next(iter(units.values()), "") or ""
        if len(units) < len(examples):
            cells = ["" if cell.lower() in missing else cell for cell in cells]
        values = pd.Series(np.array(floats(cells, unit, mark)))
        if marks := stand_ins(missing, mark):
            values = values.mask(values.isin(marks))
        if unit != CLOCK:
            return Column(values, "number", unit, unit and f"Column {quoted(name)} is in {unit}.")
        note = f"Column {quoted(name)} is read as seconds."
        if values.diff().min() < -12 * 3600 and values.max() < 24 * 3600:
            note += " If it is a clock, it starts again from 0 at midnight."
        return Column(values, "duration", "s", note)
    if not any(map(is_value, units)):
        is_near = all(
            cell.strip("<>≤≥~±() ").replace(":", "").replace(".", "").isdigit() for cell in units
        )
        column = text_column(cells, list(units), missing)
        is_spoilt = all("\ufffd" in cell and is_value(cell.replace("\ufffd", "")) for cell in units)
        if is_spoilt:
            raise TableError(f"Column {quoted(name)} has {quoted(next(iter(units)))}. {_ENCODING}")
        note = f"Column {quoted(name)} is text, such as {quoted(next(iter(units)))}."
        return column._replace(note=note) if is_near and column.kind != "date" else column

    given = pd.Series(cells, lines)[[cell.lower() not in missing for cell in cells]]
    found = given.map({cell: unit_of(cell, mark) for cell in given.unique()})
    found[[bool(unit) and is_code(cell) for cell, unit in zip(given, found, strict=True)]] = None
    words, numbers = given[found.isna()], found.dropna()
    if words.empty:
        line = numbers.index[(numbers != numbers.iloc[0]).argmax()]
        raise TableError(
            f"Line {line} has {quoted(given[line])} in column {quoted(name)}, but line "
            f"{given.index[0]} has {quoted(given.iloc[0])}. Write the whole column in one unit."
        )
    line, word = words.index[0], words.iloc[0]
    # Many different words with digits in them are codes, such as those of tickets or parts.
    are_codes = sum(any(map(str.isdigit, word)) for word in words.unique()) > 3
    are_near = all(
        is_value(w.strip("<>≤≥~±()").replace("\ufffd", "")) and not is_code(w) for w in words
    )
    if len(words) * (10 if are_codes else 1) > len(numbers) and not are_near:
        note = f"Column {quoted(name)} is text: line {line} has {quoted(word)}."
        return text_column(cells, list(units), missing)._replace(note=note * bool(len(numbers)))
    if "\ufffd" in word:
        remedy = _ENCODING
    elif is_value(word) and not is_code(word):
        remedy = "Write one decimal mark throughout the column, and give it with --decimal."
    else:
        remedy = f"Correct it, or give --missing {quoted(word)} if it marks a missing value."
        remedy += advice(line)
    raise TableError(
        f"Line {line} has {quoted(word)} in column {quoted(name)}, where a number should be. "
        + remedy
    )


_ENCODING = "Give the file's encoding with --encoding, such as --encoding cp1252."


def text_column(cells: Sequence[str], examples: Sequence[str], missing: frozenset[str]) -> Column:
    """Keep cells as text: dates, labels if a few values repeat, or else free text."""
    values = pd.Series([cell or np.nan for cell in cells])
    words = [cell for cell in examples if cell.lower() not in missing]
    if words and all(map(DATE.fullmatch, words)):
        return Column(values, "date")
    return Column(
        values, "label" if values.nunique() <= min(MAX_LABELS, values.count() / 2) else "text"
    )
