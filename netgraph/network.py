"""The network: a graph of elements that can be walked, or run over a table through its tapes."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from copy import deepcopy
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import ArrayLike

from netgraph.arrays import Floats, as_row
from netgraph.elements import Delay, Parameter, TNetElement
from netgraph.evaluation import many_rows
from netgraph.examples import Data, Examples
from netgraph.graph.building.composites import Composites
from netgraph.graph.building.copying import copy_elements, copy_parameters
from netgraph.graph.diagnosis import NotFiniteError, blame
from netgraph.graph.losses import LossLike
from netgraph.graph.running.passes import Pass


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

    # Many rows or sequences, through the tapes. A NaN raises NotFiniteError, unless `check` is off.

    def predict(
        self, X: Data, at: Iterable[TNetElement | str] | None = None, *, check: bool = True
    ) -> Floats:
        """Return the outputs, with shape (rows, outputs), or the signals `at` any elements.

        Delays start from their initial state. Many sequences, as an array of shape (sequences,
        steps, inputs) or a list of tables, each start from it, and give an array or a list.
        """
        return many_rows.predict(self, X, None if at is None else self._chosen(at), check)

    def gradient(
        self,
        X: Data,
        Y: Data | None = None,
        loss: LossLike = "squared",
        *,
        sigma: Data | None = None,
        check: bool = True,
    ) -> tuple[float, Floats]:
        """Return H and its derivative by each weight. For the squared loss, H = ½ Σ error².

        `loss` and `sigma` are as in `netgraph.fit`. For many sequences, `sigma` is one number, one
        for each output, or has Y's shape.
        """
        return many_rows.gradient(self, *many_rows.with_loss(self, X, Y, loss, sigma), check)

    def hessian(
        self, X: Data, Y: Data | None = None, loss: LossLike = "squared", sigma: Data | None = None
    ) -> Floats:
        """Return the second derivatives of H, with shape (weights, weights). See `gradient`.

        It costs a few gradients for each weight, and more than 5,000 weights are refused.

        Examples
        --------
        >>> import netgraph as ng
        >>> ng.from_formula("a*x + b", parameters={"a": 1, "b": 0}).hessian([1, 2], [0, 0])
        array([[5., 3.],
               [3., 2.]])
        """
        return many_rows.hessian(self, *many_rows.with_loss(self, X, Y, loss, sigma))

    def jacobian(self, X: Data, wrt: str = "weights", *, check: bool = True) -> Floats:
        """Return each output's derivatives, with shape (rows, outputs, weights or inputs).

        For many sequences, the rows are laid out as in `predict`.
        """
        if wrt not in ("weights", "inputs"):
            raise ValueError(f"wrt must be 'weights' or 'inputs', not {wrt!r}")
        return many_rows.jacobian(self, X, wrt, check)

    def jacobian_blocks(self, X: Data) -> Iterator[tuple[slice, Floats]]:
        """Yield ``(rows, Jacobian of those rows)`` in bounded memory. NaNs pass unchecked.

        The rows of many sequences are counted one sequence after another.
        """
        return many_rows.jacobian_blocks(self, Examples.read(X, None, self.inputs, self.outputs))

    def diagnose(self, X: Data, Y: Data | None = None) -> NotFiniteError:
        """Return an error that names the first row and element with a result that is not finite.

        Results whose targets in `Y` are masked are passed over.
        """
        return many_rows.diagnose(self, Examples.read(X, Y, self.inputs, self.outputs))

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "_latest": None, "tied": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, tied=WeakKeyDictionary())

    def __repr__(self) -> str:
        counts = len(self.inputs), len(self.outputs), len(self), len(self.weight_slots)
        return "<Network: {} inputs, {} outputs, {} elements, {} weights>".format(*counts)

    def _edited(self) -> None:
        self._cache.clear()
        self._latest = None

    def _chosen(self, at: Iterable[TNetElement | str]) -> tuple[TNetElement, ...]:
        listed = [at] if isinstance(at, TNetElement | str) else at
        ends = tuple(
            self[end] if isinstance(end, str) else getattr(end, "built", end) for end in listed
        )
        self.require_members(ends)
        return ends
