"""The Σ-Π network as a scikit-learn regressor, for tables and for streams."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from threadpoolctl import threadpool_limits

import netgraph as ng

from .assembly import require_counts
from .estimator import NetworkRegressor
from .mixture import Bench, Mixture, Rows
from .neurons import OFFSET, Floats, Signals
from .refit import Fit
from .scaling import Scaling, in_user_units
from .sigma_pi import add_pairs
from .sigma_pi_direct import build_direct, default_pairs, draw_hidden
from .streaming import StreamModel

_JACOBIAN_NUMBERS = 6_000_000  # Past this, the hidden layer learns from a sample of the rows.
_MOST_WEIGHTS = 5_000
_ROUND = 2  # Iterations between two reports.


class Step(NamedTuple):
    """A report on a fit: the RMS error on the fitted rows, and the share of the work done."""

    iteration: int
    rms: float
    progress: float


@dataclass(frozen=True)
class _Pair:
    """A pair as a neuron of a `Mixture`. Its weights are a, then b, each with its bias last."""

    functions: str

    def roles(self, inputs: int) -> list[int]:
        return [*range(inputs), OFFSET] * 2

    def add(self, net: ng.Network, x: Signals, weights: Floats, name: str) -> ng.TNetElement:
        return add_pairs(net, x, np.roll(weights.reshape(1, 2, -1), 1, axis=2), self.functions)[0]


class SigmaPiRegressor(NetworkRegressor):
    """The Σ-Π network of Bodyanskiy and Kulishova, with direct synapses, on raw columns.

    `fit` trains all weights by regularised least squares, and keeps the linear part alone if the
    pairs do not promise less error on new rows. `partial_fit` learns row by row, from nothing or
    from where `fit` ended, with a `StreamModel`.

    Parameters
    ----------
    pairs : int, optional
        By default 20 for `fit` and 30 for `partial_fit`, or fewer for many columns or few rows.
    functions : {"gauss-tanh", "cos-sin"}
    iterations : int
        The limit for `fit`.
    forgetting : float, optional
        For `partial_fit`. By default it follows whichever of several factors predicts best.
    random_state : int, Generator or None
    callback : callable, optional
        Called by `fit` with each `Step`. A true result stops the fit.

    Attributes
    ----------
    network_ : Network
        The whole model, in the user's units.
    history_ : list of Step
    stop_reason_ : str
        ``"converged"``, ``"iteration limit"``, ``"callback"`` or ``"interrupted"``.
    notes_ : list of str

    Examples
    --------
    >>> X = np.random.default_rng(0).uniform(-1, 1, (200, 2))
    >>> model = SigmaPiRegressor(pairs=4).fit(X, X[:, 0] * X[:, 1])
    >>> model.predict([[0.5, 0.8]]).round(2)
    array([0.4])
    """

    def __init__(
        self,
        pairs: int | None = None,
        functions: str = "gauss-tanh",
        iterations: int = 100,
        forgetting: float | None = None,
        random_state: Any = 0,
        callback: Callable[[Step], object] | None = None,
    ) -> None:
        self.pairs = pairs
        self.functions = functions
        self.iterations = iterations
        self.forgetting = forgetting
        self.random_state = random_state
        self.callback = callback

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit a table afresh. After Ctrl-C, the attributes hold the best model so far."""
        X, Y = self._validated(X, y)
        inputs, outputs = X.shape[1], Y.shape[1]
        pairs = self.pairs
        if pairs is None:
            pairs = default_pairs(20, min(400, 2 * Y.size), inputs, outputs)
        require_counts(pairs=pairs, iterations=self.iterations)
        weights = pairs * (2 * inputs + 2 + outputs) + (inputs + 1) * outputs
        if weights > _MOST_WEIGHTS:
            raise ValueError(
                f"{pairs} pairs on {inputs} inputs make {weights:,} weights, and fit takes up to "
                f"{_MOST_WEIGHTS:,}; use fewer pairs or columns"
            )
        random = np.random.default_rng(self.random_state)
        hidden = draw_hidden(random, pairs, inputs)
        core = build_direct(hidden, np.zeros((outputs, inputs + pairs + 1)), self.functions)
        hidden = hidden.reshape(pairs, -1)
        x_scaling, y_scaling = Scaling.of(X), Scaling.of(Y)
        most = max(_JACOBIAN_NUMBERS // (weights * outputs), 2_000)
        chosen = random.choice(len(X), most, replace=False) if len(X) > most else slice(None)
        seen = np.ascontiguousarray(x_scaling.standardise(X[chosen]))
        rows = Rows(seen, seen, y_scaling.standardise(Y[chosen]))

        self.history_: list[Step] = []
        self.stop_reason_ = "interrupted"
        self._stream: StreamModel | None = None
        best, least = Mixture.zero(inputs, outputs), np.inf
        try:
            with threadpool_limits(1):
                for iteration, fit in self._rounds(rows, hidden):
                    if (expected := float(np.mean(fit.left_out() ** 2))) < least:
                        best, least = fit.model, expected
                        errors = fit.errors.reshape(-1, outputs) * y_scaling.spread
                        rms = float(np.hypot.reduce(errors.ravel()) / np.sqrt(errors.size))
                    self.history_.append(Step(iteration, rms, iteration / self.iterations))
                    if self.callback is not None and self.callback(self.history_[-1]):
                        self.stop_reason_ = "callback"
                        break
                else:
                    reached = iteration == self.iterations
                    self.stop_reason_ = "iteration limit" if reached else "converged"
        finally:
            core.weights = _weights_of(best, hidden)
            names = self._input_names, self._output_names
            self.network_ = in_user_units(core, x_scaling, y_scaling, *names)
            self.notes_ = self._notes(X, Y, len(seen), is_linear=not best.kinds)
        return self

    def partial_fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn from each row in turn. The result is the same however the rows are batched."""
        is_new = not hasattr(self, "network_")
        X, Y = self._plain(X, y) or self._validated(X, y, reset=is_new)
        stream: StreamModel | None = getattr(self, "_stream", None)
        if is_new:
            stream = StreamModel.start(
                self._input_names,
                self._output_names,
                pairs=self.pairs,
                functions=self.functions,
                forgetting=self.forgetting,
                seed=self.random_state,
            )
        elif stream is None or self._streamed is not self.network_:
            stream = StreamModel.resume(self.network_, forgetting=self.forgetting)
        try:
            for row, targets in zip(X, Y, strict=True):
                stream.learn_one(row, targets)
        finally:
            self._stream, self.network_ = stream, stream.network
            self._streamed: ng.Network = self.network_
        return self

    def _plain(self, X: Any, y: Any) -> tuple[Floats, Floats] | None:
        """Return arrays that need none of scikit-learn's checks, which outlast a row's learning."""
        if (
            type(X) is type(y) is np.ndarray
            and X.dtype == y.dtype == float
            and hasattr(self, "network_")
            and not hasattr(self, "feature_names_in_")
            and X.shape[1:] == (self.n_features_in_,)
            and y.ndim in (1, 2)
            and len(X) == len(y) > 0
            and np.isfinite(X).all()
            and np.isfinite(y).all()
        ):
            return X, y.reshape(len(X), -1)
        return None

    def _rounds(self, rows: Rows, hidden: Floats) -> Iterator[tuple[int, Fit]]:
        """Fit the linear part, and then everything, a few iterations at a time."""
        inputs, outputs = rows.X.shape[1], rows.Y.shape[1]
        fit = Fit(Bench(inputs, outputs), rows, Mixture.zero(inputs, outputs))
        fit.refit(30)
        yield 0, fit
        model, pair = fit.model, _Pair(self.functions)
        for weights in hidden:
            model = model.plus(pair, np.append(weights, np.full(outputs, 0.2)))  # type: ignore[arg-type]
        fit.adopt(model)
        for iteration in range(1, self.iterations + 1):
            gain = fit.step()
            if iteration % _ROUND == 0:
                fit.weigh_evidence()
            is_last = iteration == self.iterations or (gain < 0.01 and iteration > 10)
            if iteration % (2 * _ROUND) == 0 or is_last:
                yield iteration, fit
            if is_last:
                return

    def _notes(self, X: Floats, Y: Floats, sample: int, is_linear: bool) -> list[str]:
        names = [*self._input_names, *self._output_names]
        spans, first = np.append(np.ptp(X, axis=0), np.ptp(Y, axis=0)), np.append(X[0], Y[0])
        notes = [f"{names[k]} is always {first[k]:g}." for k in np.flatnonzero(spans == 0)]
        if sample < len(X):
            notes.append(f"The fit used a random sample of {sample:,} of the {len(X):,} rows.")
        if is_linear:
            notes.append("The pairs promised no gain on new rows, so the model is linear.")
        return notes


def _weights_of(model: Mixture, unused: Floats) -> Floats:
    """Put a mixture's weights in the order of `build_direct`. A linear one leaves pairs unused."""
    linear = model.weights[model.spans[0]].reshape(model.outputs, -1)
    pairs = np.column_stack([unused, np.zeros((len(unused), len(linear)))])
    if model.kinds:
        pairs = model.weights[linear.size :].reshape(pairs.shape)
    hidden, outer = np.hsplit(pairs, [-model.outputs])
    return np.append(hidden, np.column_stack([linear[:, :-1], outer.T, linear[:, -1]]))
