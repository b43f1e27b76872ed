"""The kinds of neuron that growth can add: how each is wired, and where it may start."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

import netgraph as ng

from ..topologies.pieces import Floats

Signals = Sequence[ng.TNetElement]

# A weight's role is the number of the input that it multiplies, or one of these.
OFFSET, SHAPE = -1, -2


def fixed(value: float) -> ng.Parameter:
    return ng.Parameter(value, frozen=True)


def weighted_sum(
    net: ng.Network,
    sources: Signals,
    weights: Floats,
    bias: float,
    name: str,
    converter: ng.Converter | None = None,
) -> ng.TNetElement:
    """Add a neuron, leaving out each synapse or bias that is zero."""
    live = np.flatnonzero(weights).tolist()
    offset = bias if bias or not live else None
    return net.neuron(
        [sources[i] for i in live], converter, weights=weights[live], bias=offset, name=name
    )


class Kind(Hashable, Protocol):
    """A kind of neuron: what its inner weights do, and how it is wired."""

    @property
    def compressed(self) -> bool: ...

    def roles(self, inputs: int) -> list[int]: ...

    def add(self, net: ng.Network, x: Signals, weights: Floats, name: str) -> ng.TNetElement: ...


class Growable(Kind, Protocol):
    def draw(self, random: np.random.Generator, centres: Floats, scales: Floats) -> Floats: ...


@dataclass(frozen=True)
class Ridge:
    """f(w·x + b). Its weights are w, then b, then the trainable parameters of f."""

    function: type[ng.Converter]
    biased: bool = True
    compressed: bool = False

    def roles(self, inputs: int) -> list[int]:
        return [*range(inputs), *[OFFSET] * self.biased, *[SHAPE] * len(self._made()[1])]

    def defaults(self) -> list[float]:
        """Return the starting values of the weights whose role is SHAPE."""
        return [parameter.value for parameter in self._made()[1]]

    def draw(self, random: np.random.Generator, centres: Floats, scales: Floats) -> Floats:
        """Return weights for ridges that pass through `centres`, with slopes like `scales`."""
        slopes = random.normal(size=centres.shape) * scales
        offsets = [-(slopes * centres).sum(axis=1)] * self.biased
        return np.column_stack([slopes, *offsets, np.tile(self.defaults(), (len(slopes), 1))])

    def add(self, net: ng.Network, x: Signals, weights: Floats, name: str) -> ng.TNetElement:
        converter, parameters = self._made()
        for parameter, value in zip(parameters, weights[len(x) + self.biased :], strict=True):
            parameter.value = value
        bias = weights[len(x)] if self.biased else 0.0
        return weighted_sum(net, x, weights[: len(x)], bias, name, converter)

    def _made(self) -> tuple[ng.Converter, list[ng.Parameter]]:
        converter = self.function()
        parameters = dict.fromkeys(converter.parameters.values())
        if self.biased and self.function is ng.Gaussian:  # w and b shift and scale it already.
            for parameter in parameters:
                parameter.frozen = True
        return converter, [parameter for parameter in parameters if not parameter.frozen]


@dataclass(frozen=True)
class Bump:
    """exp(−s), or ln(1 + s) if `logarithmic`, where s = Σᵢ (qᵢxᵢ + bᵢ)².

    Its weights are q₁, b₁, q₂, b₂, …
    """

    logarithmic: bool = False
    compressed: bool = False

    def roles(self, inputs: int) -> list[int]:
        return [role for column in range(inputs) for role in (column, OFFSET)]

    def draw(self, random: np.random.Generator, centres: Floats, scales: Floats) -> Floats:
        """Return weights for bumps at `centres`, with reciprocal widths like `scales`."""
        slopes = scales * np.exp(random.normal(0, 0.5, centres.shape))
        return np.stack([slopes, -slopes * centres], axis=2).reshape(len(slopes), -1)

    def add(self, net: ng.Network, x: Signals, weights: Floats, name: str) -> ng.TNetElement:
        with net.group(name, "neuron"):
            terms: list[ng.TNetElement] = []
            for i, (source, (q, b)) in enumerate(zip(x, weights.reshape(-1, 2), strict=True), 1):
                parts: list[ng.TNetElement] = []
                if q:
                    parts.append(net.add(ng.Synapse(q, name=f"{name}.q{i}"), source))
                if b:
                    parts.append(net.add(ng.Bias(b, name=f"{name}.b{i}")))
                if parts:
                    gap = net.add(ng.Summator(name=f"{name}.gap{i}"), *parts)
                    terms.append(net.add(ng.Power(2, name=f"{name}.square{i}"), gap))
            if self.logarithmic or not terms:
                terms.append(net.add(ng.Bias(fixed(self.logarithmic), name=f"{name}.floor")))
            total = net.add(ng.Summator(name=f"{name}.sum"), *terms)
            if self.logarithmic:
                return net.add(ng.Log(name=f"{name}.f"), total)
            minus = net.add(ng.Synapse(fixed(-1), name=f"{name}.minus"), total)
            return net.add(ng.Exp(name=f"{name}.f"), minus)


def kinds_of(functions: Any, biased: bool) -> tuple[Growable, ...]:
    """Return a kind for each converter class or name. With no bias, they are the paper's ridges."""
    named = {"bump": Bump(), "log-bump": Bump(logarithmic=True)} if biased else {}
    kinds = []
    for function in functions if isinstance(functions, (list, tuple)) else [functions]:
        if isinstance(function, str):
            function = ng.converter_named(function.lower()) or function
        if isinstance(function, type) and issubclass(function, ng.Converter):
            kind: Growable = Ridge(function, biased)
        elif isinstance(function, str) and function.lower() in named:
            kind = named[function.lower()]
        else:
            raise ValueError(
                f"unknown function {function!r}; give a subclass of ng.Converter, "
                f"or one of {', '.join(sorted({*named, *ng.converter_classes()}))}"
            )
        try:
            kind.roles(1)
        except TypeError as error:
            raise ValueError(
                f"the function {function!r} cannot be made with no arguments ({error}); "
                "give its parameters defaults"
            ) from error
        kinds.append(kind)
    if not kinds:
        raise ValueError("functions is empty; give at least one, or None for the default set")
    return tuple(dict.fromkeys(kinds))
