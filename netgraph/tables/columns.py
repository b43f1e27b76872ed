"""What a table's columns are called, and which are the inputs and the targets."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from netgraph.tables.cells import TableError, quoted
from netgraph.tables.header import distinct_names
from netgraph.tables.kinds import Column
from netgraph.tables.layout import Layout

_NO_NAME = re.compile(r"|unnamed: ?\d+|\.\.\.1", re.IGNORECASE)
_INDEX_NAME = re.compile(
    r"index|idx|id|#|№|no\.?|nr\.?|obs|row[ ._]?(?:names?|id|index|no\.?|num(?:ber)?)?|level_0",
    re.IGNORECASE,
)
_RANGE = re.compile(r"([0-9]{1,9})(?: ?[-–] ?([0-9]{1,9}))?")


class DefaultsNote(str):
    """A note that matters only where the columns are chosen by default."""


def named_table(columns: Mapping[int, Column], layout: Layout, notes: list[str]) -> pd.DataFrame:
    """Name columns that were read by position, and fill in ``attrs``."""
    table = pd.DataFrame({i: column.values for i, column in columns.items()}, copy=False)
    names = layout.names
    filled = {i: _count(table[i]) for i in table.columns if _is_numeric(table[i])}
    given = [names[i] for i in table.columns]
    labels = dict(zip(table.columns, distinct_names(given), strict=True))
    index = [i for i in labels if any(names) and _is_index(table[i], names[i])]
    notes = [*notes, *layout.notes, *(column.note for column in columns.values() if column.note)]
    if damaged := [name for name in given if "\ufffd" in name]:
        notes.append(
            f"The column name {quoted(damaged[0])} has bytes that are not in the expected "
            "encoding: give the right one, such as --encoding cp1252."
        )
    for i in _sparse({i: filled[i] for i in labels if i in filled and i not in index}):
        count = f"Column {quoted(labels[i])} has a number in {filled[i]} of {len(table)} rows"
        notes.append(DefaultsNote(f"{count}, so it is used only on request."))
    if len(notes) > 10:
        notes[9:] = [f"There are {len(notes) - 9} more notes like these."]
    table.columns = list(labels.values())
    table.attrs = {"named": any(names), "index_columns": [labels[i] for i in index], "notes": notes}
    units = {labels[i]: column.unit or layout.units[i] for i, column in columns.items()}
    table.attrs["kinds"] = {labels[i]: column.kind for i, column in columns.items()}
    table.attrs["units"] = {name: unit for name, unit in units.items() if unit}
    return table


def _is_numeric(column: pd.Series) -> bool:
    return column.dtype.kind in "fiu"


def _count(column: pd.Series) -> int:
    return len(column) - int(np.count_nonzero(np.isnan(column.to_numpy(float))))


def _is_index(column: pd.Series, name: str) -> bool:
    """Recognise a column that only counts the rows, and is not named as a measurement."""
    if not _is_numeric(column) or not (_NO_NAME.fullmatch(name) or _INDEX_NAME.fullmatch(name)):
        return False
    values = column.to_numpy()
    if values[0] in (0, 1) and (values == values[0] + np.arange(len(values))).all():
        return True
    # The index that pandas or R writes first keeps its numbers when rows are dropped or shuffled.
    if column.name != 0 or not _NO_NAME.fullmatch(name):
        return False
    in_range = (values >= 0) & (values < 2 * len(values)) & (values == np.floor(values))
    return bool(in_range.all() and column.is_unique)


def _sparse(filled: Mapping[Any, int]) -> list[Any]:
    """Find the columns so nearly empty that using them would cost almost every row."""
    fullest = max(filled.values(), default=0)
    return [key for key, count in filled.items() if fullest > 2 and count <= max(1, fullest / 10)]


def _measured(table: pd.DataFrame) -> list[str]:
    """List the numeric columns other than a row index."""
    index = table.attrs.get("index_columns", ())
    return [name for name, kind in table.dtypes.items() if kind.kind in "fiu" and name not in index]


def _usable(table: pd.DataFrame) -> list[str]:
    """List the columns that are used without being asked for."""
    filled = {name: _count(table[name]) for name in _measured(table)}
    sparse = set(_sparse(filled))
    return [name for name in filled if name not in sparse]


def choose_columns(
    table: pd.DataFrame,
    targets: Sequence[str] | None = None,
    inputs: Sequence[str] | None = None,
    *,
    inputs_needed: bool = True,
) -> tuple[list[str], list[str]]:
    """Choose the input and target columns.

    Parameters
    ----------
    table : pandas.DataFrame
        As `read_table` gives it.
    targets, inputs : list of str, optional
        Names, numbers counted from 1, ranges such as "1-5", or several joined by commas.
        The target defaults to a column named y or target, or else the last numeric one; the
        inputs, to the other numeric columns. Defaults skip a row index and nearly empty columns.
    inputs_needed : bool
        False allows no inputs at all, for a series that is predicted from its own past.

    Returns
    -------
    inputs, targets : list of str

    Examples
    --------
    >>> table = pd.DataFrame({"Y": [1.0], "site": ["a"], "t": [2.0], "p": [3.0]})
    >>> choose_columns(table)
    (['t', 'p'], ['Y'])
    >>> choose_columns(table, targets=["3-4"])
    (['Y'], ['t', 'p'])
    """
    chosen_inputs = _resolve(table, inputs, "--inputs")
    chosen_targets = _resolve(table, targets, "--target")
    usable = _usable(table)
    if not chosen_targets:
        free = [name for name in table.columns if name not in chosen_inputs]
        named = [name for name in ("y", "target") for name in _find(free, name)]
        chosen_targets = named[:1] or [name for name in usable if name not in chosen_inputs][-1:]
    if not chosen_targets:
        raise TableError(f"No numeric column is left to be the target. {_listing(table)}")
    chosen_inputs = chosen_inputs or [name for name in usable if name not in chosen_targets]
    if inputs_needed and not chosen_inputs:
        raise TableError(
            f"No column is left as an input beside the target {_names(chosen_targets)}. Text, a "
            f"row index and nearly empty columns are no default: see --inputs. {_listing(table)}"
        )
    if both := [name for name in chosen_inputs if name in chosen_targets]:
        raise TableError(f"{_names(both)} cannot be in both --inputs and --target.")
    _require_numbers(table, chosen_inputs + chosen_targets)
    return chosen_inputs, chosen_targets


def set_aside(table: pd.DataFrame, typed: str | None, option: str) -> str | None:
    """Return the one column that an option names, and keep the defaults from choosing it."""
    if typed is None:
        return None
    name, *others = _resolve(table, [typed], option)
    if others:
        raise TableError(f"{option} takes one column, not {_names([name, *others])}.")
    table.attrs["index_columns"] = [*table.attrs.get("index_columns", ()), name]
    return name


def _resolve(table: pd.DataFrame, typed: Sequence[str] | None, option: str) -> list[str]:
    columns = list(table.columns)
    chosen = []
    for text in [typed] if isinstance(typed, str) else typed or ():
        for part in [text] if _find(columns, text) else text.split(","):
            found = _find(columns, part)
            span = _RANGE.fullmatch(part.strip())
            if len(found) == 1:
                chosen += found
            elif span and 1 <= int(span[1]) <= int(span[2] or span[1]) <= len(columns):
                chosen += columns[int(span[1]) - 1 : int(span[2] or span[1])]
            else:
                raise TableError(
                    f"{option} {quoted(part)} is neither the name of one column, nor a number or "
                    f"rising range within 1-{len(columns)}. {_listing(table)}"
                )
    return list(dict.fromkeys(chosen))


def _find(columns: Sequence[str], name: str) -> list[str]:
    """Find a name as it is, or else in any letter case and spacing."""
    if name in columns:
        return [name]
    folded = _fold(name)
    return [column for column in columns if _fold(column) == folded]


def _fold(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", str(name)).casefold().split())


def _names(names: Sequence[str]) -> str:
    shown = ", ".join(quoted(str(name)) for name in names[:30])
    return shown + (f" and {len(names) - 30} more" if len(names) > 30 else "")


def _listing(table: pd.DataFrame) -> str:
    return f"The columns are {_names(list(table.columns))}."


def _require_numbers(table: pd.DataFrame, columns: Sequence[str]) -> None:
    for name in columns:
        if not _is_numeric(table[name]):
            example = quoted(str(next(iter(table[name].dropna()), "")))
            raise TableError(
                f"Column {quoted(name)} holds text such as {example}, and a model needs numbers. "
                "Write it as numbers, or choose other columns."
            )


def complete_rows(table: pd.DataFrame, columns: Sequence[str]) -> NDArray[np.bool_]:
    """Mark the rows that have a number in each of the columns.

    Examples
    --------
    >>> complete_rows(pd.DataFrame({"x": [1.0, np.nan], "z": [np.nan, 2.0]}), ["x"])
    array([ True, False])
    """
    _require_numbers(table, columns)
    complete = np.ones(len(table), dtype=bool)
    for name in columns:
        values = table[name].to_numpy(float)
        if np.isinf(values).any():
            raise TableError(
                f"Column {quoted(name)} is infinite in data row {np.isinf(values).argmax() + 1}. "
                "Correct the cell, or give --missing inf --missing=-inf to leave such rows out."
            )
        complete &= ~np.isnan(values)
    return complete


def match_columns(
    table: pd.DataFrame,
    input_names: Sequence[str],
    target_names: Sequence[str],
    named: bool,
    positions: Mapping[str, Any] | None,
) -> list[str]:
    """Find the columns of a new table that are a model's inputs.

    Parameters
    ----------
    table : pandas.DataFrame
        As `read_table` gives it.
    input_names, target_names : list of str
        The model's names for its columns.
    named : bool
        Whether those names came from a header. If the table has one too, they are matched.
    positions : dict or None
        The places of the "inputs" and "targets" in the fitted file, from 0, and its "width".

    Returns
    -------
    list of str
        One column for each input, in the model's order.

    Examples
    --------
    >>> table = pd.DataFrame({"b": [1.0], "A": [2.0]})
    >>> match_columns(table, ["a", "b"], ["y"], True, None)
    ['A', 'b']
    """
    columns = list(table.columns)
    if named and table.attrs.get("named", True):
        # A column that bears another of the model's names exactly is no loose match for this one.
        own = {*input_names, *target_names}
        others = [column for column in columns if column not in own]
        found = [[name] if name in columns else _find(others, name) for name in input_names]
        lacking = [name for name, hits in zip(input_names, found, strict=True) if len(hits) != 1]
        matched = [hits[0] for hits in found if hits]
        if lacking or len(set(matched)) < len(matched):
            raise TableError(
                f"The model needs {_names(lacking or input_names)}, which the table lacks. "
                f"{_listing(table)} Rename them, or give --header 0 to match by position."
            )
    else:
        matched = _match_by_position(table, len(input_names), len(target_names), positions)
    _require_numbers(table, matched)
    return matched


def _match_by_position(
    table: pd.DataFrame, inputs: int, targets: int, positions: Mapping[str, Any] | None
) -> list[str]:
    places = positions or {
        "inputs": range(inputs),
        "targets": range(inputs, inputs + targets),
        "width": inputs + targets,
    }
    whole = list(range(places["width"]))
    without_targets = [place for place in whole if place not in places["targets"]]
    layouts = [whole, without_targets, list(places["inputs"])]
    # The columns as they stand come first; then without text and a row index.
    for columns in (list(table.columns), _measured(table)):
        readings = {
            tuple(columns[layout.index(place)] for place in places["inputs"])
            for layout in layouts
            if len(layout) == len(columns)
        }
        if columns != _measured(table):
            readings = {names for names in readings if set(names) <= set(_measured(table))}
        if len(readings) > 1:
            raise TableError(
                "The table's columns could be in the order of the fitted file or in that of "
                "--inputs. Give it all the columns of the fitted file, or give both files a header."
            )
        if readings:
            return list(readings.pop())
    raise TableError(
        f"The table has {table.shape[1]} columns, {len(_measured(table))} of them measurements, "
        f"but the model needs just its {inputs} inputs, or the {places['width']} columns of the "
        f"fitted file with or without the target. {_listing(table)}"
    )
