"""The one door by which users' rows enter: names, masks, strides and classes are settled here."""

from collections import deque
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats: TypeAlias = NDArray[np.float64]
Numbers: TypeAlias = NDArray[Any]
"""Real numbers of any type. A long table is converted to float64 a slab at a time."""
Ends: TypeAlias = Sequence[Any] | int
"""The columns wanted: a network's inputs or outputs, their names, or just how many there are."""

_FLOAT64 = np.dtype(float)
_LISTS = (list, tuple, deque)
_PLAIN = {float, int, list, tuple, np.float64, np.ndarray}  # The usual items, passed at once.


class RowError(ValueError):
    """A refusal of one row, in parts, so that it can be said again of a step in a sequence."""

    def __init__(self, message: str, row: int = 0, subject: str = "", complaint: str = "") -> None:
        super().__init__(message)
        self.row, self.subject, self.complaint = row, subject, complaint


def as_row(data: ArrayLike, ends: Ends, label: str, maskable: bool = False) -> Floats:
    """Return one finite number for each of `ends`, as a kernel can take them."""
    row, width = _numbers(data, ends, label, maskable), count(ends)
    row = row if row.ndim else row[None]
    if row.shape != (width,):
        raise ValueError(f"{label} must hold {width} number(s), but has shape {row.shape}")
    require_finite(row, label)
    return row.astype(float)


def as_rows(data: ArrayLike, ends: Ends, label: str, maskable: bool = False) -> Numbers:
    """Return a table with a column for each of `ends`. A flat list is one column, or one row.

    `label` names the data in errors. See `as_examples`.

    Examples
    --------
    >>> as_rows([{"b": 2, "a": 1}], ["a", "b"], "X")
    array([[1, 2]])
    """
    if _is_ready(data, (count(ends),)):
        return data  # type: ignore[return-value]
    if holds_sequences(data):
        raise ValueError(
            f"{label} must have shape (rows, {count(ends)}), but holds many sequences; they are "
            "taken, in both X and Y, only by ng.fit and a network's own methods"
        )
    rows, width = _numbers(data, ends, label, maskable), count(ends)
    if rows.ndim == 1 and width and (width == 1 or len(rows) in (0, width)):
        return rows.reshape(-1, width)
    if rows.ndim != 2 or rows.shape[1] != width:
        raise ValueError(f"{label} must have shape (rows, {width}), not {rows.shape}")
    return rows


def as_example(
    x: ArrayLike, y: ArrayLike, inputs: Ends, outputs: Ends
) -> tuple[Floats, Floats | None]:
    """Return one row of inputs, and its targets, or None if they are masked. See `as_examples`.

    Examples
    --------
    >>> as_example({"b": 2, "a": 1}, np.ma.masked, ["a", "b"], ["y"])
    (array([1., 2.]), None)
    """
    x, y = as_row(x, inputs, "x"), as_row(y, outputs, "y", maskable=True)
    return x, y if type(y) is np.ndarray or has_targets(y[None])[0] else None


def as_examples(
    X: ArrayLike,
    Y: ArrayLike,
    inputs: Ends,
    outputs: Ends,
    *,
    classes: bool = False,
    whole_rows: bool = False,
) -> tuple[Numbers, Numbers]:
    """Return a table of inputs and a table of targets, as every call that takes rows reads them.

    Data that has all the names is matched by them. A masked target is no target, and the result
    is a masked array only if it has one. A masked input is refused.

    Parameters
    ----------
    X, Y : array, DataFrame, Series, dict or namedtuple, or a list of rows
    inputs, outputs : list of elements or of names, or int
    classes : bool
        The targets are probabilities, or else one class to a row, by its number or its name.
    whole_rows : bool
        Leave out the rows that have no target, and refuse one that lacks only some.

    Examples
    --------
    >>> as_examples({"b": [2], "a": [1]}, ["dog"], ["a", "b"], ["cat", "dog"], classes=True)
    (array([[1, 2]]), array([[0., 1.]]))
    """
    X = as_rows(X, inputs, "X")
    Y = _probabilities(Y, outputs, len(X)) if classes else as_rows(Y, outputs, "Y", maskable=True)
    if len(X) != len(Y):
        raise ValueError(f"X has {len(X)} rows, but Y has {len(Y)}")
    if whole_rows and type(Y) is not np.ndarray:
        kept = has_targets(Y)
        return X[kept], np.asarray(Y)[kept]
    return X, Y


