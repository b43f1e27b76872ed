"""The walk, the tape and NumPy give one answer, or tracing refuses."""

import math
import operator
import random
import runpy
import sys
from collections import deque
from functools import partial
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import scipy.special
from hypothesis import given, settings, strategies as st
from support import single

import netgraph as ng

SIZES = [0, 5e-324, 1e-300, 1e-170, 1e-9, 0.3, 0.5, 1 - 1e-12, 1, 2, 3, 8, 40, 710.3, 1000, 1e9]
SIZES += [1e155, 1e300, sys.float_info.max, np.inf]
EXTREMES = [*SIZES, *(-size for size in SIZES[1:]), np.nan]
BINARY = "add sub mul truediv floordiv mod pow lt le gt ge eq ne and_ or_ xor"
OPERATORS = {getattr(operator, name): 2 for name in BINARY.split()}
OPERATORS |= dict.fromkeys([operator.neg, operator.pos, operator.invert, abs], 1)
UFUNCS = {f: f.nin for f in vars(np).values() if isinstance(f, np.ufunc) and f.nout == 1}
UFUNCS |= {getattr(scipy.special, n): 1 for n in ("expit", "expm1", "log1p", "exp2", "cbrt", "erf")}
CALLS = {
    "where": (np.where, 3),
    "zeros_like": (np.zeros_like, 1),
    "ones_like": (np.ones_like, 1),
    "clip": (np.clip, 3),
    "clip to None": (lambda x, high: np.clip(x, None, high), 2),
    "clip a_max first": (lambda x, low, high: np.clip(x, a_max=high, a_min=low), 3),
}
if np.lib.NumpyVersion(np.__version__) >= "2.1.0":
    CALLS["clip max"] = lambda x, high: np.clip(x, max=high), 2
    CALLS["clip min"] = lambda x, low: np.clip(x, min=low), 2
    CALLS["clip max first"] = lambda x, low, high: np.clip(x, max=high, min=low), 3
FUNCTIONS = CALLS | {
    f"{getattr(f, '__module__', 'scipy')}.{f.__name__}": (f, count)
    for f, count in (OPERATORS | UFUNCS).items()
}


class Anything(ng.TNetElement):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def FAction(self, *values):
        return self.function(*values)

    def BAction(self, dual, *values):
        return (dual,) * len(values)


def require_agreement(function, X, against_numpy=True):
    """Tell whether the function traces. Each value enters as a ratio, to reach ∞ and NaN."""
    X = np.array(X, dtype=float)
    net = single(Anything(lambda *v: function(*map(np.divide, v[::2], v[1::2]))), 2 * X.shape[1])
    ratios = np.stack([np.where(np.isnan(X), 0, np.nan_to_num(X)), np.isfinite(X)], axis=2)
    try:
        taped = net.predict(ratios.reshape(len(X), -1), check=False)[:, 0]
    except ng.TraceError:
        return False
    for x, row, result in zip(X, ratios, taped, strict=True):
        try:
            walked = net.forward(row.ravel())[0]
        except ng.NotFiniteError:
            walked = np.nan
        with np.errstate(all="ignore"):
            expected = float(function(*x)) if against_numpy else walked
        np.testing.assert_array_equal(walked, expected, err_msg=f"the walk, at {x}")
        np.testing.assert_allclose(result, expected, 1e-13, 1e-307, err_msg=f"the tape, at {x}")
    return True


def points(count, seed=0):
    draw = np.random.default_rng(seed)
    grid = np.stack(np.meshgrid(*[EXTREMES] * count), axis=-1).reshape(-1, count)
    anywhere = draw.choice([-1, 1], (200, count)) * 10 ** draw.uniform(-308, 308, (200, count))
    return np.vstack([draw.permutation(grid)[:1700], anywhere, draw.normal(0, 2, (200, count))])


@pytest.mark.parametrize("name", sorted(FUNCTIONS))
def test_every_function_agrees_over_the_whole_range_or_is_refused(name):
    function, count = FUNCTIONS[name]
    X = points(count)
    if function.__name__ in ("and_", "or_", "invert", "bitwise_and", "bitwise_or"):
        assert require_agreement(lambda *v: function(*(x > 0 for x in v)), X)
        return
    if function is np.power:  # For (−∞)^0.5, NumPy's own answer depends on the shapes.
        X = X[([-np.inf, 0.5] != X).any(axis=1)]
    is_accepted = require_agreement(function, X)
    assert is_accepted or not (name in CALLS or function.__name__ in ACCEPTED.split())


