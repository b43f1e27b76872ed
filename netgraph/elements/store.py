"""The parameters of one network."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any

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

    def adopt(self, parameter: Parameter, default_key: str) -> None:
        """Give a parameter a slot and a key, if it is new here."""
        if parameter.store is self:
            return
        key, slot = parameter._name or default_key, self.size
        if parameter.store is not None or key in self.by_key:
            self.require_room({parameter: default_key})
        if slot == len(self.values):
            self.values = np.concatenate([self.values, np.zeros(slot)])
        self.values[slot] = parameter._value
        parameter.store, parameter.slot, self.by_key[key] = self, slot, parameter
        self._keys.append(key)
        self._holders.append(0)
        self.size = slot + 1

    def require_room(
        self, default_keys: Mapping[Parameter, str], leaving: Collection[Parameter] = ()
    ) -> None:
        """Refuse parameters that cannot all be adopted. A holder of `leaving` is about to go."""
        new = set[str]()
        for parameter, default_key in default_keys.items():
            if parameter.store is not self:
                key = parameter._name or default_key
                if parameter.store is not None:
                    raise WiringError(f"the parameter of {default_key!r} is in another network")
                rival = self.by_key.get(key)
                is_freed = rival is None or (
                    rival in leaving
                    and self._holders[rival.slot] == 1
                    and rival not in default_keys
                )
                if key in new or not is_freed:
                    raise WiringError(
                        f"two parameters would have the key {key!r}; rename one, "
                        "or pass the same Parameter object to share it"
                    )
                new.add(key)

    def clear(self) -> None:
        """Hand back the parameters that are left once no element holds any, and free the slots."""
        self.hold(left := [*self.by_key.values()])
        self.release(left)
        self.size, self.duals, self._keys, self._holders = 0, [], [], []

    def key_of(self, parameter: Parameter) -> str:
        return self._keys[parameter.slot]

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


def _anew(ufunc: np.ufunc) -> Callable[[Any, Any], Any]:
    return lambda a, b: ufunc(a, b, out=a if a.flags.writeable else None)


class ReadOnlyCopy(np.ndarray[Any, Any]):
    """An array on which ``a[0] = 1`` fails, since it would change nothing in the network, while
    ``net.weights -= step`` makes a new array for the assignment."""

    __iadd__, __isub__, __imul__ = _anew(np.add), _anew(np.subtract), _anew(np.multiply)
    __itruediv__, __ipow__ = _anew(np.divide), _anew(np.power)

    def __array_wrap__(self, array: Any, context: Any = None, is_scalar: bool = False) -> Any:
        return array[()] if is_scalar else array

    def __repr__(self) -> str:
        return repr(np.asarray(self))

    def __reduce__(self) -> Any:
        return np.asarray(self).__reduce__()
