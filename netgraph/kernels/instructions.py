"""What the interpreter can do.

A *uniform* is the same in every row: a parameter, a constant, or a function of those. Uniforms lie
in one array, parameters first. Every other value has a *register*, which holds it for a block of
rows. Register 0 holds ones, and the inputs follow it.

An instruction is five words. Most are ``opcode, result, a, b, c``, and compute one of `PATTERNS`.
An operand is a register, or ``~i`` for uniform i. Weighted sums keep theirs in a list of terms:

- ``SUM, result, start, count, 0``. A term is ``register, uniform``.
- ``LAYER, sums, start, count, is_run``, for sums with the same sources. Their terms begin with
  ``result, slot`` for each sum, and go on with ``register, offset``. A weight is the parameter at
  its sum's slot plus its term's offset. In a run, the offsets are 0, 1, 2, …
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import product
from typing import Any, TypeAlias

from netgraph.tape.primitives import PRIMITIVES, Op

Pattern: TypeAlias = Any
"""``(op, *patterns)``, or the number of an operand."""

# Common runs, which spare storing their inner results. They round as the single steps would.
_FUSED = [
    (Op.MUL, 0, (Op.SUB, 1, (Op.MUL, 2, 2))),
    (Op.MUL, (Op.MUL, 0, 1), 2),
    (Op.MUL, (Op.SUB, 0, 1), 2),
    (Op.ADD, (Op.MUL, 0, 1), 2),
    (Op.DIV, (Op.SUB, 0, 1), 2),
    (Op.DIV, 1, (Op.ADD, 1, (Op.EXP, (Op.NEG, 0)))),
    (Op.DIV, 1, (Op.ADD, 1, (Op.EXP, 0))),
    (Op.EXP, (Op.NEG, (Op.MUL, 0, 0))),
]
PATTERNS: list[Pattern] = [*((op, *range(op.arity)) for op in PRIMITIVES), *_FUSED]
OPCODES = {op: code for code, op in enumerate(PRIMITIVES)}
SUM, LAYER = len(PATTERNS), len(PATTERNS) + 1
INSTRUCTION = 5
WIDEST_LAYER = 16  # Its sums come in fours.


def evaluate(pattern: Pattern, operands: Sequence[Any], meaning: Callable[[Op], Any]) -> Any:
    if isinstance(pattern, int):
        return operands[pattern]
    return meaning(pattern[0])(*(evaluate(part, operands, meaning) for part in pattern[1:]))


def _parts(pattern: Pattern) -> list[Any]:
    """List a pattern's operations, and the numbers of its operands."""
    if not isinstance(pattern, tuple):
        return [pattern]
    return [leaf for part in pattern for leaf in _parts(part)]


def _orders(pattern: Pattern) -> Iterator[Pattern]:
    if isinstance(pattern, int):
        yield pattern
        return
    op = pattern[0]
    for operands in product(*map(_orders, pattern[1:])):
        yield from dict.fromkeys([(op, *operands), (op, *operands[::-1])][: 1 + op.row.commutative])


ARITIES = [len({part for part in _parts(pattern) if type(part) is int}) for pattern in PATTERNS]
_COSTLY = {Op.EXP, Op.TANH, Op.LOG, Op.LOG1P, Op.SIN, Op.COS, Op.ATAN, Op.ERF, Op.POW}
IS_COSTLY = [any(p in _COSTLY for p in _parts(pattern) if type(p) is Op) for pattern in PATTERNS]
WORK = [20 if is_costly else 4 for is_costly in IS_COSTLY]
FUSIONS = {
    op: [(PATTERNS.index(run), order) for run in _FUSED if run[0] is op for order in _orders(run)]
    for op in PRIMITIVES
}
"""For each operation, the runs that end in it, with their operands in every order that serves."""
