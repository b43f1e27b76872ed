import numpy as np
import pytest
from support import finite_differences

import netgraph as ng
from netgraph_models import build_hrbf, build_perceptron, build_sigma_pi

X = np.linspace(0, 4, 30)
Y = 2.5 * (1 - np.exp(-0.8 * X))


@pytest.fixture
def net():
    return ng.from_formula("a*(1 - exp(-b*x))", parameters={"a": 1, "b": 0.3})


@pytest.mark.parametrize(
    ("method", "accuracy"), [("auto", 1e-12), ("lbfgs", 1e-6), ("adam", 1e-2), ("sgd", 1e-2)]
)
def test_each_method_finds_the_parameters(net, method, accuracy):
    history = ng.fit(net, X, Y, method, rate=0.05, batch_size=8)
    assert net.weights == pytest.approx([2.5, 0.8], rel=accuracy)
    assert history.loss == pytest.approx(net.gradient(X, Y)[0], abs=1e-20)
    assert history.reason == ("iteration limit" if method in ("adam", "sgd") else "converged")


@pytest.mark.parametrize("unit", [1e-12, 1e12])
@pytest.mark.parametrize("rows", [30, 150_000])
def test_least_squares_in_any_units_and_at_any_size(unit, rows):
    x = np.linspace(0, 4e9, rows)
    net = ng.from_formula("a*(1 - exp(-b*x))", parameters={"a": unit, "b": 3e-10})
    ng.fit(net, x, 2.5 * unit * (1 - np.exp(-8e-10 * x)))
    np.testing.assert_allclose(net.weights, [2.5 * unit, 8e-10], rtol=1e-9)


def test_standard_errors_of_a_line():
    y = 1 + 2 * X + np.random.default_rng(0).normal(size=len(X))
    net = ng.from_formula("a*x + b", parameters={"a": 0, "b": 0})
    ng.fit(net, X, y)
    line, covariance = np.polyfit(X, y, 1, cov=True)
    np.testing.assert_allclose(net.weights, line)
    np.testing.assert_allclose(ng.standard_errors(net, X, y), np.sqrt(np.diag(covariance)))
    twice = ng.from_formula("a*x + b + c", parameters={"a": 2, "b": 1, "c": 0})
    assert np.isinf(ng.standard_errors(twice, X, y)).tolist() == [False, True, True]


@pytest.mark.parametrize("method", ["least-squares", "lbfgs", "adam", "sgd"])
def test_reasons_for_stopping(net, method):
    start = net.weights
    for reason, options in [
        ("iteration limit", {"iterations": 2}),
        ("callback", {"callback": lambda history: history.iterations == 2}),
        ("target reached", {"target": 5.0}),
    ]:
        net.weights = start
        history = ng.fit(net, X, Y, method, **options)
        assert history.reason == reason and history.loss < history.losses[0]
        assert history.iterations == 2 or history.loss <= 5


@pytest.mark.parametrize("method", ["least-squares", "lbfgs", "adam"])
def test_an_interrupt_keeps_the_best_weights(net, method):
    seen = []

    def interrupt(history):
        seen[:] = history.losses
        if history.iterations == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        ng.fit(net, X, Y, method, callback=interrupt)
    assert net.gradient(X, Y)[0] == pytest.approx(min(seen))


@pytest.mark.parametrize("method", ["least-squares", "lbfgs"])
def test_a_step_into_nan_is_taken_back(method):
    net = ng.from_formula("log(x - c)", parameters={"c": -0.6})
    ng.fit(net, X, np.log(X + 0.01), method)
    assert net.weights == pytest.approx([-0.01], rel=1e-4)


def test_divergence_names_the_step_and_keeps_finite_weights():
    net = ng.from_formula("w*x", parameters={"w": 1})
    with pytest.raises(ng.DivergenceError, match=r"step \d+.*rate") as caught:
        ng.fit(net, X, Y, "sgd", rate=1e3)
    assert caught.value.step > 1 and np.isfinite(net.gradient(X, Y)[0])


