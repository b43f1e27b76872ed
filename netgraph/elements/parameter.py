"""The numbers that elements hold."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from netgraph.names import checked_name

if TYPE_CHECKING:
    from netgraph.elements.store import ParameterStore

SIMPLE_VALUES = frozenset({-1.0, 0.0, 0.5, 1.0, 2.0})
"""Tapes take a parameter that is frozen at one of these as a constant, and drop x·1 and the like.

So a change to or from one of them drops the tapes, as freezing does.
"""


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
            return
        old, self.store.values[self.slot] = self.value, number
        if self._frozen and old != number and not SIMPLE_VALUES.isdisjoint((old, number)):
            self.store.on_freeze()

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
