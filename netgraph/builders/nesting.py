"""One network as a part of another."""

from __future__ import annotations

from collections.abc import Collection, Container, Sequence
from contextlib import ExitStack

from netgraph.elements import Input, Output, Parameter, TNetElement
from netgraph.graph.wiring import Graph, WiringError


def include(
    net: Graph, part: Graph, sources: Sequence[TNetElement], reserved: Collection[str] = ()
) -> list[TNetElement]:
    """Copy `part` into `net`, fed by `sources` in place of its inputs. Return its output signals.

    Weights keep their order. A name that is taken, or `reserved` for later, gets a prime.

    Examples
    --------
    >>> import netgraph as ng
    >>> net, square = ng.Network(), ng.from_formula("x*x")
    >>> signals = include(net, square, include(net, square, [net.input("x")]))
    >>> _ = net.output("y", *signals)
    >>> net.forward([3.0])
    array([81.])
    """
    if len(sources) != len(part.inputs):
        raise WiringError(f"the part has {len(part.inputs)} input(s), not {len(sources)}")
    for source in sources:
        net._require_member(source)
    parameters = {}
    for key, old in list(part.parameters.items()):
        key = _unused(key, net.parameters)
        parameters[old] = net.add_parameter(Parameter(old.value, old.name and key, old.frozen), key)

    copies: dict[TNetElement, TNetElement] = dict(zip(part.inputs, sources, strict=True))
    inner = [element for element in part if not isinstance(element, (Input, Output))]
    group_names = {group: _unused(name, net.groups) for name, group in part.groups.items()}
    for element in inner:
        twin = copies[element] = element.stand_in()
        held = {role: parameters[old] for role, old in element.parameters.items()}
        TNetElement.__init__(twin, parameters=held, name=_unused(element.name, net, reserved))
        with ExitStack() as groups:
            for group in element.group.path if element.group else ():
                groups.enter_context(net.group(group_names[group], group.kind))
            net._enter(twin)
    for output in part.outputs:
        copies[output] = copies[output.Prev[0]]
    net._wire_all({copies[e]: tuple(copies[source] for source in e.Prev) for e in inner})
    return [copies[output] for output in part.outputs]


def _unused(name: str, *taken: Container[str]) -> str:
    while any(name in names for names in taken):
        name += "′"
    return name
