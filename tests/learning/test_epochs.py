"""Epochs inside the kernel are the same steps as those taken one batch at a time."""

import numpy as np
import pytest
from support import examples

import netgraph as ng
from netgraph.learning import epochs
from netgraph_models import build_perceptron


@pytest.mark.parametrize("method", ["adam", "sgd"])
@pytest.mark.parametrize("batch_size", [1, 32, 45])
def test_epochs_follow_the_textbook(method, batch_size, monkeypatch):
    monkeypatch.setattr(epochs, "SLAB_WORK", 40_000)  # An epoch then takes several calls.
    net = build_perceptron([3, 6, 2])
    net.parameters[net.weight_names[0]].bounds = net.weights[0] - 0.01, net.weights[0] + 0.01
    reference, (X, Y), random = net.copy(), examples(net, 200), np.random.default_rng(0)
    ng.fit(net, X, Y, method, iterations=3, batch_size=batch_size, decay=0.5)

    mean = square = count = 0
    for order in (random.permutation(200) for _ in range(3)):
        for rows in np.split(order, range(batch_size, 200, batch_size)):
            slope = reference.gradient(X[rows], Y[rows])[1] / len(rows) + reference.weights / 400
            count += 1
            mean, square = 0.9 * mean + 0.1 * slope, 0.999 * square + 0.001 * slope**2
            if method == "adam":
                slope = mean / (1 - 0.9**count) / (np.sqrt(square / (1 - 0.999**count)) + 1e-8)
            reference.weights = np.clip(reference.weights - 0.01 * slope, *net.weight_bounds)
    np.testing.assert_allclose(net.weights, reference.weights, rtol=1e-9)


def test_an_overflow_that_the_result_survives_does_not_stop_an_epoch():
    net = ng.from_formula("1/(1 + exp(-k*x))", parameters={"k": 1})
    x = np.r_[-1000, np.linspace(-2, 2, 99)]
    ng.fit(net, x, (1 + np.tanh(x)) / 2, "adam", iterations=300, batch_size=10)
    assert net.weights == pytest.approx(2, abs=1e-3)


@pytest.mark.parametrize("method", ["adam", "sgd", "lbfgs", "least-squares"])
@pytest.mark.parametrize("edit", ["freeze", "remove", "input"])
def test_a_callback_that_edits_the_network_is_refused(method, edit):
    net = build_perceptron([3, 6, 2])
    edits = {
        "freeze": lambda: setattr(net.parameters[net.weight_names[0]], "frozen", True),
        "remove": lambda: net.remove(net.inputs[0].Next[0].group),
        "input": lambda: net.input("more"),
    }
    with pytest.raises(ValueError, match="the callback changed"):
        ng.fit(net, *examples(net, 200), method, callback=lambda history: edits[edit]())
    assert np.isfinite(net.predict(np.ones((1, len(net.inputs))))).all()
