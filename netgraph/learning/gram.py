"""JᵀJ, which is most of the work of a large least-squares fit, on every core."""

from __future__ import annotations

from itertools import pairwise

import numpy as np

from netgraph.arrays import Floats

_WORTH_A_THREAD = 10_000_000  # Multiplications.
_LEAST_WIDTH = 100  # Columns to a strip, on average. BLAS is slower on narrower ones.


def gram_matrix(J: Floats) -> Floats:
    """Return JᵀJ. Threads share a large one by strips, which do not depend on their number.

    Examples
    --------
    >>> gram_matrix(np.array([[1.0, 2.0], [0.0, 3.0]]))
    array([[ 1.,  2.],
           [ 2., 13.]])
    """
    width = J.shape[1]
    most = min(J.size * width // (2 * _WORTH_A_THREAD), max(width // _LEAST_WIDTH, 2))
    if most < 2:
        return J.T @ J
    from netgraph.kernels.threads import map_shares
    from netgraph.learning.blas import one_blas_thread

    result = np.empty((width, width))

    def fill(strip: slice) -> None:
        own, earlier = J[:, strip], slice(strip.start)
        with one_blas_thread(), np.errstate(all="ignore"):  # A thread inherits neither.
            np.matmul(own.T, own, out=result[strip, strip])
            np.matmul(own.T, J[:, earlier], out=result[strip, earlier])
        result[earlier, strip] = result[strip, earlier].T

    # They have equal shares of the triangle, and a power of two divides among most sets of cores.
    edges = width * np.sqrt(np.linspace(0, 1, 2 ** (most.bit_length() - 1) + 1))
    with one_blas_thread():
        map_shares(fill, [slice(*ends) for ends in pairwise(edges.astype(int).tolist())])
    return result
