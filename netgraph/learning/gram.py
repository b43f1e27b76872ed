"""JᵀJ, which is most of the work of a large least-squares fit, on every core."""

from __future__ import annotations

import numpy as np

from netgraph.arrays import Floats

_WORTH_A_THREAD = 10_000_000  # Multiplications.
_MOST_BLOCKS = 8


def gram_matrix(J: Floats) -> Floats:
    """Return JᵀJ. A large one is summed by blocks of rows, in one order for any number of threads.

    Examples
    --------
    >>> gram_matrix(np.array([[1.0, 2.0], [0.0, 3.0]]))
    array([[ 1.,  2.],
           [ 2., 13.]])
    """
    rows, width = J.shape
    # Each block's product is held until it is added, so it must be no larger than the block.
    most = min(J.size * width // (2 * _WORTH_A_THREAD), rows // max(width, 1), _MOST_BLOCKS)
    if most < 2:
        return J.T @ J
    from netgraph.kernels.threads import map_shares
    from netgraph.learning.blas import one_blas_thread

    def product(block: Floats) -> Floats:
        with one_blas_thread(), np.errstate(all="ignore"):  # A thread inherits neither.
            return block.T @ block

    with one_blas_thread():  # A power of two divides evenly among the usual numbers of cores.
        total, *others = map_shares(product, np.array_split(J, 2 ** (most.bit_length() - 1)))
    for other in others:
        total += other
    return np.asarray(total)
