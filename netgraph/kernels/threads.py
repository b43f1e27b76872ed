"""Sharing work between cores. Kernels release the GIL, so plain threads serve.

A job is cut into shares that do not depend on the number of threads. Each thread takes the next
share when it is free, so a late or a slow one holds nobody up. A job's *board* keeps the count.
"""

from __future__ import annotations

import functools
import os
from collections.abc import Callable, Sequence
from concurrent import futures
from contextlib import suppress
from typing import Any

import numba
import numpy as np

from netgraph.kernels.compiling import inner
from netgraph.kernels.lanes import add_atomically

THREADS: int = numba.config.NUMBA_NUM_THREADS
BOARD = numba.types.int64[::1]

_TAKEN, _DONE, _IS_WHOLE, _IS_OVER, _FLAGS = range(5)  # The flags of each share come last.
_LOOKS = 20_000  # At the board, which take about as long as falling asleep and being woken.


@functools.cache
def _pool() -> futures.Executor:
    return futures.ThreadPoolExecutor(max(THREADS - 1, 1), thread_name_prefix="netgraph")


if hasattr(os, "register_at_fork"):  # A child process has the pool, but none of its threads.
    os.register_at_fork(after_in_child=_pool.cache_clear)


def share_out(work: Callable[[Any, bool], object], shares: int, is_large: bool) -> int:
    """Call ``work(board, is_helper)`` on as many threads as will help, and join the flags.

    `work` runs a kernel that will `take` and `report` shares until none is left, and then `leave`.
    """
    board, helpers = np.zeros(_FLAGS + shares, np.int64), []
    if is_large:
        with suppress(RuntimeError):  # Once the main thread has ended, Python starts no more.
            helpers += [_pool().submit(work, board, True) for _ in range(1, min(THREADS, shares))]
    work(board, False)
    board[_IS_OVER] = 1
    if not board[_IS_WHOLE]:
        for helper in helpers:
            if not helper.cancel():
                helper.result()
    return functools.reduce(int.__or__, board.tolist()[_FLAGS:], 0)


def map_shares(work: Callable[[Any], Any], shares: Sequence[Any]) -> list[Any]:
    """Return `work` of each share. The caller begins with the first, and helpers with the last."""
    helpers = {}
    with suppress(RuntimeError):
        for number in reversed(range(1, len(shares)) if THREADS > 1 else ()):
            helpers[number] = _pool().submit(work, shares[number])
    return [
        work(share)
        if number not in helpers or helpers[number].cancel()
        else helpers[number].result()
        for number, share in enumerate(shares)
    ]


@inner
def take(board: Any) -> Any:
    """Return the number of the next share, or -1."""
    number = add_atomically(board, _TAKEN, 1)
    return number if _FLAGS + number < len(board) else -1


@inner
def report(board: Any, number: int, flags: int) -> None:
    board[_FLAGS + number] = flags
    add_atomically(board, _DONE, 1)


@inner
def leave(board: Any, is_helper: bool) -> None:
    """Wait a little: the caller for the last share, and a helper for the caller to have the GIL."""
    place, wanted = (_IS_OVER, 1) if is_helper else (_DONE, len(board) - _FLAGS)
    for _ in range(_LOOKS):
        if add_atomically(board, place, 0) == wanted:
            if not is_helper:  # On ARM, only an atomic look makes the others' results visible.
                board[_IS_WHOLE] = 1
            break
