"""The errors that training minimises, for one row. They work on numbers and on traced values."""

import math
from collections.abc import Callable, Sequence
from functools import reduce
from typing import TypeAlias

import numpy as np

from netgraph.elements import Signal

Loss: TypeAlias = Callable[[Sequence[Signal], Sequence[Signal]], tuple[Signal, list[Signal]]]
"""From outputs and targets to the error, and the signals that it feeds into the dual graph."""


def squared(outputs: Sequence[Signal], targets: Sequence[Signal]) -> tuple[Signal, list[Signal]]:
    """E = ½ Σ (y − d)². The dual graph is fed y − d.

    Examples
    --------
    >>> squared([3.0], [1.0])
    (2.0, [2.0])
    """
    errors = [output - target for output, target in zip(outputs, targets, strict=True)]
    return sum(error * error for error in errors) / 2, errors


def cross_entropy(
    outputs: Sequence[Signal], targets: Sequence[Signal]
) -> tuple[Signal, list[Signal]]:
    """E = −Σ d ln p, where p is the softmax of the outputs. The dual graph is fed p − d.

    A single output is the logit of one class, against another whose logit is zero.
    """
    if len(outputs) == 1:
        error, seeds = cross_entropy([outputs[0], 0.0], [targets[0], 1 - targets[0]])
        return error, seeds[:1]
    largest = reduce(np.maximum, outputs)  # Shifting by it keeps exp from overflowing.
    powers = [np.exp(output - largest) for output in outputs]
    total, mass = sum(powers), sum(targets)
    error = sum(d * (largest - y + np.log(total)) for y, d in zip(outputs, targets, strict=True))
    return error, [mass * power / total - d for power, d in zip(powers, targets, strict=True)]


LOSSES: dict[str, Loss] = {"squared": squared, "cross-entropy": cross_entropy}


def masked(
    loss: Loss, outputs: Sequence[Signal], targets: Sequence[Signal], hidden: Sequence[Signal]
) -> tuple[Signal, list[Signal]]:
    """Apply a loss to a row in which some targets are `hidden`. Their outputs count for nothing."""

    def shown(signals: Sequence[Signal]) -> list[Signal]:
        return [np.where(gone, 0.0, signal) for gone, signal in zip(hidden, signals, strict=True)]

    error, seeds = loss(shown(outputs), targets)
    return np.where(math.prod(hidden), 0.0, error), shown(seeds)


def named_loss(name: str) -> Loss:
    if name not in LOSSES:
        raise ValueError(f"unknown loss {name!r}; choose from {', '.join(LOSSES)}")
    return LOSSES[name]