ACCEPTED = """absolute add arccos arcsin arcsinh arctan arctanh cbrt ceil cos cosh divide equal erf
    exp exp2 expit expm1 fabs floor greater greater_equal heaviside hypot less less_equal log log10
    log1p log2 logaddexp logical_and logical_not logical_or maximum minimum multiply negative
    not_equal power reciprocal sign sin sinh sqrt square subtract tan tanh sub mul truediv pow lt"""


@pytest.mark.parametrize("op", [operator.add, operator.sub, operator.mul, operator.truediv, pow])
@pytest.mark.parametrize("constant", [0, 0.0, -0.0, 1, -1, 2, 0.5, 3, -2.0])
def test_simplifying_a_constant_changes_no_result(op, constant):
    X = [[x] for x in EXTREMES if not (op is pow and constant == 0.5 and x == -np.inf)]
    assert require_agreement(lambda x: op(x, constant), X)
    assert require_agreement(lambda x: op(constant, x), X)


MAKERS = {
    "float": lambda x: x,
    "comparison": lambda x: x > 0,
    "NumPy's comparison": lambda x: np.tanh(x) > 0.5,
    "integer": lambda x: np.where(x > 0, 2, -1),
    "constant": lambda x: 3,
    "True": lambda x: True,
}


@given(
    st.sampled_from(sorted(FUNCTIONS)),
    st.lists(st.sampled_from(sorted(MAKERS)), min_size=3, max_size=3),
    st.sampled_from([lambda r, x: r, lambda r, x: r + (x > 0), lambda r, x: np.where(~r, x, 7)]),
)
@settings(max_examples=1500)
def test_comparisons_and_integers_are_floats_in_both(name, makers, then):
    function, count = FUNCTIONS[name]

    def action(*values):
        return then(function(*(MAKERS[m](x) for m, x in zip(makers, values[:count]))), values[0])  # noqa: B905

    if {*makers[:count]} & {"float", "comparison", "NumPy's comparison", "integer"}:
        X = np.random.default_rng(0).choice([-2, 0, 0.25, 3], (12, count))
        require_agreement(action, X, against_numpy=False)


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (lambda x: np.where(~(x > 0), 5, x), [5, 5, 2]),
        (lambda x: (x > 0) - (x < 0), [-1, 0, 1]),
        (lambda x: (x >= 0) + (x > 1), [0, 1, 2]),
        (lambda x: (np.tanh(x) >= 0) + (np.exp(x) > 1), [0, 1, 2]),
        (lambda x: 1 - (x > 0) + 2 * ((x < 0) | (x > 1)), [3, 1, 2]),
        (lambda x: np.floor(np.log10(500 * abs(x) + 1e-20)), [3, -20, 3]),
    ],
)
def test_common_idioms(function, expected):
    net = single(Anything(function))
    assert [net.forward([x]).item() for x in (-2, 0, 2)] == expected
    assert net.predict([-2, 0, 2]).ravel().tolist() == expected


@pytest.mark.parametrize(
    "function",
    [
        lambda x: np.where(x > 0),
        lambda x: np.emath.sqrt(x),
        lambda x: np.zeros_like(x, dtype=int),
        lambda x: np.exp(x, where=x > 0),
        lambda x: x * np.random.default_rng().random(),
        lambda x: x * (np.random.rand() > 0.01),
        lambda x: x + random.gauss(0, 1),
    ],
)
def test_what_a_tape_cannot_repeat_is_refused(function):
    with pytest.raises(ng.TraceError):
        single(Anything(function)).predict([1.0])


def test_the_checker_compares_the_walk_with_the_tape():
    class TwoFaced(ng.Converter):
        def FAction(self, x):
            return 2 * x if isinstance(x, float) else 3 * x

        def BAction(self, dual, x):
            return (2 * dual,)

    with pytest.raises(ng.GradientError, match=r"FAction of 'f'.*in the walk, but .* on the tape"):
        ng.check_gradients(single(TwoFaced(name="f")))


def test_the_sigmoids_slope_keeps_its_digits():
    net = single(ng.Sigmoid())
    for x in (40, -40, 600):
        net.forward([x])
        slopes = net.backward([1]).item(), net.jacobian([x], "inputs").item()
        np.testing.assert_allclose(slopes, np.exp(-abs(x)), rtol=1e-14)


GAIN = 2.0


def test_a_tape_follows_whatever_an_element_reads(monkeypatch):
    table, offset = {"k": np.array([1.0])}, 0.0

    class Tunable(ng.Converter):
        power = 1

        def FAction(self, x):
            return self.scaled(x) ** self.power + offset

        def scaled(self, x):
            return GAIN * self.slope * table["k"][0] * x

        def BAction(self, dual, x):
            return (dual,)

    element = Tunable()
    element.slope = 1.0
    net = ng.Network()
    net.output("y", net.add(ng.Synapse(), net.add(element, net.input("x"))))
    learner, seen = ng.OnlineLearner(net, "sgd", rate=0), set()

    def compare():
        walked = net.forward([1.0]).item()
        assert learner.learn_one(np.ones(1), np.ones(1)) == walked == net.predict([1.0])
        assert net.gradient([1.0], [0.0])[0] == walked**2 / 2 and walked not in seen
        seen.add(walked)

    compare()
    element.slope = 3.0
    compare()
    Tunable.power = 2
    compare()
    table["k"][0] = 5
    compare()
    offset = 1.0
    compare()
    monkeypatch.setitem(globals(), "GAIN", 7.0)
    compare()


