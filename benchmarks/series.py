"""One step ahead on series, learning online: SigmaPiRegressor beside three baselines.

    python benchmarks/series.py DATA_FOLDER [TABLE ...]

DATA_FOLDER holds series/gas_furnace.csv and series/cascaded_tanks.csv. The last column of each
further table is one more series. Every model predicts a row from four lags of each column, and then
learns it. The figure is the RMS error over the second half.
The baselines get columns standardised over the whole series; SigmaPiRegressor gets them raw.
"""

import argparse
from pathlib import Path

import numpy as np
from sklearn.neural_network import MLPRegressor

import netgraph as ng
from netgraph_models import SigmaPiRegressor

LAGS = 4


class LinearRLS:
    """Recursive least squares from the textbook, with no forgetting."""

    def __init__(self, inputs):
        self.weights, self.covariance = np.zeros(inputs + 1), 1000 * np.eye(inputs + 1)

    def predict(self, X):
        return X @ self.weights[:-1] + self.weights[-1]

    def partial_fit(self, X, y):
        for z, target in zip(np.column_stack([X, np.ones(len(X))]), y, strict=True):
            spread = self.covariance @ z
            gain = spread / (1 + z @ spread)
            self.weights += gain * (target - self.weights @ z)
            self.covariance -= np.outer(gain, spread)


def generated(rule, length, noise=0.0):
    """Iterate ``rule(past values, shock)``, drop the transient, and add measurement noise."""
    random, values = np.random.default_rng(0), [0.9] * 20
    for _ in range(length + 200):
        values.append(rule(values, random.normal()))
    return [np.array(values[-length:]) + noise * random.normal(size=length)]


def all_series(folder):
    """Return each series as its columns, the target first."""
    furnace = ng.read_table(folder / "series" / "gas_furnace.csv").to_numpy()
    tanks = ng.read_table(folder / "series" / "cascaded_tanks.csv")
    return {
        "Gas furnace": [furnace[:, 1], furnace[:, 0]],
        "Cascaded tanks, estimation record": [tanks["yEst"].to_numpy(), tanks["uEst"].to_numpy()],
        "Cascaded tanks, test record": [tanks["yVal"].to_numpy(), tanks["uVal"].to_numpy()],
        "Linear autoregression": generated(lambda y, e: 1.2 * y[-1] - 0.5 * y[-2] + e, 1000),
        "Logistic map, with noise": generated(lambda y, _: 3.9 * y[-1] * (1 - y[-1]), 1000, 0.01),
        "Mackey–Glass, with noise": generated(
            lambda y, _: 0.9 * y[-1] + 0.2 * y[-18] / (1 + y[-18] ** 10), 2000, 0.002
        ),
    }


def ahead(model, X, y):
    predictions = np.zeros(len(y))
    for t in range(len(y)):
        if t:
            predictions[t] = model.predict(X[t : t + 1])[0]
        model.partial_fit(X[t : t + 1], y[t : t + 1])
    return predictions


def compare(columns):
    """Return the errors of the last value, linear RLS, the perceptron and SigmaPiRegressor."""
    X = np.column_stack([c[LAGS - lag : -lag] for c in columns for lag in range(1, LAGS + 1)])
    y = columns[0][LAGS:]
    standardised = (X - X.mean(axis=0)) / X.std(axis=0), (y - y.mean()) / y.std()
    peers = LinearRLS(X.shape[1]), MLPRegressor(hidden_layer_sizes=(40,), random_state=0)
    predictions = [X[:, 0], *(y.mean() + y.std() * ahead(peer, *standardised) for peer in peers)]
    predictions.append(ahead(SigmaPiRegressor(), X, y))
    return [np.sqrt(np.mean((p - y)[len(y) // 2 :] ** 2)) for p in predictions]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("tables", type=Path, nargs="*")
    arguments = parser.parse_args()
    series = all_series(arguments.folder)
    for path in arguments.tables:
        series[path.stem] = [ng.read_table(path).iloc[:, -1].dropna().to_numpy(float)]
    print("| Series | Last value | Linear RLS | `MLPRegressor` | `SigmaPiRegressor` | Ratio |")
    print("|---|---|---|---|---|---|")
    for name, columns in series.items():
        errors = compare(columns)
        ratio = errors[3] / min(errors[1:3])
        print(f"| {name} | {' | '.join(f'{error:#.3g}' for error in errors)} | {ratio:.3f} |")


if __name__ == "__main__":
    main()
