"""Compare HRBFRegressor's error on unseen rows with its peers', on real tables and on functions.

python benchmarks/accuracy.py DATA_FOLDER [--only airfoil franke ...] [--skip gaussian-process ...]

DATA_FOLDER holds five tables of the UCI repository under tables/, with the names below.
"""

import argparse
import time
import warnings
from pathlib import Path

import numpy as np
from measure import describe_machine, duration, row, table
from scipy.interpolate import RBFInterpolator
from scipy.stats import gmean
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import netgraph as ng
from netgraph_models import HRBFRegressor

# Each table's file, and its number of inputs. The next column is the target.
TABLES = {
    "airfoil": ("airfoil_self_noise.dat", 5),
    "concrete": ("concrete.csv", 8),
    "energy": ("energy_efficiency.csv", 8),
    "wine": ("winequality-red.csv", 11),
    "power": ("power_plant.csv", 4),
}
MANY_ROWS = 5000  # Past this, one fold is enough, and the kernel methods are too slow.
KERNEL_METHODS = ("rbf", "gaussian-process")
SMOOTH_PEERS = ("linear", "mlp", "tanh-lbfgs", *KERNEL_METHODS)


def franke(x, y):
    x, y = 9 * x, 9 * y
    return (
        0.75 * np.exp(-((x - 2) ** 2 + (y - 2) ** 2) / 4)
        + 0.75 * np.exp(-((x + 1) ** 2) / 49 - (y + 1) / 10)
        + 0.5 * np.exp(-((x - 7) ** 2 + (y - 3) ** 2) / 4)
        - 0.2 * np.exp(-((x - 4) ** 2) - (y - 7) ** 2)
    )


def ishigami(*x):
    a, b, c = (np.pi * (2 * value - 1) for value in x)
    return np.sin(a) + 7 * np.sin(b) ** 2 + 0.1 * c**4 * np.sin(a)


def nested(a, b, c, d):
    return np.exp((np.sin(np.pi * (a * a + b * b)) + np.sin(np.pi * (c * c + d * d))) / 2)


# Each function's number of variables, all on 0..1.
FUNCTIONS = {
    "wave": (1, lambda x: np.exp(x) * np.sin(12 * x)),
    "franke": (2, franke),
    "ripple": (2, lambda x, y: np.cos(10 * np.hypot(x - 0.5, y - 0.4))),
    "ishigami": (3, ishigami),
    "product": (4, lambda a, b, c, d: np.sin(3 * a * b) * np.cos(2 * c + a * d)),
    "nested": (4, nested),
}


class Interpolator(RegressorMixin, BaseEstimator):
    def __init__(self, kernel="thin_plate_spline", smoothing=0.0):
        self.kernel, self.smoothing = kernel, smoothing

    def fit(self, X, y):
        self.function_ = RBFInterpolator(X, y, kernel=self.kernel, smoothing=self.smoothing)
        return self

    def predict(self, X):
        return self.function_(X)


def standardised(model):
    pipeline = make_pipeline(StandardScaler(), model)
    return TransformedTargetRegressor(pipeline, transformer=StandardScaler())


def contenders(inputs):
    kernel = ConstantKernel() * Matern(np.ones(inputs), nu=2.5) + WhiteKernel(0.1)
    tanh = MLPRegressor(
        hidden_layer_sizes=(50,),
        activation="tanh",
        solver="lbfgs",
        alpha=0.1,
        max_iter=2000,
        random_state=0,
    )
    grid = {"kernel": ["linear", "thin_plate_spline", "cubic"], "smoothing": np.logspace(-4, 2, 7)}
    tuned = GridSearchCV(Interpolator(), grid, cv=KFold(5, shuffle=True, random_state=0))
    return {
        "netgraph": HRBFRegressor(),
        "cascade": HRBFRegressor(strategy="cascade"),
        "linear": LinearRegression(),
        "mlp": standardised(MLPRegressor(random_state=0)),
        "tanh-lbfgs": standardised(tanh),
        "rbf": standardised(tuned),
        "gaussian-process": standardised(GaussianProcessRegressor(kernel)),
        "boosted-trees": HistGradientBoostingRegressor(max_iter=500, random_state=0),
    }


def trial(model, X, y, new_X, new_y):
    """Return the mean squared error on the new rows, the time of the fit, and our weights."""
    start = time.perf_counter()
    model.fit(X, y)
    taken = time.perf_counter() - start
    weights = len(model.network_.weights) if hasattr(model, "network_") else 0
    return np.mean((model.predict(new_X) - new_y) ** 2), taken, weights


def folds(rows):
    fold = np.random.default_rng(0).permutation(rows) % 5
    return [fold == number for number in range(1 if rows > MANY_ROWS else 5)]


