"""The tape: a flat list of primitive operations, simplified as it is written."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np

from netgraph.tape.primitives import Op
from netgraph.tape.simplifying import with_chosen_exponent, with_constant, with_negation

Node: TypeAlias = tuple[Any, ...]
"""``(op, *earlier nodes)``, or a leaf: ``(CONSTANT, value)``, ``(INPUT or PARAMETER, number)``."""

_POW, _PARAMETER = Op.POW, Op.PARAMETER  # Quicker to look up.
_COMMUTATIVE = frozenset(op for op in Op if op.row.commutative)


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

    cancels_signs = True

    def __init__(self) -> None:
        self.nodes: list[Node] = []
        self.constants: dict[int, float] = {}
        self.input_count = 0
        self._known: dict[Node, int] = {}
        self._negations: set[int] = set()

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
        return self._write((_PARAMETER, slot))

    def apply(self, op: Op, *operands: int) -> int:
        """Return the node that holds `op` of the operands."""
        if len(operands) == 2:
            return self.combine(op, *operands)
        simpler = None
        if operands[0] in self.constants or op is Op.WHERE:
            simpler = with_constant(self, op, operands)
        elif operands[-1] in self._negations:
            simpler = with_negation(self, op, operands)
        if simpler is not None:
            return simpler
        node = self._write((op, *operands))
        if op is Op.NEG and self.cancels_signs:
            self._negations.add(node)
        return node

    def combine(self, op: Op, a: int, b: int) -> int:
        """Apply an operation of two operands. Nearly all of tracing comes through here."""
        if a in self.constants or b in self.constants:
            simpler = with_constant(self, op, (a, b))
            if simpler is not None:
                return simpler
        if op is _POW and (simpler := with_chosen_exponent(self, a, b)) is not None:
            return simpler
        if b in self._negations and (simpler := with_negation(self, op, (a, b))) is not None:
            return simpler
        known, entry, count = self._known, (op, a, b), len(self.nodes)
        if op in _COMMUTATIVE and (op, b, a) in known:
            return known[op, b, a]
        node = known.setdefault(entry, count)  # As in `_write`, whose call would show in the time.
        if node == count:
            self.nodes.append(entry)
        return node

    def find(self, op: Op, *operands: int) -> int | None:
        """Return the node of an operation, if it has been written."""
        return self._known.get((op, *operands))

    def operands(self, node: int) -> tuple[int, ...]:
        entry = self.nodes[node]
        return entry[1:] if entry[0].arity else ()

    def needed(self, results: Iterable[int]) -> list[int]:
        """Return, in order, the nodes on which the results depend, themselves included."""
        return [node for node, count in enumerate(self.uses(results)) if count]

    def uses(self, results: Iterable[int]) -> list[int]:
        """Count, for each node, how often the results or the nodes that they need read it."""
        counts = [0] * len(self.nodes)
        for node in results:
            counts[node] += 1
        for count, entry in zip(reversed(counts), reversed(self.nodes), strict=True):
            if count and len(entry) == 3:  # The usual case, which needs no loop.
                counts[entry[1]] += 1
                counts[entry[2]] += 1
            elif count and entry[0].arity:
                for operand in entry[1:]:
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
                elif op.arity:
                    values[node] = float(op.row.meaning(*(values[operand] for operand in rest)))
        return [values[node] for node in results]

    def listing(self, results: Iterable[int]) -> str:
        """Return the nodes that the results need, one to a line."""
        lines = []
        for node in self.needed(results):
            op, *rest = self.nodes[node]
            words = [f"v{operand}" for operand in self.operands(node)] or map(str, rest)
            lines.append(f"v{node} = {op.row.name} {' '.join(words)}")
        return "\n".join(lines)

    def _write(self, entry: Node) -> int:
        count = len(self.nodes)
        node = self._known.setdefault(entry, count)
        if node == count:
            self.nodes.append(entry)
        return node
