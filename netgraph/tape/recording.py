"""The tape: a flat list of primitive operations, simplified as it is written."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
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
        value = float(value)
        node = self._write((Op.CONSTANT, value if value else repr(value)))  # 0.0 == -0.0.
        self.constants[node] = value
        return node

    def input(self) -> int:
        """Add the next input: a value that changes from row to row."""
        self.input_count += 1
        return self._write((Op.INPUT, self.input_count - 1))

    def parameter(self, slot: int) -> int:
        return self._write((Op.PARAMETER, slot))

    def apply(self, op: Op, *operands: int) -> int:
        """Return the node that holds `op` of the operands."""
        if len(operands) == 2:
            return self.combine(op, *operands)
        if op is Op.NEG and self.nodes[operands[0]][0] is Op.NEG:
            return self.operands(operands[0])[0]
        simpler = (
            self._simplified(op, operands)
            if operands[0] in self.constants or op is Op.WHERE
            else None
        )
        return self._write((op, *operands)) if simpler is None else simpler

    def combine(self, op: Op, a: int, b: int) -> int:
        """Apply an operation of two operands. Nearly all of tracing comes through here."""
        if a in self.constants or b in self.constants:
            simpler = self._simplified(op, (a, b))
            if simpler is not None:
                return simpler
        return self._write(
            (op, b, a) if op in _COMMUTATIVE and (op, b, a) in self._known else (op, a, b)
        )

    def operands(self, node: int) -> tuple[int, ...]:
        entry = self.nodes[node]
        return entry[1:] if entry[0] in MEANING else ()

    def needed(self, results: Iterable[int]) -> list[int]:
        """Return, in order, the nodes on which the results depend, themselves included."""
        return [node for node, count in enumerate(self.uses(results)) if count]

    def uses(self, results: Iterable[int]) -> list[int]:
        """Count, for each node, how often the results or the nodes that they need read it."""
        counts = [0] * len(self.nodes)
        for node in results:
            counts[node] += 1
        for node in range(len(counts) - 1, -1, -1):
            if counts[node]:
                for operand in self.operands(node):
                    counts[operand] += 1
        return counts

    def evaluate(self, inputs: Sequence[float], results: Sequence[int]) -> list[float]:
        """Compute a tape that has no parameters, for one row, by NumPy alone."""
        values: dict[int, Any] = dict(self.constants)
        with np.errstate(all="ignore"):
            for node in self.needed(results):
                op, *rest = self.nodes[node]
                if op is Op.INPUT:
                    values[node] = inputs[rest[0]]
                elif op in MEANING:
                    values[node] = float(MEANING[op](*(values[operand] for operand in rest)))
        return [values[node] for node in results]

    def listing(self, results: Iterable[int]) -> str:
        """Return the nodes that the results need, one to a line."""
        lines = []
        for node in self.needed(results):
            op, *rest = self.nodes[node]
            words = [f"v{operand}" for operand in self.operands(node)] or map(str, rest)
            lines.append(f"v{node} = {op.name.lower()} {' '.join(words)}")
        return "\n".join(lines)

    def _write(self, entry: Node) -> int:
        count = len(self.nodes)
        node = self._known.setdefault(entry, count)
        if node == count:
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
        x, constant = operands[0], values[1]
        if op in _COMMUTATIVE and constant is None:
            x, constant = operands[1], values[0]
        match op, constant:  # There is no rule for x·0, which is NaN where x is not finite.
            case (Op.ADD | Op.SUB, 0) | (Op.MUL | Op.DIV | Op.POW, 1):
                return x
            case Op.MUL | Op.DIV, -1:
                return self.apply(Op.NEG, x)
            case Op.POW, 0:
                return self.constant(1)
            case Op.POW, 2:
                return self.apply(Op.MUL, x, x)
            case Op.POW, 0.5:
                return self.apply(Op.SQRT, x)
            case Op.POW, -1:
                return self.apply(Op.DIV, self.constant(1), x)
        return None