def cross_validate(model, X, y):
    """Return the RMS error, the mean time of a fit, and the most weights."""
    held = folds(len(X))
    squares, times, weights = np.transpose([trial(model, X[~h], y[~h], X[h], y[h]) for h in held])
    return np.sqrt(squares.mean()), times.mean(), int(weights.max())


def real_tables(folder, names, skipped):
    methods = [method for method in contenders(1) if method not in skipped]
    table("RMS on unseen rows", *methods, "Ours over the best smooth peer", "Our weights")
    ratios, times = [], {}
    for name in names:
        file, inputs = TABLES[name]
        data = ng.read_table(folder / "tables" / file).to_numpy(float)
        results = {
            method: cross_validate(model, data[:, :inputs], data[:, inputs])
            for method, model in contenders(inputs).items()
            if method in methods and not (method in KERNEL_METHODS and len(data) > MANY_ROWS)
        }
        error, _, weights = results["netgraph"]
        ratios.append(error / min(results[peer][0] for peer in SMOOTH_PEERS if peer in results))
        times[name] = {method: result[1] for method, result in results.items()}
        errors = [f"{results[method][0]:.4g}" if method in results else "" for method in methods]
        row(name, *errors, f"{ratios[-1]:.3f}", str(weights))
    row("Geometric mean", *[""] * len(methods), f"{gmean(ratios):.3f}", "")

    table("Time of one fit", *methods, "Ours over the Gaussian process")
    for name, taken in times.items():
        peer = taken.get("gaussian-process")
        cells = [duration(taken[method]) if method in taken else "" for method in methods]
        row(name, *cells, f"{taken['netgraph'] / peer:.2f}" if peer else "")


def intervals(folder, names, skipped):
    """Measure 90% intervals. The peer's are stretched until they hold as many rows as ours."""
    table("90% intervals", "Rows inside", "Mean width", "Gaussian process's", "Ours over theirs")
    for name in names:
        file, inputs = TABLES[name]
        data = ng.read_table(folder / "tables" / file).to_numpy(float)
        X, y = data[:, :inputs], data[:, inputs]
        has_peer = "gaussian-process" not in skipped and len(X) <= MANY_ROWS
        ours, theirs = [], []
        for held in folds(len(X)):
            net = HRBFRegressor().fit(X[~held], y[~held]).network_
            low, high = (end[:, 0] for end in ng.interval(net, X[held], 0.9))
            ours.append([(low <= y[held]) & (y[held] <= high), high - low])
            if has_peer:
                peer = contenders(inputs)["gaussian-process"].fit(X[~held], y[~held])
                std = peer.regressor_.predict(X[held], return_std=True)[1]
                theirs.append([abs(peer.predict(X[held]) - y[held]), std])
        inside, width = np.hstack(ours).mean(axis=1)
        cells = ["", ""]
        if has_peer:
            errors, std = np.hstack(theirs)
            peer_width = 2 * np.quantile(errors / std, inside) * std.mean()
            cells = [f"{peer_width:.4g}", f"{width / peer_width:.2f}"]
        row(name, f"{inside:.1%}", f"{width:.4g}", *cells)


def functions(names):
    header = "netgraph", "Best `RBFInterpolator`", "Ours over theirs", "Our weights", "Our time"
    table("RMS on new points", "Variables", *header)
    for name in names:
        variables, function = FUNCTIONS[name]
        X, new_X = np.split(np.random.default_rng(0).random((2500, variables)), [500])
        data = X, function(*X.T), new_X, function(*new_X.T)
        square, taken, weights = trial(HRBFRegressor(), *data)
        kernels = "thin_plate_spline", "cubic", "quintic"
        theirs, kernel = min((trial(Interpolator(k), *data)[0] ** 0.5, k) for k in kernels)
        errors = f"{square**0.5:.2g}", f"{theirs:.2g} ({kernel})", f"{square**0.5 / theirs:.2g}"
        row(name, str(variables), *errors, str(weights), duration(taken))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    everything = [*TABLES, *FUNCTIONS]
    optional = [method for method in contenders(1) if method not in ("netgraph", "linear")]
    parser.add_argument("--only", nargs="+", choices=everything, default=everything)
    parser.add_argument("--skip", nargs="+", choices=optional, default=[])
    options = parser.parse_args()
    warnings.simplefilter("ignore", ConvergenceWarning)
    describe_machine("numpy", "scipy", "scikit-learn", "numba")
    HRBFRegressor(max_neurons=1).fit([[0], [1], [2], [3]], [0, 1, 4, 9])  # Loads the kernels.
    if names := [name for name in options.only if name in TABLES]:
        real_tables(options.folder, names, options.skip)
        intervals(options.folder, names, options.skip)
    if names := [name for name in options.only if name in FUNCTIONS]:
        functions(names)


if __name__ == "__main__":
    main()
