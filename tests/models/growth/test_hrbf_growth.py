"""What growth makes of different data."""

import tracemalloc
from itertools import pairwise

import numpy as np
import pytest
from scipy.interpolate import RBFInterpolator
from sklearn.datasets import load_diabetes, make_friedman1
from sklearn.linear_model import LinearRegression
from test_hrbf_regressor import STRATEGIES, chosen, functions_of, rms, sample

import netgraph as ng
from netgraph_models import HRBFRegressor
from netgraph_models.growth import cascade
from netgraph_models.growth.mixture import Bench, Mixture, Rows
from netgraph_models.growth.neurons import Bump, Ridge


@pytest.fixture
def random():
    return np.random.default_rng(0)


def test_a_line_gives_a_line_without_the_idle_input(random):
    X = np.column_stack([np.linspace(1000, 2000, 30), random.random(30)])
    model = HRBFRegressor().fit(X, 300 + 0.02 * X[:, 0])
    assert (model.stop_reason_, len(model.network_.weights)) == ("exact fit", 1)
    [formula] = ng.formula(model.network_).values()
    [symbol] = formula.free_symbols
    assert float(formula.subs(symbol, 1500)) == pytest.approx(330, abs=1e-10)


@pytest.mark.parametrize("seed", range(4))
def test_a_noisy_line_gives_the_least_squares_line_and_noise_a_constant(seed):
    random = np.random.default_rng(seed)
    X, noise = random.random((150, seed + 1)), random.normal(size=150)
    y = noise + 9 * X.sum(axis=1)
    expected = LinearRegression().fit(X, y).predict(X)
    np.testing.assert_allclose(HRBFRegressor().fit(X, y).predict(X), expected)
    np.testing.assert_allclose(HRBFRegressor().fit(X, noise).predict(X), noise.mean())


