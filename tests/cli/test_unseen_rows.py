"""The error that `fit` prints holds for new rows."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import curve_fit
from typer.testing import CliRunner

import netgraph as ng
from netgraph.cli import app


@pytest.fixture
def fit(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(columns, *options):
        pd.DataFrame(columns).to_csv("data.csv", index=False)
        arguments = ["fit", "data.csv", "--json", "--force", *options]
        return json.loads(CliRunner().invoke(app, arguments, catch_exceptions=False).stdout)

    return run


@pytest.mark.parametrize("jitter", [0, 0.003])
def test_repeated_readings_do_not_flatter_the_model(fit, jitter):
    random = np.random.default_rng(0)

    def points(count):
        a, b = random.uniform(-2, 2, (2, count))
        return np.c_[a, b, np.sin(2 * a) + b**2 + random.normal(0, 0.2, count)]

    a, b, y = points(30).repeat(4, axis=0).T
    a, b = [a, b] + jitter * np.random.default_rng(1).normal(size=(2, 120))
    printed = fit({"a": a, "b": b, "y": y + random.normal(0, 0.02, 120)})["errors"]["unseen"]
    new = points(500)
    true = np.sqrt(np.mean((ng.load("out/model.json").predict(new[:, :2])[:, 0] - new[:, 2]) ** 2))
    assert 0.5 < printed["rms"][0] / true < 2.5


def test_a_slow_log_is_judged_in_blocks(fit):
    walk = np.random.default_rng(0).normal(size=(200, 2)).cumsum(axis=0)
    table, law = {"u": walk[:, 0], "y": walk.sum(axis=1)}, ("--formula", "a*u", "--start", "a=1")
    result = fit(table, *law)
    assert "blocks" in result["errors"]["unseen"]["label"] and "time order" in str(result["notes"])
    assert "blocks" not in fit(table, *law, "--split", "random")["errors"]["unseen"]["label"]


def test_a_log_of_time_alone_gets_the_error_on_later_rows_too(fit):
    time = np.arange(50.0)
    table, law = {"time": time, "y": np.minimum(time, 39)}, ("--formula", "a + b*time")
    result = fit(table, *law)
    assert f"{np.sqrt(np.mean(np.arange(1, 11) ** 2)):.3g} on the last" in result["notes"][-1]
    assert "blocks" not in result["errors"]["unseen"]["label"]
    assert "on the last" not in str(fit(table, *law, "--split", "random")["notes"])


def test_the_summary_counts_neurons_as_the_table_of_sizes_does(fit):
    a, b = np.random.default_rng(0).uniform(-1, 1, (2, 30))
    sizes = fit({"a": a, "b": b, "y": a * b + a**2}, "--folds", "0")["sizes"]
    (chosen,) = (size["neurons"] for size in sizes if size["chosen"])
    assert f"quadratic, {chosen} neurons" in Path("out/report.html").read_text("utf-8")


def test_a_group_is_no_input_and_is_held_out_whole(fit):
    x, batch = np.random.default_rng(0).uniform(1, 2, 60), np.arange(60) % 3
    result = fit({"x": x, "y": 2 * x + batch, "batch": batch}, "--group", "batch", "--neurons", "0")
    assert result["inputs"] == ["x"] and "3-fold" in result["errors"]["unseen"]["label"]
    assert result["errors"]["unseen"]["rms"][0] > 1.1


def test_the_unseen_error_is_that_of_the_rows_with_a_value(fit):
    x = np.linspace(2, 5, 20)
    pd.DataFrame({"x": [0, 2, 3], "y": [0, 0, 3 * np.log(2) + 1]}).to_csv("test.csv", index=False)
    law = "--formula", "a*log(x - c)", "--start", "a=2", "--start", "c=0.5", "--test", "test.csv"
    result = fit({"x": x, "y": 3 * np.log(x - 1)}, *law)
    assert result["errors"]["unseen"]["rms"] == pytest.approx([0.5**0.5])
    assert "no value for 1 of" in str(result["notes"])


def test_a_bad_uncertainty_is_named_by_its_line(fit):
    with pytest.raises(ValueError, match="line 3 needs an uncertainty above zero"):
        fit({"x": [1, 2, 3], "y": [1, 2, 3], "s": [1, 0, 1]}, "--sigma", "s")


@pytest.mark.parametrize("rows", [5, 20_000])
@pytest.mark.parametrize("gap", ["", "\n", "# note\n"])
def test_rows_are_indexed_by_their_lines(rows, gap, tmp_path):
    (path := tmp_path / "data.csv").write_text("Run 7\na,b\n" + "1.5,2\n" * rows + gap + "3,4\n\n")
    table = ng.read_table(path, line_numbers=True)
    assert (table.index[0], table.index[-1]) == (3, 3 + rows + bool(gap)) and table.attrs["named"]


def test_sigma_and_bounds_give_what_curve_fit_gives(fit):
    random, x = np.random.default_rng(0), np.linspace(0, 4, 30)
    sigma = random.uniform(0.01, 0.3, 30)
    table = {"x": x, "signal": 3 * np.exp(-0.7 * x) + random.normal(0, sigma), "error": sigma}
    values, covariance = curve_fit(
        lambda x, a, k: a * np.exp(-k * x), x, table["signal"], sigma=sigma, absolute_sigma=True
    )
    law = "--formula", "a*exp(-k*x)", "--sigma", "error"
    result = fit(table, *law)
    found = np.array([[*each.values()] for each in result["parameters"].values()])
    assert pytest.approx(np.array([values, np.diag(covariance) ** 0.5]), rel=1e-4) == found.T
    assert result["inputs"] == ["x"] and 0.3 < result["reduced_chi_square"] < 2
    held = fit(table, *law, "--bound", "k=:0.5")["parameters"]["k"]
    assert held == {"value": pytest.approx(0.5), "standard_error": None}


def test_the_error_of_a_tiny_design_holds_for_new_points(fit):
    corners = np.indices((2, 2, 2)).reshape(3, -1).T * 2 - 1
    table = pd.DataFrame(np.vstack([corners, np.zeros((3, 3))]), columns=[*"abc"])
    table["y"] = table.eval("5*a + 3*b + 2.5*a*b") + np.random.default_rng(0).normal(0, 0.4, 11)
    assert 0.2 < fit(table)["errors"]["unseen"]["rms"][0] < 0.9
