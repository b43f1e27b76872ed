"""Each gesture on the network, as calls of its public editing methods.

A request is a dictionary from the page, with elements by name. Each function returns the element
to select next, if any.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeAlias

from netgraph.elements import Bias, Delay, Input, Output, Parameter, Summator, Synapse, TNetElement
from netgraph.elements.group import GroupKind
from netgraph.fields import field
from netgraph.graph.paths import instant_path
from netgraph.graph.wiring import WiringError
from netgraph.names import unused
from netgraph.network import Network
from netgraph.visual.workbench.palette import element_classes, new_element

Request: TypeAlias = dict[str, Any]
MAX_NAME, MAX_LAYER = 60, 32
_FIRST_WEIGHT = 0.5  # Not 1, at which a new synapse would seem to do nothing.


class Offer(WiringError):
    """A refusal, with the edit that was probably meant."""

    def __init__(self, refusal: Exception, label: str, **edit: Any) -> None:
        super().__init__(str(refusal))
        self.offer = {"label": label, "edit": edit}


def add(net: Network, request: Request) -> TNetElement:
    what, names = field(request, "what", str), field(request, "sources", list, [])
    if what == "Input":
        return net.input(_free_terminal(net, "x"))
    if not net.inputs and what != "Bias":
        net.input(_free_terminal(net, "x"))
    sources = [net[str(name)] for name in names] or _loose_ends(net)
    sources = [source.Prev[0] if isinstance(source, Output) else source for source in sources]
    if what in ("neuron", "layer"):
        return _add_block(net, request, sources)
    if what == "Output":
        layer = sources[-1].enclosing(GroupKind.LAYER)
        ends = [element for element in layer.elements if not element.Next] if layer else []
        is_whole = len(ends) > 1 and len(ends) == len({e.group for e in layer.elements})  # type: ignore[union-attr]
        # One output of a layer that nothing reads yet means all of it.
        source = net.neuron(ends, name=net.free_name("n")) if is_whole else sources[-1]
        return net.output(_free_terminal(net, "y"), source)
    element = _fresh(what)
    least, most = element.source_range
    sources = (sources * least)[:least] if len(sources) < least else sources
    return net.add(element, *(sources[len(sources) - int(min(most, len(sources))) :]))


def connect(net: Network, request: Request) -> TNetElement:
    source, consumer = _element(net, request, "source"), _element(net, request, "consumer")
    neuron = consumer.enclosing(GroupKind.NEURON)
    sums = [e for e in neuron.elements if isinstance(e, Summator)] if neuron else []
    if neuron and len(sums) == 1 and not isinstance(consumer, Synapse):
        net.connect(source, sums[0])
        name = next(n for k in range(1, len(net) + 1) if (n := f"{neuron.name}.w{k}") not in net)
        with net.group(neuron.name):
            synapse = Synapse(_FIRST_WEIGHT, name=name)
            return net.insert(synapse, source, sums[0], len(sums[0].Prev) - 1)
    is_weighted = type(consumer) is Summator and any(type(e) is Synapse for e in consumer.Prev)
    if is_weighted and isinstance(source, Input):  # It gets a weight, as the other terms have.
        net.connect(source, consumer)
        return net.insert(Synapse(_FIRST_WEIGHT), source, consumer, len(consumer.Prev) - 1)
    if isinstance(consumer, Output | Delay) and consumer.Prev:
        net.reconnect(source, consumer, 0)
        return consumer
    try:
        net.connect(source, consumer)
    except WiringError as refusal:
        if not 0 < consumer.source_range[1] <= len(consumer.Prev) or instant_path(consumer, source):
            raise
        ends = {"source": source.name, "consumer": consumer.name, "place": len(consumer.Prev) - 1}
        raise Offer(refusal, "Replace its source", action="reconnect", **ends) from None
    return consumer


def reconnect(net: Network, request: Request) -> TNetElement:
    _, consumer, place = _wire(net, request)
    net.reconnect(_element(net, request, "source"), consumer, place)
    return consumer


def disconnect(net: Network, request: Request) -> None:
    net.disconnect(*_wire(net, request))


def insert(net: Network, request: Request) -> TNetElement:
    what, (source, consumer, place) = field(request, "what", str), _wire(net, request)
    if what != "neuron":
        return net.insert(_fresh(what), source, consumer, place)
    neuron = _add_block(net, request, [source])
    net.reconnect(neuron, consumer, place)
    return neuron


def swap(net: Network, request: Request) -> TNetElement:
    return net.replace(_element(net, request, "name"), _fresh(field(request, "what", str)))


def remove(net: Network, request: Request) -> None:
    if "group" in request:
        if (name := field(request, "group", str)) not in net.groups:
            raise ValueError(f"there is no group {name[:MAX_NAME]!r}")
        part: Any = net.groups[name]
        elements = part.elements
    else:
        elements = [part := _element(net, request, "name")]
    if field(request, "dependants", bool, False):
        return net.remove(*net.dependants(elements))
    (first, *others) = elements
    is_link = not others and len(first.Prev) == 1 and not isinstance(first, Delay | Output)
    if is_link and not (isinstance(first, Synapse) and len(net.dependants(elements)) == 1):
        net.replace(first, first.Prev[0])  # The wire closes over the gap.
        return None
    try:
        return net.remove(part)
    except WiringError as refusal:
        cause = ValueError(str(refusal).rpartition(" sources;")[0] + " sources")  # Less its advice.
        edit = {key: request[key] for key in ("action", "name", "group") if key in request}
        raise Offer(cause, "Delete all that depends on it", dependants=True, **edit) from None


def rename(net: Network, request: Request) -> TNetElement:
    old, name = _element(net, request, "name"), field(request, "to", str).strip()
    if len(name) > MAX_NAME or not name.isprintable():
        raise ValueError(f"a name may have up to {MAX_NAME} characters, all printable")
    # A parameter that goes by its only holder's name follows it.
    held = {
        p: p.copy(None) if _is_own(net, old, p) and p.name in (None, old.name) else p
        for p in old.parameters.values()
    }
    return net.replace(old, old.copy(name, held))


def share(net: Network, request: Request) -> TNetElement:
    element, key = _element(net, request, "name"), field(request, "key", str | None, None)
    if (old := element.parameters.get(field(request, "role", str))) is None:
        raise ValueError(f"{element.name!r} has no such parameter")
    new = (
        _parameter(net, request) if key else old.copy(unused(net.store.key_of(old), net.parameters))
    )
    held = {p: new if p is old else p for p in element.parameters.values()}
    return net.replace(element, element.copy(element.name, held))


def set_value(net: Network, request: Request) -> None:
    set_weights(net, {"values": {field(request, "key", str): field(request, "value", int | float)}})


def set_weights(net: Network, request: Request) -> None:
    values = field(request, "values", dict)
    for key in values:
        parameter = _parameter(net, {"key": key})
        parameter.value = field(values, key, int | float)
        parameter.bounds = parameter.bounds  # This refuses a value outside them.


def freeze(net: Network, request: Request) -> None:
    _parameter(net, request).frozen = field(request, "frozen", bool)


GESTURES: dict[str, Callable[[Network, Request], Any]] = {
    **{f.__name__: f for f in (add, connect, reconnect, disconnect, insert, swap, remove)},
    **{"rename": rename, "share": share, "freeze": freeze, "set": set_value},
    "weights": set_weights,
    "prune": lambda net, _: net.prune(),
    "randomise": lambda net, _: net.randomise(),
}


def _add_block(net: Network, request: Request, sources: list[TNetElement]) -> TNetElement:
    what, size = field(request, "converter", str | None, "Tanh"), field(request, "size", int, 3)
    if what:
        new_element(what)  # This refuses an unknown one.
    converter = element_classes()[what] if what else None
    if request["what"] == "neuron":
        return net.neuron(sources, converter, name=net.free_name("n"))
    if size > MAX_LAYER:
        raise ValueError(f"a layer may have up to {MAX_LAYER} neurons here")
    return net.layer(sources, size, converter, name=net.free_name("h"))[-1]


def _loose_ends(net: Network) -> list[TNetElement]:
    """What nothing reads yet is what a new element most likely follows."""
    loose = [e for e in net if not e.Next and not isinstance(e, Output)]
    return [e for e in loose if not isinstance(e, Input)] or [*net.inputs] or loose


def _fresh(what: str) -> TNetElement:
    element = new_element(what)
    return type(element)(_FIRST_WEIGHT) if isinstance(element, Synapse | Bias) else element


def _free_terminal(net: Network, stem: str) -> str:
    names = ["y"] * (stem == "y") + [f"{stem}{k}" for k in range(1 + (stem == "y"), len(net) + 3)]
    return next(name for name in names if name not in net)


def _is_own(net: Network, element: TNetElement, parameter: Parameter) -> bool:
    return all(e is element or parameter not in e.parameters.values() for e in net)


def _element(net: Network, request: Request, key: str) -> TNetElement:
    return net[field(request, key, str)]


def _parameter(net: Network, request: Request) -> Parameter:
    if (key := field(request, "key", str)) not in net.parameters:
        raise ValueError(f"there is no parameter {key[:MAX_NAME]!r}")
    return net.parameters[key]


def _wire(net: Network, request: Request) -> tuple[TNetElement, TNetElement, int]:
    consumer, place = _element(net, request, "consumer"), field(request, "place", int)
    if place not in range(len(consumer.Prev)):
        raise ValueError(f"{consumer.name!r} has no source number {place}")
    return consumer.Prev[place], consumer, place
