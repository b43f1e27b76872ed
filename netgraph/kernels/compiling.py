"""How kernels are compiled: once, with a message, and cached on disk where that is possible."""

from __future__ import annotations

import functools
import sys
import zlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
from numba import types
from numba.core import event
from numba.core.registry import cpu_target
from numba.extending import intrinsic

from netgraph.tape import primitives

# Kernels declare their types, so that a read-only or strided array never compiles them again.
WORDS = types.Array(types.int32, 1, "C", readonly=True)
VALUES = types.Array(types.float64, 1, "C", readonly=True)
TABLE = types.Array(types.float64, 2, "A", readonly=True)
BUFFER = types.float64[::1]
RESULTS = types.float64[:, ::1]
INTEGER = types.int64

_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}

# What numba compiles for: this processor, unless NUMBA_CPU_NAME or the like says otherwise.
_, CPU_NAME, CPU_FEATURES = cpu_target.target_context.codegen().magic_tuple()


def kernel(*argument_types: Any) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Compile a function that Python calls, or load it from the cache."""

    def compiled(function: Callable[..., Any]) -> Any:
        # numba's cache watches only a kernel's own file, and lets processors share its names. With
        # this in the name, an upgrade or another processor gets files of its own.
        folders = Path(__file__).parent, Path(function.__code__.co_filename).parent
        function.__qualname__ += f"_{zlib.crc32(repr([*map(_origin, folders)]).encode()):x}"
        with event.install_listener("numba:compile", _ANNOUNCER):
            if not numba.config.DISABLE_JIT:
                with suppress(RuntimeError, OSError):  # No folder can hold the cache.
                    return _cached(function, argument_types)
            return numba.njit(argument_types, **_OPTIONS)(function)

    return compiled


@functools.cache
def _origin(folder: Path) -> tuple[int, str, str]:
    # The table of primitives decides the opcodes.
    return _checksum([*folder.glob("*.py"), Path(primitives.__file__)]), CPU_NAME, CPU_FEATURES


def _checksum(files: Iterable[Path]) -> int:
    return zlib.crc32(b"".join(map(Path.read_bytes, sorted(files))))


def _cached(function: Callable[..., Any], argument_types: Any) -> Any:
    """numba would run damaged machine code, so its files count only if they match their seal."""
    dispatcher = numba.njit(cache=True, **_OPTIONS)(function)
    folder, name = Path(dispatcher.stats.cache_path), function.__qualname__
    seal, pattern = folder / f"{name}.seal", f"*.{name}-*.nb[ic]"
    if not seal.exists() or seal.read_bytes() != b"%d" % _checksum(folder.glob(pattern)):
        for file in folder.glob(pattern):
            file.unlink(missing_ok=True)
    dispatcher.compile(argument_types)
    dispatcher.disable_compile()
    if dispatcher.stats.cache_misses:
        with suppress(OSError):
            seal.write_bytes(b"%d" % _checksum(folder.glob(pattern)))
    return dispatcher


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
