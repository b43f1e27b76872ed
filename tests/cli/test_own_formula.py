import numpy as np
import pandas as pd
import pytest
from scipy.optimize import curve_fit

import netgraph as ng
from netgraph.cli.fit.own_formula import formula_trainer

T = np.linspace(0, 900, 30)
SIGMA = np.linspace(0.01, 0.2, 30)
Y = 3 * np.exp(-T / 200) + np.random.default_rng(0).normal(0, SIGMA)


def fitted(text, start=None, columns=("time",), inputs=None, bounds=None, **options):
    table = pd.DataFrame({**dict.fromkeys(columns, T), "volts": Y})
    table.attrs["named"] = True
    trainer = formula_trainer(text, start or {}, None, table, None, inputs, 0, bounds=bounds)
    estimator = trainer.make()
    estimator.fit(table[trainer.columns.inputs], table["volts"], **options)
    return estimator


@pytest.mark.parametrize(
    ("text", "options", "matched"),
    [
        ("a*exp(-time/t)", {"columns": ["site", "time"]}, {}),
        ("a*exp(-x/t)", {}, {"x": "time"}),
        ("a*exp(-x/t)", {"columns": ["site", "time"], "inputs": ["time"]}, {"x": "time"}),
        ("a*exp(-u/t)", {"start": {"a": 1, "t": 100}}, {"u": "time"}),
    ],
)
def test_a_name_that_is_no_column_is_a_parameter(text, options, matched):
    model = fitted(text, **options)
    assert model.network_.weights == pytest.approx([3, 200], rel=0.1)
    assert (model.matched_, model.formula_text_) == (matched, f"volts = {text}")
    assert model.notes_ == ["Taken as parameters: a, t."] * ("start" not in options)
    assert model.reduced_chi_square_ is None and ng.predict_std(model.network_, [1]) > 0


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a*time + b*presure", "Did you mean 'pressure'"),
        ("a*time + b*Pressure", "Did you mean 'pressure'"),
        ("a*time + b*x", "--start x=VALUE"),
        ("a*x + b", r"inputs \(time, pressure\)"),
    ],
)
def test_a_mistyped_column_is_no_parameter(text, message):
    with pytest.raises(ValueError, match=message):
        fitted(text, columns=["time", "pressure"])


def test_weights_give_what_curve_fit_gives():
    def law(x, a, t):
        return a * np.exp(-x / t)

    model = fitted("a*exp(-x/t)", sample_weight=SIGMA**-2)
    values, covariance = curve_fit(law, T, Y, [3, 200], SIGMA, absolute_sigma=True)
    errors = np.sqrt(np.diag(covariance))
    np.testing.assert_allclose([p[1:] for p in model.parameters_], np.c_[values, errors], 1e-5)
    np.testing.assert_allclose(model.correlations_, covariance / np.outer(errors, errors), 1e-5)
    chi_square = (((law(T, *values) - Y) / SIGMA) ** 2).sum()
    assert model.reduced_chi_square_ == pytest.approx(chi_square / 28)


def test_notes_tell_of_a_bound_an_abandoned_start_and_a_degenerate_end():
    held = fitted("a*exp(-x/t)", bounds={"t": (20, 150)})
    assert held.parameters_[1][1] == pytest.approx(150) and np.isnan(held.parameters_[1][2])
    assert "t is held" in held.notes_[-1]
    assert "abandoned" in fitted("a*exp(-k*x)", {"a": 1, "k": 50}).notes_[0]
    assert "do not fix" in fitted("a*b*exp(-x/t)").notes_[-1]


def test_residuals_with_a_pattern_are_pointed_out():
    assert "pattern" in str(fitted("a + b*x", sample_weight=SIGMA**-2).notes_)
    assert "pattern" not in str(fitted("a*exp(-x/t)", sample_weight=SIGMA**-2).notes_)
