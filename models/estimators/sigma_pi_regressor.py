"""The Σ-Π network as a scikit-learn regressor, for tables and for streams."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, Self, cast

import numpy as np
from numpy.typing import ArrayLike

import netgraph as ng

from ..growth.mixture import Mixture, Rows
from ..growth.neurons import OFFSET, Kind, Ridge, Signals
from ..growth.search import search
from ..growth.selection import Limits, Snapshot, Stage, constant
from ..streaming.model import StreamModel
from ..topologies.pieces import Floats, generator, require_counts
from ..topologies.scaling import Scaling, in_user_units
from ..topologies.sigma_pi import add_pairs
from ..topologies.sigma_pi_direct import build_direct, default_pairs, draw_hidden
from .regressor import NetworkRegressor

_DEFAULT_WEIGHTS, _MOST_WEIGHTS = 400, 3_000
_SPARE_PAIRS = 6  # A default fit has at least these, so that partial_fit has pairs to train.


class Step(NamedTuple):
    """A report on a fit: the RMS error on the fitted rows, and the share of the work done."""

    pairs: int
    rms: float
    progress: float


@dataclass(frozen=True)
class _Pair:
    """A pair as a kind of neuron for growth. Its weights are a, then b, each with its bias last."""

    functions: str
    compressed = False

    def roles(self, inputs: int) -> list[int]:
        return [*range(inputs), OFFSET] * 2

    def defaults(self) -> list[float]:
        return []

    def draw(self, random: np.random.Generator, centres: Floats, scales: Floats) -> Floats:
        return np.hstack([Ridge(ng.Tanh).draw(random, centres, scales) for _ in "ab"])

    def add(self, net: ng.Network, x: Signals, weights: Floats, name: str) -> ng.TNetElement:
        return add_pairs(net, x, np.roll(weights.reshape(1, 2, -1), 1, axis=2), self.functions)[0]


class SigmaPiRegressor(NetworkRegressor):
    """The Σ-Π network of Bodyanskiy and Kulishova, with direct synapses, on raw columns.

    `fit` adds pairs to a linear model while they promise less error on new rows, and refits all the
    weights by regularised least squares. `partial_fit` learns row by row, from nothing or from
    where `fit` ended, with a `StreamModel`.

    Parameters
    ----------
    pairs : int, optional
        Those that `fit` does not need get an output weight of zero. By default `fit` chooses, and
        `partial_fit` takes 30, or fewer for many columns.
    functions : {"gauss-tanh", "cos-sin"}
    iterations : int, optional
        The limit for each refit.
    forgetting : float, optional
        For `partial_fit`. By default it follows whichever of several factors predicts best.
    random_state : int, Generator, RandomState or None
    n_jobs : int, optional
        Workers for the restarts of `fit`. The result does not depend on it.
    callback : callable, optional
        Called by `fit` with each `Step`. A true result stops the fit.

    Attributes
    ----------
    network_ : Network
        The whole model, in the user's units.
    history_ : list of Step
    stop_reason_ : str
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
        iterations: int | None = None,
        forgetting: float | None = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
        callback: Callable[[Step], object] | None = None,
    ) -> None:
        self.pairs = pairs
        self.functions = functions
        self.iterations = iterations
        self.forgetting = forgetting
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.callback = callback

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit a table afresh. After Ctrl-C, the attributes hold the best model so far."""
        X, Y = self._validated(X, y)
        x_scaling, y_scaling = Scaling.of(X), Scaling.of(Y)
        seen = np.ascontiguousarray(x_scaling.standardise(X))
        rows = Rows(seen, seen, np.ascontiguousarray(y_scaling.standardise(Y)))
        limits = self._limits(X.shape[1], y_scaling)
        random, start = generator(self.random_state), constant(rows)
        spare = draw_hidden(random, self.pairs or min(_SPARE_PAIRS, limits.neurons), X.shape[1])
        _core(start.model, spare[:1], self.functions)  # It refuses unknown functions.
        snapshot, reason = Snapshot(start, [start], start, 1.0, "nothing to fit"), "interrupted"
        kinds = (cast(Kind, _Pair(self.functions)),)
        varies = rows.X.any() and rows.Y.any()
        snapshots = search(rows, kinds, limits, random, self.n_jobs) if varies else [snapshot]
        self.history_: list[Step] = []
        self._stream: StreamModel | None = None
        try:
            with ng.one_blas_thread(), np.errstate(all="ignore"):
                for snapshot in snapshots:
                    chosen = _choice(snapshot, Y.size)
                    self.history_.append(
                        Step(chosen.neurons, limits.rms(chosen), snapshot.progress)
                    )
                    if self.callback is not None and self.callback(self.history_[-1]):
                        reason = "callback"
                        break
                else:
                    reason = snapshot.reason.replace("neuron", "pair")
        finally:
            chosen = _choice(snapshot, Y.size)
            core = _core(chosen.model, spare, self.functions)
            names = self._input_names, self._output_names
            self.network_ = in_user_units(core, x_scaling, y_scaling, *names)
            self.stop_reason_, self.notes_ = reason, self._constant_columns(X, Y)
            if chosen.neurons < len(spare):
                self.notes_.append(
                    f"The model uses {chosen.neurons} of its {len(spare)} pairs; the others have "
                    "an output weight of zero."
                )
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

    def _limits(self, inputs: int, y: Scaling) -> Limits:
        outputs, pairs = len(y.spread), self.pairs
        if pairs is None:
            pairs = default_pairs(_DEFAULT_WEIGHTS, _DEFAULT_WEIGHTS, inputs, outputs)
        require_counts(pairs=pairs, iterations=1 if self.iterations is None else self.iterations)
        weights = pairs * (2 * inputs + 2 + outputs) + (inputs + 1) * outputs
        if weights > _MOST_WEIGHTS:
            raise ValueError(
                f"{pairs} pairs on {inputs} inputs make {weights:,} weights, and fit takes up to "
                f"{_MOST_WEIGHTS:,}; use fewer pairs or columns"
            )
        return Limits(pairs, weights, self.iterations, None, y.spread)

    def _constant_columns(self, X: Floats, Y: Floats) -> list[str]:
        names = [*self._input_names, *self._output_names]
        spans, first = np.append(np.ptp(X, axis=0), np.ptp(Y, axis=0)), np.append(X[0], Y[0])
        return [f"{names[k]} is always {first[k]:g}." for k in np.flatnonzero(spans == 0)]


def _choice(snapshot: Snapshot, targets: int) -> Stage:
    """Lean to the line. On a dozen rows, both a constant and a pair can look better by luck."""

    def rank(stage: Stage) -> tuple[bool, float]:
        return not stage.model.size, stage.score + bool(stage.neurons) * (15 / targets) ** 2

    return snapshot.chosen if snapshot.chosen.is_exact else min(snapshot.table, key=rank)


def _core(model: Mixture, spare: Floats, functions: str) -> ng.Network:
    """Wire a mixture of pairs, and make up their number with `spare` ones that have no effect."""
    linear = model.weights[model.spans[0]].reshape(model.outputs, -1)
    grown, idle = [*model.neurons()], spare[len(model.kinds) :]
    hidden = np.array([*(inner.reshape(2, -1) for _, inner, _ in grown), *idle])
    outer = [*(weights for _, _, weights in grown), np.zeros((model.outputs, len(idle)))]
    return build_direct(hidden, np.column_stack([linear[:, :-1], *outer, linear[:, -1]]), functions)
