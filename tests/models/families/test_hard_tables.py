"""Default fits of the tables that engineers bring: short, repeated, in time order, or spoiled."""

import itertools

import numpy as np
import pytest
from scipy.signal import lfilter
from scipy.stats import linregress

import netgraph as ng
from netgraph_models import HRBFRegressor, SigmaPiRegressor
from netgraph_models.families.judge import best
from netgraph_models.growth.mixture import Mixture, Rows
from netgraph_models.growth.stages import Stage

BOTH = pytest.mark.parametrize("regressor", [HRBFRegressor, SigmaPiRegressor])


@pytest.fixture
def random():
    return np.random.default_rng(0)


def rms(errors):
    return np.sqrt(np.mean(np.square(errors)))


def estimate(model):
    return next(size.estimated_rms for size in model.sizes_ if size.chosen)


def wave(X):
    return np.sin(2 * X[:, 0]) + X[:, 1] ** 2


def test_the_estimate_from_repeated_readings_holds_for_new_points():
    ratios = []
    for random in map(np.random.default_rng, range(5)):
        X, new = np.split(random.uniform(-2, 2, (1030, 2)), [30])
        y = (wave(X) + random.normal(0, 0.2, 30)).repeat(4) + random.normal(0, 0.02, 120)
        model = HRBFRegressor().fit(X.repeat(4, axis=0), y)
        assert model.split_ == "repeats"
        truth = wave(new) + random.normal(0, 0.2, 1000)
        ratios.append(estimate(model) / rms(model.predict(new) - truth))
    assert 0.7 < np.median(ratios) < 1.4 and min(ratios) > 0.4


def test_the_estimate_from_a_slow_log_holds_for_a_later_stretch():
    ratios = []
    for random in map(np.random.default_rng, range(3)):
        a, b, drift = lfilter([0.2], [1, -0.98], random.normal(size=(3, 900)))
        X, y = np.column_stack([a, b]), 2 * a - b + 0.3 * drift
        model = HRBFRegressor().fit(X[:300], y[:300])
        assert model.split_ == "blocks"
        ratios.append(estimate(model) / rms(model.predict(X[300:]) - y[300:]))
    assert 0.5 < np.median(ratios) < 2


def test_a_sorted_table_loses_nothing(random):
    X = random.uniform(0, 6, (60, 1))
    y, order = np.sin(X[:, 0]) + random.normal(0, 0.05, 60), X[:, 0].argsort()
    shuffled, ordered = HRBFRegressor().fit(X, y), HRBFRegressor().fit(X[order], y[order])
    np.testing.assert_array_equal(ordered.predict(X), shuffled.predict(X))
    assert estimate(HRBFRegressor(split="blocks").fit(X[order], y[order])) > estimate(ordered)


def test_groups_are_held_out_whole(random):
    groups = np.arange(20).repeat(6)
    X = random.normal(size=(20, 2))[groups] + random.normal(0, 0.01, (120, 2))
    y = random.normal(size=20)[groups]
    model = HRBFRegressor().fit(X, y, groups=groups)
    assert model.split_ == "groups" and estimate(model) > 0.7 * y.std()


@BOTH
@pytest.mark.parametrize("row", [0, 37])
def test_a_gross_outlier_is_named_and_does_no_harm(regressor, row, random):
    x = np.linspace(0, 2 * np.pi, 100)
    y = np.sin(x) + random.normal(0, 0.05, 100)
    y[row] += 10
    model = regressor().fit(x[:, None], y)
    assert model.outliers_.tolist() == [row]
    assert rms(model.predict(x[:, None]) - np.sin(x)) < 0.025


def test_outliers_are_numbered_among_the_rows_given(random):
    x = random.random(60)
    y = np.ma.array(x + random.normal(0, 0.01, 60), mask=np.arange(60) < 5)
    y[[20, 40]] = 9
    model = HRBFRegressor().fit(x[:, None], y, sample_weight=np.arange(60) != 20)
    assert (model.outliers_.tolist(), model.family_) == ([40], "line")


@pytest.mark.parametrize("shape", [lambda x: np.exp(-(x**2) * 400), np.sign, abs, np.exp])
@pytest.mark.parametrize("noise", [0, 0.01])
def test_a_sharp_feature_is_no_outlier(shape, noise, random):
    x = np.linspace(-1, 1, 48)
    assert not len(
        HRBFRegressor().fit(x[:, None], shape(x) + random.normal(0, noise, 48)).outliers_
    )


