"""The tape: a flat list of primitive operations, simplified as it is written."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from enum import IntEnum
from typing import Any, TypeAlias

import numpy as np


class Op(IntEnum):
    """The primitives, by number of operands. A comparison gives 1 or 0."""

    CONSTANT, INPUT, PARAMETER = range(3)
    NEG, ABS, FLOOR, SQRT, EXP, LOG, LOG1P, TANH, SIN, COS, ATAN = range(3, 14)
    ADD, SUB, MUL, DIV, POW, LESS, LESS_EQUAL, EQUAL = range(14, 22)
    WHERE = 22


MEANING: dict[Op, Callable[..., Any]] = {
    Op.NEG: np.negative,
    Op.ABS: np.absolute,
    Op.FLOOR: np.floor,
    Op.SQRT: np.sqrt,
    Op.EXP: np.exp,
    Op.LOG: np.log,
    Op.LOG1P: np.log1p,
    Op.TANH: np.tanh,
    Op.SIN: np.sin,
    Op.COS: np.cos,
    Op.ATAN: np.arctan,
    Op.ADD: np.add,
    Op.SUB: np.subtract,
    Op.MUL: np.multiply,
    Op.DIV: np.divide,
    Op.POW: np.power,
    Op.LESS: np.less,
    Op.LESS_EQUAL: np.less_equal,
    Op.EQUAL: np.equal,
    Op.WHERE: np.where,
}

Node: TypeAlias = tuple[Any, ...]
"""``(op, *earlier nodes)``, or a leaf: ``(CONSTANT, value)``, ``(INPUT or PARAMETER, number)``."""

_COMMUTATIVE = frozenset({Op.ADD, Op.MUL, Op.EQUAL})


class Tape:
    """Nodes in the order of computation. An expression that is already there is not added again.

    Examples
    --------
    >>> tape = Tape()
    >>> square = tape.apply(Op.POW, tape.input(), tape.constant(2))
    >>> print(tape.listing([tape.apply(Op.ADD, square, tape.constant(0))]))
    v0 = input 0
    v2 = mul v0 v0
    """

    def __init__(self) -> None:
        self.nodes: list[Node] = []
        self.constants: dict[int, float] = {}
        self.input_count = 0
        self._known: dict[Node, int] = {}

    def constant(self, value: float) -> int:
        node = self._write((Op.CONSTANT, float(value)))
        self.constants[node] = float(value)
        return node

    def input(self) -> int:
        """Add the next input: a value that changes from row to row."""
        self.input_count += 1
        return self._write((Op.INPUT, self.input_count - 1))

    def parameter(self, slot: int) -> int:
        return self._write((Op.PARAMETER, slot))

    def apply(self, op: Op, *operands: int) -> int:
        """Return the node that holds `op` of the operands."""
        if not self.constants.keys().isdisjoint(operands):
            simpler = self._simplified(op, operands)
            if simpler is not None:
                return simpler
        if op in _COMMUTATIVE and (op, *operands[::-1]) in self._known:
            operands = operands[::-1]
        elif op is Op.NEG and self.nodes[operands[0]][0] is Op.NEG:
            return self.operands(operands[0])[0]
        return self._write((op, *operands))

    def operands(self, node: int) -> tuple[int, ...]:
        entry = self.nodes[node]
        return entry[1:] if entry[0] in MEANING else ()

    def needed(self, results: Iterable[int]) -> list[int]:
        """Return, in order, the nodes on which the results depend, themselves included."""
        wanted = set(results)
        for node in range(max(wanted, default=0), -1, -1):
            if node in wanted:
                wanted.update(self.operands(node))
        return sorted(wanted)

    def listing(self, results: Iterable[int]) -> str:
        """Return the nodes that the results need, one to a line."""
        lines = []
        for node in self.needed(results):
            op, *rest = self.nodes[node]
            words = [f"v{operand}" for operand in self.operands(node)] or map(str, rest)
            lines.append(f"v{node} = {op.name.lower()} {' '.join(words)}")
        return "\n".join(lines)

    def _write(self, entry: Node) -> int:
        node = self._known.setdefault(entry, len(self.nodes))
        if node == len(self.nodes):
            self.nodes.append(entry)
        return node

    def _simplified(self, op: Op, operands: tuple[int, ...]) -> int | None:
        """Apply the rules for a constant operand. None regroups a sum, which could lose digits."""
        values = [self.constants.get(operand) for operand in operands]
        if None not in values:
            with np.errstate(all="ignore"):
                return self.constant(MEANING[op](*values))
        if op is Op.WHERE:
            if values[0] is not None or operands[1] == operands[2]:
                return operands[1 if values[0] else 2]
            return None
        (x, other), (first, second) = operands, values
        if op in _COMMUTATIVE and first is not None:
            x, other, first, second = other, x, None, first
        match op, first, second:
            case (Op.ADD | Op.SUB, _, 0) | (Op.MUL | Op.DIV | Op.POW, _, 1):
                return x
            case Op.MUL, _, 0:
                return other
            case Op.MUL | Op.DIV, _, -1:
                return self.apply(Op.NEG, x)
            case Op.SUB, 0, _:
                return self.apply(Op.NEG, other)
            case Op.POW, _, 0:
                return self.constant(1)
            case Op.POW, _, 2:
                return self.apply(Op.MUL, x, x)
            case Op.POW, _, 0.5:
                return self.apply(Op.SQRT, x)
            case Op.POW, _, -1:
                return self.apply(Op.DIV, self.constant(1), x)
        return None
