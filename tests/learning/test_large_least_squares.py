import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import netgraph as ng
from netgraph.kernels import threads


@pytest.mark.parametrize("shape", [(5, 0), (0, 3), (7, 3), (1_201, 300), (9_001, 150)])
def test_a_gram_matrix_is_the_same_on_any_number_of_threads(shape, monkeypatch):
    J = np.random.default_rng(0).normal(size=shape)
    results = []
    for count in (1, 4):
        monkeypatch.setattr(threads, "THREADS", count)
        results.append(ng.gram_matrix(J))
    assert_array_equal(*results)
    assert_allclose(results[0], np.einsum("ij,ik->jk", J, J), atol=1e-9)


@pytest.mark.parametrize("targets", [2, 3_000])
def test_a_condensed_jacobian_leads_to_the_least_squares_solution(targets):
    random = np.random.default_rng(0)
    X, y = random.normal(size=(3_000, 3)), random.normal(size=3_000)
    net = ng.from_formula("a*u + b*v + c*w", ["u", "v", "w"], dict.fromkeys("abc", 1))
    ng.fit(net, X, np.ma.array(y, mask=np.arange(3_000) >= targets))
    X, y = X[:targets], y[:targets]
    assert_allclose(net.predict(X)[:, 0], X @ np.linalg.lstsq(X, y)[0], atol=1e-8)
