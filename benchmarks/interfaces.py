"""Time what users meet around the kernels: starting up, files, one row, and large sizes.

python benchmarks/interfaces.py [start | tables | estimators | growth | memory ...]
"""

import os
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from measure import describe_machine, duration, peak_megabytes, row, seconds, table
from sklearn.neural_network import MLPRegressor

import netgraph as ng
import netgraph_models as models

MLP_SCRIPT = """
import pandas, sklearn.neural_network as nn
table = pandas.read_csv("small.csv")
nn.MLPRegressor(random_state=0).fit(table.iloc[:, :-1], table.iloc[:, -1])
"""
EVERY_KERNEL = """
import netgraph as ng, netgraph.kernels.sequences.abreast, netgraph.learning.epochs
ng.OnlineLearner(ng.from_formula("w*x", parameters={"w": 1})).learn_one([1], [1])
"""


def sample(rows, inputs=3):
    random = np.random.default_rng(0)
    X = random.uniform(-2, 2, (rows, inputs))
    return X, np.sin(X[:, 0]) * X[:, 1] + X[:, 2] + random.normal(0, 0.1, rows)


def python(*arguments, **options):
    command = [sys.executable, *arguments]
    return lambda: subprocess.run(command, check=True, capture_output=True, **options)


def compare(title, ours, peer_name, peer, budget=1):
    turns = [(seconds(ours, budget / 3), seconds(peer, budget / 3)) for _ in range(3)]
    mine, theirs = np.median(turns, axis=0)  # By turns, since the machine's speed drifts.
    row(title, duration(mine), f"{peer_name}: {duration(theirs)}", f"{mine / theirs:.2f}")


def start():
    table("Work", "netgraph", "Reference", "Our time over theirs")
    imports = "importing numpy and networkx", python("-c", "import numpy, networkx")
    compare("`import netgraph`", python("-c", "import netgraph"), *imports, budget=2)
    compare("`netgraph --help`", python("-m", "netgraph", "--help"), *imports, budget=2)
    np.savetxt(
        "small.csv", np.column_stack(sample(100)), "%.5f", ",", header="a,b,c,y", comments=""
    )
    fit = python("-m", "netgraph", "fit", "small.csv", "--force")
    compare("`netgraph fit`, 100 rows", fit, "`MLPRegressor` script", python("-c", MLP_SCRIPT), 8)
    began = time.perf_counter()
    python(
        "-c", EVERY_KERNEL, env=os.environ | {"NUMBA_CACHE_DIR": str(Path("cache").absolute())}
    )()
    row("Compiling every kernel, once", duration(time.perf_counter() - began), "", "")


def tables():
    table("Work", "netgraph", "Reference", "Our time over theirs")
    for digits in ("%.6g", "%.17g"):
        np.savetxt(
            "large.csv", np.column_stack(sample(10**6)), digits, ",", header="a,b,c,y", comments=""
        )
        title = f"`read_table`, a million rows of `{digits}`"
        compare(
            title,
            lambda: ng.read_table("large.csv"),
            "`read_csv`",
            lambda: pd.read_csv("large.csv"),
        )


def estimators():
    table("Work", "netgraph", "Reference", "Our time over theirs")
    X, y = sample(500)
    with warnings.catch_warnings(action="ignore"):
        peer = MLPRegressor(random_state=0).fit(X, y)
    for cls in (models.HRBFRegressor, models.SigmaPiRegressor):
        model = cls().fit(X, y)
        for label, rows in (("one row", X[:1]), ("100,000 rows", sample(100_000)[0])):
            calls = [lambda m=m, rows=rows: m.predict(rows) for m in (model, peer)]
            compare(f"`{cls.__name__}.predict`, {label}", calls[0], "`MLPRegressor`", calls[1])
    calls = [lambda m=m: m.partial_fit(X[:1], y[:1]) for m in (model, peer)]
    compare("`SigmaPiRegressor.partial_fit`, one row", calls[0], "`MLPRegressor`", calls[1])


def _neurons(elements):
    net, random = ng.Network(), np.random.default_rng(0)
    signals = [net.input(f"x{number}") for number in range(8)]
    while len(net) < elements:
        recent = [signals[-k] for k in random.integers(1, 9, 6)]
        signals.append(net.neuron(recent, ng.Tanh(), weights=random.normal(0, 0.4, 6)))
    net.output("y", signals[-1])
    return net


def _fan(sources):
    net = ng.Network()
    x = net.input("x")
    terms = [net.add(ng.Synapse(1.0), x) for _ in range(sources)]
    net.output("y", net.add(ng.Summator(), net.add(ng.Multiplier(), *terms), *terms))
    return net


def growth():
    steps = {
        "Trace": lambda net: net.gradient(np.ones((1, len(net.inputs))), [[0]]),
        "Save": lambda net: ng.save(net, "model.json"),
        "Load": lambda net: ng.load("model.json"),
        "Export C": lambda net: ng.export(net, "model.c"),
        "Draw": lambda net: ng.draw(net).svg(),
    }
    for step in steps.values():
        step(_neurons(20))
    table("µs per element", "Build", *steps, "Peak kB per element")
    sizes = [(_neurons, 10**power, "elements") for power in (3, 4, 5)]
    for build, size, unit in sizes + [
        (_fan, n, "sources of one Σ and one Π") for n in (1000, 10_000)
    ]:
        marks = []

        def work(build=build, size=size, marks=marks):
            marks.append(time.perf_counter())
            net = build(size)
            for step in steps.values():
                marks.append(time.perf_counter())
                step(net)
            marks.append(time.perf_counter())

        memory = peak_megabytes(work)
        times = (f"{1e6 * value / size:.0f}" for value in np.diff(marks))
        row(f"{size:,} {unit}", *times, f"{1000 * memory / size:.1f}")


def memory():
    table("Ten million rows, Σ-Π 3-20-1", "Time", "Peak MB beyond the data and the result")
    net, (X, y) = models.build_sigma_pi(3, 20, 1), sample(10**7)
    for title, work, result in [
        ("`predict`", lambda: net.predict(X), y.nbytes),
        ("`gradient`", lambda: net.gradient(X, y), 0),
    ]:
        row(title, duration(seconds(work)), f"{max(peak_megabytes(work) - result / 1e6, 0):.0f}")


if __name__ == "__main__":
    describe_machine("numpy", "numba", "pandas", "scikit-learn")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for part in (start, tables, estimators, growth, memory):
            if part.__name__ in sys.argv or len(sys.argv) == 1:
                part()
