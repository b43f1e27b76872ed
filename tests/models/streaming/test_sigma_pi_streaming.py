"""Learning from raw rows: StreamModel, and SigmaPiRegressor.partial_fit on top of it."""

import copy
import pickle
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import netgraph as ng
from netgraph_models import SigmaPiRegressor, build_perceptron
from netgraph_models.streaming import StreamModel


def plant(rows, seed=0, noise=0.02):
    random = np.random.default_rng(seed)
    X = random.uniform(-1, 1, (rows, 2))
    return X, np.sin(2 * X[:, 0]) * X[:, 1] + X[:, 1] + random.normal(0, noise, rows)


def run(model, X, Y):
    return np.array([model.learn_one(x, y) for x, y in zip(X, Y, strict=True)])


def started(outputs=("y",), **options):
    return StreamModel.start(["a", "b"], outputs, **{"pairs": 15, **options})


def fitted():
    return StreamModel.resume(SigmaPiRegressor(pairs=5).fit(*plant(200, seed=1)).network_)


def rms(errors):
    return np.sqrt(np.mean(np.square(errors)))


def test_the_network_predicts_what_the_stream_does_even_as_the_scale_drifts():
    X, y = plant(700)
    X[200:] = 40 + 30 * X[200:]
    Y, model = np.column_stack([y, X[:, 0] - 1000 * y]), started(["y", "z"])
    for x, targets in zip(X, Y, strict=True):
        expected = model.network.predict([x])[0]
        assert_allclose(model.learn_one(x, targets), expected, rtol=1e-6, atol=1e-6)
    assert rms(model.network.predict(X[-100:])[:, 0] - y[-100:]) < 0.06


@pytest.mark.parametrize("scale", [1e-150, 1e-6, 1e9, 1e200])
def test_units_do_not_matter(scale):
    X, y = plant(400)
    raw = run(started(), X * [scale, 1] + [0, 1e9], (y + 50) * scale)[:, 0] / scale - 50
    assert rms((raw - y)[200:]) < 0.04


def test_a_row_on_a_new_scale_leaves_what_was_learned():
    (X, y), model = plant(500), started()
    run(model, X, y)
    far = X[:40] * 1000
    run(model, far, model.network.predict(far))
    assert rms(model.network.predict(X)[:, 0] - y) < 0.04


def test_a_plant_that_starts_at_rest_is_learned_once_it_moves():
    X, y = plant(1200)
    X[:300], y[:300] = 0, 0
    errors = run(started(), X * 1e4, y * 1e-3)[:, 0] * 1e3 - y
    assert rms(errors[-200:]) < 0.04


@pytest.mark.parametrize("column", [0, 2])
def test_one_wild_value_is_forgotten(column):
    table = np.column_stack(plant(900))
    table[400, column] = 1e6
    errors = run(started(), table[:, :2], table[:, 2])[:, 0] - table[:, 2]
    assert rms(errors[-200:]) < 0.05


def plain():
    return StreamModel.resume(ng.OnlineLearner(fitted().network))


@pytest.mark.parametrize("make", [started, fitted, plain])
@pytest.mark.parametrize("value", [1e308, -1e200, 9.9e37])
def test_a_value_that_dwarfs_its_column_is_not_learned(make, value):
    fresh = make()
    for rows in ([0], [3], [3, 4, 5], [40], [100], range(10, 200, 20)):
        for column in (0, 2):
            table, model = np.column_stack(plant(200)), copy.deepcopy(fresh)
            table[rows, column] = value
            for row in table:
                if row[column] == 1e308:
                    with pytest.raises(ng.DivergenceError, match="too large"):
                        model.learn_one(row[:2], row[2])
                else:
                    model.learn_one(row[:2], row[2])
            X, y = plant(100, seed=2)
            assert rms(model.network.predict(X)[:, 0] - y) < 0.08


def test_huge_values_that_last_are_a_new_scale():
    X, y = plant(1200)
    y[100:] *= 1e30
    assert rms((run(started(), X, y)[:, 0] - y)[-100:]) < 0.05e30


def skipped(model, X, y):
    """Learn the rows, and return the places of those that were refused."""
    steps = [(model.learn_one(x, target), model.steps)[1] for x, target in zip(X, y, strict=True)]
    return np.flatnonzero(np.diff([0, *steps]) == 0).tolist()


