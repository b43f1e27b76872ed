"""What `fit` and `predict` say of rows whose noise differs, and of rows that are plain wrong."""

import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import curve_fit

import netgraph as ng
from netgraph.learning.formula.misfits import misfits

ARRHENIUS = "--formula", "A*exp(-E/(8.314*T))"


@pytest.fixture
def fit(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def fit(table, *options):
        pd.DataFrame(table).to_csv("data.csv", index=False)
        result = run("fit", "data.csv", "--force", *options)
        return result.out + result.err

    return fit


def intervals(run, table, target):
    table.to_csv("new.csv", index=False)
    text = run("predict", "out/model.json", "new.csv", "--interval", "0.95").out
    low, high = pd.read_csv(io.StringIO(text))[[f"{target}_low", f"{target}_high"]].to_numpy().T
    return table[target].between(low, high), high - low


def gauge(rows, claimed=1.0):
    random = np.random.default_rng(rows)
    x = random.uniform(0, 10, rows)
    noise = 0.02 + 0.05 * x
    return pd.DataFrame({"x": x, "y": 1 + 2 * x + random.normal(0, noise), "u": claimed * noise})


def rates(rows):
    random = np.random.default_rng(rows)
    T = random.uniform(280, 420, rows)
    return pd.DataFrame({"T": T, "k": 1e10 * np.exp(random.normal(-8e4 / 8.314 / T, 0.05))})


def saturation():
    x = np.linspace(1, 20, 25)
    return x, 12 * x / (4 + x) + np.random.default_rng(0).normal(0, 0.08, 25)


@pytest.mark.parametrize(
    ("model", "claimed", "words"),
    [
        (("--formula", "a + b*x"), 1, "agrees with the uncertainties"),
        (("--formula", "a + b*x"), 0.1, "standard errors too small"),
        (("--formula", "a + b*x"), 10, "standard errors too large"),
        (("--neurons", "0"), 0.1, "Weighted RMS, estimate"),
    ],
)
def test_intervals_hold_new_rows_at_every_level_of_noise(fit, run, model, claimed, words):
    assert words in fit(gauge(200, claimed), "--sigma", "u", *model)
    new = gauge(3000, claimed)
    for table in (new, new[["x", "y"]]):
        held, widths = intervals(run, table, "y")
        assert held[new.x > 8].mean() > 0.9 and held[new.x < 2].mean() > 0.9 and held.mean() < 0.99
        assert widths[new.x > 9].mean() > 4 * widths[new.x < 1].mean()
    assert (intervals(run, new.assign(u=10 * new.u), "y")[1] > 3 * widths).mean() > 0.9
    new.assign(u=-1).to_csv("new.csv", index=False)
    assert "above zero" in run("predict", "out/model.json", "new.csv", "--interval", "0.9").err


def test_relative_noise_is_noticed_and_can_be_fitted(fit, run):
    table = rates(100)
    assert "give --relative" in fit(table, *ARRHENIUS)
    result, _ = json.JSONDecoder().raw_decode(fit(table, *ARRHENIUS, "--relative", "--json"))
    values, covariance = curve_fit(
        lambda T, A, E: A * np.exp(-E / (8.314 * T)), table["T"], table.k, [1e10, 8e4], table.k
    )
    found = [[*each.values()] for each in result["parameters"].values()]
    np.testing.assert_allclose(found, np.c_[values, np.diag(covariance) ** 0.5], 1e-3)
    assert 0.9 < intervals(run, rates(2000), "k")[0].mean() < 0.99
    assert "in % of predicted" in Path("out/report.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        (("--formula", "log(k) = a - b/T"), "with --relative"),
        (("--formula", "2*k = a - b/T"), "only a name can stand before ="),
        ((*ARRHENIUS, "--sigma", "k"), "give --relative"),
        (("--formula", "k*exp(-E/T)"), "another name, such as k0"),
        (("--formula", "k*exp(-E/T)", "--target", "k"), "another name, such as k0"),
        (("--relative",), "is for a --formula"),
        (("--formula", "A*e^(-E/T)"), "write exp(x)"),
    ],
)
def test_a_natural_mistake_gets_its_remedy(fit, options, advice):
    assert advice in fit(rates(20), *options)


def test_a_formula_names_a_typo_and_still_fits_it(fit):
    x, y = saturation()
    y[11] *= 10
    text = fit({"x": x, "y": y}, "--formula", "V*x/(K + x)")
    assert "Outlier: line 13, far" in text and "25 fitted\n" in text and "--relative" not in text
    values, _ = curve_fit(lambda x, V, K: V * x / (K + x), x, y)
    assert ng.load("out/model.json").weights == pytest.approx(values, rel=1e-2)


@pytest.mark.parametrize(("column", "rows"), [(1, []), (1, [0]), (1, [3, 24]), (0, [7])])
def test_only_the_mistyped_rows_are_misfits(column, rows):
    table, net = np.array(saturation()), ng.from_formula("V*x/(K+x)", parameters={"V": 9, "K": 3})
    table[column, rows] *= 10
    ng.fit(net, *table)
    assert misfits(net, table[0][:, None], table[1], np.ones(25)) == (rows, False)


def test_the_tables_of_a_summary_agree_with_its_verdict(fit):
    x = np.linspace(0, 10, 30)
    y = 1 + 2 * x + np.random.default_rng(0).normal(0, 0.1, 30) + 100 * (np.arange(30) == 11)
    text = fit({"x": x, "y": y, "u": 0.1 + x / 100}, "--neurons", "0", "--sigma", "u")
    rms = np.sqrt(np.mean(np.delete(ng.load("out/model.json").predict(x)[:, 0] - y, 11) ** 2))
    words = " ".join(text.split())
    assert "29 fitted; 1 outlier left out" in text and "line 13, left out" in text
    assert f"fitted rows 29 {rms:.6g}" in words and f"(chosen) 2 {rms:.4g}" in words
    assert "on 29 unseen rows" in text and "validation) 29" in words and "2 weights" in text
