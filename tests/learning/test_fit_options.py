"""Losses, sigma, decay, bounds, validation, restarts and sequences in a fit."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import optimize

import netgraph as ng
from netgraph_models import build_perceptron

METHODS = {"least-squares": 1e-7, "lbfgs": 1e-5, "adam": 3e-2, "sgd": 3e-2}
RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(40, 3))
Y = X @ [2, -1, 0.5] + RANDOM.normal(0, 0.3, 40)
SIGMA = RANDOM.uniform(0.7, 2, 40)
T = np.linspace(0, 4, 40)
DECAYING = 3 * np.exp(-0.7 * T) + 0.05 * SIGMA * RANDOM.normal(size=40)
each_method = pytest.mark.parametrize("method", METHODS)


def formula(text, bounds=(), **values):
    net = ng.from_formula(text, parameters=values)
    for key, pair in dict(bounds).items():
        net.parameters[key].value = next(limit for limit in pair if limit is not None)
        net.parameters[key].bounds = pair
        net.parameters[key].value = values[key]
    return net


def plane(start=0.0, **bounds):
    return formula("a*x + b*y + c*z", bounds, a=start, b=start, c=start)


@each_method
def test_ridge_regression_with_sigma_and_masks(method):
    net, kept = plane(), np.arange(40) % 7 > 0
    targets = np.ma.array(Y, mask=~kept)
    history = ng.fit(net, X, targets, method, sigma=SIGMA, decay=9, batch_size=10, iterations=300)
    A, b = (X / SIGMA[:, None])[kept], (Y / SIGMA)[kept]
    assert_allclose(
        net.weights, np.linalg.solve(A.T @ A + 9 * np.eye(3), A.T @ b), 0, METHODS[method]
    )
    w = net.weights
    assert history.losses[history.kept] == pytest.approx(
        ((A @ w - b) @ (A @ w - b) + 9 * w @ w) / 2
    )


def test_all_options_on_a_table_too_long_for_a_whole_jacobian():
    net, copies = plane(a=(None, 1.5)), 2000
    ng.fit(net, np.tile(X, (copies, 1)), np.tile(Y, copies), sigma=2, decay=copies)
    A, b = np.vstack([X / 2, np.eye(3)]), [*Y / 2, 0, 0, 0]
    assert_allclose(net.weights, optimize.lsq_linear(A, b, net.weight_bounds, "bvls").x, 1e-6)


@each_method
@pytest.mark.parametrize("start", [0, 0.1, 7, -7])
def test_bounded_least_squares_from_inside_outside_or_a_bound(method, start):
    net = plane(start, a=(0, 1.5), b=(0, None), c=(0, None))
    ng.fit(net, X, Y, method, batch_size=20, iterations=800)
    expected = optimize.lsq_linear(X, Y, net.weight_bounds, "bvls").x
    assert_allclose(net.weights, expected, atol=METHODS[method])
    assert_array_equal(net.weights.clip(*net.weight_bounds), net.weights)


@pytest.mark.parametrize("unit", [1e-14, 1, 1e12])
@pytest.mark.parametrize("start", [0, 1])
def test_bounds_in_any_units(unit, start):
    net = plane(start * unit, a=(0, 1.5 * unit), b=(0, None), c=(0, None))
    ng.fit(net, X, Y * unit)
    expected = optimize.lsq_linear(X, Y, (0, [1.5, np.inf, np.inf]), "bvls").x
    assert_allclose(net.weights / unit, expected, atol=1e-7)


@each_method
def test_no_trial_leaves_the_bounds(method, monkeypatch):
    net, seen = formula("a*exp(-k*t)", {"a": (0, 2), "k": (0.8, 3)}, a=9, k=3), []
    for name in ("predict", "gradient", "jacobian"):
        call = getattr(net, name)
        monkeypatch.setattr(
            net, name, lambda *a, f=call, **k: seen.append(net.weights) or f(*a, **k)
        )
    ng.fit(net, T, DECAYING, method, iterations=100, rate=0.3, restarts=1)
    assert_array_equal(np.clip(seen, *net.weight_bounds), seen)
    assert_allclose(net.weights, [2, 0.8], atol=0.01)


@each_method
@pytest.mark.parametrize(("start", "slope"), [(0, 1.5), (-1, 1.5), (2, -1), (9, 0.5)])
def test_a_bound_at_which_the_model_has_no_slope(method, start, slope):
    net = formula("sqrt(k)*t", {"k": (0, None)}, k=start)
    ng.fit(net, T / 4, slope * T / 4, method, rate=0.5, iterations=6000, target=1e-8, batch_size=40)
    assert_allclose(net.weights, [max(slope, 0) ** 2], atol=0.01)


def test_sigma_makes_standard_errors_absolute():
    net = formula("a*exp(-k*t)", a=1, k=1)
    ng.fit(net, T, DECAYING, sigma=SIGMA)
    weights, covariance = optimize.curve_fit(
        lambda t, a, k: a * np.exp(-k * t), T, DECAYING, sigma=SIGMA, absolute_sigma=True
    )
    assert_allclose(net.weights, weights, 1e-5)
    errors = ng.standard_errors(net, T, DECAYING, sigma=SIGMA)
    assert_allclose(errors, np.sqrt(np.diag(covariance)), 1e-5)
    curvature = ng.normal_equations(net, T, DECAYING, sigma=SIGMA)[0]
    assert_allclose(np.linalg.inv(curvature), covariance, 1e-4)


def test_with_sigma_no_spare_rows_are_needed():
    assert_allclose(ng.standard_errors(plane(), np.eye(3), [0, 0, 0], sigma=2), 2)
    assert_allclose(ng.standard_errors(plane(), [[4, 0, 0]], [0], sigma=2), [0.5, np.inf, np.inf])


@pytest.mark.parametrize("method", ["least-squares", "lbfgs"])
def test_a_weight_held_by_a_bound_has_no_standard_error(method):
    net = plane(a=(0, 9), b=(0, None))
    ng.fit(net, X, Y, method)
    errors = ng.standard_errors(net, X, Y)
    net.parameters["b"].frozen = True
    assert np.isnan(errors[1])
    assert_allclose(errors[::2], ng.standard_errors(net, X, Y))


def test_huber_is_scipys():
    y, net = Y + 30 * (np.arange(40) % 9 == 0), plane()
    assert ng.fit(net, X, y, loss="huber", sigma=0.5).method == "lbfgs"
    expected = optimize.least_squares(lambda w: X @ w - y, [0, 0, 0], loss="huber", f_scale=0.5)
    assert_allclose(net.weights, expected.x, atol=1e-4)


@pytest.mark.parametrize("method", ["auto", "adam", "sgd"])
def test_a_function_is_called_once_and_may_be_negative(method):
    calls, net = [], formula("c + 0*x", c=1)

    def poisson(outputs, counts):
        calls.append(1)
        return sum(np.exp(outputs) - counts * outputs)

    history = ng.fit(net, [0, 0], [8, 12], method, loss=poisson, validation=([0], [10]), restarts=1)
    assert_allclose(np.exp(net.weights), [10], 1e-3)
    assert len(calls) == 1 and history.loss < 0


@each_method
def test_validation_keeps_the_best_weights(method):
    net, seen = plane(), [np.zeros(3)]
    unseen = X, X @ [1, -0.5, 0.25], SIGMA
    history = ng.fit(
        net, X, Y, method, decay=1, validation=unseen, callback=lambda _: seen.append(net.weights)
    )
    losses = [(((X @ w - unseen[1]) / SIGMA) ** 2).sum() / 2 for w in seen]
    assert_allclose(history.validation_losses, losses, atol=1e-12)
    assert history.kept == np.argmin(history.validation_losses)
    assert_array_equal(net.weights, seen[history.kept])
    if method in ("adam", "sgd"):
        assert history.reason == "validation"
        assert history.iterations == history.kept + max(history.kept, 50)


@each_method
def test_the_starting_weights_count_in_validation(method):
    assert ng.fit(net := plane(), X, Y, method, validation=(X, -Y)).kept == 0
    assert not net.weights.any()


def wave():
    return formula("sin(w*t)", {"w": (2, 12)}, w=11)


@pytest.mark.parametrize("method", ["least-squares", "lbfgs", "adam"])
def test_restarts_find_the_deepest_valley(method):
    y, options = np.sin(5 * T), {"iterations": 150, "batch_size": 40}
    options["search"] = False  # It would find the valley before any restart.
    alone = ng.fit(wave(), T, y, method, **options)
    history = ng.fit(net := wave(), T, y, method, restarts=15, **options)
    assert net.weights == pytest.approx([5], abs=0.01)
    assert history.loss == pytest.approx(net.gradient(T, y)[0], abs=1e-12)
    assert history.loss < alone.loss or method == "lbfgs"
    assert ng.fit(wave(), T, y, method, restarts=15, **options) == history


def test_restarts_are_judged_by_validation():
    history = ng.fit(net := wave(), T, np.sin(5 * T), validation=(T, np.sin(11 * T)), restarts=9)
    assert (history.restart, history.kept, *net.weights) == (0, 0, 11)


def test_runs_that_fail_are_passed_over_unless_all_do():
    net = formula("log(w)*t", w=-1)
    assert ng.fit(net, T, T, restarts=5, search=False).restart > 0
    assert net.weights == pytest.approx([np.e])
    net = formula("log(-1 - exp(w))*t", w=3)
    with pytest.raises(ng.NotFiniteError):
        ng.fit(net, T, T, restarts=2)
    assert net.weights == [3]
    net = formula("w**3 * t", w=30)
    assert ng.fit(net, T, T, "sgd", restarts=3, iterations=50).restart > 0
    net.weights = [1.01]
    with pytest.raises(ng.DivergenceError):
        ng.fit(net, T, T, "sgd", restarts=2, rate=1e3)
    assert net.weights == [1.01]


@pytest.mark.parametrize("ending", ["callback", "interrupt", "target"])
def test_what_ends_one_run_ends_them_all(ending):
    net, y, seen = wave(), np.sin(5 * T), []

    def callback(history):
        seen.append((min(history.losses), history.restart))
        if ending == "interrupt" and history.restart == 2:
            raise KeyboardInterrupt
        return ending == "callback" and history.restart == 2

    target = 1e-6 if ending == "target" else None
    try:
        ng.fit(net, T, y, restarts=100, target=target, callback=callback)
    except KeyboardInterrupt:
        assert ending == "interrupt"
    assert net.gradient(T, y)[0] == pytest.approx(min(seen)[0])
    assert (
        seen[-1][1] == 2
        if target is None
        else [loss <= target for loss, _ in seen].count(True) == 1
    )


def moving_average():
    net = ng.Network()
    x = net.input("x")
    net.output("y", ng.Parameter(0.0) * x + ng.Parameter(0.0) * net.add(ng.Delay(), x))
    return net


@each_method
def test_sequences_of_different_lengths(method):
    xs = np.split(X[:, :1], [2, 5, 15, 16, 30])
    A = np.vstack([np.hstack([x, np.vstack([[0], x[:-1]])]) for x in xs])
    y = A @ [1, -2] + Y / 10
    ys, net = np.split(y[:, None], [2, 5, 15, 16, 30]), moving_average()
    ng.fit(net, xs, ys, method, decay=5, batch_size=2, iterations=600)
    assert_allclose(
        net.weights, np.linalg.solve(A.T @ A + 5 * np.eye(2), A.T @ y), 0, METHODS[method]
    )
    assert_allclose(ng.normal_equations(net, xs, ys)[0], A.T @ A)


def test_one_sequence_is_one_series():
    series, sequence = moving_average(), moving_average()
    ng.fit(series, X[:, 0], Y, "sgd", iterations=5)
    ng.fit(sequence, X[None, :, :1], Y[None, :, None], "sgd", iterations=5)
    assert_allclose(sequence.weights, series.weights)


def test_least_squares_with_targets_at_the_last_steps():
    xs, net = X[:, :, None], moving_average()
    ng.fit(net, xs, Y[:, None])
    assert_allclose(net.weights, np.linalg.lstsq(X[:, :0:-1], Y)[0], 1e-6)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "least-squares", "loss": "huber"}, "needs the squared loss"),
        ({"method": "least-squares", "loss": lambda y, d: sum(y - d)}, "needs the squared loss"),
        ({"loss": "cubic"}, "unknown loss"),
        ({"loss": lambda y, d: sum(y - d), "sigma": 1}, "sigma divides"),
        ({"sigma": 0}, "positive"),
        *(({"decay": decay}, "decay must") for decay in (-1, np.nan, "1")),
        *(({"restarts": restarts}, "restarts must") for restarts in (-1, 1.5)),
        ({"validation": 0.2}, r"must be \(X, Y\)"),
        ({"validation": (X, Y[1:])}, "validation data, X has 40 rows"),
        ({"validation": (X, Y * np.nan)}, "validation data.*NaN"),
    ],
)
def test_a_refusal_changes_nothing(options, message):
    net = plane(7, a=(0, 1))
    with pytest.raises(ValueError, match=message):
        ng.fit(net, X, Y, **options)
    assert_array_equal(net.weights, 7)


def test_classes_in_validation_are_read_as_in_training():
    net, classes = build_perceptron([3, 2]), (Y > 0).astype(int)
    history = ng.fit(
        net, X[:30], classes[:30], loss="cross-entropy", validation=(X[30:], classes[30:])
    )
    assert min(history.validation_losses) == net.gradient(X[30:], classes[30:], "cross-entropy")[0]
