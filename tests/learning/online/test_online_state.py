"""What a learner keeps: through bad rows, divergence, edits, delays, files and pickles."""

import copy
import json
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import examples, random_network

import netgraph as ng
from netgraph_models import build_sigma_pi

RULES = ("rls", "widrow-hoff", "sgd", "kalman")


def recurrent():
    net = random_network(3, delays=2)
    net.output("last", net.neuron([*net.inputs, *net.delays]))
    return net


def through_a_file(learner, folder):
    ng.save(learner, folder / "model.json")
    return ng.load(folder / "model.json")


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize(
    "carry",
    [through_a_file, lambda m, _: pickle.loads(pickle.dumps(m)), lambda m, _: copy.deepcopy(m)],
)
@pytest.mark.parametrize("build", [recurrent, lambda: build_sigma_pi(2, 3, 2)])
def test_resuming_is_exact(rule, carry, build, tmp_path):
    whole, first = (ng.OnlineLearner(build(), rule, 0.03, forgetting=0.95) for _ in range(2))
    X, Y = examples(whole.network, 10)
    expected = whole.learn_many(X, Y)
    first.learn_many(X[:5], Y[:5])
    second = carry(first, tmp_path)
    predictions = [second.learn_one(x, y) for x, y in zip(X[5:], Y[5:], strict=True)]
    assert_array_equal(predictions, expected[5:])
    assert_array_equal(second.network.weights, whole.network.weights)
    assert (first.steps, second.steps) == (5, 10)


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize(
    ("x", "y"),
    [
        ([1.0], [1.0]),
        ([1.0, 2.0, 3.0], [1.0]),
        ([1.0, 2.0], []),
        ([1.0, np.nan], [1.0]),
        ([1.0, 2.0], [np.inf]),
        (["1", "2"], [1.0]),
        ([1.0, [2.0]], [1.0]),
        ([1.0, 2.0], None),
        ([1j, 2.0], [1.0]),
    ],
)
def test_a_bad_sample_changes_nothing(rule, x, y):
    learner = ng.OnlineLearner(build_sigma_pi(2, 2, 1), rule)
    weights, snapshot = learner.network.weights, learner.snapshot()
    with pytest.raises(ValueError, match=r"^[xy]"):
        learner.learn_one(x, y)
    with pytest.raises(ValueError, match=r"^[XY]"):
        learner.learn_many([[0.5, 0.5], x], [[1.0], y])
    assert_array_equal(learner.network.weights, weights)
    assert learner.snapshot() == snapshot
    learner.learn_one([1, 2], 3)
    assert learner.steps == 1
    assert (learner.network.weights != weights).any()


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("value", [1e308, -9.9e37])
@pytest.mark.parametrize(("column", "name"), [(1, "input 'x2'"), (2, "target 'y'")])
def test_a_wild_value_changes_nothing(rule, value, column, name, tmp_path):
    learner = ng.OnlineLearner(build_sigma_pi(2, 2, 1), rule)
    X, Y = examples(learner.network, 10)
    learner.learn_many(X, Y)
    learner, table = through_a_file(learner, tmp_path), np.hstack([X, Y])
    learner.network.add(ng.Tanh(), learner.network.inputs[0])
    weights, snapshot, table[3, column] = learner.network.weights, learner.snapshot(), value
    with pytest.raises(ng.DivergenceError, match=f"step 11 the {name} is"):
        learner.learn_one(table[3, :2], table[3, 2:])
    with pytest.raises(ng.DivergenceError, match=f"step 14 the {name} is"):
        learner.learn_many(table[:, :2], table[:, 2:])
    with pytest.raises(ng.DivergenceError, match=f"step 1 the {name} is"):
        learner.restarted().learn_many(table[3:, :2], table[3:, 2:])
    assert_array_equal(learner.network.weights, weights)
    assert learner.snapshot() == snapshot
    learner.learn_many(table[:, :2], np.ma.array(table[:, 2:], mask=np.arange(10) == 3))
    assert learner.steps == 19


@pytest.mark.parametrize("scale", [1e-200, 9.9e37, 1e200])
def test_data_may_be_of_any_size_throughout(scale):
    def line():
        return ng.OnlineLearner(ng.from_formula("a*x + b", parameters={"a": 0, "b": 0}))

    whole, single, x = line(), line(), np.arange(20.0)
    whole.learn_many(x, scale * x)
    for row in x:
        single.learn_one(row, scale * row)
    assert single.snapshot() == whole.snapshot()
    assert whole.network.weights[0] / scale == pytest.approx(1)
    with pytest.raises(ng.DivergenceError, match="1e\\+308"):
        line().learn_one(1.0, 1e308)


def test_a_new_scale_can_be_let_in():
    learner = ng.OnlineLearner(ng.from_formula("w*x", parameters={"w": 0}), "widrow-hoff")
    learner.learn_one(1, 1)
    with pytest.raises(ng.DivergenceError, match="forget_sizes"):
        learner.learn_one(1, 1e30)
    learner.forget_sizes()
    learner.learn_one(1, 1e30)
    assert learner.network.weights == 1e30


def test_divergence_names_the_step_and_keeps_the_last_finite_weights():
    learner, twin = (
        ng.OnlineLearner(ng.from_formula("w*x", parameters={"w": 1}), "sgd", 1e6) for _ in range(2)
    )
    with pytest.raises(ng.DivergenceError, match="rate") as caught:
        learner.learn_many([2.0] * 100, [4.0] * 100)
    step = caught.value.step
    assert f"step {step}" in str(caught.value)
    assert learner.steps == step - 1 > 10
    twin.learn_many([2.0] * (step - 1), [4.0] * (step - 1))
    assert np.isfinite(learner.network.weights).all()
    assert_array_equal(learner.network.weights, twin.network.weights)


