"""Every public call that takes rows reads names, masks, strides and classes in one way."""

import copy
from collections import deque, namedtuple

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import examples, random_network

import netgraph as ng
from netgraph.learning.validation import cross_validate
from netgraph_models import HRBFRegressor, SigmaPiRegressor, build_perceptron
from netgraph_models.streaming import StreamModel

X = np.random.default_rng(0).normal(size=(24, 2))
Y = np.equal.outer(X[:, 0] > 0, [True, False]).astype(float)
INPUTS, OUTPUTS = ["a", "b"], ["cat", "dog"]


def pets():
    net = ng.Network()
    inputs = [net.input(name) for name in INPUTS]
    for name in OUTPUTS:
        net.output(name, net.neuron(inputs))
    return net


def fitted(X, Y, **options):
    ng.fit(net := pets(), X, Y, iterations=5, **options)
    return net.weights


def trained(X, Y):
    ng.fit(net := pets(), X, Y)
    return net


CALLS = {
    "gradient": lambda X, Y: pets().gradient(X, Y)[1],
    "cross-entropy gradient": lambda X, Y: pets().gradient(X, Y, "cross-entropy")[1],
    "least squares": fitted,
    "cross-entropy fit": lambda X, Y: fitted(X, Y, loss="cross-entropy"),
    "normal equations": lambda X, Y: ng.normal_equations(pets(), X, Y)[0],
    "standard errors": lambda X, Y: ng.standard_errors(pets(), X, Y),
    "learn_many": lambda X, Y: (
        (learner := ng.OnlineLearner(pets())).learn_many(X, Y),
        learner.network.weights,
    )[1],
    "lesson": lambda X, Y: list(ng.lesson(pets(), X, Y).html.encode()),
}
ROW_LEARNERS = {
    "learner": lambda: ng.OnlineLearner(pets()),
    "new stream": lambda: StreamModel.start(INPUTS, OUTPUTS, pairs=3),
    "resumed stream": lambda: StreamModel.resume(pets()),
}


def backwards(table, names):
    return pd.DataFrame(table, columns=names)[names[::-1]]


def unaligned(table):
    return np.frombuffer(b"\0" + table.tobytes(), offset=1).reshape(table.shape)


def in_mixed_orders(table, names):
    rows = enumerate(backwards(table, names).iterrows())
    return [row[names] if place % 2 else row for place, (_, row) in rows]


