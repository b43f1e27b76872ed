"""Following arcs: what an element reaches, and an order that puts each after its sources."""

from __future__ import annotations

import heapq
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence

from netgraph.elements import Delay, TNetElement
from netgraph.elements.store import WiringError

Neighbours = Callable[[TNetElement], Iterable[TNetElement]]


def reached(
    starts: Iterable[TNetElement], neighbours: Neighbours
) -> dict[TNetElement, TNetElement]:
    """Return all that `starts` lead to, nearest first, each with the element that led to it."""
    found = {start: start for start in starts}
    queue = list(found)
    for element in queue:
        for neighbour in neighbours(element):
            if neighbour not in found:
                found[neighbour] = element
                queue.append(neighbour)
    return found


def feeding(elements: Iterable[TNetElement]) -> dict[TNetElement, TNetElement]:
    """Return the elements and all that feed them, now or through delays."""
    return reached(elements, lambda element: element.Prev)


def instant_path(start: TNetElement, end: TNetElement) -> list[TNetElement]:
    """Return a shortest path within one time step, or nothing."""
    led = reached([start], lambda element: (e for e in element.Next if type(e) is not Delay))
    path = [end] * (end in led)
    while path and path[-1] is not start:
        path.append(led[path[-1]])
    return path[::-1]


def ordered(wiring: Mapping[TNetElement, Sequence[TNetElement]]) -> list[TNetElement]:
    """Sort the keys so that each follows its sources among them, and otherwise keep their order."""
    # An arc into a delay joins two time steps, so it puts no order on the elements within one.
    elements, to_come = list(wiring), set(wiring)
    for element, sources in wiring.items():
        if not to_come.isdisjoint(sources) and type(element) is not Delay:
            break
        to_come.remove(element)
    else:
        return elements
    rank = {element: at for at, element in enumerate(wiring)}
    awaited = [
        [] if type(element) is Delay else [rank[s] for s in sources if s in rank]
        for element, sources in wiring.items()
    ]
    waiting, heads, order = [*map(len, awaited)], defaultdict(list), []
    for at, tails in enumerate(awaited):
        for tail in tails:
            heads[tail].append(at)
    ready = [at for at, count in enumerate(waiting) if not count]
    while ready:
        order.append(heapq.heappop(ready))
        for head in heads[order[-1]]:
            waiting[head] -= 1
            if not waiting[head]:
                heapq.heappush(ready, head)
    if len(order) < len(elements):
        at, seen = waiting.index(max(waiting)), dict[int, None]()
        while at not in seen:
            seen[at], at = None, next(tail for tail in awaited[at] if waiting[tail])
        cycle = [elements[at] for at in [*seen][[*seen].index(at) :][::-1]]
        raise WiringError(f"the cycle {arrows([*cycle, cycle[0]])} has no Delay")
    return [elements[at] for at in order]


def arrows(path: Iterable[TNetElement]) -> str:
    return " → ".join(element.name for element in path)
