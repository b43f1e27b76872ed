"""The growing HRBF network as a scikit-learn regressor."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
from sklearn.utils.validation import check_is_fitted

import netgraph as ng

from ..families.contest import contest
from ..growth.cascade import cascade
from ..growth.compression import add_compressions
from ..growth.mixture import Mixture
from ..growth.neurons import kinds_of
from ..growth.stages import Limits, Snapshot, Stage
from ..topologies.pieces import add_inputs, add_outputs
from .measurements import Measurements
from .regressor import NetworkRegressor

_STRATEGIES = {"refit": contest, "cascade": cascade}
_CASCADE_NEURONS = 30
_DEFAULT_WEIGHTS = 500
MAX_WEIGHTS = 2_000  # A step of the refit costs their number cubed.
MAX_TARGETS = 100


class Step(NamedTuple):
    """One step of growth: its size, its RMS error on the fitted rows, and progress from 0 to 1."""

    neurons: int
    rms: float
    progress: float


class Size(NamedTuple):
    """A line of the table of error against size. `estimated_rms` is for unseen rows, or NaN."""

    neurons: int
    weights: int
    rms: float
    estimated_rms: float
    chosen: bool


class HRBFRegressor(NetworkRegressor):
    """A line, a quadratic, a bump on each row or grown neurons: whichever predicts best.

    Parameters
    ----------
    strategy : {"refit", "cascade"}
        The default judges several families on rows that they did not see. Its neurons are all
        refitted as they grow. ``"cascade"`` is the rule of Soldatova and Kayukova.
    functions : list, optional
        Converter classes or their lower-case names, each giving a kind of ridge neuron. With
        ``"refit"``, the names ``"bump"`` and ``"log-bump"`` are known too. Only the
        constant and the line then compete with them.
        A converter of your own must be callable with no arguments. Its parameters are trained, and
        decay towards their defaults.
    max_neurons : int, optional
        By default, as many as 500 weights allow; for ``"cascade"``, 30.
        A product or a row's bump counts as one. Setting it raises the limit on weights to 2,000.
    target_error : float, optional
        Stop at this RMS error on the fitted rows, in the target's units.
    iterations : int, optional
        The limit for each refit, or for each neuron of ``"cascade"``.
    random_state : int, Generator, RandomState or None
    n_jobs : int, optional
        Workers for the independent fits. The result does not depend on it.
    callback : callable, optional
        Called with each `Step`. A true result stops growth.
    split : {"random", "blocks"}, optional
        Whether rows are held out singly or in runs. By default, in runs if they seem in time order.

    Attributes
    ----------
    network_ : Network
        The whole model, in the user's units. After Ctrl-C, it is the best so far.
    family_ : str
        ``"constant"``, ``"line"``, ``"quadratic"``, ``"bumps"`` or ``"neurons"``. If the targets
        differ in it, one for each, with commas between.
    outliers_ : array of int
        The rows that were left out as gross errors, counted from 0.
    split_ : {"random", "repeats", "groups", "blocks"}
        How rows were held out.
    sizes_ : list of Size
        Smallest first, starting with the constant and the linear model.
    history_ : list of Step
        What the callback hears: the constant, the line, each round of the first run of growth, and
        then the best model after each later step.
    stop_reason_ : str
        ``"more neurons did not help"``, ``"exact fit"``, ``"target reached"``, ``"neuron limit"``,
        ``"weight limit"``, ``"error stopped falling"`` (cascade), ``"nothing to fit"``,
        ``"callback"`` or ``"interrupted"``.
    notes_ : list of str
        What the user should know about the data or the fit.

    Examples
    --------
    >>> X = np.linspace(0, 3, 40)[:, None]
    >>> model = HRBFRegressor(target_error=1e-4).fit(X, np.sin(X[:, 0]))
    >>> model.stop_reason_, model.predict([[1.0]]).round(3)
    ('target reached', array([0.841]))
    """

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
        split: str | None = None,
    ) -> None:
        self.strategy = strategy
        self.functions = functions
        self.max_neurons = max_neurons
        self.target_error = target_error
        self.iterations = iterations
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.callback = callback
        self.split = split

    def network_of_size(self, neurons: int) -> ng.Network:
        """Return the model of `sizes_` that has this many neurons, in the user's units.

        For 0 that is the linear model, unless the constant one was chosen.
        """
        check_is_fitted(self, "network_")
        sizes = sorted(enumerate(self.sizes_), key=lambda pair: pair[1].chosen)
        places = {size.neurons: place for place, size in sizes}
        if neurons not in places:
            known = ", ".join(map(str, sorted(places)))
            raise ValueError(f"no model has {neurons!r} neurons; choose from {known}")
        net = self._in_user_units(self._core(self._models[places[neurons]]))
        if self._bars:
            ng.record_covariance(net, **self._bars[places[neurons]])
        return net

    @property
    def _screens(self) -> bool:
        return self.strategy == "refit"

    @property
    def _may_take_logarithms(self) -> bool:
        """Whoever names the functions, or allows no neuron, wants no exponential in the formula."""
        return self.functions is None and self.max_neurons != 0

    def _search(self, random: np.random.Generator) -> Iterator[Snapshot]:
        neurons, weights = self.max_neurons, MAX_WEIGHTS
        if neurons is None:
            weights = _DEFAULT_WEIGHTS
            neurons = _CASCADE_NEURONS if self.strategy == "cascade" else weights
        limits = Limits(neurons, weights, self.iterations, self.target_error, self._table.units)
        rows = self._table.rows
        return _STRATEGIES[self.strategy](rows, self._kinds, limits, random, self.n_jobs)

    def _step(self, snapshot: Snapshot) -> Step:
        latest = snapshot.latest
        return Step(latest.neurons, self._table.units.rms(latest.misses), snapshot.progress)

    def _check_settings(self) -> None:
        if self.strategy not in [*_STRATEGIES]:
            raise ValueError(f"unknown strategy {self.strategy!r}; choose refit or cascade")
        most, target = self.max_neurons, self.target_error
        if most is not None and not (isinstance(most, Integral) and most >= 0):
            raise ValueError(f"max_neurons must be a whole number, 0 or more, not {most!r}")
        if target is not None and not (isinstance(target, Real) and 0 <= target < math.inf):
            raise ValueError(f"target_error must be a finite number, 0 or more, not {target!r}")

    def _prepare(self, data: Measurements, random: np.random.Generator) -> None:
        self._check_settings()
        biased = self.strategy == "refit"
        self._kinds = None if self.functions is None else kinds_of(self.functions, biased)
        X, Y = data.X, data.Y
        inputs, outputs = (np.flatnonzero(np.ptp(table, axis=0)) for table in (X, Y))
        if len(outputs) > MAX_TARGETS:
            raise ValueError(
                f"there are {len(outputs):,} targets, and the limit is {MAX_TARGETS}; "
                "fit fewer at a time"
            )
        if (count := (len(inputs) + 1) * len(outputs)) > MAX_WEIGHTS:
            raise ValueError(
                f"a linear fit of these columns needs {count:,} weights, and the limit is "
                f"{MAX_WEIGHTS:,}; use fewer inputs, or fit fewer targets at a time"
            )
        self.notes_ = [
            f"The {role} {name!r} is always {table[0, column]:.15g}, so {result}."
            for role, names, table, varying, result in [
                ("input", self._input_names, X, inputs, "the model does not use it"),
                ("target", self._output_names, Y, outputs, "its model is that constant"),
            ]
            for column, name in enumerate(names)
            if column not in varying
        ]

    def _keep(self, snapshot: Snapshot) -> ng.Network:
        units = self._table.units

        def size(stage: Stage) -> Size:
            weights = max(stage.model.size, len(self._output_names))
            errors = units.rms(stage.misses), units.rms(stage.unseen_misses)
            return Size(stage.neurons, weights, *errors, stage is snapshot.chosen)

        self.sizes_ = [size(stage) for stage in snapshot.table]
        self._models = [stage.model for stage in snapshot.table]
        if self.target_error is not None and size(snapshot.chosen).rms > self.target_error:
            self.notes_.append(f"The target error of {self.target_error:g} was not reached.")
        return self._core(snapshot.chosen.model)

    def _core(self, model: Mixture) -> ng.Network:
        core = ng.Network()
        inputs = add_inputs(core, len(self._input_names))
        x = [inputs[column] for column in self._table.inputs]
        is_used = any(kind.compressed for kind in model.kinds)
        compressed = add_compressions(core, x, self._table.compressions if is_used else {})
        sums = dict(
            zip(self._table.outputs.tolist(), model.add_to(core, x, compressed), strict=True)
        )
        with core.group("output layer", "layer"):
            for column in range(len(self._output_names)):
                if column not in sums:
                    sums[column] = core.neuron([], name=core.free_name("W"))
        add_outputs(core, [sums[column] for column in sorted(sums)])
        return core
