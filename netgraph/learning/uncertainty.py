"""Error bars on predictions, from a record that is kept and saved with the network.

With J a prediction's derivatives by the weights, and F·Fᵀ the weights' covariance, a new
measurement has the variance scale²·(‖J·F‖² + noise² + gap²). The last term, if there is one, grows
with the distance from the fitted rows.
"""

from __future__ import annotations

import hashlib
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from netgraph.arrays import Floats
from netgraph.evaluation.many_rows import with_loss
from netgraph.examples import Data, Examples
from netgraph.fields import field
from netgraph.learning.gaps import Gaps
from netgraph.learning.residuals import Covariance
from netgraph.network import Network

KEY = "uncertainty"  # In the metadata.
_REMEDY = "fit the model again, or call ng.record_uncertainty(net, X, Y) after ng.fit"


def record_uncertainty(net: Network, X: Data, Y: Data, sigma: Data | None = None) -> None:
    """Record what `predict_std` and `interval` need, after a fit by least squares.

    The model is linearised in its weights. The noise is that of the errors, and intervals use
    Student's t. With `sigma` it is known, and a new measurement gets its root mean square.

    Examples
    --------
    >>> import netgraph as ng
    >>> net = ng.from_formula("c", ["x"], {"c": 2})
    >>> record_uncertainty(net, [0, 1, 2, 3], [1, 3, 1, 3], sigma=2)
    >>> predict_std(net, [9]) ** 2
    array([[5.]])
    """
    examples, _ = with_loss(net, X, Y, "squared", sigma)
    covariance, is_known = Covariance.of(net, examples), examples.sigma is not None
    if not math.isfinite(covariance.unit):
        raise ValueError("no row is left over to measure the noise; give more rows, or sigma")
    errors = examples.sigma if is_known else net.predict(examples, check=False) - examples.Y
    errors = np.ma.array(errors, mask=np.ma.getmaskarray(examples.Y))
    squares = np.ma.filled((errors**2).mean(axis=0), 0.0)
    record_covariance(
        net,
        covariance.factor * covariance.unit,
        np.sqrt(squares if is_known else squares * errors.count() / covariance.freedom),
        freedom=None if is_known else covariance.freedom,
    )


def record_covariance(
    net: Network,
    factor: ArrayLike,
    noise: ArrayLike,
    *,
    weights: Sequence[str] | None = None,
    scale: ArrayLike = 1.0,
    relative: ArrayLike = False,
    freedom: float | None = None,
    gaps: Mapping[str, ArrayLike] | None = None,
    usual_gap: ArrayLike = 0.0,
    floors: ArrayLike | None = None,
) -> None:
    """Record what `predict_std` and `interval` need, from a covariance found some other way.

    Parameters
    ----------
    net : Network
        With its final weights.
    factor : array of shape (weights, any)
        F, where F·Fᵀ is the weights' covariance.
    noise : float, or one for each output
        The standard deviation of a measurement about the truth.
    weights : list of str, optional
        The keys of the factor's rows; by default ``net.weight_names``. Others count as exact.
    scale : float, or one for each output
        Multiplies the whole standard deviation, to calibrate it on unseen rows.
    relative : bool, or one for each output
        The output's logarithm was fitted. `noise` is that of the natural logarithm, and the
        interval's ends are the prediction divided and multiplied by one number.
    freedom : float, optional
        The degrees of freedom of Student's t. By default the errors are normal.
    gaps : dict, optional
        Adds a Gaussian process's doubt: ``points`` (rows, inputs) among the data, reciprocal
        widths ``slopes`` (outputs, inputs), and for each output the prior's standard deviation
        ``spread`` and the noise's variance over its square, ``blur``.
    usual_gap : float, or one for each output
        The part of that doubt that `noise` already covers. Only the excess is added.
    floors : array, one for each input, optional
        Where it is positive, `gaps` describes ln max(input, floor) in place of the input.

    Examples
    --------
    >>> import netgraph as ng
    >>> net = ng.from_formula("w*x", parameters={"w": 1})
    >>> record_covariance(net, [[2.0]], noise=3)
    >>> predict_std(net, [0, 2]).ravel()
    array([3., 5.])
    """
    keys, matrix = [*(net.weight_names if weights is None else weights)], np.asarray(factor, float)
    if matrix.ndim != 2 or len(matrix) != len(keys):
        raise ValueError(f"factor must have shape ({len(keys)}, any), not {matrix.shape}")
    triangle = np.transpose(
        np.linalg.qr(matrix.T, mode="r")
    )  # The same F·Fᵀ from half the numbers.
    by_output = {"noise": noise, "scale": scale, "relative": relative, "usual_gap": usual_gap}
    record: dict[str, Any] = {
        "digest": _digest(net),
        "weights": keys,
        "factor": [row[: at + 1] for at, row in enumerate(triangle.tolist())],
        "freedom": None if freedom is None else float(freedom),
    }
    for name, given in by_output.items():
        values = np.ravel(given).tolist()
        record[name] = values * len(net.outputs) if len(values) == 1 else values
    if gaps is not None:
        record["gaps"] = {name: np.asarray(part, float).tolist() for name, part in gaps.items()}
    if floors is not None:
        record["floors"] = np.asarray(floors, float).tolist()
    _Record.parse(net, record)
    net.metadata[KEY] = record


