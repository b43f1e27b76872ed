"""A short vector that lives in the processor's registers, as a type for numba.

numba vectorises simple loops by itself, but does not keep a tile of running sums in registers.
Each function here is first given in NumPy, which says what it means and runs when
``NUMBA_DISABLE_JIT=1``. The function above it emits the same for LLVM.
"""

from __future__ import annotations

import ctypes
import threading
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

from netgraph.kernels.compiling import HAS_AVX512
from netgraph.kernels.instructions import ARITIES, IS_COSTLY, PATTERNS, evaluate
from netgraph.kernels.maths.vector_maths import EMIT
from netgraph.kernels.maths.vectors import DOUBLE, LONG, WORD, Vector

LANES = 32  # The rows in a block. Fewer would not repay the decoding of an instruction.
VECTOR = 8 if HAS_AVX512 else 4  # The rows in one of the processor's registers, or in two on ARM.
TILE = 32 if HAS_AVX512 else 8  # As many rows as let four running sums stay inside the processor.
_ABREAST = 4 * VECTOR  # A long formula's steps wait for each other, so it runs on several.

_COUNTING = threading.Lock()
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
    emit: Callable[..., Any], returns: Callable[..., Any] = lambda *_: types.none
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
        return context.get_dummy_value() if result is None else getattr(result, "value", result)

    def typed(_: Any, *kinds: Any) -> Any:
        return returns(*kinds)(types.StarArgTuple(kinds)), generate

    def choose(plain: Callable[..., Any]) -> Any:
        return plain if numba.config.DISABLE_JIT else intrinsic(prefer_literal=True)(typed)

    return choose


@_emitted(Vector.load, lambda array, at, width: Lanes(width.literal_value))
def load(array: Any, at: int, width: int) -> Any:
    return array[at : at + width].copy()


def _emit_spread(builder: ir.IRBuilder, data: ir.Value, at: Any, width: int) -> Vector:
    return Vector.load(builder, data, at, 1).pick([0] * width)


@_emitted(_emit_spread, lambda array, at, width: Lanes(width.literal_value))
def spread(array: Any, at: int, width: int) -> Any:
    return np.full(width, array[at])


def _emit_zeros(builder: ir.IRBuilder, width: int) -> Vector:
    return Vector(builder, ir.Constant(ir.VectorType(DOUBLE, width), None))


@_emitted(_emit_zeros, lambda width: Lanes(width.literal_value))
def zeros(width: int) -> Any:
    return np.zeros(width)


@_emitted(lambda _, data, at, lanes: lanes.store(data, at))
def store(array: Any, at: int, lanes: Any) -> None:
    array[at : at + len(lanes)] = lanes


@_emitted(lambda _, a, b, c: a.times_plus(b, c), lambda a, b, c: a)
@np.errstate(all="ignore")
def times_plus(a: Any, b: Any, c: Any) -> Any:
    return a * b + c


@_emitted(lambda _, a, b: a + b, lambda a, b: a)
@np.errstate(all="ignore")
def plus(a: Any, b: Any) -> Any:
    return a + b


@_emitted(lambda _, mask, yes, no: mask.choose("==", 0, no, yes), lambda mask, yes, no: yes)
def where(mask: Any, yes: Any, no: Any) -> Any:
    return np.where(mask, yes, no)


@_emitted(
    lambda builder, lanes, k: builder.extract_element(lanes.value, k), lambda *_: types.float64
)
def lane(lanes: Any, number: int) -> Any:
    return lanes[number]


@_emitted(lambda _, *all: Vector.join(*all), lambda *all: Lanes(len(all) * all[0].width))
def join(*pieces: Any) -> Any:
    return np.concatenate(pieces)


@_emitted(lambda _, a, b, first: a.zip_halves(b, first), lambda a, b, first: a)
def zip_halves(a: Any, b: Any, first: int) -> Any:
    """Take every other lane from `first` on, from a and from b in turn."""
    return np.column_stack([a[first::2], b[first::2]]).ravel()