def as_sigma(sigma: ArrayLike, Y: Numbers, outputs: Ends) -> Floats:
    """Return the uncertainty of each target in Y, given one for all, or for each output or row.

    Examples
    --------
    >>> as_sigma([1, 2, 4], np.zeros((3, 2)), 2).T
    array([[1., 2., 4.],
           [1., 2., 4.]])
    """
    given = _numbers(sigma, outputs, "sigma", maskable=True)
    given, (rows, width) = np.ma.filled(given.astype(float), np.nan), Y.shape
    if given.shape == (rows,) == (width,) and rows > 1 and not column_names(sigma):
        raise ValueError(f"sigma could be by row or by output; give it the shape {Y.shape}")
    try:
        table = np.broadcast_to(
            given[:, None] if given.shape == (rows,) != (width,) else given, Y.shape
        )
    except ValueError:
        raise ValueError(
            f"sigma must be one number, or one for each row, output or target of Y, whose shape is "
            f"{Y.shape}; it has the shape {given.shape}"
        ) from None
    table = np.where(np.ma.getmaskarray(Y), 1.0, table)
    if not (is_valid := np.isfinite(table) & (table > 0)).all():
        place = np.unravel_index(is_valid.argmin(), Y.shape)
        raise _refusal("sigma", place, f"is {table[place]}; it must be a positive number")
    return table


def column_names(data: object) -> list[str]:
    """Return the names of the columns of a table or a row, or none unless all are strings.

    Examples
    --------
    >>> column_names([{"b": 2, "a": 1}]), column_names([[2, 1]])
    (['b', 'a'], [])
    """
    keys = _keys(data)
    if keys is None and isinstance(data, _LISTS) and data:
        keys = _keys(data[0])
    return [*keys] if keys is not None and all(isinstance(key, str) for key in keys) else []


def depth(data: Any) -> int:
    """Count the axes of an array, or of nested lists and names, going by their first items."""
    if isinstance(data, np.ndarray | np.void):
        nested = data.dtype.kind == "O" and data.ndim == 1 and data.size
        return data.ndim + (depth(data[0]) if nested else bool(data.dtype.names))
    for levels in range(4):  # No more are of use, and a list may hold itself.
        if not isinstance(data, (*_LISTS, Mapping)):
            return levels + (
                depth(data) if isinstance(data, np.ndarray | np.void) else getattr(data, "ndim", 0)
            )
        data = next(iter(data.values() if isinstance(data, Mapping) else data), None)
    return 4


def holds_sequences(data: Any) -> bool:
    """Tell whether `data` is a 3-D array, or a list of tables."""
    if type(data) is np.ndarray and data.dtype.kind == "f":  # The usual case, at once.
        return data.ndim == 3
    return depth(data) == 3 and (isinstance(data, np.ndarray) or _keys(data) is None)


def has_targets(Y: Numbers) -> NDArray[np.bool_]:
    """Mark the rows that have targets, for a method that cannot use part of a row."""
    hidden = np.ma.getmaskarray(Y)
    some, every = hidden.any(axis=1), hidden.all(axis=1)
    if (some & ~every).any():
        row = int((some & ~every).argmax())
        complaint = (
            "has some targets masked, and this method needs all of a row's targets or none; mask "
            "the whole row, or use ng.fit with the squared loss"
        )
        raise RowError(f"row {row} {complaint}", row, "Y", complaint)
    return np.asarray(~some)


