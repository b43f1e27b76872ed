"""Finding, on a tape, the weights in which a network's outputs are linear."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from netgraph.elements import Signal
from netgraph.tape import Op, Tape, Traced, lift

_LINEAR = (Op.ADD, Op.SUB, Op.NEG, Op.MUL, Op.DIV)


def strip_scaling(
    tape: Tape, outputs: Sequence[int], weights: Collection[int]
) -> list[tuple[int, Signal]]:
    """Return, for each output, the node before its fixed shifts and factors, and their slope."""
    fixed: list[bool] = []
    for node, (op, *rest) in enumerate(tape.nodes):
        varies = op is Op.INPUT or (op is Op.PARAMETER and rest[0] in weights)
        fixed.append(not varies and all(fixed[operand] for operand in tape.operands(node)))
    stripped = []
    for node in outputs:
        scale: Signal = 1.0
        while True:
            operands = tape.operands(node)
            free = [place for place, operand in enumerate(operands) if not fixed[operand]]
            slopes = dict(_slopes(tape, node, free[0])) if len(free) == 1 else {}
            if not slopes or free[0] not in slopes:
                break
            node, scale = operands[free[0]], scale * slopes[free[0]]
        stripped.append((node, scale))
    return stripped


def linear_features(
    tape: Tape, outputs: Sequence[int], weights: Collection[int]
) -> list[dict[int, int]]:
    """Return, for each output, the slot of each linear weight and the node that it multiplies.

    The search runs back from the outputs through sums, and through one factor of each product: the
    one nearer to a weight. Whatever feeds the other factor, or any other function, is hidden. So
    in a·exp(b·x) + c the features are exp(b·x) for a, and 1 for c.
    """
    nodes = tape.needed(outputs)
    distance = _distances(tape, nodes, weights)
    gains: defaultdict[int, dict[int, Signal]] = defaultdict(dict)
    for line, node in enumerate(outputs):
        gains[node][line] = 1.0
    hidden: set[int] = set()
    features: list[dict[int, int]] = [{} for _ in outputs]
    for node in reversed(nodes):
        operands, own = tape.operands(node), gains.pop(node, {})
        if node in hidden or distance[node] == math.inf:
            hidden.update(operands)
        elif not operands:
            for line, gain in own.items():
                features[line][tape.nodes[node][1]] = lift(tape, gain).node
        else:
            nearer = int(distance[operands[-1]] < distance[operands[0]])
            slopes = dict(_slopes(tape, node, nearer))
            hidden.update(o for place, o in enumerate(operands) if place not in slopes)
            for place, slope in slopes.items():
                onward = gains[operands[place]]
                for line, gain in own.items():
                    onward[line] = onward.get(line, 0.0) + gain * slope
    return features


def _distances(tape: Tape, nodes: Sequence[int], weights: Collection[int]) -> dict[int, float]:
    """Count the linear operations between each node and the nearest weight."""
    distance: dict[int, float] = {}
    for node in nodes:
        op, *rest = tape.nodes[node]
        if op in _LINEAR:
            distance[node] = 1 + min(distance[o] for o in (rest[:1] if op is Op.DIV else rest))
        else:
            distance[node] = 0 if op is Op.PARAMETER and rest[0] in weights else math.inf
    return distance


def _slopes(tape: Tape, node: int, factor: int) -> Iterator[tuple[int, Signal]]:
    """Yield the place and slope of the operands in which a node is linear; in a product, one."""
    op, *operands = tape.nodes[node]
    if op in (Op.ADD, Op.SUB):
        yield from ((0, 1.0), (1, 1.0 if op is Op.ADD else -1.0))
    elif op is Op.NEG:
        yield 0, -1.0
    elif op is Op.MUL:
        yield factor, Traced(tape, operands[1 - factor])
    elif op is Op.DIV:
        yield 0, 1 / Traced(tape, operands[1])
