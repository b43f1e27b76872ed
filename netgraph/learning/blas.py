"""Keeping a fit's linear algebra on one thread."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import scipy.linalg  # noqa: F401  Its BLAS must be loaded before the libraries are listed.
from threadpoolctl import ThreadpoolController

_libraries = cache(ThreadpoolController)  # Listing them takes milliseconds.
_lock = threading.Lock()
_fits = 0
_shared_limits: list[Any] = []


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Keep BLAS on one thread, and give its threads back however fits overlap.

    That is faster on small matrices, and keeps the sums in one order.

    Some libraries have a limit for each thread, which each fit sets and restores. Others have one
    for the process, which the first fit must set and the last restore. A call from a thread made
    for the purpose reaches only those.
    """
    global _fits
    libraries = _libraries()
    try:
        with _lock:
            _fits += 1
            if _fits == 1:
                _call_aside(lambda: _shared_limits.append(libraries.limit(limits=1)))
        with libraries.limit(limits=1):
            yield
    finally:
        with _lock:
            _fits -= 1
            if not _fits and _shared_limits:
                _call_aside(_shared_limits.pop().restore_original_limits)


def _call_aside(function: Callable[[], None]) -> None:
    thread = threading.Thread(target=function)
    try:
        thread.start()
    except RuntimeError:  # Python may refuse new threads once the main one has ended.
        function()
    else:
        thread.join()
