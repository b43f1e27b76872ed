"""Each program of the zoo gets the result that the manual states."""

import runpy
from pathlib import Path

import numpy as np
import pytest

import netgraph as ng

ROOT = Path(__file__).parents[2]


def found_the_law(names):
    X = np.random.default_rng(1).uniform(-2, 2, (100, 2))
    error = names["net"].predict(X)[:, 0] - np.sin(2 * X[:, 0]) * X[:, 1]
    return abs(error).max() < 0.02 and len(names["net"].weights) <= 4


PROMISES = {
    "attention": lambda names: names["share"] > 0.99,
    "autoencoder": lambda names: names["accuracy"] > 0.9 and Path("autoencoder_codes.png").exists(),
    "convolution": lambda names: names["accuracy"] >= 0.97,
    "evolution": found_the_law,
    "kolmogorov_arnold": lambda names: names["error"] < 1e-4,
    "lstm": lambda names: names["error"] < 0.01,
    "mixture_of_experts": lambda names: np.allclose(names["slopes"], [-1, 2, 0.5], atol=0.05),
    "neuro_fuzzy": lambda names: names["error"] < 0.002,
    "poisson": lambda names: names["error"] < 1e-6,
    "unknown_coefficient": lambda names: abs(names["c"].value - 0.8) < 0.04,
}


@pytest.mark.parametrize("script", sorted(ROOT.glob("examples/zoo/*.py")), ids=lambda p: p.stem)
def test_the_zoo(script, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = runpy.run_path(str(script))
    assert PROMISES[script.stem](names)
    assert (ROOT / "diagrams" / "zoo" / f"{script.stem}.svg").exists()
    ng.save(names["net"], "net.json")
    assert ng.load("net.json").weights.tolist() == names["net"].weights.tolist()
