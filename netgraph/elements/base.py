"""The class from which every element derives."""

from __future__ import annotations

import functools
import inspect
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from types import MappingProxyType
from typing import Any, ClassVar, Protocol, Self, TypeAlias

from netgraph.elements.group import Group
from netgraph.elements.operand import Operand
from netgraph.elements.parameter import Parameter
from netgraph.names import checked_name, made_up_number

Signal: TypeAlias = Any
"""A number in a walk, or a stand-in for one while a tape is recorded."""


class Wiring(Protocol):
    """What an element asks of the network that holds it."""

    def sources(self, element: TNetElement) -> tuple[TNetElement, ...]: ...
    def consumers(self, element: TNetElement) -> tuple[TNetElement, ...]: ...
    def add(self, element: Any, *sources: Any) -> Any: ...
    def extend(self, element: Any, *sources: Any) -> Any: ...
    def require_members(self, elements: Iterable[TNetElement]) -> None: ...
    def all_or_nothing(self) -> AbstractContextManager[None]: ...
    def __contains__(self, item: object) -> bool: ...


class TNetElement(Operand, ABC):
    """A node of a network, with its action in each direction (Soldatova and Kayukova).

    ``FAction`` takes one value per incoming arc, then one per parameter, and returns the signal.
    ``BAction`` takes the dual signal and the same values, and returns one dual signal for each.
    Both use only arithmetic and NumPy functions, and keep nothing: the walk does the summing.

    Arithmetic on an element of a network adds elements to it, and returns the last. A comparison
    is the number 1 or 0, and ``&``, ``|`` and ``~`` are logical. When an attribute or a global that
    the actions read changes, they are traced again.

    Attributes
    ----------
    FOut : float or None
        The signal sent in the latest forward walk.
    BIn : float or None
        The sum of the dual signals that arrived from `Next` in the latest backward walk.
    BOut : tuple of float, or None
        The dual signals sent on, one for each element of `Prev`.
    group : Group or None
        The innermost group around the element.

    Examples
    --------
    >>> class Difference(TNetElement):
    ...     def FAction(self, a, b):
    ...         return a - b
    ...
    ...     def BAction(self, dual, a, b):
    ...         return dual, -dual
    >>> Difference().source_range
    (2, 2)
    """

    kinks: ClassVar[tuple[float, ...]] = ()
    """Values of the incoming signal at which there is no derivative to check."""

    weight_scale: ClassVar[float] = 1.0
    """How large a neuron's default weights must be for signals to keep their size through it."""

    classes: ClassVar[dict[tuple[str, bool], type[TNetElement]]] = {}
    """The latest definition of each class, by its name and whether it is built in."""

    def __init__(
        self, *, parameters: Mapping[str, float | Parameter] | None = None, name: str | None = None
    ) -> None:
        self._name = checked_name(name) or ""
        self._parameters: dict[str, Parameter] = {}
        for role, value in parameters.items() if parameters else ():
            self._parameters[role] = value if isinstance(value, Parameter) else Parameter(value)
        self._wiring: Wiring | None = None
        self._sent: Sequence[Signal] | None = None  # To each source, and then each parameter.
        self.group: Group | None = None
        self.FOut: Signal = None
        self.BIn: Signal = None

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        TNetElement.classes[cls.__name__, cls.is_built_in()] = cls

    @abstractmethod
    def FAction(self, *values: Any, **_: Any) -> Signal:
        """Return the element's signal."""

    @abstractmethod
    def BAction(self, *values: Any, **_: Any) -> tuple[Signal, ...]:
        """Return, for each value, the dual signal times the derivative of FAction by it."""

    @classmethod
    def is_built_in(cls) -> bool:
        return cls.__module__.startswith("netgraph.elements.")

    @property
    def name(self) -> str:
        """The name given, or the one that the network chose; empty until then."""
        return self._name

    @property
    def made_up_number(self) -> str:
        """The number in a name that the network chose, such as ``tanh2``; else empty."""
        return made_up_number(self.name, type(self).__name__.lower())

    @property
    def parameters(self) -> Mapping[str, Parameter]:
        """The element's parameters by role, in the order in which its actions take them."""
        return MappingProxyType(self._parameters)

    @property
    def frozen(self) -> bool:
        """Whether training leaves the element alone. Assign to freeze or thaw all it holds."""
        return all(parameter.frozen for parameter in self._parameters.values())

    @frozen.setter
    def frozen(self, frozen: bool) -> None:
        for parameter in self._parameters.values():
            parameter.frozen = frozen

    @property
    def source_range(self) -> tuple[int, float]:
        """The least and the most sources, as the signature of FAction tells."""
        return _source_range(type(self).FAction, len(self._parameters))

    @property
    def Prev(self) -> tuple[TNetElement, ...]:
        """The source of each incoming arc, in the order of FAction's arguments."""
        return () if self._wiring is None else self._wiring.sources(self)

    @property
    def Next(self) -> tuple[TNetElement, ...]:
        """The consumer at the end of each outgoing arc."""
        return () if self._wiring is None else self._wiring.consumers(self)

    @property
    def BOut(self) -> tuple[float, ...] | None:
        return None if self._sent is None else tuple(map(float, self._sent[: len(self.Prev)]))

    def enclosing(self, kind: str) -> Group | None:
        """Return the innermost group of a kind around the element."""
        group = self.group
        while group and group.kind != kind:
            group = group.parent
        return group

    def copy(self, name: str | None, parameters: Mapping[Parameter, Parameter]) -> Self:
        """Return a new element like this one, which holds the counterparts of its parameters."""
        twin = self.stand_in()
        TNetElement.__init__(twin, name=name)
        for role, old in self._parameters.items():
            twin._parameters[role] = parameters[old]
        return twin

    def stand_in(self) -> Self:
        """Return a twin whose signals can be overwritten without disturbing this element's."""
        twin = object.__new__(type(self))
        twin.__dict__ = self.__dict__.copy()
        return twin

    def __repr__(self) -> str:
        settings = [f"{role}={held.value!r}" for role, held in self._parameters.items()]
        if self._name:
            settings.append(f"name={self._name!r}")
        return f"{type(self).__name__}({', '.join(settings)})"


class Converter(TNetElement):
    """A function of one signal. In the dual graph it is a gain, f′(x).

    Examples
    --------
    >>> class Cube(Converter):
    ...     def FAction(self, x):
    ...         return x**3
    ...
    ...     def BAction(self, dual, x):
    ...         return (3 * x**2 * dual,)
    >>> Cube().BAction(1.0, 2.0)
    (12.0,)
    """

    source_range = (1, 1)


def value_of(role: str) -> Any:
    """Make an attribute that reads and sets the value of an element's parameter."""

    def assign(element: TNetElement, value: float) -> None:
        element.parameters[role].value = value

    return property(lambda element: element.parameters[role].value, assign)


def setting(value: float | Parameter) -> Parameter:
    """Return a plain number as a frozen parameter, and a parameter as it is."""
    return value if isinstance(value, Parameter) else Parameter(value, frozen=True)


@functools.lru_cache(maxsize=256)
def _source_range(action: Callable[..., Any], parameters: int) -> tuple[int, float]:
    arguments = list(inspect.signature(action).parameters.values())[1:]
    named = [a for a in arguments if a.kind in (a.POSITIONAL_ONLY, a.POSITIONAL_OR_KEYWORD)]
    unbounded = any(a.kind is a.VAR_POSITIONAL for a in arguments)
    least = sum(a.default is a.empty for a in named)
    return max(least - parameters, 0), math.inf if unbounded else len(named) - parameters
