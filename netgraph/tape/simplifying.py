"""The rewrites that a tape makes as it is written. None regroups a sum, which could lose digits."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from netgraph.tape.primitives import Op

if TYPE_CHECKING:
    from netgraph.tape.recording import Tape


def with_constant(tape: Tape, op: Op, operands: tuple[int, ...]) -> int | None:
    """Return a simpler node for an operation with a constant operand or a choice, or None."""
    values = [tape.constants.get(operand) for operand in operands]
    if None not in values:
        with np.errstate(all="ignore"):
            return tape.constant(op.row.meaning(*values))
    if op is Op.WHERE and (values[0] is not None or operands[1] == operands[2]):
        return operands[1 if values[0] else 2]
    if op.arity != 2:
        return None
    x, constant = operands[0], values[1]
    if op.row.commutative and constant is None:
        x, constant = operands[1], values[0]
    match op, constant:  # There is no rule for x·0, which is NaN where x is not finite.
        case (Op.ADD | Op.SUB, 0) | (Op.MUL | Op.DIV | Op.POW, 1):
            return x
        case Op.MUL | Op.DIV, -1:
            return tape.apply(Op.NEG, x)
        case Op.POW, 0:
            return tape.constant(1)
        case Op.POW, 2:
            return tape.apply(Op.MUL, x, x)
        case Op.POW, 0.5:
            return tape.apply(Op.SQRT, x)
        case Op.POW, -1 | -0.5 as exponent:
            root = tape.apply(Op.POW, x, tape.constant(-exponent))
            return tape.apply(Op.DIV, tape.constant(1), root)
        case Op.MAX | Op.MIN, None:  # So that max(0, x) and max(x, 0) are one node.
            return tape.apply(op, operands[1], x)
        case Op.MAX | Op.MIN, float(bound) if math.isnan(bound):
            return operands[1]
    return None


def with_chosen_exponent(tape: Tape, x: int, exponent: int) -> int | None:
    """Choose between powers, not between constant exponents, so that each can be simplified."""
    op, *operands = tape.nodes[exponent]
    if op is not Op.WHERE or not all(side in tape.constants for side in operands[1:]):
        return None
    return tape.apply(op, operands[0], *(tape.apply(Op.POW, x, side) for side in operands[1:]))


def with_negation(tape: Tape, op: Op, operands: tuple[int, ...]) -> int | None:
    """The same where the last operand is a negation: −(−b), a + (−b) and a − (−b)."""
    b: int = tape.nodes[operands[-1]][1]
    if op is Op.ADD or op is Op.SUB:
        return tape.apply(Op.SUB if op is Op.ADD else Op.ADD, operands[0], b)
    return b if op is Op.NEG else None
