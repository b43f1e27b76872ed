"""A few of the inputs, their squares and their products: the model of a designed experiment."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np

import netgraph as ng

from ..growth.linear import solve
from ..growth.mixture import Mixture, Rows
from ..growth.neurons import Signals
from ..growth.stages import EXACT, Stage
from ..topologies.pieces import Floats
from .judge import best

_MOST_INPUTS = 30  # They have 465 products. With more, only the inputs themselves are offered.
_MOST_TERMS = 45  # The whole quadratic of eight inputs.


@dataclass(frozen=True)
class Product:
    """The product of two inputs, or the square of one."""

    first: int
    second: int
    compressed = False

    def roles(self, inputs: int) -> list[int]:
        return []

    def add(self, net: ng.Network, x: Signals, weights: Floats, name: str) -> ng.TNetElement:
        with net.group(name, "neuron"):
            if self.first == self.second:
                return net.add(ng.Power(2, name=f"{name}.f"), x[self.first])
            return net.add(ng.Multiplier(name=f"{name}.f"), x[self.first], x[self.second])


def quadratic(rows: Rows, most: int) -> Stage | None:
    """Add terms one by one, with up to `most` products, and stop where the judge says."""
    inputs, X = rows.widths[0], rows.X
    pairs = combinations_with_replacement(
        range(inputs if most and inputs <= _MOST_INPUTS else 0), 2
    )
    # A column with two levels supports no curvature.
    products = [Product(i, j) for i, j in pairs if i != j or len(np.unique(X[:, i])) > 2]
    signals = np.column_stack(
        [X, np.ones(len(X)), *(X[:, p.first] * X[:, p.second] for p in products)]
    )
    pool, stages = signals.shape[1] - 1, []
    for terms in _path(signals * rows.roots, (rows.Y * rows.roots)[:, 0], inputs):
        kinds = [products[term - inputs - 1] for term in terms if term > inputs]
        if len(kinds) > most:
            break
        found, errors, unseen = solve(signals[:, terms], rows)
        weights = np.zeros(pool + 1)
        weights[terms] = found[:, 0]
        outer = weights[[term for term in terms if term > inputs]]
        model = Mixture.of(weights[: inputs + 1], kinds, outer)
        # Of the many ways to pick so many terms, one will suit the held-out rows by luck.
        luck = 1 + math.log(math.comb(pool, len(terms) - 1)) * len(X) / (len(X) - len(terms) + 1)
        stages.append(Stage.of("quadratic" if kinds else "line", model, rows, errors, unseen, luck))
    return best(stages, rows) if stages else None


def _path(signals: Floats, target: Floats, constant: int) -> Iterator[list[int]]:
    """Yield ever longer lists of columns, each adding the one that explains most of the rest."""
    terms, least = [constant], EXACT * np.sum(signals**2, axis=0)
    for _ in range(min(_MOST_TERMS, len(target) - 2)):
        unit = signals[:, terms[-1]] / np.linalg.norm(signals[:, terms[-1]])
        signals, target = signals - np.outer(unit, unit @ signals), target - unit * (unit @ target)
        sizes = np.einsum("ij,ij->j", signals, signals)
        gains = np.where(sizes > least, (target @ signals) ** 2 / sizes, 0)
        if not gains.max() > EXACT**2:
            return
        # Of columns that the design cannot tell apart, the first is the simplest.
        terms = [*terms, int(np.argmax(gains > (1 - EXACT) * gains.max()))]
        yield terms
