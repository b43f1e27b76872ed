"""The primitives as LLVM instructions on a vector of any width.

The kernel and the compiled rows both take their arithmetic from here, so they agree to the bit.
"""

from __future__ import annotations

import math
import operator
import struct
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils

from netgraph.tape import Op

DOUBLE, WORD, LONG = ir.DoubleType(), ir.IntType(32), ir.IntType(64)

_LN2_HIGH, _LN2_LOW = 0.6931471803691238, 1.9082149292705877e-10  # k · high is exact.
_ROUNDER = 1.5 * 2.0**52  # Adding this rounds to a whole number, and leaves it in the low bits.


def _operator(name: str) -> Callable[[Vector, Vector | float], Vector]:
    return lambda a, b: a.wrap(getattr(a.builder, name)(a.value, a.like(b).value))


class Vector:
    """A vector of doubles in a function being built. Arithmetic on it emits instructions."""

    def __init__(self, builder: ir.IRBuilder, value: ir.Value) -> None:
        self.builder, self.value, self.width = builder, value, value.type.count

    __add__, __sub__ = _operator("fadd"), _operator("fsub")
    __mul__, __truediv__ = _operator("fmul"), _operator("fdiv")

    def __neg__(self) -> Vector:
        return self.wrap(self.builder.fneg(self.value))

    def wrap(self, value: ir.Value) -> Vector:
        return Vector(self.builder, value)

    def like(self, other: Vector | float) -> Vector:
        if isinstance(other, Vector):
            return other
        return self.wrap(ir.Constant(self.value.type, [float(other)] * self.width))

    def call(self, intrinsic: str, *others: Vector | float) -> Vector:
        values = [self.value, *(self.like(other).value for other in others)]
        name = f"llvm.{intrinsic}.v{self.width}f64"
        return self.wrap(_call(self.builder, name, self.value.type, values))

    def times_plus(self, factor: Vector | float, term: Vector | float) -> Vector:
        return self.call("fmuladd", factor, term)

    def choose(
        self, relation: str, other: Vector | float, yes: Vector | float, no: Vector | float
    ) -> Vector:
        """Take `yes` where the relation holds, and `no` elsewhere, which includes any NaN."""
        holds = self.builder.fcmp_ordered(relation, self.value, self.like(other).value)
        return self.wrap(self.builder.select(holds, self.like(yes).value, self.like(no).value))

    def with_bits(self, *steps: tuple[str, int]) -> Vector:
        """Apply integer operations, such as ``("shl", 52)``, to the bits of each number."""
        longs = ir.VectorType(LONG, self.width)
        bits = self.builder.bitcast(self.value, longs)
        for name, operand in steps:
            bits = getattr(self.builder, name)(bits, ir.Constant(longs, [operand] * self.width))
        return self.wrap(self.builder.bitcast(bits, self.value.type))

    def pick(self, lanes: list[int], other: Vector | None = None) -> Vector:
        """Return the given lanes of this vector followed by `other`."""
        mask = ir.Constant(ir.VectorType(WORD, len(lanes)), lanes)
        return self.wrap(self.builder.shuffle_vector(self.value, (other or self).value, mask))

    def lane_by_lane(self, function: str, *others: Vector) -> Vector:
        """Call a function of the C library on each lane."""
        builder = self.builder
        cells = [cgutils.alloca_once_value(builder, vector.value) for vector in (self, *others)]
        signature = ir.FunctionType(ir.VoidType(), [cell.type for cell in cells])
        loop = cgutils.get_or_insert_function(builder.module, signature, f"{function}.{self.width}")
        if loop.is_declaration:
            # Inlined, the calls would make every other primitive save its operands in memory.
            loop.linkage = "internal"
            loop.attributes.add("noinline")
            body = ir.IRBuilder(loop.append_basic_block())
            arrays = [body.bitcast(cell, DOUBLE.as_pointer()) for cell in loop.args]
            with cgutils.for_range(body, LONG(self.width)) as lane:
                places = [body.gep(array, [lane.index]) for array in arrays]
                body.store(_call(body, function, DOUBLE, [*map(body.load, places)]), places[0])
            body.ret_void()
        builder.call(loop, cells)
        return self.wrap(builder.load(cells[0]))


def _call(builder: ir.IRBuilder, name: str, returns: ir.Type, values: list[Any]) -> ir.Value:
    signature = ir.FunctionType(returns, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), values)


def _reduce(x: Vector) -> tuple[Vector, Vector]:
    """Split x into k·ln 2 + r, with k whole and |r| < 0.35. Return k + _ROUNDER, and eʳ − 1."""
    rounded = x.times_plus(1 / math.log(2), _ROUNDER)
    k = rounded - _ROUNDER
    r = k.times_plus(-_LN2_LOW, k.times_plus(-_LN2_HIGH, x))
    # Taylor's series to r¹³, as two interleaved chains so that neither waits for the other.
    square = r * r
    even, odd = r.like(1 / math.factorial(12)), r.like(1 / math.factorial(13))
    for power in range(10, 0, -2):
        even = even.times_plus(square, 1 / math.factorial(power))
        odd = odd.times_plus(square, 1 / math.factorial(power + 1))
    return rounded, square.times_plus(odd.times_plus(r, even), r)


