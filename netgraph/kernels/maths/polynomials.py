"""The coefficients of the polynomials in `vector_maths`, each derived from its function."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial

_TAYLOR_TERMS = 30


def _shortened(
    term: Callable[[int], float], low: float, high: float, count: int
) -> Callable[[], list[float]]:
    """Cut a power series to `count` terms, with the error spread evenly over its range.

    This is Lanczos's economisation: take away the series' highest Chebyshev components.
    """

    @cache  # Only compiling needs them.
    def coefficients() -> list[float]:
        series = Polynomial([term(n) for n in range(_TAYLOR_TERMS)])
        dropped = series.convert(kind=Chebyshev, domain=[low, high])
        dropped.coef[:count] = 0
        return [*map(float, (series - dropped.convert(kind=Polynomial)).coef[:count])]

    return coefficients


# (eʳ − 1 − r) / r², in r. The rest are in s = r².
exp = _shortened(lambda n: 1 / math.factorial(n + 2), -0.3466, 0.3466, 10)
# (2 artanh r − 2r) / r³, (sin r − r) / r³, (cos r − 1) / r², and (arctan r − r) / r³
artanh = _shortened(lambda n: 2 / (2 * n + 3), 0, 0.0295, 8)
sin = _shortened(lambda n: -((-1) ** n) / math.factorial(2 * n + 3), 0, 0.62, 6)
cos = _shortened(lambda n: -((-1) ** n) / math.factorial(2 * n + 2), 0, 0.62, 7)
atan = _shortened(lambda n: -((-1) ** n) / (2 * n + 3), 0, 0.1716, 11)
# erf(r) / r − 1
erf = _shortened(
    lambda n: 2 / math.sqrt(math.pi) * (-1) ** n / math.factorial(n) / (2 * n + 1) - (n == 0),
    *(0, 1, 12),
)

# Lambert's continued fraction for tanh r, to six levels: r · odd(r²) / even(r²).
TANH_ODD, TANH_EVEN = (1, 4 / 33, 1 / 495), (1, 5 / 11, 2 / 99, 1 / 10395)


@cache
def erfc() -> list[float]:
    """Return erfc(x) · exp(x²), for x from 1 to 6, in t = (x − 3) / (x + 3)."""
    series = Polynomial([0])

    def missing(t: float) -> float:
        x = 3 * (1 + t) / (1 - t)
        return float(math.erfc(x) * math.exp(x * x) - series(t))

    for _ in range(2):  # The second round takes away the rounding errors of the first.
        found = Chebyshev.interpolate(np.vectorize(missing), 15, [-1 / 2, 1 / 3])
        series += found.convert(kind=Polynomial)
    return [*map(float, series.coef)]
