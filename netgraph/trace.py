"""The two walks, made with traced values so that they leave a tape."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from types import MethodType
from typing import Literal

import numpy as np

from netgraph.elements import Signal, TNetElement
from netgraph.elements.parameter import SIMPLE_VALUES
from netgraph.elements.purity import Surroundings
from netgraph.graph.running.careful import ActionError, act
from netgraph.graph.running.passes import Duals, Pass
from netgraph.graph.wiring import Graph
from netgraph.tape import Tape, Traced, TraceError, lift

_PROBES = 0.3, -1.7, 12.9, -150.1  # Of both signs, near and far, and at no likely kink.
_DUAL = 0.7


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
        if random := Surroundings(net.users_own).random:
            raise TraceError(
                f"cannot record a tape: {random!r} draws random numbers, and a tape would repeat "
                "one of them for ever; feed the noise in through an input"
            )
        tape = self.tape = tape or Tape()
        self.parameters = [lift(tape, 0)] * net.store.size  # A removed one leaves an empty slot.
        for p in net.parameters.values():
            is_simple = p._frozen and constants == "simple" and p.value in SIMPLE_VALUES
            is_constant = is_simple or constants == "all"
            node = tape.constant(p.value) if is_constant else tape.parameter(p.slot)
            self.parameters[p.slot] = Traced(tape, node)
        self.made_inputs: list[Traced] = []
        self.inputs = self.new_inputs(len(net.inputs))
        self.state = self.new_inputs(len(net.delays))
        outside = self.parameters + self.inputs + self.state
        self.lift = MethodType(lift, tape)  # Quicker than a partial.
        with explained():
            self.walk = Pass(net, outside, self.lift, stand_ins=True)
            for element in {(type(e), len(e.Prev)): e for e in self.walk.route.users_own}.values():
                values = [parameter.value for parameter in element.parameters.values()]
                points = ([x + k for k in range(len(element.Prev))] + values for x in _PROBES)
                if found := disagreement(element, points):
                    raise TraceError(f"cannot record a tape: {found}")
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
        with explained():
            return self.walk.backward(seeds, advanced, guarded)

    def nodes(self, signals: Iterable[Signal]) -> list[int]:
        """Return the tape's node for each signal, which may be a plain number."""
        return [(x if type(x) is Traced else self.lift(x)).node for x in signals]


def disagreement(element: TNetElement, points: Iterable[Sequence[float]]) -> str | None:
    """Say where a user's actions give other numbers on a tape than in a walk.

    They can if they test a signal's type, catch its refusals, or remember earlier calls.
    """
    tape, traced, walked = Tape(), element.stand_in(), element.stand_in()
    nodes: list[int] = []
    for point in points:
        try:
            if not nodes:
                dual, *values = (Traced(tape, tape.input()) for _ in (_DUAL, *point))
                traced.FOut, traced.BIn = lift(tape, traced.FAction(*values)), dual
                nodes = [lift(tape, traced.FOut).node]
                nodes += [lift(tape, sent).node for sent in traced.BAction(dual, *values)]
        except Exception:  # Whatever needs the action that failed will say why.
            if not nodes:
                return None
        try:
            with np.errstate(all="ignore"):
                walked.FOut, walked.BIn = float(act(walked, "FAction", point)), _DUAL
                sent = act(walked, "BAction", (_DUAL, *point)) if nodes[1:] else ()
        except ActionError:
            continue
        taped = tape.evaluate([_DUAL, *point], nodes)
        for at, (a, b) in enumerate(zip(map(float, [walked.FOut, *sent]), taped, strict=False)):
            if not (math.isclose(a, b, rel_tol=1e-6, abs_tol=1e-9) or (a != a and b != b)):
                return (
                    f"{'BAction' if at else 'FAction'} of {element.name!r} "
                    f"({type(element).__name__}) gives {a:.8g} in the walk, but {b:.8g} on the "
                    f"tape, at ({', '.join(f'{value:.6g}' for value in point[:6])}); an action may "
                    "use only its arguments, arithmetic and NumPy"
                )
    return None


@contextmanager
def explained() -> Iterator[None]:
    try:
        yield
    except ActionError as error:
        advice = "" if "np.where" in str(error) else "; use arithmetic, np.exp, np.where and so on"
        raise TraceError(f"cannot record a tape: {error}{advice}") from error
