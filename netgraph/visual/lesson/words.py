"""The plain sentence that goes with each step of a lesson."""

from __future__ import annotations

from netgraph.elements import Input, Output, TNetElement
from netgraph.elements.group import GroupKind
from netgraph.graph.dual import DUALITY, role_of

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
        "The dual signal has reached an input, and tells how fast {} changes with it.",
    ),
    Output: (
        "The signal that arrives here is the network's answer.",
        "The slope of {} enters the dual graph at the output, and travels against the arrows.",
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


LOOSE = "No path leads from here to {0}, so no dual signal arrives."
NO_TARGET = "This step has no target, so no error enters here."
BRANCH = f"This signal was used in several places. {_in_the_dual_graph('branch point')}."
SHARED = "Several elements share this weight, so its gradient is the sum of their shares."
SHARED_IN_TIME = "Every time step uses this weight, so its gradient is the sum of their shares."
INITIAL_STATE = "A delay starts from this value, since no step comes before the first."
DELAYED = " A delay brings it a signal from step {}."
BACK_IN_TIME = " What goes back through the delay reaches the step before, step {}."
_SLOPE = "its slope is the dual signal that starts the way back."
ERRORS = {
    "squared": f"The error measures how far the answer is from the target, and {_SLOPE}",
    "huber": "Huber's error is the squared one up to a distance of 1, and a straight line beyond, "
    f"so a far target pulls no harder. As always, {_SLOPE}",
    "custom": f"This error is a graph of elements too, with a dual of its own. As always, {_SLOPE}",
}
WHOLE_ERROR = "The error of the sequence is the sum of the errors of its steps."
TWO_CLASSES = (
    "The output is a logit: a score of any size. The sigmoid turns it into the probability p of "
    "class 1, which leaves 1 − p for class 0.",
    "Cross-entropy is −ln of the probability given to the true class: near 0 for a confident right "
    "answer, and large for a confident wrong one.",
    "The slope of E by p is (p − target) / (p(1 − p)), and the sigmoid's slope is p(1 − p). In "
    "their product only p − target is left, so a wrong answer always sends a strong signal.",
)
MANY_CLASSES = (
    "The outputs are logits: scores of any size. Softmax makes each positive with exp, and divides "
    "by their sum, so they become probabilities that add up to 1.",
    "The target is 1 for the true class and 0 for the others, so cross-entropy is −ln of the "
    "probability given to the true class.",
    "Put softmax into the error: E = ln(Σ exp(logit)) − Σ target × logit. By one logit, the first "
    "term's slope is that logit's p, and the second's is its target. So the dual is p − target.",
)
SHORT_NAME = "There is no target, so we differentiate the output itself. Call it {}."
SUM_OF_OUTPUTS = (
    "One pass through the dual graph differentiates one number. With several outputs and no "
    "target, that is their sum {}, so each slope found is the sum of the outputs' slopes."
)
START_FROM_ONE = (
    "There is no target and no error: we want the slopes of {} itself. It changes exactly as fast "
    "as the output does, so the first dual signal is 1."
)
START_FROM_ONES = "Each output counts once in {}, so the dual signal that enters at each is 1."
UPDATE = "The weight takes a small step against its gradient, which is downhill for the error."


def sentence(
    element: TNetElement, backward: bool, shared: bool = False, objective: str = ""
) -> str:
    if type(element) in _TERMINALS:
        return _TERMINALS[type(element)][backward].format(objective)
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
