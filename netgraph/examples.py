"""Examples that have been through the door: flat rows, and the sequences that they make up."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from netgraph import arrays
from netgraph.arrays import Ends, Numbers, RowError

Counts: TypeAlias = NDArray[np.intp]
Data: TypeAlias = "ArrayLike | Sequence[ArrayLike] | Examples"


class Examples:
    """Rows of inputs, with their targets and the targets' sigma if there are any.

    With `lengths`, the rows are the steps of that many sequences, one after another. `len` and
    `take` count sequences then, and otherwise rows. The arrays must not be changed.

    Examples
    --------
    >>> examples = Examples.read([[[1], [2]], [[3]]], [7, 8], 1, 1)
    >>> len(examples), examples.lengths, examples.Y.tolist()
    (2, array([2, 1]), [[None], [7.0], [8.0]])
    >>> examples.take([1]).X
    array([[3]])
    """

    __slots__ = "X", "Y", "_shape", "_tables", "lengths", "sigma"

    def __init__(
        self, X: Numbers, Y: Any = None, sigma: Any = None, lengths: Counts | None = None
    ) -> None:
        self.X, self.Y, self.sigma, self.lengths = X, Y, sigma, lengths
        self._shape: tuple[int, ...] = ()  # Sequences and steps, if they came as one array.
        self._tables: dict[Any, Numbers] = {}

    @classmethod
    def read(
        cls,
        X: Any,
        Y: Any,
        inputs: Ends,
        outputs: Ends,
        *,
        classes: bool = False,
        sigma: Any = None,
    ) -> Examples:
        """Read rows as `as_examples` does, or many sequences. Y is None if there are no targets.

        An `Examples` in place of X is returned as it is, if it has the right columns.
        """
        if isinstance(X, Examples):
            if Y is not None or sigma is not None:
                raise ValueError("Examples hold their own targets and sigma; give no others")
            if X.X.shape[1:] != (arrays.count(inputs),):
                arrays.as_rows(X.X, inputs, "X")
            if X.Y is not None and X.Y.shape[1] != arrays.count(outputs):
                arrays.as_rows(X.Y, outputs, "Y", maskable=True)
            return X
        if arrays.holds_sequences(X):
            return cls._sequences(X, Y, inputs, outputs, classes, sigma)
        if Y is None:
            return cls(arrays.as_rows(X, inputs, "X"))
        X, Y = arrays.as_examples(X, Y, inputs, outputs, classes=classes)
        return cls(X, Y, None if sigma is None else arrays.as_sigma(sigma, Y, outputs))

    def __len__(self) -> int:
        return len(self.X if self.lengths is None else self.lengths)

    def take(self, indices: Any) -> Examples:
        """Return the sequences, or the rows, that an array of indices or a slice picks."""
        rows, lengths = indices, None
        if self.lengths is not None:
            lengths = self.lengths[indices]
            moves = self.lengths.cumsum()[indices] - lengths.cumsum()
            rows = np.arange(lengths.sum()) + moves.repeat(lengths)
        Y, sigma = (None if table is None else table[rows] for table in (self.Y, self.sigma))
        batch = Examples(self.X[rows], Y, sigma, lengths)
        batch._tables = {loss: table[rows] for loss, table in self._tables.items()}
        return batch

    def with_targets(self, Y: Numbers) -> Examples:
        """Return the same inputs with other targets, which are masked where these are."""
        targets = Y if type(self.Y) is np.ndarray else np.ma.array(Y, mask=self.Y.mask)
        return Examples(self.X, targets, self.sigma, self.lengths)

    def table(self, loss: Any) -> Numbers:
        """Return what a `Loss` reads besides the outputs. It is made once, and batches share it."""
        if not (loss.masked or loss.weighted):
            return self.Y  # type: ignore[no-any-return]
        if loss not in self._tables:
            with self._naming_steps():
                self._tables = {loss: loss.data(self.Y, self.sigma if loss.weighted else None)}
        return self._tables[loss]

    def shaped(self, results: Numbers) -> Any:
        """Lay out a result for each row as the inputs were given."""
        if self.lengths is None:
            return results
        if self._shape:
            return results.reshape(self._shape + results.shape[1:])
        return np.split(results, self.lengths.cumsum()[:-1])

    def locate(self, row: int) -> tuple[int, int]:
        """Return the sequence that a row is in, and its step there."""
        ends = np.cumsum([len(self.X)] if self.lengths is None else self.lengths)
        sequence = int(np.searchsorted(ends, row, side="right"))
        return sequence, int(row - (ends[sequence - 1] if sequence else 0))

    def place(self, row: int) -> str:
        where = "row {1}" if self.lengths is None else "sequence {0}, step {1}"
        return f"{where.format(*self.locate(row))} (counting from 0)"

    def require_finite(self) -> None:
        with self._naming_steps():
            arrays.require_finite(self.X, "X")
            if self.Y is not None:
                arrays.require_finite(self.Y, "Y")

    @classmethod
    def _sequences(
        cls, X: Any, Y: Any, inputs: Ends, outputs: Ends, classes: bool, sigma: Any
    ) -> Examples:
        rows, lengths = _joined(X, inputs, "X")
        if not lengths.all():
            raise ValueError(f"sequence {lengths.argmin()} of X has no steps; leave it out")
        self, width = cls(rows, lengths=lengths), arrays.count(outputs)
        self._shape = getattr(X, "shape", ())[:2] if getattr(X, "ndim", 0) > 1 else ()
        with self._naming_steps():
            self.X = arrays.as_rows(rows, arrays.count(inputs), "X")
        if Y is None:
            return self
        if _is_by_step(Y, lengths, width, classes):
            with self._naming_steps():
                Y = _joined(Y, outputs, "Y", lengths)[0]
                self.Y = arrays.as_examples(self.X, Y, rows.shape[1], outputs, classes=classes)[1]
                if arrays.depth(sigma) > 1:
                    sigma = _joined(sigma, outputs, "sigma", lengths)[0]
                elif arrays.depth(sigma):
                    sigma = arrays.as_row(sigma, outputs, "sigma, by output,")[None]
                self.sigma = None if sigma is None else arrays.as_sigma(sigma, self.Y, outputs)
            return self
        last = lengths.cumsum() - 1
        with self._naming_steps(last):
            given = cls.read(self.X[last], Y, rows.shape[1], outputs, classes=classes, sigma=sigma)
        self.Y = np.ma.array(np.zeros((len(rows), width)), mask=True)
        self.Y[last] = given.Y
        if sigma is not None:
            self.sigma = np.ones(self.Y.shape)
            self.sigma[last] = given.sigma
        return self

    @contextmanager
    def _naming_steps(self, rows: Counts | None = None) -> Iterator[None]:
        try:
            yield
        except RowError as error:
            if self.lengths is None:
                raise
            place = self.place(error.row if rows is None else rows[error.row])
            raise ValueError(f"{error.subject} in {place} {error.complaint}") from None


def _joined(
    data: Any, ends: Ends, label: str, wanted: Counts | None = None
) -> tuple[Numbers, Counts]:
    """Return the steps of all sequences as one table, and the number of steps in each."""
    if getattr(data, "ndim", 0) > 1:
        whole = arrays.as_array(data, ends, label)
        if getattr(getattr(data, "dtype", None), "names", None):
            whole = whole.swapaxes(0, 1)  # The fields were stacked, and all axes reversed.
        parts, lengths = [whole], np.full(len(whole), whole.shape[1])
    else:
        parts = [arrays.as_array(part, ends, f"{label}[{at}]") for at, part in enumerate(data)]
        lengths = np.array([len(part) if part.ndim else 0 for part in parts])
    if wanted is not None and len(lengths) != len(wanted):
        raise ValueError(f"X has {len(wanted)} sequences, but {label} has {len(lengths)}")
    if wanted is not None and (differs := lengths != wanted).any():
        at = differs.argmax()
        raise ValueError(f"sequence {at} has {wanted[at]} steps in X, but {lengths[at]} in {label}")
    if getattr(data, "ndim", 0) > 1:
        parts = [whole.reshape(lengths.sum(), *whole.shape[2:])]
    width = arrays.count(ends)
    for at, part in enumerate(parts):
        # Targets and sigma may have one number for each step.
        allowed = [(width,)] if wanted is None else [(width,), (1,), ()]
        if len(part) and (part.shape[1:] not in allowed or part.shape[1:] != parts[0].shape[1:]):
            shape = (int(lengths[at]), *part.shape[1:])
            raise ValueError(
                f"sequence {at} of {label} must have shape (steps, {width}), not {shape}"
            )
    parts = [part for part in parts if len(part)] or parts[:1]
    join: Any = np.ma.concatenate if any(map(np.ma.isMaskedArray, parts)) else np.concatenate
    rows = parts[0] if len(parts) == 1 else join(parts)
    return rows[:, None] if rows.ndim == 1 else rows, lengths


def _is_by_step(Y: Any, lengths: Counts, width: int, classes: bool) -> bool:
    """Tell targets for every step from one row of targets for each whole sequence."""
    depth, names = arrays.depth(Y), arrays.column_names(Y)
    if depth > 2:
        return True
    by_step = depth == 2 and not names and (classes or width == 1)
    if not names and (not depth or len(Y) != len(lengths)):
        raise ValueError(
            f"X has {len(lengths)} sequences, but Y has {len(Y) if depth else 'one number'}; give "
            "Y the shape (sequences, steps, outputs), or (sequences, outputs) for the last steps"
        )
    if not by_step:
        return False
    sizes = {Y.shape[1]} if getattr(Y, "ndim", 0) == 2 else {np.size(part) for part in Y}
    if width > 1 and sizes == {width} == {*lengths.tolist()}:
        raise ValueError(
            f"with {width} steps and {width} classes, Y could hold each step's class or the last "
            "step's probabilities; give it the shape (sequences, steps, 1) for the first, or "
            "(sequences, steps, outputs) with the other steps masked for the second"
        )
    return sizes not in ({width}, {1})
