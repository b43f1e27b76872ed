"""Sharing work between cores. Kernels release the GIL, so plain threads serve."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable
from concurrent import futures
from contextlib import suppress

import numba

THREADS: int = numba.config.NUMBA_NUM_THREADS


@functools.cache
def _pool() -> futures.Executor:
    return futures.ThreadPoolExecutor(max(THREADS - 1, 1), thread_name_prefix="netgraph")


if hasattr(os, "register_at_fork"):  # A child process has the pool, but none of its threads.
    os.register_at_fork(after_in_child=_pool.cache_clear)


def split(work: Callable[[int, int], int], count: int) -> int:
    """Call ``work(start, stop)`` on one run of ``range(count)`` per thread, and join the flags."""
    parts = min(THREADS, count)
    bounds = [count * part // parts for part in range(parts + 1)]
    others = []
    with suppress(RuntimeError):  # Once the main thread has ended, Python starts no more.
        while len(bounds) > 2:
            others.append(_pool().submit(work, *bounds[-2:]))
            bounds.pop()
    flags = work(0, bounds[-1])
    for other in others:
        flags |= other.result()
    return flags
