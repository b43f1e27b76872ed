"""Reading the groups that `Network.derivative` builds.

Only names survive a file or a copy, so they tell the story: ``dual1.tanh1`` is the gain of
``tanh1``, ``dual2.dual1.tanh1`` is the gain of that gain, and ``dual2.∂u/∂x/∂y`` is a result.
"""

from __future__ import annotations

import re
from itertools import groupby

from netgraph.elements import Output, Summator, TNetElement
from netgraph.elements.group import Group, GroupKind
from netgraph.graph.wiring import Graph
from netgraph.visual.lettering import raised, typeset

_DUAL = re.compile(r"\bdual\d+\.")


def is_tap(source: TNetElement, consumer: TNetElement) -> bool:
    """Whether a dual graph reads this signal from outside, to set a gain."""
    dual = consumer.enclosing(GroupKind.DUAL)
    return dual is not None and source.name not in dual.members


def origin(net: Graph, gain: Group) -> tuple[TNetElement | None, int]:
    """Return the element that a gain comes from, if it is still there, and how many duals back."""
    name, order = _DUAL.subn("", gain.name)
    if name not in net:
        return None, max(order, 1)
    return net[name], max(order, 1)


def result_of(net: Graph, element: TNetElement) -> tuple[str, list[str]] | None:
    """If the element is a derivative, return what of, and by which variables."""
    if not (type(element) is Summator and element.group and element.group.kind == GroupKind.DUAL):
        return None
    y, *variables = element.name.partition(".∂")[2].split("/∂")
    if y in net and not isinstance(net[y], Output):  # It may have become an output since.
        outputs = (consumer.name for consumer in net[y].Next if isinstance(consumer, Output))
        y = next(outputs, y.removesuffix(".sum").removesuffix(".f"))
    return (y, variables) if variables and len(element.Prev) == 1 else None


def fraction(y: str, variables: list[str]) -> str:
    """Write a derivative as Leibniz did.

    Examples
    --------
    >>> fraction("u", ["x", "x", "t"])
    '∂³u/∂x²∂t'
    """

    def power(count: int) -> str:
        return raised(count) * (count > 1)

    below = "".join(f"∂{typeset(x)}{power(len([*run]))}" for x, run in groupby(variables))
    return f"∂{power(len(variables))}{typeset(y)}/{below}" if variables else typeset(y)


def dual_title(net: Graph, dual: Group) -> str:
    """Call a dual graph after the signal from which it starts."""
    result = result_of(net, dual.elements[-1])
    return f"dual of {fraction(result[0], result[1][:-1])}" if result else typeset(dual.name)
