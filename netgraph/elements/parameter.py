"""The numbers that elements hold."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, TypeAlias

from netgraph.elements.operand import Operand
from netgraph.names import checked_name

if TYPE_CHECKING:
    from netgraph.elements.store import ParameterStore

Bounds: TypeAlias = tuple[float | None, float | None]

_UNBOUNDED = None, None

SIMPLE_VALUES = frozenset({-1.0, 0.0, 0.5, 1.0, 2.0})
"""Tapes take a parameter that is frozen at one of these as a constant, and drop x·1 and the like.

So a change to or from one of them drops the tapes, as freezing does.
"""


class Parameter(Operand):
    """A number that an element holds, with its dual: the derivative of the error by it.

    Give one parameter to several elements to share it.

    Parameters
    ----------
    value : float
    name : str, optional
        Its key in ``net.parameters``.
    frozen : bool
        A frozen parameter is a fixed setting, and training leaves it alone.
    bounds : (low, high), optional
        Training keeps the value between them. Either may be None.

    Examples
    --------
    >>> Parameter(0.5, name="gain", frozen=True)
    Parameter(0.5, name='gain', frozen=True)
    """

    def __init__(
        self,
        value: float,
        name: str | None = None,
        frozen: bool = False,
        bounds: Bounds = _UNBOUNDED,
    ) -> None:
        self._name = name if name is None else checked_name(name)
        self._frozen = bool(frozen)
        self.store: ParameterStore | None = None
        self.slot = -1
        self.value = value
        self._bounds: Bounds = _UNBOUNDED
        if bounds is not _UNBOUNDED:
            self.bounds = bounds

    @property
    def name(self) -> str | None:
        return self._name

    @property
    def value(self) -> float:
        return self._value if self.store is None else self.store.values.item(self.slot)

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
        try:
            return 0.0 if self.store is None else float(self.store.duals[self.slot])
        except IndexError:  # It is newer than that walk.
            return 0.0

    @property
    def frozen(self) -> bool:
        return self._frozen

    @frozen.setter
    def frozen(self, frozen: bool) -> None:
        self._frozen = bool(frozen)
        if self.store is not None:
            self.store.on_freeze()

    @property
    def bounds(self) -> Bounds:
        return self._bounds

    @bounds.setter
    def bounds(self, bounds: Bounds | None) -> None:
        try:
            low, high = (None, None) if bounds is None else bounds
            low = -math.inf if low is None else float(low)
            high = math.inf if high is None else float(high)
        except (TypeError, ValueError):
            raise ValueError(
                f"bounds must be (low, high), each a number or None: {bounds!r}"
            ) from None
        if not (low <= self.value <= high and low < high):
            raise ValueError(
                f"the bounds {bounds!r} of {self._name or 'a parameter'} must rise, and have its "
                f"value, {self.value!r}, between them"
            )
        self._bounds = low if low > -math.inf else None, high if high < math.inf else None
        if self.store is not None:
            self.store.on_freeze()

    def copy(self, name: str | None) -> Parameter:
        """Return a parameter like this one, in no network."""
        twin = Parameter(self.value, name, self._frozen)
        twin._bounds = self._bounds
        return twin

    def __repr__(self) -> str:
        name = f", name={self._name!r}" if self._name else ""
        bounds = f", bounds={self._bounds}" * (self._bounds != _UNBOUNDED)
        return f"Parameter({self.value!r}{name}{', frozen=True' * self._frozen}{bounds})"
