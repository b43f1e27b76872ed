"""The rows that a network learns from: generated, placed by hand, or read from a file."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from netgraph.arrays import Floats, as_rows, require_finite
from netgraph.fields import field
from netgraph.graph.wiring import Graph
from netgraph.visual.lesson.problem import MAX_ROWS

if TYPE_CHECKING:
    import pandas as pd

    from netgraph.tables.model_columns import Columns

STEPS = 4  # For a network with delays, this many rows make one sequence.
_ROWS = 160
_EVERY = 4  # One row in so many, or one sequence, is kept unseen.


def _echo(X: Floats) -> Floats:
    fading = np.triu(0.6 ** abs(np.subtract.outer(range(STEPS), range(STEPS))))
    return (X.reshape(-1, STEPS) @ fading).ravel() / 4


def _turn(X: Floats) -> Floats:
    return np.arctan2(X[:, 1], X[:, 0]) / (2 * np.pi) % 1


GENERATED: dict[str, tuple[str, int, int, Callable[[Floats], Any] | None]] = {
    "step": ("A soft step", 1, 0, lambda X: np.tanh(2 * X[:, 0] - 1)),
    "wave": ("A wave", 1, 0, lambda X: np.sin(2 * X[:, 0])),
    "peak": ("A peak", 1, 0, lambda X: np.exp(-2 * (X[:, 0] - 0.5) ** 2) + X[:, 0] / 5),
    "saddle": ("A saddle", 2, 0, lambda X: X[:, 0] * X[:, 1] / 3),
    "echo": ("A fading echo, for delays", 1, 0, _echo),
    "halves": ("Two halves", 2, 2, lambda X: X[:, 0] + X[:, 1] / 2 > 0.3),
    "xor": ("XOR", 2, 2, lambda X: X[:, 0] * X[:, 1] < 0),
    "circle": ("A circle", 2, 2, lambda X: np.hypot(*X.T) < 1.4),
    "spiral": ("A spiral", 2, 2, lambda X: (_turn(X) - np.hypot(*X.T) / 3) % 1 < 0.5),
    "sectors": ("Three classes", 2, 3, lambda X: np.floor(3 * _turn(X))),
    "points": ("Your own points, for a curve", 1, 0, None),
    "class-points": ("Your own points, in classes", 2, 2, None),
}
"""By id: the label, the number of inputs, the number of classes or 0, and the targets' law."""


