"""The regressors' error bars hold new measurements, widen away from the data, and can be saved."""

import pickle

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import netgraph as ng
from netgraph_models import HRBFRegressor, SigmaPiRegressor


def sample(rows, seed):
    random = np.random.default_rng(seed)
    X = random.uniform(-2, 2, (rows, 2))
    return X, np.sin(2 * X[:, 0]) * X[:, 1] + 0.1 * random.standard_t(5, rows)


def coverage(model, X, y):
    low, high = (end[:, 0] for end in ng.interval(model.network_, X, 0.9))
    return np.mean((low <= y) & (y <= high))


@pytest.mark.parametrize(
    ("model", "rows"), [(HRBFRegressor(), 40), (HRBFRegressor(), 600), (SigmaPiRegressor(6), 300)]
)
def test_nine_in_ten_new_rows_fall_inside(model, rows):
    shares = [coverage(model.fit(*sample(rows, seed)), *sample(1000, 99)) for seed in range(4)]
    assert 0.85 < np.mean(shares) < 0.95
    inside, near, far = model.predict([[0, 0], [2.5, 0], [6, 6]], return_std=True)[1]
    assert inside < near < far and far > 3 * inside


def test_repeated_readings_keep_their_scatter():
    random = np.random.default_rng(0)
    x = np.linspace(0, 3, 20).repeat(10)[:, None]
    y, new = np.sin(x[:, 0]) + random.normal(0, 0.1, (2, 200))
    assert 0.85 < coverage(HRBFRegressor().fit(x, y), x, new) < 0.95


def test_the_bars_of_a_logarithm_are_relative():
    x = np.linspace(0, 14, 100)[:, None]
    y = np.exp(x[:, 0] + np.random.default_rng(0).normal(0, 0.03, 100))
    mean, std = HRBFRegressor().fit(x, y).predict(x, return_std=True)
    np.testing.assert_allclose(std / mean, 0.03, rtol=0.3)


def test_the_bars_survive_saving(tmp_path):
    X, y = sample(60, 0)
    X, Y = np.column_stack([X * 1e6 + 1e9, 0 * y]), np.column_stack([y, 0 * y + 5, X[:, 0]])
    model = HRBFRegressor().fit(X, Y)
    ng.save(model.network_, tmp_path / "model.json")
    std = ng.predict_std(loaded := ng.load(tmp_path / "model.json"), X)
    np.testing.assert_array_equal(std, model.predict(X, return_std=True)[1])
    assert np.all(std[:, 0] > 0.05) and np.all(std[:, 1:] < 1e-6)
    loaded.metadata["uncertainty"]["gaps"]["slopes"].pop()
    with pytest.raises(ValueError, match="damaged: 'slopes'"):
        ng.predict_std(loaded, X)


def test_the_bars_do_not_shrink_to_nothing_at_fitted_rows():
    random = np.random.default_rng(0)
    X, y = random.random((60, 40)), random.normal(size=60)
    assert HRBFRegressor().fit(X, y).predict(X, return_std=True)[1].min() > 0.5


@pytest.mark.parametrize("model", [HRBFRegressor(max_neurons=6), SigmaPiRegressor(3)])
@pytest.mark.parametrize("rows", [7, 60, 700])
def test_no_row_is_kept_for_the_bars(model, rows):
    X, y = sample(rows, 0)
    model.fit(X.repeat(2, axis=0), y.repeat(2) + np.tile([0, 0.01], rows))
    points = model.network_.metadata["uncertainty"]["gaps"]["points"]
    assert cdist(points, X).min() > 1e-4
    assert len(pickle.loads(pickle.dumps(model))._table.rows.X) == 0


def test_the_bars_widen_in_a_hole_between_the_rows():
    random = np.random.default_rng(0)
    x = random.uniform(2, 6, (500, 1)) * random.choice([-1, 1], (500, 1))
    model = HRBFRegressor().fit(x, np.sin(2 * x[:, 0]) + random.normal(0, 0.05, 500))
    among, hole = model.predict([[4.0], [0.0]], return_std=True)[1]
    assert model.family_ == "neurons" and hole > 3 * among


def test_each_size_has_bars_of_its_own():
    model, (X, y) = HRBFRegressor().fit(*sample(300, 0)), sample(1000, 99)
    for size in model.sizes_[1:]:
        low, high = ng.interval(model.network_of_size(size.neurons), X, 0.9)
        assert 0.82 < np.mean((low[:, 0] <= y) & (y <= high[:, 0])) < 0.96
