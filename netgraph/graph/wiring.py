"""The wiring of elements into a graph, and the dual graph that comes with it."""

from __future__ import annotations

import gc
import math
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from types import MappingProxyType
from typing import Any, TypeVar

import networkx as nx
import numpy as np
from numpy.typing import ArrayLike, NDArray

from netgraph.arrays import Floats, as_row
from netgraph.elements import Delay, Input, Output, Parameter, TNetElement
from netgraph.elements.group import MAX_GROUP_DEPTH, Group
from netgraph.elements.parameter import checked_name
from netgraph.elements.purity import Surroundings
from netgraph.elements.store import ParameterStore, WiringError

__all__ = ["Graph", "Group", "WiringError", "collector_paused"]

ElementT = TypeVar("ElementT", bound=TNetElement)
T = TypeVar("T")


class Graph:
    """Elements, their arcs, their parameters and their groups."""

    def __init__(self) -> None:
        self._graph = nx.MultiDiGraph()  # An arc's key is its place among the consumer's sources.
        self._sources: dict[TNetElement, tuple[TNetElement, ...]] = {}
        self._elements: dict[str, TNetElement] = {}
        self._numbering: Counter[str] = Counter()
        self._groups: dict[str, Group] = {}
        self._open_group: Group | None = None
        self._cache: dict[Any, Any] = {}
        self.store = ParameterStore(on_freeze=self._drop_cache)

    # Looking

    @property
    def graph(self) -> nx.MultiDiGraph:
        """A read-only view whose nodes are the elements."""
        return self._graph.copy(as_view=True)

    @property
    def dual(self) -> nx.MultiDiGraph:
        """A read-only view of the same elements, with every arc reversed."""
        return self._graph.reverse(copy=False)

    @property
    def elements(self) -> tuple[TNetElement, ...]:
        """Every element, in the order added."""
        return self._all(TNetElement)  # type: ignore[type-abstract]

    @property
    def inputs(self) -> tuple[Input, ...]:
        return self._all(Input)

    @property
    def outputs(self) -> tuple[Output, ...]:
        return self._all(Output)

    @property
    def delays(self) -> tuple[Delay, ...]:
        return self._all(Delay)

    @property
    def groups(self) -> Mapping[str, Group]:
        return MappingProxyType(self._groups)

    @property
    def parameters(self) -> Mapping[str, Parameter]:
        """Every parameter by its key, frozen ones too, in the order added."""
        return MappingProxyType(self.store.by_key)

    @property
    def weight_names(self) -> list[str]:
        """The keys of the parameters in `weights`."""
        return [key for key, parameter in self.parameters.items() if not parameter.frozen]

    @property
    def weight_slots(self) -> NDArray[np.intp]:
        """Where the weights lie in ``store.values``."""
        return self.cached(
            "slots",
            lambda: np.array(
                [p.slot for p in self.parameters.values() if not p.frozen], dtype=np.intp
            ),
        )

    @property
    def weights(self) -> Floats:
        """A read-only copy of the trainable values, in the order added. Assign to set them all."""
        weights = self.store.values[self.weight_slots]
        weights.flags.writeable = False
        return weights

    @weights.setter
    def weights(self, weights: ArrayLike) -> None:
        slots = self.weight_slots
        ends = len(slots) if type(weights) is np.ndarray else self.weight_names
        self.store.values[slots] = as_row(weights, ends, "weights")

    def require_outputs(self) -> None:
        if not self.outputs:
            raise WiringError("the network has no output; add one with net.output(name, element)")

    def sources(self, element: TNetElement) -> tuple[TNetElement, ...]:
        return self._sources[element]

    def consumers(self, element: TNetElement) -> tuple[TNetElement, ...]:
        return tuple(consumer for _, consumer in self._graph.out_edges(element))

    def __getitem__(self, name: str) -> TNetElement:
        if name not in self._elements:
            raise KeyError(f"no element is named {name!r}; net.elements lists them")
        return self._elements[name]

    def __contains__(self, item: object) -> bool:
        return item in self._elements or item in self._sources

    def __iter__(self) -> Iterator[TNetElement]:
        return iter(self.elements)

    def __len__(self) -> int:
        return len(self._elements)

    # Editing. Each method checks everything first, so that a refusal changes nothing.

    def input(self, name: str) -> Input:
        """Add an input. Rows of data list the inputs in the order added."""
        return self.add(Input(name=name))

    def output(self, name: str, source: TNetElement) -> Output:
        """Make the signal of `source` an output."""
        return self.add(Output(name=name), source)

    def add(self, element: ElementT, *sources: TNetElement) -> ElementT:
        """Add an element that is fed by `sources`, and return it."""
        if not isinstance(element, TNetElement):
            raise TypeError(f"add takes an element, such as ng.Tanh(), not {element!r}")
        if not hasattr(element, "_wiring"):
            raise TypeError(f"{type(element).__name__}.__init__ must call super().__init__()")
        for source in sources:
            self._require_member(source)
        _require_source_count(element, len(sources))
        self._enter(element)
        self._rewire(element, sources)
        return element

    def add_parameter(self, parameter: Parameter, key: str | None = None) -> Parameter:
        """Give a parameter its place in `weights` now, ahead of the element that will hold it."""
        self.store.adopt({parameter: key or self.free_name("parameter")})
        self._edited()
        return parameter

    def connect(self, source: TNetElement, element: TNetElement) -> None:
        """Add an arc from `source`, after the sources that `element` has.

        A loop is legal only if it passes through a `Delay`.
        """
        self._require_member(source)
        self._require_member(element)
        if not isinstance(element, Delay):
            instant = nx.subgraph_view(
                self._graph, filter_edge=lambda _, head, key: not isinstance(head, Delay)
            )
            if nx.has_path(instant, element, source):
                cycle = [*nx.shortest_path(instant, element, source), element]
                raise WiringError(
                    f"connecting {source.name!r} to {element.name!r} would close the cycle "
                    f"{' → '.join(member.name for member in cycle)}; put a Delay in the loop"
                )
        sources = (*self._sources[element], source)
        _require_source_count(element, len(sources))
        self._graph.add_edge(source, element, len(sources) - 1)
        self._sources[element] = sources
        self._edited()

    def remove(self, element: TNetElement) -> None:
        """Take out an element, its arcs, and the parameters that only it holds."""
        self._require_member(element)
        kept = {
            consumer: tuple(s for s in self._sources[consumer] if s is not element)
            for consumer in self._graph.successors(element)
            if consumer is not element
        }
        for consumer, sources in kept.items():
            if len(sources) < max(consumer.source_range[0], not isinstance(consumer, Delay)):
                raise WiringError(
                    f"removing {element.name!r} would leave {consumer.name!r} with too few "
                    "sources; remove that first, or connect another source to it"
                )
        self._graph.remove_node(element)
        for consumer, sources in kept.items():
            self._graph.remove_edges_from(list(self._graph.in_edges(consumer, keys=True)))
            self._rewire(consumer, sources)
        self.store.release(element._parameters.values())
        for group in element.group.path if element.group else ():
            del group._members[element]
            if not group._members:
                self._groups.pop(group.name, None)
        del self._elements[element.name], self._sources[element]
        element._wiring = element.group = None
        self._edited()

    @contextmanager
    def group(self, name: str, kind: str = "group") -> Iterator[Group]:
        """Put the elements added in a ``with`` block into a group; a known name reopens its group.

        Diagrams know the kinds ``"neuron"``, ``"pair"``, ``"layer"`` and ``"scaling"``.
        """
        checked_name(name)
        outer = self._open_group
        if outer and len(outer.path) == MAX_GROUP_DEPTH:
            raise WiringError(f"groups nest up to {MAX_GROUP_DEPTH} deep; {name!r} would be deeper")
        group = self._groups.setdefault(name, Group(name, kind, outer))
        if outer not in (None, group.parent):
            raise WiringError(f"the group name {name!r} is taken; choose another")
        self._open_group = group
        try:
            yield group
        finally:
            self._open_group = outer
            if not group._members:  # A group exists only while it has members.
                self._groups.pop(name, None)

    @contextmanager
    def all_or_nothing(self) -> Iterator[None]:
        """If the ``with`` block fails, take out the elements that it added."""
        count = len(self)
        try:
            yield
        except Exception:
            for element in self.elements[count:][::-1]:
                self.remove(element)
            raise

    def free_name(self, stem: str) -> str:
        """Return `stem` with a number that makes it unused."""
        while True:
            self._numbering[stem] += 1
            name = f"{stem}{self._numbering[stem]}"
            if not (name in self._elements or name in self.store.by_key or name in self._groups):
                return name

    def cached(self, key: Any, build: Callable[[], T]) -> T:
        """Return ``build()``, kept until the graph is edited or a parameter is frozen or thawed."""
        value: T | None = self._cache.get(key)
        if value is None:
            # Two threads may both build it. They build the same, and the first one's is kept.
            with collector_paused():
                value = self._cache.setdefault(key, build())
        return value

    def recorded(self, key: Any, build: Callable[[], T]) -> T:
        """Cache what is made from a tape, until something that a user's element reads changes."""
        surroundings = self._cache.get(Surroundings)
        if surroundings and surroundings.have_changed():
            self._drop_cache()
        value: T | None = self._cache.get(key)
        if value is None:
            value = self.cached(key, build)
            self._cache[Surroundings] = Surroundings(self.elements) or None
        return value

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_cache": {}}

    def _drop_cache(self) -> None:
        self._cache.clear()

    def _edited(self) -> None:
        self._drop_cache()

    def _all(self, cls: type[ElementT]) -> tuple[ElementT, ...]:
        if cls not in self._cache:  # Not through `cached`, whose closure would slow every call.
            self._cache[cls] = tuple(e for e in self._sources if cls in type(e).__mro__)
        found: tuple[ElementT, ...] = self._cache[cls]
        return found

    def _enter(self, element: TNetElement) -> None:
        if element._wiring is not None:
            where = "this" if element._wiring is self else "another"
            raise WiringError(f"{element!r} is in {where} network already; make a new element")
        if element.name in self._elements:
            raise WiringError(f"the name {element.name!r} is taken; give {element!r} another")
        name = element.name or self.free_name(type(element).__name__.lower())
        held = element._parameters
        if held:
            self.store.adopt(
                {p: name if len(held) == 1 else f"{name}.{r}" for r, p in held.items()}
            )
            self.store.hold(held.values())
        element._name, element._wiring, element.group = name, self, self._open_group
        for group in self._open_group.path if self._open_group else ():
            group._members[element] = None
            self._groups[group.name] = group
        self._elements[name] = element
        self._graph.add_node(element)
        self._sources[element] = ()

    def _wire_all(self, sources: Mapping[TNetElement, tuple[TNetElement, ...]]) -> None:
        """Wire elements that were entered in any order, as when a file is loaded."""
        for element, its_sources in sources.items():
            _require_source_count(element, len(its_sources))
            self._rewire(element, its_sources)

    def _rewire(self, element: TNetElement, sources: tuple[TNetElement, ...]) -> None:
        self._sources[element] = sources
        for place, source in enumerate(sources):
            self._graph.add_edge(source, element, place)
        self._edited()

    def _require_member(self, element: TNetElement) -> None:
        if getattr(element, "_wiring", None) is self:
            return
        if not isinstance(element, TNetElement):
            raise TypeError(f"expected an element, not {element!r}; net[name] finds one by name")
        state = "is not added yet" if element._wiring is None else "belongs to another network"
        raise WiringError(f"{element!r} {state}")


@contextmanager
def collector_paused() -> Iterator[None]:
    """Pause the cycle collector, whose passes over a growing tape would triple the time."""
    was_running = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_running:
            gc.enable()


def _require_source_count(element: TNetElement, count: int) -> None:
    least, most = element.source_range
    if not least <= count <= most:
        wanted = least if least == most else f"{least} to {most}"
        if most == math.inf:
            wanted = f"at least {least}"
        raise WiringError(f"{element!r} takes {wanted} source(s), not {count}")
