"""SigmaPiRegressor on tables, and among scikit-learn's tools."""

import copy
import pickle

import numpy as np
import pandas as pd
import pytest
from joblib import parallel_backend
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from netgraph_models import SigmaPiRegressor


def table(rows, seed=0):
    X = np.random.default_rng(seed).uniform(-1, 1, (rows, 3))
    return X, np.column_stack([np.sin(2 * X[:, 0]) * X[:, 1], X[:, 2] ** 2 - X[:, 0]])


def rms(model, X, Y):
    return np.sqrt(np.mean((model.predict(X) - Y) ** 2))


@pytest.mark.parametrize("functions", ["gauss-tanh", "cos-sin"])
def test_it_fits_several_outputs_in_raw_units(functions):
    def raw(X, Y):
        return X * [1e3, 1, 1e-3] + [1e9, 0, 0], Y * 100 + 5000

    steps = []
    model = SigmaPiRegressor(8, functions, callback=steps.append).fit(*raw(*table(300)))
    assert rms(model, *raw(*table(300, seed=1))) < 0.5
    assert steps == model.history_
    assert steps[-1].rms == pytest.approx(rms(model, *raw(*table(300))), rel=1e-3)
    assert all(0 <= step.progress <= 1 for step in steps)


@pytest.mark.parametrize("rows", [10, 40, 300])
def test_on_noisy_linear_data_it_is_as_good_as_linear(rows):
    ours, linear = [], []
    for seed in range(12 if rows == 10 else 4):
        random = np.random.default_rng(seed)
        X = random.normal(size=(rows + 500, 4))
        y = X @ [1, -1, 2, 0] + random.normal(size=len(X))
        for errors, model in (ours, SigmaPiRegressor()), (linear, LinearRegression()):
            errors.append(rms(model.fit(X[:rows], y[:rows]), X[rows:], y[rows:]))
    assert np.mean(ours) < 1.03 * np.mean(linear)


def test_constant_columns_get_a_note():
    X = pd.DataFrame({"seven": 7.0, "x": np.arange(20.0)})
    model = SigmaPiRegressor().fit(X, pd.Series(np.full(20, 5.0), name="five"))
    assert_array_equal(model.predict(X + 1), 5)
    assert model.notes_[:2] == ["seven is always 7.", "five is always 5."]


def test_a_long_table_counts_in_full():
    X = table(50_000)[0]
    X[:, 2] = np.arange(len(X)) < 3  # A sample will miss these rows.
    y = X[:, 0] * X[:, 1] + 50 * X[:, 2]
    model = SigmaPiRegressor(pairs=4).fit(X, y)
    assert_allclose(model.predict(X), y, rtol=0.05, atol=0.1)
    assert model.history_[-1].rms == pytest.approx(rms(model, X, y), rel=1e-3)


def test_ctrl_c_leaves_the_best_model_so_far():
    def interrupt(step):
        if step.pairs >= 4:
            raise KeyboardInterrupt

    model, (X, Y) = SigmaPiRegressor(6, callback=interrupt), table(200)
    with pytest.raises(KeyboardInterrupt):
        model.fit(X, Y)
    assert model.stop_reason_ == "interrupted"
    assert rms(model, X, Y) == pytest.approx(model.history_[-1].rms)
    assert model.history_[-1].rms < model.history_[0].rms / 2


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
@pytest.mark.parametrize("setting", [{"pairs": 0}, {"pairs": 2.5}, {"functions": "tanh"}])
def test_a_bad_setting_is_named(method, setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        getattr(SigmaPiRegressor(**setting), method)(*table(10))


def test_it_passes_scikit_learns_checks():
    check_estimator(SigmaPiRegressor(pairs=2, iterations=4), on_skip=None)


def test_it_works_in_pipelines_and_searches_with_data_frames():
    X, Y = table(150)
    X, y = pd.DataFrame(X, columns=["flow rate", "b", "c"]), pd.Series(Y[:, 0], name="level")
    search = GridSearchCV(SigmaPiRegressor(), {"pairs": [1, 4]}, cv=2).fit(X, y)
    net = search.best_estimator_.network_
    assert [e.name for e in net.inputs + net.outputs] == ["flow rate", "b", "c", "level"]
    assert_allclose(net.predict(X)[:, 0], search.predict(X))
    pipeline = make_pipeline(StandardScaler(), SigmaPiRegressor(4))
    assert cross_val_score(pipeline, X, y, cv=2).min() > 0.95


def test_copies_go_on_alike():
    X, Y = table(60)
    model = SigmaPiRegressor(3).partial_fit(X[:30], Y[:30])
    twins = pickle.loads(pickle.dumps(model)), copy.deepcopy(model)
    expected = model.partial_fit(X[30:], Y[30:]).predict(X)
    for twin in twins:
        assert_array_equal(twin.partial_fit(X[30:], Y[30:]).predict(X), expected)


def test_the_result_does_not_depend_on_the_workers():
    X, Y = table(100)
    with parallel_backend("threading"):
        one, two = (SigmaPiRegressor(4, n_jobs=jobs).fit(X, Y).network_ for jobs in (1, 2))
    assert_array_equal(one.weights, two.weights)
