"""The Σ-Π network as a scikit-learn regressor, for tables and for streams."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

import netgraph as ng

from ..families.contest import contest
from ..growth.mixture import Mixture
from ..growth.neurons import OFFSET, Ridge, Signals
from ..growth.stages import Limits, Snapshot
from ..streaming.model import StreamModel
from ..topologies.pieces import Floats, require_counts
from ..topologies.sigma_pi import add_pairs
from ..topologies.sigma_pi_direct import build_direct, default_pairs, draw_hidden
from .measurements import Measurements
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

    `fit` adds pairs to a linear model if they do better on rows held out, and refits all the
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
    split : {"random", "blocks"}, optional
        Whether rows are held out singly or in runs. By default, in runs if they seem in time order.

    Attributes
    ----------
    network_ : Network
        The whole model, in the user's units.
    family_ : {"constant", "line", "pairs"}
    outliers_ : array of int
        The rows that were left out as gross errors, counted from 0.
    split_ : {"random", "repeats", "groups", "blocks"}
        How rows were held out.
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

    _unit = "pair"
    _drops_constants = False  # They may vary later, in partial_fit.
    _stream: StreamModel | None = None

    def __init__(
        self,
        pairs: int | None = None,
        functions: str = "gauss-tanh",
        iterations: int | None = None,
        forgetting: float | None = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
        callback: Callable[[Step], object] | None = None,
        split: str | None = None,
    ) -> None:
        self.pairs = pairs
        self.functions = functions
        self.iterations = iterations
        self.forgetting = forgetting
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.callback = callback
        self.split = split

    def partial_fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn from each row in turn. The result is the same however the rows are batched."""
        is_new = not hasattr(self, "network_")
        X, Y = self._plain(X, y) or self._validated(X, y, reset=is_new)[:2]
        stream = self._stream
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

    def _prepare(self, data: Measurements, random: np.random.Generator) -> None:
        inputs, outputs = data.X.shape[1], data.Y.shape[1]
        self._most = self._limits(inputs, outputs)
        self._spare = draw_hidden(random, self.pairs or min(_SPARE_PAIRS, self._most[0]), inputs)
        _core(Mixture.zero(inputs, outputs), self._spare[:1], self.functions)  # Checks functions.
        self._stream, self.notes_ = None, self._constant_columns(data.X, data.Y)

    def _search(self, random: np.random.Generator) -> Iterator[Snapshot]:
        limits = Limits(*self._most, self.iterations, None, self._table.units, sloped=True)
        return contest(self._table.rows, [_Pair(self.functions)], limits, random, self.n_jobs)

    def _step(self, snapshot: Snapshot) -> Step:
        chosen = snapshot.chosen
        return Step(chosen.neurons, self._table.units.rms(chosen.misses), snapshot.progress)

    def _keep(self, snapshot: Snapshot) -> ng.Network:
        chosen = snapshot.chosen
        if chosen.neurons < len(self._spare):
            self.notes_.append(
                f"The model uses {chosen.neurons} of its {len(self._spare)} pairs; the others "
                "have an output weight of zero."
            )
        return _core(chosen.model, self._spare, self.functions)

    def _limits(self, inputs: int, outputs: int) -> tuple[int, int]:
        """Return the most pairs, and the weights that they make."""
        pairs = self.pairs
        if pairs is None:
            pairs = default_pairs(_DEFAULT_WEIGHTS, _DEFAULT_WEIGHTS, inputs, outputs)
        require_counts(pairs=pairs)
        weights = pairs * (2 * inputs + 2 + outputs) + (inputs + 1) * outputs
        if weights > _MOST_WEIGHTS:
            raise ValueError(
                f"{pairs} pairs on {inputs} inputs make {weights:,} weights, and fit takes up to "
                f"{_MOST_WEIGHTS:,}; use fewer pairs or columns"
            )
        return pairs, weights

    def _constant_columns(self, X: Floats, Y: Floats) -> list[str]:
        names = [*self._input_names, *self._output_names]
        spans, first = np.append(np.ptp(X, axis=0), np.ptp(Y, axis=0)), np.append(X[0], Y[0])
        return [f"{names[k]} is always {first[k]:g}." for k in np.flatnonzero(spans == 0)]


def _core(model: Mixture, spare: Floats, functions: str) -> ng.Network:
    """Wire a mixture of pairs, and make up their number with `spare` ones that have no effect."""
    linear = model.linear
    grown, idle = [*model.neurons()], spare[len(model.kinds) :]
    hidden = np.array([*(inner.reshape(2, -1) for _, inner, _ in grown), *idle])
    outer = [*(weights for _, _, weights in grown), np.zeros((model.outputs, len(idle)))]
    return build_direct(hidden, np.column_stack([linear[:, :-1], *outer, linear[:, -1]]), functions)