def _emit_add_quarters(builder: ir.IRBuilder, data: ir.Value, at: Any, lanes: Vector) -> None:
    """Only the last step crosses the halves of a register, which is the slow kind of shuffle."""
    size = lanes.width // 4
    a, b, c, d = (lanes.pick(range(k * size, (k + 1) * size)) for k in range(4))
    pairs = Vector.join(*(x.zip_halves(y, 0) + x.zip_halves(y, 1) for x, y in ((a, b), (c, d))))
    while pairs.width > 4:
        quarter = pairs.width // 4
        low = [lane for lane in range(pairs.width) if lane // quarter % 2 == 0]
        pairs = pairs.pick(low) + pairs.pick([lane + quarter for lane in low])
    (Vector.load(builder, data, at, 4) + pairs).store(data, at)


@_emitted(_emit_add_quarters)
@np.errstate(all="ignore")
def add_quarters(array: Any, at: int, lanes: Any) -> None:
    """Add the total of each quarter of the lanes to four places of the array."""
    array[at : at + 4] += lanes.reshape(4, -1).sum(axis=1)


def _emit_compute(
    builder: ir.IRBuilder, opcode: ir.Value, uniforms: Any, frame: Any, width: int, *places: Any
) -> None:
    result = builder.gep(frame, [builder.mul(places[0], LONG(width))])
    operands = [_operand(builder, uniforms, frame, width, place) for place in places[1:]]
    unknown, after = builder.append_basic_block(), builder.append_basic_block()
    switch = builder.switch(builder.trunc(opcode, WORD), unknown)
    for code, pattern in enumerate(PATTERNS):
        builder.position_at_end(builder.append_basic_block())
        switch.add_case(WORD(code), builder.block)
        step = min(_ABREAST if IS_COSTLY[code] else VECTOR, width)
        with cgutils.for_range_slice(builder, LONG(0), LONG(width), LONG(step)) as (at, _):
            values = [Vector.load(builder, data, at, step) for data in operands[: ARITIES[code]]]
            evaluate(pattern, values, EMIT.__getitem__).store(result, at)
        builder.branch(after)
    builder.position_at_end(unknown)
    builder.unreachable()
    builder.position_at_end(after)


def _operand(builder: ir.IRBuilder, uniforms: Any, frame: Any, width: int, place: Any) -> ir.Value:
    """Point to a register, or to as many copies of a uniform."""
    is_uniform = builder.icmp_signed("<", place, LONG(0))
    copies = builder.gep(uniforms, [builder.not_(place)])
    if width > 1:
        cell = cgutils.alloca_once(builder, ir.VectorType(DOUBLE, VECTOR), width // VECTOR)
        uniform, copies = copies, builder.bitcast(cell, DOUBLE.as_pointer())
        with builder.if_then(is_uniform):
            _emit_spread(builder, uniform, 0, width).store(copies, 0)
    return builder.select(is_uniform, copies, builder.gep(frame, [builder.mul(place, LONG(width))]))


@_emitted(_emit_compute)
@np.errstate(all="ignore")
def compute(opcode: int, uniforms: Any, frame: Any, width: int, result: int, *places: int) -> None:
    """Carry out one of `PATTERNS` on registers of `width` rows."""
    operands = [load(frame, p * width, width) if p >= 0 else uniforms[~p] for p in places]
    value = evaluate(PATTERNS[opcode], operands, lambda op: op.row.meaning)
    frame[result * width : (result + 1) * width] = value


def _emit_atomic_add(builder: ir.IRBuilder, data: ir.Value, *numbers: Any) -> ir.Value:
    at, amount = (LONG(number) if isinstance(number, int) else number for number in numbers)
    return builder.atomic_rmw("add", builder.gep(data, [at]), amount, "seq_cst")


@_emitted(_emit_atomic_add, lambda *_: types.int64)
def add_atomically(counts: Any, at: int, amount: int) -> Any:
    """Add to a count that threads share, and return what it was."""
    with _COUNTING:
        counts[at] += amount
        return counts[at] - amount


def _emit_call(builder: ir.IRBuilder, address: ir.Value, stage: Any, *memory: ir.Value) -> None:
    function = builder.inttoptr(address, ROW_FUNCTION.as_pointer())
    builder.call(function, [LONG(stage) if isinstance(stage, int) else stage, *memory])


@_emitted(_emit_call)
def call_native(address: int, stage: int, uniforms: Any, frame: Any) -> None:
    """Run one stage of a compiled row program."""
    signature = ctypes.CFUNCTYPE(None, ctypes.c_int64, ctypes.c_void_p, ctypes.c_void_p)
    signature(address)(stage, uniforms.ctypes.data, frame.ctypes.data)
