"""The steps of a lesson, and the JavaScript that gives their numbers. Both come from one trace."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import Any

from netgraph.elements import Converter, Input, Output, Parameter, Signal, TNetElement
from netgraph.elements.choices import Selector
from netgraph.exporters.formats.javascript import javascript_function
from netgraph.graph.losses import Loss
from netgraph.graph.wiring import Graph
from netgraph.tape import Tape, Traced, lift
from netgraph.trace import Trace
from netgraph.visual.lesson import words
from netgraph.visual.lesson.rules import Quantity, Rules
from netgraph.visual.lettering import typeset

Arc = tuple[int, int]  # The number of the element that it enters, and its place among the sources.


def _descend(weight: Signal, rate: Signal, gradient: Signal) -> list[Signal]:
    return [weight - rate * gradient]


def _total(*signals: Signal) -> list[Signal]:
    return [sum(signals)]


class Script:
    """One pass of backpropagation, as data for the page.

    The page's function ``walk`` returns every number of the pass in one array, and everything here
    refers to a number by its place in that array.

    Attributes
    ----------
    steps : list of dict
        In order, each with its phase, title, sentence, lines, and the elements and arcs to light.
    elements, weights : list of dict
        The numbers that belong to each element, and to each trainable parameter.
    """

    def __init__(self, net: Graph) -> None:
        self._net, self._rules, self._results = net, Rules(), list[Signal]()
        self._numbers = {element: number for number, element in enumerate(net.elements)}
        self._keys = {parameter: typeset(key) for key, parameter in net.parameters.items()}
        self._holders: defaultdict[Parameter, list[TNetElement]] = defaultdict(list)
        self._symbols = dict(self._keys)
        for element in net.elements:
            for role, p in element.parameters.items():
                self._holders[p].append(element)
                needs_key = p.name or len(self._holders[p]) > 1
                self._symbols[p] = self._keys[p] if needs_key else words.short_name(element, role)

        trace = self._trace = Trace(net, constants="none")
        self._targets = trace.new_inputs(len(net.outputs))
        self._loss = Loss.of("squared", len(net.outputs))
        self._error, self._seeds = self._loss(trace.outputs, self._targets, trace.lift)
        # A branch that a selector leaves out may have NaN for a slope, and must still send back 0.
        guarded = any(isinstance(element, Selector) for element in net.elements)
        self._duals = trace.backward(self._seeds, guarded=guarded).parameters
        twins = trace.walk.twins
        self._signal = {element: self._keep(trace.walk.signal(element)) for element in twins}
        self._value = {p: self._keep(trace.parameters[p.slot]) for p in self._keys}
        self._arrivals: defaultdict[TNetElement, list[tuple[Quantity, Arc | None]]]
        self._arrivals, self._shares = (
            defaultdict(list),
            defaultdict[Parameter, list[Quantity]](list),
        )

        self.steps: list[dict[str, Any]] = []
        self.elements: list[dict[str, Any]] = [{} for _ in net.elements]
        for element in twins:
            self._forward_step(element)
        self.error = self._error_step()
        for element, twin in reversed(twins.items()):
            self._backward_step(element, twin)
        rate = Quantity("rate", self._keep(*trace.new_inputs(1)), "plain")
        self.weights = [self._update_step(p, rate) for p in self._keys if not p.frozen]

    def javascript(self) -> dict[str, str]:
        """Return the source of each function that the page computes with."""
        trace, tape = self._trace, Tape()
        sizes = {"p": len(trace.parameters), "x": len(trace.inputs), "d": len(self._targets)}
        results = {
            "walk": self._results,
            "predict": trace.outputs,
            "gradient": [self._error, *(self._duals[slot] for slot in self._net.weight_slots)],
        }
        (moved,) = _descend(*(Traced(tape, tape.input()) for _ in range(3)))
        return {
            **{
                name: javascript_function(trace.tape, sizes | {"rate": 1}, trace.nodes(signals))
                for name, signals in results.items()
            },
            "descend": javascript_function(tape, {"v": 3}, [moved.node]),
            "rules": "[" + ", ".join(self._rules.functions) + "]",
        }

    def _keep(self, signal: Signal) -> int:
        self._results.append(signal)
        return len(self._results) - 1

    def _step(
        self,
        phase: str,
        title: str,
        sentence: str,
        lines: Sequence[tuple[Quantity, dict[str, Any] | None]],
        elements: Sequence[TNetElement],
        arcs: Sequence[Arc] = (),
    ) -> None:
        self.steps.append(
            {
                "phase": phase,
                "title": title,
                "sentence": sentence,
                "lines": [{"result": result._asdict(), "rule": rule} for result, rule in lines],
                "elements": [self._numbers[element] for element in elements],
                "arcs": arcs,
            }
        )

    def _arcs_into(self, element: TNetElement) -> list[Arc]:
        return [(self._numbers[element], place) for place in range(len(element.Prev))]

    def _action_rules(self, element: TNetElement, dual: Quantity | None) -> list[dict[str, Any]]:
        """Trace an element's FAction by itself or, given the dual signal, its BAction."""
        sources, held = element.Prev or [element] * isinstance(element, Input), element.parameters
        given = [
            Quantity(_numbered("input", place, len(sources)), self._signal[source], "signal")
            for place, source in enumerate(sources)
        ]
        given += [Quantity(self._symbols[p], self._value[p], "weight") for p in held.values()]
        # A converter's fixed settings are written as numbers, so that a cube's slope is 3 × x².
        settings = {
            place: p.value
            for place, p in enumerate(held.values(), len(sources))
            if p.frozen and not p.name and isinstance(element, Converter)
        }

        def act(*signals: Signal) -> Sequence[Signal]:
            twin = element.stand_in()
            values = list(signals[: len(given)])
            for place, value in settings.items():
                values[place] = lift(signals[0].tape, value)
            output = twin.FAction(*values)  # An element may keep more than FOut for its BAction.
            if dual is None:
                return [output]
            twin.FOut, twin.BIn = signals[-2:]
            return twin.BAction(twin.BIn, *values)

        if dual is None:
            return self._rules.trace(act, given, "FAction")
        output = Quantity("output", self._signal[element], "signal")
        return self._rules.trace(act, [*given, output, dual], "BAction")

    def _forward_step(self, element: TNetElement) -> None:
        is_terminal = isinstance(element, (Input, Output))
        symbol = typeset(element.name) if is_terminal else "output"
        (rule,) = self._action_rules(element, None)
        line = Quantity(symbol, self._signal[element], "signal"), None if is_terminal else rule
        title, sentence = f"{words.title(element)} · FAction", words.sentence(element, False)
        self._step("forward", title, sentence, [line], [element], self._arcs_into(element))
        # The diagram itself gives the value of a frozen parameter that it has no name for.
        held = element.parameters.items()
        shown = [p for role, p in held if not p.frozen or self._symbols[p] != role]
        self.elements[self._numbers[element]] = {
            "title": words.title(element),
            "signal": self._signal[element],
            "weights": [self._value[p] for p in shown],
            "gradients": [],
        }

    def _error_step(self) -> int:
        outputs, count = self._net.outputs, len(self._targets)
        given = [
            Quantity(typeset(output.name), self._signal[output], "signal") for output in outputs
        ]
        given += [
            Quantity(_numbered("target", place, count), self._keep(target), "plain")
            for place, target in enumerate(self._targets)
        ]

        def loss(*signals: Signal) -> list[Signal]:
            error, seeds = self._loss(
                signals[:count], signals[count:], partial(lift, signals[0].tape)
            )
            return [error, *seeds]

        results = [Quantity("E", self._keep(self._error), "plain")]
        for output, seed, target in zip(outputs, self._seeds, given[count:], strict=True):
            self.elements[self._numbers[output]]["target"] = target.at
            # An output that also feeds other elements gets the rest of its derivative from them.
            symbol = f"{'direct ' * bool(output.Next)}∂E/∂{typeset(output.name)}"
            results.append(Quantity(symbol, self._keep(seed), "dual"))
            self._arrivals[output].append((results[-1], None))
        lines = list(zip(results, self._rules.trace(loss, given, "error"), strict=True))
        self._step("error", "The error", words.ERROR, lines, outputs)
        return results[0].at

    def _backward_step(self, element: TNetElement, twin: TNetElement) -> None:
        title, entry = f"{words.title(element)} · BAction", self.elements[self._numbers[element]]
        is_loose = not isinstance(twin.BIn, Traced)
        dual = self._arriving_dual(element, twin.BIn, is_loose)
        entry["dual"], sources = dual.at, element.Prev
        places = [self._keep(signal) for signal in twin._sent or ()]
        rules: Sequence[dict[str, Any] | None]
        rules = [None] * len(places) if is_loose else self._action_rules(element, dual)

        lines: list[tuple[Quantity, dict[str, Any] | None]] = []
        if isinstance(element, Input):
            lines.append((dual._replace(symbol=f"∂E/∂{typeset(element.name)}"), None))
        are_alike = len(sources) > 1 and all(rule == rules[0] for rule in rules[: len(sources)])
        for place, (source, arc) in enumerate(zip(sources, self._arcs_into(element), strict=True)):
            at = places[0 if are_alike else place]
            self._arrivals[source].append(
                (Quantity(f"from {words.title(element)}", at, "dual"), arc)
            )
            symbol = "each input" if are_alike else _numbered("input", place, len(sources))
            if not (are_alike and place):
                lines.append((Quantity(f"back to {symbol}", at, "dual"), rules[place]))
        trained = []
        first = len(places) - len(element.parameters)
        for place, p in enumerate(element.parameters.values(), first):
            if not p.frozen:
                symbol = f"{'share of ' * (len(self._holders[p]) > 1)}∂E/∂{self._symbols[p]}"
                lines.append((Quantity(symbol, places[place], "gradient"), rules[place]))
                self._shares[p].append(lines[-1][0]._replace(symbol=f"from {words.title(element)}"))
                entry["gradients"].append(places[place])
                trained.append(p)
        shared = [p for p in dict.fromkeys(trained) if len(self._holders[p]) > 1]
        sentence = words.LOOSE if is_loose else words.sentence(element, True, bool(shared))
        lines = lines or [(dual, None)]
        self._step("backward", title, sentence, lines, [element], self._arcs_into(element))
        for parameter in shared:
            if len(self._shares[parameter]) == len(self._holders[parameter]):
                self._sum_of_shares(parameter)

    def _arriving_dual(self, element: TNetElement, total: Signal, is_loose: bool) -> Quantity:
        """Return the element's dual signal. At a branch point, adding it up is a step."""
        arrivals = self._arrivals[element]
        if len(arrivals) == 1:
            return arrivals[0][0]._replace(symbol="dual")
        dual = Quantity("dual", self._keep(total), "dual")
        if arrivals and not is_loose:
            (rule,) = self._rules.trace(_total, [quantity for quantity, _ in arrivals])
            title, arcs = (
                f"Branch point after {words.title(element)}",
                [a for _, a in arrivals if a],
            )
            self._step("backward", title, words.BRANCH, [(dual, rule)], [element], arcs)
        return dual

    def _sum_of_shares(self, parameter: Parameter) -> None:
        key = self._keys[parameter]
        total = Quantity(f"∂E/∂{key}", self._keep(self._duals[parameter.slot]), "gradient")
        (rule,) = self._rules.trace(_total, self._shares[parameter])
        self._shares[parameter] = [total]
        title = f"Shared weight {key}"
        self._step("backward", title, words.SHARED, [(total, rule)], self._holders[parameter])

    def _update_step(self, parameter: Parameter, rate: Quantity) -> dict[str, Any]:
        key, symbol = self._keys[parameter], self._symbols[parameter]
        shares = self._shares[parameter]
        given = [
            Quantity(symbol, self._value[parameter], "weight"),
            rate,
            Quantity(f"∂E/∂{symbol}", shares[0].at if shares else self._keep(0.0), "gradient"),
        ]
        (moved,) = _descend(*(self._results[quantity.at] for quantity in given))
        new = Quantity(f"new {symbol}", self._keep(moved), "weight")
        (rule,) = self._rules.trace(_descend, given)
        self._step("update", f"Update {key}", words.UPDATE, [(new, rule)], self._holders[parameter])
        return {
            "name": key,
            "slot": parameter.slot,
            "value": given[0].at,
            "gradient": given[2].at,
            "updated": new.at,
            "elements": self.steps[-1]["elements"],
        }


def _numbered(stem: str, place: int, count: int) -> str:
    return stem + typeset(f"x{place + 1}")[1:] * (count > 1)
