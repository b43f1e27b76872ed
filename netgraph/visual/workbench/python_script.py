"""A short Python program that builds a network again."""

from __future__ import annotations

import inspect
import textwrap
from collections import Counter

from netgraph.elements import (
    Bias,
    Delay,
    Input,
    Output,
    Parameter,
    Power,
    Summator,
    Synapse,
    TNetElement,
)
from netgraph.elements.group import Group, GroupKind
from netgraph.exporters.identifiers import distinct_symbols
from netgraph.graph.paths import ordered, reached
from netgraph.network import Network


def python_script(net: Network) -> str:
    return _Writer(net).text()


class _Writer:
    def __init__(self, net: Network) -> None:
        self._net = net
        self._holders = Counter(p for element in net for p in element.parameters.values())
        self._own = [*dict.fromkeys(type(e) for e in net if not e.is_built_in())]
        self._declared = [p for p in net.parameters.values() if p.name or self._holders[p] > 1]
        self._neurons = {group for group in net.groups.values() if self._is_plain_neuron(group)}
        wishes = {e: e.group.name if e.group in self._neurons else e.name for e in net if e.group}
        wishes = {e: wishes.get(e, e.name) for e in net if self._is_written(e)}
        names = [*wishes.values(), *map(net.store.key_of, self._declared)]
        taken = {"ng", "np", "net", *(cls.__name__ for cls in self._own)}
        symbols = distinct_symbols(dict(enumerate(names)), reserved=taken).values()
        self._symbol = dict(zip([*wishes, *self._declared], symbols, strict=True))

    def text(self) -> str:
        net, inside = self._net, tuple[Group, ...]()
        lines = ["import numpy as np\n"] * bool(self._own) + ["import netgraph as ng\n"]
        lines += [*map(_definition, self._own), "net = ng.Network()"]
        lines += [f"{self._symbol[p]} = {p!r}".replace("= P", "= ng.P", 1) for p in self._declared]
        # Rows list inputs and outputs in the order added, so that order is kept.
        wiring = {e: e.Prev for e in sorted(net, key=lambda e: not isinstance(e, Input))}
        for earlier, later in zip(net.outputs, net.outputs[1:], strict=False):
            wiring[later] += (earlier,) * (later not in _upstream(earlier))
        for element in filter(self._is_written, ordered(wiring)):
            path = element.group.path if element.group else ()
            path = path[:-1] if element.group in self._neurons else path
            for depth, group in enumerate(path):
                if path[: depth + 1] != inside[: depth + 1]:
                    of = f", of={group.of!r}" * bool(group.of)
                    opening = f"with net.group({group.name!r}, {str(group.kind)!r}{of}):"
                    lines.append("    " * depth + opening)
            lines.append(f"{'    ' * len(path)}{self._symbol[element]} = {self._call(element)}")
            inside = path
        for delay in net.delays:
            lines += [f"net.connect({self._symbol[s]}, {self._symbol[delay]})" for s in delay.Prev]
        return "\n".join(lines) + "\n"

    def _call(self, element: TNetElement) -> str:
        if element.group in self._neurons:
            return self._neuron(element.group)
        sources = [] if isinstance(element, Delay) else [self._symbol[s] for s in element.Prev]
        if isinstance(element, Input | Output):
            return (
                f"net.{type(element).__name__.lower()}({', '.join([repr(element.name), *sources])})"
            )
        return f"net.add({', '.join([self._new(element, not element.made_up_number), *sources])})"

    def _neuron(self, group: Group) -> str:
        synapses = [e for e in group.elements if isinstance(e, Synapse)]
        bias = [self._value(e, e.parameters["value"]) for e in group.elements if type(e) is Bias]
        last = group.elements[-1]
        arguments = [
            f"[{', '.join(self._symbol[synapse.Prev[0]] for synapse in synapses)}]",
            *([] if isinstance(last, Summator) else [self._new(last, False)]),
            f"weights=[{', '.join(self._value(e, e.parameters['weight']) for e in synapses)}]",
            f"bias={bias[0] if bias else None}",
            f"name={group.name!r}",
        ]
        return f"net.neuron({', '.join(arguments)})"

    def _new(self, element: TNetElement, named: bool) -> str:
        cls, held = type(element), element.parameters
        accepted = inspect.signature(cls).parameters
        values = {role: self._value(element, parameter) for role, parameter in held.items()}
        if not values.keys() <= accepted.keys():
            raise ValueError(
                f"a script cannot make {element.name!r}, since {cls.__name__} does not take its "
                "parameters as arguments of the same names; download the model file"
            )
        arguments = [
            value if element.is_built_in() else f"{role}={value}" for role, value in values.items()
        ]
        arguments += [f"name={element.name!r}"] * (named and "name" in accepted)
        return f"{'ng.' * element.is_built_in()}{cls.__name__}({', '.join(arguments)})"

    def _value(self, element: TNetElement, parameter: Parameter) -> str:
        if parameter in self._symbol:
            return self._symbol[parameter]
        is_usual = parameter.frozen == isinstance(element, Power | Delay) and element.is_built_in()
        is_plain = is_usual and parameter.bounds == (None, None)
        return repr(parameter.value) if is_plain else f"ng.{parameter!r}"

    def _is_written(self, element: TNetElement) -> bool:
        return element.group not in self._neurons or element is element.group.elements[-1]

    def _is_plain_neuron(self, group: Group) -> bool:
        """Tell whether ``net.neuron`` would make just this group."""
        elements = group.elements
        count = sum(isinstance(element, Synapse) for element in elements)
        total = next((element for element in elements if isinstance(element, Summator)), None)
        if group.kind != GroupKind.NEURON or total is None:
            return False
        terms, rest = elements[: elements.index(total)], elements[elements.index(total) + 1 :]
        suffixes = [f"w{k + 1}" for k in range(count)] + ["b"] * (len(terms) - count) + ["sum", "f"]
        return (
            [e.name for e in elements] == [f"{group.name}.{s}" for s in suffixes][: len(elements)]
            and [*map(type, terms)] == [Synapse] * count + [Bias] * (len(terms) - count)
            and total.Prev == terms
            and all(e.Prev == (total,) and not isinstance(e, Delay | Output) for e in rest)
            and all(e.group is group and len(e.Next) == 1 for e in elements[:-1])
            and elements[-1].group is group
        )


def _upstream(element: TNetElement) -> dict[TNetElement, TNetElement]:
    return reached([element], lambda e: () if isinstance(e, Delay) else e.Prev)


def _definition(cls: type) -> str:
    if cls.__module__ != "__main__" and cls.__qualname__ == cls.__name__:
        return f"from {cls.__module__} import {cls.__name__}\n"
    try:
        return f"\n{textwrap.dedent(inspect.getsource(cls))}\n"
    except (OSError, TypeError):
        return f"# Put the definition of your class {cls.__name__} here.\n"
