"""Adding elements to a graph, and naming them. A refusal changes nothing."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, TypeAlias, TypeVar

from netgraph.elements import Input, Output, Parameter, TNetElement
from netgraph.elements.arithmetic import signal
from netgraph.elements.group import Group
from netgraph.elements.links import Terminal
from netgraph.elements.operand import Operand
from netgraph.graph.building.chains import merge_chains
from netgraph.graph.paths import ordered
from netgraph.graph.wiring import Graph, WiringError, kind_of_end

ElementT = TypeVar("ElementT", bound=TNetElement)
Source: TypeAlias = Operand | float
"""An element, or what can become one: a number, a parameter, or arithmetic on parameters."""


class Assembly(Graph):
    """A graph that can grow."""

    def __init__(self) -> None:
        super().__init__()
        self.open_group: Group | None = None
        self._numbering: Counter[str] = Counter()
        self._arcs_made = 0
        self._duals: dict[str, Group] = {}
        self._journals: list[list[str]] = []  # The names added in each open `all_or_nothing`.
        self._extensible: set[str] = set()
        self._chained: list[str] = []

    def input(self, name: str) -> Input:
        """Add an input. Rows of data list the inputs in the order added."""
        return self.add(Input(name=name))

    def output(self, name: str, source: Source) -> Output:
        """Make the signal of `source` an output."""
        output = self.add(Output(name=name), source)
        self._look()
        return output

    def add(self, element: ElementT, *sources: Source) -> ElementT:
        """Add an element that is fed by `sources`, and return it. A number becomes a bias."""
        self._require_new(element)
        require_source_count(element, len(sources))
        fed: Any = sources
        for source in sources:
            if getattr(source, "_wiring", None) is not self:
                with self.all_or_nothing():
                    return self.add(element, *map(self.signal, sources))
        return self._attach(element, fed)

    def extend(self, element: ElementT, first: Source, *others: Source) -> ElementT:
        """Add a link to a chain such as a + b + c, which becomes one element. See `chains`."""
        self.add(element, first, *others)
        self._extensible.add(element.name)
        if isinstance(first, type(element)) and first.name in self._extensible:
            self._chained.append(first.name)
        return element

    def signal(self, source: Source) -> TNetElement:
        """Return an element of this network that carries `source`, adding it if need be."""
        element: Any = source
        if getattr(source, "_wiring", None) is not self:
            if isinstance(source, TNetElement | str):
                self.require_members([element])
            element = signal(self, source)
        return element  # type: ignore[no-any-return]

    def add_parameter(self, parameter: Parameter, key: str | None = None) -> Parameter:
        """Give a parameter its place in `weights` now, ahead of the element that will hold it."""
        self.store.adopt(parameter, key or self.free_name("parameter"))
        self._edited()
        return parameter

    def assemble(self, wiring: Mapping[TNetElement, Sequence[TNetElement]]) -> None:
        """Add many elements, each with its sources, in any order. They may loop through delays.

        An element whose ``group`` is set keeps it, and so brings that group into the network.
        """
        for element, sources in wiring.items():
            self._require_new(element)
            require_source_count(element, len(sources))
        self.require_members(s for sources in wiring.values() for s in sources if s not in wiring)
        ordered(wiring)
        with self.all_or_nothing():
            for element in wiring:
                self._enter(element, element.group or self.open_group)
        for element, sources in wiring.items():
            self._link(sources, element)

    @contextmanager
    def group(self, name: str, kind: str = "group", of: str | None = None) -> Iterator[Group]:
        """Put the elements added in a ``with`` block into a group; a known name reopens its group.

        `GroupKind` lists the kinds that mean something to the library. A dual is `of` an element.
        Groups nest, up to 32 deep.
        """
        outer, name = self.open_group, self.group_name(name)
        group = self._groups.get(name) or Group(name, kind, outer, of)
        if outer not in (None, group.parent):
            raise WiringError(f"the group name {name!r} is taken; choose another")
        self.open_group = self._groups[name] = group
        try:
            yield group
        finally:
            self.open_group = outer
            if not group.members:  # A group exists only while it has members.
                self._groups.pop(name, None)

    def group_name(self, name: str) -> str:
        """Return what a group is called here. If another group has one of that name inside it, or
        it is outside them all, the name of the open group goes in front."""
        outer, known = self.open_group, self._groups.get(name)
        return f"{outer.name}.{name}" if outer and known and known.parent is not outer else name

    @contextmanager
    def all_or_nothing(self) -> Iterator[None]:
        """If the ``with`` block fails, take out the elements that it added."""
        self._journals.append(added := list[str]())
        try:
            yield
        except Exception:
            for name in added[::-1]:
                if name in self._elements:
                    self._leave(self._elements[name])
            raise
        finally:
            self._journals.pop()

    def free_name(self, stem: str) -> str:
        """Return `stem` with a number that makes it unused."""
        while True:
            self._numbering[stem] += 1
            name = f"{stem}{self._numbering[stem]}"
            if not (name in self._elements or name in self.store.by_key or name in self._groups):
                return name

    def require_members(self, elements: Iterable[TNetElement]) -> None:
        for element in elements:
            if getattr(element, "_wiring", None) is self:
                continue
            if not isinstance(element, TNetElement):
                raise TypeError(
                    f"expected an element, not {element!r}; net[name] finds one by name"
                )
            state = "is not added yet" if element._wiring is None else "belongs to another network"
            raise WiringError(f"{element!r} {state}")

    def _require_new(self, element: TNetElement) -> None:
        if not isinstance(element, TNetElement):
            raise TypeError(f"add takes an element, such as ng.Tanh(), not {element!r}")
        if not hasattr(element, "_wiring"):
            raise TypeError(f"{type(element).__name__}.__init__ must call super().__init__()")
        if element._wiring is not None:
            where = "this" if element._wiring is self else "another"
            raise WiringError(f"{element!r} is in {where} network already; make a new element")

    def _look(self) -> None:
        if self._chained:
            merge_chains(self)

    def _edited(self) -> None:
        self._cache.clear()

    def _attach(self, element: ElementT, sources: Iterable[TNetElement]) -> ElementT:
        """Add an element that is known to be new, and to suit its sources."""
        self._enter(element, self.open_group)
        self._link(sources, element)
        return element

    def _enter(self, element: TNetElement, group: Group | None) -> None:
        name = element._name or self.free_name(type(element).__name__.lower())
        if name in self._elements:
            if group and name not in group.members and not isinstance(element, Terminal):
                name = f"{group.name}.{name}"
            if name in self._elements:
                raise WiringError(f"the name {element.name!r} is taken; give {element!r} another")
        path = group.path if group else ()
        for each in path:
            if self._groups.get(each.name, each) is not each:
                raise WiringError(f"the group name {each.name!r} is taken; choose another")
        if held := element._parameters:
            keys = default_keys(element, name)
            if len(keys) > 1:
                self.store.require_room(keys)
            for parameter in keys:
                self.store.adopt(parameter, keys[parameter])
            self.store.hold(held.values())
        element._name, element._wiring, element.group = name, self, group
        for each in path:
            each.members[name], self._groups[each.name] = element, each
            if each.of:
                self._duals[each.name] = each
        self._elements[name], self._sources[name], self._consumers[name] = element, {}, {}
        if kind := kind_of_end(element.__class__):
            self._ends[kind][name] = element
        for journal in self._journals:
            journal.append(name)
        self._edited()

    def _leave(self, element: TNetElement) -> None:
        name = element.name
        for arc, source in self._sources.pop(name).items():
            del self._consumers[source][arc]
        for arc, consumer in self._consumers.pop(name).items():
            del self._sources[consumer][arc]
        self.store.release(element._parameters.values())
        for group in element.group.path if element.group else ():
            del group.members[name]
            if not group.members:
                self._groups.pop(group.name, None)
                self._duals.pop(group.name, None)
        del self._elements[name]
        self._ends.get(kind_of_end(element.__class__), {}).pop(name, None)
        self._extensible.discard(name)
        element._wiring = element.group = None
        self._edited()

    def _link(self, sources: Iterable[TNetElement], element: TNetElement) -> None:
        name, arc = element._name, self._arcs_made
        arcs = self._sources[name]
        for source in sources:
            arc += 1
            tail = arcs[arc] = source._name
            self._consumers[tail][arc] = name
        self._arcs_made = arc
        self._edited()


def default_keys(element: TNetElement, name: str) -> dict[Parameter, str]:
    held = element._parameters
    if len(held) == 1:
        (parameter,) = held.values()
        return {parameter: name}
    return {p: f"{name}.{role}" for role, p in held.items()}


def require_source_count(element: TNetElement, count: int) -> None:
    least, most = element.source_range
    if not least <= count <= most:
        wanted = least if least == most else f"{least} to {most}"
        if most == math.inf:
            wanted = f"at least {least}"
        called = f"the {type(element).__name__} {element.name!r}" if element.name else repr(element)
        raise WiringError(f"{called} takes {wanted} source(s), not {count}")
