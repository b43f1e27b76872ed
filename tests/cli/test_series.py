import ctypes
import io
import json
import runpy
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import netgraph as ng
from netgraph.cli.fit import trainers
from netgraph_models.dynamics import arx
from netgraph_models.dynamics.feedback import Record

LINE = ["--lags", "2", "--neurons", "0"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def plant(rule, rows=300, noise=0.01, hold=1):
    """Write plant.csv, where y[t] = rule(y[t-1], u[t-1], u[t]) is measured with noise."""
    random = np.random.default_rng(0)
    u, y = random.uniform(-1, 1, rows).repeat(hold)[:rows], np.full(rows, 0.3)
    for t in range(1, rows):
        y[t] = rule(y[t - 1], u[t - 1], u[t])
    table = pd.DataFrame({"u": u, "y": y + random.normal(0, noise, rows)})
    table.to_csv("plant.csv", index=False)
    return table


def fit(run, *options):
    return json.loads(run("fit", "plant.csv", "--json", "--force", *options).out)


def predict(run, table, *options):
    table.to_csv("new.csv", index=False, na_rep="NA")
    result = run("predict", "out/model.json", "new.csv", *options)
    return pd.read_csv(io.StringIO(result.out)), result.err


def test_a_model_that_runs_away_gives_way_to_the_line(run, monkeypatch):
    class Unstable:
        def fit(self, X, y):
            self.network_ = ng.from_formula("1.1*a", ["a", "b"])

    monkeypatch.setattr(
        trainers,
        "model_trainer",
        lambda name, columns, *_: trainers.Trainer(name, Unstable, {}, columns),
    )
    table = plant(lambda y, u, _: 0.9 * y + u)
    results = fit(run, "--lags", "1")
    assert "lost to the linear ARX model in a free run" in results["notes"][0]
    assert results["errors"]["free_run"]["rms"][0] < 0.02
    X, y = np.column_stack([table.y[:-1], table.u[:-1], np.ones(299)]), table.y[1:]
    expected = X @ np.linalg.lstsq(X, y, rcond=None)[0]  # The line of all the rows.
    np.testing.assert_allclose(
        ng.load("out/model.json").predict(X[:, :2])[:, 0], expected, atol=1e-4
    )
    assert predict(run, table, "--interval", "0.9")[0].y_low[1:].notna().all()


def test_lags_that_move_together_do_not_make_the_line_explode():
    def record(u):
        y = lfilter([0, 0.1], [1, -0.9], u) + np.random.default_rng(0).normal(0, 0.01, len(u))
        lags = [column[4 - k : -k] for column in (y, u) for k in range(1, 5)]
        return Record(np.column_stack(lags), y[4:, None], 4)

    wave = np.sin(np.arange(300) / 10)
    line = arx.fit_line(record(wave.round(6)), [*"abcdefgh"], ["y"])
    assert record(np.sign(wave)).error(line) < 0.1  # Plain least squares errs by over 10.


def test_chaos_keeps_its_predictor(run):
    plant(lambda y, *_: 3.9 * y * (1 - y), noise=0.002)
    assert fit(run, "--lags", "1", "--inputs", "none")["errors"]["unseen"]["rms"][0] < 0.02


def test_a_formula_is_kept_and_said_to_lose_to_the_last_value(run):
    plant(lambda y, u, _: 0.95 * y + u)
    results = fit(run, "--lags", "1", "--formula", "a*`u[t-1]`", "--start", "a=1")
    assert "a" in results["parameters"]
    (verdict,) = results["verdicts"]
    assert verdict["beats_baselines"] is False and "worse than repeating" in verdict["text"]


@pytest.mark.parametrize("horizon", ["20", "all"])
def test_a_horizon_runs_free_better_than_the_line_across_a_gap(run, horizon):
    table = plant(lambda y, u, _: 0.9 * y + np.tanh(3 * u), noise=0.1, hold=5)
    table.drop(range(100, 130)).reindex([*range(101), *range(130, 300)]).to_csv(
        "plant.csv", index=False, na_rep="NA"
    )
    line = fit(run, *LINE)
    results = fit(run, "--lags", "2", "--horizon", horizon, "--neurons", "2")
    assert results["inputs"] == line["inputs"]
    assert results["errors"]["free_run"]["rms"][0] < 0.15 < line["errors"]["free_run"]["rms"][0] / 2


def test_a_horizon_model_stays_bounded_far_from_its_data(run):
    # The neurons could hold an unstable line in check here, but only within the fitted range.
    plant(lambda y, u, _: 1.2 * y - 0.2 * y**3 + 0.4 * u, hold=5)
    fit(run, "--lags", "1", "--horizon", "10", "--neurons", "2")
    far = pd.DataFrame({"u": np.full(2000, 5.0), "y": [30.0, *[np.nan] * 1999]})
    assert predict(run, far)[0].y_predicted.abs().max() < 1e4


def test_runs_start_again_after_a_gap():
    y = np.arange(20.0) ** 2
    rows = np.array([2, 3, 4, 5, 9, 10, 11])
    record = Record(np.column_stack([y[rows - 1], y[rows - 2]]), y[rows, None], 2)
    assert rows[record.starts(np.inf)].tolist() == [2, 9]
    assert rows[record.starts(3)].tolist() == [2, 5, 9]
    assert [len(part) for part in arx.split(record)] == [5, 2]
    second_last = ng.from_formula("b", ["a", "b"])
    assert record.run(second_last).ravel().tolist() == [0, 1, 0, 1, 49, 64, 49]


def test_the_present_input_is_suggested_saved_and_followed(run):
    table = plant(lambda y, _, u: 0.7 * y + u)
    assert any("--present" in note for note in fit(run, *LINE)["notes"])
    assert json.loads(Path("out/model.json").read_text())["version"] == 1
    results = fit(run, *LINE, "--present")
    assert results["inputs"][-1] == "u[t]" and results["errors"]["unseen"]["rms"][0] < 0.015
    assert json.loads(Path("out/model.json").read_text())["version"] == 2
    assert (predict(run, table)[0].y_predicted - table.y).std() < 0.015
    for start in (["out/model.json"], ["--lags", "2", "--present"]):
        text = run("stream", *start, "-o", "s.json", "--force", stdin=table.to_csv(index=False)).out
        assert (pd.read_csv(io.StringIO(text)).y_predicted - table.y)[100:].std() < 0.03
    run("lesson", "out/model.json", "--data", "plant.csv")
    plant(lambda y, u, _: 0.7 * y + u)
    assert not any("--present" in note for note in fit(run, *LINE)["notes"])


def test_missing_targets_are_filled_from_predictions(run):
    table = plant(lambda y, u, _: 0.9 * y + u, noise=1e-6)
    fit(run, *LINE, "--horizon", "1")
    simulated, told = predict(run, table.assign(y=table.y[:2]), "--interval", "0.95")
    assert [*simulated.columns] == ["u", "y", "y_predicted", "y_low", "y_high"]
    np.testing.assert_allclose(simulated.y_predicted[2:], table.y[2:], atol=1e-4)
    assert simulated.y_low[2] < simulated.y_predicted[2] < simulated.y_high[2]
    assert simulated.y_low[3:].isna().all() and "no interval" in told
    assert "on request" not in predict(run, table.assign(y=table.y[:3]))[1]

    table.loc[10:19, "y"] = table.loc[14, "u"] = np.nan  # The forecast cannot pass a missing input.
    assert np.flatnonzero(predict(run, table)[0].y_predicted.isna()).tolist() == [
        0,
        1,
        *range(15, 22),
    ]


@pytest.mark.parametrize("options", [[], ["--present"], ["--target", "u,y", "--inputs", "none"]])
@pytest.mark.parametrize("suffix", ["py", "c"])
def test_exported_code_keeps_its_lags(run, suffix, options):
    table = plant(lambda y, u, now: 0.9 * y + u + now, rows=60)
    targets = fit(run, *LINE, *options)["targets"]
    table.loc[[5, 7, 8, *range(50, 60)], "y"] = np.nan
    expected = predict(run, table)[0].filter(like="_predicted")
    run("export", "out/model.json", f"model.{suffix}")
    if suffix == "py":
        step, forget = map(runpy.run_path("model.py").get, ["predict_next", "forget_lags"])
    else:
        if not shutil.which("cc"):
            pytest.skip("no C compiler")
        flags = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", "-shared", "-fPIC"]
        subprocess.run(["cc", *flags, "model.c", "-o", "model.so", "-lm"], check=True)
        library = ctypes.CDLL(str(Path("model.so").resolve()))
        forget = library.forget_lags

        def step(inputs, measured):
            arrays = [(ctypes.c_double * len(v))(*v) for v in (inputs, measured, measured)]
            library.predict_next(*arrays)
            return [*arrays[2]]

    for _ in range(2):
        rows = zip(table.drop(columns=targets).to_numpy(), table[targets].to_numpy(), strict=True)
        np.testing.assert_allclose([step(*row) for row in rows], expected, atol=1e-9)
        forget()


def test_steps_of_an_input_count_in_the_verdict(run, monkeypatch):
    class Screening:
        def fit(self, X, y):
            self.network_ = ng.from_formula("0.85*a + b", ["a", "b"])
            self.outliers_ = np.flatnonzero(abs(self.network_.predict(X.values)[:, 0] - y) > 0.3)

    monkeypatch.setattr(
        trainers,
        "model_trainer",
        lambda name, columns, *_: trainers.Trainer(name, Screening, {}, columns),
    )
    monkeypatch.setattr(arx, "shortfall", lambda *_: None)
    plant(lambda y, _, u: 0.85 * y + u, hold=20)
    results = fit(run, "--lags", "1")
    assert max(results["outlier_lines"]) > 250
    error = results["errors"]["unseen"]["rms"][0]
    assert f"on 60 unseen rows is {error:.3g}" in results["verdicts"][0]["text"]


def test_the_line_does_not_keep_the_losers_sizes(run, monkeypatch):
    plant(lambda y, u, _: 0.9 * y + u)
    monkeypatch.setattr(arx, "shortfall", lambda *_: "in a free run")
    assert fit(run, *LINE)["sizes"] == [] and not Path("out/sizes").exists()


def test_a_simulation_is_told_how_to_start(run):
    table = plant(lambda y, u, _: 0.9 * y + u)
    fit(run, *LINE)
    _, notes = predict(run, table.assign(y=table.y[:2]))
    assert "first 2 row(s)" in notes and "lack an input" not in notes
    for unseeded in (table[["u"]], table.assign(y=table.y[:1])):
        unseeded.to_csv("new.csv", index=False, na_rep="NA")
        assert "needs starting values" in run("predict", "out/model.json", "new.csv").err


def test_a_plant_keeps_its_steps_and_its_curvature(run):
    plant(lambda y, _, u: 0.85 * y + 0.5 * np.tanh(1.5 * u + 0.5), noise=0.03, hold=10)
    results = fit(run, "--lags", "2")
    assert results["outlier_lines"] == [] and results["family"] != "line"
