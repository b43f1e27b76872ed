"""Rewiring a graph. Each method checks everything first, so that a refusal changes nothing."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Container, Iterable

from netgraph.elements import Delay, Output, Synapse, TNetElement
from netgraph.elements.group import Group
from netgraph.elements.links import Terminal
from netgraph.graph.building.assembly import Assembly, ElementT, default_keys, require_source_count
from netgraph.graph.paths import arrows, feeding, instant_path, reached
from netgraph.graph.wiring import WiringError, kind_of_end


class EditableGraph(Assembly):
    """A graph that stays valid through every edit. Trained weights stay as they are."""

    def connect(self, source: TNetElement, element: TNetElement) -> None:
        """Add an arc from `source`, after the sources that `element` has.

        A loop is legal only if it passes through a `Delay`.
        """
        self._begin([source, element])
        self._refuse_outdating([element])
        _refuse_cycle(source, element)
        require_source_count(element, len(self._sources[element.name]) + 1)
        self._link([source], element)

    def reconnect(self, source: TNetElement, element: TNetElement, place: int = 0) -> None:
        """Let the arc at a place in ``element.Prev`` come from `source` instead."""
        self._begin([source, element])
        _refuse_cycle(source, element)
        old = element.Prev[place]
        self._move(self._arcs(old, element, place), old, source)

    def disconnect(
        self, source: TNetElement, consumer: TNetElement, place: int | None = None
    ) -> None:
        """Take out the arcs from `source` to `consumer`, or only that at a `place` in its Prev."""
        arcs = self._arcs(source, consumer, place)
        if len(self._sources[consumer.name]) - len(arcs) < _fewest_sources(consumer):
            raise WiringError(
                f"without {source.name!r}, {consumer.name!r} would have too few sources; "
                f"{self._way_to_remove([consumer])}"
            )
        for arc in arcs:
            del self._sources[consumer.name][arc], self._consumers[source.name][arc]
        self._edited()

    def insert(
        self,
        element: ElementT,
        source: TNetElement,
        consumer: TNetElement,
        place: int | None = None,
    ) -> ElementT:
        """Put a new element on the wire that `disconnect` would take out, and return it."""
        arcs = self._arcs(source, consumer, place)
        self._require_new(element)
        require_source_count(element, 1)
        paths = [end.group.path if end.group else () for end in (source, consumer)]
        shared = [group for group in paths[1] if group in paths[0]]
        self._enter(element, self.open_group or (shared[-1] if shared else None))
        self._move(arcs, source, element)
        self._link([source], element)
        return element

    def replace(self, old: TNetElement, new: ElementT) -> ElementT:
        """Let `new` feed the consumers of `old` in its place, and return it.

        A new element takes over the sources and group of `old`, and any name that it was given.
        One that is in the network keeps its own, and if it depends on `old`, then `old` stays.
        """
        self._begin([old])
        self._refuse_outdating([old, *old.Next])
        if new in self:
            self._hand_over(old, new)
        else:
            self._swap(old, new)
        return new

    def remove(self, *parts: TNetElement | Group) -> None:
        """Take out elements, with their arcs and the parameters that only they hold.

        A group goes with the synapses that it feeds, so a hidden neuron can be taken out whole.
        """
        self._begin(part for part in parts if not isinstance(part, Group))
        gone = dict.fromkeys(e for part in parts for e in self._with_its_synapses(part))
        self._refuse_outdating(gone, gone)
        if starved := self._starved(gone, Counter(), gone):
            names = " and ".join(repr(part.name) for part in parts[:3])
            advice = self._way_to_remove(gone)
            if len(gone) == 1 and len(sources := next(iter(gone)).Prev) == 1:
                ends = f"net[{parts[0].name!r}], net[{sources[0].name!r}]"
                advice = f"bypass it with net.replace({ends}), or {advice}"
            raise WiringError(
                f"removing {names} would leave {starved[0].name!r} with too few sources; {advice}"
            )
        for element in gone:
            self._leave(element)

    def prune(self) -> list[TNetElement]:
        """Take out what reaches no output, inputs apart, and return it."""
        self.require_outputs()
        needed = feeding([*self.outputs, *self.inputs])
        loose = [element for element in self if element not in needed]
        for element in loose:
            self._leave(element)
        return loose

    def dependants(self, elements: Iterable[TNetElement]) -> list[TNetElement]:
        """Return some elements and all that could not stay without them, derivatives too."""
        gone, lost = dict.fromkeys(elements), Counter[str]()
        self._begin(gone)
        latest = list(gone)
        while latest:
            stale = [
                dual
                for dual in self._duals.values()
                if dual.of and dual.of in self and self[dual.of] in gone
            ]
            latest = self._starved(latest, lost, gone) + [
                e for dual in stale for e in dual.elements
            ]
            latest = [*dict.fromkeys(element for element in latest if element not in gone)]
            gone |= dict.fromkeys(latest)
        return list(gone)

    def clear(self) -> None:
        """Take out every element and parameter."""
        for element in self.elements:
            self._leave(element)
        self.store.clear()
        self._edited()

    def _begin(self, elements: Iterable[TNetElement]) -> None:
        self.require_members(elements)
        self._look()

    def _refuse_outdating(
        self, changed: Iterable[TNetElement], gone: Container[TNetElement] = ()
    ) -> None:
        """A dual graph is built from the wiring as it was, so that wiring must stay."""
        for dual in self._duals.values():
            if dual.of and dual.of in self and not all(e in gone for e in dual.members.values()):
                inside = reached([self[dual.of]], lambda e: () if type(e) is Delay else e.Prev)
                if names := [e.name for e in changed if e in inside and type(e) is not Delay]:
                    group = f"net.groups[{dual.name!r}]"
                    raise WiringError(
                        f"changing {names[0]!r} would make the derivative in {dual.name!r} wrong; "
                        f"first take that out, with net.remove(*net.dependants({group}.elements)), "
                        "and take it again afterwards"
                    )

    def _arcs(self, source: TNetElement, consumer: TNetElement, place: int | None) -> list[int]:
        self._begin([source, consumer])
        self._refuse_outdating([consumer])
        if place is not None:
            if consumer.Prev[place] is not source:
                raise WiringError(f"{source.name!r} is not source {place} of {consumer.name!r}")
            return [[*self._sources[consumer.name]][place]]
        if arcs := sorted(
            self._consumers[source.name].keys() & self._sources[consumer.name].keys()
        ):
            return arcs
        raise WiringError(f"{source.name!r} does not feed {consumer.name!r}")

    def _move(self, arcs: Iterable[int], old: TNetElement, new: TNetElement) -> None:
        """Let arcs start at another element. Each keeps its place among its consumer's sources."""
        for arc in arcs:
            consumer = self._consumers[new.name][arc] = self._consumers[old.name].pop(arc)
            self._sources[consumer][arc] = new.name
        self._edited()

    def _hand_over(self, old: TNetElement, new: TNetElement) -> None:
        self.require_members([new])
        if isinstance(old, Output):
            raise WiringError(
                f"{old.name!r} is an output; to change what it shows, replace its source"
            )
        # What `new` is made from goes on reading `old`, or there would be a cycle.
        upstream = reached([new], lambda e: () if e is old or type(e) is Delay else e.Prev)
        keeps = {element.name for element in upstream if type(element) is not Delay} | {new.name}
        arcs = [arc for arc, name in self._consumers[old.name].items() if name not in keeps]
        self._move(arcs, old, new)
        if not self._consumers[old.name] and old is not new:
            self._leave(old)

    def _swap(self, old: TNetElement, new: TNetElement) -> None:
        self._require_new(new)
        require_source_count(new, len(old.Prev))
        closes = isinstance(old, Delay) and not isinstance(new, Delay) and old.Prev
        if path := closes and instant_path(old, old.Prev[0]):
            raise WiringError(f"the cycle {arrows([*path, old])} would be left with no Delay")
        if isinstance(old, Output) and not isinstance(new, Output):
            raise WiringError(
                f"{old.name!r} is an output; to put an element before it, use net.insert"
            )
        name = new.name or ("" if old.made_up_number else old.name)
        name = name or self.free_name(type(new).__name__.lower())
        if name != old.name and name in self:
            raise WiringError(f"the name {name!r} is taken; give {new!r} another")
        self.store.require_room(default_keys(new, name), leaving=old.parameters.values())
        # Rows of data list inputs and outputs in the order of this table, so a place in it is kept.
        names = [name if e is old else e.name for e in self] if isinstance(new, Terminal) else []
        group, sources, arcs = old.group, old.Prev, dict(self._consumers[old.name])
        kept = [parameter for parameter in new.parameters.values() if parameter.store]
        self.store.hold(kept)
        self._consumers[old.name] = {a: to for a, to in arcs.items() if to == old.name}
        self._leave(old)  # Its consumers keep their arcs, for `new` to take up.
        new._name = name
        self._enter(new, group)
        self.store.release(kept)
        for arc, consumer in arcs.items():
            if consumer != old.name:
                self._sources[consumer][arc], self._consumers[name][arc] = name, consumer
        self._link([new if source is old else source for source in sources], new)
        for moved in names:
            element = self._elements[moved] = self._elements.pop(moved)
            if ends := self._ends.get(kind_of_end(element.__class__)):
                ends[moved] = ends.pop(moved)
        self._edited()

    def _with_its_synapses(self, part: TNetElement | Group) -> list[TNetElement]:
        if not isinstance(part, Group):
            return [part]
        if self._groups.get(part.name) is not part:
            raise WiringError(f"the group {part.name!r} is not in this network")
        return [*reached(part.elements, lambda e: (c for c in e.Next if type(c) is Synapse))]

    def _starved(
        self, leaving: Iterable[TNetElement], lost: Counter[str], gone: Collection[TNetElement]
    ) -> list[TNetElement]:
        """Count the arcs that consumers lose, and return those that are left with too few."""
        names = [name for element in leaving for name in self._consumers[element.name].values()]
        lost.update(names)
        return [
            consumer
            for consumer in self._named(dict.fromkeys(names))
            if consumer not in gone
            and len(self._sources[consumer.name]) - lost[consumer.name] < _fewest_sources(consumer)
        ]

    def _way_to_remove(self, elements: Iterable[TNetElement]) -> str:
        gone = self.dependants(elements)
        listed = ", ".join(f"net[{element.name!r}]" for element in gone[:12])
        return f"take out all that depends on it: net.remove({listed}{', …' * (len(gone) > 12)})"


def _refuse_cycle(source: TNetElement, element: TNetElement) -> None:
    if not isinstance(element, Delay) and (path := instant_path(element, source)):
        raise WiringError(
            f"connecting {source.name!r} to {element.name!r} would close the cycle "
            f"{arrows([*path, element])}; put a Delay in the loop"
        )


def _fewest_sources(element: TNetElement) -> int:
    """A delay may wait for its source. An empty sum or product would be a silent constant."""
    return max(element.source_range[0], not isinstance(element, Delay))
