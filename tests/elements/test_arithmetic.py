import math
import pickle

import numpy as np
import pytest
from scipy import special

import netgraph as ng
from netgraph.tape import Op
from netgraph.tape.composed import COMPOSED

TRACED = {*COMPOSED, *(op.row.meaning.__name__ for op in Op if op.arity)}


@pytest.fixture
def net():
    net = ng.Network()
    for name in "abc":
        net.input(name)
    return net


def classes(net):
    return [type(element).__name__ for element in net.elements[len(net.inputs) :]]


def test_a_neuron_is_wired_as_by_hand(net):
    a, b, _ = net.inputs
    v, w, bias = ng.Parameter(2, "v"), ng.Parameter(3, "w"), ng.Parameter(-1, "bias")
    net.output("y", np.tanh(v * a + b * w + bias))
    assert classes(net) == ["Synapse", "Synapse", "Bias", "Summator", "Tanh", "Output"]
    assert net.weight_names == ["v", "w", "bias"] and net["w"].Prev == (b,)
    assert net.forward([1, 0.5, 0]) == pytest.approx(math.tanh(2.5))


@pytest.mark.parametrize("name", sorted(TRACED))
def test_every_function_that_a_tape_takes_builds_and_has_its_slope(name, net):
    function = getattr(np, name, None) or getattr(special, name)
    count = {"where": 3, "clip": 3}.get(name) or getattr(function, "nin", 1)
    net.output("y", function(*net.inputs[:count]))
    X = np.random.default_rng(0).uniform(-0.9, 0.9, (30, 3))
    X[::2] = abs(X[::2])
    is_logical = name.startswith(("bitwise", "invert"))
    X = X > 0 if is_logical else X
    with np.errstate(all="ignore"):
        expected = function(*X.T[:count])
    np.testing.assert_allclose(net.predict(X, check=False)[:, 0], expected, rtol=1e-14)
    ng.check_gradients(net, X)


@pytest.mark.parametrize(
    "text",
    [
        "2 - a / b - -c + (+a) * 3 - 4 / c + a / 7",
        "a**2 + 2**b + abs(a)**b - abs(c)",
        "(a < b) + 2*(a >= 0.5) + 4*(0 > c) + 8*(b <= b) + 16*((a > 0) & ~(b > 0) | (c > 0))",
        "np.where(a > 0, b, -1) + np.clip(c, None, 0.2) + np.clip(a, min=0) + np.float64(2) * b",
        "sum([a, b, c]) * math.prod([a, b]) + np.sum([a, c]) + np.mean([a, b])",
        "np.tanh(np.arange(6.0).reshape(2, 3) @ [a, b, c]) @ [1, -1]",
        "np.max(np.maximum(a * np.array([1, -1]), 0)) + np.linalg.norm([a, b])",
        "np.exp(np.where(a > 0, b, -np.inf)) + np.minimum(c, np.inf)",
    ],
)
def test_operators_mean_what_they_mean_on_numbers(text, net):
    net.output("y", eval(text, globals(), dict(zip("abc", net.inputs, strict=True))))
    for row in np.random.default_rng(0).normal(size=(10, 3)):
        expected = eval(text, globals(), dict(zip("abc", row, strict=True)))
        assert [*net.forward(row), *net.predict(row)[0]] == pytest.approx([expected] * 2, rel=1e-13)
    assert net.weight_names == []


def test_arithmetic_on_parameters_waits_for_a_network(net):
    a, b, _ = net.inputs
    k, w = ng.Parameter(0.0, "k"), ng.Parameter(3.0, "w")
    rate = np.exp(k)
    net.output("y", rate * a + rate * b - 2 * w * a)
    net.output("rate", rate)
    assert classes(net).count("Exp") == 1 and classes(net).count("Multiplier") == 2
    assert net.forward([1, 2, 0]).tolist() == [-3, 1]
    assert net.jacobian([1, 2, 0]).tolist() == [[[3, -2], [1, 0]]]


def test_a_chain_is_one_element(net):
    a, b, c = net.inputs
    total, product = a + b + c, a * b * c
    assert total.Prev == product.Prev == (a, b, c) and len(net) == 5
    assert a.Next == (total, product)


def test_a_part_of_a_chain_that_is_held_keeps_its_meaning(net):
    a, b, c = net.inputs
    part = a + b
    total = part + c
    slope = net.derivative(total, part)
    assert net.predict([1, 2, 4], at=[part, total, slope]).tolist() == [[3, 7, 1]]


def test_a_long_sum_is_one_summator(net):
    total, a = 0, net["a"]
    with net.group("all"):
        for _ in range(5000):
            total += a
    assert len(total.Prev) == 5000 and net.groups["all"].elements == (total,)
    assert len(pickle.loads(pickle.dumps(net))) == 4


