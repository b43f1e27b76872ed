"""Arithmetic that waits to become elements."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from itertools import count
from typing import Any, NoReturn

from netgraph.elements.operand import Operand, call

NO_TRUTH = (
    "a comparison of signals has no value while a network is built, so `if`, `and`, `or`, min and "
    "max cannot look at it; use np.where(condition, a, b), np.maximum(a, b) or ng.Max. For "
    "those to work on a list or an array of elements, make it with ng.array"
)
UNBOUND = "unbound"  # The function of a loss's output or target, which is in no network.
ONLY_ITS_OWN = (
    "a loss can use only its outputs, its targets and numbers; to bring in a parameter or an "
    "element, make it an output of the network"
)
_serials = count()


class Expression(Operand):
    """A NumPy function of operands. It is built, once, when a network first needs its signal.

    Arithmetic on parameters alone gives one, since they may be in no network yet. Losses and
    derivatives work on them too: here ``==`` compares signals, and what no result needs is never
    built.
    """

    __slots__ = ("built", "function", "operands", "serial")
    __hash__ = object.__hash__

    def __init__(self, function: str, *operands: Any) -> None:
        self.function, self.operands, self.serial = function, operands, next(_serials)
        self.built: Any = None

    @classmethod
    def of(cls, operand: Any) -> Expression:
        """Return a stand-in for an element or a parameter."""
        return cls("positive", operand)

    @property
    def value(self) -> float:
        """The present value of arithmetic on parameters."""
        known: dict[int, float] = {}
        for part in parts([self]):
            numbers = (
                known[x.serial] if type(x) is Expression else getattr(x, "value", x)
                for x in part.operands
            )
            known[part.serial] = call(part.function, *numbers)
        return known[self.serial]

    def __repr__(self) -> str:
        return f"<np.{self.function} of {len(self.operands)} operand(s), not an element yet>"

    def __eq__(self, other: Any) -> Any:
        return call("equal", self, other)

    def __ne__(self, other: Any) -> Any:
        return call("not_equal", self, other)

    def __bool__(self) -> NoReturn:
        raise TypeError(NO_TRUTH)

    def __float__(self) -> NoReturn:
        raise TypeError(
            "a signal has no value while a network is built, so float() and the math module cannot "
            "take it; use NumPy's functions, such as np.exp and np.where"
        )


def parts(
    results: Iterable[Any], is_known: Callable[[Expression], bool] = lambda _: False
) -> list[Expression]:
    """Return the expressions that the results need, oldest first, as far back as a known one."""
    found, pending = dict[int, Expression](), list(results)
    while pending:
        part = pending.pop()
        if type(part) is Expression and part.serial not in found and not is_known(part):
            found[part.serial] = part
            pending += part.operands
    return [found[serial] for serial in sorted(found)]
