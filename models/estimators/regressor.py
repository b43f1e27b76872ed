"""What the regressors share: scikit-learn's conventions around one network."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils.validation import check_is_fitted, validate_data

import netgraph as ng

from ..topologies.pieces import numbered


class NetworkRegressor(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """A regressor whose ``network_`` is the whole model, in the user's units and column names."""

    network_: ng.Network
    _output_names: list[str]

    def predict(self, X: ArrayLike) -> NDArray[np.float64]:
        """Return one prediction per row: a number, or a row of them if `y` had columns."""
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
            if np.ma.isMaskedArray(X):  # scikit-learn would drop the mask, and use what it hides.
                return self._shaped(self.network_.predict(X))
            X = validate_data(self, X, reset=False)
        return self._shaped(self.network_.predict(X))

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Return R², with the targets matched by name, over the rows that have them."""
        predictions = self.predict(X)
        outputs, rows = self.network_.outputs, np.arange(len(predictions))
        kept, Y = ng.as_examples(rows, y, 1, outputs, whole_rows=True)
        weights = None if sample_weight is None else np.asarray(sample_weight)[kept[:, 0]]
        return float(r2_score(Y, predictions[kept[:, 0]], sample_weight=weights))

    def _shaped(self, outputs: NDArray[np.float64]) -> NDArray[np.float64]:
        return outputs[:, 0] if self._flat_target else outputs

    def _validated(
        self, X: Any, y: Any, reset: bool = True
    ) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Return two tables of floats. With `reset`, note the names for the network's terminals."""
        labels = getattr(y, "columns", [getattr(y, "name", None)])
        # scikit-learn refuses what it must, but would drop masks and the targets' names. So it
        # sees zeros under a mask, and the library's door sees the data as it came.
        shown = (np.ma.filled(data, 0) if np.ma.isMaskedArray(data) else data for data in (X, y))
        checked, targets = validate_data(
            self, *shown, reset=reset, dtype=np.float64, multi_output=True, y_numeric=True
        )
        width = targets.size // len(targets)
        X, Y = ng.as_examples(
            X if np.ma.isMaskedArray(X) else checked,
            y,
            checked.shape[1],
            width if reset else self._output_names,
            whole_rows=True,
        )
        X, Y = np.asarray(X, float), np.asarray(Y, float)
        if reset:
            if not len(X):
                raise ValueError("there are no rows to fit: every target is masked")
            self._flat_target = targets.ndim == 1
            given = [*getattr(self, "feature_names_in_", [None] * X.shape[1])]
            given += [*labels] if len(labels) == Y.shape[1] else [None] * Y.shape[1]
            names: dict[str, None] = {}
            defaults = numbered("x", X.shape[1]) + numbered("y", Y.shape[1])
            for name, default in zip(given, defaults, strict=True):
                name = str(name) if isinstance(name, str) and name else default
                while name in names:
                    name += "′"
                names[name] = None
            self._input_names, self._output_names = [*names][: X.shape[1]], [*names][X.shape[1] :]
        return X, Y

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags
