"""Pieces that all the models are built from."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

import netgraph as ng

Floats = NDArray[np.float64]


def require_counts(**counts: object) -> None:
    for name, count in counts.items():
        if not isinstance(count, Integral) or int(count) < 1:
            raise ValueError(f"{name} must be a whole number, 1 or more, not {count!r}")


def generator(random_state: Any) -> np.random.Generator:
    """Take a seed, a Generator, None, or a RandomState, which NumPy refuses before version 2.2."""
    if isinstance(random_state, np.random.RandomState):
        random_state = random_state.randint(2**31)
    return np.random.default_rng(random_state)


def numbered(stem: str, count: int) -> list[str]:
    """Return ``x1``, ``x2``, …, or just ``x`` for one."""
    return [stem] if count == 1 else [f"{stem}{number}" for number in range(1, count + 1)]


def add_inputs(net: ng.Network, count: int) -> list[ng.TNetElement]:
    return [net.input(name) for name in numbered("x", count)]


def add_outputs(net: ng.Network, signals: Sequence[ng.TNetElement]) -> None:
    for name, signal in zip(numbered("y", len(signals)), signals, strict=True):
        net.output(name, signal)
