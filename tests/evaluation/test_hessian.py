import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import examples, finite_differences, random_network

import netgraph as ng

LOSSES = "squared", "huber", "cross-entropy", lambda y, d: sum(np.log(1 + (y - d) ** 2))


def assert_right(net, *data, **options):
    found = net.hessian(*data, **options)
    assert_array_equal(found, found.T)
    slopes = finite_differences(net, lambda: net.gradient(*data, **options)[1])
    assert_allclose(found, slopes, rtol=1e-5, atol=1e-6)


@pytest.mark.parametrize("seed", range(24))
def test_random_graphs_match_finite_differences(seed):
    net, loss = random_network(seed, delays=3 * (seed % 3 > 0)), LOSSES[seed % 4]
    X, Y = examples(net, 12, seed)
    sigma = 0.5 + Y**2 if loss in LOSSES[:2] and seed % 8 < 4 else None
    Y = np.ma.masked_greater(Y, 1) if seed % 5 else Y
    if loss == "cross-entropy":
        Y = np.ma.masked_equal(np.arange(12) % 3, 2)
    if seed % 3 == 2:
        X, Y, sigma = (a if a is None else np.split(a, [5, 6]) for a in (X, Y, sigma))
    assert_right(net, X, Y, loss=loss, sigma=sigma)


def test_it_follows_the_network_and_leaves_it_alone():
    net = ng.from_formula("k*tanh(a*x)**2 + b*k", parameters={"a": 0.4, "b": 0, "k": 1})
    X, Y = examples(net, 5)
    before, k = list(net), net.parameters["k"]
    assert_right(net, X, Y)
    k.frozen = True
    for k.value in (1, 0.3, 0.6, 0, 2.5):
        assert_right(net, X, Y)
    assert list(net) == before and len(net.parameters) == len(net.copy().parameters)
    net.parameters["a"].frozen = net.parameters["b"].frozen = True
    assert net.hessian(X, Y).shape == (0, 0)


def test_a_perfect_fit_gives_the_product_of_jacobians():
    net = random_network(2, delays=2)
    X = examples(net, 9)[0]
    J = net.jacobian(X)
    assert_allclose(net.hessian(X, net.predict(X)), np.einsum("roa,rob", J, J), atol=1e-12)


def test_a_network_that_holds_a_derivative():
    net = ng.Network()
    x = net.input("x")
    u = net.output("u", net.neuron(net.layer([x], 3, ng.Tanh)))
    net.output("slope", net.derivative(u, x))
    assert_right(net, *examples(net, 6))


def test_a_masked_output_may_be_nan():
    net = ng.from_formula("log(a*x + b)", parameters={"a": 1, "b": 0.1})
    assert_right(net, [1, -1, 2], np.ma.masked_equal([1, 0, 2], 0))
    with pytest.raises(ng.NotFiniteError, match="row 1"):
        net.hessian([1, -1, 2], [1, 0, 2])


def test_too_many_weights_are_refused():
    net = ng.Network()
    net.output("y", net.neuron(net.layer([net.input(f"x{k}") for k in range(70)], 70)))
    with pytest.raises(ValueError, match="5,000 weights"):
        net.hessian(*examples(net, 1))
