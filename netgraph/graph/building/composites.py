"""What is added many elements at a time: neurons, layers, a softmax, and the dual graph."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from operator import index
from typing import Any, overload

import numpy as np

from netgraph.arrays import Floats
from netgraph.elements import Bias, Parameter, Summator, Synapse, TNetElement
from netgraph.elements.choices import Max
from netgraph.elements.group import GroupKind
from netgraph.elements.operand import ElementList
from netgraph.graph.building.assembly import Source
from netgraph.graph.building.editing import EditableGraph
from netgraph.graph.building.starting_weights import layer_weights, redraw
from netgraph.graph.derivative import Variable, add_derivatives
from netgraph.graph.wiring import WiringError

MakeConverter = Callable[[], TNetElement]


class Composites(EditableGraph):
    """A graph that can be built from the usual parts of neural networks."""

    def __init__(self, seed: int | None = 0) -> None:
        super().__init__()
        self.seed: Any = np.random.SeedSequence(seed).entropy

    def neuron(
        self,
        sources: Iterable[Source],
        converter: TNetElement | type[TNetElement] | None = None,
        *,
        weights: Sequence[float | Parameter] | Floats | None = None,
        bias: float | Parameter | None = 0.0,
        name: str | None = None,
    ) -> TNetElement:
        """Add a group of one synapse per source, a bias, a summator and a converter.

        Return the last element. With no converter the neuron is linear, and with ``bias=None`` it
        has no bias. The default weights are random, suit the converter, and follow the network's
        seed. In a neuron named ``h``, the elements are ``h.w1``, ``h.w2``, …, ``h.b``, ``h.sum``
        and ``h.f``.
        """
        sources = _listed(sources)
        function = converter() if isinstance(converter, type) else converter
        if weights is None:
            (weights,) = self._default_weights(1, len(sources), function)
        name = self._new_group_name(name, "neuron")
        if len(weights) != len(sources):
            raise WiringError(f"{name!r} has {len(sources)} source(s) but {len(weights)} weight(s)")
        with self.all_or_nothing(), self.group(name, GroupKind.NEURON):
            terms: list[TNetElement] = [
                self._attach(Synapse(weight, name=f"{name}.w{number}"), [self.signal(source)])
                for number, (weight, source) in enumerate(zip(weights, sources, strict=True), 1)
            ]
            if bias is not None:
                terms.append(self._attach(Bias(bias, name=f"{name}.b"), ()))
            total = self._attach(Summator(name=f"{name}.sum"), terms)
            if function is None:
                return total
            if isinstance(function, TNetElement) and not function.name:
                function._name = f"{name}.f"
            return self.add(function, total)

    def layer(
        self,
        sources: Iterable[Source],
        size: int,
        converter: MakeConverter | None = None,
        name: str | None = None,
    ) -> list[TNetElement]:
        """Add a group of neurons that all read `sources`, and return them.

        `converter` is a class, such as ``ng.Tanh``. In a layer named ``h``, the neurons are
        ``h.1``, ``h.2``, …

        Examples
        --------
        >>> import netgraph as ng
        >>> net = ng.Network()
        >>> _ = net.output("y", net.neuron(net.layer([net.input("x")], 3, ng.Tanh)))
        >>> len(net.weights)
        10
        """
        if isinstance(converter, TNetElement | np.ufunc) or not (
            converter is None or callable(converter)
        ):
            raise TypeError(
                f"each neuron needs a converter of its own, so give a class, such as ng.Tanh, "
                f"not {converter!r}"
            )
        if index(size) < 1:
            raise WiringError(f"a layer needs at least one neuron, not {size}")
        name = self._new_group_name(name, "layer")
        functions = [converter() if converter else None for _ in range(size)]
        with self.all_or_nothing():
            signals = [*map(self.signal, _listed(sources))]
            weights = self._default_weights(size, len(signals), functions[0])
            with self.group(name, GroupKind.LAYER):
                return ElementList(
                    self.neuron(signals, function, weights=row, name=f"{name}.{number}")
                    for number, (function, row) in enumerate(
                        zip(functions, weights, strict=True), 1
                    )
                )

    def softmax(self, sources: Iterable[Source]) -> list[TNetElement]:
        """Add a group that turns logits of any size into shares that sum to 1, and return those.

        Examples
        --------
        >>> import netgraph as ng
        >>> net = ng.Network()
        >>> net.predict([[1000, 1000]], at=net.softmax([net.input("a"), net.input("b")]))
        array([[0.5, 0.5]])
        """
        with self.all_or_nothing():
            logits = [*map(self.signal, _listed(sources))]
            with self.group(self.free_name("softmax"), GroupKind.SOFTMAX):
                shift = -self.add(Max(), *logits)  # It keeps exp from overflowing.
                powers = [np.exp(self.add(Summator(), logit, shift)) for logit in logits]
                total = self.add(Summator(), *powers)
                return ElementList(power / total for power in powers)

    @overload
    def derivative(self, y: Source, x: Variable) -> TNetElement: ...
    @overload
    def derivative(self, y: Source, x: Iterable[Variable]) -> list[TNetElement]: ...
    def derivative(self, y: Source, x: Variable | Iterable[Variable]) -> Any:
        """Add the dual graph from `y` back to `x`, and return the element whose signal is ∂y/∂x.

        `x` is an element or a parameter; a list gives a list, from one dual walk. The new elements
        share the network's parameters, and can be trained and differentiated like any others.
        While they are there, the elements that lead to `y` cannot be rewired.

        Examples
        --------
        >>> import netgraph as ng
        >>> net = ng.Network()
        >>> x = net.input("x")
        >>> slope = net.derivative(x**3, x)
        >>> net.predict([2.0], at=[slope, net.derivative(slope, x)])
        array([[12., 12.]])
        """
        variables = [getattr(each, "built", each) for each in _listed(x)]
        with self.all_or_nothing():
            signal = self.signal(y)
            self._begin(each for each in variables if not isinstance(each, Parameter))
            for each in variables:
                if isinstance(each, Parameter) and each.store is not self.store:
                    raise WiringError(f"no element of this network holds {each!r}")
            results = add_derivatives(self, signal, variables)
        return ElementList(results) if isinstance(x, Iterable) else results[0]

    def randomise(self, seed: int | np.random.Generator | None = None) -> None:
        """Give every trainable parameter a new random value, of a size that suits its place."""
        redraw(self, np.random.default_rng(seed))

    def _default_weights(self, neurons: int, sources: int, converter: object) -> Floats:
        random = np.random.default_rng([self.seed, self.store.size])  # The size never repeats.
        return layer_weights(random, neurons, sources, getattr(converter, "weight_scale", 1.0))

    def _new_group_name(self, name: str | None, stem: str) -> str:
        name = self.group_name(name or self.free_name(stem))
        if name in self._groups:
            raise WiringError(f"the group name {name!r} is taken; choose another")
        return name


def _listed(things: Any) -> list[Any]:
    return (
        list(things) if isinstance(things, Iterable) and not isinstance(things, str) else [things]
    )
