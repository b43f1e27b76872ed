from pathlib import Path

import numpy as np
import pytest

import netgraph as ng
from netgraph.learning.formula import better_start
from netgraph_models import build_perceptron

PEAK = "a*exp(-(x - m)**2/(2*s**2)) + c", {"a": 80, "m": 647, "s": 4, "c": 12}, 600, 700
LAWS = [
    PEAK,
    ("a/(1 + exp(-k*(x - m)))", {"a": 3e6, "k": 0.2, "m": 1990}, 1960, 2020),
    ("v*x**n/(k**n + x**n)", {"v": 120, "n": 2.7, "k": 3e-8}, 1e-9, 1e-7),
    ("a*exp(-e/(8.314*x))", {"a": 4e11, "e": 75e3}, 290, 360),
    ("a/(1 + ((x - m)/g)**2) + c", {"a": -0.4, "m": 2.87e9, "g": 6e6, "c": 1}, 2.8e9, 2.95e9),
    ("a*sin(w*x) + b*cos(w*x)", {"a": 2, "b": 1, "w": 0.003}, 0, 1e4),  # Not an alias.
    ("a*log(x - c) + b", {"a": 3, "c": -5, "b": -2}, -4, 9),  # It has no value at the start.
]


def problem(text, truth, low, high, rows=60, noise=0.01):
    x = np.linspace(low, high, rows)
    y = ng.from_formula(text, ["x"], truth).predict(x)[:, 0]
    y += np.random.default_rng(0).normal(0, noise * y.std(), rows)
    return ng.from_formula(text, ["x"], dict.fromkeys(truth, 1)), x, y


@pytest.fixture
def no_search(monkeypatch):
    monkeypatch.setattr(better_start, "search", lambda *_: pytest.fail("there was a search"))


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("offset_rise", "a - b*exp(-c*x)", [500, 4, 3]),
        ("time_constant", "a*exp(-x/b) + c", [400, 0.8, 50]),
        ("falling_power", "a*x**b + c", [2, -0.5, -3]),
        ("slow_saturation", "a*exp(-b*x) + c", [-0.1, 0.04, 2]),
        ("late_growth", "a*exp(-b*x) + c", [0.5, -0.125, 20]),
    ],
)
def test_reported_failures_fit_from_all_ones(name, text, expected):
    table = ng.read_table(Path(__file__).parent / "cases" / f"{name}.csv")
    net = ng.from_formula(text, ["x"], dict.fromkeys("abc", 1))
    assert ng.fit(net, table["x"], table["y"]).reason == "converged"
    np.testing.assert_allclose(net.weights, expected, rtol=1e-5)
    net.weights = [1, 1, 1]
    history = ng.fit(net, table["x"], table["y"], search=False)
    assert history.reason != "converged" or history.loss < 1e-10


@pytest.mark.parametrize("law", LAWS, ids=lambda law: law[0])
@pytest.mark.parametrize("rows", [60, 5_000])
def test_laws_at_odd_scales(law, rows):
    net, x, y = problem(*law, rows)
    twin, history = net.copy(), ng.fit(net, x, y)
    assert history.reason == "converged"
    assert (abs(net.weights - [*law[1].values()]) < 4 * ng.standard_errors(net, x, y)).all()
    assert ng.fit(twin, x, y) == history and (twin.weights == net.weights).all()


@pytest.mark.parametrize("law", LAWS, ids=lambda law: law[0])
def test_a_good_start_is_not_searched(law, no_search):
    net, x, y = problem(*law)
    net.weights = np.array([*law[1].values()]) * 1.001
    assert not ng.fit(net, x, y).abandoned_start


def test_a_narrow_peak_in_a_long_table():
    net, x, y = problem(PEAK[0], PEAK[1], -5_000, 25_000, rows=30_000, noise=0.3)
    assert ng.fit(net, x, y).reason == "converged"
    np.testing.assert_allclose(net.weights, [*PEAK[1].values()], rtol=0.02)


def test_neurons_and_early_stops_are_not_searched(no_search):
    net, x, y = problem(*PEAK)
    ng.fit(build_perceptron([1, 2, 1]), x, y, iterations=150)
    for options in ({"iterations": 1}, {"callback": bool}, {"target": y @ y}, {"search": False}):
        assert not ng.fit(net.copy(), x, y, **options).abandoned_start


def test_a_new_start_is_one_more_iteration():
    net, x, y = problem(*PEAK)
    seen = []

    def watch(history):
        seen.append(net.gradient(x, y)[0])
        return history.abandoned_start

    history = ng.fit(net, x, y, callback=watch)
    assert history.reason == "callback" and history.losses[1:] == pytest.approx(seen)
    assert history.losses == sorted(history.losses, reverse=True)


def test_an_interrupted_search_keeps_the_best_weights(monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    net, x, y = problem(*PEAK)
    loss = ng.fit(net.copy(), x, y, search=False).loss
    monkeypatch.setattr(better_start, "search", interrupt)
    with pytest.raises(KeyboardInterrupt):
        ng.fit(net, x, y)
    assert net.gradient(x, y)[0] == pytest.approx(loss)


def test_the_search_keeps_to_bounds_masks_and_sigma():
    net, x, y = problem(*PEAK)
    y += 300 * np.exp(-((x - 680) ** 2) / 20)
    y[3], y[5], sigma = 1e6, 1e6, np.where(np.arange(len(x)) == 5, 1e9, 1.0)
    net.parameters["m"].bounds = (0, 660)
    net.parameters["a"].bounds = net.parameters["s"].bounds = (0, 100)
    targets = np.ma.array(y, mask=(np.arange(len(x)) == 3) | (x > 668))
    assert ng.fit(net, x, targets, sigma=sigma).abandoned_start
    np.testing.assert_allclose(net.weights, [*PEAK[1].values()], rtol=0.02)


@pytest.mark.parametrize("text", ["a*exp(-x/b) + c", "a*x + b + c", "a*b*x + c"])
def test_a_degenerate_point_is_not_called_converged(text):
    x = np.linspace(1, 9, 30)
    net = ng.from_formula(text, ["x"], dict.fromkeys("abc", 1))
    assert ng.fit(net, x, 3 * x + 0.1 * (x - 5) ** 3).reason in ("degenerate", "stalled")


def test_an_exact_fit_can_be_degenerate():
    net = ng.from_formula("a*exp(b*x) + c", ["x"], dict.fromkeys("abc", 1))
    assert ng.fit(net, [1, 2, 3, 4], [5, 5, 5, 5]).reason == "degenerate"
    assert ng.fit(net, [1, 2, 3, 4], [2, 4, 8, 16]).reason == "converged"


@pytest.mark.parametrize("fast", [58, 68, 84, 125])
def test_the_search_goes_on_while_a_wave_is_left(fast):
    truth = {"a": 2, "w": 22, "b": 0.8, "v": fast}
    net, x, y = problem("a*sin(w*x) + b*sin(v*x)", truth, 1, 2, rows=80)
    assert ng.fit(net, x, y).loss < 80 * (0.01 * y.std()) ** 2


def test_a_fit_that_cannot_step_has_not_converged():
    net = ng.from_formula("a*x**p", parameters={"a": 1, "p": 2})
    assert ng.fit(net, [-1, 1, 2], [0, 1, 3], search=False).reason == "stalled"
