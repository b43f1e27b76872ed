"""The dual graph as a network: the backward walk, with elements as its signals.

Each BAction does its arithmetic on stand-ins for the elements, and so describes its own part of
the dual graph. Only the parts that the results need are then built.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any

from netgraph.elements import (
    Bias,
    Delay,
    Output,
    Parameter,
    ReLU,
    Signal,
    Summator,
    Synapse,
    TNetElement,
)
from netgraph.elements.arithmetic import build
from netgraph.elements.choices import Selector
from netgraph.elements.expression import Expression, parts
from netgraph.elements.group import GroupKind
from netgraph.elements.links import Terminal
from netgraph.graph import walk
from netgraph.graph.building.assembly import Assembly
from netgraph.graph.paths import feeding, ordered, reached
from netgraph.graph.running.careful import Careful
from netgraph.graph.running.schedule import picker, plan_back
from netgraph.graph.wiring import WiringError, collector_paused
from netgraph.names import unused

Variable = TNetElement | Parameter


@collector_paused()
def add_derivatives(
    net: Assembly, y: TNetElement, variables: Sequence[Variable]
) -> list[TNetElement]:
    """Add a group that computes ∂y/∂x for each of the variables, and return those elements."""
    between = _between(y, variables)
    reads = [[*element.Prev, *element.parameters.values()] for element in between]
    outside = [
        *dict.fromkeys(x for some in (variables, [y], *reads) for x in some if x not in between)
    ]
    place = {x: at for at, x in enumerate([*outside, *between])}
    signals = [Expression.of(x) for x in place]

    gains: dict[int, str] = {}  # By an expression's serial number, the gain that it is a part of.
    selected = (s for e in between if isinstance(e, Selector) for s in e.Prev if s in between)
    optional = reached(selected, lambda element: (s for s in element.Prev if s in between))
    actors: dict[Variable, Any] = {
        e: _Builder(e, signals[place[e]], gains, e in optional) for e in between
    }
    places = [[place[x] for x in some] for some in reads]
    steps = [(actors[e], picker(some), place[e]) for e, some in zip(between, places, strict=True)]
    way = plan_back(steps, places, [place[y]], len(outside))
    seed = Expression.of(1.0)  # It becomes an element, so that the dual signal has a visible start.
    duals = [seed]
    walk.backward(way.steps, signals, duals, lambda dual: dual)
    ends = way.leaving(duals, 0.0)
    results = [actors[x].BIn if x in between else ends[place[x]] for x in variables]

    labels = [f"{_numerator(net, y)}/∂{_called(net, x)}" for x in variables]
    needed = parts(results)
    start = (y.Prev[0] if isinstance(y, Output) else y).name
    with net.all_or_nothing(), net.group(net.free_name("dual"), GroupKind.DUAL, start) as dual:
        for part in needed:
            if part is seed:
                seed.built = net.add(Bias(Parameter(1.0, frozen=True)))
            gain = _gain_of(part, gains)
            with net.group(f"{dual.name}.{gain}", GroupKind.GAIN) if gain else nullcontext():
                build(net, part)
        added: list[TNetElement] = [
            net.add(Summator(name=unused(f"{dual.name}.{label}", net)), result)
            for label, result in zip(labels, results, strict=True)
        ]
    for part in needed:
        part.built = None  # A chain of sums becomes one summator only if nothing holds its links.
    return added


class _Builder:
    """Acts for an element in the walk, and notes which expressions make up its gain."""

    def __init__(
        self, element: TNetElement, signal: Signal, gains: dict[int, str], optional: bool
    ) -> None:
        self._element, self._signal, self._gains, self._optional = element, signal, gains, optional
        self.BIn: Signal = 0.0

    def BAction(self, dual: Signal, *values: Signal) -> Sequence[Signal]:
        element, twin = self._element, self._element.stand_in()
        if type(dual) is not Expression and dual == 0:  # It came back through a comparison.
            return [0.0] * len(values)
        twin.FOut = self._signal
        dual = twin.BIn = Expression.of(dual)  # Whatever is newer than this, the BAction made.
        sent = list(Careful(twin, float).BAction(dual, *values))
        # These hand the dual signal to their sources with no gain that could be NaN.
        safe = len(element.Prev) if isinstance(element, Synapse | ReLU | Selector) else 0
        for at in range(safe, len(sent) * self._optional):
            if type(sent[at]) is Expression and sent[at] is not dual:
                sent[at] = Expression("guard", dual, sent[at])
        # The dual of a gain is one gain again, with the sums between its elements.
        outer = element.enclosing(GroupKind.GAIN)
        for part in parts([dual, *sent], lambda part: part.serial in self._gains):
            is_own = part.serial > dual.serial and not isinstance(element, Synapse)
            self._gains[part.serial] = outer.name if outer else element.name * is_own
        return [self.BIn if signal is dual else signal for signal in sent]


def _between(y: TNetElement, variables: Sequence[Variable]) -> dict[TNetElement, None]:
    """Return, in order, the elements through which the variables act on y."""
    wanted = set(variables)
    upstream = feeding([y])
    first = [e for e in upstream if not wanted.isdisjoint([*e.Prev, *e.parameters.values()])]
    found = reached(first, lambda e: (c for c in e.Next if c in upstream))
    if delays := [element for element in upstream if type(element) is Delay and element in found]:
        raise WiringError(
            f"the way to {y.name!r} leads through the delay {delays[0].name!r}, so earlier rows "
            "count too; take the derivative in ng.unroll(net, steps)"
        )
    return dict.fromkeys(ordered({e: e.Prev for e in reversed(upstream) if e in found}))


def _gain_of(part: Expression, gains: dict[int, str]) -> str:
    """Where a gain sends two signals to one source, as that of x·x does, it adds them itself."""
    if part.function == "add" and not gains.get(part.serial):
        first, second = (gains.get(getattr(each, "serial", -1), "") for each in part.operands)
        gains[part.serial] = first * (first == second)
    return gains.get(part.serial, "")


def _numerator(net: Assembly, y: TNetElement) -> str:
    """Return ∂y or, if y is ∂u/∂x, just that: the next derivative is then ∂u/∂x/∂t."""
    source = y.Prev[0] if isinstance(y, Output) else y
    dual = source.enclosing(GroupKind.DUAL)
    if dual and source.name.startswith(f"{dual.name}.∂"):
        return source.name.removeprefix(f"{dual.name}.")
    return f"∂{_called(net, y)}"


def _called(net: Assembly, x: Variable) -> str:
    if isinstance(x, Parameter):
        return net.store.key_of(x)
    shown = [consumer for consumer in x.Next if isinstance(consumer, Output)]
    return (shown[0] if shown and not isinstance(x, Terminal) else x).name
