"""The parts from which networks are assembled."""

from netgraph.elements import functions
from netgraph.elements.base import Converter, Signal, TNetElement
from netgraph.elements.converters import Arctan, Cos, Exp, Log, ReLU, Sigmoid, Sin, Softplus, Tanh
from netgraph.elements.links import (
    Bias,
    Delay,
    Divider,
    Input,
    Multiplier,
    Output,
    Summator,
    Synapse,
)
from netgraph.elements.parameter import Parameter
from netgraph.elements.parametric import Exponentiation, Gaussian, Logarithmic, Multiquadric, Power

__all__ = [
    "Arctan",
    "Bias",
    "Converter",
    "Cos",
    "Delay",
    "Divider",
    "Exp",
    "Exponentiation",
    "Gaussian",
    "Input",
    "Log",
    "Logarithmic",
    "Multiplier",
    "Multiquadric",
    "Output",
    "Parameter",
    "Power",
    "ReLU",
    "Sigmoid",
    "Signal",
    "Sin",
    "Softplus",
    "Summator",
    "Synapse",
    "TNetElement",
    "Tanh",
    "converter_classes",
    "converter_named",
]


def _precedence(cls: type[TNetElement]) -> int:
    return 0 if cls in functions.CLASSES else 1 + cls.is_built_in()


def converter_classes() -> dict[str, type[Converter]]:
    """Return every converter defined so far by its lower-case name.

    Examples
    --------
    >>> converter_classes()["tanh"]
    <class 'netgraph.elements.converters.Tanh'>
    """
    ordered = sorted(TNetElement.classes.values(), key=_precedence)
    return {
        cls.__name__.lower(): cls
        for cls in ordered
        if issubclass(cls, Converter) and not cls.__abstractmethods__
    }


def converter_named(name: str) -> type[Converter] | None:
    """Return the converter of a lower-case name, or refuse if two classes answer to it.

    Examples
    --------
    >>> converter_named("relu")
    <class 'netgraph.elements.converters.ReLU'>
    """
    found = [
        cls
        for cls in TNetElement.classes.values()
        if cls.__name__.lower() == name
        and issubclass(cls, Converter)
        and not cls.__abstractmethods__
    ]
    if len(found) > 1:
        found = [cls for cls in found if _precedence(cls)]
    if len(found) > 1:
        both = " and ".join(f"{cls.__module__}.{cls.__name__}" for cls in found)
        raise ValueError(
            f"the name {name!r} could mean {both}; give your own class a name that no other "
            "converter has, or add it with net.add"
        )
    return found[0] if found else None
