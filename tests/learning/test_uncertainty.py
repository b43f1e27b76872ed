import tracemalloc

import numpy as np
import pytest
from scipy import stats

import netgraph as ng

X = np.linspace(0, 4, 12)
Y = 1 + 2 * X + np.random.default_rng(0).normal(size=len(X))


def fitted(text="a*x + b", names="ab"):
    net = ng.from_formula(text, parameters=dict.fromkeys(names, 1))
    ng.fit(net, X, Y)
    ng.record_uncertainty(net, X, Y)
    return net


@pytest.mark.parametrize("formula", [("a*x + b", "ab"), ("a*x + b + c", "abc")])
def test_a_line_has_the_textbook_interval(formula, tmp_path):
    ng.save(fitted(*formula), tmp_path / "line.json")
    net, new = ng.load(tmp_path / "line.json").copy(), np.array([2.0, 40.0])
    line, freedom = np.polyfit(X, Y, 1), len(X) - 2
    scatter = np.sqrt(((np.polyval(line, X) - Y) ** 2).sum() / freedom)
    std = scatter * np.sqrt(1 + (1 + (new - X.mean()) ** 2 / X.var()) / len(X))
    np.testing.assert_allclose(ng.predict_std(net, new)[:, 0], std, rtol=1e-4)
    expected = stats.t.interval(0.9, freedom, np.polyval(line, new), std)
    np.testing.assert_allclose(np.squeeze(ng.interval(net, new, 0.9)), expected, rtol=1e-4)


def test_relative_noise_and_weights_by_key():
    net = ng.from_formula("u = exp(a*x)\nv = b*x", parameters={"b": 1, "a": 1})
    ng.record_covariance(net, [[0.2]], [0.3, 5], weights=["a"], scale=2, relative=[True, False])
    np.testing.assert_allclose(ng.predict_std(net, [2]), [[np.exp(2), 10]])
    low, high = ng.interval(net, [2], stats.norm.cdf(1) * 2 - 1)
    np.testing.assert_allclose([low[0], high[0]], [[np.exp(1), -8], [np.exp(3), 12]])


def test_a_missing_or_outdated_record_is_refused():
    net = fitted()
    net.parameters["a"].value += 1e-9
    with pytest.raises(ValueError, match="changed since"):
        ng.interval(net, X)
    net.metadata.clear()
    with pytest.raises(ValueError, match=r"no record.*record_uncertainty"):
        ng.predict_std(net, X)
    with pytest.raises(ValueError, match="more rows"):
        ng.record_uncertainty(net, X[:2], Y[:2])


@pytest.mark.parametrize("key", ["digest", "weights", "factor", "noise", "scale", "freedom"])
@pytest.mark.parametrize("value", [-1, [[1], [None]], [{}, "z"], [-1], [1, 2], {}])
def test_a_damaged_record_is_named(key, value):
    net = fitted()
    net.metadata["uncertainty"][key] = value
    with pytest.raises(ValueError, match="damaged"):
        ng.predict_std(net, X)


def test_long_tables_take_bounded_memory():
    net = ng.from_formula(
        "+".join(f"w{n}*x" for n in range(100)), ["x"], {f"w{n}": 1 for n in range(100)}
    )
    ng.record_covariance(net, np.eye(100), 0)
    ng.predict_std(net, np.ones(30_000))
    tracemalloc.start()
    std = ng.predict_std(net, np.ones(200_000))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert np.allclose(std, 10) and peak < 100e6  # The whole Jacobian is 160 MB.
