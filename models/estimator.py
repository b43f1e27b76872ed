"""What the regressors share: scikit-learn's conventions around one network."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

import netgraph as ng

from .assembly import numbered


class NetworkRegressor(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """A regressor whose ``network_`` is the whole model, in the user's units and column names."""

    network_: ng.Network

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
            X = validate_data(self, X, reset=False)
        outputs = self.network_.predict(X)
        return outputs[:, 0] if self._flat_target else outputs

    def _validated(
        self, X: Any, y: Any, reset: bool = True
    ) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Return two tables of floats. With `reset`, note the names for the network's terminals."""
        labels = getattr(y, "columns", [getattr(y, "name", None)])
        X, y = validate_data(
            self, X, y, reset=reset, dtype=np.float64, multi_output=True, y_numeric=True
        )
        Y = np.asarray(y, dtype=float).reshape(len(X), -1)
        if reset:
            self._flat_target = y.ndim == 1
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
