"""A tape, regrouped into the terms that a person would write, with names for the shared ones."""

from __future__ import annotations

import math
from collections.abc import Callable, Container, Sequence
from fractions import Fraction
from typing import NamedTuple

from netgraph.tape import Op, Tape
from netgraph.tape.primitives import ROWS

# One statement stays well inside what C99 and Python promise to compile.
MAX_ADDENDS, MAX_DEPTH, MAX_SIZE = 50, 24, 300

_VARIABLES = (Op.INPUT, Op.PARAMETER)
LEAVES = ("constant", "input")
COMPARISONS = frozenset(name for name, row in ROWS.items() if row.comparison)


class Term(NamedTuple):
    """An operation on earlier terms, which are given by their places.

    `op` is the name of a leaf or of a row in the table of primitives, or ``result``. An ``add``
    takes any number of operands, from left to right, and there is no ``sub``. A comparison is
    always the first operand of one ``where``, and never a number.
    """

    op: str
    operands: tuple[int, ...]
    node: int  # The node of the tape that it came from.
    value: float = 0.0  # Of a constant.


def _is_exact(a: float, b: float) -> bool:
    return math.isfinite(a * b) and Fraction(a) * Fraction(b) == a * b


class Terms:
    """What `results` need of a tape. Its parameters, if it has any, count as inputs.

    The nodes in `landmarks` get a name even if they are used only once. `signals` are the
    nodes that mean something to a reader: by default, all.

    Attributes
    ----------
    needed : dict
        The terms by their places, in the order of computation.
    inputs, results : list of int
        The place of every input, needed or not, and of every result.
    parts : list of int
        The places of the terms that are shared, are landmarks, or keep a statement short.
    """

    def __init__(
        self,
        tape: Tape,
        results: Sequence[int],
        landmarks: Container[int] = (),
        signals: Container[int] | None = None,
    ) -> None:
        self._tape, self._landmarks, self._uses = tape, landmarks, tape.uses(results)
        self._signals = range(len(tape.nodes)) if signals is None else signals
        self._terms: list[Term] = []
        self._places: dict[int, int] = {}
        inputs = [node for node, entry in enumerate(tape.nodes) if entry[0] in _VARIABLES]
        for node, entry in enumerate(tape.nodes):
            if self._uses[node] or entry[0] in _VARIABLES:
                self._places[node] = self._translate(node)
        self.inputs = [self._places[node] for node in inputs]
        self.results = [self._new("result", node, self._place(node)) for node in results]
        self.needed: dict[int, Term] = {}
        self.parts: list[int] = []
        self._choose_parts({place for node, place in self._places.items() if node in landmarks})

    def _new(self, op: str, node: int, *operands: int, value: float = 0.0) -> int:
        self._terms.append(Term(op, operands, node, value))
        return len(self._terms) - 1

    def _dissolves(self, node: int) -> bool:
        """Tell whether −b or 1/b may merge into what uses it, as in a − b and a/b.

        It may not if it would lose its own line, or leave a meaningless b with one in its place.
        """
        if node in self._landmarks:
            return False
        return self._uses[node] == 1 or self._tape.operands(node)[-1] in self._signals

    def _place(self, node: int) -> int:
        """Return the term for one use of a node. A mere sign is repeated rather than named."""
        if self._tape.nodes[node][0] is Op.NEG and self._dissolves(node):
            return self._new("neg", node, *self._terms[self._places[node]].operands)
        return self._places[node]

    def _translate(self, node: int) -> int:
        op, nodes = self._tape.nodes[node][0], self._tape.operands(node)
        if op is Op.MUL:
            return self._product(node, *nodes)
        if op is Op.WHERE:
            return self._choice(node, *nodes)
        operands = [*map(self._place, nodes)]
        name = "input" if op in _VARIABLES else op.row.name
        if op is Op.CONSTANT:
            return self._new(name, node, value=self._tape.constants[node])
        if op is Op.SUB:
            return self._new("add", node, operands[0], self._new("neg", node, operands[1]))
        if name in COMPARISONS:
            one, zero = (self._new("constant", node, value=value) for value in (1.0, 0.0))
            return self._new("where", node, self._new(name, node, *operands), one, zero)
        return self._new(name, node, *operands)

    def _product(self, node: int, a: int, b: int) -> int:
        tape, place = self._tape, self._place
        if a == b:
            return self._new("square", node, place(a))
        for factor, other in ((a, b), (b, a)):
            op, *rest = tape.nodes[other]
            if op is Op.DIV and tape.constants.get(rest[0]) == 1 and self._dissolves(other):
                return self._new("div", node, place(factor), place(rest[1]))
        a, b = (b, a) if b in tape.constants else (a, b)
        outer, inner = tape.constants.get(a, math.nan), self._terms[self._places[b]]
        if inner.op == "mul" and self._uses[b] == 1 and b not in self._landmarks:
            number, scaled = self._terms[inner.operands[0]], inner.operands[1]
            if number.op == "constant" and _is_exact(outer, number.value):  # 3·(2·x) is 6·x.
                if (value := outer * number.value) == -1:
                    return self._new("neg", node, scaled)
                return self._new("mul", node, self._new("constant", node, value=value), scaled)
        return self._new("mul", node, place(a), place(b))

    def _choice(self, node: int, condition: int, yes: int, no: int) -> int:
        tape, place = self._tape, self._place
        op, inner = tape.nodes[condition][0], tape.operands(condition)
        is_truth = op is Op.WHERE and [*map(tape.constants.get, inner[1:])] == [1, 0]  # `a & True`.
        if is_truth and condition not in self._landmarks:
            condition = inner[0]
        row = tape.nodes[condition][0].row
        if row.comparison and condition not in self._landmarks:
            test = self._new(row.name, node, *map(place, tape.operands(condition)))
        else:
            test = self._new("nonzero", node, place(condition))
        return self._new("where", node, test, place(yes), place(no))

    def _choose_parts(self, landmarks: set[int]) -> None:
        terms, uses = self._terms, [0] * len(self._terms)
        for place in self.results:
            uses[place] = 1
        for place in reversed(range(len(terms))):
            for operand in terms[place].operands if uses[place] else ():
                uses[operand] += 1
        # A result that is used nowhere else needs no second name.
        final = {terms[place].operands[0] for place in self.results}
        named: set[int] = set()
        depth, size = [0] * len(terms), [1] * len(terms)
        for place, term in enumerate(terms):
            if not uses[place]:
                continue
            if term.op == "add" and (first := term.operands[0]) not in named:
                if terms[first].op == "add" and len(terms[first].operands) < MAX_ADDENDS:
                    operands = self.needed.pop(first).operands + term.operands[1:]
                    term = terms[place] = term._replace(operands=operands)
                elif terms[first].op == "add":
                    named.add(first)
            self.needed[place] = term
            if term.op in LEAVES or term.op == "result":
                continue
            inline = [operand for operand in term.operands if operand not in named]
            depth[place] = 1 + max((depth[operand] for operand in inline), default=0)
            size[place] = len(term.operands) + sum(size[operand] for operand in inline)
            stands_out = place in landmarks or depth[place] >= MAX_DEPTH or size[place] > MAX_SIZE
            if uses[place] > 1 or (stands_out and not (place in final or term.op in COMPARISONS)):
                named.add(place)
        self.parts = sorted(named)

    def wishes(
        self, inputs: Sequence[str], results: Sequence[str], of_node: Callable[[int], str]
    ) -> dict[int, str]:
        """Return the name wanted for each input, result and part, in that order of priority."""
        given = zip(self.inputs + self.results, [*inputs, *results], strict=True)
        return dict(given) | {place: of_node(self.needed[place].node) for place in self.parts}