@pytest.mark.parametrize("make", [started, fitted])
@pytest.mark.parametrize("every", [5, 300])
@pytest.mark.parametrize(("rest", "varies"), [(0, False), (0, True), (1, True)])
def test_huge_values_that_recur_are_learned(make, every, rest, varies):
    X, y = plant(5 * every)
    X[:, 0] *= rest
    X[every - 1 :: every, 0] = 1e17 * (1 + varies * np.arange(5) / 10)
    assert skipped(make(), X, y) == [every - 1, 2 * every - 1]


@pytest.mark.parametrize("column", [0, 2])
def test_a_column_of_zeros_and_huge_values_is_predicted(column):
    table = np.column_stack(plant(600))
    table[:, 0] = (table[:, 0] + 2) * (np.arange(600) % 5 == 4)
    table[:, 2] = 3 * table[:, 0]
    table[:, column] *= 1e17
    errors = run(started(), table[:, :2], table[:, 2])[:, 0] - table[:, 2]
    assert rms(errors[-200:]) < 0.01 * table[:, 2].std()


@pytest.mark.parametrize("make", [started, fitted])
def test_an_overload_is_never_learned(make):
    X, y = plant(40)
    y[:30] = 9.9e37
    assert skipped(make(), X, y) == [*range(30)]


def test_the_memory_of_huge_values_is_saved(tmp_path):
    model, X = started(), [[0, 1], [0, 2], [1e17, 3]]
    run(model, X * 2, [1, 2, 3] * 2)
    ng.save(model.learner, tmp_path / "s.json")
    resumed = StreamModel.resume(ng.load(tmp_path / "s.json"))
    run(resumed, X, [1, 2, 3])
    assert (model.steps, resumed.steps) == (4, 7)


@pytest.mark.parametrize("value", [100, 1e4, -1e9, 1e14])
@pytest.mark.parametrize("column", [0, 2])
def test_early_outliers_do_not_spoil_the_scaling(value, column):
    X, y = plant(150)
    clean = run(started(), X, y)[:, 0] - y
    for rows in ([0], [1], [5], [33], [63], [20, 21, 22], range(4, 64, 10)):
        table = np.column_stack([X, y])
        table[rows, column] = value
        errors = run(started(), table[:, :2], table[:, 2])[:, 0] - y
        assert rms(errors[64:]) < 1.5 * rms(clean[64:])


def test_an_early_outlier_is_unlearned_at_once():
    X, y = plant(64)
    errors = run(started(), X, y + 1e6 * (np.arange(64) == 35))[:, 0] - y
    assert rms(errors[36:]) < 0.2


def test_on_a_linear_series_it_keeps_up_with_least_squares():
    X = np.random.default_rng(0).normal(size=(600, 2))
    y = X @ [2, -1] + np.random.default_rng(1).normal(size=600)
    net = ng.from_formula("a*p + b*q + c", ["p", "q"], {"a": 0, "b": 0, "c": 0})
    linear = ng.OnlineLearner(net).learn_many(X, y)[:, 0]
    ours = run(StreamModel.start(["p", "q"], ["y"]), X, y)[:, 0]
    assert rms((ours - y)[300:]) < 1.02 * rms((linear - y)[300:])


@pytest.mark.parametrize("make", [started, fitted])
@pytest.mark.parametrize("cut", [0, 5, 150])
def test_resuming_is_exact(make, cut, tmp_path):
    X, y = plant(300)
    X[100:] *= 10
    whole, path = make(), tmp_path / "model.json"
    whole.network.metadata["lags"] = 3
    run(whole, X[:cut], y[:cut])
    ng.save(whole.learner, path)
    twins = StreamModel.resume(ng.load(path)), pickle.loads(pickle.dumps(whole))
    expected = run(whole, X[cut:], y[cut:])
    ng.save(whole.learner, path)
    for twin in twins:
        assert_array_equal(run(twin, X[cut:], y[cut:]), expected)
        assert (twin.steps, twin.network.metadata["lags"]) == (300, 3)
        ng.save(twin.learner, tmp_path / "twin.json")
        assert (tmp_path / "twin.json").read_bytes() == path.read_bytes()


