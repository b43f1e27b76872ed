import itertools
import os
import platform
import subprocess
import sys

import numpy as np
import pytest
import scipy.special
from support import only_machine_code

from netgraph.kernels.instructions import ARITIES, PATTERNS, evaluate
from netgraph.kernels.lowering import Lowering
from netgraph.kernels.maths.vector_maths import EMIT
from netgraph.kernels.runners import RowResults
from netgraph.kernels.sequences.sequential import Scan
from netgraph.tape import Tape, Traced, lift
from netgraph.tape.primitives import PRIMITIVES


def run(function, *columns):
    tape = Tape()
    result = lift(tape, function(*(Traced(tape, tape.input()) for _ in columns)))
    return RowResults(tape, [result.node])(np.zeros(0), np.column_stack(columns))[0][:, 0]


@pytest.mark.parametrize("op", PRIMITIVES, ids=lambda op: op.row.name)
def test_every_primitive_has_machine_code_that_means_what_its_row_says(op):
    assert op in EMIT, f"add {op!r} to EMIT, in netgraph/kernels/maths/vector_maths.py"
    tape, values = Tape(), [0, 0.3, -2, 7, np.inf, -np.inf, np.nan]
    X = np.array(list(itertools.product(values, repeat=op.arity)))
    results = [tape.apply(op, *(tape.input() for _ in range(op.arity)))]
    with np.errstate(all="ignore"):
        expected = op.row.meaning(*X.T)[:, None]
    interpreted, _ = RowResults(tape, results)(np.zeros(0), X)
    with only_machine_code():
        compiled, _ = Scan(tape, results, [])(np.zeros(0), X, np.zeros(0))
    np.testing.assert_allclose(interpreted, expected, rtol=1e-15)
    np.testing.assert_array_equal(compiled, interpreted)


def whole_range():
    random = np.random.default_rng(0)
    sizes = 10 ** random.uniform(-323, 308, 100_000)
    edges = [0, np.inf, -np.inf, np.nan, 709.782712893384, 709.79, -745.13, -745.14, 5e-324, 1, -1]
    wide = [random.uniform(-750, 750, 200_000), random.normal(0, 2, 400_000)]
    right_angles = np.floor(2 ** random.uniform(0, 50, 100_000)) * (np.pi / 2)
    return np.concatenate(
        [sizes, -sizes, *wide, right_angles, 1 + random.normal(0, 1e-6, 1000), edges]
    )


def assert_within_4_ulp(function, *columns):
    with np.errstate(all="ignore"):
        expected = function(*columns)
    actual, finite = run(function, *columns), np.isfinite(expected)
    np.testing.assert_array_equal(actual[~finite], expected[~finite])
    np.testing.assert_array_max_ulp(actual[finite], expected[finite], 4)


@pytest.mark.parametrize(
    "function", [np.exp, np.tanh, np.log, np.log1p, np.sin, np.cos, np.arctan, scipy.special.erf]
)
def test_our_functions_are_within_4_ulp_everywhere(function):
    assert_within_4_ulp(function, whole_range())


def test_powers_are_within_4_ulp_everywhere():
    x, random = whole_range(), np.random.default_rng(1)
    for size in (5, 80):
        exponents = random.uniform(-size, size, len(x))
        assert_within_4_ulp(np.power, x, exponents)
        assert_within_4_ulp(np.power, x, exponents.round())
    assert_within_4_ulp(np.power, x, random.permutation(x))


def test_landmarks_are_exact():
    assert run(np.cos, [0.0]) == run(np.exp, [0.0]) == run(np.sin, [np.pi / 2]) == 1
    assert run(np.tanh, [-20, 1e-300, 20]).tolist() == [-1, 1e-300, 1]
    assert run(np.power, [2, -3, 10, 9], [40, 7, 9, 1.5]).tolist() == [2**40, -2187, 1e9, 27]
    tens = range(-307, 309)
    assert run(np.log10, [float(f"1e{k}") for k in tens]).tolist() == [*tens]
    assert run(np.log2, 2.0 ** np.arange(-1074, 1024)).tolist() == [*range(-1074, 1024)]


@pytest.mark.parametrize("function", [np.sin, np.power])
def test_a_row_does_not_depend_on_its_neighbours(function):
    columns = np.random.default_rng(0).uniform(0, 9, (function.nin, 64))
    mixed = columns.copy()
    mixed[-1, ::4], mixed[-1, 2::4] = 1e200, 3
    np.testing.assert_array_equal(run(function, *mixed)[1::2], run(function, *columns)[1::2])


@pytest.mark.parametrize("opcode", range(len(PRIMITIVES), len(PATTERNS)))
def test_a_fused_run_rounds_as_its_steps_do(opcode):
    tape, X = Tape(), np.random.default_rng(0).normal(size=(100, ARITIES[opcode]))
    inputs = [tape.input() for _ in X.T]
    node = evaluate(PATTERNS[opcode], inputs, lambda op: lambda *nodes: tape.apply(op, *nodes))
    result = tape.apply(PRIMITIVES[0], node)
    (lowering := Lowering(tape)).lower([[result]])
    assert lowering.code[0] == opcode
    fused, _ = RowResults(tape, [result])(np.zeros(0), X)
    stepwise, _ = RowResults(tape, range(result + 1))(np.zeros(0), X)
    np.testing.assert_array_equal(fused[:, 0], stepwise[:, -1])


@pytest.mark.skipif(platform.machine().lower() not in ("x86_64", "amd64"), reason="not an x86")
@pytest.mark.parametrize("features", ["+avx2,+fma", ""])
def test_narrower_processors_are_as_accurate(features, tmp_path):
    from netgraph.kernels.compiling import CPU_FEATURES

    if not {*features.split(",")} <= {"", *CPU_FEATURES.split(",")}:
        pytest.skip("this processor is narrower still")
    cpu = {"NUMBA_CPU_NAME": "x86-64", "NUMBA_CPU_FEATURES": features}
    tests = [__file__, __file__.replace("vector_maths.py", "layers_of_sums.py")]
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "-k", "not narrower", *tests],
        env=os.environ | cpu | {"NUMBA_CACHE_DIR": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout
