"""Compiling a row program to machine code, for tapes that run one row at a time for long."""

from __future__ import annotations

import functools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeAlias

from llvmlite import binding, ir
from numba.core.compiler_lock import global_compiler_lock

from netgraph.kernels.compiling import CPU_FEATURES, CPU_NAME
from netgraph.kernels.instructions import ARITIES, INSTRUCTION, IS_COSTLY, PATTERNS, SUM, evaluate
from netgraph.kernels.lanes import ROW_FUNCTION, VECTOR
from netgraph.kernels.lowering import Lowering
from netgraph.kernels.maths.vector_maths import EMIT
from netgraph.kernels.maths.vectors import DOUBLE, LONG, WORD, Vector

Operand: TypeAlias = tuple[str, int]


class NativeCode:
    """A function ``(stage, uniforms, frame)`` that does just what the interpreter would."""

    def __init__(self, lowering: Lowering) -> None:
        module = ir.Module()
        function = ir.Function(module, ROW_FUNCTION, "run_stage")
        stage, uniforms, frame = function.args
        for memory in (uniforms, frame):
            memory.add_attribute("noalias")
        entry, end = function.append_basic_block(), function.append_basic_block()
        ir.IRBuilder(end).ret_void()
        switch = ir.IRBuilder(entry).switch(stage, end)
        bounds = lowering.stage_bounds
        for number in range(len(bounds) - 1):
            builder = ir.IRBuilder(function.append_basic_block())
            switch.add_case(LONG(number), builder.block)
            code = lowering.code[bounds[number] : bounds[number + 1]]
            _emit_stage(builder, code, lowering.terms, uniforms, frame)
            builder.branch(end)

        with global_compiler_lock:
            machine = binding.Target.from_default_triple().create_target_machine(
                cpu=CPU_NAME, features=CPU_FEATURES, opt=1, jit=True
            )
            self._engine = binding.create_mcjit_compiler(
                binding.parse_assembly(str(module)), machine
            )
            self._engine.finalize_object()
            self.address: int = self._engine.get_function_address("run_stage")


class _Value(NamedTuple):
    """One result of an instruction. An operand is an earlier value's number, or a place."""

    op: int
    operands: list[Operand]  # For a sum, each term's weight and then its source.
    depth: int


def _emit_stage(
    builder: ir.IRBuilder,
    code: Sequence[int],
    terms: Sequence[int],
    uniforms: ir.Value,
    frame: ir.Value,
) -> None:
    values, registers = _values(code, terms)
    lanes: dict[Operand, tuple[Vector, int]] = {}
    paired: dict[tuple[Operand, ...], tuple[int, Vector, Vector]] = {}

    def scalar(operand: Operand) -> Vector:
        kind, place = operand
        if kind != "value":
            return Vector.load(builder, *((frame, place) if place >= 0 else (uniforms, ~place)), 1)
        vector, lane = lanes[operand]
        return vector if vector.width == 1 else vector.pick([lane])

    @functools.cache
    def gather(operands: tuple[Operand, ...]) -> Vector:
        if len(set(operands)) == 1:
            return scalar(operands[0]).pick([0] * len(operands))
        vectors = [lanes[operand][0] for operand in operands if operand in lanes]
        if len(vectors) == len(operands) and len(set(vectors)) == 1:
            return vectors[0].pick([lanes[operand][1] for operand in operands])
        if operands in paired:
            first, even, odd = paired[operands]
            return even.zip_halves(odd, first)
        result = ir.Constant(ir.VectorType(DOUBLE, len(operands)), None)
        for lane, operand in enumerate(operands):
            number = builder.extract_element(scalar(operand).value, WORD(0))
            result = builder.insert_element(result, number, WORD(lane))
        return Vector(builder, result)

    def pair(column: tuple[Operand, ...], following: tuple[Operand, ...]) -> None:
        """Where each sum's next weight lies beside this one, a load can bring both."""
        places = [place for kind, place in column if kind == "place"]
        if column not in paired and following == tuple(("place", place - 1) for place in places):
            loads = [Vector.load(builder, uniforms, ~place, 2) for place in places]
            halves = Vector.join(*loads[::2]), Vector.join(*loads[1::2])
            paired[column], paired[following] = (0, *halves), (1, *halves)

    for batch in _batches(values):
        width = 1 << (len(batch) - 1).bit_length()
        padded = batch + batch[-1:] * (width - len(batch))
        columns = [*zip(*(values[number].operands for number in padded), strict=True)]
        op = values[batch[0]].op
        if op == SUM:
            result = Vector(builder, ir.Constant(ir.VectorType(DOUBLE, width), None))
            for at in range(0, len(columns), 2):
                if width > 1 and at + 2 < len(columns):
                    pair(columns[at], columns[at + 2])
                result = gather(columns[at]).times_plus(gather(columns[at + 1]), result)
        else:
            result = evaluate(PATTERNS[op], [*map(gather, columns)], EMIT.__getitem__)
        lanes |= {("value", number): (result, lane) for lane, number in enumerate(batch)}
    for register, operand in registers.items():
        scalar(operand).store(frame, register)


def _values(code: Sequence[int], terms: Sequence[int]) -> tuple[list[_Value], dict[int, Operand]]:
    """Number a stage's results, so that they can be reordered, and say where the last ones go."""
    values: list[_Value] = []
    registers: dict[int, Operand] = {}
    for at in range(0, len(code), INSTRUCTION):
        op, result, a, b, c = code[at : at + INSTRUCTION]
        if op < SUM:
            reads = {result: [a, b, c][: ARITIES[op]]}
        else:
            first = a if op == SUM else a + 2 * result
            heads = [(result, 0)] if op == SUM else _pairs(terms[a:first])
            op, own = SUM, _pairs(terms[first : first + 2 * b])
            reads = {
                register: [place for source, offset in own for place in (~(slot + offset), source)]
                for register, slot in heads
            }
        for places in reads.values():
            operands = [registers.get(place, ("place", place)) for place in places]
            depths = [values[number].depth for kind, number in operands if kind == "value"]
            values.append(_Value(op, operands, 1 + max(depths, default=0)))
        for number, register in enumerate(reads, len(values) - len(reads)):
            registers[register] = "value", number
    return values, registers


def _pairs(words: Sequence[int]) -> list[tuple[int, int]]:
    return [*zip(words[::2], words[1::2], strict=True)]


def _batches(values: list[_Value]) -> Iterator[list[int]]:
    """Yield, in a workable order, values that can be computed side by side as one vector.

    Values of one depth cannot depend on each other. Those that go on to like uses stay together,
    so that in a layer of neurons one vector feeds the next as it is.
    """
    uses = {
        number: (value.op, value.depth)
        for value in reversed(values)
        for kind, number in value.operands
        if kind == "value"
    }
    alike, is_costly = defaultdict(list), [*IS_COSTLY, False]
    for number, (op, operands, depth) in enumerate(values):
        use = () if is_costly[op] else uses.get(number, ())
        alike[depth, op, len(operands), use].append(number)
    for (_, op, _, _), numbers in sorted(alike.items()):
        fewest = 2 if is_costly[op] else 4
        for start in range(0, len(numbers), VECTOR):
            batch = numbers[start : start + VECTOR]
            yield from [batch] if len(batch) >= fewest else ([number] for number in batch)
