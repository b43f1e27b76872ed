"""The short names and symbols by which a picture refers to elements."""

from __future__ import annotations

import re
from collections.abc import Sequence

from netgraph.elements import (
    Bias,
    Input,
    Output,
    Power,
    Summator,
    Synapse,
    TNetElement,
)
from netgraph.elements.group import Group, GroupKind
from netgraph.names import made_up_number
from netgraph.visual.diagram.folding import Unit
from netgraph.visual.lettering import figure, printable, raised, typeset

_SQUARE = "(·)²"
_COPY_MARKS = re.compile(r"(?<=.)(′\d*|\[\d+\])+$")  # As `include` and `unroll` add them.
_SYMBOLS = {  # Any other built-in class goes by its name in lower case.
    "Summator": "Σ",
    "Multiplier": "Π",
    "Delay": "z⁻¹",
    "ReLU": "ReLU",
    "Gaussian": "Gauss",
    "Exponentiation": "xᵖ",
    "Divider": "a/b",
    "Abs": "|·|",
    "Cbrt": "∛",
    "Log2": "log₂",
    "Log10": "log₁₀",
    "HalfSquare": "½(·)²",
    "Less": "a < b",
    "LessEqual": "a ≤ b",
    "Equal": "=",
    "NotEqual": "≠",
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
    letter = "w" if isinstance(element, Synapse) else "b"
    return typeset(re.sub("^[a-z]+", letter, _local_name(element)))


def parameter_name(element: TNetElement, role: str, key: str, is_shared: bool) -> str:
    """A parameter goes by its key if that is needed to find it, and else by something short."""
    parameter = element.parameters[role]
    if parameter.name or (is_shared and not parameter.frozen):
        return typeset(key)
    if isinstance(element, (Synapse, Bias)):
        return given_name(element) or short_name(element)
    return printable(role)


def naming_group(element: TNetElement) -> Group | None:
    """Return the element's group if the element is named after it, as h.w1 is after h."""
    path = reversed(element.group.path if element.group else ())
    return next((group for group in path if element.name.startswith(_prefix(group))), None)


def _prefix(group: Group) -> str:
    """The copy h[3] of the group h holds h.w1[3]."""
    return without_copy_marks(group.name) + "."


def without_copy_marks(name: str) -> str:
    return _COPY_MARKS.sub("", name)


def _local_name(element: TNetElement) -> str:
    if not (group := naming_group(element)):
        return element.name
    marks = group.name.removeprefix(_prefix(group)[:-1])
    return element.name.removeprefix(_prefix(group)).removesuffix(marks) or element.name


def given_name(element: TNetElement) -> str:
    """Return the name less its group's, or nothing if the network made the name up."""
    name = _local_name(element)
    is_made_up = made_up_number(without_copy_marks(name), type(element).__name__.lower())
    return "" if is_made_up else typeset(name)


def group_title(group: Group) -> str:
    """Return the name less that of a group around it. A layer's neuron h.1 needs it all."""
    around = (outer for outer in reversed(group.path[:-1]) if outer.kind != GroupKind.LAYER)
    prefix = next((p for p in map(_prefix, around) if group.name.startswith(p)), "")
    return typeset(group.name.removeprefix(prefix) or group.name)


def column_name(scaling: Unit) -> str:
    """Return the name of the one input that a scaling starts from, or of the output it ends in."""
    last = scaling.elements[-1]
    ends = [consumer for consumer in last.Next if isinstance(consumer, Output)][:1]
    reached = [last]
    for element in reached:
        if element.enclosing(GroupKind.SCALING):
            reached += [source for source in dict.fromkeys(element.Prev) if source not in reached]
    named: Sequence[TNetElement] = ends or [
        element for element in reached if isinstance(element, Input)
    ]
    return typeset(named[0].name) if len(named) == 1 else ""


def is_implied(element: TNetElement) -> bool:
    """Whether the symbol says all there is to say about the element's fixed settings."""
    values = [parameter.value for parameter in element.parameters.values()]
    if isinstance(element, Power):
        return True
    usual = {"Delay": [0.0], "Gaussian": [0.0, 1.0]}
    return element.is_built_in() and values == usual.get(type(element).__name__)


def primed(function: str, order: int) -> str:
    """Return the symbol of a function's derivative: tanh′, tanh″ or [(·)²]′."""
    if not order:
        return function
    is_compound = re.search("^[(½]|[)ᵖ]$|^a/b|[<≤]", function)
    mark = "′″‴"[order - 1] if order < 4 else f"⁽{raised(order)}⁾"
    return f"[{function}]{mark}" if is_compound else function + mark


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
