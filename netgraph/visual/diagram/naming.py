"""The short names and symbols by which a picture refers to elements."""

from __future__ import annotations

import re

from netgraph.elements import (
    Bias,
    Input,
    Output,
    Power,
    Summator,
    Synapse,
    TNetElement,
)
from netgraph.elements.group import Group
from netgraph.visual.diagram.folding import Unit
from netgraph.visual.lettering import figure, printable, raised, typeset

_SQUARE = "(·)²"
_SYMBOLS = {  # Any other built-in class goes by its name in lower case.
    "Summator": "Σ",
    "Multiplier": "Π",
    "Delay": "z⁻¹",
    "ReLU": "ReLU",
    "Gaussian": "Gauss",
    "Exponentiation": "xᵖ",
}


def signal_name(element: TNetElement) -> str:
    """Return something short by which the eye can find an element's signal."""
    if isinstance(element, (Synapse, Bias)) and not naming_group(element):
        (parameter,) = element.parameters.values()
        name = typeset(parameter.name or "") or given_name(element)
        name = name or (figure(parameter.value) if parameter.frozen else short_name(element))
        if isinstance(element, Bias):
            return name
        (source,) = element.Prev
        known = isinstance(source, (Input, Bias))
        return f"{name}·{signal_name(source) if known else '…'}".replace("−1·", "−")
    if (group := naming_group(element)) and element is group.elements[-1]:
        return typeset(group.name)
    return given_name(element) or symbol_of(element)


def short_name(element: Synapse | Bias) -> str:
    """Shorten a made-up name: synapse3 to w₃, and bias3 to b₃."""
    return typeset(re.sub("^[a-z]+", "w" if isinstance(element, Synapse) else "b", element.name))


def naming_group(element: TNetElement) -> Group | None:
    """Return the element's group if the element is named after it, as h.w1 is after h."""
    group = element.group
    return group if group and element.name.startswith(f"{group.name}.") else None


def given_name(element: TNetElement) -> str:
    """Return the name less its group's, or nothing if the network made the name up."""
    if group := naming_group(element):
        return typeset(element.name[len(group.name) + 1 :] or element.name)
    return "" if element.made_up_number else typeset(element.name)


def is_implied(element: TNetElement) -> bool:
    """Whether the symbol says all there is to say about the element's fixed settings."""
    values = [parameter.value for parameter in element.parameters.values()]
    if isinstance(element, Power):
        return True
    usual = {"Delay": [0.0], "Gaussian": [0.0, 1.0]}
    return element.is_built_in() and values == usual.get(type(element).__name__)


def primed(function: str, dual: bool) -> str:
    if not dual:
        return function
    return f"{function}′" if function[-1] not in ")ᵖ" and function[0] != "(" else f"[{function}]′"


def symbol_of(element: TNetElement) -> str:
    if isinstance(element, Power):
        exponent = element.parameters["exponent"]
        if not exponent.frozen or exponent.name:
            return "power"
        if exponent.value == -1:
            return "1/(·)"
        if exponent.value.is_integer() and abs(exponent.value) < 100:
            return f"(·){raised(int(exponent.value))}"
        return "√" if exponent.value == 0.5 else f"(·)^{figure(exponent.value)}"
    name = type(element).__name__
    if not element.is_built_in():
        return printable(name)
    return _SYMBOLS.get(name, name.lower())


def activation(unit: Unit) -> str:
    """Return a neuron's functions, outermost first, or nothing for a linear neuron."""
    functions = dict.fromkeys(
        symbol_of(element)
        for element in reversed(unit.elements)
        if not isinstance(element, (Synapse, Bias, Summator, Input, Output))
    )
    if _SQUARE in [*functions][1:]:
        return f"radial {next(iter(functions))}"
    return " ∘ ".join([*functions][:2] + ["…"] * (len(functions) > 2))
