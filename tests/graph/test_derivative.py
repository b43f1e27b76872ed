import re

import numpy as np
import pytest
from support import BUILT_IN_CONVERTERS, Wave, examples, finite_differences, random_network

import netgraph as ng


def by_input(net, element, X, column=0, step=1e-6):
    nudge = np.eye(X.shape[1])[column] * step
    return (net.predict(X + nudge, at=element) - net.predict(X - nudge, at=element)) / (2 * step)


@pytest.mark.parametrize("seed", range(25))
def test_three_orders_meet_finite_differences(seed):
    net = random_network(seed)
    X, element, weights = examples(net, 6)[0], net.outputs[0], net.weight_names
    for order in range(3):
        column = order % len(net.inputs)
        expected, size = by_input(net, element, X, column), len(net)
        element = net.derivative(element, net.inputs[column])
        np.testing.assert_allclose(net.predict(X, at=element), expected, rtol=1e-5, atol=1e-6)
        assert len(net) < 6 * size
    assert net.weight_names == weights


@pytest.mark.parametrize("seed", range(10))
def test_by_parameters_it_is_the_jacobian(seed):
    net = random_network(seed)
    X, weights = examples(net, 5)[0], [net.parameters[key] for key in net.weight_names]
    slopes = net.derivative(net.outputs[0], weights)
    np.testing.assert_allclose(net.predict(X, at=slopes), net.jacobian(X)[:, 0], atol=1e-13)


@pytest.mark.parametrize("seed", range(10))
def test_a_loss_that_holds_derivatives_has_a_gradient(seed, tmp_path):
    net = random_network(seed)
    x = net.inputs[0]
    net.output("curvature", net.derivative(net.derivative(net.outputs[0], x), x))
    X, Y = examples(net, 5)
    expected = finite_differences(net, lambda: net.gradient(X, Y)[0])
    np.testing.assert_allclose(net.gradient(X, Y)[1], expected, rtol=1e-5, atol=1e-6)
    ng.save(net, tmp_path / "net.json")
    np.testing.assert_array_equal(ng.load(tmp_path / "net.json").predict(X), net.predict(X))


@pytest.mark.parametrize("name", BUILT_IN_CONVERTERS)
def test_every_converter_has_three_derivatives(name):
    net = ng.Network()
    x = net.input("x")
    element, X = net.add(BUILT_IN_CONVERTERS[name](), x), np.array([[0.3], [0.7]])
    for _ in range(3):
        expected, element = by_input(net, element, X), net.derivative(element, x)
        np.testing.assert_allclose(net.predict(X, at=element), expected, rtol=1e-6, atol=1e-7)


@pytest.mark.parametrize(
    ("text", "x", "slopes"),
    [
        ("x**3", 0, [0, 0, 6]),
        ("x**2 * (x + 1)", -1, [1, -4, 6]),
        ("arcsinh(x) + sinh(x)", 0, [2, 0, 0]),
        ("log10(x) * log(10)", 1, [1, -1, 2]),
        ("sigmoid(x) + softplus(-x)", 1000, [0, 0, 0]),
        ("where(x > 0, tanh(2*sqrt(x)), x*x)", -1, [-2, 2, 0]),
        ("max(log(x), -5) + x", 0, [1, 0, 0]),
    ],
)
def test_awkward_points(text, x, slopes):
    net = ng.from_formula(text)
    found = [net.outputs[0]]
    for _ in slopes:
        found.append(net.derivative(found[-1], net["x"]))
    assert net.predict([x], at=found[1:])[0] == pytest.approx(slopes)


def test_the_dual_is_a_group_with_a_gain_for_each_converter():
    net = ng.Network()
    x, z = net.input("x"), net.input("z")
    u = net.neuron(net.layer([x, z], 4, Wave, name="h"), name="u")
    size = len(net)
    net.derivative(u, x)
    (dual,) = [group for group in net.groups.values() if group.kind == "dual"]
    gains = [group for group in net.groups.values() if group.kind == "gain"]
    assert len(gains) == 4 and all(gain.parent is dual for gain in gains)
    assert dual.elements == net.elements[size:]
    held = {p for element in dual.elements for p in element.parameters.values()}
    assert net.parameters["h.1.w1"] in held and net.parameters["h.1.w2"] not in held


def test_it_follows_a_setting_that_changes_later():
    net = ng.Network()
    x = net.input("x")
    power = x**2
    slope = net.derivative(power, x)
    power.exponent = 3
    assert net.predict([2], at=slope) == 12


def test_by_itself_it_is_one_and_by_a_stranger_zero():
    net = ng.Network()
    x, z = net.input("x"), net.input("z")
    y = np.sin(x)
    assert net.predict([1, 2], at=net.derivative(y, [y, z, y])).tolist() == [[1, 0, 1]]


def test_refusals_change_nothing():
    class Branching(ng.Converter):
        def FAction(self, x):
            return x

        def BAction(self, dual, x):
            return (dual if x > 0 else 0,)

    net = ng.Network()
    x, z = net.input("x"), net.input("z")
    y = net.add(ng.Delay(name="before"), x) * np.tanh(net.add(Branching(name="odd"), z))
    size = len(net)
    with pytest.raises(ng.WiringError, match=r"'before'.*unroll"):
        net.derivative(y, x)
    with pytest.raises(ValueError, match=r"'odd'.*np\.where"):
        net.derivative(y, z)
    with pytest.raises(ng.WiringError, match="no element"):
        net.derivative(y, ng.Parameter(1))
    assert len(net) == size and not net.groups


@pytest.mark.parametrize("reopened", [False, True])
def test_no_edit_leaves_a_derivative_stale(reopened, tmp_path):
    net = ng.Network()
    u = net.output("u", net.neuron(net.layer([net.input("x")], 2, ng.Tanh, "h"), name="out"))
    net.output("curvature", net.derivative(net.derivative(u, net["x"]), net["x"]))
    if reopened:
        ng.save(net.copy(), tmp_path / "net.json")
        net = ng.load(tmp_path / "net.json")
    edits = [
        lambda: net.replace(net["h.1.f"], ng.Sin()),
        lambda: net.connect(net["x"], net["out.sum"]),
        lambda: net.insert(ng.Sin(), net["out.w1"], net["out.sum"]),
        lambda: net.remove(net.groups["h.2"]),
    ]
    for edit in edits:
        with pytest.raises(ng.WiringError, match="derivative") as refusal:
            edit()
    eval(re.search(r"net\.remove.*\)\)", str(refusal.value))[0])
    for edit in edits:
        edit()
    X, slope = np.array([[0.3]]), net.derivative(net["u"], net["x"])
    assert net.predict(X, at=slope) == pytest.approx(by_input(net, net["u"], X))