NAMED = {
    "DataFrame": backwards,
    "nullable": lambda table, names: backwards(table, names).astype("Float64"),
    "with other columns": lambda table, names: backwards(table, names).assign(note="text"),
    "dict": lambda table, names: backwards(table, names).to_dict("list"),
    "records": lambda table, names: backwards(table, names).to_records(index=False),
    "namedtuple": lambda table, names: namedtuple("Columns", names[::-1])(*table.T[::-1]),
    "list of Series": in_mixed_orders,
    "list of dicts": lambda table, names: backwards(table, names).to_dict("records"),
    "list of records": lambda table, names: list(backwards(table, names).to_records()),
    "list of namedtuples": lambda table, names: list(backwards(table, names).itertuples()),
    "deque of Series": lambda table, names: deque(in_mixed_orders(table, names)),
}
FORMS = {
    **NAMED,
    "records with other names": lambda table, _: np.rec.fromarrays(table.T),
    "strided": lambda table, _: np.asfortranarray(table),
    "unaligned": lambda table, _: unaligned(table),
    "nothing masked": lambda table, _: np.ma.array(table, mask=False),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("call", CALLS)
def test_every_form_of_a_table_gives_the_same(call, form):
    make = FORMS[form]
    assert_allclose(CALLS[call](make(X, INPUTS), make(Y, OUTPUTS)), CALLS[call](X, Y), atol=1e-12)


@pytest.mark.parametrize("make", ROW_LEARNERS.values(), ids=ROW_LEARNERS)
def test_every_form_of_a_row_gives_the_same(make):
    def learned(rows, targets):
        learner = make()
        return [learner.learn_one(x, y) for x, y in zip(rows, targets, strict=True)]

    x, y, expected = backwards(X, INPUTS), backwards(Y, OUTPUTS), learned(X, Y)
    assert_array_equal(learned(*([row for _, row in t.iterrows()] for t in (x, y))), expected)
    assert_array_equal(learned(x.to_dict("records"), y.to_dict("records")), expected)
    assert_array_equal(learned(x.itertuples(), y.itertuples(index=False)), expected)
    assert_array_equal(learned(np.asfortranarray(X), np.asfortranarray(Y)), expected)
    assert_array_equal(learned(unaligned(X), Y.astype(int)), expected)


@pytest.mark.parametrize("names", [["Dog", "Cat"], ["dog", "kat"]])
def test_names_that_contradict_the_positions_are_refused(names):
    with pytest.raises(ValueError, match="Y has no 'cat'"):
        pets().gradient(X, pd.DataFrame(Y, columns=names))


def test_other_names_go_by_position():
    assert_array_equal(pets().predict(pd.DataFrame(X, columns=["A", "q"])), pets().predict(X))


def test_one_row_of_a_list_may_not_contradict_the_positions():
    rows = [pd.Series({"a": 1, "b": 2}), pd.Series({"b": 1, "c": 2})]
    with pytest.raises(ValueError, match=r"^X has no 'a'"):
        pets().predict(rows)


def test_columns_counted_from_zero_go_by_position():
    net = build_perceptron([2, 3, 2])
    x, y = pd.DataFrame(X, columns=["x0", "x1"]), pd.DataFrame(Y, columns=["Y0", "Y1"])
    assert_array_equal(net.gradient(x, y)[1], net.gradient(X, Y)[1])
    assert_array_equal(net.forward(x.iloc[0]), net.forward(X[0]))
    for names in (["x2", "x0"], ["x2", "x3"], ["time", "x1"]):
        with pytest.raises(ValueError, match="X has no"):
            net.predict(pd.DataFrame(X, columns=names))


@pytest.mark.parametrize("call", ["cross-entropy gradient", "cross-entropy fit"])
def test_a_column_named_like_a_class_is_not_taken_for_class_numbers(call):
    cat = pd.Series(Y[:, 0], name="cat")
    table = cat.to_frame()
    rows = table.to_records(index=False), list(table.itertuples(index=False))
    for column in (cat, cat > 0, cat.rename("Dog"), table, *rows):
        with pytest.raises(ValueError, match="or class number 1, 'dog'"):
            CALLS[call](X, column)
    for column in (cat.map({1: "cat", 0: "dog"}), (1 - cat).rename("pet")):
        assert_array_equal(CALLS[call](X, column), CALLS[call](X, Y))


def test_weights_and_duals_are_matched_by_name():
    net = ng.from_formula("p*x + q", parameters={"p": 0, "q": 0})
    net.weights = pd.Series({"q": 1, "p": 2})
    assert net.weights.tolist() == [2, 1]
    (net := pets()).forward([1, 2])
    assert_array_equal(net.backward(pd.Series({"dog": 1, "cat": 0})), net.backward([0, 1]))


@pytest.mark.parametrize("call", ["cross-entropy gradient", "cross-entropy fit"])
def test_classes_by_number_or_name(call):
    numbers = Y.argmax(axis=1)
    names = np.array(OUTPUTS)[numbers]
    for classes in (numbers, numbers[:, None], pd.Series(numbers), names, pd.Categorical(names)):
        assert_array_equal(CALLS[call](X, classes), CALLS[call](X, Y))
    assert_array_equal(CALLS[call](X[0], numbers[:1]), CALLS[call](X[0], Y[0]))
    kept = np.arange(len(X)) % 3 > 0
    assert_allclose(CALLS[call](X, np.ma.array(numbers, mask=~kept)), CALLS[call](X[kept], Y[kept]))
    for wrong in (numbers + 1, numbers / 2, ["cow"] * len(X)):
        with pytest.raises(ValueError, match="class numbers"):
            CALLS[call](X, wrong)


@pytest.mark.parametrize("method", ["least-squares", "lbfgs", "adam", "sgd"])
def test_a_masked_target_is_no_target(method):
    net = ng.from_formula("a*t", parameters={"a": 1})
    ng.fit(net, range(5), np.ma.masked_equal([0, 2, 4, -9999, 8], -9999), method)
    assert net.weights == pytest.approx([2], abs=1e-4)


def with_gaps(table):
    gaps = np.zeros(table.shape, bool)
    gaps[3::4] = True
    return np.ma.array(np.where(gaps, np.nan, table), mask=gaps), ~gaps[:, 0]


@pytest.mark.parametrize("call", CALLS)
def test_masked_rows_count_for_nothing_and_masked_inputs_are_refused(call):
    targets, kept = with_gaps(Y)
    for form in (targets, list(targets), dict(zip(OUTPUTS, targets.T, strict=True))):
        assert_allclose(CALLS[call](X, form), CALLS[call](X[kept], Y[kept]), atol=1e-9)
    with pytest.raises(ValueError, match=r"X\[3, 0\] is masked"):
        CALLS[call](with_gaps(X)[0], Y)


@pytest.mark.parametrize("make", ROW_LEARNERS.values(), ids=ROW_LEARNERS)
def test_a_row_with_no_target_is_predicted_and_not_learned(make):
    learner = make()
    learner.learn_one(X[0], Y[0])
    expected = learner.network.predict(X[1])[0]
    assert_allclose(learner.learn_one(X[1], np.ma.masked_all(2)), expected)
    assert learner.steps == 1
    with pytest.raises(ValueError, match="some targets masked"):
        learner.learn_one(X[1], [1, np.ma.masked])


@pytest.mark.parametrize("delays", [0, 2])
def test_single_targets_may_be_masked(delays):
    net = random_network(3, delays)
    X, Y = examples(net, 40)
    targets = np.ma.masked_less(Y, 0)
    errors = np.where(targets.mask, 0, net.predict(X) - Y)
    loss, gradient = net.gradient(X, targets)
    assert loss == pytest.approx((errors**2).sum() / 2)
    assert_allclose(gradient, np.einsum("row,ro->w", net.jacobian(X), errors), atol=1e-12)


def test_time_goes_on_through_a_row_with_no_target():
    net = random_network(3, delays=2)
    X, Y = examples(net, 12)
    learner = ng.OnlineLearner(net, "sgd", rate=0)
    assert_allclose(learner.learn_many(X, with_gaps(Y)[0]), net.predict(X), atol=1e-12)


def test_a_nan_under_a_masked_target_does_no_harm():
    net = ng.from_formula("a*log(b*x)", parameters={"a": 1, "b": 2})
    ng.fit(net, [-1, 1, np.e, np.e**2], np.ma.masked_invalid([np.nan, 0, 3, 6]))
    assert net.weights == pytest.approx([3, 1])


@pytest.mark.parametrize("regressor", [HRBFRegressor(max_neurons=1), SigmaPiRegressor(pairs=1)])
def test_regressors_follow_masks_and_names(regressor):
    targets, kept = with_gaps(Y)
    expected = copy.deepcopy(regressor).fit(X[kept], Y[kept]).predict(X)
    assert_array_equal(regressor.fit(X, targets).predict(X), expected)
    assert regressor.score(X, targets) == regressor.score(X[kept], Y[kept])
    for call in (regressor.predict, lambda X: regressor.fit(X, Y)):
        for masked in (with_gaps(X)[0], list(np.ma.masked_less(X, 0))):
            with pytest.raises(ValueError, match="is masked"):
                call(masked)
    regressor.fit(X, pd.DataFrame(Y, columns=OUTPUTS))
    assert regressor.score(X, backwards(Y, OUTPUTS)) == regressor.score(X, Y)


@pytest.mark.parametrize("regressor", [HRBFRegressor(max_neurons=1), SigmaPiRegressor(pairs=1)])
def test_regressors_match_inputs_by_name(regressor):
    x, y = pd.DataFrame(X, columns=INPUTS), pd.DataFrame(Y, columns=OUTPUTS)
    expected = regressor.fit(x, y).predict(x)
    for make in NAMED.values():
        assert_array_equal(regressor.predict(make(X, INPUTS)), expected)
        assert regressor.score(make(X, INPUTS), make(Y, OUTPUTS)) == regressor.score(x, y)
    row = backwards(X, INPUTS).iloc[0]
    for form in (row, [row], dict(row), next(backwards(X, INPUTS).itertuples())):
        assert_allclose(regressor.predict(form), expected[:1])
    with pytest.raises(ValueError, match="X has no 'b'"):
        regressor.predict(x.rename(columns={"b": "c"}))


@pytest.mark.parametrize("form", ["dict", "records", "namedtuple", "list of Series"])
def test_a_regressor_takes_its_names_from_any_form(form):
    model, make = HRBFRegressor(max_neurons=0), NAMED[form]
    expected = model.fit(X, Y).predict(X)
    net = model.fit(make(X, INPUTS), make(Y, OUTPUTS)).network_
    assert [end.name for end in net.inputs + net.outputs] == ["b", "a", "dog", "cat"]
    assert_allclose(model.predict(make(X, INPUTS))[:, ::-1], expected)


def test_the_index_of_a_target_column_names_no_output():
    x = pd.DataFrame(X, [f"row {k}" for k in range(len(X))], INPUTS)
    model = HRBFRegressor(max_neurons=0).fit(x, x["a"])
    assert [end.name for end in model.network_.outputs] == ["a′"]


def test_partial_fit_takes_single_named_rows():
    x, y = pd.DataFrame(X, columns=INPUTS), pd.DataFrame(Y, columns=OUTPUTS)
    model = SigmaPiRegressor(3).partial_fit(x.iloc[0], y.iloc[0])
    for k in range(1, len(X)):
        model.partial_fit(dict(x.iloc[k, ::-1]), y.iloc[k, ::-1])
    assert_array_equal(model.predict(x), SigmaPiRegressor(3).partial_fit(x, y).predict(x))


def test_partial_fit_matches_targets_by_name():
    first, second = (
        SigmaPiRegressor().partial_fit(X, pd.DataFrame(Y, columns=OUTPUTS)) for _ in "12"
    )
    first.partial_fit(X, backwards(Y, OUTPUTS)), second.partial_fit(X, Y)
    assert_array_equal(first.predict(X), second.predict(X))


def test_cross_validation_follows_masks_and_names():
    expected = cross_validate(trained, X, Y)
    for make in (*FORMS.values(), lambda table, _: table.tolist()):
        assert_allclose(
            cross_validate(trained, make(X, INPUTS), make(Y, OUTPUTS)).rms, expected.rms
        )
    with pytest.raises(ValueError, match=r"number of rows .* \[24, 23, 24\]"):
        cross_validate(trained, {"a": X[:, 0], "b": X[1:, 1]}, Y)
    assert_array_equal(expected.targets, Y)
    assert (cross_validate(trained, X, with_gaps(Y)[0]).rms < 0.5).all()
