"""Intervals for a model whose rows differ in noise. `uncertainty` knows only the usual noise."""

from __future__ import annotations

import numpy as np

from netgraph.arrays import Floats, as_rows
from netgraph.fields import field
from netgraph.learning import uncertainty
from netgraph.network import Network

KEY = "row_noise"  # In the metadata.
_BAND, _MOST_BANDS = 4, 30  # The least rows in a band of like predictions, and the most bands.


@np.errstate(all="ignore")
def record(net: Network, X: Floats, Y: Floats, sigma: Floats, column: str | None) -> None:
    """Note how `sigma` varies with the prediction, and what factor makes it match the errors.

    `column` holds it in a file. With none, it is the size of the target.
    """
    predicted = net.predict(X, check=False)
    usual, unit = _usual_noise(net, predicted)
    factors = np.fmax(usual / _rms(sigma[:, None] / unit), _rms((predicted - Y) / sigma[:, None]))
    count = np.clip(len(X) // _BAND, 1, _MOST_BANDS)
    bands = [
        [[each[rows].mean(), float(_rms(sigma[rows]))] for rows in np.array_split(order, count)]
        for each, order in zip(predicted.T, predicted.argsort(axis=0).T, strict=True)
    ]
    if np.isfinite(bands).all() and np.isfinite(factors).all():
        net.metadata[KEY] = {"column": column, "factors": factors.tolist()}
        net.metadata[KEY]["bands"] = np.array(bands if column else []).tolist()


def column_of(net: Network) -> str | None:
    """Return the name of the column that gave the fitted rows' uncertainties, if one did."""
    return field(net.metadata[KEY], "column", str | None) if KEY in net.metadata else None


@np.errstate(all="ignore")
def interval(
    net: Network, X: Floats, level: float, sigma: Floats | None = None
) -> tuple[Floats, Floats]:
    """Return `netgraph.interval`, with each row's own noise in place of the usual one.

    Where `sigma` is absent or NaN, it is that of the fitted rows with like predictions.
    """
    low, high = uncertainty.interval(net, X, level)
    if KEY not in net.metadata:
        return low, high
    predicted, saved = net.predict(X, check=False), net.metadata[KEY]
    own = abs(predicted)
    if column_of(net):
        for k, bands in zip(range(own.shape[1]), field(saved, "bands", list), strict=True):
            own[:, k] = np.interp(predicted[:, k], *as_rows(bands, 2, "the model's bands").T)
    if sigma is not None:
        own = np.where(np.isnan(sigma[:, None]), own, sigma[:, None])
    own *= as_rows([field(saved, "factors", list)], own.shape[1], "the model's factors")
    (usual, unit), std = _usual_noise(net, predicted), uncertainty.predict_std(net, X)
    doubt = np.sqrt((1 - (usual * unit / std) ** 2).clip(min=0))
    ratio = np.where(std > 0, np.hypot(doubt, own / std), 1)
    low, high = (
        np.where(
            is_relative(net),
            predicted * (end / predicted) ** ratio,
            predicted + ratio * (end - predicted),
        )
        for end in (low, high)
    )
    return low, high


def is_relative(net: Network) -> list[bool]:
    """Tell for each output whether its logarithm was fitted."""
    return [*net.metadata.get(uncertainty.KEY, {}).get("relative", [False] * len(net.outputs))]


def _usual_noise(net: Network, predicted: Floats) -> tuple[Floats, Floats]:
    """Return the recorded noise of each output, and the unit that it has in each row."""
    saved = net.metadata[uncertainty.KEY]
    unit = np.where(is_relative(net), abs(predicted), 1)
    return np.multiply(saved["noise"], saved["scale"]), unit


def _rms(values: Floats) -> Floats:
    return np.asarray(np.hypot.reduce(values, axis=0, initial=0) / len(values) ** 0.5)
