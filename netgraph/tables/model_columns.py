"""How a model's inputs and outputs relate to the columns of a file. It is saved with the model."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field as default
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from netgraph.arrays import Floats
from netgraph.fields import field
from netgraph.names import are_made_up
from netgraph.network import Network
from netgraph.tables.cells import TableError, quoted
from netgraph.tables.columns import choose_columns, complete_rows, filled, match_columns
from netgraph.tables.meanings import Meaning

MAX_LAGS = 1_000
MAX_LAGGED_NUMBERS = 250_000_000


@dataclass(frozen=True)
class Columns:
    """The columns in use. With `lags`, the network's inputs are their values in earlier rows.

    With `present` too, the inputs of the row itself follow those. `meanings` has the columns that
    are more than bare numbers. `left_out` says why others were not chosen, and is not saved.
    """

    inputs: list[str]
    targets: list[str]
    named: bool
    positions: dict[str, Any] | None
    lags: int = 0
    present: bool = False
    meanings: dict[str, Meaning] = default(default_factory=dict)
    left_out: dict[str, str] = default(default_factory=dict, compare=False)

    @classmethod
    def choose(
        cls,
        table: pd.DataFrame,
        targets: Sequence[str] | None,
        inputs: Sequence[str] | None,
        lags: int = 0,
        present: bool = False,
        labels: bool = True,
        classes: bool = False,
    ) -> Columns:
        """Choose as `choose_columns` does. With `classes`, a target may have over two labels."""
        inputs, targets, left_out = choose_columns(
            table, targets, inputs, lags=lags, labels=labels, classes=classes
        )
        if present and not (lags and inputs):
            raise ValueError(
                "--present adds a row's own inputs to its lags: give --lags and inputs"
            )
        place = {name: number for number, name in enumerate(table.columns)}
        positions = {
            "inputs": [place[name] for name in inputs],
            "targets": [place[name] for name in targets],
            "width": len(place),
        }
        used = table[inputs + targets]
        if texts := [*used.select_dtypes(exclude="number")]:
            used = used.copy()
            used[texts] = used[texts].apply(filled, missing=table.attrs.get("missing", ()))
            used = used if lags else used.dropna()  # No fitted row, no known label.
        meanings = {name: each for name in used if (each := Meaning.learned(used, name)).saved()}
        for name in {*targets} & {*texts}:
            if (count := len(meanings[name].labels)) != 2 and not classes:
                raise TableError(
                    f"The target {quoted(name)} has {count} label(s), but a fit predicts a number, "
                    "or one of two labels. Choose another --target."
                )
        named = table.attrs["named"]
        return cls(inputs, targets, named, positions, lags, present, meanings, left_out)

    @classmethod
    def of(cls, net: Network, table: pd.DataFrame) -> Columns:
        """Return what was saved with a network, or else go by the names of its terminals."""
        if "columns" not in net.metadata:
            inputs, targets = ([end.name for end in ends] for ends in (net.inputs, net.outputs))
            made_up = are_made_up(inputs)
            return cls(inputs, targets, not made_up or {*inputs} <= {*table.columns}, None)
        return cls.saved_in(net)

    @classmethod
    def saved_in(cls, net: Network) -> Columns:
        saved = field(net.metadata, "columns", dict)
        kinds = {"inputs": list, "targets": list, "named": bool, "lags": int}
        values = {key: field(saved, key, kind) for key, kind in kinds.items()}
        values["present"] = field(saved, "present", bool, False)
        meanings = field(saved, "meanings", dict, {})
        values["meanings"] = {name: Meaning.restored(each) for name, each in meanings.items()}
        columns = cls(positions=field(saved, "positions", dict | None), **values)
        if not columns._fits(net):
            raise ValueError("the columns saved with the model do not fit its inputs and outputs")
        return columns

    @classmethod
    def texts_of(cls, net: Network) -> list[str]:
        """Name the columns that a model takes as labels or dates, however new cells look."""
        meanings = cls.saved_in(net).meanings if "columns" in net.metadata else {}
        return [name for name, meaning in meanings.items() if meaning.is_text]

    def saved(self) -> dict[str, Any]:
        keys = "inputs", "targets", "named", "positions", "lags"
        meanings = {name: meaning.saved() for name, meaning in self.meanings.items()}
        newer = {"present": self.present, "meanings": meanings}
        return {key: getattr(self, key) for key in keys} | {k: v for k, v in newer.items() if v}

    def record_in(self, net: Network) -> None:
        net.metadata["columns"] = self.saved()

    def meaning(self, name: str) -> Meaning:
        return self.meanings.get(name) or Meaning()

    @cached_property
    def row_inputs(self) -> list[tuple[str, str]]:
        """The name of each number that a row's inputs become, and what it is."""
        return [pair for name in self.inputs for pair in self.meaning(name).inputs(name).items()]

    @property
    def legend(self) -> list[tuple[str, str]]:
        """The name of each of the network's inputs and then outputs, and what it is."""
        inputs, targets = self.row_inputs, [(n, str(self.meaning(n))) for n in self.targets]
        if not self.lags:
            return inputs + targets
        steps = range(1, self.lags + 1)
        past = [(f"{name}[t-{step}]", what) for name, what in targets + inputs for step in steps]
        return past + [(f"{name}[t]", what) for name, what in inputs if self.present] + targets

    @property
    def feature_names(self) -> list[str]:
        """The names of the network's inputs."""
        return [name for name, _ in self.legend[: -len(self.targets) or None]]

    def facts(self) -> list[tuple[str, str]]:
        """Say how the columns became numbers, and why the others were left out."""
        read = [
            f"{name} is one indicator for each of {', '.join(map(repr, meaning.labels))}"
            if meaning.labels and name in self.inputs
            else f"{name} is {meaning}"
            + {None: "", True: " (day first)", False: " (month first)"}[meaning.day_first]
            for name, meaning in self.meanings.items()
        ]
        alike: dict[str, list[str]] = {}
        for name, reason in self.left_out.items():
            alike.setdefault(reason, []).append(name)
        unused = (f"{', '.join(names)} ({reason})" for reason, names in alike.items())
        facts = ("Columns", "; ".join(read)), ("Unused", "; ".join(unused))
        return [(label, text) for label, text in facts if text]

    def require_units(self, table: pd.DataFrame, found: Sequence[str], own: Sequence[str]) -> None:
        """Refuse a table whose columns `found` are in other units than the model's `own`."""
        for name, known in zip(found, own, strict=True):
            if known in self.meanings:
                self.meanings[known].require_unit(name, table.attrs.get("units", {}).get(name, ""))

    def find(self, table: pd.DataFrame, with_targets: bool) -> list[str]:
        """Return the table's names for the targets, if they are wanted, and then for the inputs."""
        texts = [name for name, meaning in self.meanings.items() if meaning.is_text]
        if not with_targets:
            return match_columns(
                table, self.inputs, self.targets, self.named, self.positions, texts
            )
        count = len(self.inputs)
        places = self.positions or {
            "inputs": [*range(count)],
            "targets": [*range(count, count + len(self.targets))],
            "width": count + len(self.targets),
        }
        both = sorted(
            zip(places["targets"] + places["inputs"], self.targets + self.inputs, strict=True)
        )
        wanted = {"inputs": [place for place, _ in both], "targets": [], "width": places["width"]}
        names = [name for _, name in both]
        found = dict(
            zip(names, match_columns(table, names, [], self.named, wanted, texts), strict=True)
        )
        return [found[name] for name in self.targets + self.inputs]

    def features(self, table: pd.DataFrame) -> Floats:
        """Return the network's inputs for every row, with NaN where one is missing."""
        own = self.targets + self.inputs if self.lags else self.inputs
        values = self._numbers(table, self.find(table, with_targets=bool(self.lags)), own)
        if not self.lags:
            return values
        past = lagged(values, self.lags, table.attrs.get("gaps", ()))
        return np.hstack([past, values[:, len(self.targets) :]]) if self.present else past

    def measured(self, table: pd.DataFrame) -> Floats:
        """Return the targets of every row, with NaN where one is missing."""
        found = self.find(table, with_targets=True)[: len(self.targets)]
        return self._numbers(table, found, self.targets)

    def missing_lags(self, table: pd.DataFrame) -> NDArray[np.bool_]:
        """Mark each lag of a target that reaches a row of the table, but finds no number there."""
        missing = np.isnan(self.measured(table)).astype(float)
        return np.asarray(lagged(missing, self.lags, table.attrs.get("gaps", ())) == 1)

    def examples(self, table: pd.DataFrame) -> tuple[Floats, Floats]:
        """Return the inputs and the targets of the rows that lack neither."""
        values = self._numbers(table, self.find(table, True), self.targets + self.inputs)
        Y, X = np.hsplit(values, [len(self.targets)])
        if self.lags:
            X = self.features(table)
        complete = ~(np.isnan(X).any(axis=1) | np.isnan(Y).any(axis=1))
        if not complete.any():
            needs = f", and {self.lags} such rows before it for the lags" if self.lags else ""
            raise TableError(f"No row has a number in every column in use{needs}.")
        return X[complete], Y[complete]

    def encoded(self, name: str, column: pd.Series, attrs: dict[Any, Any]) -> Floats:
        """Return the numbers of the model's column `name`, for cells of a table with `attrs`."""
        meaning, unit = self.meaning(name), attrs.get("units", {}).get(column.name, "")
        numbers = meaning.numbers(column, unit, attrs.get("missing", ()))
        return numbers[:, None] if name in self.targets else meaning.spread(numbers)

    def _numbers(self, table: pd.DataFrame, found: list[str], own: list[str]) -> Floats:
        self.require_units(table, found, own)
        pairs = [*zip(found, own, strict=True)]
        plain = [name for name, known in pairs if not self.meaning(known).is_text]
        complete_rows(table, plain)  # Refuses text and infinity.
        if plain == found:
            return np.asarray(table[found], dtype=float)
        return np.hstack([self.encoded(known, table[name], table.attrs) for name, known in pairs])

    def _fits(self, net: Network) -> bool:
        names, places = self.inputs + self.targets, self.positions
        if places is not None:
            width = field(places, "width", int)
            used = field(places, "inputs", list) + field(places, "targets", list)
            if width > 10**6 or not all(isinstance(p, int) and 0 <= p < width for p in used):
                return False
            if (len(places["inputs"]), len(used)) != (len(self.inputs), len(names)):
                return False
        return (
            all(isinstance(name, str) for name in names)
            and 0 <= self.lags <= MAX_LAGS
            and (len(self.feature_names), len(self.targets)) == (len(net.inputs), len(net.outputs))
        )


def lagged(values: Floats, lags: int, gaps: Sequence[int] = ()) -> Floats:
    """Give each row the earlier values of each column, latest first; NaN before the first row.

    The rows in `gaps` follow a step with no data, so no lag reaches past them either.

    Examples
    --------
    >>> lagged(np.array([[1.0], [2.0], [3.0]]), 2)
    array([[nan, nan],
           [ 1., nan],
           [ 2.,  1.]])
    """
    if values.size * lags > MAX_LAGGED_NUMBERS:
        raise ValueError(
            f"{lags} lags of {values.size:,} numbers are past the limit of "
            f"{MAX_LAGGED_NUMBERS:,} in all; use fewer lags, or netgraph stream"
        )
    past = np.full((*values.shape, lags), np.nan)
    for step in range(1, lags + 1):
        past[step:, :, step - 1] = values[:-step]
        for row in gaps:
            past[row : row + step, :, step - 1] = np.nan
    return past.reshape(len(values), -1)
