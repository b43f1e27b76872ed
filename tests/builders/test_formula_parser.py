import math

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from support import BUILT_IN_CONVERTERS

import netgraph as ng


@pytest.mark.parametrize(
    "text",
    [
        "a*(1-exp(-b*x))",
        "a / b / x - -x + (+a)",
        "-x**2 * a**-b",
        "a*(b+x)**(-1/b)",
        "(x - 5)**3 * a + (b - 9)**(-2)",
        "2**x + x**a + sqrt(b*x) / 2e1 + cos(2*pi*x/12)",
        "  a*b\n + log(x) * arctan(3)",
        "a + b + 2*3 - x*x*x",
        "(1 - a*a) * x * b**b * (b*b)",
    ],
)
def test_a_formula_means_what_python_means(text):
    net = ng.from_formula(text, ["x"], {"b": 0.7, "a": 1.3})
    names = {**vars(np), "x": 1.9, "a": 1.3, "b": 0.7}
    assert net.forward([1.9]) == pytest.approx([eval(f"({text})", names)], rel=1e-14)
    assert net.weight_names == ["b", "a"]
    assert ng.check_gradients(net, [[1.9]]) is None


def test_any_name_can_be_an_input():
    net = ng.from_formula("lambda + `flow rate` * exp(exp) - µ_é + y")
    assert [x.name for x in net.inputs] == ["lambda", "flow rate", "exp", "µ_é", "y"]
    assert net.forward([1, 2, 0, 4, 8]) == [7]


def test_a_converter_keeps_its_defaults_unless_given_others():
    assert ng.from_formula("gaussian(x)").weight_names == []
    net = ng.from_formula("gaussian(x, c, 2)", parameters={"c": 1})
    assert net.weight_names == ["c"] and net.forward([3]) == pytest.approx(math.exp(-1))


def test_a_root_of_a_zero_dose_has_a_gradient():
    net = ng.from_formula("(x/b)**p", parameters={"b": 2, "p": 0.5})
    assert net.jacobian([[0]]).tolist() == [[[0, 0]]]


@pytest.mark.parametrize(
    ("text", "position", "message"),
    [
        ("x^2^3 + z", 9, "unknown name 'z'"),
        ("x + max(x)", 5, "wrong number"),
        ("x < 1 < 2", 1, "numbers, names"),
        ("x + 1\ny = x", 1, "needs a name"),
        ("y = x\ny = 2", 11, "taken"),
        ("x + z", 5, "unknown name 'z'"),
        ("x + gamma(x)", 5, "unknown function 'gamma'"),
        ("x + (x", 5, "never closed"),
        ("x.real", 1, "numbers, names"),
        ("x // 2", 1, "numbers, names"),
        ("x # note", 3, "not allowed"),
        ("x + 1/0", 5, "no finite value"),
        ("x + 1e999", 5, "no finite value"),
        ("x + 2j", 5, "numbers, names"),
        ("tanh(x, x)", 1, "only numbers"),
        ("tanh(x, 1)", 1, "wrong number"),
        ("__import__('os')", 12, "not allowed"),
    ],
)
def test_refusals_give_the_position(text, position, message):
    with pytest.raises(ng.FormulaError, match=message) as caught:
        ng.from_formula(text, ["x"])
    assert caught.value.position == position


@pytest.mark.parametrize(
    "text",
    [
        "x" + "+x" * 30_000,
        "x" + "+x" * 20_000,
        "x" + "+x" * 1_000,
        "-" * 150 + "x",
        "-" * 40_000 + "x",
        "(" * 500 + "x" + ")" * 500,
        "9**9**9**9",
        "9" * 5000,
    ],
    ids=len,
)
def test_limits(text):
    with pytest.raises(ng.FormulaError):
        ng.from_formula(text)


def test_a_long_sum_is_within_the_limits():
    assert ng.from_formula("x" + "+x" * 999).forward([1]) == [1000]


def test_an_unused_parameter_is_refused():
    with pytest.raises(ng.FormulaError, match="'c'"):
        ng.from_formula("a*x", parameters={"a": 1, "c": 2})


TOKENS = [
    *"xa0129+-*/(),. `_e^=<\n#",
    "inf",
    "max(",
    "**",
    "tanh(",
    "sqrt(",
    "gaussian(",
    "power(",
    "pi",
    "1e308",
    "é",
]


@given(st.lists(st.sampled_from(TOKENS), max_size=12).map("".join) | st.text(max_size=12))
@settings(max_examples=1500)
def test_any_text_builds_or_is_refused(text):
    try:
        net = ng.from_formula(text)
    except ng.FormulaError as error:
        assert str(error)
    else:
        assert net.predict(np.ones((1, len(net.inputs))), check=False).shape == (1, 1)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("-x^2 + 2*x^3^1", 0),
        ("erf(x) + cosh(x) + tan(x)", math.erf(0.5) + math.cosh(0.5) + math.tan(0.5)),
        ("ln(x) + log10(20*x) + log1p(x)", math.log(0.75) + 1),
        ("max(x, -1, 0.7) + min(x, 2) + abs(-x)", 1.7),
        ("where(x <= 0.5, atan(2*x), 9) + (x != 0)", math.pi / 4 + 1),
    ],
)
def test_the_usual_spellings(text, value):
    assert ng.from_formula(text).forward([0.5]) == pytest.approx(value)


@pytest.mark.parametrize("name", BUILT_IN_CONVERTERS)
def test_what_the_text_export_writes_is_read_back(name, tmp_path):
    net = ng.Network()
    x = [net.input("flow rate"), net.input("x")]
    hidden = net.layer(x, 2, BUILT_IN_CONVERTERS[name])
    net.output("y", net.neuron(hidden))
    net.output("z", np.where(x[0] > x[1], hidden[0], np.hypot(*x)))
    text = ng.export(net, tmp_path / "model.txt").read_text("utf-8")
    X = np.random.default_rng(0).uniform(-0.5, 0.5, (20, 2))
    found = ng.from_formula(text, ["flow_rate", "x"]).predict(X, ["y", "z"], check=False)
    np.testing.assert_allclose(found, net.predict(X, check=False), rtol=1e-12, atol=1e-14)