@pytest.mark.parametrize("rows", [100, 500])
def test_a_noisy_target_does_not_spoil_a_clean_one(rows, random):
    X, new = np.split(random.uniform(-2, 2, (rows + 500, 2)), [rows])
    clean, noisy = (
        wave(X) + random.normal(0, 0.002, rows),
        X.prod(axis=1) + random.normal(size=rows),
    )
    alone = HRBFRegressor().fit(X, clean).predict(new)
    beside = HRBFRegressor().fit(X, np.column_stack([clean, noisy])).predict(new)
    assert rms(beside[:, 0] - wave(new)) < 2 * rms(alone - wave(new))
    assert rms(beside[:, 1] - new.prod(axis=1)) < 0.4


def test_a_rate_over_six_decades_is_right_throughout(random):
    kelvin = np.linspace(300, 600, 60)[:, None]
    rate = 1e9 * np.exp(-8300 / kelvin[:, 0])
    y = rate * random.normal(1, 0.03, 60)
    model = HRBFRegressor().fit(kelvin, y)
    assert abs(model.predict(kelvin) / rate - 1).max() < 0.05
    assert "logarithm of 'y'" in model.notes_[0] and not len(model.outliers_)
    assert next(s.rms for s in model.sizes_ if s.chosen) == pytest.approx(
        rms(model.predict(kelvin) - y)
    )


def test_even_noise_keeps_a_positive_target_plain(random):
    x = np.linspace(1, 10, 60)
    model = HRBFRegressor().fit(x[:, None], x + random.normal(0, 0.2, 60))
    assert (model.family_, model.notes_) == ("line", [])


def test_a_significant_slope_is_kept():
    x = np.linspace(0, 3, 12)
    for random in map(np.random.default_rng, range(40)):
        y = 0.5 * x + random.normal(0, 0.6, 12)
        if linregress(x, y).pvalue < 0.05:
            assert HRBFRegressor().fit(x[:, None], y).family_ != "constant"


@pytest.mark.parametrize("rows", [40, 150])
def test_the_estimate_is_honest_with_no_noise(rows):
    ratios = []
    for random in map(np.random.default_rng, range(5)):
        X, new = np.split(random.uniform(-2, 2, (rows + 1000, 2)), [rows])
        y, truth = (np.sin(P[:, 0] * P[:, 1]) for P in (X, new))
        model = HRBFRegressor().fit(X, y)
        ratios.append(estimate(model) / rms(model.predict(new) - truth))
    assert 0.5 < np.median(ratios) < 2


def test_a_two_level_design_gets_no_curvature(random):
    X, new = np.array([*itertools.product([-1.0, 1], repeat=3)] * 3), random.uniform(-1, 1, (99, 3))
    y, truth = (50 + 5 * a + 3 * b + 4 * a * b for a, b, _ in (X.T, new.T))
    model = HRBFRegressor().fit(X, y + random.normal(0, 0.5, 24))
    assert model.family_ == "quadratic" and rms(model.predict(new) - truth) < 0.3
    assert not any(isinstance(element, ng.Power) for element in model.network_)


@pytest.mark.parametrize("shape", [np.sin, lambda x: abs(np.sin(x))])
def test_bumps_are_a_network_like_any_other(shape, random, tmp_path):
    X = random.uniform(-2, 2, (30, 2))
    y = shape(X[:, 0]) + shape(X[:, 1])
    model = HRBFRegressor().fit(X, y)
    [size] = [size for size in model.sizes_ if size.chosen]
    assert (model.family_, size.neurons, size.weights) == ("bumps", 30, len(model.network_.weights))
    assert rms(model.predict(X) - y) == pytest.approx(size.rms, abs=1e-6)
    assert np.isfinite(model.network_.jacobian(X)).all()
    ng.save(model.network_, tmp_path / "model.json")
    np.testing.assert_array_equal(
        ng.load(tmp_path / "model.json").predict(X)[:, 0], model.predict(X)
    )


