"""The regressor's interface: settings, results, interruption, and scikit-learn's conventions."""

import copy
import os
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator
from support import Wave

import netgraph as ng
from netgraph_models import HRBFRegressor

STRATEGIES = ["refit", "cascade"]


def sample(rows=120, noise=0.2, seed=0):
    random = np.random.default_rng(seed)
    X = random.uniform(-2, 2, (rows, 2))
    return X, 10 + 3 * np.sin(X[:, 0]) * X[:, 1] + random.normal(0, noise, rows)


def rms(errors):
    return np.sqrt(np.mean(np.square(errors)))


def chosen(model):
    [size] = [size for size in model.sizes_ if size.chosen]
    return size


def functions_of(net):
    layer = net.groups.get("hidden layer")
    neurons = [group for group in net.groups.values() if layer and group.parent is layer]
    assert all(group.kind == "neuron" for group in neurons)
    return [group.elements[-1] for group in neurons]


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_each_line_of_the_size_table_describes_its_network(strategy):
    X, y = sample()
    model = HRBFRegressor(strategy, max_neurons=8).fit(X, y)
    assert [(size.neurons, size.weights) for size in model.sizes_[:2]] == [(0, 1), (0, 2)]
    assert model.sizes_[0].rms == pytest.approx(y.std())
    counts = [size.neurons for size in model.sizes_[1:]]
    assert counts == sorted(set(counts)) and 3 < counts[-1] <= 8
    for size in model.sizes_[1:]:
        net = model.network_of_size(size.neurons)
        assert rms(net.predict(X)[:, 0] - y) == pytest.approx(size.rms)
        assert len(net.weights) == size.weights
        assert [isinstance(f, ng.Converter) for f in functions_of(net)] == [True] * size.neurons
    assert rms(model.predict(X) - y) == pytest.approx(chosen(model).rms)
    with pytest.raises(ValueError, match="no model has 99 neurons; choose from 0, 1"):
        model.network_of_size(99)


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_growth_stops_at_the_first_size_that_reaches_the_target(strategy):
    X, y = sample(noise=0)
    model = HRBFRegressor(strategy, target_error=0.5).fit(X, y)
    assert model.stop_reason_ == "target reached"
    assert rms(model.predict(X) - y) <= 0.5 < model.sizes_[-2].rms


def test_a_target_that_is_out_of_reach_gets_a_note():
    model = HRBFRegressor(target_error=1e-6, max_neurons=2).fit(*sample())
    assert model.stop_reason_ == "neuron limit"
    assert model.notes_ == ["The target error of 1e-06 was not reached."]


def test_no_neurons_gives_the_line():
    X, y = sample()
    assert chosen(HRBFRegressor(max_neurons=0).fit(X, y + 9 * X[:, 0]))[:2] == (0, 2)


def test_more_iterations_fit_closer():
    X, y = sample(noise=0)
    few, many = (HRBFRegressor(max_neurons=4, iterations=n).fit(X, y) for n in (1, 40))
    assert chosen(many).rms < chosen(few).rms / 2


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_only_the_given_functions_are_used(strategy):
    model = HRBFRegressor(strategy, [Wave, "softplus"], max_neurons=4).fit(*sample())
    used = {type(element) for element in model.network_ if isinstance(element, ng.Converter)}
    assert Wave in used and used <= {Wave, ng.Softplus}
    assert chosen(model).rms < (0.6 if strategy == "refit" else model.sizes_[1].rms)


