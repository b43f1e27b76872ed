import joblib
import numpy as np
import pytest
from dask.distributed import Client

from netgraph.learning.validation import cross_validate
from netgraph_models import HRBFRegressor

X = np.random.default_rng(0).uniform(-2, 2, (60, 2))
Y = np.sin(X[:, :1]) * X[:, 1:]


def predictions(n_jobs):
    return cross_validate(
        lambda X, Y: HRBFRegressor(max_neurons=3).fit(X, Y).network_, X, Y, 3, n_jobs=n_jobs
    ).predictions


def test_any_number_of_workers_gives_the_same():
    np.testing.assert_array_equal(predictions(2), predictions(1))


def test_a_local_dask_cluster_gives_the_same():
    cluster = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": None,
    }
    with Client(**cluster), joblib.parallel_config("dask"):
        on_dask = predictions(-1)
    np.testing.assert_array_equal(on_dask, predictions(1))


def test_more_folds_than_rows_are_refused():
    with pytest.raises(ValueError, match="60"):
        cross_validate(None, X, Y, 61)