def predict_std(net: Network, X: Data) -> Floats:
    """Return the standard deviation of a new measurement, with shape (rows, outputs).

    It covers the noise and the doubt about the weights, and is NaN where the model has no value.
    See `record_uncertainty` for an example.
    """
    record, examples = _Record.of(net), Examples.read(X, None, net.inputs, net.outputs)
    outputs, spread = record.spread(net, examples)
    result: Floats = examples.shaped(np.where(record.relative, abs(outputs), 1) * spread)
    return result


def interval(net: Network, X: Data, level: float = 0.95) -> tuple[Floats, Floats]:
    """Return the low and high ends between which a share `level` of new measurements fall.

    Examples
    --------
    >>> import netgraph as ng
    >>> net = ng.from_formula("2*x")
    >>> record_uncertainty(net, [1], [2], sigma=1)
    >>> np.ravel(interval(net, [5])).round(2)
    array([ 8.04, 11.96])
    """
    from scipy.special import ndtri, stdtrit

    if not 0 < level < 1:
        raise ValueError(f"the level must be between 0 and 1, such as 0.95, not {level!r}")
    record, examples = _Record.of(net), Examples.read(X, None, net.inputs, net.outputs)
    outputs, spread = record.spread(net, examples)
    share = (1 + level) / 2
    half = spread * (ndtri(share) if record.freedom is None else stdtrit(record.freedom, share))
    with np.errstate(all="ignore"):
        ends = [np.where(record.relative, outputs * np.exp(h), outputs + h) for h in (-half, half)]
    return examples.shaped(np.minimum(*ends)), examples.shaped(np.maximum(*ends))


@dataclass(frozen=True)
class _Record:
    factor: Floats  # With a row for each of the network's weights, in their present order.
    noise: Floats
    scale: Floats
    relative: Any
    freedom: float | None
    gaps: Gaps | None
    usual_gap: Floats
    floors: Floats

    @classmethod
    def of(cls, net: Network) -> _Record:
        if KEY not in net.metadata:
            raise ValueError(f"the model has no record of its uncertainty; {_REMEDY}")
        try:
            if field(net.metadata[KEY], "digest", str) == _digest(net):
                return cls.parse(net, net.metadata[KEY])
        except (ValueError, TypeError, OverflowError) as error:
            raise ValueError(
                f"the model's record of its uncertainty is damaged: {error}; {_REMEDY}"
            ) from None
        raise ValueError(f"the weights have changed since the uncertainty was recorded; {_REMEDY}")

    @classmethod
    def parse(cls, net: Network, record: Any) -> _Record:
        keys, rows = field(record, "weights", list), field(record, "factor", list)
        places = {key: at for at, key in enumerate(net.weight_names)}
        if strange := [key for key in keys if key not in places]:
            raise ValueError(f"{strange[0]!r} is not a trainable weight of the network")
        if not len(rows) == len(keys) == len({*keys}):
            raise ValueError("'factor' must have one row for each of 'weights'")
        factor = np.zeros((len(places), len(keys)))
        for key, row in zip(keys, rows, strict=True):
            factor[places[key], : len(row)] = row
        if not np.isfinite(factor).all():
            raise ValueError("'factor' must hold finite numbers")
        names = "noise", "scale", "relative", "usual_gap"
        levels = {name: np.array(field(record, name, list), float) for name in names}
        for name, values in levels.items():
            if values.shape != (len(net.outputs),) or not ((values >= 0) & (values < np.inf)).all():
                raise ValueError(f"{name!r} must have a finite value, 0 or more, for each output")
        freedom = field(record, "freedom", float | int | None)
        if freedom is not None and not 0 < freedom < math.inf:
            raise ValueError(f"'freedom' must be a positive number, not {freedom}")
        ends = len(net.inputs), len(net.outputs)
        gaps = Gaps.parse(record["gaps"], *ends) if "gaps" in record else None
        floors = np.array(record.get("floors", [0] * ends[0]), float)
        if floors.shape != ends[:1] or not np.isfinite(floors).all():
            raise ValueError("'floors' must have a finite value for each input")
        noise, scale, relative, usual_gap = levels.values()
        return cls(factor, noise, scale, relative > 0, freedom, gaps, usual_gap, floors)

    @np.errstate(all="ignore")
    def spread(self, net: Network, examples: Examples) -> tuple[Floats, Floats]:
        """Return the outputs and their standard deviations: of the logarithm, where relative."""
        outputs = net.predict(examples, check=False)
        doubt = np.zeros(outputs.shape)
        for rows, J in net.jacobian_blocks(examples) if self.factor.size else ():
            J = J / np.where(self.relative & (outputs[rows] != 0), outputs[rows], 1.0)[..., None]
            doubt[rows] = np.linalg.norm(np.tensordot(J, self.factor, 1), axis=2)
        if self.gaps is not None:
            X = np.asarray(examples.X, float)
            X = np.where(self.floors > 0, np.log(np.maximum(X, self.floors)), X)
            gap = np.maximum(self.gaps.doubt(X), self.usual_gap)
            doubt = np.hypot(doubt, np.sqrt(gap - self.usual_gap) * np.sqrt(gap + self.usual_gap))
        spread = self.scale * np.hypot(doubt, self.noise)
        return outputs, np.where(np.isnan(outputs), np.nan, spread)


def _digest(net: Network) -> str:
    """Sum up every parameter's key and value. Frozen ones change the predictions too."""
    values = sorted((key, parameter.value + 0.0) for key, parameter in net.parameters.items())
    return hashlib.sha256(ascii(values).encode()).hexdigest()[:16]
