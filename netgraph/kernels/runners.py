"""Tapes made ready to run over a table: for each row's results, or for their totals."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from netgraph.arrays import Floats
from netgraph.kernels import blocks, threads
from netgraph.kernels.dots import add_shares
from netgraph.kernels.interpreter import pack
from netgraph.kernels.lanes import LANES
from netgraph.kernels.lowering import Lowering
from netgraph.kernels.products import FRAMES, all_factors, lower_totals
from netgraph.tape.recording import Tape

# Work is counted in multiplications, as in `Lowering.work`.
WORTH_THREADS = 1_500_000
SLAB_WORK = 2_000_000_000  # Between slabs Python runs, so Ctrl-C is heard.
SLAB_NUMBERS = 2_000_000  # Data that is not float64 is converted a slab at a time.

# A slab's total is the sum of this many shares, in order, however many threads computed them.
SHARES = 16
_GRAIN = FRAMES * LANES


_NO_BOARD = np.zeros(0, np.int64)


class RowResults:
    """Computes some nodes of a tape for every row."""

    def __init__(self, tape: Tape, results: Sequence[int]) -> None:
        lowering = Lowering(tape)
        pairs = all_factors(lowering, results)
        lowering.lower([[node for pair in pairs for node in pair]])
        left, right = ([lowering.register[pair[side]] for pair in pairs] for side in (0, 1))
        self._words, self._constants = pack(lowering, left, right), np.array(lowering.constants)
        self._width, self._work = len(results), lowering.work + 2 * len(results)

    def __call__(self, values: Floats, X: NDArray[Any]) -> tuple[Floats, int]:
        """Return the results, and the kernel's flags."""
        out, program = np.empty((len(X), self._width)), (self._words, self._constants, values)
        if len(X) * self._work < WORTH_THREADS:
            return out, blocks.map_rows(*program, np.asarray(X, float), out, 0, _NO_BOARD, False)
        flags = 0
        for rows, share, shares in _slabs(len(X), X.shape[1], self._work):
            work = partial(blocks.map_rows, *program, np.asarray(X[rows], float), out[rows], share)
            flags |= threads.share_out(work, shares, True)
        return out, flags


class RowTotals:
    """Sums some nodes of a tape over the rows. The tape's inputs are X's columns, then Y's."""

    def __init__(self, tape: Tape, results: Sequence[int]) -> None:
        lowering = Lowering(tape)
        tiles = lower_totals(lowering, results)
        self.words, self.constants = pack(lowering, *tiles.parts()), np.array(lowering.constants)
        self._products, self._width = len(tiles.owners), len(results)
        self.work = lowering.work + self._products

    def __call__(self, values: Floats, X: NDArray[Any], Y: NDArray[Any]) -> tuple[Floats, int]:
        """Return the totals, and the kernel's flags."""
        totals, flags, is_large = np.zeros(self._width), 0, len(X) * self.work >= WORTH_THREADS
        for rows, share, shares in _slabs(len(X), X.shape[1] + Y.shape[1], self.work):
            sums = np.empty((shares, self._products))
            data = np.asarray(X[rows], float), np.asarray(Y[rows], float), sums, share
            work = partial(blocks.sum_rows, self.words, self.constants, values, *data)
            flags |= threads.share_out(work, shares, is_large)
            add_shares(self.words, sums, totals)
        return totals, flags


@lru_cache(64)
def _slabs(rows: int, columns: int, work: int) -> list[tuple[slice, int, int]]:
    """Return each slab's rows, the rows in a share of it, and its number of shares."""
    most = min(SLAB_WORK // work, SLAB_NUMBERS // (columns + 1), rows)
    share = max(-(-most // (SHARES * _GRAIN)), 1) * _GRAIN
    return [
        (slice(start, start + share * SHARES), share, min(-((start - rows) // share), SHARES))
        for start in range(0, rows, share * SHARES)
    ]
