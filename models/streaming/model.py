"""A model that learns from raw rows as they come, with nothing to tune."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

import netgraph as ng

from ..topologies.pieces import Floats, generator, require_counts
from ..topologies.sigma_pi_direct import draw_hidden
from .ensemble import Ensemble
from .from_fit import FromFit
from .from_nothing import FromNothing, usual_pairs

KEY = "stream"  # Of ``network.metadata``.


class StreamModel:
    """Predicts each row, then learns from it. Make one with `start` or `resume`.

    Its state is under ``"stream"`` in ``network.metadata``. A wild value is predicted, but not
    learned: an instrument's 9.9e37 or 9.91e37, or one over 4.5e15 times both 1 and its column's
    recent median, until the like has come three times. From 1e300 up it raises `DivergenceError`.

    Examples
    --------
    >>> model = StreamModel.start(["x"], ["y"])
    >>> for x in range(100):
    ...     _ = model.learn_one([x % 7], [1000 + 2 * (x % 7)])
    >>> model.network.predict([[3.5]]).round(1)
    array([[1007.]])
    """

    def __init__(self, ensemble: Ensemble, forgetting: float | None = None) -> None:
        self._ensemble, self._forgetting = ensemble, forgetting

    @classmethod
    def start(
        cls,
        input_names: Sequence[str],
        output_names: Sequence[str],
        *,
        pairs: int | None = None,
        functions: str = "gauss-tanh",
        forgetting: float | None = None,
        seed: Any = 0,
    ) -> StreamModel:
        """Begin with a Σ-Π network that has direct synapses and knows nothing.

        By default it has 30 pairs, or fewer for many columns, and tries several forgetting factors.
        """
        inputs, outputs = len(input_names), len(output_names)
        pairs = usual_pairs(inputs, outputs) if pairs is None else pairs
        require_counts(inputs=inputs, outputs=outputs, pairs=pairs)
        hidden = draw_hidden(generator(seed), pairs, inputs)
        ensemble = FromNothing.start(input_names, output_names, hidden, functions, forgetting)
        return cls(ensemble, forgetting)

    @classmethod
    def resume(
        cls, loaded: ng.Network | ng.OnlineLearner, *, forgetting: float | None = None
    ) -> StreamModel:
        """Go on, in place, from a saved `learner`, from any other learner, or from a network.

        A learner keeps its own settings, so `forgetting` is only for a network.
        """
        if isinstance(loaded, ng.Network):
            return cls(FromFit.start(loaded, forgetting), forgetting)
        state = loaded.network.metadata.get(KEY)
        # A learner that has been used by itself since it was saved has left the others behind.
        if not isinstance(state, dict) or state.get("at") != _position(loaded):
            return cls(FromFit([loaded]))
        if "members" in state and np.isfinite(loaded.network.weight_bounds).any():
            return cls(FromFit.start(loaded.network, None))  # A mean of members knows no bounds.
        try:
            return cls((FromNothing if "members" in state else FromFit).rebuilt(loaded, state))
        except (LookupError, TypeError, ValueError, OverflowError) as error:
            raise ValueError(f"the stream's state in the model is damaged ({error})") from None

    @property
    def steps(self) -> int:
        """The number of rows learned."""
        return int(self._ensemble.learner.steps)

    @property
    def network(self) -> ng.Network:
        """The whole model in the user's units: always the same object, brought up to date."""
        ensemble = self._current()
        ensemble.publish()
        return ensemble.network

    @property
    def learner(self) -> ng.OnlineLearner:
        """A learner of `network`, with all that `resume` needs. Ask just before ``ng.save``."""
        metadata, ensemble = self.network.metadata, self._ensemble
        metadata[KEY] = {"at": _position(ensemble.learner), **ensemble.described()}
        return ensemble.learner

    def learn_one(self, x: ArrayLike, y: ArrayLike) -> Floats:
        """Learn from one row, and return what was predicted for it before.

        A bad row is an error, and changes nothing. One with masked targets is only predicted.
        """
        ensemble = self._current()
        x, targets = ng.as_example(x, y, ensemble.network.inputs, ensemble.network.outputs)
        if targets is None:
            return self.network.forward(x)
        ensemble.network.metadata.pop(KEY, None)
        return ensemble.learn_one(x, targets)

    def _current(self) -> Ensemble:
        if self._ensemble.is_stale():  # Weights that were set from outside count as a fit.
            self._ensemble = FromFit.start(self._ensemble.network, self._forgetting)
        return self._ensemble


def _position(learner: ng.OnlineLearner) -> list[float]:
    return [learner.steps, *learner.network.weights.tolist()]