@pytest.mark.parametrize("make", [started, fitted])
def test_a_bad_row_changes_nothing(make):
    (X, y), model = plant(30), make()
    run(model, X[:10], y[:10])
    twin = copy.deepcopy(model)
    for x, target in ([1.0], 1.0), ([1.0, np.nan], 1.0), ([1.0, 2.0], "y"), ([1.0], [1.0, 2.0]):
        with pytest.raises(ValueError):
            model.learn_one(x, target)
    assert_array_equal(run(model, X[10:], y[10:]), run(twin, X[10:], y[10:]))


@pytest.mark.parametrize("make", [started, fitted])
@pytest.mark.parametrize("junk", [None, "x", [], [1], [{}], {}])
def test_a_damaged_state_is_refused(make, junk):
    model = make()
    run(model, *plant(3))
    for key in ("scores", "members" if make is started else "rivals"):
        learner = model.learner
        learner.network.metadata["stream"][key] = junk
        with pytest.raises(ValueError, match="damaged"):
            StreamModel.resume(learner)


def test_another_learner_goes_on_by_its_own_rule():
    X, y = plant(20)
    ours, theirs = (ng.OnlineLearner(build_perceptron([2, 3, 1]), "sgd") for _ in range(2))
    assert_array_equal(run(StreamModel.resume(ours), X, y), theirs.learn_many(X, y))


def test_a_fit_survives_an_outlier_and_follows_a_change():
    (X, y), model = plant(600), fitted()
    model.learn_one(X[0], y[0] + 1)
    assert rms(model.network.predict(X)[:, 0] - y) < 0.04
    assert rms(run(model, X, X[:, 0] ** 2 - y)[-100:, 0] - (X[:, 0] ** 2 - y)[-100:]) < 0.06


@pytest.mark.parametrize("formula", ["a*(1 - exp(-b*x))", "exp(log(a) + log(1 - exp(-b*x)))"])
def test_a_formula_in_raw_units_survives_and_adapts(formula):
    net = ng.from_formula(formula, ["x"], {"a": 240, "b": 5e-4})
    x = np.random.default_rng(0).uniform(10, 5000, 400)
    y, model = net.predict(x)[:, 0], StreamModel.resume(net)
    model.learn_one(1.0, 5.0)
    assert_allclose(net.predict(x)[:, 0], y, rtol=0.01)
    assert rms((run(model, x, 1.2 * y)[:, 0] - 1.2 * y)[-100:]) < 0.2 * rms(0.2 * y)


def test_weights_set_from_outside_are_kept():
    (X, y), model = plant(20), started()
    run(model, X, y)
    model.network.weights = model.network.weights * 0.5
    expected = model.network.predict(X[:1])[0]
    assert_allclose(model.learn_one(X[0], y[0]), expected)


def test_many_columns():
    X = np.random.default_rng(0).normal(size=(300, 120))
    model = StreamModel.start([f"x{i}" for i in range(120)], ["y"])
    assert rms((run(model, X, X.sum(axis=1))[:, 0] - X.sum(axis=1))[-50:]) < 0.01


def test_streaming_needs_no_scikit_learn():
    code = "import sys, netgraph_models.streaming; sys.exit('sklearn' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize("after_fit", [False, True])
def test_partial_fit_does_not_depend_on_the_batches(after_fit):
    X, y = plant(150)
    models = [SigmaPiRegressor(pairs=6, iterations=10) for _ in range(2)]
    for model, size in zip(models, (1, 64), strict=True):
        if after_fit:
            model.fit(*plant(50, seed=1))
        for start in range(0, len(X), size):
            model.partial_fit(X[start : start + size], y[start : start + size])
    assert_array_equal(models[0].predict(X), models[1].predict(X))
    assert models[0].score(X, y) > 0.97


def test_partial_fit_works_from_one_row_and_checks_a_batch_first():
    model = SigmaPiRegressor().partial_fit([[1e9, 0.5]], [300.0])
    assert model.predict([[1e9, 0.5]]) == pytest.approx([300])
    weights = model.network_.weights
    for X, y in ([[1, 2], [3, np.nan]], [1, 2]), ([[1, 2]], [[1, 2]]), ([[1, 2, 3]], [1]):
        with pytest.raises(ValueError):
            model.partial_fit(np.array(X, float), np.array(y, float))
    assert_array_equal(model.network_.weights, weights)
