"""Elements wired into a graph, and the ways of looking at it. `editing` changes it."""

from __future__ import annotations

import gc
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from netgraph.arrays import Floats, as_row
from netgraph.elements import Delay, Input, Output, Parameter, TNetElement
from netgraph.elements.group import Group, GroupKind
from netgraph.elements.purity import Surroundings
from netgraph.elements.store import ParameterStore, ReadOnlyCopy, WiringError

if TYPE_CHECKING:
    import networkx as nx

__all__ = ["Graph", "WiringError", "collector_paused", "kind_of_end"]

ElementT = TypeVar("ElementT", bound=TNetElement)
T = TypeVar("T")


class Graph:
    """Elements, their arcs, their parameters and their groups."""

    def __init__(self) -> None:
        self._elements: dict[str, TNetElement] = {}
        # By an element's name, its arcs by number, each with the name at the other end.
        self._sources: dict[str, dict[int, str]] = {}
        self._consumers: dict[str, dict[int, str]] = {}
        # These are asked for between edits, when a search of all the elements would be slow.
        self._ends: dict[object, dict[str, Any]] = {Input: {}, Output: {}, Delay: {}}
        self._groups: dict[str, Group] = {}
        self._cache: dict[Any, Any] = {}
        self.store = ParameterStore(on_freeze=self._drop_cache)

    @property
    def graph(self) -> nx.MultiDiGraph:
        """A read-only networkx view whose nodes are the elements."""
        from netgraph.graph.views import view_of

        return view_of(self)

    @property
    def dual(self) -> nx.MultiDiGraph:
        """A read-only view of the same elements, with every arc reversed."""
        return self.graph.reverse(copy=False)

    @property
    def elements(self) -> tuple[TNetElement, ...]:
        """Every element, in the order added."""
        return self._all(TNetElement, self._elements)  # type: ignore[type-abstract]

    @property
    def inputs(self) -> tuple[Input, ...]:
        return self._all(Input, self._ends[Input])

    @property
    def outputs(self) -> tuple[Output, ...]:
        return self._all(Output, self._ends[Output])

    @property
    def delays(self) -> tuple[Delay, ...]:
        return self._all(Delay, self._ends[Delay])

    @property
    def users_own(self) -> list[TNetElement]:
        """The elements whose classes are not built in."""
        classes = {cls for cls in {type(e) for e in self.elements} if not cls.is_built_in()}
        return [element for element in self.elements if type(element) in classes] if classes else []

    @property
    def groups(self) -> Mapping[str, Group]:
        return MappingProxyType(self._groups)

    @property
    def is_scaled(self) -> bool:
        """Whether some group is a fixed change of units."""
        return any(group.kind == GroupKind.SCALING for group in self._groups.values())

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
                [p.slot for p in self.parameters.values() if not p._frozen], dtype=np.intp
            ),
        )

    @property
    def weights(self) -> Floats:
        """A read-only copy of the trainable values, in the order added. Assign to set them all."""
        weights = self.store.values[self.weight_slots].view(ReadOnlyCopy)
        weights.flags.writeable = False
        return weights

    @weights.setter
    def weights(self, weights: ArrayLike) -> None:
        slots = self.weight_slots
        weights = np.asarray(weights) if type(weights) is ReadOnlyCopy else weights
        ends = len(slots) if type(weights) is np.ndarray else self.weight_names
        self.store.values[slots] = as_row(weights, ends, "weights")

    @property
    def weight_bounds(self) -> tuple[Floats, Floats]:
        """The least and the greatest value that training may give to each weight."""
        low, high = self.cached("bounds", self._bounds)
        return low.copy(), high.copy()

    def require_outputs(self) -> None:
        if not self.outputs:
            raise WiringError("the network has no output; add one with net.output(name, element)")

    def sources(self, element: TNetElement) -> tuple[TNetElement, ...]:
        found: tuple[TNetElement, ...] | None = self._cache.get(element)
        if found is None:
            self._look()
            found = self._cache[element] = self._named(self._sources[element.name].values())
        return found

    def wiring(self) -> dict[TNetElement, list[TNetElement]]:
        """Return every element's sources at once, in the form that `assemble` takes."""
        self._look()
        named, arcs = self._elements, self._sources
        return {e: [named[tail] for tail in arcs[name].values()] for name, e in named.items()}

    def consumers(self, element: TNetElement) -> tuple[TNetElement, ...]:
        self._look()
        return self._named(self._consumers[element.name].values())

    def __getitem__(self, name: str) -> TNetElement:
        self._look()
        if name not in self._elements:
            raise KeyError(f"no element is named {name!r}; net.elements lists them")
        return self._elements[name]

    def __contains__(self, item: object) -> bool:
        return item in self._elements or getattr(item, "_wiring", None) is self

    def __iter__(self) -> Iterator[TNetElement]:
        return iter(self.elements)

    def __len__(self) -> int:
        self._look()
        return len(self._elements)

    def cached(self, key: Any, build: Callable[..., T], *arguments: Any) -> T:
        """Return what `build` makes, kept until an edit, or a parameter is frozen or thawed."""
        value: T | None = self._cache.get(key)
        if value is None:
            # Two threads may both build it. They build the same, and the first one's is kept.
            with collector_paused():
                value = self._cache.setdefault(key, build(*arguments))
        return value

    def recorded(self, key: Any, build: Callable[..., T], *arguments: Any) -> T:
        """Cache what is made from a tape, until something that a user's element reads changes."""
        surroundings = self._cache.get(Surroundings)
        if surroundings and surroundings.have_changed():
            self._drop_cache()
        value: T | None = self._cache.get(key)
        if value is None:
            value = self.cached(key, build, *arguments)
            self._cache[Surroundings] = Surroundings(self.users_own) or None
        return value

    def __getstate__(self) -> dict[str, Any]:
        self._look()
        return {**self.__dict__, "_cache": {}}

    def _bounds(self) -> tuple[Floats, Floats]:
        bounds = [p.bounds for p in self.parameters.values() if not p.frozen]
        low = [-np.inf if low is None else low for low, _ in bounds]
        return np.array(low), np.array([np.inf if high is None else high for _, high in bounds])

    def _look(self) -> None:
        """Finish any edit that waits for a look at the graph."""

    def _drop_cache(self) -> None:
        self._cache.clear()

    def _named(self, names: Iterable[str]) -> tuple[TNetElement, ...]:
        return tuple(map(self._elements.__getitem__, names))

    def _all(self, cls: type[ElementT], table: Mapping[str, Any]) -> tuple[ElementT, ...]:
        if cls not in self._cache:  # Not through `cached`, which would slow every call.
            self._look()
            self._cache[cls] = tuple(table.values())
        found: tuple[ElementT, ...] = self._cache[cls]
        return found


@lru_cache(256)
def kind_of_end(cls: type) -> type | None:
    """Tell which of inputs, outputs and delays the elements of a class are listed among."""
    return next((kind for kind in (Input, Output, Delay) if issubclass(cls, kind)), None)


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
