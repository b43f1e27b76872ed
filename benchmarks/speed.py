"""Time netgraph beside JAX, PyTorch, CasADi, micrograd and NumPy, once all give the same numbers.

    python benchmarks/speed.py [WORD ...]

With words, only the cases whose titles hold one of them run.
"""

import sys
import time
from functools import partial

import irregular
import jax
import layered
import loops
import narrow
import numpy as np
from measure import describe_machine, duration, peak_megabytes, row, seconds, table

jax.config.update("jax_enable_x64", True)
ROWS = 4096


def data(rows, widths):
    random = np.random.default_rng(0)
    return [random.uniform(-1, 1, (rows, size)) for size in widths]


def irregular_gradient(size, seed):
    graph, (X, Y) = irregular.Graph(size, seed), data(ROWS, (irregular.INPUTS, irregular.OUTPUTS))
    return {name: build(graph, X, Y) for name, build in irregular.BUILDERS.items()}, None, 1


def irregular_building(size, seed):
    graph, (X, Y) = irregular.Graph(size, seed), data(ROWS, (irregular.INPUTS, irregular.OUTPUTS))
    # PyTorch builds nothing: its time to a first gradient is its time for any gradient.
    builders = {name: irregular.BUILDERS[name] for name in ("netgraph", "CasADi", "JAX")}
    return {name: lambda b=build: b(graph, X, Y)() for name, build in builders.items()}, None, 1


def irregular_predict(size, seed):
    graph = irregular.Graph(size, seed, ("tanh", "sin", "atan"))
    return irregular.predict(graph, *data(ROWS, [irregular.INPUTS])), None, 1


def gru(units, sequences, steps):
    X, Y = (table.reshape(sequences, steps, -1) for table in data(sequences * steps, (4, 1)))
    return loops.gru_gradient(units, X, Y), None, 1


def layers(work, model, rows=ROWS):
    X, Y = data(rows, (len(model.net.inputs), len(model.net.outputs)))
    if work in (layered.predict, layered.jacobian):
        return work(model, X), model.flat, 1
    if work is layered.walks:
        return work(model, X[0], Y[0]), None, 1
    return work(model, X, Y), model.flat, 1 if work in (layered.gradient, loops.adam) else rows


def sigma_pi(work, sizes, rows=ROWS):
    return lambda: layers(work, layered.SigmaPi(*sizes), rows)


def perceptron(work, sizes, rows=ROWS):
    return lambda: layers(work, layered.Perceptron(*sizes), rows)


CASES = {
    "Gradient, irregular graph of 300 units": lambda: irregular_gradient(300, 0),
    "Gradient, Σ-Π 8-64-4": sigma_pi(layered.gradient, (8, 64, 4)),
    "Gradient, perceptron 32-128-128-8": perceptron(layered.gradient, (32, 128, 128, 8)),
    "`predict`, Σ-Π 8-64-4": sigma_pi(layered.predict, (8, 64, 4)),
    "`jacobian`, Σ-Π 8-64-4": sigma_pi(layered.jacobian, (8, 64, 4)),
    "`learn_many` per row, Σ-Π 2-20-2": sigma_pi(layered.learn_many, (2, 20, 2), 100_000),
    "`learn_one`, Σ-Π 2-20-2, at first": sigma_pi(layered.learn_one, (2, 20, 2), 2_000),
    "`learn_one`, Σ-Π 2-20-2, after 100,000 rows": sigma_pi(
        partial(layered.learn_one, earlier_rows=100_000), (2, 20, 2), 2_000
    ),
    "Building the irregular graph, to its first gradient": lambda: irregular_building(300, 0),
    "Both walks and an update, Σ-Π 2-20-2": sigma_pi(layered.walks, (2, 20, 2)),
    "`predict` of one row, Σ-Π 2-20-2": sigma_pi(layered.predict, (2, 20, 2), 1),
    "`predict` of one row, Σ-Π 8-64-4": sigma_pi(layered.predict, (8, 64, 4), 1),
    "`predict` of one row, perceptron 32-128-128-8": perceptron(
        layered.predict, (32, 128, 128, 8), 1
    ),
    "Gradient, irregular graph of 60 units": lambda: irregular_gradient(60, 1),
    "Gradient, irregular graph of 1,000 units": lambda: irregular_gradient(1000, 2),
    "Gradient, Σ-Π 3-10-1, 200 rows": sigma_pi(layered.gradient, (3, 10, 1), 200),
    "Gradient, Σ-Π 21-150-3, 30,000 rows": sigma_pi(layered.gradient, (21, 150, 3), 30_000),
    "Gradient, perceptron 10-50-30-1, 1,000 rows": perceptron(
        layered.gradient, (10, 50, 30, 1), 1000
    ),
    "Gradient, perceptron 100-300-300-10": perceptron(layered.gradient, (100, 300, 300, 10)),
    "Gradient, Σ-Π 8-64-4 with cos and sin": sigma_pi(layered.gradient, (8, 64, 4, "cos-sin")),
    "`predict`, Σ-Π 8-64-4 with cos and sin": sigma_pi(layered.predict, (8, 64, 4, "cos-sin")),
    "`predict`, irregular graph of 60 units": lambda: irregular_predict(60, 1),
    "`predict`, irregular graph of 300 units": lambda: irregular_predict(300, 0),
    "Gradient, GRU of 16 units, 256 sequences of 50 steps": lambda: gru(16, 256, 50),
    "Adam, 10 epochs in batches of 32, perceptron 10-16-16-1": perceptron(
        loops.adam, (10, 16, 16, 1)
    ),
    "`learn_many` per row, Σ-Π 6-50-3": sigma_pi(layered.learn_many, (6, 50, 3), 100_000),
}


def require_same(title, libraries, flat):
    expected = libraries["netgraph"]()
    for name, work in libraries.items():
        result = work()
        result = flat(result) if isinstance(result, (list, tuple)) else np.asarray(result)
        # Online learning can amplify rounding from row to row, so its first rows are compared.
        rows = slice(500 if "learn" in title else None)
        scale = abs(expected[rows]).max()
        np.testing.assert_allclose(
            result[rows], expected[rows], rtol=0, atol=1e-10 * scale, err_msg=name
        )


def main(words):
    describe_machine("numpy", "numba", "jax", "torch", "casadi", "micrograd")
    table("Work", "netgraph", "Peers", "Speed-up over the best", "Peak MB, ours and best peer's")
    for title, case in CASES.items():
        if words and not any(word in title for word in words):
            continue
        libraries, flat, calls = case()
        require_same(title, libraries, flat)
        times = {}
        for name, work in libraries.items():
            time.sleep(0.3)  # Lets the previous library's threads stop spinning.
            times[name] = seconds(work, budget=0.1 if "at first" in title else 1) / calls
        ours = times.pop("netgraph")
        ranked = sorted(times, key=times.get)
        memory = (f"{peak_megabytes(libraries[name]):.0f}" for name in ("netgraph", ranked[0]))
        peers = "; ".join(f"{name} {duration(times[name])}" for name in ranked)
        row(title, duration(ours), peers, f"{times[ranked[0]] / ours:.3g}×", " and ".join(memory))


if __name__ == "__main__":
    start = time.time()
    main(sys.argv[1:])
    print(f"\nAVX-512 was {'' if narrow.has_used_avx512(time.time() - start) else 'not '}used.")
