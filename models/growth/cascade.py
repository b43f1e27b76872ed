"""The growth rule of Soldatova and Kayukova, after Fahlman's cascade correlation."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

import numpy as np
from joblib import Parallel, delayed

import netgraph as ng

from ..topologies.pieces import Floats
from .linear import constant, least_squares_line
from .mixture import Bench, Rows
from .neurons import Growable, Ridge
from .stages import Limits, Snapshot, Stage

PAPER_KINDS = tuple(Ridge(f, biased=False) for f in (ng.Gaussian, ng.Multiquadric, ng.Logarithmic))
_ITERATIONS = 25  # With no weight decay, longer training bends neurons too sharply.
_LEAST_GAIN = 1e-6  # A share of H.
_STARTS = 20


def cascade(
    rows: Rows,
    kinds: Sequence[Growable] | None,
    limits: Limits,
    random: np.random.Generator,
    jobs: int | None,
) -> Iterator[Snapshot]:
    """Add one neuron at a time, leaving the earlier ones fixed.

    The new neuron is trained once with each function, and the one with the least H is kept.
    """
    kinds, stage = kinds or PAPER_KINDS, constant(rows)
    bench = Bench(*rows.widths)
    table = [stage, least_squares_line(rows)]  # The line is there only for comparison.
    while True:
        reason = limits.met_by(stage) or ("neuron limit" if stage.neurons >= limits.neurons else "")
        progress = stage.neurons / max(limits.neurons, 1)
        yield Snapshot(
            rows, stage, tuple(table), stage, progress, reason or "error stopped falling"
        )
        if reason:
            return
        rest = rows._replace(Y=-bench.errors(stage.model, rows))
        seeds = random.integers(2**63, size=len(kinds)).tolist()
        trials = Parallel(jobs)(
            delayed(train_neuron)(rest, kind, limits, seed)
            for kind, seed in zip(kinds, seeds, strict=True)
        )
        winner = int(np.argmin([loss for loss, _ in trials]))
        loss, weights = trials[winner]
        if not loss < (1 - _LEAST_GAIN) * np.sum((rest.Y * rows.roots) ** 2) / 2:
            return
        model = stage.model.plus(kinds[winner], weights)
        table.append(stage := Stage.of("neurons", model, rows, bench.errors(model, rows)))


def train_neuron(rows: Rows, kind: Growable, limits: Limits, seed: int) -> tuple[float, Floats]:
    """Train one neuron's weights and its function's parameters. Return its H and the weights.

    Training stops at the target, at the iteration limit, or when the error rises: the trust region
    takes back a step that raises H, and gives up when shorter ones raise it too.
    """
    bench, random = Bench(*rows.widths), np.random.default_rng(seed)
    target = None
    if limits.target is not None:
        target = (
            len(rows.X)
            * limits.units.targets
            * (limits.target / limits.units.spread.max()) ** 2
            / 2
        )
    with ng.one_blas_thread(), np.errstate(all="ignore"):
        for _ in range(_STARTS):  # A user's function may have no value at some starts.
            inner = kind.draw(random, np.zeros((1, bench.inputs)), np.array(bench.inputs**-0.5))[0]
            net = bench.network(kind, np.append(inner, random.uniform(-0.1, 0.1, bench.outputs)))
            try:
                history = ng.fit(
                    net,
                    rows.X,
                    rows.Y,
                    "least-squares",
                    sigma=np.broadcast_to(1 / rows.roots, rows.Y.shape)
                    if np.ptp(rows.weights)
                    else None,
                    iterations=limits.iterations or _ITERATIONS,
                    target=target,
                )
            except ng.NotFiniteError:
                continue
            return min(history.losses), net.weights
    return math.inf, np.empty(0)
