"""From a tape to machine code. Importing any of this loads numba."""

import lazy_loader

# numba is slow to import, so it waits until a tape first runs.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
