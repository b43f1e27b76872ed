"""The plain sentence that goes with each element's step in a lesson."""

from __future__ import annotations

import re

from netgraph.elements import (
    Bias,
    Converter,
    Input,
    Multiplier,
    Output,
    Summator,
    Synapse,
    TNetElement,
)
from netgraph.visual.lettering import typeset

# Forward, then backward. The first class that fits is taken.
_SENTENCES: dict[type, tuple[str, str]] = {
    Input: (
        "An input brings one number of the example into the network.",
        "The dual signal has reached an input, and tells how fast the error changes with it.",
    ),
    Output: (
        "The signal that arrives here is the network's answer.",
        "The error enters the dual graph at the output, and travels against the arrows.",
    ),
    Synapse: (
        "A synapse multiplies its input by its weight.",
        "The dual signal goes back through the same weight{gradient}.",
    ),
    Bias: (
        "A bias has no input: it sends out its own value.",
        "A bias has no source, so the dual signal ends here{gradient}.",
    ),
    Summator: (
        "A summator adds up its inputs.",
        "In the dual graph a summator is a branch point: every source gets the same dual signal.",
    ),
    Multiplier: (
        "A multiplier multiplies its inputs together.",
        "Each factor gets the dual signal times all the other factors.",
    ),
    Converter: (
        "A converter passes its input through its function.",
        "In the dual graph a converter is a gain: the dual signal is multiplied by the slope of "
        "the function at this input.",
    ),
    TNetElement: (
        "This element computes its output from its inputs, by its FAction.",
        "Each source gets the dual signal times the slope of the output by that source.",
    ),
}
_GRADIENTS: dict[type, str] = {
    Synapse: ", whose gradient is the dual times the input",
    Bias: " and is the bias's gradient",
}
LOOSE = "No path leads from here to an output, so no dual signal arrives and the error ignores it."
BRANCH = (
    "This signal was used in several places, so the dual signals that come back are added: "
    "in the dual graph a branch point is a summator."
)
SHARED = "Several elements share this weight, so its gradient is the sum of their shares."
ERROR = (
    "The error measures how far the answer is from the target, and its slope is the dual signal "
    "that starts the way back."
)
UPDATE = "The weight takes a small step against its gradient, which is downhill for the error."


def sentence(element: TNetElement, backward: bool, shared: bool = False) -> str:
    cls = next(cls for cls in _SENTENCES if isinstance(element, cls))
    if not backward and element.group and element.group.kind == "scaling":
        return _SENTENCES[cls][0][:-1] + ", here as part of a fixed change of units."
    gradient = _GRADIENTS.get(cls, "")
    if shared:
        gradient = ", and this use of a shared weight gives one share of its gradient"
    if all(parameter.frozen for parameter in element.parameters.values()):
        gradient = "; its value is frozen, so it needs no gradient"
    return _SENTENCES[cls][backward].format(gradient=gradient)


def short_name(element: TNetElement, role: str) -> str:
    """Return what a parameter is called beside its element, where its whole key is not needed."""
    name = element.name.removeprefix(f"{element.group.name}." if element.group else "")
    if isinstance(element, (Synapse, Bias)) and name and not _made_up_number(element):
        return typeset(name)
    return typeset(role)


def title(element: TNetElement) -> str:
    """Return the class and the name, as in ``Synapse w``, or ``Tanh 2`` for a made-up name."""
    return f"{type(element).__name__} {_made_up_number(element) or typeset(element.name)}"


def _made_up_number(element: TNetElement) -> str:
    match = re.fullmatch(re.escape(type(element).__name__.lower()) + r"(\d+)", element.name)
    return match[1] if match else ""
