"""Running a lagged model on its own predictions, by closing its loop through delays."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

import netgraph as ng

from ..topologies.pieces import Floats

Marks: TypeAlias = NDArray[np.bool_]


def closed_loop(net: ng.Network, lags: int) -> ng.Network:
    """Return a network that can take any earlier target from its own predictions.

    The first inputs of `net` are `lags` earlier values of each output, latest first. The result
    has the same inputs and weights, and then a switch for each of those first inputs: 1 takes the
    value from a delay instead.

    Examples
    --------
    >>> closed_loop(ng.from_formula("x/2"), 1).predict([[8, 0], [0, 1], [0, 1], [6, 0]]).ravel()
    array([4., 2., 1., 3.])
    """
    loop = ng.Network()
    signals: list[Any] = [loop.input(f"given {k}") for k in range(len(net.inputs))]
    delays: list[Any] = [loop.add(ng.Delay()) for _ in range(lags * len(net.outputs))]
    for k, delay in enumerate(delays):
        signals[k] = np.where(loop.input(f"switch {k}") > 0, delay, signals[k])
    results = ng.include(loop, net, signals)
    for k, delay in enumerate(delays):
        loop.connect(signals[k - 1] if k % lags else results[k // lags], delay)
    for result in results:
        loop.output(loop.free_name("prediction"), result)
    return loop


def forecast(net: ng.Network, X: Floats, Y: Floats, fed: Marks) -> tuple[Floats, Marks]:
    """Predict every row of a series, with predictions in place of the missing targets.

    `X` and `Y` have NaN where a number is missing, and `fed` marks the lags in `X` that are the
    missing targets of earlier rows. Return the predictions, and which rows could have one.
    """
    lacking = np.isnan(X)
    lacking[:, : fed.shape[1]] &= ~fed
    is_lacking, rows = lacking.any(axis=1), np.arange(len(X))
    # A target that is neither measured nor predicted is felt until a row has all its lags measured.
    lost = np.maximum.accumulate(np.where(is_lacking & np.isnan(Y).any(axis=1), rows, -1))
    fresh = np.maximum.accumulate(np.where(fed.any(axis=1), -1, rows))
    complete = ~is_lacking & (lost < fresh)
    loop = closed_loop(net, fed.shape[1] // Y.shape[1])
    predictions = loop.predict(np.hstack([np.nan_to_num(X), fed]), check=False)
    return np.where(complete[:, None], predictions, np.nan), complete


@dataclass(frozen=True)
class Record:
    """The complete rows of a series, in order. `X` begins with `lags` values of each target."""

    X: Floats
    Y: Floats
    lags: int

    def __len__(self) -> int:
        return len(self.X)

    def __getitem__(self, rows: slice) -> Record:
        return Record(self.X[rows], self.Y[rows], self.lags)

    @property
    def past(self) -> Floats:
        """The earlier targets, with shape (rows, targets, lags)."""
        return self.X[:, : self.Y.shape[1] * self.lags].reshape(len(self), -1, self.lags)

    def starts(self, horizon: float) -> Marks:
        """Mark the rows at which a run starts from measured targets: each `horizon` after a gap.

        A gap shows in the rows themselves: the lags after it do not go on from the row before.
        """
        expected = np.dstack([self.Y, self.past[..., :-1]])
        after_gap = np.append(True, (self.past[1:] != expected[:-1]).any(axis=(1, 2)))
        rows = np.arange(len(self))
        return np.asarray((rows - np.maximum.accumulate(rows * after_gap)) % horizon == 0)

    def switched(self, horizon: float) -> Floats:
        """Return the inputs of a `closed_loop` that runs for `horizon` rows at a time."""
        return np.hstack([self.X, np.tile(~self.starts(horizon)[:, None], self.past[0].size)])

    def run(self, net: ng.Network, horizon: float = np.inf) -> Floats:
        """Return the predictions of runs of `horizon` rows: by default, a free run."""
        if horizon == 1:
            return net.predict(self.X, check=False)
        return closed_loop(net, self.lags).predict(self.switched(horizon), check=False)

    def error(self, net: ng.Network, horizon: float = np.inf) -> Floats:
        """Return the RMS error of `run` for each target. It is infinite if the run blows up."""
        return rms(self.run(net, horizon), self.Y)


@np.errstate(all="ignore")
def rms(predictions: Floats, Y: Floats) -> Floats:
    errors = np.hypot.reduce(predictions - Y, axis=0, initial=0) / np.sqrt(len(Y))
    return np.where(np.isnan(errors), np.inf, errors)