def test_equality_is_identity_and_a_comparison_has_no_truth(net):
    a, b, _ = net.inputs
    assert (np.array(net.elements) == b).tolist() == [False, True, False]
    assert a == a and a != b and a in [b, a] and bool(a) and len(net) == 3
    for use in (lambda: bool(a > 0), lambda: max(a, b), lambda: 0 < a < 1):
        with pytest.raises(TypeError, match=r"np\.where"):
            use()


@pytest.mark.parametrize(
    ("build", "error", "message"),
    [
        (lambda a: a + ng.Network().input("z"), ng.WiringError, "another network"),
        (lambda a: a - ng.Tanh(), ng.WiringError, "not added"),
        (lambda a: a * "2", TypeError, "'2'"),
        (lambda a: a + math.nan, ValueError, "NaN"),
        (lambda a: np.arctan2(a, a), TypeError, "arctan2"),
        (lambda a: a - ng.Parameter(1, "k") * ng.Parameter(2, "k"), ng.WiringError, "'k'"),
    ],
)
def test_a_refusal_adds_nothing(build, error, message, net):
    with pytest.raises(error, match=message):
        build(net["a"])
    assert len(net) == 3 and not net.parameters


def test_one_source_gets_the_dual_signal_at_a_tie(net):
    net.output("y", net.add(ng.Max(), *net.inputs))
    net.forward([1, 2, 2])
    assert (
        net.backward([1]).tolist() == net.jacobian([1, 2, 2], "inputs")[0, 0].tolist() == [0, 1, 0]
    )


def test_the_checker_passes_at_a_tie_and_still_finds_a_fault():
    class Larger(ng.TNetElement):
        share = 1.0

        def FAction(self, a, b):
            return np.maximum(a, b)

        def BAction(self, dual, a, b):
            return dual * (a >= b) * self.share, dual * (a < b)

    net = ng.Network()
    a, b = (net.add(ng.ReLU(), net.input(name)) for name in "ab")
    net.output("y", net.add(Larger(), a, b) + np.maximum(a, b))
    ng.check_gradients(net, [[-1, -2], [1, 1]])
    Larger.share = 1.001
    with pytest.raises(ng.GradientError):
        ng.check_gradients(net, [[1, 1]])


def test_a_softmax_is_right_at_any_size(net):
    shares = net.softmax(net.inputs)
    X = np.array([[1, 2, 3], [1e308, -1e308, 1e308], [-800, -801, -1e5]])
    with np.errstate(all="ignore"):
        np.testing.assert_allclose(net.predict(X, at=shares), special.softmax(X, 1), rtol=1e-14)


def test_a_users_converter_takes_the_place_of_a_minor_function():
    class Cosh(ng.Converter):
        def FAction(self, x):
            return 2 * x

        def BAction(self, dual, x):
            return (2 * dual,)

    try:
        assert ng.from_formula("cosh(x)").forward([3]) == 6
    finally:
        del ng.TNetElement.classes["Cosh", False]


def test_numpy_takes_a_layer_and_an_array_of_elements(net):
    layer, v, row = net.layer(net.inputs, 4), ng.array(net.inputs), np.array([1.0, 0.0, -2.0])
    h = net.predict(row, at=layer)[0]
    for function in (
        lambda h: np.maximum(h, 0),
        np.sign,
        special.expit,
        lambda h: np.clip(h, 0, 1),
    ):
        assert net.predict(row, at=function(layer))[0] == pytest.approx(function(h))
    found = [np.max(layer), np.std(layer), np.var(v), *np.equal(v, 0), *np.logical_and(v, 1)]
    assert net.predict(row, at=found)[0] == pytest.approx(
        [h.max(), h.std(), row.var(), 0, 1, 0, 1, 0, 1]
    )
    assert len(layer + layer) == 8 and (v == v[0]).tolist() == [True, False, False]
    assert len(np.concatenate([layer, v])) == 7


def test_a_switch_on_identity_is_refused(net):
    with pytest.raises(TypeError, match=r"np\.equal"):
        np.where(net["a"] == 0, 1, net["b"])


def test_arithmetic_on_parameters_can_be_read_and_differentiated_by(net):
    rate = 2 * np.exp(ng.Parameter(1.0, "k")) + 1
    y = net.output("y", rate * net["a"])
    assert rate.value == pytest.approx(2 * math.e + 1)
    assert net.predict([3, 0, 0], at=[rate, net.derivative(y, rate)])[0] == pytest.approx(
        [rate.value, 3]
    )