@dataclass(frozen=True)
class Dataset:
    """Rows of inputs and targets. With `classes`, Y is one column of class numbers.

    With `scaling`, they are standardised, and that holds each column's mean and spread.
    """

    id: str
    name: str
    inputs: list[str]
    targets: list[str]
    X: Floats
    Y: Floats
    classes: int = 0
    scaling: Floats | None = None
    columns: dict[str, Any] | None = None  # Of a file, as a model saves them.

    @classmethod
    def generated(cls, id: str, noise: float = 0.05) -> Dataset:
        if id not in GENERATED or not 0 <= noise <= 1:
            raise ValueError(f"choose data from {', '.join(GENERATED)}, and noise from 0 to 1")
        name, width, classes, law = GENERATED[id]
        names = [f"x{k + 1}" for k in range(width)]
        if law is None:
            return cls(id, name, names, ["y"], np.empty((0, width)), np.empty((0, 1)), classes)
        random = np.random.default_rng(0)
        X = random.uniform(-2, 2, (_ROWS, width)).round(2)
        X += 0.3 * np.sign(X) * (id == "xor")  # A gap along the axes, so that it can be solved.
        jitter = random.normal(0, noise, X.shape)
        Y = law(X + jitter) if classes else law(X) + jitter[:, 0]
        return cls(id, name, names, ["y"], X, np.round(Y * 1.0, 3)[:, None], classes)

    @classmethod
    def of_table(
        cls,
        name: str,
        table: pd.DataFrame,
        inputs: Sequence[str] | None,
        targets: Sequence[str] | None,
        standardise: bool,
        known: Columns | None = None,
    ) -> tuple[Dataset, list[str]]:
        """Return a table's complete rows, and notes. A fitted model's columns are `known`."""
        from netgraph.tables.model_columns import Columns

        columns = known or Columns.choose(table, targets, inputs, classes=True)
        X, Y = columns.examples(table)
        notes = [f"{len(table) - len(X):,} incomplete row(s) are left out."] * (len(X) < len(table))
        if len(X) > MAX_ROWS:
            notes.append(f"Of {len(X):,} rows, {MAX_ROWS:,} are used, from all through the file.")
            runs = np.linspace(0, len(X) - STEPS, MAX_ROWS // STEPS).astype(int)
            X, Y = (part[np.add.outer(runs, range(STEPS)).ravel()] for part in (X, Y))
        values = np.unique(Y)
        is_classes = Y.shape[1] == 1 and values.tolist() == [*range(len(values))]
        classes = len(values) if is_classes and 2 <= len(values) <= min(len(Y) / 4, 10) else 0
        if Y.shape[1] == 1 and (labels := columns.meaning(columns.targets[0]).labels):
            classes = len(labels)
        notes += [f"{label}: {text}." for label, text in columns.facts()]
        names = columns.feature_names, columns.targets
        data = cls("file", name, *names, X, Y, classes, columns=columns.saved())
        if standardise:
            both, width = np.hstack([X, Y]), X.shape[1]
            scaling = np.array([both.mean(0), np.where(np.ptp(both, axis=0), both.std(0), 1)])
            if classes:
                scaling[:, width:] = [[0], [1]]
            both = (both - scaling[0]) / scaling[1]
            require_finite(both, "the table")
            data = replace(data, X=both[:, :width], Y=both[:, width:], scaling=scaling)
            notes.append("The columns are standardised. A download works in the file's own units.")
        return data, notes + table.attrs["notes"]

    @property
    def is_own(self) -> bool:
        """Whether the user gave these rows, so that they could not be made again."""
        return self.id not in GENERATED or GENERATED[self.id][3] is None

    def in_file_units(self) -> Dataset:
        if self.scaling is None:
            return self
        both = np.hstack([self.X, self.Y]) * self.scaling[1] + self.scaling[0]
        X, Y = np.hsplit(both, [len(self.inputs)])
        return replace(self, X=X, Y=Y, scaling=None)

    def places(self, net: Graph) -> list[int | None]:
        """Return the column for each of a network's inputs: by its name, or else the next free."""
        names = [element.name for element in net.inputs]
        free = (at for at, name in enumerate(self.inputs) if name not in names)
        return [self.inputs.index(n) if n in self.inputs else next(free, None) for n in names]

    def rows_for(self, net: Graph) -> tuple[tuple[Floats, Floats], tuple[Floats, Floats]]:
        """Return the rows to learn and the unseen ones, in a network's own columns."""
        padded = np.c_[self.X, np.zeros(len(self.X))]
        X = padded[:, [-1 if at is None else at for at in self.places(net)]]
        Y, outputs = self.Y, len(net.outputs)
        if self.classes > 2 or (self.classes and outputs > 1):
            Y = np.eye(max(self.classes, outputs))[self.Y[:, 0].astype(int)]
        if Y.shape[1] != outputs:
            raise ValueError(
                f"the data has {Y.shape[1]} target(s), and the network has {outputs} output(s); "
                "add or delete an output, or choose other data"
            )
        if net.delays:
            count = len(X) // STEPS
            X, Y = (part[: count * STEPS].reshape(count, STEPS, part.shape[1]) for part in (X, Y))
        unseen = (np.arange(len(X)) % _EVERY == _EVERY - 1) & ("points" not in self.id)
        return (X[~unseen], Y[~unseen]), (X[unseen], Y[unseen])

    def with_point(self, net: Graph, x: Any, y: Any) -> Dataset:
        if len(self.X) >= MAX_ROWS:
            raise ValueError(f"the data may have up to {MAX_ROWS:,} rows")
        y = as_rows(y, self.Y.shape[1], "y")[:1].astype(float)
        require_finite(y, "y")
        if self.classes and y.item() not in range(self.classes + ("points" in self.id)):
            raise ValueError(f"the class must be a whole number from 0 to {self.classes - 1}")
        classes = self.classes and max(self.classes, int(y.item()) + 1)
        X = np.vstack([self.X, self._row(net, x)])
        return replace(self, X=X, Y=np.vstack([self.Y, y]), classes=classes)

    def without_point(self, net: Graph, x: Any) -> Dataset:
        nearest = np.argsort(np.linalg.norm(self.X - self._row(net, x), axis=1))[:1]
        return replace(self, X=np.delete(self.X, nearest, 0), Y=np.delete(self.Y, nearest, 0))

    def cleared(self) -> Dataset:
        id = "class-points" if self.classes else "points"
        return replace(self, id=id, name=GENERATED[id][0], X=self.X[:0], Y=self.Y[:0])

    def described(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def restored(cls, saved: Any) -> Dataset:
        inputs, targets = ([*map(str, field(saved, key, list))] for key in ("inputs", "targets"))
        X, Y = (
            np.array(field(saved, key, list), float).reshape(-1, len(names))[:MAX_ROWS]
            for key, names in (("X", inputs), ("Y", targets))
        )
        classes, scaling = field(saved, "classes", int), field(saved, "scaling", list | None)
        if (
            len(X) != len(Y)
            or not 0 <= classes <= 100
            or (classes and not np.isin(Y, range(classes)).all())
        ):
            raise ValueError("the workbench's data in the file is damaged")
        if scaling is not None:
            scaling = np.array(scaling, float).reshape(2, len(inputs) + len(targets))
        id, name = field(saved, "id", str), field(saved, "name", str)
        columns = field(saved, "columns", dict | None, None)
        return cls(id, name, inputs, targets, X, Y, classes, scaling, columns)

    def _row(self, net: Graph, x: Any) -> Floats:
        """Return a row of the network's inputs as a row of the data."""
        given, row = as_rows(x, len(net.inputs), "x")[0].astype(float), np.zeros(len(self.inputs))
        require_finite(given, "x")
        for at, value in zip(self.places(net), given, strict=True):
            if at is not None:
                row[at] = value
        return row


def choices(own: Sequence[Dataset]) -> list[dict[str, str]]:
    """List the sets that the page offers: the user's own, and then the generated ones."""
    sets = {data.id: (data.name, data.classes) for data in own if data.id not in GENERATED}
    sets |= {id: (label, classes) for id, (label, _, classes, _) in GENERATED.items()}
    return [
        {"id": id, "label": label, "kind": "classification" if classes else "regression"}
        for id, (label, classes) in sets.items()
    ]
