"""Fit NIST's certified problems from both starting points, and count the right digits.

    python benchmarks/nist.py DATA_FOLDER

The folder `nist` in it holds files of the NIST Statistical Reference Datasets for nonlinear
regression, as published.
"""

import re
import sys
from pathlib import Path

import numpy as np
from measure import row, table

import netgraph as ng


def digits(values, certified):
    return -np.log10(max(abs(values / certified - 1).max(), 1e-11))


def solve(path):
    """Yield the right digits of the parameters and of their standard errors, from each start."""
    text, data = path.read_text(), ng.read_table(path)
    left, right = re.search(r"Model:.*?(log\[y\]|y) +=(.*?)\+ +e\s", text, re.DOTALL).groups()
    lines = re.findall(r"(b\d+) += +(\S+) +(\S+) +(\S+) +(\S+)", text[text.index("Start 1") :])
    *starts, certified, errors = np.array([line[1:] for line in lines], dtype=float).T
    X, y = data.drop(columns="y"), data["y"] if left == "y" else np.log(data["y"])
    for start in starts:
        parameters = {line[0]: value for line, value in zip(lines, start, strict=True)}
        net = ng.from_formula(right.replace("[", "(").replace("]", ")"), list(X), parameters)
        ng.fit(net, X, y)
        yield digits(net.weights, certified), digits(ng.standard_errors(net, X, y), errors)


if __name__ == "__main__":
    table("Problem", "Digits, start 1", "Digits, start 2", "Digits of the standard errors")
    runs = []
    for path in sorted(Path(sys.argv[1], "nist").glob("*.dat")):
        parameters, errors = zip(*solve(path), strict=True)
        row(path.stem, *(f"{value:.1f}" for value in (*parameters, min(errors))))
        runs += parameters
    print(
        f"\n{sum(run >= 6 for run in runs)} of {len(runs)} runs have every parameter to six digits."
    )
