"""What there is to add, and the networks to start from."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from netgraph.builders.formulas import from_formula
from netgraph.builders.syntax import Syntax
from netgraph.elements import Converter, Delay, Gaussian, Parameter, Tanh, TNetElement, functions
from netgraph.elements.choices import Guard
from netgraph.elements.group import GroupKind
from netgraph.elements.links import Terminal
from netgraph.names import are_made_up
from netgraph.network import Network

_BLOCKS = {
    "neuron": "Synapses from its sources, a bias, a summator and a converter",
    "layer": "Several neurons with the same sources",
}
_FIRST = "Input", "Output", "Synapse", "Bias", "Summator", "Multiplier", "Delay"


def element_classes() -> dict[str, type[TNetElement]]:
    """Return each class that can be made with no arguments, users' own too, by its id."""
    return {
        name if is_built_in else f"own:{name}": cls
        for (name, is_built_in), cls in TNetElement.classes.items()
        if cls not in (Terminal, Guard) and _needs_nothing(cls)
    }


def new_element(what: str) -> TNetElement:
    if what not in (classes := element_classes()):
        raise ValueError(f"there is no element {what[:60]!r}; choose from {', '.join(classes)}")
    return classes[what]()


def entries() -> list[dict[str, Any]]:
    found = [
        _entry(block, block.title(), "Blocks", hint, insertable=block == "neuron")
        for block, hint in _BLOCKS.items()
    ]
    for what, cls in element_classes().items():
        section = "Converters" if issubclass(cls, Converter) else "More"
        section = "Basic" if what in _FIRST else "More" if cls in functions.CLASSES else section
        hint = (cls.__doc__ or "").partition("\n")[0].replace("`", "")
        least, most = cls().source_range
        fits = least <= 1 <= most and not issubclass(cls, Terminal)
        section = section if cls.is_built_in() else "Your own"
        found.append(_entry(what, cls.__name__, section, hint, fits, issubclass(cls, Converter)))
    order = "Basic", "Blocks", "Your own", "Converters", "More"
    return sorted(found, key=lambda entry: order.index(entry["section"]))


def _entry(
    id: str, label: str, section: str, hint: str, insertable: bool, converter: bool = False
) -> dict[str, Any]:
    return dict(id=id, label=label, section=section, hint=hint) | {  # noqa: C408
        "insertable": insertable,
        "converter": converter,
    }


def _needs_nothing(cls: type[TNetElement]) -> bool:
    try:
        return not inspect.isabstract(cls) and bool(cls().source_range)
    except Exception:  # A user's constructor may ask for anything.
        return False


def formula_network(text: str, inputs: list[str] | None = None) -> Network:
    """Build a formula in which every name but the inputs is a weight.

    The inputs are x, x1, x2 and so on, or else the last name.
    """
    names = [name for name in Syntax(text).variables() if name != "pi"]
    inputs = inputs or sorted(name for name in names if are_made_up([name])) or names[-1:]
    weights = [name for name in names if name not in inputs]
    starts = np.random.default_rng(0).uniform(0.3, 0.9, len(weights)).round(1)
    return from_formula(text, inputs, dict(zip(weights, starts.tolist(), strict=True)))


def _neuron(net: Network) -> None:
    net.output("y", net.neuron([net.input("x1")], Tanh, weights=[0.5], name="n"))


def _xor(net: Network) -> None:
    inputs = [net.input("x1"), net.input("x2")]
    starts = [(0.6, 0.4, 0.5), (0.4, 0.6, -0.5), (0.6, -0.4, 0.5), (0.4, -0.6, -0.5)]
    with net.group("h", GroupKind.LAYER):
        hidden = [
            net.neuron(inputs, Tanh, weights=weights, bias=bias, name=f"h.{k}")
            for k, (*weights, bias) in enumerate(starts, 1)
        ]
    net.output("y", net.neuron(hidden, weights=[0.1] * 4, name="out"))


def _sigma_pi(net: Network) -> None:
    x, products = net.input("x1"), []
    for k, centre in enumerate((-1.0, 1.0), 1):
        with net.group(f"pair {k}", GroupKind.PAIR):
            bump = Gaussian(Parameter(0, frozen=True), Parameter(1, frozen=True))
            near = net.neuron([x], bump, weights=[1], bias=-centre, name=f"a{k}")
            products.append(near * net.neuron([x], Tanh, name=f"b{k}"))
    net.output("y", net.neuron(products, name="out"))


def _hrbf(net: Network) -> None:
    x, kinds = net.input("x1"), ("Gaussian", "Multiquadric", "Logarithmic")
    hidden = [
        net.neuron([x], new_element(kind), weights=[0.4], bias=None, name=f"h{k}")
        for k, kind in enumerate(kinds, 1)
    ]
    net.output("y", net.neuron(hidden, weights=[0.1] * 3, bias=None, name="out"))


def _recurrent(net: Network) -> None:
    x, before = net.input("x1"), net.add(Delay())
    cell = net.neuron([x, before], Tanh, weights=[0.5, 0.1], bias=None, name="cell")
    net.connect(cell, before)
    net.output("y", net.neuron([cell], weights=[0.5], bias=None, name="out"))


READY: dict[str, tuple[str, Callable[[Network], object], str]] = {
    "neuron": ("A neuron", _neuron, "step"),
    "xor": ("XOR", _xor, "xor"),
    "sigma-pi": ("Σ-Π", _sigma_pi, "wave"),
    "hrbf": ("HRBF", _hrbf, "peak"),
    "recurrent": ("A recurrent cell", _recurrent, "echo"),
    "empty": ("Nothing", lambda net: None, "step"),
}
"""By id, each one's label, what builds it, and the data that suits it."""
