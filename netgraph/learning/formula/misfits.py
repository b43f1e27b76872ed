"""What spoils plain least squares: a few gross errors, or noise that grows with the value."""

from __future__ import annotations

from contextlib import suppress

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import stdtrit

from netgraph.arrays import Floats
from netgraph.examples import Examples
from netgraph.learning.batch import fit
from netgraph.learning.residuals import Covariance
from netgraph.network import Network

_TRIMMED = 0.1  # The share of rows that may be gross errors. More are a feature of the data.
_LOOKS = 3  # One outlier can hide another.
_GROSS, _CHANCE = 6.0, 3.0  # Standard deviations: of an error, and of a rank correlation.
_FALSE_ALARM = 1e-3  # The chance of one in a small table, whose noise is poorly known.
_ROUNDING = 1e-9  # Of the targets' size.


@np.errstate(all="ignore")
def misfits(net: Network, X: Floats, y: Floats, sigma: Floats) -> tuple[list[int], bool]:
    """Return the rows that a fitted formula misses grossly, and whether its errors grow with it.

    Both are judged on a copy that is fitted without the worst rows, since those bend the fit.
    """
    net, count, spare = net.copy(), len(y), len(y) - len(net.weights)
    kept, most = np.ones(count, bool), max(int(_TRIMMED * count), 1)
    if spare - most < 2:
        return [], False
    with suppress(ValueError, ArithmeticError):  # The other rows may not fix the formula.
        for _ in range(_LOOKS):
            kept = _sizes(net, X, y, sigma, kept).argsort().argsort() < count - most
            if len(net.weights):
                fit(net, X[kept], y[kept], sigma=sigma[kept, None], search=False, iterations=50)
        sizes, values = _sizes(net, X, y, sigma, kept), abs(net.predict(X)[:, 0])
        usual = max(np.quantile(sizes, 0.68), _ROUNDING * np.median(abs(y) / sigma))
        if sizes.max() <= usual:
            return [], False
        if _rank_correlation(values, sizes) * count**0.5 > _CHANCE:
            return [], True
        # A quantile of errors knows the noise about as well as a mean of half as many.
        is_gross = sizes > usual * max(_GROSS, -stdtrit(spare / 2, _FALSE_ALARM / count))
        return np.flatnonzero(is_gross).tolist() if is_gross.sum() <= most else [], False
    return [], False


def _rank_correlation(a: Floats, b: Floats) -> float:
    """Return Spearman's, or NaN. To load scipy.stats takes longer than to fit a formula."""
    return float(pd.DataFrame({"a": a, "b": b}).corr("spearman").iloc[0, 1])


def _sizes(net: Network, X: Floats, y: Floats, sigma: Floats, kept: NDArray[np.bool_]) -> Floats:
    """Studentise the errors: a fit leans towards its `kept` rows, and is unsure of the others."""
    factor = Covariance.of(net, Examples(X[kept], y[kept, None], sigma=sigma[kept, None])).fixed
    leverage = ((net.jacobian(X)[:, 0] @ factor / sigma[:, None]) ** 2).sum(axis=1)
    variance = np.where(kept, 1 - leverage, 1 + leverage).clip(min=_ROUNDING)
    return np.asarray(abs(net.predict(X)[:, 0] - y) / sigma / np.sqrt(variance))
