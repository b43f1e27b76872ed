"""Recording arithmetic on a tape. Nothing here knows an element class."""

from netgraph.tape.primitives import TEXT_FUNCTIONS, Op
from netgraph.tape.recording import Tape
from netgraph.tape.traced import Traced, TraceError, lift

__all__ = ["TEXT_FUNCTIONS", "Op", "Tape", "TraceError", "Traced", "lift"]
