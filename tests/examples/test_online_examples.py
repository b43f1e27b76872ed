"""The examples of online and recurrent learning keep their promises."""

import importlib
from pathlib import Path

import numpy as np
import pytest


@pytest.fixture
def example(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "examples")
    return importlib.import_module


@pytest.mark.parametrize(
    ("name", "limits"), [("Σ-Π, widrow-hoff", [0.021, 0.021]), ("Σ-Π, rls", [0.00021, 0.000115])]
)
def test_the_papers_experiment(example, name, limits):
    paper = example("sigma_pi_paper")
    X, Y = paper.orbit()
    errors = [paper.rms((paper.train(name, seed, X, Y)[-1] - Y)[:100]) for seed in range(15)]
    assert (np.median(errors, axis=0) < limits).all()


@pytest.mark.parametrize("theta", [-1.9, -1.3 + 0.04j, -0.12 + 0.75j, 0.28 + 0.53j, -0.75 + 0.01j])
def test_rls_on_other_orbits(example, theta):
    paper = example("sigma_pi_paper")
    X, Y = paper.orbit(theta)
    assert paper.rms((paper.train("Σ-Π, rls", 0, X, Y)[-1] - Y)[:100]).max() < 0.001


def test_the_papers_script_runs(example, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("sys.argv", ["sigma_pi_paper.py", str(tmp_path), "--seeds", "1"])
    example("sigma_pi_paper").main()
    assert "| Best linear fit | 0.079" in capsys.readouterr().out
    assert (tmp_path / "sigma_pi_paper.png").stat().st_size


def test_recovery_after_the_plant_changes(example):
    script = example("changing_plant")
    errors = script.errors_ahead(script.SigmaPiRegressor(), *script.plant(seed=1))
    before, during, after = (
        errors[a:b].std() for a, b in ((1000, 1500), (1500, 1520), (1900, 2400))
    )
    assert max(before, after) < 2 * script.NOISE < during / 3


def test_the_tanks_network_recovers_a_simulated_plant(example):
    tanks = example("cascaded_tanks")
    pump = np.repeat(np.random.default_rng(0).uniform(1, 5, 20), 30)
    level = tanks.build(False, 0, seed=5).predict(pump)[:, 0]
    starts = [tanks.build(False, 0, seed) for seed in range(3)]
    net = tanks.best_fit(starts, pump[:400], level[:400], jobs=None)
    assert tanks.rms(net, pump, level, start=400) < 0.01 * level.std()
