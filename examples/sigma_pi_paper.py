"""The experiment of Bodyanskiy and Kulishova: a Σ-Π network learns the map z′ = z² + θ online.

    python examples/sigma_pi_paper.py [FOLDER]

Prints the table of errors, and draws the figure into FOLDER. The paper gives neither θ nor the
starting point. Ours is an orbit that stays bounded and does not settle.
"""

import argparse
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import netgraph as ng
from netgraph_models import build_perceptron, build_sigma_pi

THETA = -0.39054 - 0.58679j
POINTS, EPOCHS, RATE = 100, 40, 0.01
PAPER = {"Paper: perceptron 7-7": (0.1030, 0.1110), "Paper: Σ-Π": (0.0210, 0.0115)}
MODELS = {
    "Perceptron 7-7, sgd": (lambda seed: build_perceptron([2, 7, 7, 2], seed), "sgd"),
    "Σ-Π, widrow-hoff": (lambda seed: build_sigma_pi(2, 20, 2, seed=seed), "widrow-hoff"),
    "Σ-Π, rls": (lambda seed: build_sigma_pi(2, 20, 2, seed=seed), "rls"),
}


def orbit(theta=THETA):
    """Return the points, and the point after each: 100 to learn from, and the next 100."""
    z = [0j]
    for _ in range(2 * POINTS):
        z.append(z[-1] ** 2 + theta)
    points = np.column_stack([np.real(z), np.imag(z)])
    return points[:-1], points[1:]


def rms(errors):
    return np.sqrt(np.mean(errors**2, axis=-2))


def train(name, seed, X, Y):
    """Return the network's predictions for all the points after each epoch."""
    build, rule = MODELS[name]
    learner, predictions = ng.OnlineLearner(build(seed), rule, RATE), []
    for _ in range(EPOCHS):
        learner.learn_many(X[:POINTS], Y[:POINTS])
        predictions.append(learner.network.predict(X))
    return np.array(predictions)


def linear_fit(X, Y):
    features = np.column_stack([np.ones(len(X)), X])
    return features @ np.linalg.lstsq(features[:POINTS], Y[:POINTS], rcond=None)[0]


def table(runs, X, Y):
    lines = ["| RMS error | x | y | x, next 100 | y, next 100 |", "|---|---|---|---|---|"]
    lines += [f"| {name} | {x:.4f} | {y:.4f} | | |" for name, (x, y) in PAPER.items()]
    finals = {name: run[:, -1] for name, run in runs.items()}
    for name, predictions in {"Best linear fit": linear_fit(X, Y)[None], **finals}.items():
        halves = np.split(predictions - Y, [POINTS], axis=1)
        medians = np.concatenate([np.median(rms(half), axis=0) for half in halves])
        lines.append(f"| {name} | {' | '.join(f'{median:.6f}' for median in medians)} |")
    return "\n".join(lines)


def figure(runs, Y):
    drawing = Figure(figsize=(10, 4.5), layout="constrained")
    axes = drawing.subplot_mosaic("xxe;yye")
    for column, name in enumerate("xy"):
        axes[name].plot(Y[:POINTS, column], color="0.6", linewidth=1, label="series")
        predicted = runs["Σ-Π, widrow-hoff"][0, -1, :POINTS, column]
        axes[name].plot(predicted, ".", color="C1", label="predicted by Σ-Π, widrow-hoff")
        axes[name].set_ylabel(name)
    axes["x"].legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2, frameon=False)
    axes["y"].set_xlabel("point")
    for name, run in runs.items():
        errors = rms((run - Y)[:, :, :POINTS]).mean(axis=-1)
        axes["e"].semilogy(range(1, EPOCHS + 1), np.median(errors, axis=0), label=name)
    axes["e"].set(xlabel="epoch", ylabel="RMS error, median over the seeds")
    axes["e"].legend(frameon=False)
    return drawing


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", nargs="?", default=Path(), type=Path)
    parser.add_argument("--seeds", type=int, default=15)
    arguments = parser.parse_args()
    X, Y = orbit()
    runs = {
        name: np.array([train(name, seed, X, Y) for seed in range(arguments.seeds)])
        for name in MODELS
    }
    print(table(runs, X, Y))
    arguments.folder.mkdir(parents=True, exist_ok=True)
    figure(runs, Y).savefig(arguments.folder / "sigma_pi_paper.png", dpi=90)


if __name__ == "__main__":
    main()