@pytest.mark.parametrize(
    "model", [HRBFRegressor(), HRBFRegressor("cascade", max_neurons=2), SigmaPiRegressor(3)]
)
def test_weights_agree_with_copies(model, random):
    X, counts = random.uniform(-2, 2, (70, 2)), random.integers(0, 4, 70)
    y = wave(X) + random.normal(0, 0.1, 70)
    expected = model.fit(X.repeat(counts, axis=0), y.repeat(counts)).predict(X)
    np.testing.assert_array_equal(model.fit(X, y, sample_weight=counts).predict(X), expected)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"sample_weight": [1, -1, 1]}, "not negative"),
        ({"sample_weight": [1, 1]}, "sample_weight must have one value for each of the 3 rows"),
        ({"groups": [1, 2]}, "groups must have one value"),
    ],
)
def test_bad_weights_and_groups_are_named(given, message):
    with pytest.raises(ValueError, match=message):
        HRBFRegressor().fit([[0], [1], [2]], [0, 1, 2], **given)


def test_each_target_gets_its_own_family(random):
    x = np.linspace(0, 6, 30)
    Y = np.column_stack([np.sin(x), 2 * x + random.normal(0, 0.1, 30)])
    model = HRBFRegressor().fit(x[:, None], Y)
    assert model.family_ == "bumps, line"
    assert next(size.neurons for size in model.sizes_ if size.chosen) == 30


@pytest.mark.parametrize(("rows", "inputs"), [(20, 5), (80, 10)])
def test_bumps_seldom_win_on_noise_and_never_claim_much(rows, inputs):
    wins = 0
    for random in map(np.random.default_rng, range(40)):
        X, y = random.normal(size=(rows, inputs)), random.normal(size=rows)
        model = HRBFRegressor().fit(X, y)
        wins += model.family_ == "bumps"
        assert model.family_ != "bumps" or estimate(model) > 0.5 * y.std()
    assert wins <= 2


def test_the_estimate_allows_for_widths_that_were_tuned():
    ratios = []
    for random in map(np.random.default_rng, range(10)):
        X = random.uniform(-1, 1, (1030, 10))
        y = np.sin(3 * X[:, 0]) + random.normal(0, 0.1, 1030)
        model = HRBFRegressor().fit(X[:30], y[:30])
        ratios.append(estimate(model) / rms(model.predict(X[30:]) - y[30:]))
    assert 0.8 < np.median(ratios) < 1.4


@pytest.mark.parametrize("run", [0, 5, 9, 17])
def test_an_outlier_in_a_composite_design_is_named(run, random):
    star = 1.682 * np.vstack([np.eye(3), -np.eye(3), np.zeros((6, 3))])
    X = np.vstack([[*itertools.product([-1, 1], repeat=3)], star])
    a, b, c = X.T
    y = 3 * a - 2 * b + c + 2 * a * a - c * c + 2 * a * b + random.normal(0, 0.3, 20)
    assert not len(HRBFRegressor().fit(X, y).outliers_)
    y[run] += 6
    assert HRBFRegressor().fit(X, y).outliers_.tolist() == [run]


def test_a_noisy_kink_gets_a_short_formula():
    errors, sizes = [], []
    for random in map(np.random.default_rng, range(5)):
        X = random.uniform(-1, 1, (1070, 2))
        truth = abs(X[:, 0]) + X[:, 1] / 2
        model = HRBFRegressor().fit(X[:70], truth[:70] + random.normal(0, 0.05, 70))
        errors.append(rms(model.predict(X[70:]) - truth[70:]))
        sizes.append(len(model.network_.weights))
    assert np.median(errors) < 0.025 and np.median(sizes) < 20


@pytest.mark.parametrize(("excess", "winner"), [(1.09, 11), (1.2, 100)])
def test_a_short_formula_wins_a_near_tie(excess, winner, random):
    rows = Rows.of(random.random((99, 1)), random.normal(size=(99, 1)))
    stages = [
        Stage.of("", Mixture(size - 1, 1, (), np.ones(size)), rows, rows.Y, factor * rows.Y)
        for size, factor in [(100, 1), (11, excess)]
    ]
    assert best(stages, rows).model.size == winner


def test_a_noisy_target_gets_no_credit_from_a_clean_one():
    for random in map(np.random.default_rng, range(6)):
        X = random.uniform(-2, 2, (100, 2))
        Y = np.column_stack([wave(X), X.prod(axis=1)]) + random.normal(0, [0.002, 1], X.shape)
        assert HRBFRegressor().fit(X, Y).family_ == "bumps, quadratic"
