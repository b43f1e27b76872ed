"""A network as plain lists and dictionaries, and back. docs/file-format.md describes them.

A parameter's ``bounds`` are ``[low, high]``, with null for none. Its value may lie outside them.

The metadata's ``columns`` has the ``inputs`` and ``targets`` by name, whether the table ``named``
them, their ``positions`` from 0 with the table's ``width``, the ``lags``, and ``present`` if a
row's own inputs follow its lags. Its ``meanings`` give a column's ``unit``, its ``labels``, or the
``origin`` from which its days are counted, with ``day_first`` if the fitted dates showed it.

``row_noise`` has the σ ``column``, its ``factors`` by target, and σ by ``bands`` of prediction.
``recent_rows`` are a stream's lags, latest first, and ``unfilled`` counts the rows that it still
needs to refill its delays after a gap.
"""

from __future__ import annotations

import functools
import inspect
import sys
from typing import Any

from netgraph.elements import Parameter, TNetElement
from netgraph.elements.group import Group
from netgraph.elements.purity import names_in
from netgraph.fields import field
from netgraph.network import Network

_VERSION_1 = {
    *("Input", "Output", "Synapse", "Bias", "Summator", "Multiplier", "Delay"),
    *("Tanh", "Sigmoid", "ReLU", "Softplus", "Sin", "Cos", "Exp", "Log", "Arctan"),
    *("Power", "Exponentiation", "Gaussian", "Multiquadric", "Logarithmic"),
}


def describe(net: Network) -> dict[str, Any]:
    keys = {parameter: key for key, parameter in net.parameters.items()}
    parameters = [
        _without_defaults(key=key, frozen=p.frozen, named=bool(p.name))
        | {"value": p.value}
        | _without_defaults(bounds=p.bounds != (None, None) and p.bounds)
        for p, key in keys.items()
    ]
    groups = [
        _without_defaults(name=group.name, kind=group.kind, parent=_name(group.parent), of=group.of)
        for group in dict.fromkeys(g for e in net if e.group for g in e.group.path)
    ]
    elements, classes = [], dict[str, type]()
    for element in net.elements:
        if not element.is_built_in():
            _require_state_in_parameters(element)
            if classes.setdefault(type(element).__name__, type(element)) is not type(element):
                raise ValueError(
                    f"cannot save {element!r}: a file knows a class by its name, and the network "
                    "has two classes of that name; rename one, or build the network again"
                )
        entry = _without_defaults(
            name=element.name,
            **{"class": type(element).__name__},
            custom=not element.is_built_in(),
            sources=[source.name for source in element.Prev],
            parameters={role: keys[held] for role, held in element.parameters.items()},
            group=_name(element.group),
        )
        elements.append(entry)
    state = {delay.name: net.held[delay] for delay in net.delays if delay in net.held}
    return {
        "metadata": net.metadata,
        "parameters": parameters,
        "groups": groups,
        "elements": elements,
        "state": state,
    }


def version_needed(document: dict[str, Any]) -> int:
    """Return the first version of the format that holds a document: more releases open it."""
    columns = document["metadata"].get("columns")
    is_new = (
        any("bounds" in entry for entry in document["parameters"])
        or any("custom" not in e and e["class"] not in _VERSION_1 for e in document["elements"])
        or "loss" in document.get("learner", ())
        or (isinstance(columns, dict) and ("present" in columns or _reads_text(columns)))
    )
    return 2 if is_new else 1


def _reads_text(columns: dict[str, Any]) -> bool:
    meanings = columns.get("meanings")
    return isinstance(meanings, dict) and any(
        isinstance(each, dict) and each.keys() - {"unit"} for each in meanings.values()
    )


