"""Telling a wild value, such as an instrument's 9.9e37 for "overload", from large data.

A value is wild if 1, and all that its column has held so far, would be lost in its rounding error.
Learning it would round away what the weights know, and no later row could bring that back.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from netgraph.arrays import Floats, Numbers
from netgraph.kernels.compiling import inner
from netgraph.learning.online.memory import get, put

_DWARFS = 1 / float(np.finfo(float).eps)
_TOO_LARGE = 1e300  # Whatever came before, this leaves no room for a rule's sums and products.


@inner
def are_tame(data: Any, start: int, memory: Any, largest: int, count: int) -> bool:
    """Judge a row in the kernel. A column that has held only zeros has no scale yet."""
    tame = True
    for at in range(count):
        size, earlier = abs(get(data, start + at)), get(memory, largest + at)
        tame &= size < _TOO_LARGE and (size / _DWARFS < max(earlier, 1.0) or earlier == 0)
    return tame


@inner
def note_sizes(data: Any, start: int, memory: Any, largest: int, count: int) -> None:
    for at in range(count):
        put(memory, largest + at, max(abs(get(data, start + at)), get(memory, largest + at)))


def first_wild(table: Numbers, learned: Numbers, largest: Floats) -> tuple[int, int] | None:
    """Find the row and column of a wild value among the `learned` rows, before any is learned.

    This is `are_tame` for a table, where the median can also judge a column's first value.
    """
    if not table.size or max(float(table.max()), -float(table.min())) < _DWARFS:
        return None
    found = []
    for column, earlier in enumerate(largest):
        sizes = abs(table[:, column].astype(float)) * learned
        if sizes.any():
            scales = np.maximum.accumulate(np.append(earlier, sizes[:-1]))
            scales[scales == 0] = np.quantile(sizes[sizes > 0], 0.5, method="lower")
            is_wild = (sizes >= _TOO_LARGE) | (sizes / _DWARFS >= np.maximum(scales, 1.0))
            found += [(int(row), column) for row in np.flatnonzero(is_wild)[:1]]
    return min(found, default=None)
