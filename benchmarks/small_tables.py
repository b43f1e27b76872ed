"""Compare HRBFRegressor with the best of four peers on the small tables of experiments.

python benchmarks/small_tables.py [--seeds 5] [--first-seed 0]

The error is against the truth at new points, as the median over the seeds. The peers are a line, a
full quadratic, and Gaussian processes with squared-exponential and Matérn kernels.
"""

import argparse
import itertools
import warnings
from collections import Counter

import numpy as np
from accuracy import franke, standardised
from measure import row, table
from scipy.stats import gmean
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, Matern, WhiteKernel
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures

from netgraph_models import HRBFRegressor


def branin(a, b):
    a, b = 7.5 * a + 2.5, 7.5 * b + 7.5
    bowl = (b - 5.1 * a**2 / (4 * np.pi**2) + 5 * a / np.pi - 6) ** 2
    return bowl + 10 * (1 - 1 / (8 * np.pi)) * np.cos(a) + 10


def camel(a, b):
    a = 2 * a
    return (4 - 2.1 * a**2 + a**4 / 3) * a**2 + a * b + (4 * b**2 - 4) * b**2


def wave(a, b):
    return np.sin(4 * a) + 4 * b**2


def friedman(*x):
    a, b, c, d, e = ((value + 1) / 2 for value in x)
    return 10 * np.sin(np.pi * a * b) + 20 * (c - 0.5) ** 2 + 10 * d + 5 * e


def surface(a, b, c):
    return 80 + 4 * a + 2 * b - 3 * c - 3 * a * a - 2 * b * b + 2.5 * a * b + b * c


def scattered(rows, inputs, times=1):
    return lambda random: random.uniform(-1, 1, (rows, inputs)).repeat(times, axis=0)


def grid(levels, inputs, times=1):
    points = [*itertools.product(np.linspace(-1, 1, levels), repeat=inputs)]
    return lambda _: np.array(points * times)


def composite(_):
    star = 1.682 * np.vstack([np.eye(3), -np.eye(3)])
    return np.vstack([grid(2, 3)(_), star, np.zeros((6, 3))])


# Each table's design, truth and noise. New points are drawn from −1..1.
TABLES = {
    "Branin, 40 rows": (scattered(40, 2), branin, 0),
    "Six-hump camel, 60 rows": (scattered(60, 2), camel, 0),
    "Franke, 50 rows": (scattered(50, 2), lambda a, b: franke((a + 1) / 2, (b + 1) / 2), 0),
    "Cone, 40 rows": (scattered(40, 2), np.hypot, 0),
    "sin 2a + b², 40 rows": (scattered(40, 2), wave, 0.2),
    "The same, three times over": (scattered(40, 2, 3), wave, 0.2),
    "2³ factorial, three times": (
        grid(2, 3, 3),
        lambda a, b, c: 50 + 5 * a + 3 * b + 4 * a * b,
        0.5,
    ),
    "2⁴ factorial, once": (grid(2, 4), lambda a, b, c, d: 20 + 3 * a - 2 * c + d + 2 * a * c, 0.5),
    "3² factorial, twice": (grid(3, 2, 2), lambda a, b: surface(a, b, 0), 0.5),
    "Central composite, 20 runs": (composite, surface, 0.5),
    "Calibration, 6 levels, three times": (grid(6, 1, 3), lambda x: 5 * x + 0.4 * x * x, 0.05),
    "Saturation, 15 rows": (grid(15, 1), lambda x: (x + 1) / (x + 1.4), 0.02),
    "Peak, 30 rows": (grid(30, 1), lambda x: 1 / (1 + 25 * x * x), 0.02),
    "Plane, 20 rows": (scattered(20, 3), lambda a, b, c: 2 * a - b + 0.5 * c, 0.3),
    "Two of six inputs, 50 rows": (
        scattered(50, 6),
        lambda a, b, *_: np.exp(a) * np.sin(2 * b),
        0.1,
    ),
    "Friedman, 80 rows": (scattered(80, 5), friedman, 0.5),
}


def peers(inputs):
    shapes = RBF(np.ones(inputs)), Matern(np.ones(inputs), nu=2.5)
    kernels = [ConstantKernel() * shape + WhiteKernel(0.01, (1e-12, 10)) for shape in shapes]
    return [
        LinearRegression(),
        make_pipeline(PolynomialFeatures(2), LinearRegression()),
        *(
            standardised(GaussianProcessRegressor(k, n_restarts_optimizer=1, random_state=0))
            for k in kernels
        ),
    ]


def draw(name, seed):
    """Return the rows, their targets, new points and the truth there."""
    design, truth, noise = TABLES[name]
    random = np.random.default_rng(seed)
    X = design(random)
    new = random.uniform(-1, 1, (1000, X.shape[1]))
    return X, truth(*X.T) + random.normal(0, noise, len(X)), new, truth(*new.T)


def error(model, X, y, new, truth):
    return np.sqrt(np.mean((model.fit(X, y).predict(new) - truth) ** 2))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--first-seed", type=int, default=0)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    table("Table", "Noise", "netgraph", "Best peer", "Ratio", "Usual family")
    ratios = []
    for name, (_, _, noise) in TABLES.items():
        errors, families = [], Counter()
        for seed in range(options.first_seed, options.first_seed + options.seeds):
            data, ours = draw(name, seed), HRBFRegressor()
            errors.append([error(model, *data) for model in (ours, *peers(data[0].shape[1]))])
            families[ours.family_] += 1
        mine, *theirs = np.median(errors, axis=0)
        ratios.append(mine / min(theirs))
        figures = f"{mine:.3g}", f"{min(theirs):.3g}", f"{ratios[-1]:.2f}"
        row(name, f"{noise:g}", *figures, families.most_common(1)[0][0])
    row("Geometric mean", "", "", "", f"{gmean(ratios):.2f}", "")


if __name__ == "__main__":
    main()
