"""From a tape to machine code. Importing any of this loads numba."""
