"""The growing HRBF network as a scikit-learn regressor."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from threadpoolctl import threadpool_limits

import netgraph as ng

from .assembly import add_inputs, add_outputs
from .estimator import NetworkRegressor
from .growth import grow
from .mixture import Bench, Mixture, Rows
from .neurons import DEFAULT_KINDS, kinds_of
from .scaling import Scaling, in_user_units


class Step(NamedTuple):
    neurons: int
    rms: float
    progress: float


class Size(NamedTuple):
    neurons: int
    weights: int
    rms: float
    estimated_rms: float
    chosen: bool


class HRBFRegressor(NetworkRegressor):
    """A network that grows until more neurons stop helping."""

    def __init__(
        self,
        strategy: str = "refit",
        functions: Any = None,
        max_neurons: int | None = None,
        target_error: float | None = None,
        iterations: int | None = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
        callback: Callable[[Step], object] | None = None,
    ) -> None:
        self.strategy = strategy
        self.functions = functions
        self.max_neurons = max_neurons
        self.target_error = target_error
        self.iterations = iterations
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.callback = callback

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        X, Y = self._validated(X, y)
        self._x, self._y = Scaling.of(X), Scaling.of(Y)
        X = np.ascontiguousarray(self._x.standardise(X))
        rows = Rows(X, X, self._y.standardise(Y))
        kinds = DEFAULT_KINDS if self.functions is None else kinds_of(self.functions, True)
        most = 100 if self.max_neurons is None else self.max_neurons
        bench = Bench(X.shape[1], Y.shape[1])
        self.history_, self.notes_, self._models, sizes = [], [], [], []
        self.stop_reason_ = "size limit"

        def rms(errors: Any) -> float:
            return float(np.sqrt(np.mean((errors.reshape(Y.shape) * self._y.spread) ** 2)))

        random = np.random.default_rng(self.random_state)
        try:
            with threadpool_limits(1):
                for model, left_out, progress in grow(
                    rows, kinds, most, self.iterations or 15, random
                ):
                    step = Step(len(model.kinds), rms(bench.errors(model, rows)), progress)
                    weights = max(np.count_nonzero(model.weights), 1)
                    self._models.append(model)
                    sizes.append(Size(step.neurons, int(weights), step.rms, rms(left_out), False))
                    self.history_.append(step)
                    if self.callback is not None and self.callback(step):
                        self.stop_reason_ = "callback"
                        break
                    if step.rms <= (self.target_error or 1e-10 * self._y.spread.min()):
                        self.stop_reason_ = "target reached"
                        break
        finally:
            best = int(np.argmin([size.estimated_rms for size in sizes]))
            self.sizes_ = [size._replace(chosen=i == best) for i, size in enumerate(sizes)]
            self.network_ = self._network(self._models[best])
        return self

    def network_of_size(self, neurons: int) -> ng.Network:
        return self._network({len(model.kinds): model for model in self._models}[neurons])

    def _network(self, model: Mixture) -> ng.Network:
        core = ng.Network()
        x = add_inputs(core, model.inputs)
        add_outputs(core, model.add_to(core, x, x))
        return in_user_units(core, self._x, self._y, self._input_names, self._output_names)