def rebuild(document: dict[str, Any]) -> Network:
    net = Network()
    net.metadata = field(document, "metadata", dict)
    for entry in field(document, "parameters", list):
        key = field(entry, "key", str)
        name = key if field(entry, "named", bool, False) else None
        value, frozen = field(entry, "value", int | float), field(entry, "frozen", bool, False)
        parameter = Parameter(value, name, frozen)
        if (bounds := field(entry, "bounds", list, None)) is not None:
            if len(bounds) != 2 or not all(map(_is_limit, bounds)):
                raise ValueError(
                    f"the bounds of {key!r} must be two numbers or nulls, not {str(bounds)[:60]}"
                )
            parameter.value = next((limit for limit in bounds if limit is not None), value)
            parameter.bounds = tuple(bounds)
            parameter.value = value  # It may have been set outside them by hand.
        net.add_parameter(parameter, key)

    groups: dict[str, Group] = {}
    for entry in field(document, "groups", list):
        if (name := field(entry, "name", str)) in groups:
            raise ValueError(f"the group {name!r} is repeated")
        groups[name] = Group(
            name,
            field(entry, "kind", str, ""),
            _group(entry, "parent", groups),
            field(entry, "of", str, None),
        )

    sources = {}
    for entry in field(document, "elements", list):
        element = _element(entry, net)
        element.group, sources[element] = (
            _group(entry, "group", groups),
            field(entry, "sources", list, []),
        )
    elements = {element.name: element for element in sources}
    net.assemble({e: [_named(elements, name, "element") for name in sources[e]] for e in sources})

    state, delays = field(document, "state", dict), {delay.name: delay for delay in net.delays}
    for name in state:
        net.held[_named(delays, name, "delay")] = Parameter(field(state, name, int | float)).value
    return net


def _is_limit(limit: Any) -> bool:
    return limit is None or (type(limit) in (int, float) and abs(limit) <= sys.float_info.max)


def _group(entry: Any, key: str, groups: dict[str, Group]) -> Any:
    name = field(entry, key, str, None)
    return None if name is None else _named(groups, name, "group")


def _element(entry: Any, net: Network) -> TNetElement:
    name, class_name = field(entry, "name", str), field(entry, "class", str)
    cls = TNetElement.classes.get((class_name, not field(entry, "custom", bool, False)))
    if cls is None or inspect.isabstract(cls):
        raise ValueError(
            f"{name!r} is of the class {class_name!r}, which is not defined; define or import it "
            "first (on the command line, with --import MODULE)"
        )
    roles = field(entry, "parameters", dict, {})
    held = {role: _named(net.parameters, key, "parameter") for role, key in roles.items()}
    if cls.is_built_in():
        fits = tuple(held) == _roles(cls)
    else:
        try:
            inspect.signature(cls.FAction).bind(cls, *field(entry, "sources", list, []), *held)
            fits = True
        except TypeError:
            fits = False
    if not fits:
        raise ValueError(f"the sources and parameters of {name!r} do not fit {class_name}")
    return _blank(cls, name, held)


def _blank(cls: type[TNetElement], name: str, parameters: Any) -> TNetElement:
    """Make an element from its parameters alone. Its own constructor does not run."""
    element = object.__new__(cls)
    TNetElement.__init__(element, parameters=parameters, name=name)
    return element


@functools.cache
def _roles(cls: type[TNetElement]) -> tuple[str, ...]:
    return tuple(cls().parameters)


def _require_state_in_parameters(element: TNetElement) -> None:
    """Refuse an element whose actions read attributes of its own, which a file would lose."""
    extras = vars(element).keys() - vars(_blank(type(element), element.name, {})).keys()
    if not extras:
        return
    methods = [
        member.fget if isinstance(member, property) else member
        for cls in type(element).__mro__
        for name, member in vars(cls).items()
        if not name.startswith("__")
    ]
    read = {name for method in methods for name in names_in(getattr(method, "__code__", None))}
    if lost := extras & read:
        raise ValueError(
            f"cannot save {element!r}: a file holds only parameters, but its methods use "
            f"{', '.join(sorted(lost))}; make each a Parameter(value, frozen=True)"
        )


def _named(things: Any, name: Any, kind: str) -> Any:
    if not isinstance(name, str) or name not in things:
        raise ValueError(f"it refers to the {kind} {str(name)[:60]!r}, which it does not hold")
    return things[name]


def _name(group: Group | None) -> str | None:
    return group.name if group else None


def _without_defaults(**entries: Any) -> dict[str, Any]:
    return {key: value for key, value in entries.items() if value}
