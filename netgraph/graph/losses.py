"""The error of one row. It is a small graph of elements, and its dual graph gives its slopes."""

from __future__ import annotations

import functools
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any, TypeAlias

import numpy as np

from netgraph.arrays import Numbers, has_targets
from netgraph.elements import Parameter, Signal, TNetElement
from netgraph.elements.expression import ONLY_ITS_OWN, UNBOUND, Expression, parts
from netgraph.elements.operand import Operands, call
from netgraph.graph.building.assembly import Assembly
from netgraph.graph.running.passes import Pass
from netgraph.graph.walk import Convert

LossFunction: TypeAlias = Callable[[Any, Any], Any]
"""From an array of one row's outputs, and one of its targets, to the error."""


def squared(outputs: Any, targets: Any) -> Any:
    """E = ½ Σ (y − d)²."""
    return sum(call("halfsquare", outputs - targets))


def huber(outputs: Any, targets: Any) -> Any:
    """The squared error up to an error of 1, and then its tangent, so outliers pull no harder."""
    errors = outputs - targets
    return sum(np.where(abs(errors) <= 1, call("halfsquare", errors), abs(errors) - 0.5))


def cross_entropy(outputs: Any, targets: Any) -> Any:
    """E = −Σ d ln p, where p is the softmax of the outputs.

    A single output is the logit of one class, against another whose logit is zero.
    """
    if len(outputs) == 1:
        return np.logaddexp(0, outputs) - targets * outputs
    shifted = outputs - np.max(outputs)  # This keeps exp from overflowing.
    return sum(targets * (np.log(sum(np.exp(shifted))) - shifted))


LOSSES = {"squared": squared, "cross-entropy": cross_entropy, "huber": huber}
_OF_ERRORS = squared, huber  # These depend on y − d alone, so `sigma` means something.


