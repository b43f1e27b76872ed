"""A short vector that lives in the processor's registers, as a type for numba.

numba vectorises simple loops by itself, but does not keep a tile of running sums in registers.
Each function here is first given in NumPy, which says what it means and runs when
``NUMBA_DISABLE_JIT=1``. The function above it emits the same for LLVM.
"""

from __future__ import annotations

import ctypes
from collections.abc import Callable
from functools import partial
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

from netgraph.kernels.compiling import CPU_FEATURES
from netgraph.kernels.lowering import BY_OPCODE
from netgraph.kernels.vector_maths import DOUBLE, EMIT, LONG, WORD, Vector

# The rows in a register: as many as let four running sums stay inside the processor.
LANES = 32 if "+avx512f" in CPU_FEATURES.split(",") else 8

ROW_FUNCTION = ir.FunctionType(ir.VoidType(), [LONG, DOUBLE.as_pointer(), DOUBLE.as_pointer()])


class Lanes(types.Type):  # type: ignore[misc]
    def __init__(self, width: int) -> None:
        self.width = width
        super().__init__(f"Lanes({width})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, ir.VectorType(DOUBLE, lanes.width))


def _emitted(
    emit: Callable[..., Any], returns: Callable[..., Any]
) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Replace a function by `emit`, which gets arrays as pointers and lanes as `Vector`s."""

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, packed: Any) -> Any:
        arguments = []
        for kind, value in zip(signature.args[0], cgutils.unpack_tuple(builder, packed[0])):  # noqa: B905
            if isinstance(kind, types.Array):
                value = context.make_array(kind)(context, builder, value).data
            elif isinstance(kind, types.IntegerLiteral):
                value = kind.literal_value
            elif isinstance(kind, types.Integer):
                value = context.cast(builder, value, kind, types.int64)
            arguments.append(Vector(builder, value) if isinstance(kind, Lanes) else value)
        result = emit(builder, *arguments)
        return context.get_dummy_value() if result is None else result.value

    def typed(_: Any, *kinds: Any) -> Any:
        return returns(*kinds)(types.StarArgTuple(kinds)), generate

    def choose(plain: Callable[..., Any]) -> Any:
        return plain if numba.config.DISABLE_JIT else intrinsic(prefer_literal=True)(typed)

    return choose


def _pointer(builder: ir.IRBuilder, data: ir.Value, at: Any, width: int) -> ir.Value:
    place = builder.gep(data, [LONG(at) if isinstance(at, int) else at])
    return builder.bitcast(place, ir.VectorType(DOUBLE, width).as_pointer())


def emit_load(builder: ir.IRBuilder, data: ir.Value, at: Any, width: int) -> Vector:
    return Vector(builder, builder.load(_pointer(builder, data, at, width), align=8))


@_emitted(emit_load, lambda array, at, width: Lanes(width.literal_value))
def load(array: Any, at: int, width: int) -> Any:
    return array[at : at + width].copy()


def _emit_spread(builder: ir.IRBuilder, data: ir.Value, at: Any, width: int) -> Vector:
    return emit_load(builder, data, at, 1).pick([0] * width)


@_emitted(_emit_spread, lambda array, at, width: Lanes(width.literal_value))
def spread(array: Any, at: int, width: int) -> Any:
    return np.full(width, array[at])


def _emit_zeros(builder: ir.IRBuilder, width: int) -> Vector:
    return Vector(builder, ir.Constant(ir.VectorType(DOUBLE, width), None))


@_emitted(_emit_zeros, lambda width: Lanes(width.literal_value))
def zeros(width: int) -> Any:
    return np.zeros(width)


def emit_store(builder: ir.IRBuilder, data: ir.Value, at: Any, lanes: Vector) -> None:
    builder.store(lanes.value, _pointer(builder, data, at, lanes.width), align=8)


@_emitted(emit_store, lambda *_: types.none)
def store(array: Any, at: int, lanes: Any) -> None:
    array[at : at + len(lanes)] = lanes


@_emitted(lambda _, a, b, c: a.times_plus(b, c), lambda a, b, c: a)
@np.errstate(all="ignore")
def times_plus(a: Any, b: Any, c: Any) -> Any:
    return a * b + c


def _emit_primitive(builder: ir.IRBuilder, opcode: ir.Value, *operands: Vector) -> Vector:
    result = cgutils.alloca_once(builder, operands[0].value.type)
    unknown, after = builder.append_basic_block(), builder.append_basic_block()
    switch = builder.switch(builder.trunc(opcode, WORD), unknown)
    for code, op in enumerate(BY_OPCODE):
        if op.arity == len(operands):
            builder.position_at_end(builder.append_basic_block())
            switch.add_case(WORD(code), builder.block)
            builder.store(EMIT[op](*operands).value, result)
            builder.branch(after)
    builder.position_at_end(unknown)
    builder.unreachable()
    builder.position_at_end(after)
    return Vector(builder, builder.load(result))


@_emitted(_emit_primitive, lambda opcode, first, *_: first)
@np.errstate(all="ignore")
def primitive(opcode: int, *operands: Any) -> Any:
    return BY_OPCODE[opcode].row.meaning(*operands).astype(float)


def _emit_join(builder: ir.IRBuilder, a: Vector, b: Vector, c: Vector, d: Vector) -> Vector:
    both = list(range(2 * a.width))
    return a.pick(both, b).pick(list(range(4 * a.width)), c.pick(both, d))


@_emitted(_emit_join, lambda first, *_: Lanes(4 * first.width))
def join(a: Any, b: Any, c: Any, d: Any) -> Any:
    return np.concatenate([a, b, c, d])


def _emit_add_quarters(builder: ir.IRBuilder, data: ir.Value, at: Any, lanes: Vector) -> None:
    while lanes.width > 4:
        pick = partial(Vector.pick, lanes)
        quarter = lanes.width // 4
        low = [lane for lane in range(lanes.width) if lane % quarter < quarter // 2]
        lanes = pick(low) + pick([lane + quarter // 2 for lane in low])
    emit_store(builder, data, at, emit_load(builder, data, at, 4) + lanes)


@_emitted(_emit_add_quarters, lambda *_: types.none)
@np.errstate(all="ignore")
def add_quarters(array: Any, at: int, lanes: Any) -> None:
    """Add the total of each quarter of the lanes to four places of the array."""
    array[at : at + 4] += lanes.reshape(4, -1).sum(axis=1)


def _emit_call(builder: ir.IRBuilder, address: ir.Value, stage: Any, *memory: ir.Value) -> None:
    function = builder.inttoptr(address, ROW_FUNCTION.as_pointer())
    builder.call(function, [LONG(stage) if isinstance(stage, int) else stage, *memory])


@_emitted(_emit_call, lambda *_: types.none)
def call_native(address: int, stage: int, uniforms: Any, frame: Any) -> None:
    """Run one stage of a compiled row program."""
    signature = ctypes.CFUNCTYPE(None, ctypes.c_int64, ctypes.c_void_p, ctypes.c_void_p)
    signature(address)(stage, uniforms.ctypes.data, frame.ctypes.data)
