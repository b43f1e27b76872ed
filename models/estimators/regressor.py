"""What the regressors share: one fit loop, and scikit-learn's conventions around one network."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from functools import partial
from itertools import zip_longest
from typing import Any, Literal, Self, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, check_X_y, validate_data

import netgraph as ng

from ..growth.linear import constant
from ..growth.stages import Snapshot
from ..topologies.pieces import Floats, generator, numbered, require_counts
from ..topologies.scaling import in_user_units
from .error_bars import error_bars
from .measurements import Measurements, Table
from .screening import screened


class NetworkRegressor(RegressorMixin, BaseEstimator, ABC):  # type: ignore[misc]
    """A regressor whose ``network_`` is the whole model, in the user's units and column names."""

    network_: ng.Network
    iterations: int | None
    random_state: Any
    split: str | None
    callback: Callable[[Any], object] | None
    notes_: list[str]
    outliers_: NDArray[np.int64]
    split_: str
    family_: str
    _output_names: list[str]
    _table: Table
    _bars: list[dict[str, Any]]  # For each size. An interrupted fit has none.
    _drops_constants = True  # Whether the search is spared the columns that never change.
    _unit = "neuron"  # What grows, as `stop_reason_` calls it.

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Find a network afresh for `y`, which has one column or several.

        A `sample_weight` of 2 counts as two copies of its row. Rows with one label in `groups` are
        held out together. After Ctrl-C, the attributes hold the best model so far.
        """
        if self.iterations is not None:
            require_counts(iterations=self.iterations)
        if self.callback is not None and not callable(self.callback):
            raise ValueError(f"callback must be a function or None, not {self.callback!r}")
        X, Y, given = self._validated(X, y)
        data = Measurements.of(X, Y, given, sample_weight, groups, self.split)
        random = generator(self.random_state)
        self._prepare(data, random)
        snapshot = self._begin(data)
        self.history_: list[Any] = []
        self.stop_reason_ = "interrupted"
        try:
            with ng.one_blas_thread(), np.errstate(all="ignore"):
                if self._table.varies and self._screens:
                    data = screened(data, self._may_take_logarithms, random)
                    snapshot = self._begin(data)
                snapshots = self._search(random) if self._table.varies else iter([snapshot])
                for snapshot in snapshots:
                    self.history_.append(self._step(snapshot))
                    if self.callback is not None and self.callback(self.history_[-1]):
                        self.stop_reason_ = "callback"
                        break
                else:
                    self.stop_reason_ = snapshot.reason.replace("neuron", self._unit)
        finally:
            self.outliers_, self.split_ = data.outliers, data.how
            self.family_ = snapshot.chosen.family.replace("neuron", self._unit)
            self.notes_ += [
                f"The logarithm of {self._output_names[k]!r} was fitted, since it predicts better."
                for k in data.logged
            ]
            self.notes_ += [
                f"The input {self._input_names[k]!r} is used by its logarithm, since that predicts "
                f"better. Values under {floor:.3g}, such as zero, count as that."
                for k, floor in data.floors.items()
            ]
            self.network_ = self._in_user_units(self._keep(snapshot))
            table, self._bars = self._table, []
            self._table = table._replace(rows=table.rows.take(slice(0)))  # A pickle gets no rows.
        with ng.one_blas_thread(), np.errstate(all="ignore"):
            self._bars = error_bars(table, snapshot)
        place = [stage is snapshot.chosen for stage in snapshot.table].index(True)
        ng.record_covariance(self.network_, **self._bars[place])
        return self

    def _begin(self, data: Measurements) -> Snapshot:
        """Make the table to fit, and return its mean as the best model so far."""
        self._table = data.table(self._drops_constants)
        start = constant(self._table.rows)
        return Snapshot(self._table.rows, start, [start], start, 1.0, "nothing to fit")

    @abstractmethod
    def _prepare(self, data: Measurements, random: np.random.Generator) -> None:
        """Check the settings against the data, and begin `notes_`."""

    @abstractmethod
    def _search(self, random: np.random.Generator) -> Iterator[Snapshot]:
        """Search the rows of `_table`."""

    @abstractmethod
    def _step(self, snapshot: Snapshot) -> Any:
        """Return an entry for `history_`."""

    @abstractmethod
    def _keep(self, snapshot: Snapshot) -> ng.Network:
        """Note how the search ended, and return its choice as a network for standardised rows."""

    @property
    def _screens(self) -> bool:
        """Whether to look for outliers first."""
        return True

    @property
    def _may_take_logarithms(self) -> bool:
        return False

    def _in_user_units(self, core: ng.Network) -> ng.Network:
        table, names = self._table, (self._input_names, self._output_names)
        return in_user_units(core, table.x, table.y, *names, table.logged, table.floors)

    @overload
    def predict(self, X: ArrayLike, return_std: Literal[False] = False) -> Floats: ...
    @overload
    def predict(self, X: ArrayLike, return_std: Literal[True]) -> tuple[Floats, Floats]: ...
    def predict(self, X: ArrayLike, return_std: bool = False) -> Floats | tuple[Floats, Floats]:
        """Return one prediction per row: a number, or a row of them if `y` had columns.

        With `return_std`, also return the standard deviation of a new measurement about each.
        """
        # scikit-learn's checks take far longer than one row does, and a plain array needs none.
        is_plain = (
            type(X) is np.ndarray
            and X.dtype == float
            and X.shape[1:] == (getattr(self, "n_features_in_", None),)
            and len(X) > 0
            and hasattr(self, "network_")
            and not hasattr(self, "feature_names_in_")
        )
        if not is_plain:
            check_is_fitted(self, "network_")
            if ng.column_names(X):
                X = self._matched(X)
            else:
                X = _with_masks(X, validate_data(self, _without_mask(X), reset=False))
        outputs = self.network_.predict(X)
        if return_std:
            std = ng.predict_std(self.network_, X)
            return (outputs[:, 0], std[:, 0]) if self._flat_target else (outputs, std)
        return outputs[:, 0] if self._flat_target else outputs

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Return R², with the targets matched by name, over the rows that have them."""
        from sklearn.metrics import r2_score

        predictions = self.predict(X)
        outputs, rows = self.network_.outputs, np.arange(len(predictions))
        kept, Y = ng.as_examples(rows, y, 1, outputs, whole_rows=True)
        weights = None if sample_weight is None else np.asarray(sample_weight)[kept[:, 0]]
        return float(r2_score(Y, predictions[kept[:, 0]], sample_weight=weights))

    def _matched(self, X: Any) -> Any:
        """Order named columns. Names that were fitted must be there, as scikit-learn requires."""
        fitted, given = [*getattr(self, "feature_names_in_", ())], ng.column_names(X)
        if lacking := [name for name in fitted if name not in given]:
            raise ValueError(f"X has no {lacking[0]!r}; give it the fitted names, {fitted}")
        return ng.as_rows(X, fitted or self._input_names, "X")

    def _validated(
        self, X: Any, y: Any, reset: bool = True
    ) -> tuple[Floats, Floats, NDArray[np.bool_]]:
        """Return two tables of floats, and a mark for each row given that says if it has targets.

        With `reset`, note the names for the network's terminals.
        The library reads names and masks, which scikit-learn would refuse or drop.
        """
        inputs, outputs = ng.column_names(X), ng.column_names(y)
        if inputs:
            X = ng.as_rows(X, inputs, "X") if reset else self._matched(X)
        elif isinstance(X, list) and X and np.ndim(X[0]) == 2:
            ng.as_rows(X, np.shape(X[0])[1], "X")  # It says why sequences are refused.
        is_series = getattr(y, "ndim", None) == 1 and hasattr(y, "name")
        if is_series and not (inputs and len(X) == 1 < len(y)):
            outputs = [y.name]  # This Series is a column, so its keys name rows.
        elif outputs:
            y = ng.as_rows(y, outputs if reset else self._output_names, "y", maskable=True)
        check = check_X_y if inputs and not reset else partial(validate_data, self, reset=reset)
        checked, targets = check(
            *map(_without_mask, (X, y)), dtype=np.float64, multi_output=True, y_numeric=True
        )
        ends = targets.size // len(targets) if reset else self._output_names
        X, Y = ng.as_examples(_with_masks(X, checked), y, checked.shape[1], ends, whole_rows=True)
        if reset:
            if not len(X):
                raise ValueError("there are no rows to fit: every target is masked")
            if inputs:
                self.feature_names_in_ = np.array(inputs, object)
            self._flat_target, taken = targets.ndim == 1, set[str]()
            self._input_names = _distinct(inputs, numbered("x", X.shape[1]), taken)
            self._output_names = _distinct(outputs, numbered("y", Y.shape[1]), taken)
        given = np.ones(len(checked), bool)
        if len(X) < len(given):
            given[:] = False
            given[ng.as_examples(np.arange(len(given)), y, 1, ends, whole_rows=True)[0][:, 0]] = (
                True
            )
        return np.asarray(X, float), np.asarray(Y, float), given

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags


def _without_mask(data: Any) -> Any:
    return np.ma.filled(data, 0) if np.ma.isMaskedArray(data) else data


def _with_masks(data: Any, checked: Any) -> Any:
    """Return the data as it came if it may have had masks, for the library to refuse them."""
    return data if np.ma.isMaskedArray(data) or isinstance(data, list | tuple) else checked


def _distinct(given: list[Any], defaults: list[str], taken: set[str]) -> list[str]:
    """Name the columns as given, or else by default, with primes to tell equal names apart."""
    names = []
    for name, default in zip_longest(given, defaults):
        name = str(name) if isinstance(name, str) and name else default
        while name in taken:
            name += "′"
        taken.add(name)
        names.append(name)
    return names
