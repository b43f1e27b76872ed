"""The online rules against their formulas, and the search for the output layer."""

import copy

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import examples, only_machine_code, random_network, walked_duals

import netgraph as ng
from netgraph_models import build_perceptron, build_sigma_pi
from netgraph_models.topologies.scaling import Scaling, in_user_units

RULES = ("rls", "widrow-hoff", "sgd", "kalman")
PAIRS = {  # φ and φ′, then ψ and ψ′.
    "gauss-tanh": lambda u, v: (
        np.exp(-u * u),
        -2 * u * np.exp(-u * u),
        np.tanh(v),
        1 / np.cosh(v) ** 2,
    ),
    "cos-sin": lambda u, v: (np.cos(u), -np.sin(u), np.sin(v), np.cos(v)),
}


def linear(inputs, outputs=1):
    net = ng.Network()
    x = [net.input(f"x{i}") for i in range(inputs)]
    for k in range(outputs):
        net.output(f"y{k}", net.neuron(x, weights=[0.0] * inputs))
    return net


def with_ones(X):
    return np.column_stack([X, np.ones(len(X))])


@pytest.mark.parametrize("functions", PAIRS)
@pytest.mark.parametrize(("step", "posterior"), [(1.0, False), (0.6, True), (0.6, False)])
def test_widrow_hoff_follows_the_papers_formulas(functions, step, posterior):
    net = build_sigma_pi(3, 5, 2, functions)
    learner = ng.OnlineLearner(net, "widrow-hoff", 0.05, output_step=step, posterior=posterior)
    hidden, W = net.weights[:40].reshape(5, 2, 4).copy(), np.zeros((2, 6))
    X, D = examples(net, 30)
    for x, d in zip(with_ones(X), D, strict=True):
        phi, phi_slope, psi, psi_slope = PAIRS[functions](*(hidden @ x).T)
        z = np.append(phi * psi, 1)
        assert_allclose(learner.learn_one(x[:-1], d), W @ z, atol=1e-12)
        error = d - W @ z
        W += step * np.outer(error, z) / (z @ z)
        back = 0.05 * (d - W @ z if posterior else error) @ W[:, :-1]
        hidden[:, 0] += np.outer(back * psi * phi_slope, x)
        hidden[:, 1] += np.outer(back * phi * psi_slope, x)
        assert_allclose(net.weights, np.append(hidden, W), atol=1e-12)


def test_the_printed_rule_never_moves_the_hidden_layer():
    net = build_sigma_pi(2, 5, 2)
    before = net.weights
    ng.OnlineLearner(net, "widrow-hoff", posterior=True).learn_many(*examples(net, 200))
    assert_allclose(net.weights[:30], before[:30], atol=1e-14)


@pytest.mark.parametrize("forgetting", [1.0, 0.9])
def test_rls_is_weighted_least_squares(forgetting):
    net = linear(6, 2)
    X, Y = examples(net, 200)
    ng.OnlineLearner(net, forgetting=forgetting).learn_many(X, Y)
    root = forgetting ** (np.arange(200)[::-1, None] / 2)
    expected = np.linalg.lstsq(with_ones(X) * root, Y * root, rcond=None)[0]
    assert_allclose(net.weights, expected.T.ravel(), atol=1e-8)


@pytest.mark.parametrize("forgetting", [1.0, 0.98])
def test_rls_stays_accurate_through_a_million_steps_most_of_them_constant(forgetting):
    X = np.random.default_rng(0).normal(size=(1_000_000, 4))
    X[100_000:999_000] = 0.3, -2, 0, 1
    truth = np.array([1, -2, 3, 0.5, 4])
    y = with_ones(X) @ truth + np.random.default_rng(1).normal(0, 0.01, len(X))
    learner = ng.OnlineLearner(linear(4), forgetting=forgetting)
    errors = learner.learn_many(X, y)[:, 0] - y
    assert abs(errors[20:999_000]).max() < 0.1
    assert abs(errors[999_020:]).max() < 0.1
    assert_allclose(learner.network.weights, truth, atol=0.01)


def test_rls_on_pairs_survives_constant_input_and_still_follows_a_change():
    X = np.random.default_rng(0).uniform(-1, 1, (60_000, 2))
    X[2_000:58_000] = 0.4, -0.2
    y = X[:, 0] * X[:, 1] * np.where(np.arange(len(X)) < 59_000, 1, -1)
    errors = ng.OnlineLearner(build_sigma_pi(2, 20, 1), forgetting=0.98).learn_many(X, y)[:, 0] - y
    assert np.std(errors[58_000:59_000]) < 0.03
    assert np.std(errors[-200:]) < 0.03


@pytest.mark.parametrize("seed", range(12))
def test_sgd_takes_the_dual_graphs_gradient(seed):
    net = random_network(seed, delays=seed % 3)
    twin, (X, Y) = copy.deepcopy(net), examples(net, 5)
    predictions = ng.OnlineLearner(net, "sgd", 0.05).learn_many(X, Y)
    twin.state = twin.state  # Delays' initial values then learn nothing, as in the learner.
    for x, y, prediction in zip(X, Y, predictions, strict=True):
        assert_allclose(twin.forward(x), prediction, atol=1e-11)
        twin.backward(prediction - y)
        twin.weights = twin.weights - 0.05 * walked_duals(twin)
    assert_allclose(net.weights, twin.weights, atol=1e-11)
    assert_allclose(net.state, twin.state, atol=1e-11)


