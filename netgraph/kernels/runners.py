"""Tapes made ready to run over a table: for each row's results, or for their totals."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from netgraph.arrays import Floats
from netgraph.kernels import blocks, threads
from netgraph.kernels.interpreter import pack, scratch_size
from netgraph.kernels.lanes import LANES
from netgraph.kernels.lowering import Lowering
from netgraph.kernels.products import factors, lower_totals
from netgraph.tape.recording import Tape

# Work is counted in words of program times rows.
WORTH_THREADS = 4_000_000
SLAB_WORK = 2_000_000_000  # Between slabs Python runs, so Ctrl-C is heard.
SLAB_NUMBERS = 2_000_000  # Data that is not float64 is converted a slab at a time.

# A slab's total is the sum of this many shares, in order, however many threads computed them.
SHARES = 8
_GRAIN = blocks.FRAMES * LANES


class RowResults:
    """Computes some nodes of a tape for every row."""

    def __init__(self, tape: Tape, results: Sequence[int]) -> None:
        lowering = Lowering(tape)
        pairs = [factors(tape, node, lowering.uniform) for node in results]
        lowering.lower([[node for pair in pairs for node in pair]])
        left, right = ([lowering.register[pair[side]] for pair in pairs] for side in (0, 1))
        self._words, self._constants = pack(lowering, left, right), np.array(lowering.constants)
        self._width = len(results)
        self._scratch = scratch_size(lowering, 1), scratch_size(lowering, LANES)

    def __call__(self, values: Floats, X: NDArray[Any]) -> tuple[Floats, int]:
        """Return the results, and the kernel's flags."""
        out = np.empty((len(X), self._width))
        if len(X) * len(self._words) < WORTH_THREADS:
            return out, self._run(values, X, out)
        return out, self._share(values, X, out)

    def _run(self, values: Floats, X: NDArray[Any], out: Floats) -> int:
        X, scratch = np.asarray(X, float), np.empty(self._scratch[len(X) >= blocks.FEW_ROWS])
        flags: int = blocks.map_rows(self._words, self._constants, values, X, scratch, out)
        return flags

    def _share(self, values: Floats, X: NDArray[Any], out: Floats) -> int:
        def work(start: int, share: int, first: int, last: int) -> int:
            rows = slice(start + first * share, start + last * share)
            return self._run(values, X[rows], out[rows])

        flags = 0
        for start, share, shares in _slabs(len(X), X.shape[1], len(self._words)):
            flags |= threads.split(partial(work, start, share), shares)
        return flags


class RowTotals:
    """Sums some nodes of a tape over the rows. The tape's inputs are X's columns, then Y's."""

    def __init__(self, tape: Tape, results: Sequence[int]) -> None:
        lowering = Lowering(tape)
        tiles = lower_totals(lowering, results)
        self._words = pack(lowering, tiles.squares, tiles.strips)
        self._constants = np.array(lowering.constants)
        self._scratch = scratch_size(lowering, _GRAIN)
        self._owners = np.array(tiles.owners, dtype=np.intp) + 1
        self._width = len(results)

    def __call__(self, values: Floats, X: NDArray[Any], Y: NDArray[Any]) -> tuple[Floats, int]:
        """Return the totals, and the kernel's flags."""
        words, constants = self._words, self._constants

        def work(start: int, share: int, sums: Floats, first: int, last: int) -> int:
            rows = slice(start + first * share, start + last * share)
            data = (
                np.asarray(X[rows], float),
                np.asarray(Y[rows], float),
                share,
                np.empty(self._scratch),
            )
            return int(blocks.sum_rows(words, constants, values, *data, sums[first:last]))

        flags, products = 0, np.zeros(len(self._owners))
        with np.errstate(all="ignore"):
            for start, share, shares in _slabs(len(X), X.shape[1] + Y.shape[1], len(words)):
                sums = np.zeros((shares, len(products)))
                slab, alone = (
                    partial(work, start, share, sums),
                    len(X) * len(words) < WORTH_THREADS,
                )
                flags |= slab(0, shares) if alone else threads.split(slab, shares)
                products += sums.sum(axis=0)
        totals: Any = np.bincount(self._owners, products, self._width + 1)[1:]
        return totals, flags


def _slabs(rows: int, columns: int, words: int) -> list[tuple[int, int, int]]:
    """Return each slab's first row, the rows in a share of it, and its number of shares."""
    most = min(SLAB_WORK // words, SLAB_NUMBERS // (columns + 1), rows)
    share = max(-(-most // (SHARES * _GRAIN)), 1) * _GRAIN
    starts = range(0, rows, share * SHARES)
    return [(start, share, min(-((start - rows) // share), SHARES)) for start in starts]
