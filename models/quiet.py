"""The conditions under which a fit's linear algebra runs."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import numpy as np
import scipy.linalg  # noqa: F401  Its BLAS must be loaded before the libraries are listed.
from threadpoolctl import ThreadpoolController

_libraries = cache(ThreadpoolController)  # Listing them takes milliseconds.


@contextmanager
def quiet_algebra() -> Iterator[None]:
    """Use one thread, which is faster on small matrices and keeps the sums in one order.

    Overflow gives no warning, since a trial step that overflows is simply rejected.
    """
    with _libraries().limit(limits=1), np.errstate(all="ignore"):
        yield
