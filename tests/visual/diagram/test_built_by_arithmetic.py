"""Pictures of derivatives, of the elements that arithmetic adds, and of copies."""

import re
import xml.etree.ElementTree as ET

import numpy as np
import pytest
from support import random_network

import netgraph as ng

SVG = "{http://www.w3.org/2000/svg}"
DETAILS = ["auto", "elements", "neurons", "layers"]


def texts(net, *view, **options):
    root = ET.fromstring(ng.draw(net, *view, legend=False, **options).svg())
    return [text.text for text in root.iter(f"{SVG}text")]


def laplacian(size):
    net = ng.Network()
    x, y = net.input("x"), net.input("y")
    u = net.neuron(net.layer([x, y], size, ng.Tanh, name="h"))
    u_x, u_y = net.derivative(u, [x, y])
    net.output("u", u)
    net.output("laplacian", net.derivative(u_x, x) + net.derivative(u_y, y))
    return net


def with_slopes(formula, orders=1):
    net = ng.from_formula(formula)
    slope = net["y"]
    for order in range(orders):
        slope = net.output(f"d{order}", net.derivative(slope, net["x"]))
    return net


def test_a_derivative_is_gains_and_shared_synapses_with_no_arithmetic():
    drawn = texts(laplacian(1), numbers=False)
    assert (drawn.count("tanh′"), drawn.count("tanh″"), drawn.count("Π")) == (3, 2, 0)
    assert {"dual of u", "dual of ∂u/∂x", "∂u/∂y", "∂²u/∂x²"} <= set(drawn)
    assert drawn.count("h.1.w1") == 4  # Forward, in the first dual, and twice in the second.
    assert "Π" in texts(laplacian(1), detail="elements")
    assert "tap: a signal that sets a gain" in ng.draw(laplacian(1)).svg()


def test_a_large_derivative_is_a_layer_for_each_dual():
    drawn = texts(laplacian(20))
    assert (drawn.count("20 × tanh′"), drawn.count("20 × tanh″")) == (3, 2)
    assert "∂u/∂x, ∂u/∂y" in drawn


@pytest.mark.parametrize("detail", DETAILS)
def test_a_loaded_derivative_draws_the_same(detail, tmp_path):
    net = laplacian(2)
    ng.save(net, tmp_path / "net.json")
    before, after = (ng.draw(n, detail=detail) for n in (net, ng.load(tmp_path / "net.json")))
    assert before.dot.source == after.dot.source


def test_a_gain_keeps_its_symbol_in_copies():
    part, net = with_slopes("sin(x)", 2), ng.Network()
    x = net.input("x")
    for name in "part", None, None:
        ng.include(net, part, [x], name=name)
    assert texts(net).count("sin″") == 3
    assert texts(ng.unroll(part, 2)).count("sin″") == 2


def test_the_signals_that_leave_a_gain_do_not_meet():
    source = ng.draw(with_slopes("sin(x)*exp(x)")).dot.source
    (gain,) = re.findall(r'"(forward-g\d+)" \[label="?Π′', source)
    starts = re.findall(rf'"{gain}" -> .*?pos="e,\S+ (\S+)', source)
    assert len(set(starts)) == len(starts) == 2


@pytest.mark.parametrize("seed", range(6))
def test_any_derivative_draws_at_every_detail(seed):
    net = random_network(seed)
    slopes = net.derivative(net.outputs[0], [net.inputs[0], *net.parameters.values()][:3])
    net.output("second", net.derivative(slopes[0], net.inputs[0]))
    net.backward(net.forward([0.5] * len(net.inputs)))
    for detail in "auto", "neurons", "layers":
        assert ng.draw(net, "both", detail=detail, numbers=True).dot.source


@pytest.mark.parametrize("detail", DETAILS)
def test_every_class_draws_with_its_derivative(detail):
    for cls in [c for c in ng.TNetElement.classes.values() if c.is_built_in()]:
        if cls.__abstractmethods__ or issubclass(cls, ng.Delay) or cls in ng.Input.__mro__:
            continue
        net, element = ng.Network(), cls()
        x = net.input("x")
        y = net.add(element, *[x] * int(np.clip(2, *element.source_range)))
        net.output("slope", net.derivative(y, x))
        assert ng.draw(net, "both", detail=detail).dot.source


def test_arcs_are_named_only_where_their_order_matters():
    drawn = texts(ng.from_formula("where(x < z, abs(x)/z, max(x, z))"))
    assert sorted(drawn) == sorted(
        ["x", "z", "y", "a < b", "a/b", "|·|", "max", "switch", "if", "then", "else", *"abab"]
    )


def test_a_softmax_is_one_node():
    net = ng.Network()
    for number, share in enumerate(net.softmax([net.input("a"), net.input("b")])):
        net.output(f"p{number}", share)
    assert sorted(texts(net)) == ["a", "b", "p₀", "p₁", "softmax"]
    assert "exp" in texts(net, detail="elements")


def test_copies_show_their_weights_and_no_made_up_names():
    cell = ng.Network()
    past = cell.add(ng.Delay(name="past"))
    cell.connect(cell.output("y", 2 * cell.neuron([cell.input("x"), past], name="h")), past)
    drawn = texts(ng.unroll(cell, 2), numbers=False)
    each = ["h.w1", "h.w2", "h.b", "Σ", "2"]
    steps = [name for t in "01" for name in (f"step {t}", f"x[{t}]", f"h[{t}]", f"y[{t}]", *each)]
    assert sorted(drawn) == sorted(["initial state", "past[0]", *steps])


@pytest.mark.parametrize("size", [1, 4])
def test_layers_are_the_users_groups(size):
    net = ng.Network()
    x, held = net.input("x"), [net.add(ng.Delay()) for _ in range(size)]

    def gate(name, sources):
        if size == 1:
            return np.array([net.neuron([x, *sources], ng.Sigmoid, name=name)])
        with net.group(name):
            return np.array([net.neuron([x, *sources], ng.Sigmoid) for _ in held])

    update, reset = gate("update", held), gate("reset", held)
    state = (1 - update) * held + update * gate("candidate", reset * held)
    for signal, delay in zip(state, held, strict=True):
        net.connect(signal, delay)
    net.output("y", net.neuron(state))
    assert {"update", "reset", "candidate"} <= set(texts(net, detail="layers"))
