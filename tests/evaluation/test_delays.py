import numpy as np
import pytest
from support import examples, finite_differences, only_machine_code, random_network, walked_duals

import netgraph as ng
from netgraph.evaluation import many_rows


@pytest.fixture
def leaky():
    """y(t) = x(t) + 0.5 y(t − 1), from y = 4."""
    net = ng.Network()
    delay = net.add(ng.Delay(4, name="z"))
    total = net.add(ng.Summator(), net.input("x"), net.add(ng.Synapse(0.5, name="a"), delay))
    net.connect(total, delay)
    net.output("y", total)
    return net


def test_forward_carries_the_state_and_predict_starts_afresh(leaky):
    assert [leaky.forward([x]).item() for x in (1, 0, 2)] == [3, 1.5, 2.75]
    assert leaky.predict([1, 0, 2]).ravel().tolist() == [3, 1.5, 2.75]
    assert leaky.state == [2.75]
    leaky.reset()
    assert leaky.forward([1]) == [3]


@pytest.mark.parametrize("seed", range(12))
def test_gradients_match_finite_differences_over_200_steps(seed, monkeypatch):
    monkeypatch.setattr(many_rows, "_BLOCK_NUMBERS", 1)  # The Jacobian must carry across blocks.
    net = random_network(seed, delays=3)
    X, Y = examples(net, 200)
    np.testing.assert_allclose(net.predict(X), [net.forward(x) for x in X], atol=1e-12)
    slopes = finite_differences(net, lambda: net.predict(X))
    np.testing.assert_allclose(net.jacobian(X), slopes, rtol=1e-5, atol=1e-7)
    expected = np.einsum("row,ro->w", slopes, net.predict(X) - Y)
    np.testing.assert_allclose(net.gradient(X, Y)[1], expected, rtol=1e-5, atol=1e-5)


def test_walking_the_dual_backwards_in_time_gives_the_gradient():
    net = random_network(1, delays=3)
    X, Y = examples(net, 6)
    total, advanced = 0, None
    for step in reversed(range(len(X))):
        net.reset()
        outputs = [net.forward(x) for x in X[: step + 1]]
        net.backward(outputs[-1] - Y[step], advanced)
        total, advanced = total + walked_duals(net), [delay.BOut[0] for delay in net.delays]
    np.testing.assert_allclose(total, net.gradient(X, Y)[1], atol=1e-12)


def test_machine_code_gives_the_same_bits_as_the_interpreter():
    X, Y = examples(random_network(4, delays=3), 50)
    interpreted = random_network(4, delays=3).gradient(X, Y)[1]
    with only_machine_code():
        np.testing.assert_array_equal(random_network(4, delays=3).gradient(X, Y)[1], interpreted)


@pytest.mark.parametrize("method", ["least-squares", "lbfgs", "adam"])
def test_fit_finds_the_pole(leaky, method):
    X = examples(leaky, 100)[0]
    Y = leaky.predict(X)
    leaky.weights = [0.1]
    ng.fit(leaky, X, Y, method)
    assert leaky.weights == pytest.approx([0.5], abs=1e-4)


def test_refusals(leaky):
    with pytest.raises(ValueError, match="delays"):
        leaky.jacobian([1], "inputs")
    with pytest.raises(ValueError, match="one series"):
        ng.fit(leaky, [1, 2], [1, 2], "sgd", batch_size=1)
    leaky.add(ng.Delay(name="open"))
    with pytest.raises(ng.WiringError, match=r"'open'.*connect"):
        leaky.predict([1])