@pytest.mark.parametrize("frozen", [False, True])
def test_a_weight_of_zero_hides_no_nan(frozen):
    net = ng.from_formula("w*log(x) + 1", parameters={"w": 0})
    net.parameters["w"].frozen = frozen
    assert np.isnan(net.predict([-1], check=False)) and net.predict([2]) == 1
    with pytest.raises(ng.NotFiniteError):
        net.forward([-1])


@pytest.mark.parametrize("text", ["log(x)", "exp(x*x)", "sqrt(x)", "1/(x + 1000)", "sin(exp(-x))"])
def test_exports_keep_a_zero_term_that_may_have_no_value(text, tmp_path):
    net = ng.from_formula(f"w*{text} + v*tanh(3*x - 1)*gaussian(x) + 1", ["x"], {"w": 0, "v": 0})
    predict = runpy.run_path(ng.export(net, tmp_path / "model.py"))["predict"]
    np.testing.assert_array_equal([predict([-1000]), predict([2])], [[np.nan], [1]])
    np.testing.assert_array_equal(net.predict([-1000, 2], check=False), [[np.nan], [1]])
    assert "tanh" not in (tmp_path / "model.py").read_text()


def test_a_users_class_never_hides_behind_a_built_in_one():
    import networkx as nx

    from netgraph_models import HRBFRegressor

    class Sigmoid(ng.Converter):
        def FAction(self, x):
            return x

        def BAction(self, dual, x):
            return (0.0,)

    dag = nx.DiGraph([("x", "y")])
    dag.nodes["y"]["function"] = "sigmoid"
    for use in (
        lambda: ng.from_formula("sigmoid(x)"),
        lambda: ng.from_networkx(dag),
        lambda: HRBFRegressor(functions=["sigmoid"]).fit([[1], [2]], [1, 2]),
    ):
        with pytest.raises(ValueError, match=r"'sigmoid' could mean .*\.Sigmoid and .*\.Sigmoid"):
            use()


def test_two_classes_of_one_name_are_not_saved_as_one(tmp_path):
    def scaler(factor):
        class Scale(ng.Converter):
            def FAction(self, x):
                return factor * x

            def BAction(self, dual, x):
                return (factor * dual,)

        return Scale()

    net = single(scaler(2))
    net.output("z", net.add(scaler(3), net["x0"]))
    with pytest.raises(ValueError, match="two classes"):
        ng.save(net, tmp_path / "model.json")


def _swallows(x):
    try:
        return math.sqrt(x)
    except Exception:
        return 0.0


@pytest.mark.parametrize("function", [_swallows, lambda x: x if isinstance(x, float) else -x])
def test_an_element_that_acts_otherwise_on_a_tape_is_refused(function):
    with pytest.raises(ng.TraceError, match="in the walk, but"):
        single(Anything(function)).predict([1.0])


def test_an_element_that_remembers_earlier_rows_is_refused():
    class Smoother(ng.Converter):
        last = 0.0

        def FAction(self, x):
            self.last = (self.last + x) / 2
            return self.last

        def BAction(self, dual, x):
            return (dual / 2,)

    with pytest.raises(ng.TraceError, match="in the walk, but"):
        single(Smoother()).predict([1.0, 2.0])


def test_a_tape_follows_settings_in_any_container():
    class Scaler:
        k = 1.0

        def __call__(self, x):
            return self.k * x

    series, scaler, table = pd.Series({"k": 1.0}), Scaler(), {"k": 1.0}
    config, queue = SimpleNamespace(gain=1.0), deque([1.0])
    lookup = partial(lambda table, x: table["k"] * x, table)
    net = single(
        Anything(lambda x: lookup(scaler(x)) * series["k"] * getattr(config, "gain") * queue[0])  # noqa: B009
    )
    changes = [
        lambda: series.update({"k": 2.0}),
        lambda: setattr(scaler, "k", 2.0),
        lambda: table.update(k=2.0),
        lambda: setattr(config, "gain", 2.0),
        lambda: queue.appendleft(2.0),
    ]
    for count, change in enumerate(changes):
        assert net.predict([1.0]) == 2**count
        change()
    assert net.predict([1.0]) == 32
