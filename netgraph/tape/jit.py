"""How kernels are compiled: once, with a message, and cached on disk where that is possible."""

from __future__ import annotations

import sys
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba import types
from numba.core import event
from numba.extending import intrinsic

# Kernels declare their types, so that a read-only or strided array never compiles them again.
WORDS = types.Array(types.int32, 1, "C", readonly=True)
VALUES = types.Array(types.float64, 1, "C", readonly=True)
TABLE = types.Array(types.float64, 2, "A", readonly=True)
BUFFER = types.float64[::1]
RESULTS = types.float64[:, ::1]
INTEGER = types.int64

_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}

# numba's cache watches only a kernel's own file, but kernels are built from this whole folder.
# With this in their names, a change to any of it, as in an upgrade, compiles them afresh.
_SOURCES = zlib.crc32(b"".join(map(Path.read_bytes, sorted(Path(__file__).parent.glob("*.py")))))


def kernel(*argument_types: Any) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Compile a function that Python calls, or load it from the cache."""

    def compiled(function: Callable[..., Any]) -> Any:
        function.__qualname__ += f"_{_SOURCES:x}"
        with event.install_listener("numba:compile", _ANNOUNCER):
            try:
                return numba.njit(argument_types, cache=True, **_OPTIONS)(function)
            except (RuntimeError, OSError):  # No folder can hold the cache.
                return numba.njit(argument_types, **_OPTIONS)(function)

    return compiled


# These compile the functions that only kernels call, which are cached as a part of them. Counting
# references in a loop triples its time, so only those that return a slice of an array do it.
inner: Callable[..., Any] = numba.njit(no_cpython_wrapper=True, _nrt=False, **_OPTIONS)
slicing: Callable[..., Any] = numba.njit(no_cpython_wrapper=True, _nrt=True, **_OPTIONS)


def _without_owner(_: Any, array: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        view = context.make_array(array)(context, builder, arguments[0])
        view.meminfo = view.meminfo.type(None)
        return view._getvalue()

    return array(array), generate


borrowed: Any = (lambda array: array) if numba.config.DISABLE_JIT else intrinsic(_without_owner)
"""View a kernel's argument without counting references, which costs atomic writes at each use."""


class _Announcer(event.Listener):  # type: ignore[misc]
    said = False

    def on_start(self, _: Any) -> None:
        if not self.said:
            self.said = True
            print("netgraph: compiling kernels, once; this takes a few seconds", file=sys.stderr)

    def on_end(self, _: Any) -> None:
        pass


_ANNOUNCER = _Announcer()
