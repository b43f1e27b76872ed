"""Learning from one example at a time."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Mapping
from itertools import pairwise
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from netgraph.arrays import (
    Floats,
    Numbers,
    as_examples,
    as_row,
    has_targets,
    require_finite,
)
from netgraph.elements.purity import Surroundings
from netgraph.graph.diagnosis import blame
from netgraph.graph.losses import Loss, LossFunction
from netgraph.graph.running.passes import Pass
from netgraph.learning.history import DivergenceError
from netgraph.learning.online.kernel import BAD_PREDICTION, BAD_SAMPLE, learn
from netgraph.learning.online.learning_rules import RULES
from netgraph.learning.online.memory import SETTINGS
from netgraph.learning.online.plan import Plan
from netgraph.learning.online.wild_values import first_wild
from netgraph.network import Network

_ALLOWED: dict[str, tuple[str, Callable[[Any], bool]]] = {
    "rate": ("a finite number, 0 or more", lambda value: 0 <= value < 1e308),
    "forgetting": ("above 0 and at most 1", lambda value: 1e-300 < value <= 1),
    "ridge": ("from 1e-20 to 1e20", lambda value: 1e-20 <= value <= 1e20),
    "output_step": ("from 0 to 2", lambda value: 0 <= value <= 2),
    "posterior": ("True or False", lambda value: value in (0, 1)),
    "steps": ("a whole number, 0 or more", lambda value: 0 <= value < 2**53 and value % 1 == 0),
}


def _setting(name: str, kind: type) -> Any:
    """Make an attribute that lives in the kernel's memory, and is checked when it is set."""
    place, (wanted, is_allowed) = SETTINGS.index(name), _ALLOWED[name]

    def assign(learner: OnlineLearner, value: Any) -> None:
        if not (isinstance(value, Real | np.bool_) and is_allowed(value)):
            raise ValueError(f"{name} must be {wanted}, not {value!r}")
        learner._memory[place] = value

    return property(lambda learner: kind(learner._memory[place]), assign)


