"""The network: a graph of elements that can be walked, or run over a table through its tapes."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator
from copy import deepcopy
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import ArrayLike, NDArray

from netgraph.arrays import Floats, as_examples, as_row, as_rows, as_sigma, require_finite
from netgraph.elements import Delay, Parameter, TNetElement
from netgraph.evaluation import independent_rows, through_time
from netgraph.evaluation.independent_rows import Ends
from netgraph.graph.building.composites import Composites
from netgraph.graph.building.copying import copy_elements, copy_parameters
from netgraph.graph.diagnosis import NotFiniteError, blame, explain
from netgraph.graph.losses import Loss, LossLike
from netgraph.graph.running.passes import Pass

T = TypeVar("T")
Build = Callable[..., Callable[..., tuple[Floats, int]]]

_BLOCK_NUMBERS = 2_000_000  # The size of a block of the Jacobian.


class Network(Composites):
    """Elements wired into a directed graph. The same graph reversed computes the gradients.

    Parameters
    ----------
    seed : int or None
        The seed of the default weights. With None they differ from run to run.

    Attributes
    ----------
    metadata : dict
        Anything that JSON can hold. It is saved with the network.

    Examples
    --------
    >>> import netgraph as ng
    >>> net = ng.Network()
    >>> h = net.add(ng.Synapse(3.0, name="w"), net.input("x"))
    >>> square = net.add(ng.Multiplier(), h, h)
    >>> y = net.output("y", net.add(ng.Summator(), h, square))
    >>> net.forward([2.0]), net.backward([1.0])
    (array([42.]), array([39.]))
    >>> net["w"].FOut, net["w"].BIn, net["w"].BOut, net.parameters["w"].dual
    (6.0, 13.0, (39.0,), 26.0)
    """

    def __init__(self, seed: int | None = 0) -> None:
        super().__init__(seed)
        self.metadata: dict[str, Any] = {}
        self.held: dict[Delay, float] = {}  # A delay that is missing holds its initial value.
        self.tied: WeakKeyDictionary[Network, dict[Parameter, Parameter]] = WeakKeyDictionary()
        self._latest: tuple[Pass, list[Delay]] | None = None
        self._has_gone_back = False

    def copy(self) -> Network:
        """Return an independent network with the same elements, weights, state and metadata."""
        net = Network(self.seed)
        parameters = copy_parameters(net, self, "", {})
        copies: Any = copy_elements(net, self.elements, parameters, lambda source, _: source)
        net.metadata, net._numbering = deepcopy(self.metadata), self._numbering.copy()
        net.held = {copies[delay]: self.held[delay] for delay in self.delays if delay in self.held}
        for part, tied in self.tied.items():
            net.tied[part] = {old: parameters[p] for old, p in tied.items() if p in parameters}
        return net

    # One row, element by element

    def forward(self, x: ArrayLike) -> Floats:
        """Call every FAction on one row of inputs, and return the outputs. Delays step on."""
        inputs = as_row(x, self.inputs, "x").tolist()
        values, delays = self.store.as_list(), self.delays
        self._latest, self._has_gone_back = None, False
        walk = Pass(self, values + inputs + (self.state.tolist() if delays else []))
        self._latest = walk, [delay for delay in delays if delay not in self.held]
        if any(map(math.isnan, walk.outputs)):
            raise blame(self, walk) or NotFiniteError("a delay holds NaN; call net.reset()")
        self.held = dict(zip(delays, walk.next_state, strict=True))
        return np.array(walk.outputs)

    def backward(self, duals: ArrayLike, advanced: ArrayLike | None = None) -> Floats:
        """Call every BAction for the latest `forward`, and return the duals of the inputs.

        `duals` holds one signal per output, usually output minus target. The weights are those
        of that `forward`, even if they have been changed since. With delays this is one step of
        the dual graph, and `advanced` holds what each delay sent back from the next step.
        """
        if self._latest is None:
            raise ValueError("call forward first: backward needs the signals of this graph")
        walk, at_start = self._latest
        self._has_gone_back = False
        seeds = as_row(duals, self.outputs, "duals").tolist()
        later = [] if advanced is None else as_row(advanced, self.delays, "advanced").tolist()
        result = walk.backward(seeds, later)
        if math.isnan(sum(result.parameters) + sum(result.inputs)):
            result = walk.backward(seeds, later, guarded=True)
        for delay, dual in zip(self.delays, result.state, strict=True):
            if delay in at_start:
                result.parameters[delay.parameters["initial"].slot] += dual
        self.store.duals, self._has_gone_back = result.parameters, True
        return np.array(result.inputs, dtype=float)

    @property
    def current_walks(self) -> tuple[str, ...]:
        """Which of the latest ``"forward"`` and ``"backward"`` still describe the network.

        Signals belong to one pass with one set of weights. A new `forward` outdates the `backward`
        before it, and an edit or a new value of any parameter outdates both.
        """
        walk = self._latest[0] if self._latest else None
        if walk is None or walk.signals[: self.store.size] != self.store.as_list():
            return ()
        return ("forward", "backward") if self._has_gone_back else ("forward",)

    @property
    def state(self) -> Floats:
        """What each of `delays` will put out in the next `forward`. Assign to set them all."""
        return np.array([self.held.get(d, d.parameters["initial"].value) for d in self.delays])

    @state.setter
    def state(self, state: ArrayLike) -> None:
        held = as_row(state, self.delays, "state").tolist()
        self.held = dict(zip(self.delays, held, strict=True))

    def reset(self) -> None:
        """Return every delay to its initial value."""
        self.held = {}

    # Many rows, through the tapes. A NaN raises NotFiniteError, unless `check` is off.

    def predict(
        self, X: ArrayLike, at: Iterable[TNetElement | str] | None = None, *, check: bool = True
    ) -> Floats:
        """Return the outputs, with shape (rows, outputs), or the signals `at` any elements.

        Delays start from their initial state.
        """
        rows, ends = as_rows(X, self.inputs, "X"), None if at is None else self._chosen(at)
        build: Build = through_time.predictor if self.delays else independent_rows.predictor
        outputs, problems = self._tape(build, ends)(self.store.values, rows)
        if problems:
            self._check(rows, outputs, check, ends)
        return outputs

    def gradient(
        self,
        X: ArrayLike,
        Y: ArrayLike,
        loss: LossLike = "squared",
        *,
        sigma: ArrayLike | None = None,
        check: bool = True,
    ) -> tuple[float, Floats]:
        """Return H and its derivative by each weight. For the squared loss, H = ½ Σ error².

        `loss` and `sigma` are as in `netgraph.fit`.
        """
        self.require_outputs()
        X, Y = as_examples(X, Y, self.inputs, self.outputs, classes=loss == "cross-entropy")
        error = Loss.of(loss, Y.shape[1], type(Y) is not np.ndarray, sigma is not None)
        targets = error.data(Y, None if sigma is None else as_sigma(sigma, Y, self.outputs))
        build: Build = through_time.gradient if self.delays else independent_rows.gradient
        for guarded in (False, True):
            totals, problems = self._tape(build, error, guarded)(self.store.values, X, targets)
            if problems:
                require_finite(X, "X")
                require_finite(Y, "Y")
            if not np.isnan(totals).any():
                break
        else:
            if check:
                raise self.diagnose(X, Y)
        return float(totals[0]), totals[1:]

    def jacobian(self, X: ArrayLike, wrt: str = "weights", *, check: bool = True) -> Floats:
        """Return each output's derivatives, with shape (rows, outputs, weights or inputs)."""
        if wrt not in ("weights", "inputs"):
            raise ValueError(f"wrt must be 'weights' or 'inputs', not {wrt!r}")
        X = as_rows(X, self.inputs, "X")
        columns = len(self.inputs if wrt == "inputs" else self.weight_slots)
        if not self.delays:
            build = independent_rows.jacobian
            result, problems = self._tape(build, wrt, False)(self.store.values, X)
            if problems:
                require_finite(X, "X")
                result, problems = self._tape(build, wrt, True)(self.store.values, X)
        elif wrt == "inputs":
            raise ValueError("wrt='inputs' is refused with delays: earlier rows' inputs count too")
        else:
            result, problems = np.empty((len(X), len(self.outputs), columns)), True
            for rows, block in self.jacobian_blocks(X):
                result[rows] = block
        if problems:
            self._check(X, result, check)
        jacobian: Floats = result.reshape(len(X), len(self.outputs), columns)
        return jacobian

    def jacobian_blocks(self, X: ArrayLike) -> Iterator[tuple[slice, Floats]]:
        """Yield ``(rows, Jacobian of those rows)`` in bounded memory. NaNs pass unchecked."""
        X = as_rows(X, self.inputs, "X")
        outputs, weights, delays = len(self.outputs), len(self.weight_slots), len(self.delays)
        size = max(_BLOCK_NUMBERS // max((outputs + delays) * (weights + delays), 1), 32)
        slices = [slice(start, start + size) for start in range(0, len(X), size)]
        if delays:
            chain = self._tape(through_time.jacobian_chain)
            blocks = chain(self.store.values, (X[rows] for rows in slices))
        else:
            blocks = (self.jacobian(X[rows], check=False) for rows in slices)
        return zip(slices, blocks, strict=True)

    def diagnose(self, X: ArrayLike, Y: ArrayLike | None = None) -> NotFiniteError:
        """Return an error that names the first row and element with a result that is not finite.

        Results whose targets in `Y` are masked are passed over.
        """
        X = as_rows(X, self.inputs, "X")
        outputs = self.predict(X, check=False)
        counts = ~np.ma.getmaskarray(outputs if Y is None else as_rows(Y, self.outputs, "Y", True))
        suspects = _rows_where(~np.isfinite(outputs) & counts)
        for rows, block in () if len(suspects) else self.jacobian_blocks(X):
            if len(
                suspects := rows.start + _rows_where(~np.isfinite(block) & counts[rows, :, None])
            ):
                break
        return explain(self, X, suspects)

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "_latest": None, "tied": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, tied=WeakKeyDictionary())

    def __repr__(self) -> str:
        counts = len(self.inputs), len(self.outputs), len(self), len(self.weight_slots)
        return "<Network: {} inputs, {} outputs, {} elements, {} weights>".format(*counts)

    def _edited(self) -> None:
        super()._edited()
        self._latest = None

    def _chosen(self, at: Iterable[TNetElement | str]) -> tuple[TNetElement, ...]:
        listed = [at] if isinstance(at, TNetElement | str) else at
        ends = tuple(self[end] if isinstance(end, str) else end for end in listed)
        self.require_members(ends)
        return ends

    def _check(self, X: NDArray[Any], results: Floats, check: bool, ends: Ends = None) -> None:
        require_finite(X, "X")
        if check and len(suspects := _rows_where(np.isnan(results))):
            raise explain(self, X, suspects, ends)

    def _tape(self, build: Callable[..., T], *settings: Any) -> T:
        """Return what runs a tape, which is recorded when it is first needed."""
        run: T = self.recorded((build, settings), build, self, *settings)
        return run


def _rows_where(marked: NDArray[np.bool_]) -> NDArray[np.intp]:
    return np.flatnonzero(marked.any(axis=tuple(range(1, marked.ndim))))
