"""Reading a stream's saved state, which may be damaged."""

from typing import Any

import numpy as np

from ..topologies.pieces import Floats


def numbers(data: Any, *shape: int) -> Floats:
    """Return finite numbers of a given shape."""
    array = np.array(data, dtype=float).reshape(shape)
    if not np.isfinite(array).all():
        raise ValueError("a number is missing")
    return array
