import math
import multiprocessing
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from support import (
    examples,
    finite_differences,
    random_network,
    single,
    walked_duals,
)

import netgraph as ng
from netgraph.kernels import threads
from netgraph_models import build_perceptron


@given(st.integers(0, 2**32), st.sampled_from([1, 3, 33, 140]))
@settings(max_examples=60)
def test_walk_tape_and_finite_differences_agree(seed, rows):
    net = random_network(seed)
    X, Y = examples(net, rows, seed)
    outputs, gradient, by_inputs = [], 0, []
    for x, y in zip(X, Y, strict=True):
        outputs.append(net.forward(x))
        by_inputs.append(net.backward(outputs[-1] - y))
        gradient = gradient + walked_duals(net)
    errors = outputs - Y

    def same(actual, expected):
        np.testing.assert_allclose(
            actual, expected, rtol=0, atol=1e-12 * np.max(abs(actual), initial=1)
        )

    same(net.predict(X), outputs)
    same(net.gradient(X, Y)[0], (errors**2).sum() / 2)
    same(net.gradient(X, Y)[1], gradient)
    same(np.einsum("row,ro->w", net.jacobian(X), errors), gradient)
    same(np.einsum("roi,ro->ri", net.jacobian(X, "inputs"), errors), by_inputs)
    slopes = finite_differences(net, lambda: net.predict(X))
    np.testing.assert_allclose(net.jacobian(X), slopes, rtol=1e-5, atol=1e-7)


@pytest.mark.parametrize("action", [lambda x: x if x > 0 else 0, math.exp, np.i0])
def test_an_untraceable_element_walks_but_gives_no_tape(action):
    class Odd(ng.Converter):
        def FAction(self, x):
            return action(x)

        def BAction(self, dual, x):
            return (dual,)

    net = single(Odd(name="odd"))
    assert net.forward([1]) == action(1)
    with pytest.raises(ng.TraceError, match=r"'odd'.*np\.where"):
        net.predict([[1]])


def test_tracing_leaves_the_signals_alone():
    net = ng.from_formula("tanh(w*x)", parameters={"w": 0.5})
    net.forward([1]), net.backward([1])
    before = [(e.FOut, e.BIn, e.BOut) for e in net], net.parameters["w"].dual
    net.gradient([[2]], [[3]])
    assert ([(e.FOut, e.BIn, e.BOut) for e in net], net.parameters["w"].dual) == before


def test_sums_are_not_regrouped():
    net = ng.from_formula("w*(a - b + 0.001)", parameters={"w": 3})
    assert net.predict([[1e12 + 1, 1e12]]) == pytest.approx(3.003, rel=1e-15)


def test_a_nan_is_traced_to_its_element_and_row():
    net = ng.from_formula("tanh(log(w*x))", parameters={"w": 1})
    X = np.ones((100, 1))
    X[[57, 80]] = -2
    for call in (
        net.predict,
        net.jacobian,
        lambda X: net.gradient(X, X),
        lambda X: ng.fit(net, X, X),
    ):
        with pytest.raises(ng.NotFiniteError, match=r"'log1'.*\(-2\) in row 57") as caught:
            call(X)
        assert (caught.value.element, caught.value.row) == ("log1", 57)
    assert np.isnan(net.predict(X, check=False)).sum() == 2


def test_any_layout_of_numbers_serves():
    net = random_network(5)
    X = np.arange(60 * len(net.inputs)).reshape(60, -1) % 7
    expected = net.predict(X.astype(float))
    for variant in (X, X.astype("f4"), np.asfortranarray(X, float), X.astype(">f8"), X.tolist()):
        np.testing.assert_array_equal(net.predict(variant), expected)
    np.testing.assert_array_equal(net.predict(X[:1]), expected[:1])
    assert net.predict(X[:0]).shape == (0, len(net.outputs))
    assert net.gradient(X[:0], expected[:0])[0] == 0


def test_results_do_not_depend_on_the_number_of_threads(monkeypatch):
    net = build_perceptron([5, 30, 9, 2])
    X, Y = examples(net, 5_001)
    results = []
    for count in (1, 2, 3):
        monkeypatch.setattr(threads, "THREADS", count)
        results.append((net.predict(X).tobytes(), net.gradient(X, Y)[1].tobytes()))
    assert results[0] == results[1] == results[2]


def test_predict_is_safe_from_several_threads():
    net, reference = build_perceptron([5, 30, 2]), build_perceptron([5, 30, 2])
    tables = [examples(net, 4_000, seed)[0] for seed in range(16)]
    with ThreadPoolExecutor(8) as pool:
        for X, outputs in zip(tables, pool.map(net.predict, tables), strict=True):
            np.testing.assert_array_equal(outputs, reference.predict(X))


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system has no fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_predict_is_safe_after_a_fork():
    net = build_perceptron([5, 30, 2])
    X = examples(net, 20_000)[0]
    expected = net.predict(X)
    child = multiprocessing.get_context("fork").Process(
        target=lambda: os._exit(not np.array_equal(net.predict(X), expected)), daemon=True
    )
    child.start()
    child.join(60)
    assert child.exitcode == 0


@pytest.mark.parametrize("delays", [0, 2])
def test_the_kernels_also_run_uncompiled(delays):
    code = (
        f"from support import *; net = random_network(3, {delays});"
        "print(*net.gradient(*examples(net, 37))[1])"
    )
    printed = subprocess.check_output(
        [sys.executable, "-c", code],
        env=os.environ | {"NUMBA_DISABLE_JIT": "1"},
        cwd=Path(__file__).parents[1],
    )
    net = random_network(3, delays)
    expected = net.gradient(*examples(net, 37))[1]
    np.testing.assert_allclose(np.array(printed.split(), float), expected, atol=1e-12)


@pytest.mark.parametrize(("text", "x"), [("1/(1 + exp(-k*x))", -1000), ("exp(-k/x)", 0)])
def test_an_overflow_that_the_result_survives_has_a_zero_slope(text, x):
    net = ng.from_formula(text, parameters={"k": 1})
    net.forward([x]), net.backward([1])
    assert net.parameters["k"].dual == net.gradient([x], [1])[1] == net.jacobian([x]) == 0


def test_a_frozen_value_never_goes_stale():
    net = single(power := ng.Power(2))
    for exponent in (2, 3, 1, 0.5, 1.5, 2.5, 0):
        power.exponent = exponent
        assert net.predict([4]) == 4**exponent
