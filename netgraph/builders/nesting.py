"""One network as a part of another."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from contextlib import nullcontext

from netgraph.elements import Output, TNetElement
from netgraph.graph.building.assembly import Source
from netgraph.graph.building.copying import copy_elements, copy_parameters
from netgraph.graph.wiring import WiringError
from netgraph.network import Network


def include(
    net: Network,
    part: Network,
    sources: Sequence[Source],
    reserved: Collection[str] = (),
    *,
    share: bool = False,
    name: str | None = None,
) -> list[TNetElement]:
    """Copy `part` into `net`, fed by `sources` in place of its inputs. Return its output signals.

    Weights keep their order. A name that is taken, or `reserved` for later, gets a prime.

    Parameters
    ----------
    share : bool
        All such copies of one part use one set of parameters, as a convolution's windows do. A
        loaded or pickled network keeps its ties, and starts a new set for further copies.
    name : str, optional
        A group for the copy, whose elements are then ``name.element``.

    Examples
    --------
    >>> import netgraph as ng
    >>> net, scaled = ng.Network(), ng.from_formula("w*x", parameters={"w": 3})
    >>> once = include(net, scaled, [net.input("x")], share=True)
    >>> _ = net.output("y", *include(net, scaled, once, share=True))
    >>> net.forward([1.0]), net.weight_names
    (array([9.]), ['w'])
    """
    sources = [sources] if isinstance(sources, TNetElement) else list(sources)
    if len(sources) != len(part.inputs):
        raise WiringError(f"the part has {len(part.inputs)} input(s), not {len(sources)}")
    if name is not None and (name := net.group_name(name)) in net.groups:
        raise WiringError(f"the group name {name!r} is taken; choose another")
    ends = {*part.inputs, *part.outputs}
    inner, prefix = [e for e in part if e not in ends], f"{name}." if name else ""
    with net.all_or_nothing():
        fed = dict(zip(part.inputs, map(net.signal, sources), strict=True))

        def signal(old: TNetElement, copies: Mapping[TNetElement, TNetElement]) -> TNetElement:
            while isinstance(old, Output):
                (old,) = old.Prev
            return copies[old] if old in copies else fed[old]  # type: ignore[index]

        with nullcontext() if name is None else net.group(name):
            parameters = net.tied.setdefault(part, {}) if share else {}
            copy_parameters(net, part, "" if share else prefix, parameters)
            copies = copy_elements(net, inner, parameters, signal, prefix.__add__, reserved)
    return [signal(output, copies) for output in part.outputs]
