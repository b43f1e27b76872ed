"""Standardising columns, and building that step into a network as frozen elements."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

import netgraph as ng


class Scaling(NamedTuple):
    """A column in the user's units is ``mean + spread * standardised``."""

    mean: NDArray[np.float64]
    spread: NDArray[np.float64]

    @classmethod
    def of(cls, table: NDArray[np.float64], weights: NDArray[np.float64] | None = None) -> Scaling:
        """Measure the columns. A constant one gets its exact value, and a spread of 1.

        Only the mean is weighted: a few heavy rows would make the others seem far away.
        """
        constant = np.ptp(table, axis=0) == 0
        unit = np.where(constant, 1.0, abs(table).max(axis=0))  # Squares could leave the range.
        shrunk = table / unit
        mean = np.average(shrunk, 0, weights)
        spread = np.sqrt(np.mean((shrunk - mean) ** 2, 0))
        return cls(
            np.where(constant, table[0], mean * unit), np.where(constant, 1.0, spread * unit)
        )

    def standardise(self, table: NDArray[np.float64]) -> NDArray[np.float64]:
        return (table - self.mean) * (1 / self.spread)


def in_user_units(
    core: ng.Network,
    x: Scaling,
    y: Scaling,
    inputs: Sequence[str],
    outputs: Sequence[str],
    logged: Collection[int] = (),
    floors: Mapping[int, float] | None = None,
) -> ng.Network:
    """Return a copy of `core`, which works on standardised columns, between frozen scalings.

    The groups ``input scaling`` and ``output scaling`` hold a bias, a summator and a synapse for
    each column. The mean comes off first, which keeps every digit of a column near 1e9. For the
    outputs whose numbers are in `logged`, `y` describes the logarithm, and an exponential follows.
    For the inputs in `floors`, `x` describes ln max(input, floor).
    """
    net = ng.Network()
    signals: list[ng.TNetElement] = [net.input(name) for name in inputs]

    def name(stem: str) -> str:
        while (free := net.free_name(stem)) in outputs:
            pass
        return free

    def shifted(signal: ng.TNetElement, by: float) -> ng.TNetElement:
        bias = net.add(ng.Bias(ng.Parameter(by, frozen=True), name=name("mean")))
        return net.add(ng.Summator(name=name("shift")), signal, bias)

    def scaled(signal: ng.TNetElement, by: float) -> ng.TNetElement:
        return net.add(ng.Synapse(ng.Parameter(by, frozen=True), name=name("scale")), signal)

    with net.group("input scaling", ng.GroupKind.SCALING):
        for column, floor in (floors or {}).items():
            least = net.add(ng.Bias(ng.Parameter(floor, frozen=True), name=name("floor")))
            held = net.add(ng.Max(name=name("max")), signals[column], least)
            signals[column] = net.add(ng.Log(name=name("log")), held)
        signals = [
            scaled(shifted(s, -mean), 1 / spread)
            for s, mean, spread in zip(signals, *x, strict=True)
        ]
    signals = ng.include(net, core, signals, reserved=outputs)
    with net.group("output scaling", ng.GroupKind.SCALING):
        signals = [
            shifted(scaled(s, spread), mean) for s, mean, spread in zip(signals, *y, strict=True)
        ]
        for column in logged:
            signals[column] = net.add(ng.Exp(name=name("exp")), signals[column])
    for output, signal in zip(outputs, signals, strict=True):
        net.output(output, signal)
    return net
