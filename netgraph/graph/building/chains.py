"""Making one element of a chain such as a + b + c.

Python computes that as (a + b) + c, and at the time nobody can tell whether a + b will be used
again. So each link is added as it comes. At the next look at the graph, one that no variable
holds any longer dissolves into its only consumer. One that is held stays, so that it can still be
read, edited or differentiated by.
"""

from __future__ import annotations

import threading
import weakref
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from netgraph.graph.building.assembly import Assembly

_MERGING = threading.Lock()  # A look may come from several threads.


def merge_chains(net: Assembly) -> None:
    with _MERGING:
        net._edited()  # The caches hold elements too.
        grown: dict[str, None] = {}
        for name in net._chained:
            if name not in net._extensible or len(net._consumers[name]) != 1:
                continue
            ((arc, consumer),) = net._consumers[name].items()
            is_alike = _place(net, name) == _place(net, consumer)
            if is_alike and arc == next(iter(net._sources[consumer])) and _let_go(net, name):
                del net._consumers[name], net._sources[consumer][arc]
                net._sources[name].update(net._sources[consumer])
                net._sources[consumer] = net._sources.pop(name)
                net._extensible.remove(name)
                grown[consumer] = None
        for name in grown.keys() & net._sources.keys():
            for arc, source in net._sources[name].items():
                net._consumers[source][arc] = name
        net._chained.clear()


def _place(net: Assembly, name: str) -> tuple[type, object]:
    return type(net._elements[name]), net._elements[name].group


def _let_go(net: Assembly, name: str) -> bool:
    """Take an element out of the tables if nothing else refers to it, and tell whether it went."""
    group, element = net._elements[name].group, weakref.ref(net._elements[name])
    tables: list[Any] = [net._elements, *(each.members for each in (group.path if group else ()))]
    for table in tables:
        table[name] = None
    survivor = element()
    for table in tables:
        if survivor is None:
            del table[name]
        else:
            table[name] = survivor
    return survivor is None
