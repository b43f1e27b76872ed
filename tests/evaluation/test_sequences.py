"""Many sequences at once, against a loop over single series and against the unrolled network."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from support import finite_differences, random_network

import netgraph as ng
import netgraph_models
from netgraph.evaluation import many_rows, sensitivities
from netgraph.examples import Examples
from netgraph.kernels import threads
from netgraph.kernels.sequences import abreast


def recurrent(outputs=2, units=5):
    net = ng.Network(seed=3)
    inputs = [net.input("a"), net.input("b")]
    held = [net.add(ng.Delay(ng.Parameter(0.1 * k) if k % 2 else 0.3)) for k in range(units)]
    now = net.layer(inputs + held, units, ng.Tanh)
    for unit, delay in zip(now, held, strict=True):
        net.connect(unit, delay)
    for k in range(outputs):
        net.output(f"y{k}", net.neuron(now))
    return net


def ragged(lengths, columns, seed=0):
    rng = np.random.default_rng(seed)
    return [rng.normal(size=(length, columns)) for length in lengths]


def assert_same(found, expected):
    assert_allclose(np.hstack(found), np.hstack(expected), rtol=1e-9, atol=1e-11)


def looped(net, X, Y, loss="squared", sigma=None):
    parts = zip(X, Y, [None] * len(X) if sigma is None else sigma, strict=True)
    return sum(np.hstack(net.gradient(x, y, loss, sigma=s)) for x, y, s in parts)


@pytest.mark.parametrize(
    "lengths", [[4], [3, 1], [5] * 9, [1] * 40, [*range(1, 12)] * 7, [2, 300, 1, 3, 7, 2]], ids=len
)
def test_sequences_match_a_loop(lengths):
    net, X = recurrent(), ragged(lengths, 2)
    Y = [np.ma.masked_greater(y, 0.5) for y in ragged(lengths, 2, seed=1)]
    sigma = [0.5 + abs(s) for s in ragged(lengths, 2, seed=2)]
    for call in (net.predict, net.jacobian, lambda X: net.predict(X, at=net.delays)):
        found = call(X)
        assert isinstance(found, list)
        for part, x in zip(found, X, strict=True):
            assert_allclose(part, call(x), rtol=1e-9, atol=1e-12)
    assert_same(net.gradient(X, Y, "huber", sigma=sigma), looped(net, X, Y, "huber", sigma))


def test_an_array_of_sequences_matches_the_unrolled_network():
    net, X, Y = recurrent(), np.array(ragged([4] * 11, 2)), np.array(ragged([4] * 11, 2, seed=1))
    flat, x, y = ng.unroll(net, 4), X.reshape(11, 8), Y.reshape(11, 8)
    assert_allclose(net.predict(X), flat.predict(x).reshape(11, 4, 2))
    assert_allclose(net.jacobian(X), flat.jacobian(x).reshape(11, 4, 2, -1), atol=1e-12)
    assert_same(net.gradient(X, Y), flat.gradient(x, y))
    assert net.predict(X[:0]).shape == (0, 4, 2) and net.gradient(X[:0], Y[:0])[0] == 0


def test_a_network_without_delays_takes_sequences():
    net, X = ng.from_formula("w*a*b", parameters={"w": 2}), np.array(ragged([3] * 4, 2))
    assert_allclose(net.predict(X)[..., 0], 2 * X.prod(axis=2))
    assert net.jacobian(X, "inputs").shape == (4, 3, 1, 2)
    assert_same(net.gradient(X, X[..., 0]), net.gradient(X.reshape(12, 2), X[..., 0].ravel()))
    assert net.predict(list(X[0])).shape == net.predict(X[0].tolist()).shape == (3, 1)


def test_tables_in_a_list_are_matched_by_name():
    net, X = recurrent(), ragged([3, 2], 2)
    frames = [pd.DataFrame(x[:, ::-1], columns=["b", "a"]) for x in X]
    for given in (frames, [f.to_dict("list") for f in frames], [x.tolist() for x in X]):
        assert_allclose(np.vstack(net.predict(given)), np.vstack(net.predict(X)))
    records = np.array([f[:2].to_records(index=False) for f in frames * 2])
    assert_allclose(net.predict(records), net.predict([x[:2] for x in X * 2]))


@pytest.mark.parametrize("lengths", [[4] * 5, [4, 2, 1]])
def test_short_forms_of_targets(lengths):
    X, pack = ragged(lengths, 2), np.ma.array if len({*lengths}) == 1 else list
    one, three, Y = recurrent(1), recurrent(3), ragged(lengths, 1, seed=1)
    flat, sigma = pack([y[:, 0] for y in Y]), [abs(y[:, 0]) for y in Y]
    assert_same(one.gradient(X, flat, sigma=pack(sigma)), looped(one, X, Y, sigma=sigma))
    classes = [np.ma.masked_equal(np.arange(n) % 4, 3) for n in lengths]
    expected = looped(three, X, classes, "cross-entropy")
    assert_same(three.gradient(X, pack(classes), "cross-entropy"), expected)

    last = np.eye(3)[np.arange(len(X)) % 3]
    full = [np.ma.masked_all((n, 3)) for n in lengths]
    for y, row in zip(full, last, strict=True):
        y[-1] = row
    assert_same(
        three.gradient(X, last, sigma=last + 1), looped(three, X, full, sigma=last[:, None] + 1)
    )
    for given in (last, last.argmax(1), [f"y{k}" for k in last.argmax(1)]):
        expected = looped(three, X, full, "cross-entropy")
        assert_same(three.gradient(X, given, "cross-entropy"), expected)
    assert_same(one.gradient(X, last[:, 0]), looped(one, X, [y[:, :1] for y in full]))


def test_examples_are_read_once_and_give_batches():
    net, X = recurrent(), ragged([3, 1, 4], 2)
    Y = [np.ma.masked_less(y, 0) for y in ragged([3, 1, 4], 2, seed=1)]
    examples = Examples.read(X, Y, net.inputs, net.outputs, sigma=[1, 2])
    assert len(examples) == 3 and net.predict(examples).shape == (8, 2)
    assert_same(net.gradient(examples), net.gradient(X, Y, sigma=[1, 2]))
    batch = [X[2], X[0]], [Y[2], Y[0]]
    assert_same(net.gradient(examples.take([2, 0])), net.gradient(*batch, sigma=[1, 2]))
    with pytest.raises(ValueError, match="Y must have shape"):
        recurrent(1).gradient(examples)


def test_errors_name_the_sequence_and_the_step():
    net, good = recurrent(), np.ones((6, 3, 2))
    bad = good.copy()
    bad[4, 1, 0] = np.nan
    for call in (
        lambda: net.predict(bad),
        lambda: net.jacobian(list(bad)),
        lambda: net.predict(np.ma.masked_invalid(bad)),
        lambda: net.gradient(bad, good),
        lambda: net.gradient(good, bad),
        lambda: net.gradient(good, good, sigma=bad),
        lambda: net.gradient(good, bad[..., 0], "cross-entropy"),
        lambda: net.gradient(good, np.ma.masked_invalid(bad / 2), "cross-entropy"),
        lambda: net.gradient(good[:, :2], bad[:, 1]),
    ):
        with pytest.raises(ValueError, match="sequence 4, step 1"):
            call()
    net.output("root", np.sqrt(net["a"]))
    with pytest.raises(ng.NotFiniteError, match="sequence 4, step 1") as caught:
        net.predict(np.nan_to_num(bad, nan=-1))
    assert (caught.value.sequence, caught.value.row) == (4, 1)


@pytest.mark.parametrize(
    ("X", "Y", "message"),
    [
        (ragged([2, 3], 2), ragged([2, 2], 2), "sequence 1 has 3 steps in X, but 2 in Y"),
        (ragged([2, 3], 2), ragged([2], 2), "X has 2 sequences, but Y has 1"),
        (ragged([2, 3], 2), np.ones((5, 2)), "X has 2 sequences, but Y has 5"),
        (ragged([2, 0], 2), [0, 1], "sequence 1 of X has no steps"),
        ([np.ones((2, 2)), np.ones((2, 3))], [0, 1], r"sequence 1 of X must have shape \(steps, 2"),
        (np.ones((4, 2, 2)), np.eye(2)[[0, 1, 1, 0]], "could hold each step's class"),
    ],
)
def test_sequences_that_do_not_fit_are_refused(X, Y, message):
    with pytest.raises(ValueError, match=message):
        recurrent().gradient(X, Y, "cross-entropy")


@pytest.mark.parametrize("seed", range(10))
def test_random_graphs_in_small_slabs_and_windows(seed, monkeypatch):
    monkeypatch.setattr(abreast, "SLAB_WORK", 1 if seed % 2 else 10**9)
    monkeypatch.setattr(abreast, "_STACK_NUMBERS", 1)
    monkeypatch.setattr(abreast, "_FEWEST_STEPS", 3)
    monkeypatch.setattr(many_rows, "_BLOCK_NUMBERS", 1)
    net, lengths = random_network(seed, delays=3), np.random.default_rng(seed).integers(1, 9, 300)
    X, Y = ragged(lengths, len(net.inputs)), ragged(lengths, len(net.outputs), seed=1)
    assert_same(net.gradient(X, Y), looped(net, X, Y))
    for call in (net.predict, net.jacobian):
        assert_allclose(np.vstack(call(X)), np.vstack([*map(call, X)]), rtol=1e-9, atol=1e-12)


def test_the_number_of_threads_changes_no_bit(monkeypatch):
    monkeypatch.setattr(abreast, "WORTH_THREADS", 0)
    net, X, results = recurrent(), ragged([1, 2, 3, 5] * 90, 2), set()
    for count in (1, 2, 3):
        monkeypatch.setattr(threads, "THREADS", count)
        results.add(np.hstack([*net.gradient(X, X), *np.vstack(net.predict(X))]).tobytes())
    assert len(results) == 1


def test_a_sequence_that_has_ended_cannot_overflow():
    net = ng.Network()
    before = net.add(ng.Delay(1.0))
    net.connect(net.output("y", ng.Parameter(1.0) * net.input("x") * before), before)
    X = [np.full((1, 1), 1e100), *np.ones((5, 20, 1))]
    Y = [np.zeros_like(x) for x in X]
    assert_same(net.gradient(X, Y), looped(net, X, Y))


@pytest.mark.parametrize("seed", range(12))
def test_both_ways_to_the_jacobian_agree(seed, monkeypatch):
    monkeypatch.setattr(many_rows, "_BLOCK_NUMBERS", 10 ** (seed % 6))
    X, found = ragged([40, 1, 7], len(random_network(seed).inputs)), []
    for cost in (0, np.inf):
        monkeypatch.setattr(sensitivities, "_TANGENT_COST", cost)
        found.append(np.vstack(random_network(seed, delays=3).jacobian(X)))
    assert_allclose(*found, rtol=1e-9, atol=1e-12)


def line(delays, converter=np.tanh):
    net = ng.Network()
    first = last = net.add(ng.Delay())
    for _ in range(delays - 1):
        last = net.add(ng.Delay(), last)
    now = converter(ng.Parameter(0.8) * net.input("x") + ng.Parameter(0.5) * last)
    net.connect(net.output("y", now), first)
    return net


def test_the_jacobian_of_a_long_line_of_delays_takes_little_memory():
    net, X = line(800), ragged([820], 1)[0]
    line(100).jacobian(X[:3])  # Loading the kernels takes memory too.
    tracemalloc.start()
    found, peak = net.jacobian(X), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20e6
    assert_allclose(found, finite_differences(net, lambda: net.predict(X)), atol=1e-7)


@pytest.mark.parametrize(
    "converter", [lambda s: np.where(s > 0, np.sqrt(s), s), lambda s: 1 / (1 + np.exp(-s))]
)
def test_what_is_not_finite_behind_a_gain_of_zero_does_no_harm(converter):
    net, X = line(60, converter), np.r_[-2000, np.sin(np.arange(1, 70))]
    slopes = finite_differences(net, lambda: net.predict(X))
    assert_allclose(net.jacobian(X), slopes, rtol=1e-5, atol=1e-7)
    Y = np.ma.array(X, mask=X < -1)
    slopes = finite_differences(net, lambda: net.gradient(X, Y)[1])
    assert_allclose(net.hessian(X, Y), slopes, rtol=1e-5, atol=1e-6)


@pytest.mark.parametrize("X", [np.ones((8, 3, 2)), ragged([2, 3] * 4, 2)], ids=type)
@pytest.mark.parametrize(
    "call",
    [
        lambda X: ng.OnlineLearner(recurrent()).learn_many(X, X),
        lambda X: ng.lesson(ng.from_formula("a*b"), X, X),
        lambda X: ng.check_gradients(recurrent(), X),
        lambda X: netgraph_models.SigmaPiRegressor().fit(X, np.ones(8)),
    ],
)
def test_calls_that_take_one_table_refuse_sequences(call, X):
    with pytest.raises(ValueError, match=r"many sequences|array with dim 3"):
        call(X)


@pytest.mark.parametrize("delays", [2, 60])
def test_a_jacobian_may_have_no_rows_or_no_weights(delays):
    net = line(delays)
    assert net.jacobian(np.zeros((0, 1))).shape == (0, 1, 2)
    assert net.jacobian(np.zeros((0, 3, 1))).shape == (0, 3, 1, 2)
    for parameter in net.parameters.values():
        parameter.frozen = True
    assert net.jacobian(np.zeros((2, 3, 1))).shape == (2, 3, 1, 0)
