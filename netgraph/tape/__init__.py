"""Recording arithmetic on a tape, and running it fast. Nothing here knows an element class.

The modules that need numba are imported when a tape first runs.
"""

from netgraph.tape.recording import MEANING, Op, Tape
from netgraph.tape.traced import Traced, TraceError, lift

__all__ = ["MEANING", "Op", "Tape", "TraceError", "Traced", "lift"]
