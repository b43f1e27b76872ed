"""The plain sentence that goes with each element's step in a lesson."""

from __future__ import annotations

from netgraph.elements import Bias, Input, Output, Synapse, TNetElement
from netgraph.elements.group import GroupKind
from netgraph.graph.dual import DUALITY, role_of
from netgraph.visual.lettering import typeset

_FORWARD = {
    "synapse": "A synapse multiplies its input by its weight",
    "bias": "A bias has no input: it sends out its own value",
    "summator": "A summator adds up its inputs",
    "multiplier": "A multiplier multiplies its inputs together",
    "converter": "A converter passes its input through its function",
    "divider": "A divider divides its first input by its second",
    "selector": "A selector chooses one of its signals, and passes it on unchanged",
    "comparison": "A comparison sends out 1 if it holds of its inputs, and 0 if not",
    "other": "This element computes its output from its inputs, by its FAction",
}
_PURPOSES = {
    GroupKind.SCALING: ", here as part of a fixed change of units",
    GroupKind.DUAL: ", here on the way to a derivative that the network itself computes",
}
_TERMINALS: dict[type, tuple[str, str]] = {  # Forward, then backward.
    Input: (
        "An input brings one number of the example into the network.",
        "The dual signal has reached an input, and tells how fast the error changes with it.",
    ),
    Output: (
        "The signal that arrives here is the network's answer.",
        "The error enters the dual graph at the output, and travels against the arrows.",
    ),
}
_GRADIENTS = {
    "synapse": ", whose gradient is the dual times the input",
    "bias": " and is the bias's gradient",
}


def _in_the_dual_graph(role: str) -> str:
    becomes, action = DUALITY[role]
    if becomes == role:
        return action.capitalize()
    return f"In the dual graph a {role} is a {becomes}: {action}"


LOOSE = "No path leads from here to an output, so no dual signal arrives and the error ignores it."
BRANCH = f"This signal was used in several places. {_in_the_dual_graph('branch point')}."
SHARED = "Several elements share this weight, so its gradient is the sum of their shares."
ERROR = (
    "The error measures how far the answer is from the target, and its slope is the dual signal "
    "that starts the way back."
)
UPDATE = "The weight takes a small step against its gradient, which is downhill for the error."


def sentence(element: TNetElement, backward: bool, shared: bool = False) -> str:
    if type(element) in _TERMINALS:
        return _TERMINALS[type(element)][backward]
    role = role_of(type(element))
    if not backward:
        purposes = (text for kind, text in _PURPOSES.items() if element.enclosing(kind))
        return f"{_FORWARD[role]}{next(purposes, '')}."
    gradient = _GRADIENTS.get(role, "")
    if gradient and shared:
        gradient = ", and this use of a shared weight gives one share of its gradient"
    if gradient and element.frozen:
        gradient = "; its value is frozen, so it needs no gradient"
    return f"{_in_the_dual_graph(role)}{gradient}."


def short_name(element: TNetElement, role: str) -> str:
    """Return what a parameter is called beside its element, where its whole key is not needed."""
    name = element.name.removeprefix(f"{element.group.name}." if element.group else "")
    if isinstance(element, (Synapse, Bias)) and name and not element.made_up_number:
        return typeset(name)
    return typeset(role)


def title(element: TNetElement) -> str:
    """Return the class and the name, as in ``Synapse w``, or ``Tanh 2`` for a made-up name."""
    return f"{type(element).__name__} {element.made_up_number or typeset(element.name)}"
