"""What a table's columns are called, and which are the inputs and the targets."""

import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from netgraph.tables.cells import MISSING, TableError, quoted
from netgraph.tables.header import distinct_names
from netgraph.tables.kinds import MAX_LABELS, Column
from netgraph.tables.layout import Layout

_NO_NAME = re.compile(r"|unnamed: ?\d+|\.\.\.1", re.IGNORECASE)
_INDEX_NAME = re.compile(
    r"index|idx|id|#|№|no\.?|nr\.?|obs|record|level_0"
    r"|row[ ._]?(?:names?|id|index|no\.?|num(?:ber)?)?",
    re.IGNORECASE,
)
_OVERLOADS = 9.9e37, -9.9e37, 9.91e37  # As the SCPI standard writes infinity and NaN.
_RANGE = re.compile(r"([0-9]{1,9})(?: ?[-–] ?([0-9]{1,9}))?")
_NO_LABEL = MISSING - {"none"}  # As a treatment or a coating, "none" is a label like any other.
_ROWS_TO_AN_INDICATOR = 3
_WHY_NOT = {
    "label": "labels, used here only on request",
    "date": "dates, used beside numbers or lags only on request",
    "text": f"free text: over {MAX_LABELS} values, or too few repeats for labels",
}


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
    table.attrs["units_in_cells"] = [labels[i] for i, column in columns.items() if column.unit]
    table.attrs["missing"] = sorted(layout.options.missing - MISSING)
    return table


def filled(column: pd.Series, missing: Collection[str] = ()) -> pd.Series:
    """Return a column with NaN for each mark of a missing value, which text keeps as typed."""
    marks = {*_NO_LABEL, *missing}
    cells = column.unique()
    # An accent may be one character or two, which look the same.
    respelled = {
        c: n for c in cells if isinstance(c, str) and (n := unicodedata.normalize("NFC", c)) != c
    }
    return column.replace(respelled).mask(
        column.isin([c for c in cells if str(c).lower() in marks])
    )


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


def _unusable(table: pd.DataFrame) -> dict[str, str]:
    """Say why a column is no default, whatever else is chosen."""
    counts = {name: _count(table[name]) for name in _measured(table)}
    reasons = dict.fromkeys(_sparse(counts), "nearly empty")
    for name in table.select_dtypes(exclude="number"):
        if _kind(table, name) == "text":
            reasons[name] = _WHY_NOT["text"]
        elif _kind(table, name) == "label":
            cells = filled(table[name], table.attrs.get("missing", ()))
            if cells.count() < 0.9 * max(counts.values(), default=0):
                reasons[name] = "labels, missing in over a tenth of the rows"
            elif cells.nunique() < 2:
                reasons[name] = "one label throughout"
    reasons |= dict.fromkeys(table.attrs.get("index_columns", ()), "a row index")
    return reasons | dict(table.attrs.get("set_aside", {}))


def _kind(table: pd.DataFrame, name: str) -> str:
    kinds: dict[str, str] = table.attrs.get("kinds", {})
    return "number" if _is_numeric(table[name]) else kinds.get(name, "text")


def _default_inputs(
    table: pd.DataFrame, free: list[str], lags: int, labels: bool
) -> tuple[list[str], dict[str, str]]:
    """Choose among usable columns, and say why not the others."""
    kinds = {name: _kind(table, name) for name in free}
    chosen = [name for name in free if kinds[name] == "number"]
    if not chosen and not lags:
        chosen = [name for name in free if kinds[name] == "date"][:1]
    reasons = {name: _WHY_NOT[kind] for name, kind in kinds.items() if kind != "number"}
    sizes = {n: filled(table[n]).nunique() for n in free if labels and kinds[n] == "label"}
    room = len(table) / _ROWS_TO_AN_INDICATOR / max(lags, 1)
    for name in sorted(sizes, key=sizes.__getitem__):
        room -= sizes[name]
        if room >= 0 or not (chosen or lags):
            chosen.append(name)
        reasons[name] = f"{sizes[name]} labels, too many for {len(table):,} rows unless requested"
    return [name for name in free if name in chosen], reasons


class Choice(NamedTuple):
    """The columns in use, and why each of the others is not."""

    inputs: list[str]
    targets: list[str]
    left_out: dict[str, str]