class OnlineLearner:
    """Trains a network in place, one example at a time.

    The linear output layer is found in the network, behind any frozen scaling. It learns first;
    then the other weights take a gradient step, which comes from the dual graph. Delays carry
    their state on from call to call, until ``network.reset()``. A weight that leaves its bounds is
    put back on them; ``rls`` and ``kalman`` refuse to hold such a weight in a covariance.

    A covariance covers up to 3,000 weights, and starts again only if an edit changes its set of
    weights. Errors are measured before any frozen factor or shift at an output. ``sgd`` does that
    only for a group of kind ``"scaling"``, under the squared or the Huber loss.

    Parameters
    ----------
    net : Network
    rule : {"rls", "widrow-hoff", "sgd", "kalman"}
        For the output layer, recursive least squares or the normalised Widrow–Hoff rule of
        Bodyanskiy and Kulishova. Or, for every weight, a gradient step or a Kalman filter.
    rate : float
        The size of the gradient step.
    loss : {"squared", "cross-entropy", "huber"} or callable
        As in `netgraph.fit`. Only ``sgd`` takes another than the squared loss.
    forgetting : float
        For ``rls`` and ``kalman``: at each step, earlier rows' importance is multiplied by this.
    ridge : float, optional
        For ``rls`` and ``kalman``: how firmly the present weights are believed, in rows.
    output_step : float
        For ``widrow-hoff``: the share of the error that the output layer takes away, γ.
    posterior : bool, optional
        Whether the gradient step uses the error that is left after the output layer's step. By
        default only ``rls`` does, since its first steps leave large output weights.
    only : collection of str, optional
        The keys of the weights that may learn. The default is all that are not frozen.

    Attributes
    ----------
    network : Network
    steps : int
        The number of rows learned. It, and the numeric settings, may be assigned at any time.

    Examples
    --------
    >>> import netgraph as ng
    >>> learner = OnlineLearner(ng.from_formula("w*x", parameters={"w": 1}), "sgd", rate=0.1)
    >>> learner.learn_one([2.0], [4.0])
    array([2.])
    >>> learner.network.weights
    array([1.4])
    """

    rate = _setting("rate", float)
    forgetting = _setting("forgetting", float)
    ridge = _setting("ridge", float)
    output_step = _setting("output_step", float)
    posterior = _setting("posterior", bool)
    steps = _setting("steps", int)

    def __init__(
        self,
        net: Network,
        rule: str = "rls",
        rate: float = 0.01,
        *,
        loss: str | LossFunction = "squared",
        forgetting: float = 1.0,
        ridge: float | None = None,
        output_step: float = 1.0,
        posterior: bool | None = None,
        only: Collection[str] | None = None,
    ) -> None:
        if not isinstance(net, Network):
            raise TypeError(f"a learner takes a Network, not {type(net).__name__}")
        if rule not in RULES:
            raise ValueError(f"unknown rule {rule!r}; choose from {', '.join(RULES)}")
        self._loss, self._losses = loss, dict[tuple[int, bool], Loss]()
        self._network, self._rule = net, rule
        self._graph_of_loss(masked=False)
        if loss != "squared" and rule != "sgd":
            raise ValueError(f"the rule {rule!r} needs the squared loss; use rule='sgd'")
        for key in only or ():
            if not isinstance(key, str) or key not in net.parameters:
                raise ValueError(f"only holds {key!r}, which is not a key of net.parameters")
        self._only = None if only is None else frozenset(only)
        self._memory = np.zeros(len(SETTINGS))
        self.rate, self.forgetting, self.output_step = rate, forgetting, output_step
        self.ridge = (1.0 if rule == "kalman" else 1e-8) if ridge is None else ridge
        self.posterior = rule == "rls" if posterior is None else posterior
        self._adopt(self._current_plan(masked=False))

    @property
    def network(self) -> Network:
        return self._network

    @property
    def rule(self) -> str:
        return self._rule

    @property
    def loss(self) -> str | LossFunction:
        return self._loss

    def learn_one(self, x: ArrayLike, y: ArrayLike) -> Floats:
        """Learn from one row, and return what was predicted for it before."""
        net, plan = self._network, self._plan
        if self._loss == "cross-entropy":  # Only the door can read classes, and check them.
            one_row: Any = [y]
            return self.learn_many(as_row(x, net.inputs, "x")[None], one_row).ravel()
        if net._cache.get(self._key) is not plan or net._cache.get(Surroundings):
            plan = self._refresh()
        out, status = np.empty(plan.outputs), BAD_SAMPLE
        if type(x) is type(y) is np.ndarray and not plan.delays:
            try:  # The door takes as long as a step, and the kernel accepts only what would pass.
                native = plan.program.native(1)
                status = learn(plan.words, native, 1, net.store.values, self._memory, x, y, out)
            except TypeError:
                status = BAD_SAMPLE
        if status == BAD_SAMPLE:
            x, targets = as_row(x, net.inputs, "x"), as_row(y, net.outputs, "y", maskable=True)
            if type(targets) is not np.ndarray:
                return self.learn_many(x[None], targets[None]).ravel()
            status = self._run(1, x, targets, out)
            if status == BAD_SAMPLE:
                self._refuse_wild(x[None], targets[None], np.ones(1, bool))
        if status:
            raise self._divergence(status, x)
        return out

    def learn_many(self, X: ArrayLike, Y: ArrayLike) -> Floats:
        """Learn from each row in turn, and return what was predicted for it before.

        A bad row or a wild value anywhere is an error before any weight changes.

        A row whose targets are masked is only predicted, and delays step on. If only some are,
        ``sgd`` and ``widrow-hoff`` learn from the others, unless the loss joins the outputs;
        ``rls`` and ``kalman`` refuse the row.
        """
        net = self._network
        net.require_outputs()
        X, Y = as_examples(X, Y, net.inputs, net.outputs, classes=self._loss == "cross-entropy")
        require_finite(X, "X")
        require_finite(Y, "Y")
        known: Any = np.ones(len(X), bool)
        changes, masked = [], False
        if type(Y) is not np.ndarray:
            hidden = np.ma.getmaskarray(Y)
            # A covariance counts a row in for all the outputs that share it, so it needs them all.
            known = has_targets(Y) if self._rule in ("rls", "kalman") else ~hidden.all(axis=1)
            changes, masked = [*np.flatnonzero(np.diff(known)) + 1], bool(hidden[known].any())
        data, plan = self._graph_of_loss(masked).data(Y), self._refresh(masked)
        # Rows run in slabs, between which Ctrl-C is heard. A slab has targets throughout, or none.
        out, starts = np.empty(Y.shape), sorted({*range(0, len(X), plan.slab_rows), *changes})
        self._refuse_wild(X, np.asarray(Y), known)
        for start, stop in pairwise([*starts, len(X)]):
            rows, first_step = slice(start, stop), self.steps
            if not known[start]:
                out[rows] = self._pass_over(X[rows])
                continue
            x, y = (np.ascontiguousarray(table[rows], float).ravel() for table in (X, data))
            if status := self._run(stop - start, x, y, out[rows].ravel()):
                raise self._divergence(status, X[start + self.steps - first_step])
        return out

    def restarted(self) -> OnlineLearner:
        """Return a learner with the same network and settings, which has seen no rows."""
        names = [name for name in SETTINGS if name != "steps"]
        settings = {name: getattr(self, name) for name in names}
        return type(self)(self._network, self._rule, loss=self._loss, only=self._only, **settings)

    def forget_sizes(self) -> None:
        """Let the next rows set a new scale, by which wild values are told. All else is kept."""
        self._memory[self._plan.largest] = 0

    def snapshot(self) -> dict[str, Any]:
        """Return all that the learner holds besides its network, for `restore`.

        Beside the rule and the settings, ``loss`` is left out if it is the squared one, and
        ``only`` is a list of keys or None. ``noise`` is the variance of each output, as ``kalman``
        estimates it, or 1. Each of the ``covariances`` U·D·Uᵀ has the keys of its ``weights``, in
        any order, the ``diagonal`` D, and ``upper``: U above its diagonal, column by column.
        ``largest`` is the largest size learned in each input and then each output, unless all are
        0.
        """
        plan = self._refresh()
        covariances = []
        for names in plan.covariances:
            numbers = plan.covariance(self._memory, names).tolist()
            diagonal, upper = numbers[: len(names)], numbers[len(names) :]
            covariances.append({"weights": list(names), "diagonal": diagonal, "upper": upper})
        parameters, largest = self._network.parameters, self._memory[plan.largest]
        return {
            "rule": self._rule,
            **({} if self._loss == "squared" else {"loss": self._loss}),
            **{name: getattr(self, name) for name in SETTINGS},
            "only": None if self._only is None else [k for k in parameters if k in self._only],
            "noise": self._memory[plan.noise].tolist(),
            "covariances": covariances,
            **({"largest": largest.tolist()} if largest.any() else {}),
        }

    @classmethod
    def restore(cls, net: Network, snapshot: Mapping[str, Any]) -> OnlineLearner:
        """Return a learner for `net` that goes on exactly as the one that made the `snapshot`."""
        for name in ("rule", *SETTINGS, "only", "noise", "covariances"):
            if name not in snapshot:
                raise ValueError(f"the learner has no field {name!r}")
        only, entries = snapshot["only"], snapshot["covariances"]
        if not isinstance(only, list | None) or not isinstance(entries, list):
            raise ValueError("the learner's fields 'only' and 'covariances' must be lists")
        loss = snapshot.get("loss", "squared")
        if not (isinstance(loss, str) or callable(loss)):
            raise ValueError("the learner's field 'loss' must be the name of a loss")
        learner = cls(net, snapshot["rule"], loss=loss, only=only)
        for name in SETTINGS:
            setattr(learner, name, snapshot[name])
        plan, memory = learner._plan, learner._memory
        noise = _positive(snapshot["noise"], plan.outputs, "the learner's noise")
        memory[plan.noise] = noise
        if "largest" in snapshot:
            largest = as_row(snapshot["largest"], len(plan.columns), "the learner's largest values")
            memory[plan.largest] = abs(largest)
        listed = [_weights_of(entry) for entry in entries]
        if sorted(map(sorted, listed)) != sorted(map(sorted, plan.covariances)):
            raise ValueError("the learner's covariances are not for this network's weights")
        for names, entry in zip(listed, entries, strict=True):
            diagonal = _positive(entry.get("diagonal"), len(names), "a covariance's diagonal")
            upper = as_row(entry.get("upper"), math.comb(len(names), 2), "a covariance's upper")
            plan.set_covariance(memory, names, np.concatenate([diagonal, upper]))
        return learner

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self).restore, (self._network, self.snapshot())

    def __repr__(self) -> str:
        return f"<OnlineLearner: {self._rule}, {self.steps} steps, on {self._network!r}>"

    def _graph_of_loss(self, masked: bool) -> Loss:
        self._network.require_outputs()
        shape = len(self._network.outputs), masked
        if shape not in self._losses:
            self._losses[shape] = Loss.of(self._loss, *shape)
        return self._losses[shape]

    def _current_plan(self, masked: bool) -> Plan:
        """Rows with some targets masked have a plan of their own, so the others pay nothing."""
        net, loss = self._network, self._graph_of_loss(masked)
        # `learn_one` looks the key up for every row, and a name is quicker to hash than a graph.
        key = Plan, self._rule, self._only, loss if callable(self._loss) else self._loss, masked
        if not masked:
            self._key = key
        return net.recorded(key, Plan, net, self._rule, self._only, loss)

    def _adopt(self, plan: Plan) -> None:
        self._plan, self._memory = plan, plan.new_memory(self._memory[: len(SETTINGS)])

    def _refresh(self, masked: bool = False) -> Plan:
        """Follow an edit of the network, keeping what is known about the weights it left alone."""
        plan, old_plan, old_memory = self._current_plan(masked), self._plan, self._memory
        if plan is not old_plan:
            self._adopt(plan)
            for names in old_plan.covariances:
                plan.set_covariance(self._memory, names, old_plan.covariance(old_memory, names))
            if plan.outputs == old_plan.outputs:
                self._memory[plan.noise] = old_memory[old_plan.noise]
            sizes = old_memory[old_plan.largest]
            largest = dict(zip(old_plan.columns, sizes, strict=True))
            self._memory[plan.largest] = [largest.get(c, 0) for c in plan.columns]
        return plan

    def _run(self, rows: int, x: Any, y: Any, out: Floats) -> int:
        net, plan, memory, steps = self._network, self._plan, self._memory, self.steps
        state, native = memory[plan.state], plan.program.native(rows)
        state[:] = net.state
        try:
            return int(learn(plan.words, native, rows, net.store.values, memory, x, y, out))
        finally:
            if plan.delays and self.steps > steps:
                net.state = state

    def _pass_over(self, X: Floats) -> Floats:
        """Predict rows that have no targets. Nothing is learned, but time goes on in the delays."""
        net = self._network
        return np.array([net.forward(x) for x in X]) if net.delays else net.predict(X)

    def _refuse_wild(self, X: Numbers, Y: Numbers, known: Numbers) -> None:
        largest = self._memory[self._plan.largest]
        for table, first in ((X, 0), (Y, X.shape[1])):
            if place := first_wild(table, known, largest[first : first + table.shape[1]]):
                role, name = self._plan.columns[first + place[1]]
                step = self.steps + int(known[: place[0]].sum()) + 1
                raise DivergenceError(
                    f"at step {step} the {role} {name!r} is {table[place]:g}, so large that it "
                    "would wipe out all else that is learned. Nothing has changed; leave the row "
                    "out, or if the scale is new, call learner.forget_sizes()",
                    step,
                )

    def _divergence(self, status: int, x: Any) -> DivergenceError:
        net, step, cause = self._network, self.steps + 1, None
        if status == BAD_PREDICTION:
            outside = [*net.store.as_list(), *x, *net.state]
            cause = blame(net, Pass(net, [*map(float, outside)], stand_ins=True))
        return DivergenceError(
            f"learning diverged at step {step}{f': {cause}' if cause else ''}. The network keeps "
            f"its last finite weights; scale the data, or use a rate below {self.rate:g}",
            step,
        )


def _weights_of(entry: Any) -> list[str]:
    names = entry.get("weights") if isinstance(entry, dict) else None
    return [*map(str, names)] if isinstance(names, list) else []


def _positive(data: Any, count: int, label: str) -> Floats:
    numbers = as_row(data, count, label)
    if (numbers <= 0).any():
        raise ValueError(f"{label} must be positive, not {numbers.min()}")
    return numbers