def test_kalman_is_the_extended_filter():
    net = build_perceptron([2, 3, 2])
    twin, (X, Y) = copy.deepcopy(net), examples(net, 20)
    ng.OnlineLearner(net, "kalman", ridge=2).learn_many(X, Y)
    P, noise = np.eye(len(twin.weights)) / 2, np.ones(2)
    for step, (x, y) in enumerate(zip(X, Y, strict=True)):
        noise += ((y - twin.predict([x])[0]) ** 2 - noise) / (step + 2)
        for k in range(2):
            slope = twin.jacobian([x])[0, k]
            gain = P @ slope / (noise[k] + slope @ P @ slope)
            twin.weights = twin.weights + gain * (y[k] - twin.predict([x])[0, k])
            P -= np.outer(gain, slope @ P)
    assert_allclose(net.weights, twin.weights, atol=1e-9)


@pytest.mark.parametrize("rule", RULES)
def test_frozen_scaling_is_looked_through(rule):
    core = build_sigma_pi(2, 4, 2)
    x, y = (Scaling(np.array([5.0, -300]), np.array(s)) for s in ([2, 0.1], [1e4, 1e-2]))
    whole = in_user_units(core, x, y, ["a", "b"], ["c", "d"])
    X, Y = examples(core, 40)
    ng.OnlineLearner(core, rule, ridge=1).learn_many(X, Y)
    learner = ng.OnlineLearner(whole, rule, ridge=1)
    learner.learn_many(x.mean + x.spread * X, y.mean + y.spread * Y)
    assert_allclose(whole.weights, core.weights, atol=1e-8)
    assert len(learner.snapshot()["covariances"]) == (rule in ("rls", "kalman"))


@pytest.mark.parametrize(
    ("formula", "layer"),
    [
        ("a*exp(b*x) + c", {"a", "c"}),
        ("(a*x*x - b*x)/3 + c", {"a", "b", "c"}),
        ("a*(b*x + c)", {"a"}),
        ("a*x + sin(a*x) + b/(x + c)", {"b"}),
        ("a*x + a*x**2 + b*tanh(c*x)", {"a", "b"}),
    ],
)
def test_the_output_layer_is_found(formula, layer):
    net = ng.from_formula(formula, ["x"], {"a": 1, "b": 0.5, "c": 2})
    before, learner = net.weights, ng.OnlineLearner(net, "widrow-hoff", rate=0)
    learner.learn_one(0.7, 9.0)
    assert {k for k, moved in zip("abc", net.weights != before, strict=True) if moved} == layer
    assert_allclose(net.predict([0.7]), [[9.0]])


@pytest.mark.parametrize("seed", range(25))
def test_the_layer_found_in_any_network_is_linear(seed):
    net = random_network(seed)
    net.output("last", net.neuron([output.Prev[0] for output in net.outputs]))
    before, (X, Y) = net.weights, examples(net, 8)
    ng.OnlineLearner(net, rate=0, ridge=1).learn_many(X, Y)
    layer, after = net.weights != before, net.jacobian(X)
    net.weights = before
    assert layer.any()
    assert_allclose(net.jacobian(X)[:, :, layer], after[:, :, layer], atol=1e-12)


def test_outputs_may_share_weights_and_differ_in_features():
    net, shared = ng.Network(), ng.Parameter(0.0)
    a, b = net.input("a"), net.input("b")
    net.output("p", net.neuron([a, b], weights=[shared, 0.0], bias=None))
    net.output("q", net.neuron([b], weights=[shared]))
    net.output("r", net.neuron([a, b], weights=[0.0, ng.Parameter(2.0, frozen=True)]))
    twin, (X, Y) = copy.deepcopy(net), examples(net, 50)
    ng.OnlineLearner(net).learn_many(X, Y)
    ng.fit(twin, X, Y)
    assert_allclose(net.weights, twin.weights, atol=1e-7)


@pytest.mark.parametrize("rule", ["rls", "widrow-hoff"])
def test_with_no_linear_layer_the_rule_points_to_sgd(rule):
    with pytest.raises(ValueError, match="rule='sgd'"):
        ng.OnlineLearner(ng.from_formula("tanh(w*x)", parameters={"w": 1}), rule)


@pytest.mark.parametrize("rule", RULES)
def test_only_the_named_weights_learn(rule):
    net = build_perceptron([2, 3, 1])
    before, only = net.weights, ["n1.1.b", "n2.1.w2"]
    ng.OnlineLearner(net, rule, only=only).learn_many(*examples(net, 5))
    assert list(np.array(net.weight_names)[net.weights != before]) == only


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("seed", range(5))
def test_compiled_rows_give_the_same_bits(rule, seed):
    def run():
        net = random_network(seed, seed % 2) if seed else build_sigma_pi(2, 11, 2)
        net.output("last", net.neuron([output.Prev[0] for output in net.outputs]))
        learner = ng.OnlineLearner(net, rule, ridge=1)
        predictions = learner.learn_many(*examples(net, 20))
        return np.append(predictions, net.weights)

    interpreted = run()
    with only_machine_code():
        assert_array_equal(run(), interpreted)


def test_every_converter_compiles_to_the_same_bits():
    def run():
        net = ng.Network()
        sources = [net.input("x"), net.add(ng.Delay(0.5))]
        kinds = [kind for kind in ng.converter_classes().values() if kind.is_built_in()]
        made = [kind(1.5) if kind is ng.Power else kind() for kind in kinds for _ in range(5)]
        positive = [net.neuron(sources, ng.Sigmoid()) for _ in made]
        total = net.neuron([net.add(*pair) for pair in zip(made, positive, strict=True)])
        net.connect(net.output("y", total).Prev[0], sources[1])
        X, Y = examples(net, 10)
        return np.append(net.predict(X), net.gradient(X, Y)[1])

    interpreted = run()
    with only_machine_code():
        assert_array_equal(run(), interpreted)
