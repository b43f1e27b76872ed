"""Online learning with any loss, with masked targets, and within bounds."""

import copy
import json

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import netgraph as ng
from netgraph_models import build_perceptron
from netgraph_models.streaming import StreamModel

RANDOM = np.random.default_rng(0)
X, Y = RANDOM.normal(size=(20, 2)), RANDOM.dirichlet([1, 1, 1], 20)
GAPS = np.ma.array(Y, mask=RANDOM.random(Y.shape) < 0.5)
T = RANDOM.uniform(0, 2, 300)


def quartic(outputs, targets):
    return sum((outputs - targets) ** 4)


def deviance(outputs, targets):
    """It has no value at a target of 0, which is what lies under a mask."""
    return sum((outputs - np.log(targets)) ** 2)


@pytest.mark.parametrize(
    ("loss", "targets"),
    [
        *((loss, Y) for loss in ("squared", "cross-entropy", quartic)),
        *((loss, 4 * GAPS) for loss in ("squared", "huber", deviance)),
    ],
)
def test_sgd_steps_against_the_gradient_of_any_loss(loss, targets):
    net = build_perceptron([2, 4, 3])
    many, single = (ng.OnlineLearner(net.copy(), "sgd", 0.02, loss=loss) for _ in range(2))
    predictions = many.learn_many(X, targets)
    for x, y, prediction in zip(X, targets, predictions, strict=True):
        assert_allclose(prediction, net.predict(x)[0])
        assert_allclose(single.learn_one(x, y), prediction)
        net.weights -= 0.02 * net.gradient([x], y[None], loss)[1]
    for learner in (many, single):
        assert_allclose(learner.network.weights, net.weights)
        assert learner.steps == np.ma.count(targets, axis=1).astype(bool).sum()


def test_classes_by_number_or_name():
    net, numbers = build_perceptron([2, 3]), Y.argmax(axis=1)
    expected = ng.OnlineLearner(net.copy(), "sgd", loss="cross-entropy")
    expected.learn_many(X, np.eye(3)[numbers])
    for classes in (numbers, [net.outputs[n].name for n in numbers]):
        learner = ng.OnlineLearner(net.copy(), "sgd", loss="cross-entropy")
        learner.learn_many(X[:10], classes[:10])
        for x, y in zip(X[10:], classes[10:], strict=True):
            learner.learn_one(x, y)
        learner.learn_one(X[0], np.ma.masked)
        assert_array_equal(learner.network.weights, expected.network.weights)
    with pytest.raises(ValueError, match="from 0 to 1"):
        expected.learn_one(X[0], np.array([2.0, 0, 0]))


def test_widrow_hoff_leaves_a_masked_output_alone():
    learner = ng.OnlineLearner(build_perceptron([2, 2]), "widrow-hoff")
    before = learner.learn_one(X[0], [5, np.ma.masked])
    assert_allclose(learner.network.forward(X[0]), [5, before[1]])


@pytest.mark.parametrize("rule", ["rls", "widrow-hoff", "kalman"])
def test_the_other_rules_need_the_squared_loss(rule):
    with pytest.raises(ValueError, match="needs the squared loss; use rule='sgd'"):
        ng.OnlineLearner(build_perceptron([2, 3]), rule, loss="huber")


def test_an_infinite_prediction_is_noticed_though_the_slope_is_finite():
    net = ng.from_formula("exp(x) + b", parameters={"b": 0})
    with pytest.raises(ng.DivergenceError):
        ng.OnlineLearner(net, "sgd", loss="huber").learn_one([1000.0], [0.0])


@pytest.mark.parametrize(("loss", "version"), [("squared", 1), ("huber", 2), ("cross-entropy", 2)])
def test_a_named_loss_is_saved(loss, version, tmp_path):
    learner, path = ng.OnlineLearner(build_perceptron([2, 3]), "sgd", loss=loss), tmp_path / "m"
    ng.save(learner, path)
    assert json.loads(path.read_text())["version"] == version
    assert learner.restarted().loss == loss
    assert_array_equal(ng.load(path).learn_many(X, Y), learner.learn_many(X, Y))


def test_a_function_is_copied_but_not_saved(tmp_path):
    learner, path = ng.OnlineLearner(build_perceptron([2, 3]), "sgd", loss=quartic), tmp_path / "m"
    with pytest.raises(ValueError, match=r"learner\.network"):
        ng.save(learner, path)
    ng.save(learner.network, path)
    others = copy.deepcopy(learner), ng.OnlineLearner(ng.load(path), "sgd", 0.01, loss=quartic)
    expected = learner.learn_many(X, Y)
    for other in others:
        assert_array_equal(other.learn_many(X, Y), expected)


def decay(**bounds):
    net = ng.from_formula("a*exp(-k*t)", parameters={"a": 1, "k": 0.5})
    for key, pair in bounds.items():
        net.parameters[key].bounds = pair
    return net


def test_sgd_projects_each_step_and_the_start():
    net = decay(a=(None, 1.5), k=(0.4, 0.6))
    net.weights = 9, 0.5
    learner, y = ng.OnlineLearner(net.copy(), "sgd", 0.1), 3 * np.exp(-T)
    learner.learn_many(T, y)
    net.weights = 1.5, 0.5
    for row in zip(T[:, None], y[:, None], strict=True):
        net.weights = np.clip(net.weights - 0.1 * net.gradient(*row)[1], *net.weight_bounds)
    assert_allclose(learner.network.weights, net.weights)


@pytest.mark.parametrize(
    ("rule", "bounds"),
    [("widrow-hoff", {"a": (0, 1.5), "k": (0.4, 0.6)}), ("rls", {"k": (0.4, 0.6)})],
)
def test_the_layered_rules_keep_to_bounds(rule, bounds):
    net = decay()
    learner, seen = ng.OnlineLearner(net, rule, 0.1), []
    for key, pair in bounds.items():
        net.parameters[key].bounds = pair
    for t in T:
        learner.learn_one(t, 3 * np.exp(-t))
        seen.append(net.weights)
    assert_array_equal(np.clip(seen, *net.weight_bounds), seen)
    assert (np.array(seen) == net.weight_bounds[1]).any()


@pytest.mark.parametrize("rule", ["rls", "kalman"])
def test_a_covariance_refuses_a_bounded_weight(rule):
    net = ng.from_formula("a*x + b", parameters={"a": 1, "b": 0})
    net.parameters["a"].bounds = 0, None
    with pytest.raises(ValueError, match="cannot keep 'a' within its bounds"):
        ng.OnlineLearner(net, rule)
    ng.OnlineLearner(net, rule, only=["b"]).learn_many(T, 3 - T)
    assert net.weights[0] == 1


@pytest.mark.parametrize("bounds", [{"a": (0, 2)}, {"a": (0, 2), "k": (0.4, 0.6)}])
def test_a_stream_learns_within_bounds(bounds, tmp_path):
    stream = StreamModel.resume(decay(**bounds))
    for step, t in enumerate(T):
        if step == 100:
            ng.save(stream.learner, tmp_path / "m")
            stream = StreamModel.resume(ng.load(tmp_path / "m"))
        stream.learn_one([t], [5 * np.exp(-t / 2)])
        net = stream.network
        assert_array_equal(net.weights.clip(*net.weight_bounds), net.weights)
    assert net.weights[0] == 2
