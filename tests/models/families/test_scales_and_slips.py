"""Default fits of inputs and weights that span decades, of tiny designs, and of mistyped rows."""

import itertools
import pickle

import numpy as np
import pytest

import netgraph as ng
from netgraph_models import HRBFRegressor


@pytest.fixture
def random():
    return np.random.default_rng(0)


def rms(errors):
    return np.sqrt(np.mean(np.square(errors)))


def response(dose):
    return 100 * dose / (dose + 3e-7)


@pytest.mark.parametrize(
    ("zeros", "levels", "times"), [(0, 21, 1), (1, 21, 1), (0, 8, 1), (1, 6, 3)]
)
def test_a_dilution_series_is_right_between_its_doses(zeros, levels, times, random):
    dose = np.append([0] * zeros, np.logspace(-9, -4, levels)).repeat(times)
    new = np.append([0] * zeros, np.logspace(-9, -4, 99))
    for _ in range(3):
        model = HRBFRegressor().fit(dose[:, None], response(dose) + random.normal(0, 2, len(dose)))
        assert abs(model.predict(new[:, None]) - response(new)).max() < 7
        assert "'x' is used by its logarithm" in model.notes_[-1]


@pytest.mark.parametrize("power", [0, -2])
def test_a_power_law_is_right_over_six_decades(power, random, tmp_path):
    x, new = np.logspace(-3, 3, 25), np.logspace(-3, 3, 99)
    y = 2 * x**0.7 * random.normal(1, 0.03, 25)
    model = HRBFRegressor().fit(x[:, None], y, sample_weight=y**power)
    predicted, std = model.predict(new[:, None], return_std=True)
    assert abs(predicted / (2 * new**0.7) - 1).max() < 0.04
    assert (std / predicted).min() > 0.015 and (std / predicted).max() < 0.06
    ng.save(model.network_, tmp_path / "model.json")
    net = ng.load(tmp_path / "model.json")
    np.testing.assert_array_equal(ng.predict_std(net, new)[:, 0], std)
    np.testing.assert_allclose(net.predict([0, -1]), [model.predict([[1e-4]])] * 2)


def test_a_straight_line_over_decades_stays_plain(random):
    x = np.logspace(-2, 2, 12)
    model = HRBFRegressor().fit(x[:, None], 1 + 3 * x + random.normal(0, 0.3, 12))
    new = np.linspace(0, 100)
    assert model.notes_ == [] and rms(model.predict(new[:, None]) - 1 - 3 * new) < 0.6


def test_a_few_precise_rows_do_not_drown_the_others(random):
    x = np.linspace(0, 10, 40)
    for sigma in 10 ** random.uniform(-3, 0, (4, 40)):
        y = np.sin(x) + random.normal(0, sigma)
        model = HRBFRegressor().fit(x[:, None], y, sample_weight=sigma**-2)
        assert rms(model.predict(x[:, None]) - np.sin(x)) < 0.03


def test_relative_weights_give_relative_errors_with_no_logarithm(random):
    x = np.linspace(0.02, 10, 30)
    truth = -(x**3) / (3 + x)
    y = truth * random.normal(1, 0.03, 30)
    model = HRBFRegressor().fit(x[:, None], y, sample_weight=y**-2)
    assert abs(model.predict(x[:, None]) / truth - 1).max() < 0.1


def test_a_centre_point_supports_no_bumps(random):
    X = np.array([*itertools.product([-1, 1], repeat=3), *[(0, 0, 0)] * 3])
    new = random.uniform(-1, 1, (99, 3))
    y, truth = (5 * a + 3 * b + 2.5 * a * b for a, b, _ in (X.T, new.T))
    for noise in random.normal(0, 0.4, (6, 11)):
        model = HRBFRegressor().fit(X, y + noise)
        assert model.family_ == "quadratic" and rms(model.predict(new) - truth) < 0.4


def test_a_series_keeps_its_jolts_and_loses_its_typo(random):
    y = np.zeros(300)
    for t in range(1, 300):
        y[t] = 0.9 * y[t - 1] + (t % 40 == 0) * random.choice([-1, 1]) + random.normal(0, 0.03)
    assert not len(HRBFRegressor().fit(y[:-1, None], y[1:]).outliers_)
    y[101] += 3
    assert 100 in HRBFRegressor().fit(y[:-1, None], y[1:]).outliers_


def test_bumps_that_lost_leave_no_row_behind(random):
    X = random.uniform(0, 1, (30, 2))
    model = HRBFRegressor().fit(X, X @ [2, 1] + random.normal(0, 0.1, 30))
    assert model.family_ != "bumps" and max(size.neurons for size in model.sizes_) < 30
    assert b"RowBump" not in pickle.dumps(model)


@pytest.mark.parametrize("row", [7, 13])
def test_a_slipped_point_in_an_input_is_named(row, random):
    x = np.linspace(0, 10, 20)
    y = 2 + 3 * x + random.normal(0, 0.1, 20)
    x[row] *= 10
    model = HRBFRegressor().fit(x[:, None], y)
    assert model.outliers_.tolist() == [row]
    assert model.predict([[x[row] / 10]]) == pytest.approx(y[row], abs=0.3)


@pytest.mark.parametrize(
    "shape", [lambda x: x, lambda x: x / (x + 2), lambda x: np.exp(-x / 5) * np.cos(x)]
)
def test_a_sound_far_row_is_kept(shape, random):
    x = np.append(np.linspace(0, 10, 20), 40)
    assert not len(HRBFRegressor().fit(x[:, None], shape(x) + random.normal(0, 0.02, 21)).outliers_)


def test_noise_seldom_gets_a_model(random):
    fits = (HRBFRegressor().fit(random.random((20, 2)), random.normal(size=20)) for _ in range(60))
    assert sum(model.family_ != "constant" for model in fits) <= 8


def test_nearly_repeated_inputs_are_fitted_as_repeats(random):
    X, new = random.uniform(-1, 1, (40, 2)).repeat(3, axis=0), random.uniform(-1, 1, (99, 2))
    y = np.sin(4 * X[:, 0]) + 4 * X[:, 1] ** 2 + random.normal(0, 0.5, 40).repeat(3)
    y += random.normal(0, 0.02, 120)
    exact, near = (HRBFRegressor().fit(X + random.normal(0, s, X.shape), y) for s in (0, 0.003))
    truth = np.sin(4 * new[:, 0]) + 4 * new[:, 1] ** 2
    assert near.split_ == "repeats"
    assert rms(near.predict(new) - truth) < 1.15 * rms(exact.predict(new) - truth)


def test_low_decades_are_no_group():
    x = np.logspace(-10, -3, 8)
    assert ng.folds_for(x, response(x))[1] == "random"
