"""Checks of the arrays that users pass in."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats: TypeAlias = NDArray[np.float64]
Ends: TypeAlias = Sequence[Any] | int
"""A network's inputs or outputs, or just how many numbers are wanted."""


def by_name(data: Any, ends: Ends) -> Any:
    """Put a DataFrame, Series or dict in the order of `ends`, if it has all of their names."""
    if hasattr(data, "keys") and not isinstance(ends, int) and ends:
        names = [end.name for end in ends]
        if all(name in data for name in names):
            return np.transpose([data[n] for n in names]) if isinstance(data, dict) else data[names]
    return data


def as_numbers(data: ArrayLike, label: str) -> NDArray[Any]:
    """Return an array of real numbers, with no copy if `data` is one already."""
    try:
        array = np.asarray(data)
        if array.dtype.kind == "O":
            array = array.astype(float)
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"{label} must be an array of numbers: {error}") from None
    if array.dtype.kind not in "fiub":
        raise ValueError(f"{label} must hold real numbers, not {array.dtype}")
    return array


def as_row(data: ArrayLike, ends: Ends, label: str) -> Floats:
    """Return one finite number for each of `ends`."""
    row, width = as_numbers(by_name(data, ends), label), _count(ends)
    row = row if row.ndim else row[None]
    if row.shape != (width,):
        raise ValueError(f"{label} must hold {width} number(s), but has shape {row.shape}")
    require_finite(row, label)
    return row.astype(float, copy=False)


def as_rows(data: ArrayLike, ends: Ends, label: str) -> NDArray[Any]:
    """Return a table with a column for each of `ends`. A flat list is one column, or one row."""
    rows, width = as_numbers(by_name(data, ends), label), _count(ends)
    if rows.ndim == 1 and width and (width == 1 or len(rows) in (0, width)):
        return rows.reshape(-1, width)
    if rows.ndim != 2 or rows.shape[1] != width:
        raise ValueError(f"{label} must have shape (rows, {width}), not {rows.shape}")
    return rows


def as_examples(
    X: ArrayLike, Y: ArrayLike, inputs: Ends, outputs: Ends
) -> tuple[NDArray[Any], NDArray[Any]]:
    """Return a table of inputs and a table of targets, with the same number of rows."""
    X, Y = as_rows(X, inputs, "X"), as_rows(Y, outputs, "Y")
    if len(X) != len(Y):
        raise ValueError(f"X has {len(X)} rows, but Y has {len(Y)}")
    return X, Y


def _count(ends: Ends) -> int:
    return ends if isinstance(ends, int) else len(ends)


def require_finite(array: NDArray[Any], label: str) -> None:
    finite = np.isfinite(array)
    if np.count_nonzero(finite) < finite.size:  # Quicker than all() on a short row.
        place = np.unravel_index(finite.argmin(), array.shape)
        index = ", ".join(map(str, place))
        raise ValueError(f"{label}[{index}] is {array[place]}; NaN and infinity are not allowed")
