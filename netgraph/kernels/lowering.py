"""Turning a tape into `instructions` over registers."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain, compress, filterfalse
from typing import NamedTuple

from netgraph.kernels.instructions import (
    FUSIONS,
    INSTRUCTION,
    LAYER,
    OPCODES,
    SUM,
    WIDEST_LAYER,
    WORK,
    Pattern,
)
from netgraph.tape.primitives import Op
from netgraph.tape.recording import Tape

_WINDOW = 32  # Steps. A longer run would keep more registers alive than the cache holds.
ONES = -1  # Stands among the nodes for register 0, which makes a bias a term like any other.
_ADD, _SUB, _MUL, _INPUT, _PARAMETER = Op.ADD, Op.SUB, Op.MUL, Op.INPUT, Op.PARAMETER  # Quicker.
_LEAVES = frozenset(op for op in Op if not op.arity)


class Step(NamedTuple):
    """An instruction that still speaks of nodes."""

    opcode: int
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
        self.register = {ONES: 0}
        self._slot: dict[int, int] = {}
        uniform = self.uniform = list[bool]()
        for node, entry in enumerate(tape.nodes):
            op = entry[0]
            if op is _INPUT:
                self.register[node] = 1 + entry[1]
            elif op is _PARAMETER:
                self._slot[node] = entry[1]
            if op in _LEAVES:
                uniform.append(op is not _INPUT)
            else:  # Most operations have two operands, and none more than three.
                ends = hoist and uniform[entry[-1]] and uniform[entry[1]]
                uniform.append(ends and (len(entry) < 4 or uniform[entry[2]]))
        uniform.append(False)  # For ONES, which indexes the end.
        self.parameter_count = max(self._slot.values(), default=-1) + 1
        self.constants: list[float] = []  # The uniforms after the parameters; setup fills some in.
        self.copied: set[int] = set()  # The parameters among them. Layers read theirs in place.
        self.setup: list[int] = []
        self.code: list[int] = []
        self.terms: list[int] = []
        self.stage_bounds = [0]
        self.work = 1  # For one row: about as long as this many multiplications in a sum.
        self.register_count = len(self.register)
        self.handed_on: set[int] = set()  # The registers that the last of several stages is given.

    def lower(self, stages: Sequence[Sequence[int]]) -> None:
        kept = [node for stage in stages for node in stage if node != ONES]
        self._uses = self.tape.uses([*kept, self._plus, self._minus])
        for node in compress(range(len(self._uses)), self.uniform):
            if self._uses[node] and node not in self._slot:
                self._place_uniform(node)
        done = set(self.register)
        steps = [self._schedule(stage, done) for stage in stages]
        self._emit(steps, {*kept, *self.register}, stages[-1])

    def _place_uniform(self, node: int) -> None:
        op, *operands = self.tape.nodes[node]
        self._slot[node] = self.parameter_count + len(self.constants)
        self.constants.append(self.tape.constants.get(node, 0.0))
        if op is not Op.CONSTANT:
            self.setup += _instruction(OPCODES[op], *(self._slot[n] for n in (node, *operands)))
            self.copied.update(map(self._slot.__getitem__, operands))

    def _schedule(self, results: Sequence[int], done: set[int]) -> list[Step]:
        """Return the steps that the results still need, in the tape's order."""
        steps: dict[int, Step] = {}
        pending = list(results)
        while pending:
            node = pending.pop()
            if node not in done:
                done.add(node)
                step = steps[node] = self._step(node)
                pending += filterfalse(self.uniform.__getitem__, step.operands)

        self._form_layers(steps)
        return _interleaved([steps[node] for node in sorted(steps)])

    def _form_layers(self, steps: dict[int, Step]) -> None:
        """Join the sums that have the same sources, and whose parameters are spaced alike."""
        by_sources, alike = defaultdict(list), defaultdict(list)
        for node in sorted(steps):
            if steps[node].opcode == SUM:
                by_sources[steps[node].operands].append(node)
        for sources, sums in by_sources.items():
            for node in sums if len(sums) >= 4 else ():
                slots = [*map(self._slot.__getitem__, steps[node].weights[0])]
                if max(slots) < self.parameter_count:
                    alike[sources, tuple([slot - slots[0] for slot in slots])].append(node)
        for (sources, _), sums in alike.items():
            del sums[len(sums) // 4 * 4 :]
            for first in range(0, len(sums), WIDEST_LAYER):
                layer = sums[first : first + WIDEST_LAYER]
                weights = [steps.pop(node).weights[0] for node in layer]
                steps[layer[0]] = Step(LAYER, layer, sources, weights)

    def _step(self, node: int) -> Step:
        entry = self.tape.nodes[node]
        op, operands = entry[0], entry[1:]
        if self.uniform[node]:  # Wanted as a result, so it needs a register too.
            return Step(SUM, (node,), (ONES,), [(node,)])
        if self._is_sum(node):
            weights, sources = zip(*self._terms(node), strict=True)
            if len(sources) > 2 or not {*sources} <= {*operands, ONES, self._addend(node)}:
                for weight in filterfalse(self._slot.__contains__, weights):
                    self._place_uniform(weight)  # A negation, which only sums read.
                return Step(SUM, (node,), sources, [weights])
        if 1 in map(self._uses.__getitem__, operands):
            for opcode, pattern in FUSIONS[op]:
                if self._matches(pattern, operands, found := dict[int, int]()):
                    return Step(opcode, (node,), [found[place] for place in range(len(found))])
        return Step(OPCODES[op], (node,), operands)

    def _matches(self, pattern: Pattern, operands: Sequence[int], found: dict[int, int]) -> bool:
        """Match the parts of a pattern. Only a result that nothing else reads can be fused."""
        for part, node in zip(pattern[1:], operands, strict=True):
            if type(part) is int:
                if found.setdefault(part, node) != node:
                    return False
                continue
            entry = self.tape.nodes[node]
            if entry[0] is not part[0] or self._uses[node] > 1 or self.uniform[node]:
                return False
            inner = entry[1:]
            if self._is_sum(node) and not {s for _, s in self._terms(node)} <= {*inner, ONES}:
                return False  # A weighted sum rounds differently.
            if not self._matches(part, inner, found):
                return False
        return True

    def _terms(self, node: int) -> list[tuple[int, int]]:
        """Unwind ((a·x + b·y) + c) − z into (a, x), (b, y), (c, 1), (−1, z), keeping its order."""
        terms, nodes, is_inner_sum = [], self.tape.nodes, self._is_inner_sum
        while True:
            op, left, right = nodes[node]
            goes_on = is_inner_sum(left)
            if not goes_on and op is _ADD and is_inner_sum(right):
                left, right, goes_on = right, left, True
            addend = right if op is _ADD else self._addend(node)
            terms.append((self._minus, right) if addend is None else self._term(addend))
            if not goes_on or self._is_neuron(left):
                return [self._term(left), *terms[::-1]]
            node = left

    def _term(self, node: int) -> tuple[int, int]:
        uniform, entry = self.uniform, self.tape.nodes[node]
        if uniform[node]:
            return node, ONES
        if entry[0] is _MUL and self._uses[node] == 1:
            _, a, b = entry
            if uniform[a] is not uniform[b]:
                return (a, b) if uniform[a] else (b, a)
        return self._plus, node

    def _addend(self, node: int) -> int | None:
        """For a − u with u uniform, return −u if the tape had it first, as it has for a + (−u).

        A term's source is a register, so u can join a weighted sum only in that form.
        """
        op, _, right = self.tape.nodes[node]
        negation = self.tape.find(Op.NEG, right) if op is _SUB and self.uniform[right] else None
        return negation if negation is not None and negation < node else None

    def _is_sum(self, node: int) -> bool:
        entry = self.tape.nodes[node]
        if entry[0] is _SUB:
            return not self.uniform[entry[2]] or self._addend(node) is not None
        return entry[0] is _ADD

    def _is_inner_sum(self, node: int) -> bool:
        """Tell whether a node is a sum that can dissolve into its only user."""
        op = self.tape.nodes[node][0]
        is_sum = op is _ADD or (op is _SUB and self._is_sum(node))
        return is_sum and self._uses[node] == 1 and not self.uniform[node]

    def _is_neuron(self, node: int) -> bool:
        """Tell a sum that ends in its bias. Kept whole, it can join a layer."""
        op, left, right = self.tape.nodes[node]
        return op is _ADD and self.tape.nodes[right][0] is _PARAMETER and self._is_inner_sum(left)

    def _emit(self, stages: list[list[Step]], kept: set[int], last: Sequence[int]) -> None:
        """Write the steps. A register is reused after its last reader, to stay in the cache."""
        register, slot, uniform = self.register, self._slot, self.uniform
        last_reader = {node: step for stage in stages for step in stage for node in step.operands}
        free: list[int] = []
        one = ~slot[self._plus]  # Register 0 has its copies ready.
        for stage in stages:
            if stage is stages[-1] and stage is not stages[0]:
                read = (n for step in stage for n in step.operands if not uniform[n])
                self.handed_on = {register[n] for n in chain(read, last) if n in register}
            for step in stage:
                op, results, operands, weights = step
                self.work += len(weights) * len(operands) or WORK[op]
                places = [~slot[n] if uniform[n] else register[n] for n in operands]
                freed = [
                    register.pop(node)
                    for node in operands
                    if last_reader[node] is step and node in register and node not in kept
                ]
                # A layer writes some results while it still needs its sources for the others.
                free += () if op == LAYER else freed
                for node in results:
                    register[node] = free.pop() if free else self._new_register()
                if op == LAYER:
                    free += freed
                    self._emit_layer(step, places)
                elif op == SUM:
                    self.copied.update(slots := [*map(slot.__getitem__, weights[0])])
                    self.code += SUM, register[results[0]], len(self.terms), len(places), 0
                    self.terms += chain.from_iterable(zip(places, slots, strict=True))
                else:
                    if min(places) < 0:
                        places = [0 if place == one else place for place in places]
                        self.copied.update([~place for place in places if place < 0])
                    self.code += _instruction(op, register[results[0]], *places)
            self.stage_bounds.append(len(self.code))
        self.copied = {slot for slot in self.copied if slot < self.parameter_count}

    def _emit_layer(self, step: Step, sources: list[int]) -> None:
        slots = [self._slot[weight] for weight in step.weights[0]]
        offsets = [slot - slots[0] for slot in slots]
        is_run = len(slots) > 1 and offsets == [*range(len(slots))]
        self.code += LAYER, len(step.results), len(self.terms), len(sources), is_run
        for node, weights in zip(step.results, step.weights, strict=True):
            self.terms += self.register[node], self._slot[weights[0]]
        self.terms += chain.from_iterable(zip(sources, offsets, strict=True))

    def _new_register(self) -> int:
        self.register_count += 1
        return self.register_count - 1


def _interleaved(steps: list[Step]) -> list[Step]:
    """Reorder each short run of steps by depth, so that a step seldom waits for the one before."""
    ordered = []
    for start in range(0, len(steps), _WINDOW):
        run, depths = steps[start : start + _WINDOW], dict[int, int]()
        for step in run:
            depth = 1
            for node in step.operands:
                if node in depths and depths[node] >= depth:
                    depth = depths[node] + 1
            for node in step.results:
                depths[node] = depth
        ordered += sorted(run, key=lambda step: (depths[step.results[0]], step.opcode))
    return ordered


def _instruction(*words: int) -> list[int]:
    return [*words, 0, 0][:INSTRUCTION]
