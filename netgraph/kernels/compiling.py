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
import numpy as np
from llvmlite import binding
from numba import types
from numba.core import cgutils, event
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

_LINKED: list[Any] = []  # Machine code lives only as long as its function.
_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}

# What numba compiles for: this processor, unless NUMBA_CPU_NAME or the like says otherwise.
_TRIPLE, CPU_NAME, CPU_FEATURES = cpu_target.target_context.codegen().magic_tuple()
_FEATURES = CPU_FEATURES.split(",")
HAS_AVX512 = "+avx512f" in _FEATURES
HAS_FMA = "+fma" in _FEATURES or _TRIPLE.startswith(("aarch64", "arm64"))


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


def shared(*kinds: Any) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Compile a function that kernels call by its address. It returns nothing.

    numba would otherwise copy it into every caller, and optimise each copy again.
    """

    def linked(function: Callable[..., Any]) -> Any:
        dispatcher: Any = kernel(*kinds)(function)
        if numba.config.DISABLE_JIT:
            return dispatcher
        (compiled,), symbol = dispatcher.overloads.values(), function.__qualname__
        name = compiled.fndesc.llvm_func_name
        binding.add_symbol(symbol, compiled.library.get_pointer_to_function(name))
        _LINKED.append(dispatcher)

        def call(context: Any, builder: Any, signature: Any, packed: Any) -> Any:
            given = zip(cgutils.unpack_tuple(builder, packed[0]), signature.args[0], strict=True)
            values = [context.cast(builder, *v, to) for v, to in zip(given, kinds, strict=True)]
            shape = context.call_conv.get_function_type(types.none, kinds)
            callee = cgutils.get_or_insert_function(builder.module, shape, symbol)
            return context.call_conv.call_function(builder, callee, types.none, kinds, values)[1]

        return intrinsic(lambda _, *given: (types.none(types.StarArgTuple(given)), call))

    return linked


@functools.cache
def _origin(folder: Path) -> tuple[int, str, str]:
    # The table of primitives decides the opcodes.
    return _checksum([*folder.rglob("*.py"), Path(primitives.__file__)]), CPU_NAME, CPU_FEATURES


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


@inner
def word(words: Any, at: int) -> Any:
    """Index without numba's test for a negative place, which slows a tight loop."""
    return np.int64(words[np.uint64(at)])


def _viewed_as(kind: Any) -> Any:
    def typed(_: Any, array: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            view = context.make_array(array)(context, builder, arguments[0])
            view.meminfo = view.meminfo.type(None)
            return view._getvalue()

        return (kind or array)(array), generate

    return (lambda array: array) if numba.config.DISABLE_JIT else intrinsic(typed)


borrowed = _viewed_as(None)
"""View an array without counting references, which costs atomic writes at each use."""
read_only, as_table = _viewed_as(VALUES), _viewed_as(TABLE)
"""The same, with one of the kernels' types, so that a function is compiled only for that."""


class _Announcer(event.Listener):  # type: ignore[misc]
    said = False

    def on_start(self, _: Any) -> None:
        if not self.said:
            self.said = True
            print("netgraph: compiling kernels, once; this takes a few seconds", file=sys.stderr)

    def on_end(self, _: Any) -> None:
        pass


_ANNOUNCER = _Announcer()
