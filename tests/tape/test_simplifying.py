"""Signs cancel on the tape, and the weighted sums are none the worse for it."""

import numpy as np
import pytest

from netgraph.kernels.lowering import INSTRUCTION, Lowering
from netgraph.kernels.runners import RowResults
from netgraph.tape import Tape, Traced


@pytest.mark.parametrize(
    ("written", "simple"),
    [
        (lambda a, b: a + -b, lambda a, b: a - b),
        (lambda a, b: a + -1 * b, lambda a, b: a - b),
        (lambda a, b: a - -b, lambda a, b: a + b),
        (lambda a, b: np.negative(-b), lambda a, b: b),
        (lambda a, b: np.maximum(0, a), lambda a, b: np.maximum(a, 0)),
    ],
)
def test_two_spellings_are_one_node(written, simple):
    tape = Tape()
    a, b = (Traced(tape, tape.input()) for _ in "ab")
    assert written(a, b).node == simple(a, b).node


SUMS = [
    lambda x, y, p, q: x + -p,
    lambda x, y, p, q: p * x + -q,
    lambda x, y, p, q: p * x + -q + q * y,
    lambda x, y, p, q: p * x + y + -(p * q) + q * y + -p,
    lambda x, y, p, q: p * x + -y + -(q * y) + 3,
    lambda x, y, p, q: x - -(p * y) - -q + (y + -p),
]


def traced(function, cancels_signs=True):
    tape = Tape()
    tape.cancels_signs = cancels_signs
    nodes = tape.input(), tape.input(), tape.parameter(0), tape.parameter(1)
    return tape, [function(*(Traced(tape, node) for node in nodes)).node]


@pytest.mark.parametrize("hoist", [True, False])
@pytest.mark.parametrize("function", SUMS)
def test_a_cancelled_sign_costs_no_instruction(function, hoist):
    def instructions(cancels_signs):
        tape, results = traced(function, cancels_signs)
        (lowering := Lowering(tape, hoist)).lower([results])
        return len(lowering.code) // INSTRUCTION

    assert instructions(True) <= instructions(False)


@pytest.mark.parametrize("function", SUMS)
def test_a_cancelled_sign_changes_no_sum(function):
    result, _ = RowResults(*traced(function))(np.array([5.0, 7.0]), np.array([[2.0, 3.0]]))
    assert result == function(2, 3, 5, 7)
