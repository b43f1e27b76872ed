"""The two walks, made with traced values so that they leave a tape."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Literal

from netgraph.elements import Signal
from netgraph.elements.parameter import SIMPLE_VALUES
from netgraph.elements.purity import Surroundings
from netgraph.graph.walk import ActionError, Duals, Walk, route_of
from netgraph.graph.wiring import Graph
from netgraph.tape import Tape, Traced, TraceError, lift


class Trace:
    """One step of a network on a new tape. The elements' own signals are left as they are.

    The tape's inputs are the network's inputs, then the values that its delays hold, then any
    made by `new_inputs`. `constants` says which parameters are written as their present values:
    by default, those frozen at a simple value.

    Examples
    --------
    >>> import netgraph as ng
    >>> net = ng.Network()
    >>> _ = net.output("y", net.add(ng.Synapse(3.0), net.input("x")))
    >>> trace = Trace(net)
    >>> print(trace.tape.listing(trace.nodes(trace.outputs)))
    v1 = parameter 0
    v2 = input 0
    v3 = mul v1 v2
    """

    def __init__(
        self,
        net: Graph,
        constants: Literal["none", "simple", "all"] = "simple",
        tape: Tape | None = None,
    ) -> None:
        if random := Surroundings(net.elements).random:
            raise TraceError(
                f"cannot record a tape: {random!r} draws random numbers, and a tape would repeat "
                "one of them for ever; feed the noise in through an input"
            )
        tape = self.tape = tape or Tape()
        self.parameters = [lift(tape, 0)] * net.store.size  # A removed one leaves an empty slot.
        for p in net.parameters.values():
            is_simple = constants == "simple" and p.frozen and p.value in SIMPLE_VALUES
            is_constant = is_simple or constants == "all"
            node = tape.constant(p.value) if is_constant else tape.parameter(p.slot)
            self.parameters[p.slot] = Traced(tape, node)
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