class Loss:
    """A loss for some number of outputs, as a graph whose inputs are the outputs, then the data.

    The data are the targets; if `masked`, then 1 for each that is hidden; and if `weighted`, then
    each one's sigma. Two losses are equal if they do the same arithmetic.

    Examples
    --------
    >>> Loss("squared", 1)([3.0], [1.0])
    (2.0, [2.0])
    """

    def __init__(
        self, loss: str | LossFunction, count: int, masked: bool = False, weighted: bool = False
    ) -> None:
        if not callable(loss) and loss not in LOSSES:
            raise ValueError(
                f"unknown loss {loss!r}; choose from {', '.join(LOSSES)}, or give a function"
            )
        function = loss if callable(loss) else LOSSES[loss]
        if weighted and function not in _OF_ERRORS:
            raise ValueError("sigma divides each error, so it needs the squared or the Huber loss")
        self.count, self.masked, self.weighted = count, masked, weighted
        self.width = count * (1 + masked + weighted)
        self._inputs = [Expression(UNBOUND, at) for at in range(count + self.width)]
        outputs, targets, *more = np.reshape(np.array(self._inputs), (-1, count)).view(Operands)
        if weighted:
            outputs, targets = (outputs - targets) / more.pop(), np.zeros(count)
        self._error = _one_number(function(outputs.copy(), targets.copy()))
        self._is_separable = function is not cross_entropy or count == 1
        if masked:
            self._error = self._without_hidden(more[0])
        self._key = count, self.width, _signature(self._error)
        self._hash = hash(self._key)

    @classmethod
    def of(cls, loss: LossLike, count: int, masked: bool = False, weighted: bool = False) -> Loss:
        """Return a loss for these data. A function is called anew, as what it reads may change."""
        if isinstance(loss, Loss):
            return loss
        return (_named if isinstance(loss, str) else cls)(loss, count, masked, weighted)

    def data(self, Y: Numbers, sigma: Numbers | None = None) -> Numbers:
        """Return the table that follows the outputs among the inputs, a row for each row of Y."""
        if not (self.masked or self.weighted):
            return Y
        if self.masked and not self._is_separable:
            has_targets(Y)
        mask, scale = [np.ma.getmaskarray(Y)] * self.masked, [] if sigma is None else [sigma]
        return np.hstack([np.asarray(Y), *mask, *scale])

    @functools.cached_property
    def graph(self) -> Assembly:
        graph = Assembly()
        for at, stand_in in enumerate(self._inputs):
            stand_in.built = graph.input(f"input {at}")
        graph.output("error", self._error)
        for part in parts([self._error]):
            part.built = None
        return graph

    def __call__(
        self,
        outputs: Sequence[Signal],
        data: Sequence[Signal],
        convert: Convert = float,
        guarded: bool = False,
    ) -> tuple[Signal, list[Signal]]:
        """Return the error, and the signals that it feeds into the network's dual graph."""
        outside = [*map(convert, [*self.graph.store.as_list(), *outputs, *data])]
        walk = Pass(self.graph, outside, convert, stand_ins=True)
        return walk.outputs[0], walk.backward([1.0], guarded=guarded).inputs[: self.count]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Loss) and self._key == other._key

    def __hash__(self) -> int:
        return self._hash

    def _without_hidden(self, hidden: Any) -> Any:
        """Leave out each term of the error that belongs to hidden targets only.

        A term belongs to the targets that it reads. One that reads none, such as eʸ in eʸ − d·y,
        belongs to the targets that other terms set against its outputs. With none, it stays.
        """
        number = {stand_in.serial: at for at, stand_in in enumerate(self._inputs)}

        def read(term: Any, first: int) -> set[int]:
            places = (number.get(part.serial, -1) - first for part in parts([term]))
            return {place for place in places if 0 <= place < self.count}

        terms: Any = _terms(self._error) if self._is_separable else [self._error]
        reads = [(read(term, 0), read(term, self.count)) for term in terms]
        against, kept = defaultdict[int, set[int]](set), []
        for outputs, targets in reads:
            self._is_separable &= len(targets) <= 1
            for output in outputs:
                against[output] |= targets
        for term, (outputs, targets) in zip(terms, reads, strict=True):
            own = targets or set().union(*(against[at] for at in outputs or range(self.count)))
            gate = reduce(np.logical_and, hidden[sorted(own)]) if own else None
            kept.append(term if gate is None else np.where(gate, 0.0, term))
        return sum(kept)


LossLike: TypeAlias = str | LossFunction | Loss
_named = functools.lru_cache(64)(Loss)


def _one_number(result: Any) -> Expression:
    (error, *others) = np.ravel(np.asarray(result, dtype=object))
    if others or not isinstance(error, Expression):
        raise ValueError(
            "a loss must return one number for the row, computed from its outputs and targets "
            f"(sum over the outputs), not {'several' if others else repr(error)}"
        )
    return error


def _terms(error: Any) -> list[Any]:
    """Split a sum into its terms, also where a constant multiplies it."""
    terms, pending = [], [(error, 1.0)]
    while pending:
        term, factor = pending.pop()
        match getattr(term, "function", None), getattr(term, "operands", None):
            case "add" | "subtract" as function, (a, b):
                pending += [(b, factor if function == "add" else -factor), (a, factor)]
            case "negative", (a,):
                pending.append((a, -factor))
            case ("multiply", (a, float(k))) | ("multiply", (float(k), a)):
                pending.append((a, factor * k))
            case "divide", (a, float(k)) if k:
                pending.append((a, factor / k))
            case _:
                terms.append(factor * term)
    return terms


def _signature(error: Expression) -> tuple[Any, ...]:
    needed = parts([error])
    place = {part.serial: at for at, part in enumerate(needed)}
    if any(isinstance(x, Parameter | TNetElement) for part in needed for x in part.operands):
        raise ValueError(ONLY_ITS_OWN)
    return tuple(
        (
            part.function,
            *((place[x.serial],) if type(x) is Expression else x for x in part.operands),
        )
        for part in needed
    )