@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.parametrize("name", ["log", "exp", "power", "relu"])
def test_awkward_functions_give_a_finite_fit(strategy, name):
    X, y = sample(40)
    assert rms(HRBFRegressor(strategy, [name], 3).fit(X, y).predict(X) - y) <= y.std() * 1.000001


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"strategy": "fast"}, "unknown strategy 'fast'; choose refit or cascade"),
        ({"functions": ["tahn"]}, "unknown function 'tahn'.*tanh"),
        ({"functions": [ng.Tanh()]}, "give a subclass"),
        ({"functions": ["bump"], "strategy": "cascade"}, "unknown function 'bump'"),
        ({"functions": []}, "functions is empty"),
        ({"max_neurons": -1}, "max_neurons .* not -1"),
        ({"target_error": float("nan")}, "target_error .* not nan"),
        ({"iterations": 0}, "iterations .* not 0"),
        ({"callback": 3}, "callback .* not 3"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(ValueError, match=message):
        HRBFRegressor(**settings).fit(*sample())


def test_too_many_columns_are_refused():
    with pytest.raises(ValueError, match="3,001 weights, and the limit is 2,000"):
        HRBFRegressor().fit(np.random.default_rng(0).random((5, 3000)), np.arange(5))
    with pytest.raises(ValueError, match="101 targets, and the limit is 100"):
        HRBFRegressor().fit([[0], [1]], np.arange(202).reshape(2, -1))


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_the_callback_hears_each_step_and_can_stop_growth(strategy):
    steps = []
    model = HRBFRegressor(strategy, callback=lambda step: steps.append(step) or step.neurons >= 2)
    model.fit(*sample())
    assert (model.stop_reason_, model.history_, steps[-1].neurons) == ("callback", steps, 2)
    progress = [step.progress for step in steps]
    assert progress == sorted(progress) and 0 <= progress[0] < progress[-1] <= 1


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_an_interrupted_fit_keeps_the_best_model_so_far(strategy):
    def interrupt(step):
        if step.neurons >= 3:
            raise KeyboardInterrupt

    X, y = sample()
    model = HRBFRegressor(strategy, callback=interrupt)
    with pytest.raises(KeyboardInterrupt):
        model.fit(X, y)
    assert model.stop_reason_ == "interrupted"
    assert rms(model.predict(X) - y) == pytest.approx(model.history_[-1].rms)


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_workers_do_not_change_the_result(strategy):
    one, two = (HRBFRegressor(strategy, max_neurons=12, n_jobs=n).fit(*sample()) for n in (1, 2))
    np.testing.assert_array_equal(one.network_.weights, two.network_.weights)
    assert one.history_ == two.history_


def test_a_seed_gives_the_same_weights_in_any_process():
    script = """
import numpy as np
from netgraph_models import HRBFRegressor
np.random.seed(0)
X = np.random.default_rng(0).random((40, 2))
print(HRBFRegressor(max_neurons=4).fit(X, np.sin(5 * X.prod(axis=1))).network_.weights.tolist())
print(np.random.random())
"""
    first, second = (
        subprocess.check_output(
            [sys.executable, "-c", script], env=os.environ | {"PYTHONHASHSEED": seed}, text=True
        )
        for seed in "12"
    )
    assert first == second
    assert float(first.split()[-1]) == np.random.RandomState(0).random()


def test_copies_predict_the_same():
    X, y = sample()
    model = HRBFRegressor(max_neurons=3).fit(X, y)
    for twin in (pickle.loads(pickle.dumps(model)), copy.deepcopy(model)):
        np.testing.assert_array_equal(twin.predict(X), model.predict(X))
        np.testing.assert_array_equal(*(m.network_of_size(1).weights for m in (twin, model)))


def test_scikit_learns_checks():
    results = check_estimator(HRBFRegressor(max_neurons=1, iterations=2), on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 40


def test_data_frames_in_pipelines_and_searches():
    X, y = sample()
    X, y = pd.DataFrame(X, columns=["flow rate", "RH %"]), pd.Series(y, name="yield")
    search = GridSearchCV(HRBFRegressor(), {"max_neurons": [0, 4]}, cv=2).fit(X, y)
    assert search.best_params_ == {"max_neurons": 4}
    net = search.best_estimator_.network_
    assert [end.name for end in net.inputs + net.outputs] == ["flow rate", "RH %", "yield"]
    pipeline = make_pipeline(StandardScaler(), HRBFRegressor(max_neurons=4))
    assert cross_val_score(pipeline, X, y, cv=2).min() > 0.9
