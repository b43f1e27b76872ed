"""Putting inputs that have a long upper tail on a logarithmic scale, with frozen elements."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

import netgraph as ng

from ..topologies.pieces import Floats
from .neurons import Signals, fixed

_LONG_TAIL = 0.8  # A skewness.
_EVEN_ENOUGH = 0.2
_KNEES = 2.0 ** -np.arange(-1, 5)  # In standard deviations, gentlest first.


class Compression(NamedTuple):
    """z = (ln(1 + u + √(u² + 1)) − mean) / spread, with u = (x − start) / knee.

    It is a logarithm well above the knee, and levels off below the start, so every x has a value.
    """

    start: float
    knee: float
    mean: float = 0.0
    spread: float = 1.0

    @classmethod
    def of(cls, column: Floats) -> Compression | None:
        """Return the gentlest compression that evens a standardised column out, if it needs one."""
        if len(np.unique(column)) <= 3 or _skewness(column) <= _LONG_TAIL:
            return None
        for knee in _KNEES:
            values = cls(column.min(), knee).apply(column)
            if _skewness(values) < _EVEN_ENOUGH:
                break
        return cls(column.min(), knee, values.mean(), values.std())

    def apply(self, column: Floats) -> Floats:
        net = ng.Network()
        net.output("z", self.add(net, net.input("x"), "c"))
        return net.predict(column[:, None])[:, 0]

    def add(self, net: ng.Network, x: ng.TNetElement, name: str) -> ng.TNetElement:
        def rescaled(signal: ng.TNetElement, zero: float, unit: float, part: str) -> ng.TNetElement:
            weights, bias = [fixed(1 / unit)], fixed(-zero / unit)
            return net.neuron([signal], weights=weights, bias=bias, name=f"{name}.{part}")

        u = rescaled(x, self.start, self.knee, "u")
        root = net.add(ng.Multiquadric(fixed(1), fixed(0.5), name=f"{name}.root"), u)
        one = net.add(ng.Bias(fixed(1), name=f"{name}.one"))
        total = net.add(ng.Summator(name=f"{name}.sum"), u, root, one)
        return rescaled(net.add(ng.Log(name=f"{name}.log"), total), self.mean, self.spread, "z")


def compress(X: Floats) -> tuple[dict[int, Compression], Floats]:
    """Return the compression of each column that needs one, and the table with them applied."""
    found = {i: c for i, column in enumerate(X.T) if (c := Compression.of(column)) is not None}
    compressed = X.copy() if found else X
    for i, compression in found.items():
        compressed[:, i] = compression.apply(X[:, i])
    return found, compressed


def add_compressions(net: ng.Network, x: Signals, found: dict[int, Compression]) -> Signals:
    with net.group("compression", ng.GroupKind.SCALING):
        return [found[i].add(net, s, f"c{i + 1}") if i in found else s for i, s in enumerate(x)]


def _skewness(values: Floats) -> float:
    gaps = values - values.mean()
    return float(np.mean(gaps * gaps * gaps) / gaps.std() ** 3)