def choose_columns(
    table: pd.DataFrame,
    targets: Sequence[str] | None = None,
    inputs: Sequence[str] | None = None,
    *,
    lags: int = 0,
    labels: bool = True,
    classes: bool = False,
) -> Choice:
    """Choose the input and target columns.

    Parameters
    ----------
    table : pandas.DataFrame
        As `read_table` gives it.
    targets, inputs : list of str, optional
        Names, numbers counted from 1, ranges such as "1-5", or several joined by commas.
        The target defaults to a column named y or target, or else the last numeric one; the
        inputs, to the other numbers and labels, and a date if there are no numbers.
    lags : int
        A series is predicted from its own past, so it needs no inputs, and takes ["none"].
    labels : bool
        Whether labels are inputs by default.
    classes : bool
        Whether a last column of labels is the default target. Otherwise the user must say.

    Examples
    --------
    >>> table = pd.DataFrame({"Y": [1.0], "site": ["a"], "t": [2.0], "p": [3.0]})
    >>> choose_columns(table)[:2]
    (['t', 'p'], ['Y'])
    >>> choose_columns(table, targets=["3-4"])[:2]
    (['Y'], ['t', 'p'])
    """
    alone = bool(lags) and inputs == ["none"] and "none" not in table
    chosen_inputs = _resolve(table, None if alone else inputs, "--inputs")
    chosen_targets = _resolve(table, targets, "--target")
    unusable = _unusable(table)
    if not chosen_targets:
        free = [name for name in table.columns if name not in chosen_inputs]
        named = [name for name in ("y", "target") for name in _find(free, name)]
        usable = [name for name in free if name not in unusable]
        chosen_targets = named[:1] or [name for name in usable if _is_numeric(table[name])][-1:]
        if not named and (last := table.columns[-1]) in usable and _kind(table, last) == "label":
            if not classes:
                raise TableError(
                    f"The last column, {quoted(last)}, holds labels, so the target is not clear. "
                    f"Give --target, with a column of numbers or of two labels. {_listing(table)}"
                )
            chosen_targets = [last]
    if not chosen_targets:
        raise TableError(f"No numeric column is left to be the target. {_listing(table)}")
    free = [name for name in table.columns if name not in unusable and name not in chosen_targets]
    reasons = dict.fromkeys(table.columns, "not asked for") | table.attrs.get("set_aside", {})
    if not (chosen_inputs or alone):
        chosen_inputs, reasons = _default_inputs(table, free, lags, labels)
        reasons |= unusable
    if not (lags or chosen_inputs):
        why = "".join(f" {quoted(name)}: {reason}." for name, reason in [*reasons.items()][:10])
        raise TableError(
            f"No column is left as an input beside the target {listed(chosen_targets)}: see "
            f"--inputs.{why} {_listing(table)}"
        )
    if both := [name for name in chosen_inputs if name in chosen_targets]:
        raise TableError(f"{listed(both)} cannot be in both --inputs and --target.")
    _require_numbers(table, [name for name in chosen_inputs if _kind(table, name) == "text"])
    _require_numbers(table, [name for name in chosen_targets if _kind(table, name) != "label"])
    used = {*chosen_inputs, *chosen_targets}
    return Choice(chosen_inputs, chosen_targets, {n: reasons[n] for n in table if n not in used})


def set_aside(table: pd.DataFrame, typed: str | None, option: str) -> str | None:
    """Return the one column that an option names, and keep the defaults from choosing it."""
    if typed is None:
        return None
    name, *others = _resolve(table, [typed], option)
    if others:
        raise TableError(f"{option} takes one column, not {listed([name, *others])}.")
    table.attrs.setdefault("set_aside", {})[name] = f"given to {option}"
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


def listed(names: Sequence[str]) -> str:
    shown = ", ".join(quoted(str(name)) for name in names[:30])
    return shown + (f" and {len(names) - 30} more" if len(names) > 30 else "")


def _listing(table: pd.DataFrame) -> str:
    return f"The columns are {listed(list(table.columns))}."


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
        for mark in set(_OVERLOADS).intersection(values[abs(values) > 1e37]):
            raise TableError(
                f"Column {quoted(name)} has {mark:g}, an instrument's mark for no reading. "
                f"Give --missing={mark:g} to leave such rows out."
            )
        complete &= ~np.isnan(values)
    return complete


def match_columns(
    table: pd.DataFrame,
    input_names: Sequence[str],
    target_names: Sequence[str],
    named: bool,
    positions: Mapping[str, Any] | None,
    texts: Collection[str] = (),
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
    texts : list of str
        The inputs that are labels or dates, and so need not be numbers.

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
                f"The model needs {listed(lacking or input_names)}, which the table lacks. "
                f"{_listing(table)} Rename them, or give --header 0 to match by position."
            )
    else:
        are_text = [name in texts for name in input_names]
        matched = _match_by_position(table, are_text, len(target_names), positions)
    _require_numbers(
        table, [found for found, own in zip(matched, input_names, strict=True) if own not in texts]
    )
    return matched


def _match_by_position(
    table: pd.DataFrame, are_text: list[bool], targets: int, positions: Mapping[str, Any] | None
) -> list[str]:
    inputs, measured = len(are_text), set(_measured(table))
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
            readings = {
                names
                for names in readings
                if all(text or n in measured for n, text in zip(names, are_text, strict=True))
            }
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
