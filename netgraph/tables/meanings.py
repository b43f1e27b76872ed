"""What a model knows of one column, so that new cells become numbers as the fitted ones did."""

from __future__ import annotations

import unicodedata
from collections.abc import Collection
from dataclasses import asdict, dataclass, field as default
from datetime import date
from typing import Any

import numpy as np
import pandas as pd

from netgraph.arrays import Floats
from netgraph.fields import field
from netgraph.tables.cells import TableError, quoted
from netgraph.tables.columns import filled, listed
from netgraph.tables.dates import is_day_first, timestamps
from netgraph.tables.values import floats, unit_of


@dataclass(frozen=True)
class Meaning:
    """A column of numbers in a `unit`, of `labels`, or of dates as days since an `origin`."""

    unit: str = ""
    labels: list[str] = default(default_factory=list)
    origin: str = ""
    day_first: bool | None = None

    @classmethod
    def learned(cls, table: pd.DataFrame, name: str) -> Meaning:
        kind = table.attrs.get("kinds", {}).get(name)
        if kind not in ("label", "date"):
            return cls(table.attrs.get("units", {}).get(name, ""))
        cells = filled(table[name], table.attrs.get("missing", ())).dropna()
        if cells.empty:
            raise TableError(f"Column {quoted(name)} is empty in every row that could be used.")
        if kind == "label":
            return cls(labels=sorted(cells.unique(), key=lambda label: (label.casefold(), label)))
        return cls(origin=str(timestamps(cells).min().date()), day_first=is_day_first(cells))

    @classmethod
    def restored(cls, saved: Any) -> Meaning:
        labels, origin = field(saved, "labels", list, []), field(saved, "origin", str, "")
        if not all(isinstance(label, str) for label in labels) or len({*labels}) < len(labels):
            raise ValueError("the labels saved with the model are damaged")
        origin = origin and str(date.fromisoformat(origin))
        day_first = field(saved, "day_first", bool, None)
        return cls(field(saved, "unit", str, ""), labels, origin, day_first)

    def saved(self) -> dict[str, Any]:
        return {key: value for key, value in asdict(self).items() if value or value is False}

    @property
    def is_text(self) -> bool:
        return bool(self.labels or self.origin)

    def __str__(self) -> str:
        """Say what the column's number is, on one line of printable text."""
        if self.labels:
            return ", ".join(f"{k} for {label!r}" for k, label in enumerate(self.labels))
        if self.origin:
            return f"the days since {self.origin} 00:00"
        return self.unit and f"in {repr(self.unit)[1:-1]}"

    def inputs(self, name: str) -> dict[str, str]:
        """Name the inputs that the column becomes, and say what each is."""
        indicators = {
            f"{name}={label}": f"1 if {name!r} is {label!r}, else 0" for label in self.labels
        }
        return indicators or {name: str(self)}

    def require_unit(self, name: str, unit: str) -> None:
        """Refuse another unit. Bare numbers, then or now, say nothing against it."""
        if (
            self.unit
            and unit
            and len({unicodedata.normalize("NFKC", u) for u in (self.unit, unit)}) > 1
        ):
            raise TableError(
                f"Column {quoted(name)} is in {unit}, but the model was fitted in {self.unit}. "
                f"Convert it to {self.unit}."
            )

    def numbers(self, column: pd.Series, unit: str = "", missing: Collection[str] = ()) -> Floats:
        """Give each cell's number, days or place among the labels, with NaN where it is missing."""
        if not self.is_text:
            return np.asarray(column, float)
        column = filled(column, missing)
        if self.origin:
            since = timestamps(column, self.day_first) - pd.Timestamp(self.origin)
            return np.asarray(since / pd.Timedelta(days=1), float)
        places: dict[Any, int] = {label: k for k, label in enumerate(self.labels)}
        if column.dtype.kind == "f":  # A few rows may hold only labels such as 2 or "10 mg".
            places = {
                floats([label], unit, mark)[0]: k
                for label, k in places.items()
                for mark in ",."
                if unit_of(label, mark, any_word=True) == unit
            }
        codes = column.map(places).astype(float)
        for cell in column[codes.isna()].dropna()[:1]:
            raise TableError(
                f"Column {quoted(str(column.name))} has the label {quoted(str(cell))}, which the "
                f"model does not know. It knows {listed(self.labels)}."
            )
        return np.asarray(codes)

    def spread(self, numbers: Floats) -> Floats:
        """Turn the column's numbers into its inputs: for labels, one indicator to each."""
        column = numbers[:, None]
        if not self.labels:
            return column
        return np.where(np.isnan(column), np.nan, column == np.arange(len(self.labels)))
