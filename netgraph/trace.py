"""The two walks, made with traced values so that they leave a tape."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from netgraph.elements import Signal
from netgraph.graph import Graph
from netgraph.tape import Tape, Traced, TraceError, lift
from netgraph.walk import ActionError, Duals, Walk, route_of


class Trace:
    """One step of a network on a new tape. The elements' own signals are left as they are.

    The tape's inputs are the network's inputs, then the values that its delays hold, then any
    made by `new_inputs`. With `constants`, parameters are written as their present values.

    Examples
    --------
    >>> import netgraph as ng
    >>> net = ng.Network()
    >>> _ = net.output("y", net.add(ng.Synapse(3.0), net.input("x")))
    >>> trace = Trace(net)
    >>> print(trace.tape.listing(trace.nodes(trace.outputs)))
    v0 = parameter 0
    v1 = input 0
    v2 = mul v0 v1
    """

    def __init__(self, net: Graph, constants: bool = False) -> None:
        tape = self.tape = Tape()
        values = net.store.values[: net.store.size].tolist()
        leaves = (
            map(tape.constant, values) if constants else map(tape.parameter, range(len(values)))
        )
        self.parameters = [Traced(tape, node) for node in leaves]
        self.made_inputs: list[Traced] = []
        self.inputs = self.new_inputs(len(net.inputs))
        self.state = self.new_inputs(len(net.delays))
        outside = self.parameters + self.inputs + self.state
        with _explained():
            self.walk = Walk(route_of(net), outside, partial(lift, tape), stand_ins=True)
        self.outputs: list[Traced] = self.walk.outputs
        self.next_state: list[Traced] = self.walk.next_state

    def new_inputs(self, count: int) -> list[Traced]:
        inputs = [Traced(self.tape, self.tape.input()) for _ in range(count)]
        self.made_inputs += inputs
        return inputs

    def backward(
        self, seeds: Sequence[Signal], advanced: Sequence[Signal] = (), guarded: bool = False
    ) -> Duals:
        """Add a walk of the dual graph to the tape."""
        with _explained():
            return self.walk.backward(seeds, advanced, guarded)

    def nodes(self, signals: Iterable[Signal]) -> list[int]:
        """Return the tape's node for each signal, which may be a plain number."""
        return [lift(self.tape, signal).node for signal in signals]


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except ActionError as error:
        advice = "" if "np.where" in str(error) else "; use arithmetic, np.exp, np.where and so on"
        raise TraceError(f"cannot record a tape: {error}{advice}") from error
