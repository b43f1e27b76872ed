"""The Σ-Π network as a scikit-learn regressor, for tables and for streams."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, Self, cast

import numpy as np
from numpy.typing import ArrayLike
from threadpoolctl import threadpool_limits

import netgraph as ng

from .assembly import require_counts
from .estimator import NetworkRegressor
from .mixture import Bench, Mixture, Rows
from .neurons import OFFSET, Floats, Kind, Signals
from .refit import Fit
from .scaling import Scaling, in_user_units
from .sigma_pi import add_pairs
from .sigma_pi_direct import build_direct, default_pairs, draw_hidden
from .streaming import StreamModel

_JACOBIAN_NUMBERS = 6_000_000  # Past this, the hidden layer learns from a sample of the rows.
_MOST_WEIGHTS = 3_000
_FREE_ITERATIONS = 8
_CLEAR_EVIDENCE = 5.0  # The pairs must be e⁵ times likelier than the line.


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

    `fit` trains all weights by regularised least squares, and keeps the linear part alone unless
    the evidence favours the pairs. `partial_fit` learns row by row, from nothing or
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
        most = max(_JACOBIAN_NUMBERS // (weights * outputs), 500)
        chosen = random.choice(len(X), most, replace=False) if len(X) > most else slice(None)
        seen = np.ascontiguousarray(x_scaling.standardise(X[chosen]))
        rows = Rows(seen, seen, y_scaling.standardise(Y[chosen]))

        self.history_: list[Step] = []
        self.stop_reason_ = "interrupted"
        self._stream: StreamModel | None = None
        self.notes_ = self._constant_columns(X, Y)
        best, least = Mixture.zero(inputs, outputs), np.inf
        try:
            with threadpool_limits(1):
                for iteration, fit in self._rounds(rows, hidden):
                    if (surprise := _surprise(fit)) < least:
                        best, least, noise = fit.model, surprise, fit.noise
                        rms = _rms(fit.errors.reshape(-1, outputs) * y_scaling.spread)
                    if self._report(iteration, rms):
                        reason = "callback"
                        break
                else:
                    reason = "iteration limit" if iteration == self.iterations else "converged"
        finally:
            core.weights = _weights_of(best, hidden)
            names = self._input_names, self._output_names
            self.network_ = in_user_units(core, x_scaling, y_scaling, *names)
            if not best.kinds:
                self.notes_.append("The pairs did not help, so the model is linear.")
        if len(seen) < len(X):
            self.notes_.append(f"The pairs were shaped on a sample of {len(seen):,} rows.")
            if reason != "callback":
                self._report(iteration, self._refit_output_layer(X, Y, noise, bool(best.kinds)))
        self.stop_reason_ = reason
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
        elif stream is None:
            stream = StreamModel.resume(self.network_, forgetting=self.forgetting)
        try:
            for row, targets in zip(X, Y, strict=True):
                stream.learn_one(row, targets)
        finally:
            self._stream, self.network_ = stream, stream.network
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
        model, pair = fit.model, cast(Kind, _Pair(self.functions))
        for weights in hidden:
            model = model.plus(pair, np.append(weights, np.full(outputs, 0.2)))
        fit.adopt(model)
        # What the line missed is not yet known to be noise. Decay that assumed so would shrink
        # the pairs to nothing before they had found it, so they start with a thirtieth of that.
        fit.noise /= 30
        for iteration in range(1, self.iterations + 1):
            gain = fit.step()
            if iteration % 2 == 0 and iteration >= _FREE_ITERATIONS:
                fit.weigh_evidence()
            has_settled = gain < 0.01 and iteration > 2 * _FREE_ITERATIONS
            if iteration % 4 == 0 or iteration == self.iterations or has_settled:
                yield iteration, fit
            if has_settled:
                return

    def _refit_output_layer(self, X: Floats, Y: Floats, noise: float, with_pairs: bool) -> float:
        """Let all the rows have their say where that is cheap. Return the RMS error on them."""
        net = self.network_
        unused = {
            element.parameters["weight"]
            for element in net.groups["output layer"].elements
            if isinstance(element, ng.Synapse) and isinstance(element.Prev[0], ng.Multiplier)
        }
        only = [key for key, held in net.parameters.items() if with_pairs or held not in unused]
        ng.OnlineLearner(net, rate=0, ridge=max(noise, 1e-12), only=only).learn_many(X, Y)
        return _rms(net.predict(X) - Y)

    def _report(self, iteration: int, rms: float) -> bool:
        self.history_.append(Step(iteration, rms, iteration / self.iterations))
        return self.callback is not None and bool(self.callback(self.history_[-1]))

    def _constant_columns(self, X: Floats, Y: Floats) -> list[str]:
        names = [*self._input_names, *self._output_names]
        spans, first = np.append(np.ptp(X, axis=0), np.ptp(Y, axis=0)), np.append(X[0], Y[0])
        return [f"{names[k]} is always {first[k]:g}." for k in np.flatnonzero(spans == 0)]


def _rms(errors: Floats) -> float:
    return float(np.hypot.reduce(errors.ravel()) / np.sqrt(errors.size))


def _weights_of(model: Mixture, unused: Floats) -> Floats:
    """Put a mixture's weights in the order of `build_direct`. A linear one leaves pairs unused."""
    linear = model.weights[model.spans[0]].reshape(model.outputs, -1)
    pairs = np.column_stack([unused, np.zeros((len(unused), len(linear)))])
    if model.kinds:
        pairs = model.weights[linear.size :].reshape(pairs.shape)
    hidden, outer = np.hsplit(pairs, [-model.outputs])
    return np.append(hidden, np.column_stack([linear[:, :-1], outer.T, linear[:, -1]]))


def _surprise(fit: Fit) -> float:
    """Return minus the logarithm of the evidence for a fit, by Laplace's approximation.

    Unlike an estimate of the leave-one-out error, it is not fooled by pairs that fit the noise.
    """
    count, decay = len(fit.errors), fit.decay
    misfit = count / 2 * np.log(fit.cost(fit.errors, fit.model.weights) / count + 1e-300)
    complexity = np.log(fit.factor().diagonal() / np.sqrt(decay)).sum()
    return float(misfit + complexity + _CLEAR_EVIDENCE * bool(fit.model.kinds))