def require_finite(array: Numbers, label: str) -> None:
    finite = np.isfinite(np.asarray(array))  # The door has put zeros under any mask.
    if np.count_nonzero(finite) < finite.size:  # Quicker than all() on a short row.
        place = np.unravel_index(finite.argmin(), array.shape)
        raise _refusal(label, place, f"is {array[place]}; NaN and infinity are not allowed")


def _is_ready(data: Any, row: tuple[int]) -> bool:
    """Tell the usual case, a plain table of float64, which needs no closer look."""
    is_plain = type(data) is np.ndarray and data.dtype is _FLOAT64
    return is_plain and data.shape[1:] == row and data.flags.aligned


def _numbers(data: Any, ends: Ends, label: str, maskable: bool) -> Numbers:
    """Return an array of real numbers in the order of `ends`, with no copy if `data` is one."""
    array = (
        data if type(data) is np.ndarray and not data.dtype.names else as_array(data, ends, label)
    )
    if type(array) is not np.ndarray:
        hidden = np.ma.getmaskarray(array)
        if hidden.any() and not maskable:
            place = np.unravel_index(hidden.argmax(), hidden.shape)
            raise _refusal(label, place, "is masked, and only a target may be")
        array = _numbers(np.asarray(np.ma.filled(array, 0)), ends, label, maskable)
        return np.ma.array(array, mask=hidden) if hidden.any() else array
    if array.dtype.kind == "O":
        array = _converted(lambda objects: objects.astype(float), array, label)
    if array.dtype.kind not in "fiub":
        raise ValueError(f"{label} must hold real numbers, not {array.dtype}")
    return array if array.flags.aligned else array.copy()


def as_array(data: Any, ends: Ends, label: str) -> Numbers:
    """Return a plain array, or a masked one if there are masks anywhere in `data`."""
    keys = _matching_keys(data, ends, label)
    if keys is not None and hasattr(data, "iloc") and data.ndim == 2:  # Copy it only once.
        data = data if keys == [*data.columns] else data[keys]
    elif keys is not None:
        parts = [getattr(data, key) if hasattr(data, "_fields") else data[key] for key in keys]
        return _stacked([as_array(p, 0, label) if type(p) in _LISTS else p for p in parts], label).T
    elif isinstance(data, _LISTS) and not _is_plain(data):  # Each row has its own names or mask.
        return _stacked([as_array(row, ends, label) for row in data], label)
    return data if _has_mask(data) else _converted(np.asarray, data, label)


def _stacked(parts: list[Any], label: str) -> Numbers:
    """Join the parts and keep their masks, which np.asarray drops without a word."""
    return _converted(np.ma.stack if any(map(_has_mask, parts)) else np.asarray, parts, label)


def _converted(convert: Callable[[Any], Numbers], data: Any, label: str) -> Numbers:
    try:
        return convert(data)
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"{label} must be an array of numbers: {error}") from None


def _has_mask(data: Any) -> bool:
    return isinstance(data, np.ndarray) and hasattr(data, "filled")


def _is_plain(items: Sequence[Any]) -> bool:
    """Tell, from their types alone, that no item has names or a mask."""
    kinds = set(map(type, items))
    if list in kinds or tuple in kinds:
        kinds |= {type(item) for row in items if type(row) in (list, tuple) for item in row}
    return not any(
        issubclass(kind, np.void) or any(hasattr(kind, a) for a in ("keys", "_fields", "filled"))
        for kind in kinds - _PLAIN
    )


def _keys(data: Any) -> Any:
    """Return the names that `data` gives to its parts, or None."""
    if isinstance(data, np.ndarray | np.void):
        return data.dtype.names
    if hasattr(data, "keys") and not isinstance(data, tuple):
        return data.keys()
    return getattr(data, "_fields", None) or getattr(data, "columns", None)


