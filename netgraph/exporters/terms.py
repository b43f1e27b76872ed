"""A tape, regrouped into the terms that a person would write, with names for the shared ones."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from netgraph.tape import Op, Tape

# One statement stays well inside what C99 and Python promise to compile.
MAX_ADDENDS, MAX_DEPTH, MAX_SIZE = 50, 24, 300

_VARIABLES = (Op.INPUT, Op.PARAMETER)
LEAVES = ("constant", "input")
COMPARISONS = ("less", "less_equal", "equal", "nonzero")


class Term(NamedTuple):
    """An operation on earlier terms, which are given by their places.

    `op` is a tape's operation in lower case, or ``square``, ``max``, ``min``, ``nonzero`` or
    ``result``. An ``add`` takes any number of operands, from left to right, and there is no
    ``sub``. A comparison is always the first operand of one ``where``, and never a number.
    """

    op: str
    operands: tuple[int, ...]
    node: int  # The node of the tape that it came from.
    value: float = 0.0  # Of a constant.


class Terms:
    """What `results` need of a tape. Its parameters, if it has any, count as inputs.

    The nodes in `landmarks` get a name even if they are used only once.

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
        self, tape: Tape, results: Sequence[int], landmarks: Mapping[int, str] | None = None
    ) -> None:
        self._tape = tape
        self._terms: list[Term] = []
        self._places: dict[int, int] = {}
        inputs = [node for node, entry in enumerate(tape.nodes) if entry[0] in _VARIABLES]
        for node in sorted({*inputs, *tape.needed(results)} if results else inputs):
            self._places[node] = self._translate(node)
        self.inputs = [self._places[node] for node in inputs]
        self.results = [self._new("result", node, self._places[node]) for node in results]
        self.needed: dict[int, Term] = {}
        self.parts: list[int] = []
        self._choose_parts({self._places[n] for n in landmarks or () if n in self._places})

    def _new(self, op: str, node: int, *operands: int, value: float = 0.0) -> int:
        self._terms.append(Term(op, operands, node, value))
        return len(self._terms) - 1

    def _translate(self, node: int) -> int:
        op, nodes = self._tape.nodes[node][0], self._tape.operands(node)
        operands = [self._places[operand] for operand in nodes]
        name = "input" if op in _VARIABLES else op.name.lower()
        if op is Op.CONSTANT:
            return self._new(name, node, value=self._tape.constants[node])
        if op is Op.SUB:
            return self._new("add", node, operands[0], self._new("neg", node, operands[1]))
        if op is Op.MUL:
            return self._product(node, *operands)
        if op is Op.WHERE:
            return self._choice(node, *nodes)
        if name in COMPARISONS:
            one, zero = (self._new("constant", node, value=value) for value in (1.0, 0.0))
            return self._new("where", node, self._new(name, node, *operands), one, zero)
        return self._new(name, node, *operands)

    def _product(self, node: int, a: int, b: int) -> int:
        terms = self._terms
        if a == b:
            return self._new("square", node, a)
        for factor, other in ((a, terms[b]), (b, terms[a])):
            if other.op == "div" and terms[other.operands[0]].value == 1:
                return self._new("div", node, factor, other.operands[1])
        return self._new("mul", node, *((b, a) if terms[b].op == "constant" else (a, b)))

    def _choice(self, node: int, condition: int, yes: int, no: int) -> int:
        tape, place = self._tape, self._places.__getitem__
        op, compared = tape.nodes[condition][0], tape.operands(condition)
        if op is Op.WHERE and [*map(tape.constants.get, compared[1:])] == [1, 0]:  # Of `a & True`.
            op, compared = tape.nodes[condition := compared[0]][0], tape.operands(compared[0])
        if op is Op.LESS and yes in compared:
            # np.maximum(a, b) is traced as where(a < b, b, where(b == b, a, b)).
            other, inner = compared[compared[0] == yes], tape.nodes[no]
            passes_nan = inner[2:] == (other, yes) and tape.nodes[inner[1]] == (Op.EQUAL, yes, yes)
            if passes_nan or (no == other and yes in tape.constants):
                name = "max" if yes == compared[1] else "min"
                return self._new(name, node, place(other), place(yes))
        if op.name.lower() in COMPARISONS:
            test = self._new(op.name.lower(), node, *map(place, compared))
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