@pytest.mark.parametrize("rule", RULES)
def test_a_nan_is_traced_to_its_element_and_the_next_row_trains(rule):
    learner = ng.OnlineLearner(ng.from_formula("w*log(x)", parameters={"w": 1}), rule)
    with pytest.raises(ng.DivergenceError, match=r"step 1: .*\(Log\) gave NaN"):
        learner.learn_one(-1.0, 0.0)
    learner.learn_one(2.0, 5.0)
    assert learner.network.weights[0] > 1


def test_no_view_of_the_weights_goes_stale(tmp_path):
    net = ng.Network()
    net.output("y", net.add(ng.Synapse(1.0, name="w"), net.input("x")))
    assert net.predict([1.0]) == 1
    ng.OnlineLearner(net, "sgd", 0.1).learn_one([2.0], [4.0])
    assert net["w"].parameters["weight"].value == net.predict([1.0]) == net.forward([1.0]) == 1.4
    assert "1.4" in ng.draw(net).dot.source
    assert "1.4" in str(ng.formula(net)["y"])
    assert through_a_file(net, tmp_path).weights == 1.4


def test_the_learner_follows_changes_from_outside():
    net = ng.Network()
    x = net.input("x")
    total = net.neuron([x], weights=[0.0], name="n")
    net.output("y", total)
    learner = ng.OnlineLearner(net)
    net.weights = [2, 1]
    assert learner.learn_one(3.0, 7.0) == 7
    net.parameters["n.b"].frozen = True
    net.parameters["n.b"].value = 5
    assert learner.learn_one(1.0, 9.0) == 7
    assert_allclose([p.value for p in net.parameters.values()], [4, 5])

    known = learner.snapshot()["covariances"]
    for _ in range(20):  # The parameters' array has to grow.
        net.add(ng.Synapse(), x)
    assert learner.snapshot()["covariances"] == known
    net.connect(net.add(ng.Synapse(0.0, name="new"), net.add(ng.Sin(), x)), total)
    X = np.linspace(-3, 3, 20)
    learner.learn_many(X, 4 * X + 5 + 2 * np.sin(X))
    assert net.parameters["new"].value == pytest.approx(2)
    assert learner.steps == 22


def test_delays_carry_on_until_reset():
    net = ng.Network()
    net.output("y", net.neuron([net.add(ng.Delay(7.0), net.input("x"))], weights=[1], bias=None))
    learner = ng.OnlineLearner(net, "sgd", 0)
    assert learner.learn_many([1, 2], [0, 0]).ravel().tolist() == [7, 1]
    assert net.forward([3.0]) == 2
    assert learner.learn_one(4.0, 0.0) == 3
    net.reset()
    assert learner.learn_one(5.0, 0.0) == 7


@pytest.mark.parametrize(
    "setting",
    [
        {"rule": "adam"},
        {"rate": -1},
        {"rate": np.nan},
        {"rate": "fast"},
        {"forgetting": 0},
        {"forgetting": 1.1},
        {"ridge": 0},
        {"output_step": 3},
        {"only": ["nothing"]},
    ],
)
def test_a_bad_setting_is_named(setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        ng.OnlineLearner(build_sigma_pi(1, 1, 1), **setting)


@pytest.mark.parametrize("junk", ["x", -1, 10**400, [], [[]], {}, [{}], [None], [-1.0, -1.0], ...])
def test_a_damaged_snapshot_is_refused(junk):
    net = build_sigma_pi(1, 1, 1)
    text = json.dumps(ng.OnlineLearner(net).snapshot())
    for key in [*json.loads(text), "weights", "diagonal", "upper"]:
        snapshot = json.loads(text)
        holder = snapshot if key in snapshot else snapshot["covariances"][0]
        holder[key] = junk
        if junk is ...:
            del holder[key]
        if (key, junk) != ("upper", -1):  # That is a valid number.
            with pytest.raises(ValueError):
                ng.OnlineLearner.restore(net, snapshot)


@pytest.mark.parametrize("rule", ["rls", "kalman"])
def test_a_saved_covariance_may_list_its_weights_in_any_order(rule):
    def network(formula):
        return ng.from_formula(formula, ["x"], {"a": 0, "b": 0, "c": 0})

    first = ng.OnlineLearner(network("a*sin(x) + b*cos(x) + c*tanh(x)"), rule, ridge=1)
    net, (X, Y) = network("b*cos(x) + c*tanh(x) + a*sin(x)"), examples(first.network, 20)
    first.learn_many(X[:10], Y[:10])
    net.weights = dict(zip(first.network.weight_names, first.network.weights, strict=True))
    second = ng.OnlineLearner.restore(net, first.snapshot())
    orders = [learner.snapshot()["covariances"][0]["weights"] for learner in (first, second)]
    assert orders[0] != orders[1]
    assert_allclose(second.learn_many(X, Y), first.learn_many(X, Y), atol=1e-12)


def test_a_long_chain_learns():
    net = ng.Network()
    signal = net.input("x")
    for _ in range(10_000):
        signal = net.add(ng.Synapse(), signal)
    net.output("y", signal)
    ng.OnlineLearner(net, rate=1e-6).learn_one(1.0, 2.0)
    assert net.predict([1.0]) == pytest.approx(2)
