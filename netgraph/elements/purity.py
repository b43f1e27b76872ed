"""Watching what users' actions read besides their arguments, since a tape holds it as constants."""

from __future__ import annotations

from array import array
from collections import deque
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import partial
from numbers import Number
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from netgraph.elements.base import TNetElement
from netgraph.elements.operand import Operand

_WALKS_OWN = frozenset({"FOut", "BIn", "BOut", "Prev", "Next"})
_UNNAMED = {"__call__", "__getitem__"}  # Code reaches these without naming them.
_LIBRARIES = ("netgraph", "numpy", "scipy")  # Their functions give the same every time.
_RANDOM = ("numpy.random", "random", "_random")
_CONTAINERS = list, tuple, set, deque, array, bytearray
_DEPTH = 8  # A property may make a new object each time, without end.


class Surroundings:
    """The attributes, globals and closures that users' own elements can reach, as they are now.

    Attributes
    ----------
    random : TNetElement or None
        An element whose actions reach a source of random numbers.
    """

    def __init__(self, elements: Iterable[TNetElement]) -> None:
        self.random: TNetElement | None = None
        self._probes: list[tuple[Callable[[], Any], Any]] = []
        self._seen: dict[tuple[int, frozenset[str]], object] = {}
        for element in elements:
            self._element = element
            self._follow(element.FAction, frozenset(), _DEPTH)
            self._follow(element.BAction, frozenset(), _DEPTH)

    def __len__(self) -> int:
        return len(self._probes)

    def have_changed(self) -> bool:
        return any(_contents(read()) != was for read, was in self._probes)

    def _watch(self, read: Callable[[], Any], names: frozenset[str], depth: int) -> None:
        with suppress(Exception):  # What cannot be read or compared is of no use to an action.
            value, contents = read(), _contents(read())
            if contents == _contents(value) and not isinstance(value, ModuleType | np.ufunc):
                self._probes.append((read, contents))
            self._follow(value, names, depth - 1)

    def _follow(self, value: Any, names: frozenset[str], depth: int) -> None:
        """Watch whatever code that uses these `names` could read from `value`."""
        if not depth or isinstance(value, Number | str | None) or _is_array(value):
            return
        if (id(value), names) in self._seen:
            return
        self._seen[id(value), names] = value  # While it lives, nothing else takes its id.
        owner = getattr(value, "__self__", value)
        if (getattr(owner, "__module__", None) or type(owner).__module__).startswith(_RANDOM):
            self.random = self._element
        if isinstance(function := getattr(value, "__func__", value), FunctionType):
            if function.__module__.partition(".")[0] not in _LIBRARIES:
                self._follow_function(function, owner, names, depth)
        elif isinstance(value, partial):
            self._watch(lambda: [value.func, value.args, value.keywords], names, depth)
        elif isinstance(value, (Mapping, *_CONTAINERS)):
            for item in value.values() if isinstance(value, Mapping) else value:
                self._follow(item, names, depth - 1)
        else:
            for name in _UNNAMED:
                if isinstance(getattr(type(value), name, None), FunctionType):
                    self._follow(getattr(value, name), names, depth - 1)
            for name in names - _WALKS_OWN:
                inherited = getattr(Operand, name, ...)  # These never change.
                is_own = getattr(type(value), name, inherited) is not inherited
                if is_own or name in getattr(value, "__dict__", ()):
                    self._watch(partial(getattr, value, name, None), names, depth)

    def _follow_function(
        self, function: FunctionType, owner: Any, callers: frozenset[str], depth: int
    ) -> None:
        names = callers | names_in(function.__code__)
        if owner is not function:
            self._follow(owner, names, depth)
            self._follow(function, callers, depth)  # Once, for all the elements of a class.
            return
        for name in names_in(function.__code__) & function.__globals__.keys():
            self._watch(partial(function.__globals__.get, name), names, depth)
        if function.__defaults__ or function.__kwdefaults__:
            self._watch(lambda: [function.__defaults__, function.__kwdefaults__], names, depth)
        for cell in function.__closure__ or ():
            self._watch(partial(getattr, cell, "cell_contents"), names, depth)


def names_in(code: object) -> frozenset[str]:
    """Return the globals and attributes that some code names, as getattr's strings do too."""
    if not isinstance(code, CodeType):
        return frozenset()
    texts = [c for c in code.co_consts if isinstance(c, str) and "getattr" in code.co_names]
    return frozenset([*code.co_names, *texts]).union(*map(names_in, code.co_consts))


def _contents(value: Any) -> Any:
    """Return something that stays equal for as long as `value` holds the same."""
    if isinstance(value, float) or _is_array(value):
        return np.asarray(value).tobytes()
    if isinstance(value, Mapping):
        return [(key, _contents(item)) for key, item in value.items()]
    return [*map(_contents, value)] if isinstance(value, _CONTAINERS) else value


def _is_array(value: Any) -> bool:
    return hasattr(type(value), "__array__")
