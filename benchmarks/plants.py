"""Models of a series beside the linear ARX model, one step ahead and running free.

    python benchmarks/plants.py [DATA_FOLDER] [--horizon all] [--seed N]

Each plant is simulated twice, with other inputs and noise. `netgraph fit --lags 3` gets the first
record, and the errors are those on the second, as ratios to ARX's. DATA_FOLDER adds
series/cascaded_tanks.csv, and series/gas_furnace.csv, whose last third is the second record.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import netgraph as ng
from netgraph.tables.model_columns import Columns
from netgraph_models.dynamics.arx import build
from netgraph_models.dynamics.feedback import Record

ROWS, LAGS, TRANSIENT = 600, 3, 100
# The next state from the earlier states x and inputs u; how many rows an input is held; and the
# sensor's noise, as a share of the spread. With no hold there is no input, and u is a disturbance.
PLANTS = {
    "Linear, second order": (lambda x, u: 1.5 * x[-1] - 0.7 * x[-2] + u[-1] + 0.5 * u[-2], 3, 0.1),
    "Saturating valve": (lambda x, u: 1.2 * x[-1] - 0.4 * x[-2] + np.tanh(3 * u[-1]), 5, 0.05),
    "Dead zone": (lambda x, u: 0.85 * x[-1] + u[-1] - np.clip(u[-1], -0.4, 0.4), 8, 0.05),
    "Heater": (lambda x, u: 0.95 * x[-1] + (u[-1] + 1) ** 2, 15, 0.02),
    "Draining tank": (
        lambda x, u: max(x[-1] - 0.3 * x[-1] ** 0.5 + 0.3 * (u[-1] + 1), 0),
        20,
        0.03,
    ),
    "Stiffening spring": (
        lambda x, u: 1.6 * x[-1] - 0.8 * x[-2] - 0.15 * x[-1] ** 3 + 0.2 * u[-1],
        4,
        0.02,
    ),
    "Bilinear": (lambda x, u: (0.7 + 0.25 * u[-1]) * x[-1] + u[-1], 4, 0.05),
    "Rational": (lambda x, u: x[-1] / (1 + x[-1] ** 2) + u[-1] ** 3, 1, 0.01),
    "Autoregression, no input": (lambda x, u: 1.2 * x[-1] - 0.5 * x[-2] + u[-1], 0, 0),
    "Logistic map, no input": (lambda x, _: 3.9 * x[-1] * (1 - x[-1]), 0, 0.03),
    "Hénon map, no input": (lambda x, _: 1 - 1.4 * x[-1] ** 2 + 0.3 * x[-2], 0, 0.02),
}


def simulated(rule, hold, noise, random):
    u = random.uniform(-1, 1, ROWS + TRANSIENT).repeat(hold or 1)[: ROWS + TRANSIENT]
    x = [*random.uniform(0.1, 0.3, 2)]
    for t in range(2, len(u)):
        x.append(rule(x, u[:t]))
    y = x[TRANSIENT:] + random.normal(0, noise * np.std(x), ROWS)
    return pd.DataFrame({"u": u[TRANSIENT:], "y": y} if hold else {"y": y})


def all_records(folder, seed):
    random = np.random.default_rng(seed)
    if folder:
        tanks = ng.read_table(folder / "series" / "cascaded_tanks.csv")
        yield (
            "Cascaded tanks",
            *(pd.DataFrame({"u": tanks[f"u{k}"], "y": tanks[f"y{k}"]}) for k in ("Est", "Val")),
        )
        furnace = ng.read_table(folder / "series" / "gas_furnace.csv").set_axis(["u", "y"], axis=1)
        yield "Gas furnace", furnace[: 2 * len(furnace) // 3], furnace[2 * len(furnace) // 3 :]
    for name, plant in PLANTS.items():
        yield name, simulated(*plant, random), simulated(*plant, random)


def compare(first, second, options):
    """Return the errors of the fitted model and of ARX, each one step ahead and running free."""
    with tempfile.TemporaryDirectory() as folder:
        first.to_csv(f"{folder}/first.csv", index=False)
        command = [sys.executable, "-m", "netgraph", "fit", "first.csv", f"--lags={LAGS}", *options]
        subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
        net = ng.load(f"{folder}/out/model.json")
    first.attrs = second.attrs = {"named": True}
    columns = Columns.of(net, first)
    seen, unseen = (Record(*columns.examples(t), LAGS) for t in (first, second))
    line = build(np.linalg.lstsq(np.c_[seen.X, np.ones(len(seen))], seen.Y)[0].T)
    return np.array([[unseen.error(m, h)[0] for h in (1, np.inf)] for m in (net, line)])


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("--horizon")
    parser.add_argument("--seed", type=int, default=0, help="for the simulations")
    arguments = parser.parse_args()
    options = ["--horizon", arguments.horizon] if arguments.horizon else []
    print("| Series | One step | Ratio to ARX | Free run | Ratio to ARX |\n|---|---|---|---|---|")
    for name, first, second in all_records(arguments.folder, arguments.seed):
        ours, arx = compare(first, second, options)
        cells = (
            f"{error:#.3g} | {error / base:.2f}" for error, base in zip(ours, arx, strict=True)
        )
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
