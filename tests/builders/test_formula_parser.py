import math

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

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
        ("x ^ 2", 3, r"\*\*"),
        ("x + z", 5, "unknown name 'z'"),
        ("x + tan(x)", 5, "unknown function 'tan'"),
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


TOKENS = [*"xa0129+-*/(),. `_e", "**", "tanh(", "sqrt(", "gaussian(", "power(", "pi", "1e308", "é"]


@given(st.lists(st.sampled_from(TOKENS), max_size=12).map("".join) | st.text(max_size=12))
@settings(max_examples=1500)
def test_any_text_builds_or_is_refused(text):
    try:
        net = ng.from_formula(text)
    except ng.FormulaError as error:
        assert str(error)
    else:
        assert net.predict(np.ones((1, len(net.inputs))), check=False).shape == (1, 1)
