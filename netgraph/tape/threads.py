"""Sharing work between cores. Kernels release the GIL, so plain threads serve."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numba

THREADS: int = numba.config.NUMBA_NUM_THREADS


@functools.cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(max(THREADS - 1, 1), thread_name_prefix="netgraph")


if hasattr(os, "register_at_fork"):  # A child process has the pool, but none of its threads.
    os.register_at_fork(after_in_child=_pool.cache_clear)


def split(work: Callable[[int, int], int], count: int) -> int:
    """Call ``work(start, stop)`` on one run of ``range(count)`` per thread, and join the flags."""
    parts = min(THREADS, count)
    bounds = [count * part // parts for part in range(parts + 1)]
    others = [_pool().submit(work, *bounds[part : part + 2]) for part in range(1, parts)]
    flags = work(0, bounds[1])
    for other in others:
        flags |= other.result()
    return flags
