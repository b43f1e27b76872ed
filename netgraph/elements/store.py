"""The parameters of one network."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping

import numpy as np

from netgraph.elements.parameter import Parameter


class WiringError(ValueError):
    """An edit that was refused. The network is as it was before."""


class ParameterStore:
    """Keeps every value in one array, which elements and kernels share, so none goes stale."""

    def __init__(self, on_freeze: Callable[[], None]) -> None:
        self.values = np.zeros(8)
        self.size = 0
        self.duals: list[float] = []
        self.by_key: dict[str, Parameter] = {}
        self.on_freeze = on_freeze
        self._keys: list[str] = []  # By slot, as are the counts of holders.
        self._holders: list[int] = []

    def as_list(self) -> list[float]:
        """Return the value in every slot, as a walk takes them."""
        values: list[float] = self.values[: self.size].tolist()
        return values

    def adopt(self, default_keys: Mapping[Parameter, str]) -> None:
        """Give a slot and a key to each parameter that is new here; or, on an error, to none."""
        new: dict[str, Parameter] = {}
        for parameter, default_key in default_keys.items():
            if parameter.store is not self:
                key = parameter.name or default_key
                if parameter.store is not None:
                    raise WiringError(f"the parameter of {default_key!r} is in another network")
                if key in self.by_key or key in new:
                    raise WiringError(
                        f"two parameters would have the key {key!r}; rename one, "
                        "or pass the same Parameter object to share it"
                    )
                new[key] = parameter
        for key, parameter in new.items():
            if self.size == len(self.values):
                self.values = np.concatenate([self.values, np.zeros(self.size)])
            self.values[self.size] = parameter.value
            parameter.store, parameter.slot, self.by_key[key] = self, self.size, parameter
            self._keys.append(key)
            self._holders.append(0)
            self.size += 1

    def hold(self, parameters: Iterable[Parameter]) -> None:
        for parameter in parameters:
            self._holders[parameter.slot] += 1

    def release(self, parameters: Iterable[Parameter]) -> None:
        """Hand back each value that nothing else holds. Its slot stays empty, so no other moves."""
        for parameter in parameters:
            self._holders[parameter.slot] -= 1
            if not self._holders[parameter.slot]:
                value, parameter.store = parameter.value, None
                parameter.value = value
                del self.by_key[self._keys[parameter.slot]]
