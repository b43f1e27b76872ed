"""Parameters, and the one array in which a network keeps their values."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np


class Parameter:
    """A number that an element holds, with its dual: the derivative of the error by it.

    Give one parameter to several elements to share it.

    Parameters
    ----------
    value : float
    name : str, optional
        Its key in ``net.parameters``.
    frozen : bool
        A frozen parameter is a fixed setting, and training leaves it alone.

    Examples
    --------
    >>> Parameter(0.5, name="gain", frozen=True)
    Parameter(0.5, name='gain', frozen=True)
    """

    def __init__(self, value: float, name: str | None = None, frozen: bool = False) -> None:
        self._name = checked_name(name)
        self._frozen = bool(frozen)
        self.store: ParameterStore | None = None
        self.slot = -1
        self.value = value

    @property
    def name(self) -> str | None:
        return self._name

    @property
    def value(self) -> float:
        return self._value if self.store is None else float(self.store.values[self.slot])

    @value.setter
    def value(self, value: float) -> None:
        try:
            number = float(value)
        except (TypeError, ValueError, OverflowError):
            number = math.nan
        if not math.isfinite(number):
            raise ValueError(f"{self._name or 'a parameter'} must be a finite number: {value!r}")
        if self.store is None:
            self._value = number
        else:
            self.store.values[self.slot] = number

    @property
    def dual(self) -> float:
        """The derivative found by the latest ``net.backward``, summed over every holder."""
        duals = [] if self.store is None else self.store.duals
        return float(duals[self.slot]) if 0 <= self.slot < len(duals) else 0.0

    @property
    def frozen(self) -> bool:
        return self._frozen

    @frozen.setter
    def frozen(self, frozen: bool) -> None:
        self._frozen = bool(frozen)
        if self.store is not None:
            self.store.on_freeze()

    def __repr__(self) -> str:
        name = f", name={self._name!r}" if self._name else ""
        return f"Parameter({self.value!r}{name}{', frozen=True' * self._frozen})"


class ParameterStore:
    """The values of a network's parameters. Elements and kernels share it, so none goes stale."""

    def __init__(self, on_freeze: Callable[[], None]) -> None:
        self.values = np.zeros(8)
        self.size = 0
        self.duals: list[float] = []
        self.on_freeze = on_freeze

    def adopt(self, parameter: Parameter) -> None:
        if self.size == len(self.values):
            self.values = np.concatenate([self.values, np.zeros(self.size)])
        self.values[self.size] = parameter.value
        parameter.store, parameter.slot = self, self.size
        self.size += 1

    def release(self, parameter: Parameter) -> None:
        """Hand a value back. Its slot stays empty, so that no other parameter has to move."""
        value = parameter.value
        parameter.store = None
        parameter.value = value


def checked_name(name: str | None) -> str | None:
    if name is not None and not (isinstance(name, str) and name):
        raise ValueError(f"a name must be text, and not empty: {name!r}")
    return name
