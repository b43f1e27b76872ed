"""Arithmetic that writes LLVM instructions, on a vector of doubles of any width."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from numba.core import cgutils

DOUBLE, WORD, LONG = ir.DoubleType(), ir.IntType(32), ir.IntType(64)


def _operator(name: str) -> Callable[[Vector, Vector | float], Vector]:
    return lambda a, b: a.wrap(getattr(a.builder, name)(a.value, a.like(b).value))


class Vector:
    """A vector of doubles in a function being built. Arithmetic on it emits instructions."""

    def __init__(self, builder: ir.IRBuilder, value: ir.Value) -> None:
        self.builder, self.value, self.width = builder, value, value.type.count

    @classmethod
    def load(cls, builder: ir.IRBuilder, data: ir.Value, at: Any, width: int) -> Vector:
        return cls(builder, builder.load(_pointer(builder, data, at, width), align=8))

    def store(self, data: ir.Value, at: Any) -> None:
        self.builder.store(self.value, _pointer(self.builder, data, at, self.width), align=8)

    __add__, __sub__ = _operator("fadd"), _operator("fsub")
    __mul__, __truediv__ = _operator("fmul"), _operator("fdiv")

    def __neg__(self) -> Vector:
        return self.wrap(self.builder.fneg(self.value))

    def __abs__(self) -> Vector:
        return self.call("fabs")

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
        """Multiply and add, with one rounding if the processor can."""
        return self.call("fmuladd", factor, term)

    def polynomial(self, coefficients: Sequence[float]) -> Vector:
        """Evaluate c₀ + c₁x + …; a long one as two chains, so that neither waits for the other."""
        if len(coefficients) > 8:
            square = self * self
            even, odd = (square.polynomial(coefficients[first::2]) for first in (0, 1))
            return odd.times_plus(self, even)
        result = self.like(coefficients[-1])
        for coefficient in coefficients[-2::-1]:
            result = result.times_plus(self, coefficient)
        return result

    def choose(
        self, relation: str, other: Vector | float, yes: Vector | float, no: Vector | float
    ) -> Vector:
        """Take `yes` where the relation holds, and `no` elsewhere, which includes any NaN."""
        holds = self.builder.fcmp_ordered(relation, self.value, self.like(other).value)
        return self.wrap(self.builder.select(holds, self.like(yes).value, self.like(no).value))

    def by_sign(self, negative: Vector, positive: Vector) -> Vector:
        bits = self._bits()
        holds = self.builder.icmp_signed("<", bits, bits.type(None))
        return self.wrap(self.builder.select(holds, negative.value, positive.value))

    def times_sign(self, other: Vector) -> Vector:
        return self.with_bits(("xor", other.with_bits(("and_", -(2**63)))))

    def with_bits(self, *steps: tuple[str, Vector | int]) -> Vector:
        """Apply integer operations, such as ``("shl", 52)``, to the bits of each number."""
        bits = self._bits()
        for name, by in steps:
            operand = by._bits() if isinstance(by, Vector) else bits.type([by] * self.width)
            bits = getattr(self.builder, name)(bits, operand)
        return self.wrap(self.builder.bitcast(bits, self.value.type))

    def pick(self, lanes: Sequence[int], other: Vector | None = None) -> Vector:
        """Return the given lanes of this vector followed by `other`."""
        mask = ir.Constant(ir.VectorType(WORD, len(lanes)), list(lanes))
        return self.wrap(self.builder.shuffle_vector(self.value, (other or self).value, mask))

    def join(self, *others: Vector) -> Vector:
        """Return the lanes of this and other vectors of its width: two, four, eight… in all."""
        if not others:
            return self
        middle = len(others) // 2
        first = self.join(*others[:middle])
        return first.pick(range(2 * first.width), Vector.join(*others[middle:]))

    def zip_halves(self, other: Vector, first: int) -> Vector:
        """Take every other lane from `first` on, from this and from the other in turn."""
        lanes = range(first, self.width, 2)
        return self.pick([lane + side for lane in lanes for side in (0, self.width)], other)

    def or_else(self, slower: Callable[[], Vector], likely: bool | None = None) -> Vector:
        """Replace each NaN by the lane of `slower`, which runs only if there is one."""
        builder, result = self.builder, cgutils.alloca_once_value(self.builder, self.value)
        missing = builder.fcmp_unordered("uno", self.value, self.value)
        mask = builder.bitcast(missing, ir.IntType(self.width))
        with builder.if_then(cgutils.is_not_null(builder, mask), likely):
            builder.store(builder.select(missing, slower().value, self.value), result)
        return self.wrap(builder.load(result))

    def or_library(self, function: str, *operands: Vector) -> Vector:
        """Replace each NaN by a function of the C library, called lane by lane."""
        return self.or_else(lambda: self._by_library(function, operands), likely=False)

    def _by_library(self, function: str, operands: Sequence[Vector]) -> Vector:
        builder = self.builder
        cells = [cgutils.alloca_once_value(builder, vector.value) for vector in (self, *operands)]
        signature = ir.FunctionType(ir.VoidType(), [cell.type for cell in cells])
        loop = cgutils.get_or_insert_function(builder.module, signature, f"{function}.{self.width}")
        if loop.is_declaration:
            # Inlined, the calls would make the quick path save its operands in memory too.
            loop.linkage = "internal"
            loop.attributes.add("noinline")
            body = ir.IRBuilder(loop.append_basic_block())
            arrays = [body.bitcast(cell, DOUBLE.as_pointer()) for cell in loop.args]
            with cgutils.for_range(body, LONG(self.width)) as lane:
                result, *places = (body.gep(array, [lane.index]) for array in arrays)
                with body.if_then(body.fcmp_unordered("uno", *[body.load(result)] * 2)):
                    body.store(_call(body, function, DOUBLE, [*map(body.load, places)]), result)
            body.ret_void()
        builder.call(loop, cells)
        return self.wrap(builder.load(cells[0]))

    def _bits(self) -> ir.Value:
        return self.builder.bitcast(self.value, ir.VectorType(LONG, self.width))


def _pointer(builder: ir.IRBuilder, data: ir.Value, at: Any, width: int) -> ir.Value:
    place = builder.gep(data, [LONG(at) if isinstance(at, int) else at])
    return builder.bitcast(place, ir.VectorType(DOUBLE, width).as_pointer())


def _call(builder: ir.IRBuilder, name: str, returns: ir.Type, values: list[Any]) -> ir.Value:
    signature = ir.FunctionType(returns, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), values)
