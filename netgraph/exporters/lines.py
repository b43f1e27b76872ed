"""Writing a fitted model that is linear as one slope for each input, and an intercept."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection

from netgraph.tape import Op, Tape

# Multiplying out a·(x − mean) loses as many digits as the mean is larger than the spread.
_MAX_MEAN_IN_SPREADS = 1e4


def as_line(tape: Tape, result: int, standardised: Collection[int]) -> int:
    """Return a node for `result` with its scalings multiplied out, or `result` if it is no line."""
    centred = {_far_centre(tape, node) for node in standardised}
    slopes: defaultdict[int, float] = defaultdict(float, {result: 1.0})
    variables, intercept = [], 0.0
    for node in reversed(tape.needed([result])):
        if node not in slopes:
            continue
        op, operands, slope = tape.nodes[node][0], tape.operands(node), slopes[node]
        if op is Op.CONSTANT:
            intercept += slope * tape.constants[node]
        elif op is Op.INPUT or node in centred:
            variables.append(node)
        elif op in (Op.ADD, Op.SUB, Op.NEG):
            for operand in operands[:-1]:
                slopes[operand] += slope
            slopes[operands[-1]] += slope if op is Op.ADD else -slope
        elif scaled := _with_constant(tape, node, Op.MUL):
            slopes[scaled[0]] += slope * scaled[1]
        else:
            return result
    line = tape.constant(0)
    for node in sorted(
        variables, key=lambda node: (_with_constant(tape, node, Op.ADD) or [node])[0]
    ):
        line = tape.apply(Op.ADD, line, tape.apply(Op.MUL, tape.constant(slopes[node]), node))
    return tape.apply(Op.ADD, line, tape.constant(intercept))


def _far_centre(tape: Tape, standardised: int) -> int | None:
    """Return the node of x − mean, if the mean is too large to be moved into the intercept."""
    centred, scale = _with_constant(tape, standardised, Op.MUL) or (standardised, 1.0)
    _, shift = _with_constant(tape, centred, Op.ADD) or (centred, 0.0)
    return centred if abs(shift * scale) > _MAX_MEAN_IN_SPREADS else None


def _with_constant(tape: Tape, node: int, op: Op) -> tuple[int, float] | None:
    """If `node` is `op` of another node and a constant, return those two."""
    if tape.nodes[node][0] is op:
        a, b = tape.operands(node)
        for other, constant in ((a, b), (b, a)):
            if constant in tape.constants:
                return other, tape.constants[constant]
    return None
