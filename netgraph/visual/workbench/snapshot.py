"""The state of a network, to return to in place."""

from __future__ import annotations

from netgraph.network import Network


class Snapshot:
    """It keeps the very elements and parameters, so a user's variables stay good after an undo."""

    def __init__(self, net: Network) -> None:
        self._wiring = {element: element.Prev for element in net}
        self._groups = [element.group for element in net]
        self._parameters = [(p, key, p.value, p.frozen) for key, p in net.parameters.items()]
        self._held, self._metadata = dict(net.held), net.metadata

    def restore(self, net: Network) -> None:
        net.clear()
        for parameter, key, value, frozen in self._parameters:
            parameter.value, parameter.frozen = value, frozen
            net.add_parameter(parameter, key)
        for element, group in zip(self._wiring, self._groups, strict=True):
            element.group = group
        net.assemble(self._wiring)
        net.held, net.metadata = dict(self._held), self._metadata


def become(net: Network, other: Network) -> None:
    """Move all that another network holds into this one."""
    snapshot = Snapshot(other)
    other.clear()
    snapshot.restore(net)
