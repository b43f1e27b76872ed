"""What a user should know of how the network and the data fit together."""

from __future__ import annotations

from collections.abc import Iterator

from netgraph.elements import Gaussian, Sigmoid, Tanh
from netgraph.network import Network
from netgraph.visual.workbench.datasets import Dataset

_RANGES = {Tanh: (-1, 1), Sigmoid: (0, 1), Gaussian: (0, 1)}
_NOISE = 0.25  # How far past a converter's range the targets may lie before it is worth a word.
_LARGE = 20  # Inputs of this size saturate a converter, and force a tiny rate.


def advice(net: Network, data: Dataset, loss: str) -> Iterator[str]:
    for element, place in zip(net.inputs, data.places(net), strict=True):
        if place is None:
            yield f"The data has no column for the input {element.name!r}, so it gets 0."
        elif data.id == "file" and data.inputs[place] != element.name:
            yield f"The input {element.name!r} reads the column {data.inputs[place]!r}."
    if not len(data.X):
        return
    for (last,) in (output.Prev for output in net.outputs if loss != "cross-entropy"):
        low, high = _RANGES.get(type(last), (None, None))
        if low is not None and max(low - data.Y.min(), data.Y.max() - high) > _NOISE:
            yield (
                f"The last converter, {type(last).__name__}, gives only {low} to {high}, and the "
                "targets go further. Delete it, or add a neuron with no converter after it."
            )
    if abs(data.X).max(initial=0) > _LARGE and not net.is_scaled:
        yield "The inputs are large, so training will be slow. Standardise them first."
