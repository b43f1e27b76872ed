"""The regressors take any kind of seed, and give BLAS its threads back."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import netgraph as ng
from netgraph_models import HRBFRegressor, SigmaPiRegressor
from netgraph_models.streaming import StreamModel
from netgraph_models.topologies.pieces import generator

X = np.linspace(-1, 1, 20)[:, None]
y = X[:, 0] ** 2


@pytest.mark.parametrize(
    "weights",
    [
        lambda seed: HRBFRegressor(max_neurons=1, random_state=seed).fit(X, y).network_.weights,
        lambda seed: SigmaPiRegressor(1, random_state=seed).fit(X, y).network_.weights,
        lambda seed: SigmaPiRegressor(1, random_state=seed).partial_fit(X, y).network_.weights,
        lambda seed: StreamModel.start(["x"], ["y"], pairs=1, seed=seed).learner.network.weights,
    ],
)
def test_a_random_state_gives_a_seed(weights):
    seed = np.random.RandomState(0).randint(2**31)
    np.testing.assert_array_equal(weights(np.random.RandomState(0)), weights(seed))


def test_a_whole_number_seeds_as_in_numpy():
    assert generator(7).random() == np.random.default_rng(7).random()


def blas_threads():
    return {entry["num_threads"] for entry in threadpool_info() if entry["user_api"] == "blas"}


@pytest.fixture
def two_threads():
    # Set from a thread that then ends, since threadpoolctl may let only one thread make changes.
    with ThreadPoolExecutor(1) as pool:
        limits = pool.submit(threadpool_limits, 2, "blas").result()
    yield blas_threads()
    with limits:
        pass


def test_the_first_of_two_overlapping_fits_may_end_first(two_threads):
    second_began, first_ended = threading.Event(), threading.Event()

    def second():
        with ng.one_blas_thread():
            second_began.set()
            first_ended.wait()
            return blas_threads()

    with ThreadPoolExecutor(1) as pool:
        with ng.one_blas_thread():
            during = pool.submit(second)
            second_began.wait()
        first_ended.set()
        assert during.result() <= {1}
        assert blas_threads() == two_threads