def _matching_keys(data: Any, ends: Ends, label: str) -> list[Any] | None:
    """Return the keys of `data` in the order of `ends`, or None if NumPy can read it as it is."""
    if (keys := _keys(data)) is None:
        return None
    if names := _names(ends):
        if all(name in keys for name in names):
            return names
        if isinstance(data, Mapping) or (len(keys) == len(names) and _is_misplaced(keys, names)):
            lacking = next(name for name in names if name not in keys)
            raise ValueError(
                f"{label} has no {lacking!r}; give it the names {names}, or pass an array in that "
                "order"
            )
    return [*keys] if isinstance(data, np.ndarray | np.void | tuple) else None


def _is_misplaced(keys: Any, names: list[str]) -> bool:
    """Tell whether a name stands where another is wanted, so that position would swap columns."""
    given, wanted = [*map(_folded, keys)], [*map(_folded, names)]
    # x0, x1 and x1, x2 only count the same places, from 0 and from 1.
    counted = [f"{wanted[0][:-1]}{place}" for place in range(len(wanted) + 1)]
    if given == counted[:-1] and wanted == counted[1:]:
        return False
    return any(key != name and key in wanted for key, name in zip(given, wanted, strict=True))


def _probabilities(Y: Any, outputs: Ends, rows: int) -> Numbers:
    width, given = count(outputs), as_array(Y, outputs, "Y")
    if width > 1 and given.shape in ((rows,), (rows, 1)):
        classes = given.reshape(rows, 1)
        hidden, classes = np.ma.getmaskarray(classes), np.asarray(classes)
        is_named = rows and isinstance(classes[hidden.argmin(), 0], str)
        if not is_named:
            _refuse_indicator(Y, _names(outputs))
        labels = np.array(_names(outputs) if is_named else range(width))
        chosen = labels[:, None] == classes.T  # By class, since NumPy is slow along short rows.
        if not (is_valid := chosen.any(axis=0) | hidden[:, 0]).all():
            row = is_valid.argmin()
            rule = f"class numbers must be whole, from 0 to {width - 1}, or be the outputs' names"
            raise _refusal("Y", (row, 0), f"is {classes[row, 0]}; {rule}")
        given = np.ascontiguousarray(chosen.T, float)
        if not hidden.any():
            return given
        given = np.ma.array(given, mask=hidden.repeat(width, axis=1))
    table = as_rows(given, width, "Y", maskable=True)
    known = np.asarray(table)
    is_wrong = ((known < 0) | (known > 1)).any(1) | (width > 1) & (abs(known.sum(1) - 1) > 1e-3)
    if (is_wrong := is_wrong if type(table) is np.ndarray else is_wrong & has_targets(table)).any():
        row = int(is_wrong.argmax())
        complaint = (
            "is refused: cross-entropy needs targets from 0 to 1; with several outputs, each row "
            "sums to 1"
        )
        raise RowError(f"Y[{row}] {complaint}", row, "Y", complaint)
    return table


def _refuse_indicator(column: Any, classes: list[str]) -> None:
    """Under the name of a class, 1 means that class. As a class number, it means the second."""
    keys = column_names(column)  # Those of a long Series name rows.
    for label in (getattr(column, "name", None), *(keys if len(keys) <= len(classes) else ())):
        if isinstance(label, str) and _folded(label) in map(_folded, classes):
            raise ValueError(
                f"Y is one column named {label!r}, like an output, so a 1 could mean {label!r} or "
                f"class number 1, {classes[1]!r}; give a column for each of {classes}, or each "
                "row's class by name, or class numbers under another name"
            )


def _folded(name: object) -> str:
    return str(name).strip().casefold()


def count(ends: Ends) -> int:
    return ends if isinstance(ends, int) else len(ends)


def _names(ends: Ends) -> list[str]:
    return [] if isinstance(ends, int) else [str(getattr(end, "name", end)) for end in ends]


def _refusal(label: str, place: tuple[Any, ...], complaint: str) -> ValueError:
    message = (
        f"{label}[{', '.join(map(str, place))}] {complaint}" if place else f"{label} {complaint}"
    )
    if len(place) != 2:
        return ValueError(message)
    return RowError(message, int(place[0]), f"column {place[1]} of {label}", complaint)
