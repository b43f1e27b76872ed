"""Compiling a row program to machine code, for tapes that run one row at a time for long."""

from __future__ import annotations

from collections.abc import Sequence

from llvmlite import binding, ir
from numba.core.compiler_lock import global_compiler_lock

from netgraph.tape.lanes import ROW_FUNCTION, emit_load, emit_store
from netgraph.tape.lowering import FOUR_SUMS, INSTRUCTION, SUM, Lowering
from netgraph.tape.machine import EMIT, LONG, Vector
from netgraph.tape.tape import Op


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
                cpu=binding.get_host_cpu_name(),
                features=binding.get_host_cpu_features().flatten(),
                opt=1,
                jit=True,
            )
            self._engine = binding.create_mcjit_compiler(
                binding.parse_assembly(str(module)), machine
            )
            self._engine.finalize_object()
            self.address: int = self._engine.get_function_address("run_stage")


def _emit_stage(
    builder: ir.IRBuilder,
    code: Sequence[int],
    terms: Sequence[int],
    uniforms: ir.Value,
    frame: ir.Value,
) -> None:
    written: dict[int, Vector] = {}

    def read(place: int) -> Vector:
        if place in written:
            return written[place]
        return emit_load(builder, *((frame, place) if place >= 0 else (uniforms, ~place)), 1)

    for at in range(0, len(code), INSTRUCTION):
        op, result, a, b, c = code[at : at + INSTRUCTION]
        if op in (SUM, FOUR_SUMS):
            results = [result] if op == SUM else terms[a : a + 4]
            first, stride = a + 4 * (op == FOUR_SUMS), len(results) + 1
            rows = [
                terms[term : term + stride] for term in range(first, first + b * stride, stride)
            ]
            sources = [read(row[0]) for row in rows]
            for column, register in enumerate(results, 1):
                total = sources[0].like(0)
                for source, row in zip(sources, rows, strict=True):
                    total = read(~row[column]).times_plus(source, total)
                written[register] = total
        else:
            operands = (a, b, c)[: 1 + (op >= Op.ADD) + (op == Op.WHERE)]
            written[result] = EMIT[Op(op)](*map(read, operands))
    for register, value in written.items():
        emit_store(builder, frame, register, value)
