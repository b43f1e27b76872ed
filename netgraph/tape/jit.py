"""How kernels are compiled: once, with a message, and cached on disk where that is possible."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any

import numba
from numba import types
from numba.core import event

# Kernels declare their types, so that a read-only or strided array never compiles them again.
WORDS = types.Array(types.int32, 1, "C", readonly=True)
VALUES = types.Array(types.float64, 1, "C", readonly=True)
TABLE = types.Array(types.float64, 2, "A", readonly=True)
BUFFER = types.float64[::1]
RESULTS = types.float64[:, ::1]
INTEGER = types.int64

_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(*argument_types: Any) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Compile a function that Python calls, or load it from the cache."""

    def compiled(function: Callable[..., Any]) -> Any:
        with event.install_listener("numba:compile", _ANNOUNCER):
            try:
                return numba.njit(argument_types, cache=True, **_OPTIONS)(function)
            except (RuntimeError, OSError):  # No folder can hold the cache.
                return numba.njit(argument_types, **_OPTIONS)(function)

    return compiled


def inner(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a function that only kernels call. It is cached as a part of them."""
    compiled: Callable[..., Any]
    compiled = numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function)
    return compiled


class _Announcer(event.Listener):  # type: ignore[misc]
    said = False

    def on_start(self, _: Any) -> None:
        if not self.said:
            self.said = True
            print("netgraph: compiling kernels, once; this takes a few seconds", file=sys.stderr)

    def on_end(self, _: Any) -> None:
        pass


_ANNOUNCER = _Announcer()