def _two_to_the(rounded: Vector) -> Vector:
    return rounded.with_bits(("add", 1023), ("shl", 52))


def _exp(x: Vector) -> Vector:
    x = x.choose(">", 710, 710, x)
    rounded, rest = _reduce(x.choose("<", -746, -746, x))
    # 2ᵏ comes as two factors, since near the ends of the range it is no normal number itself.
    half = (rounded - _ROUNDER).times_plus(0.5, _ROUNDER)
    first, second = _two_to_the(half), _two_to_the(rounded - (half - _ROUNDER))
    return rest.times_plus(first, first) * second


def _tanh(x: Vector) -> Vector:
    size = x.call("fabs")
    size = size.choose(">", 20, 20, size)
    rounded, rest = _reduce(size + size)
    scale = _two_to_the(rounded)
    rise = rest.times_plus(scale, scale - 1)  # e²ˣ − 1, with no cancellation near zero.
    return (rise / (rise + 2)).call("copysign", x)


def _log(x: Vector) -> Vector:
    """Split x into 2ᵏ·m with m near 1. Then ln m = 2 artanh s, where s = (m − 1) / (m + 1)."""
    normal = x.choose("<", 2.0**-1000, x * 2.0**100, x)
    shifted = normal.with_bits(("add", _bits(1.0) - _bits(math.sqrt(0.5))))
    exponent = shifted.with_bits(("lshr", 52), ("add", _bits(_ROUNDER))) - _ROUNDER
    k = exponent - x.choose("<", 2.0**-1000, 1123, 1023)
    f = shifted.with_bits(("and_", 2**52 - 1), ("add", _bits(math.sqrt(0.5)))) - 1
    s = f / (f + 2)
    square, series = s * s, x.like(2 / 21)
    for power in range(19, 1, -2):
        series = series.times_plus(square, 2 / power)
    small = s.times_plus(series.times_plus(square, -f), k * _LN2_LOW)  # 2s is f − s·f.
    result = x.choose("<", math.inf, k.times_plus(_LN2_HIGH, small + f), x)
    return x.choose(">", 0, result, x.choose("==", 0, -math.inf, math.nan))


def _log1p(x: Vector) -> Vector:
    rounded = x + 1
    lost = (x - (rounded - 1)) / rounded
    return _log(rounded) + lost.choose("==", lost, lost, 0)


def _bits(number: float) -> int:
    return int.from_bytes(struct.pack(">d", number))


def _power(x: Vector, exponent: Vector) -> Vector:
    """Whole exponents from -4 to 4, by far the commonest, spare the C library's slow pow."""
    size, square = exponent.call("fabs"), x * x
    whole = x.like(math.nan)
    for count, product in enumerate((x.like(1), x, square, square * x, square * square)):
        whole = size.choose("==", count, product, whole)
    whole = exponent.choose("<", 0, x.like(1) / whole, whole)
    builder, result = x.builder, cgutils.alloca_once_value(x.builder, whole.value)
    missing = builder.fcmp_unordered("uno", whole.value, whole.value)
    mask = builder.bitcast(missing, ir.IntType(x.width))
    with builder.if_then(cgutils.is_not_null(builder, mask)):
        general = x.lane_by_lane("pow", exponent)
        builder.store(whole.choose("==", whole, whole, general).value, result)
    return x.wrap(builder.load(result))


EMIT: dict[Op, Callable[..., Vector]] = {
    Op.NEG: operator.neg,
    Op.ABS: lambda x: x.call("fabs"),
    Op.FLOOR: lambda x: x.call("floor"),
    Op.SQRT: lambda x: x.call("sqrt"),
    Op.EXP: _exp,
    Op.LOG: _log,
    Op.LOG1P: _log1p,
    Op.TANH: _tanh,
    Op.SIN: lambda x: x.lane_by_lane("sin"),
    Op.COS: lambda x: x.lane_by_lane("cos"),
    Op.ATAN: lambda x: x.lane_by_lane("atan"),
    Op.ERF: lambda x: x.lane_by_lane("erf"),
    Op.ADD: operator.add,
    Op.SUB: operator.sub,
    Op.MUL: operator.mul,
    Op.DIV: operator.truediv,
    Op.POW: _power,
    Op.MAX: lambda a, b: a.choose("<", b, b, b.choose("==", b, a, b)),
    Op.MIN: lambda a, b: a.choose(">", b, b, b.choose("==", b, a, b)),
    Op.LESS: lambda a, b: a.choose("<", b, 1, 0),
    Op.LESS_EQUAL: lambda a, b: a.choose("<=", b, 1, 0),
    Op.EQUAL: lambda a, b: a.choose("==", b, 1, 0),
    Op.WHERE: lambda condition, yes, no: condition.choose("==", 0, no, yes),
}
COSTLY = Op.EXP, Op.TANH, Op.LOG, Op.LOG1P  # Worth a vector even for two.
BY_LIBRARY = Op.SIN, Op.COS, Op.ATAN, Op.ERF, Op.POW  # Computed lane by lane, so never worth one.