def test_one_step_shows_everywhere(tmp_path):
    net = ng.from_formula("w*x", parameters={"w": 1})
    ng.fit(net, [2], [4], "sgd", rate=0.1, iterations=1)
    ng.save(net, tmp_path / "model.json")
    assert net["w"].parameters["weight"].value == 1.4
    assert '"value": 1.4}' in (tmp_path / "model.json").read_text()


@pytest.mark.parametrize("outputs", [1, 2])
@pytest.mark.parametrize("method", ["auto", "adam", "sgd"])
def test_cross_entropy_learns_xor(outputs, method):
    points, classes = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
    net = build_perceptron([2, 5, outputs])
    ng.fit(net, points, classes, method, loss="cross-entropy", rate=0.3)
    logits = net.predict(points)
    assert (logits[:, 0] > 0 if outputs == 1 else logits.argmax(axis=1)).tolist() == classes


def test_cross_entropy_and_its_gradient():
    net, points = build_perceptron([1, 3, 3]), X[:, None]
    targets = np.eye(3)[np.arange(len(X)) % 3]
    logits = net.predict(points)
    loss, gradient = net.gradient(points, targets, "cross-entropy")
    assert loss == pytest.approx((np.log(np.exp(logits).sum(1)) - (logits * targets).sum(1)).sum())
    slopes = finite_differences(net, lambda: net.gradient(points, targets, "cross-entropy")[0])
    np.testing.assert_allclose(gradient, slopes, atol=1e-6)
    sure = ng.from_formula("w*x", parameters={"w": 1000})
    assert sure.gradient([1, -1], [0, 0], "cross-entropy")[0] == 1000


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "newton"}, "lbfgs"),
        ({"rate": -1}, "positive"),
        ({"loss": "cross-entropy"}, "from 0 to 1"),
    ],
)
def test_refusals(net, options, message):
    with pytest.raises(ValueError, match=message):
        ng.fit(net, X, Y, **options)


def test_a_start_with_no_gradient_or_no_weights_just_stops():
    net = ng.from_formula("a*a*x", parameters={"a": 0})
    assert ng.fit(net, X, Y, search=False).reason == "stalled"
    assert ng.fit(net, X, Y).reason == "converged"
    assert ng.fit(ng.from_formula("2*x"), X, Y).reason == "no weights"


@pytest.mark.parametrize(
    ("functions", "phi", "psi"),
    [("gauss-tanh", lambda v: np.exp(-(v**2)), np.tanh), ("cos-sin", np.cos, np.sin)],
)
def test_the_sigma_pi_network_is_the_papers(functions, phi, psi):
    n, h, m = 3, 5, 2
    net = build_sigma_pi(n, h, m, functions)
    assert len(net.weights) == h * (2 * n + m + 2) + m
    net.weights = w = np.random.default_rng(0).normal(size=len(net.weights))
    hidden, W = w[: -m * (h + 1)].reshape(h, 2, n + 1), w[-m * (h + 1) :].reshape(m, h + 1)
    x = np.array([0.3, -0.2, 0.5, 1])
    z = phi(hidden[:, 0] @ x) * psi(hidden[:, 1] @ x)
    np.testing.assert_allclose(net.forward(x[:n]), W @ [*z, 1])


def test_the_hrbf_network_is_the_papers():
    net = build_hrbf(2, [ng.Gaussian, ng.Multiquadric])
    a, b, _, _, c, d, _, _, u, v = net.weights
    expected = u * np.exp(-((a + 2 * b) ** 2)) + v * np.hypot(c + 2 * d, 1)
    assert net.forward([1, 2]) == pytest.approx([expected])


def test_a_fit_that_runs_into_the_end_of_the_floats_stops_there():
    net = ng.Network()
    inputs = [net.input("a"), net.input("b")]
    a, b = ([net.add(ng.Gaussian(centre), x) for centre in (-1, 0, 1)] for x in inputs)
    strengths = np.outer(a, b).ravel()
    net.output("y", np.dot(strengths, net.layer(inputs, 9)) / sum(strengths))
    X = np.random.default_rng(0).uniform(-1, 1, (400, 2))
    history = ng.fit(net, X, np.sinc(1.5 * X[:, 0]) * np.sinc(X[:, 1]))
    assert history.loss < 1e-3 and np.isfinite(net.predict(X)).all()