@pytest.mark.parametrize("rows", [100, 300])
def test_outliers_do_not_earn_a_neuron(random, rows):
    X = random.normal(size=(rows, 4))
    y = X.sum(axis=1) + random.normal(0, 0.1, rows)
    y[: rows // 50] += 3
    assert chosen(HRBFRegressor().fit(X, y)).neurons == 0


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_constant_columns(strategy):
    X, y = sample()
    wider = np.insert(X, 1, 7, axis=1)
    model = HRBFRegressor(strategy, max_neurons=3).fit(wider, np.column_stack([0 * y + 5, y]))
    assert "'x2' is always 7" in model.notes_[0] and "'y1' is always 5" in model.notes_[1]
    predicted = model.predict(np.insert(X, 1, -40, axis=1))
    assert np.all(predicted[:, 0] == 5)
    plain = HRBFRegressor(strategy, max_neurons=3).fit(X, y)
    np.testing.assert_allclose(predicted[:, 1], plain.predict(X), rtol=1e-4)
    assert float(ng.formula(plain.fit(X, 0 * y + 5).network_)["y"]) == 5
    assert plain.fit(0 * X, y).predict(X) == pytest.approx(y.mean())


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_repeated_points(strategy):
    model = HRBFRegressor(strategy).fit([[0], [1], [1], [2]], [0, 2, 4, 0])
    assert chosen(model).neurons < 10
    assert 0.707 < chosen(model).rms < 1.66
    assert np.isfinite(model.predict([[0.5], [9]])).all()


def test_ten_rows_find_a_curve():
    x, new = np.linspace(0, 3, 10)[:, None], np.linspace(0, 3, 50)[:, None]
    assert rms(HRBFRegressor().fit(x, np.sin(x[:, 0])).predict(new) - np.sin(new[:, 0])) < 0.01


def test_the_scale_of_a_column_does_not_matter():
    (X, y), (new, truth) = sample(), sample(500, noise=0, seed=1)
    errors = [
        rms(HRBFRegressor().fit(X * unit + zero, y).predict(new * unit + zero) - truth)
        for unit, zero in [(1, 0), ([1, 0.25], [1e9, 0.5])]
    ]
    assert errors[0] < 0.15 and errors[1] == pytest.approx(errors[0], rel=0.1)


def test_a_smooth_function_beats_interpolation(random):
    X, new = np.split(random.random((700, 2)), [200])
    y, truth = (np.exp(p[:, 0]) * np.sin(4 * p.prod(axis=1)) for p in (X, new))
    model = HRBFRegressor().fit(X, y)
    peer = RBFInterpolator(X, y, kernel="quintic")
    assert rms(model.predict(new) - truth) < rms(peer(new) - truth) / 3


def test_noisy_data_with_idle_inputs():
    X, y = make_friedman1(1300, noise=1, random_state=1)
    model = HRBFRegressor().fit(X[:300], y[:300])
    unseen = rms(model.predict(X[300:]) - y[300:])
    assert unseen < 1.25 and len(model.network_.weights) <= 500
    assert chosen(model).estimated_rms == pytest.approx(unseen, rel=0.2)


def test_nearly_linear_data_are_not_overfitted():
    X, y = load_diabetes(return_X_y=True)
    ours, line = (
        rms(model.fit(X[::2], y[::2]).predict(X[1::2]) - y[1::2])
        for model in (HRBFRegressor(), LinearRegression())
    )
    assert ours < 1.01 * line


def test_more_inputs_than_rows(random):
    X = random.normal(size=(200, 1)) + random.normal(0, 0.3, (200, 40))
    y = X.mean(axis=1) + random.normal(0, 0.1, 200)
    assert rms(HRBFRegressor().fit(X[:25], y[:25]).predict(X[25:]) - y[25:]) < 0.2


def test_several_outputs_share_the_neurons():
    X, y = sample(200, noise=0)
    Y = np.column_stack([y, 1000 * np.cos(X[:, 0])])
    model = HRBFRegressor(max_neurons=10).fit(X[:150], Y[:150])
    assert np.all((model.predict(X[150:]) - Y[150:]).std(axis=0) < 0.02 * Y.std(axis=0))
    assert chosen(model).rms == pytest.approx(rms(model.predict(X[:150]) - Y[:150]))


def test_a_long_tail_is_compressed_and_far_rows_stay_sane(random):
    X = np.exp(random.normal(0, 1.5, (400, 2)))
    y = np.log(X[:, 0]) * np.tanh(np.log(X[:, 1])) + random.normal(0, 0.1, 400)
    X -= 1  # With values below zero, it has no logarithm.
    model = HRBFRegressor(max_neurons=8).fit(X[:300], y[:300])
    assert "compression" in model.network_.groups
    assert rms(model.predict(X[300:]) - y[300:]) < 0.2 * y.std()
    for reach in (2, 1e6):
        far = reach * X.max(axis=0) * [[1, 1], [-1, 1], [1, -1], [-1, -1]]
        assert abs(model.predict(far)).max() < 5 * reach * np.ptp(y)


def test_a_long_table_is_used_whole_in_little_memory():
    (X, y), (new, truth) = sample(150_000, noise=3), sample(1000, noise=0, seed=1)
    tracemalloc.start()
    model = HRBFRegressor(max_neurons=6).fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 80e6
    assert rms(model.predict(new) - truth) < 0.08  # The sample alone leaves about twice this.
    assert chosen(model).rms == pytest.approx(rms(model.predict(X) - y))


# The parts


def mixture(random):
    model = Mixture.zero(2, 2)
    for kind in (Ridge(ng.Multiquadric), Bump(), Bump(logarithmic=True)):
        model = model.plus(kind, np.zeros(model.cost_of(kind)))
    return model.at(random.normal(size=len(model.weights)))


def test_a_joined_model_takes_each_output_from_its_source(random):
    X = random.random((9, 2))
    rows, models = Rows.of(X, 0 * X), [mixture(random) for _ in range(2)]
    first, second = (Bench(2, 2).errors(model, rows) for model in models)
    found = Bench(2, 2).errors(Mixture.joined([(models[0], 1), (models[1], 0)]), rows)
    np.testing.assert_allclose(found, np.column_stack([first[:, 1], second[:, 0]]))


def test_the_jacobian_of_a_mixture_matches_differences(random):
    X = random.random((9, 2))
    rows, model = Rows.of(X, 0 * X), mixture(random)
    bench, move = Bench(2, 2), 1e-6 * random.normal(size=len(model.weights))
    ahead, behind = (bench.errors(model.at(model.weights + m), rows) for m in (move, -move))
    expected = (ahead - behind).ravel() / 2
    np.testing.assert_allclose(bench.jacobian(model, rows, np.ones(1)) @ move, expected, atol=1e-13)


# The paper's rule


def test_the_cascade_leaves_earlier_neurons_alone_and_has_the_papers_form():
    model = HRBFRegressor("cascade", max_neurons=4).fit(*sample())
    nets = [model.network_of_size(neurons) for neurons in range(1, 5)]
    for smaller, larger in pairwise(nets):
        for key, parameter in smaller.parameters.items():
            assert larger.parameters[key].value == parameter.value
    assert {*map(type, functions_of(nets[-1]))} <= {ng.Gaussian, ng.Multiquadric, ng.Logarithmic}
    assert len(model.network_.weights) == 4 * (2 + 2 + 1)
    assert model.stop_reason_ == "neuron limit"


def test_the_cascade_tries_each_function_once_and_keeps_the_least_error(monkeypatch):
    fit, trials = ng.fit, []

    def spy(net, *data, **settings):
        history = fit(net, *data, **settings)
        trials.append((history.loss, type(net["h.f"]), history))
        return history

    monkeypatch.setattr(cascade.ng, "fit", spy)
    X, y = sample()
    model = HRBFRegressor("cascade", max_neurons=1, iterations=3).fit(X, y)
    assert [function for _, function, _ in trials] == [ng.Gaussian, ng.Multiquadric, ng.Logarithmic]
    assert type(functions_of(model.network_)[0]) is min(trials)[1]
    assert {history.iterations for _, _, history in trials} == {3}

    HRBFRegressor("cascade", ["gaussian"], target_error=0.95 * y.std()).fit(X, y)
    assert trials[-1][2].reason == "target reached"
    HRBFRegressor("cascade", ["gaussian"], max_neurons=1, iterations=10**4).fit(X, y)
    losses = trials[-1][2].losses
    assert len(losses) < 10**4 and losses == sorted(losses, reverse=True)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("trend", [0, 1])
def test_a_fast_ripple_is_not_taken_for_noise(seed, trend):
    random = np.random.default_rng(seed)
    x = random.random((500, 1))
    y = (trend * np.exp(3 * x) + np.sin(90 * x)).ravel()
    model = HRBFRegressor().fit(x, y + random.normal(0, 0.05, len(y)))
    assert np.std(model.predict(x) - y) < 0.05


def test_a_users_function_is_made_afresh_for_each_fit():
    class Shifted(ng.Gaussian):
        def __init__(self):
            super().__init__(ng.Parameter(centre, frozen=True), ng.Parameter(1, frozen=True))

    rows = Rows.of(np.zeros((1, 1)), np.zeros((1, 1)))
    for centre in (0.0, 1.0):
        signal = Bench(1, 1).signal(Ridge(Shifted), np.array([1.0, centre]), rows)
        np.testing.assert_allclose(signal, 1)
