"""Training a line plus tanh neurons on its own predictions, through delays."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

import netgraph as ng

from ..topologies.pieces import Floats
from ..topologies.scaling import in_user_units
from .arx import FEWEST_ROWS, build, coefficients, split, standardised
from .feedback import Record, closed_loop

MOST_NEURONS = 8
_TRIES = 3  # Random starts for each size: a loop has many local minima.
_ROUNDS, _ITERATIONS = 4, 100  # The decay is measured again in each round; they share the steps.
_MOST_CORRELATION = 0.99  # Nearer to 1, the estimate is too unsure to divide by what is left.
_WORTH_A_CHANGE = 0.95  # A smaller gain may be the luck of many tries.
_FIRST_HORIZON = 10  # Rows. Even an unstable line stays finite so long, and can be mended.


class Trained(NamedTuple):
    """A model of all the rows, and the same before it had seen the later ones."""

    network: ng.Network
    trial: ng.Network
    neurons: int


def train(core: ng.Network, record: Record, horizon: float, iterations: int) -> ng.Network:
    """Return a copy of a network, fitted to runs of `horizon` rows of a standardised record."""
    core, loop = core.copy(), closed_loop(core, record.lags)
    cuts = np.flatnonzero(record.starts(horizon))[1:]
    X, Y = np.split(record.switched(horizon), cuts), np.split(record.Y, cuts)
    with suppress(ng.NotFiniteError, ng.DivergenceError):  # Its error will rule it out.
        for _ in range(_ROUNDS):
            decay = _decay(np.vstack([*loop.predict(X)]) - record.Y)
            ng.fit(loop, X, Y, decay=decay, iterations=math.ceil(iterations / _ROUNDS))
    core.weights = loop.weights
    return core


def _decay(errors: Floats) -> float:
    """Return the decay that expects weights of about 1: the errors' variance, for each new fact.

    A run's errors last. If neighbours have the correlation ρ, it takes (1 + ρ) / (1 − ρ) rows to
    say what one independent row would.
    """
    errors = np.nan_to_num(errors).clip(-1, 1)  # Past the series' own spread, a run is just lost.
    variance, shared = np.mean(errors**2), np.mean(errors[1:] * errors[:-1])
    rho = np.clip(shared / (variance or 1), 0, _MOST_CORRELATION)
    return float(variance * (1 + rho) / (1 - rho))


def fit_horizon(
    record: Record,
    horizon: float,
    names: tuple[Sequence[str], Sequence[str]],
    neurons: int | None = None,
    iterations: int | None = None,
    seed: int = 0,
    callback: Callable[[Trained, float, float], object] = lambda *_: None,
) -> Trained:
    """Fit several sizes to the earlier rows, and refit to all the one that best runs on the later.

    `names` are those of the inputs and of the outputs. After each fit, `callback` gets the best
    model so far, its RMS error on the later rows, and the share of the work that is done.
    """
    if len(record) < FEWEST_ROWS:
        raise ValueError(f"a horizon needs {FEWEST_ROWS} complete rows or more, not {len(record)}")
    scaled, x, y = standardised(record)
    (earlier, later), limit = split(scaled), iterations or _ITERATIONS
    most = MOST_NEURONS if neurons is None else neurons
    sizes = sorted({min(2**k, most) for k in range(1, most.bit_length() + 2)} - {0})

    direct = coefficients(earlier.X, earlier.Y)
    bound = max(1.0, _growth(build(direct), record.lags))  # The series itself may grow.

    def error(core: ng.Network) -> float:
        """Measure on the later rows, and on all: too few rows hide how a run can go wrong."""
        if _growth(core, record.lags) > bound:
            return math.inf
        return math.hypot(*later.error(core, horizon), *scaled.error(core, horizon))

    def candidates() -> Iterator[tuple[int, ng.Network]]:
        random = np.random.default_rng(seed)
        line = train(build(direct), earlier, min(horizon, _FIRST_HORIZON), limit)
        yield 0, (line := train(line, earlier, horizon, limit))
        targets, width = direct.shape
        for size in np.repeat(sizes, _TRIES).tolist():
            hidden = random.normal(0, width**-0.5, (size, width))
            core = build(line.weights.reshape(direct.shape), hidden, np.zeros((targets, size)))
            yield size, train(core, earlier, horizon, limit)

    with ng.one_blas_thread(), np.errstate(all="ignore"):
        neurons, best = 0, build(direct)
        for done, (size, core) in enumerate(candidates(), 1):
            if error(core) < _WORTH_A_CHANGE * error(best):
                neurons, best = size, core
            trial = in_user_units(best, x, y, *names)
            unseen = float(np.sqrt(np.mean((later.error(best, horizon) * y.spread) ** 2)))
            callback(Trained(trial, trial, neurons), unseen, done / (2 + _TRIES * len(sizes)))
        refit = train(best, scaled, horizon, limit)
        best = refit if error(refit) < error(best) else best
    return Trained(in_user_units(best, x, y, *names), trial, neurons)


def _growth(core: ng.Network, lags: int) -> float:
    """Return the factor by which the direct synapses alone can enlarge a signal in each step.

    Far from the data the neurons saturate, so below 1 no bounded input can make a run explode.
    """
    steps = np.eye(lags * len(core.outputs), k=-1)
    steps[::lags] = [
        [core.parameters[f"W{k + 1}.w{j + 1}"].value for j in range(len(steps))]
        for k in range(len(core.outputs))
    ]
    return float(abs(np.linalg.eigvals(steps)).max())
