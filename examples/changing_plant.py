"""A nonlinear plant changes halfway, and the online Σ-Π regressor finds its feet again.

    python examples/changing_plant.py [FOLDER]

Prints the one-step error before and after the change, and draws it into FOLDER.
"""

import argparse
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from netgraph_models import SigmaPiRegressor

STEPS, CHANGE, NOISE = 3000, 1500, 0.02
MODELS = {"default": None, "forgetting=1": 1.0}


def plant(seed=0):
    """Return rows of (last output, last input), and the output that followed each."""
    random = np.random.default_rng(seed)
    u, y = random.uniform(-1, 1, STEPS), np.zeros(STEPS + 1)
    for t in range(STEPS):
        if t < CHANGE:
            y[t + 1] = y[t] / (1 + y[t] ** 2) + u[t] ** 3
        else:
            y[t + 1] = 0.8 * np.sin(2 * u[t]) - 0.5 * y[t] * u[t]
        y[t + 1] += NOISE * random.normal()
    return np.column_stack([y[:-1], u]), y[1:]


def errors_ahead(model, X, y):
    """Predict each row, and only then learn from it."""
    predictions = np.zeros(len(y))
    for t in range(len(y)):
        if t:
            predictions[t] = model.predict(X[t : t + 1])[0]
        model.partial_fit(X[t : t + 1], y[t : t + 1])
    return predictions - y


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", nargs="?", default=Path(), type=Path)
    folder = parser.parse_args().folder
    X, y = plant()
    spans = [(CHANGE + a, CHANGE + b) for a, b in ((-500, 0), (0, 100), (200, 300), (1000, 1500))]
    print("| RMS error in steps |", " | ".join(f"{a}–{b}" for a, b in spans), "|")
    print("|---" * (len(spans) + 1) + "|")
    drawing = Figure(figsize=(8, 3.2), layout="constrained")
    axes = drawing.subplots()
    for name, forgetting in MODELS.items():
        squares = errors_ahead(SigmaPiRegressor(forgetting=forgetting), X, y) ** 2
        print(f"| {name} |", " | ".join(f"{squares[a:b].mean() ** 0.5:.3f}" for a, b in spans), "|")
        axes.semilogy(range(50, STEPS + 1, 50), squares.reshape(-1, 50).mean(1) ** 0.5, label=name)
    axes.axhline(NOISE, color="0.6", linestyle=":", label="noise")
    axes.axvline(CHANGE, color="0.6", linestyle="--", label="the plant changes")
    axes.set(xlabel="step", ylabel="RMS error of the last 50 steps")
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=4, frameon=False)
    folder.mkdir(parents=True, exist_ok=True)
    drawing.savefig(folder / "changing_plant.png", dpi=90)


if __name__ == "__main__":
    main()
