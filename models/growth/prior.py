"""Weight decay as a Gaussian prior, with one variance for each group of weights."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from ..topologies.pieces import Floats
from .mixture import Mixture
from .neurons import SHAPE, Ridge

_OUTER_GUESS, _OUTER_MOST = 0.3, 0.5  # Variances, in standardised units.
_UNRESTRAINED = 100.0


class Prior:
    """The variances follow MacKay's evidence rule, held back where it is known to run away.

    The groups are: the slopes on each input, the functions' own parameters, the offsets, and then
    for each output its outer weights, its linear weights and its constant.

    Attributes
    ----------
    centre : array
        What each weight decays to: zero, or for a function's parameter, its default.
    inner : array of bool
        The weights inside neurons. The output is linear in all the others.
    shapes : array of bool
        The functions' own parameters.
    """

    def __init__(self, inputs: int, outputs: int, rows: int, sharp: bool = False) -> None:
        self._inputs, self._outputs = inputs, outputs
        by_output = np.repeat([_OUTER_GUESS, 1.0, _UNRESTRAINED], outputs)
        # An even grid of this many rows has a step of √12 / rows^(1/inputs). A neuron that turns
        # within one step would fit single rows.
        self._sharpest = inputs * rows ** (2 / inputs) / 12
        # The first guess is a neuron as wide as the data, or if `sharp`, near the sharpest.
        self._slope_guess = (self._sharpest**0.75 if sharp else 1) / inputs
        slopes = np.full(inputs, self._slope_guess)
        self._variances: Floats = np.concatenate([slopes, [1.0, 1.0], by_output])

    def cover(self, model: Mixture) -> None:
        """Put each weight of `model` in its group."""
        inputs, outputs = self._inputs, self._outputs
        outer = inputs + 2 + np.arange(outputs)
        groups = [np.repeat([k + outputs, k + 2 * outputs], [inputs, 1]) for k in outer]
        for kind in model.kinds:
            groups += [np.mod(kind.roles(inputs), inputs + 2), outer]
        self._groups: NDArray[np.intp] = np.concatenate(groups)
        self.inner = self._groups < inputs + 2
        self.shapes = self._groups == SHAPE % (inputs + 2)
        self.centre = np.zeros(len(self._groups))
        ridges = [kind for kind in model.kinds if isinstance(kind, Ridge)]
        self.centre[self.shapes] = [value for ridge in ridges for value in ridge.defaults()]

    @property
    def variances(self) -> Floats:
        """The variance of each weight."""
        return self._variances[self._groups]

    @property
    def slopes(self) -> Floats:
        """The usual size of a neuron's slope on each input."""
        return np.sqrt(self._variances[: self._inputs])

    @property
    def outer(self) -> Floats:
        """The variance of each output's outer weights."""
        return self._variances[self._inputs + 2 :][: self._outputs]

    def update(self, weights: Floats, determined: Floats) -> None:
        """Set each variance to Σ weight² / Σ determined, with a guess that counts as one weight.

        `determined` says, from 0 to 1, how far the data rather than the prior fix each weight.
        """
        inputs, outputs, count = self._inputs, self._outputs, len(self._variances)
        squares = np.bincount(self._groups, (weights - self.centre) ** 2, count)
        counts = np.bincount(self._groups, determined, count)

        def estimate(start: int, length: int, guess: float, trust: float = 1.0) -> Floats:
            part = slice(start, start + length)
            return (squares[part] + trust * guess) / (counts[part] + trust)

        # Each input leans on the others, or one that matters only in a product would be shut out.
        pooled = (squares[:inputs].sum() + self._slope_guess) / (counts[:inputs].sum() + 1)
        slopes = estimate(0, inputs, 0.3 * pooled if self.inner.any() else pooled)
        self._variances = np.concatenate(
            [
                slopes * min(1, self._sharpest / slopes.sum()),
                estimate(inputs, 2, 1.0),
                # Unchecked, this favours huge neurons that cancel on the rows and nowhere else.
                estimate(inputs + 2, outputs, _OUTER_GUESS).clip(max=_OUTER_MOST),
                estimate(inputs + 2 + outputs, outputs, 0.01, trust=0.1),
                np.full(outputs, _UNRESTRAINED),
            ]
        )
