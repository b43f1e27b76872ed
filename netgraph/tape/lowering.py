"""Turning a tape into instructions over registers.

A *uniform* is the same in every row: a parameter, a constant, or a function of those. Uniforms lie
in one array, parameters first. Every other value has a *register*, which holds it for a block of
rows. Register 0 holds ones, and the inputs follow it.

An instruction is five words: ``op, result, a, b, c``. An operand is a register, or ``~i`` for
uniform i. Weighted sums keep their operands in a list of terms, b of them from word a:

- ``SUM``: each term is ``register, weight``.
- ``FOUR_SUMS``, which share their sources: the four results, then ``register`` and four weights.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from netgraph.tape.tape import Op, Tape

SUM, FOUR_SUMS = len(Op), len(Op) + 1
INSTRUCTION = 5
_WINDOW = 32  # Steps. A longer run would keep more registers alive than the cache holds.
ONES = -1  # Stands among the nodes for register 0, which makes a bias a term like any other.


class Step(NamedTuple):
    """An instruction that still speaks of nodes."""

    op: int
    results: Sequence[int]
    operands: Sequence[int]
    weights: Sequence[Sequence[int]] = ()  # For each result of a sum.


class Lowering:
    """The instructions that compute each stage's nodes in turn, and leave them in registers.

    With `hoist`, functions of uniforms are computed once, by `setup`. Without it there is no
    setup, so the parameters may change between rows, and between stages.
    """

    def __init__(self, tape: Tape, hoist: bool = True) -> None:
        self.tape = tape
        self._plus, self._minus = tape.constant(1), tape.constant(-1)
        self.uniform = [op in (Op.CONSTANT, Op.PARAMETER) for op, *_ in tape.nodes]
        if hoist:
            for node in range(len(tape.nodes)):
                if operands := tape.operands(node):
                    self.uniform[node] = all(self.uniform[operand] for operand in operands)
        self.parameter_count = 1 + max(
            (entry[1] for entry in tape.nodes if entry[0] is Op.PARAMETER), default=-1
        )
        self.constants: list[float] = []  # The uniforms after the parameters; setup fills some in.
        self.setup: list[int] = []
        self.code: list[int] = []
        self.terms: list[int] = []
        self.stage_bounds = [0]
        self.register = {ONES: 0} | {
            node: 1 + entry[1] for node, entry in enumerate(tape.nodes) if entry[0] is Op.INPUT
        }
        self.register_count = len(self.register)
        self._slot: dict[int, int] = {}

    def lower(self, stages: Sequence[Sequence[int]]) -> None:
        kept = [node for stage in stages for node in stage if node != ONES]
        needed = self.tape.needed([*kept, self._plus, self._minus])
        self._uses = Counter(kept)
        for node in needed:
            self._uses.update(self.tape.operands(node))
            if self.uniform[node]:
                self._place_uniform(node)
        done = set(self.register)
        self._emit([self._schedule(stage, done) for stage in stages], {*kept, *self.register})

    def _place_uniform(self, node: int) -> None:
        op, *operands = self.tape.nodes[node]
        if op is Op.PARAMETER:
            self._slot[node] = operands[0]
            return
        self._slot[node] = self.parameter_count + len(self.constants)
        self.constants.append(self.tape.constants.get(node, 0.0))
        if op is not Op.CONSTANT:
            self.setup += _instruction(op, self._slot[node], *(self._slot[o] for o in operands))

    def _schedule(self, results: Sequence[int], done: set[int]) -> list[Step]:
        """Return the steps that the results still need, in the tape's order."""
        steps: dict[int, Step] = {}
        pending = list(results)
        while pending:
            node = pending.pop()
            if node not in done:
                done.add(node)
                steps[node] = self._step(node)
                pending += (o for o in steps[node].operands if not self._is_uniform(o))

        alike = defaultdict(list)
        for node in sorted(steps):
            if steps[node].op == SUM:
                alike[steps[node].operands].append(node)
        for sources, sums in alike.items():
            for first in range(0, len(sums) - 3, 4):
                four = sums[first : first + 4]
                weights = [steps.pop(node).weights[0] for node in four]
                steps[four[0]] = Step(FOUR_SUMS, four, sources, weights)
        return _interleaved([steps[node] for node in sorted(steps)])

    def _step(self, node: int) -> Step:
        op, *operands = self.tape.nodes[node]
        if self.uniform[node]:  # Wanted as a result, so it needs a register too.
            return Step(SUM, (node,), (ONES,), [(node,)])
        if self._is_sum(node):
            weights, sources = zip(*self._terms(node), strict=True)
            if len(sources) > 2 or not {*sources} <= {*operands, ONES}:
                return Step(SUM, (node,), sources, [weights])
        return Step(op, (node,), operands)

    def _terms(self, node: int) -> list[tuple[int, int]]:
        """Unwind ((a·x + b·y) + c) − z into (a, x), (b, y), (c, 1), (−1, z), keeping its order."""
        terms = []
        while True:
            op, left, right = self.tape.nodes[node]
            if op is Op.ADD and self._is_inner_sum(right) and not self._is_inner_sum(left):
                left, right = right, left
            terms.append(self._term(right) if op is Op.ADD else (self._minus, right))
            if not self._is_inner_sum(left):
                return [self._term(left), *terms[::-1]]
            node = left

    def _term(self, node: int) -> tuple[int, int]:
        if self.uniform[node]:
            return node, ONES
        if self.tape.nodes[node][0] is Op.MUL and self._uses[node] == 1:
            _, a, b = self.tape.nodes[node]
            if self.uniform[a] != self.uniform[b]:
                return (a, b) if self.uniform[a] else (b, a)
        return self._plus, node

    def _is_sum(self, node: int) -> bool:
        entry = self.tape.nodes[node]
        return entry[0] is Op.ADD or (entry[0] is Op.SUB and not self.uniform[entry[2]])

    def _is_inner_sum(self, node: int) -> bool:
        """Tell whether a node is a sum that can dissolve into its only user."""
        return self._uses[node] == 1 and not self.uniform[node] and self._is_sum(node)

    def _is_uniform(self, node: int) -> bool:
        return node != ONES and self.uniform[node]

    def _emit(self, stages: list[list[Step]], kept: set[int]) -> None:
        """Write the steps. A register is reused after its last reader, to stay in the cache."""
        readers = Counter(node for stage in stages for step in stage for node in step.operands)
        free: list[int] = []
        for stage in stages:
            for op, results, operands, weights in stage:
                places = [
                    ~self._slot[node] if self._is_uniform(node) else self.register[node]
                    for node in operands
                ]
                for node, place in zip(operands, places, strict=True):
                    readers[node] -= 1
                    if place >= 0 and not readers[node] and node not in kept:
                        free.append(place)
                for node in results:
                    if not free:
                        free.append(self.register_count)
                        self.register_count += 1
                    self.register[node] = free.pop()
                targets = [self.register[node] for node in results]
                if not weights:
                    self.code += _instruction(op, *targets, *places)
                    continue
                self.code += _instruction(op, targets[0], len(self.terms), len(places))
                self.terms += targets if op == FOUR_SUMS else []
                for place, *row in zip(places, *weights, strict=True):
                    self.terms += (place, *(self._slot[weight] for weight in row))
            self.stage_bounds.append(len(self.code))


def _interleaved(steps: list[Step]) -> list[Step]:
    """Reorder each short run of steps by depth, so that a step seldom waits for the one before."""
    ordered = []
    for start in range(0, len(steps), _WINDOW):
        run, depths = steps[start : start + _WINDOW], dict[int, int]()
        for step in run:
            depth = 1 + max((depths.get(node, 0) for node in step.operands), default=0)
            depths |= dict.fromkeys(step.results, depth)
        ordered += sorted(run, key=lambda step: (depths[step.results[0]], step.op))
    return ordered


def _instruction(*words: int) -> list[int]:
    return [*words, 0, 0][:INSTRUCTION]
