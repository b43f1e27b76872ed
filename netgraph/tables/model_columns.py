"""How a model's inputs and outputs relate to the columns of a file. It is saved with the model."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from netgraph.arrays import Floats
from netgraph.fields import field
from netgraph.names import are_made_up
from netgraph.network import Network
from netgraph.tables.columns import choose_columns, complete_rows, match_columns
from netgraph.tables.reader import TableError

MAX_LAGS = 1_000
MAX_LAGGED_NUMBERS = 250_000_000


@dataclass(frozen=True)
class Columns:
    """The columns in use. With `lags`, the network's inputs are their values in earlier rows.

    With `present` too, the inputs of the row itself follow those.
    """

    inputs: list[str]
    targets: list[str]
    named: bool
    positions: dict[str, Any] | None
    lags: int = 0
    present: bool = False

    @classmethod
    def choose(
        cls,
        table: pd.DataFrame,
        targets: Sequence[str] | None,
        inputs: Sequence[str] | None,
        lags: int = 0,
        present: bool = False,
    ) -> Columns:
        alone = bool(lags) and inputs == ["none"] and "none" not in table
        inputs, targets = choose_columns(
            table, targets, None if alone else inputs, inputs_needed=not lags
        )
        inputs = [] if alone else inputs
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
        return cls(inputs, targets, table.attrs["named"], positions, lags, present)

    @classmethod
    def of(cls, net: Network, table: pd.DataFrame) -> Columns:
        """Return what was saved with a network, or else go by the names of its terminals."""
        if "columns" not in net.metadata:
            inputs, targets = ([end.name for end in ends] for ends in (net.inputs, net.outputs))
            made_up = are_made_up(inputs)
            return cls(inputs, targets, not made_up or {*inputs} <= {*table.columns}, None)
        saved = field(net.metadata, "columns", dict)
        kinds = {"inputs": list, "targets": list, "named": bool, "lags": int}
        values = {key: field(saved, key, kind) for key, kind in kinds.items()}
        values["present"] = field(saved, "present", bool, False)
        columns = cls(positions=field(saved, "positions", dict | None), **values)
        if not columns._fits(net):
            raise ValueError("the columns saved with the model do not fit its inputs and outputs")
        return columns

    def record_in(self, net: Network) -> None:
        net.metadata["columns"] = saved = asdict(self)
        if not self.present:
            del saved["present"]

    @property
    def feature_names(self) -> list[str]:
        """The names of the network's inputs."""
        if not self.lags:
            return self.inputs
        steps = range(1, self.lags + 1)
        past = [f"{name}[t-{step}]" for name in self.targets + self.inputs for step in steps]
        return past + [f"{name}[t]" for name in self.inputs if self.present]

    def find(self, table: pd.DataFrame, with_targets: bool) -> list[str]:
        """Return the table's names for the targets, if they are wanted, and then for the inputs."""
        if not with_targets:
            return match_columns(table, self.inputs, self.targets, self.named, self.positions)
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
        found = dict(zip(names, match_columns(table, names, [], self.named, wanted), strict=True))
        return [found[name] for name in self.targets + self.inputs]

    def features(self, table: pd.DataFrame) -> Floats:
        """Return the network's inputs for every row, with NaN where one is missing."""
        values = _numbers(table, self.find(table, with_targets=bool(self.lags)))
        if not self.lags:
            return values
        past = lagged(values, self.lags, table.attrs.get("gaps", ()))
        return np.hstack([past, values[:, len(self.targets) :]]) if self.present else past

    def measured(self, table: pd.DataFrame) -> Floats:
        """Return the targets of every row, with NaN where one is missing."""
        return _numbers(table, self.find(table, with_targets=True)[: len(self.targets)])

    def missing_lags(self, table: pd.DataFrame) -> NDArray[np.bool_]:
        """Mark each lag of a target that reaches a row of the table, but finds no number there."""
        missing = np.isnan(self.measured(table)).astype(float)
        return np.asarray(lagged(missing, self.lags, table.attrs.get("gaps", ())) == 1)

    def examples(self, table: pd.DataFrame) -> tuple[Floats, Floats]:
        """Return the inputs and the targets of the rows that lack neither."""
        values = _numbers(table, self.find(table, with_targets=True))
        Y, X = np.hsplit(values, [len(self.targets)])
        if self.lags:
            X = self.features(table)
        complete = ~(np.isnan(X).any(axis=1) | np.isnan(Y).any(axis=1))
        if not complete.any():
            needs = f", and {self.lags} such rows before it for the lags" if self.lags else ""
            raise TableError(f"No row has a number in every column in use{needs}.")
        return X[complete], Y[complete]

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


def _numbers(table: pd.DataFrame, names: list[str]) -> Floats:
    complete_rows(table, names)  # Refuses text and infinity.
    return np.asarray(table[names], dtype=float)
