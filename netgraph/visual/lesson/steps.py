"""The steps of a lesson, and the JavaScript that gives their numbers. Both come from one trace."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from netgraph.elements import (
    Bias,
    Converter,
    Input,
    Output,
    Parameter,
    Signal,
    Synapse,
    TNetElement,
)
from netgraph.elements.choices import Selector
from netgraph.exporters.formats.javascript import javascript_function
from netgraph.graph.running.passes import SILENT
from netgraph.tape import Tape, Traced, lift
from netgraph.trace import Trace
from netgraph.visual.diagram.naming import given_name
from netgraph.visual.lesson import words
from netgraph.visual.lesson.cast import Cast
from netgraph.visual.lesson.error_steps import Objective
from netgraph.visual.lesson.fading import Fading
from netgraph.visual.lesson.ledger import Arc, Ledger, Line
from netgraph.visual.lesson.problem import Problem
from netgraph.visual.lesson.rules import Quantity, Rule
from netgraph.visual.lettering import typeset


def _descend(weight: Signal, rate: Signal, gradient: Signal) -> list[Signal]:
    return [weight - rate * gradient]


class Script:
    """One pass of backpropagation, as data for the page. Numbers go by their places in `ledger`.

    Attributes
    ----------
    elements, weights : list of dict
        The numbers that belong to each element, and to each trainable parameter.
    slopes : list of Quantity
        All that the pass finds: the derivative by each input, and by each weight.
    """

    def __init__(self, problem: Problem) -> None:
        net = problem.net
        self._problem, self._cast, self.fading = problem, Cast(net), Fading()
        self._by = f"∂{problem.objective}/∂"
        trace = self.trace = Trace(net, constants="none")
        ledger = self.ledger = Ledger(net)
        twins = trace.walk.twins
        self._signal = {element: ledger.keep(trace.walk.signal(element)) for element in twins}
        self._value = {p: ledger.keep(trace.parameters[p.slot]) for p in net.parameters.values()}
        self.elements: list[dict[str, Any]] = [{} for _ in net.elements]
        for element in twins:
            self._forward_step(element)

        answers = {y: Quantity(typeset(y.name), self._signal[y], "signal") for y in net.outputs}
        objective = self.objective = Objective(problem, trace, ledger, answers)
        for output, target in objective.targets.items():
            self.elements[ledger.numbers[output]]["target"] = target.at

        seeds = {output: ledger.results[seed.at] for output, seed in objective.seeds.items()}
        # A branch that a selector leaves out may have NaN for a slope, and must still send back 0.
        guarded = any(isinstance(element, Selector) for element in net.elements)
        entering = [seeds.get(output, SILENT) for output in net.outputs]
        self._duals = trace.backward(entering, guarded=guarded).parameters
        self._arrivals = defaultdict[TNetElement, list[tuple[Quantity, Arc | None]]](list)
        self._arrivals.update((y, [(seed, None)]) for y, seed in objective.seeds.items())
        self._shares = defaultdict[Parameter, list[tuple[Quantity, int | None]]](list)
        for element, twin in reversed(twins.items()):
            self._backward_step(element, twin)

        self._rate = Quantity("rate", ledger.keep(*trace.new_inputs(1)), "plain")
        self.weights = [self._weight(key, net.parameters[key]) for key in net.weight_names]
        duals = {x: self.elements[ledger.numbers[x]]["dual"] for x in net.inputs}
        self.slopes = [Quantity(self._by + typeset(x.name), at, "dual") for x, at in duals.items()]
        self.slopes += [
            Quantity(self._by + w["name"], w["gradient"], "gradient") for w in self.weights
        ]

    def javascript(self) -> dict[str, str]:
        """Return the source of each function that the page computes with."""
        trace, tape, objective, kept = self.trace, Tape(), self.objective, self.ledger.results
        sizes = {"p": len(trace.parameters), "x": len(trace.inputs), "d": len(objective.targets)}
        slopes = (self._duals[weight["slot"]] for weight in self.weights)
        results = {
            "walk": kept,
            "predict": [trace.walk.signal(output) for output in self._problem.outputs],
            "probabilities": objective.probabilities,
            "gradient": [kept[objective.value.at], *slopes],
        }
        (moved,) = _descend(*(Traced(tape, tape.input()) for _ in range(3)))
        return {
            **{
                name: javascript_function(trace.tape, sizes | {"rate": 1}, trace.nodes(signals))
                for name, signals in results.items()
                if signals
            },
            "descend": javascript_function(tape, {"v": 3}, [moved.node]),
            "rules": f"[{', '.join(formula.javascript for formula in self.ledger.rules.formulas)}]",
        }

    def _action_rules(self, element: TNetElement, dual: Quantity | None) -> list[Rule]:
        """Trace an element's FAction by itself or, given the dual signal, its BAction."""
        sources, held = element.Prev or [element] * isinstance(element, Input), element.parameters
        given = [
            Quantity(_numbered("input", place, len(sources)), self._signal[source], "signal")
            for place, source in enumerate(sources)
        ]
        given += [Quantity(self._cast.symbols[p], self._value[p], "weight") for p in held.values()]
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

        name = "FAction" if dual is None else "BAction"
        # Two elements of a user's class may differ in ways that cannot be seen from here.
        kind = (type(element), name, *settings.items()) if element.is_built_in() else None
        more = [] if dual is None else [Quantity("output", self._signal[element], "signal"), dual]
        return self.ledger.rules.trace(act, given + more, name, kind)

    def _about_delays(self, element: TNetElement, sentence: str) -> str:
        time = self._problem.time_of(element)
        is_fed = time and time - 1 in map(self._problem.time_of, element.Prev)
        return sentence.format(time - 1) if time and is_fed else ""

    def _forward_step(self, element: TNetElement) -> None:
        ledger, title = self.ledger, self._cast.titles[element]
        if isinstance(element, Input | Output):
            line: Line = Quantity(typeset(element.name), self._signal[element], "signal"), None
        else:
            (rule,) = self._action_rules(element, None)
            line = Quantity("output", self._signal[element], "signal"), rule
        sentence = words.sentence(element, False) + self._about_delays(element, words.DELAYED)
        if self._problem.time_of(element) == -1:
            sentence = words.INITIAL_STATE
        arcs = ledger.arcs_into(element)
        ledger.step("forward", f"{title} · FAction", sentence, [line], [element], arcs)
        # The diagram itself gives the value of a frozen parameter that has no name.
        is_named = isinstance(element, Synapse | Bias) and given_name(element)
        shown = [p for p in element.parameters.values() if p.name or not p.frozen or is_named]
        self.elements[ledger.numbers[element]] = {
            "title": title,
            "signal": self._signal[element],
            "weights": [self._value[p] for p in shown],
            "gradients": [],
        }

    def _backward_step(self, element: TNetElement, twin: TNetElement) -> None:
        ledger, cast, sources = self.ledger, self._cast, element.Prev
        title, entry = cast.titles[element], self.elements[ledger.numbers[element]]
        is_loose = not isinstance(twin.BIn, Traced)
        dual = self._arriving_dual(element, twin.BIn, is_loose)
        entry["dual"], arcs = dual.at, ledger.arcs_into(element)
        places = [ledger.keep(signal) for signal in twin._sent or ()]
        rules: Sequence[Rule | None]
        rules = [None] * len(places) if is_loose else self._action_rules(element, dual)

        lines: list[Line] = []
        if isinstance(element, Input):
            lines.append((dual._replace(symbol=self._by + typeset(element.name)), None))
        are_alike = len(sources) > 1 and all(rule == rules[0] for rule in rules[: len(sources)])
        for place, (source, arc) in enumerate(zip(sources, arcs, strict=True)):
            at = places[0 if are_alike else place]
            self._arrivals[source].append((Quantity(f"from {title}", at, "dual"), arc))
            symbol = "each input" if are_alike else _numbered("input", place, len(sources))
            if not (are_alike and place):
                lines.append((Quantity(f"back to {symbol}", at, "dual"), rules[place]))
                way = f"{title} to {symbol}" if len(sources) > 1 else title
                self.fading.sent(at, dual.at, element, way)
        shared, time = [], self._problem.time_of(element)
        for place, p in enumerate(
            element.parameters.values(), len(places) - len(element.parameters)
        ):
            if not p.frozen:
                gradient = Quantity(self._by + cast.symbols[p], places[place], "gradient")
                self._shares[p].append((gradient._replace(symbol=f"from {title}"), time))
                entry["gradients"].append(gradient.at)
                self.fading.gradient(gradient.at, dual.at, element, title)
                if cast.is_shared(p):
                    shared.append(p)
                    whose = "share" if time is None else f"step {max(time, 0)}'s share"
                    gradient = gradient._replace(symbol=f"{whose} of {gradient.symbol}")
                lines.append((gradient, rules[place]))

        objective = "the error" if self._problem.loss else self._problem.objective
        if not is_loose:
            sentence = words.sentence(element, True, bool(shared), objective)
            sentence += self._about_delays(element, words.BACK_IN_TIME)
        elif isinstance(element, Output) and self._problem.loss:
            sentence = words.NO_TARGET
        else:
            sentence = words.LOOSE.format(objective)
        lines = lines or [(dual, None)]
        ledger.step("backward", f"{title} · BAction", sentence, lines, [element], arcs)
        for parameter in dict.fromkeys(shared):
            if len(self._shares[parameter]) == len(cast.holders[parameter]):
                self._sum_of_shares(parameter)

    def _arriving_dual(self, element: TNetElement, total: Signal, is_loose: bool) -> Quantity:
        """Return the element's dual signal. At a branch point, adding it up is a step."""
        ledger, arrivals = self.ledger, self._arrivals[element]
        if len(arrivals) == 1:
            return arrivals[0][0]._replace(symbol="dual")
        dual, terms = Quantity("dual", ledger.keep(total), "dual"), [term for term, _ in arrivals]
        self.fading.link(dual.at, [term.at for term in terms])
        if arrivals and not is_loose:
            title = f"Branch point after {self._cast.titles[element]}"
            arcs = [arc for _, arc in arrivals if arc]
            ledger.step(
                "backward", title, words.BRANCH, [ledger.total(dual, terms)], [element], arcs
            )
        return dual

    def _sum_of_shares(self, parameter: Parameter) -> None:
        ledger, symbol, uses = self.ledger, self._cast.symbols[parameter], self._shares[parameter]
        holders, sentence = self._cast.holders[parameter], words.SHARED
        shares, times = [share for share, _ in uses], {time for _, time in uses}
        if len(times) > 1:
            sentence = words.SHARED_IN_TIME
        if len(times) == len(holders) and -1 not in times:
            shares = [share._replace(symbol=f"step {time}") for share, time in uses]
        total = Quantity(self._by + symbol, ledger.keep(self._duals[parameter.slot]), "gradient")
        self.fading.link(total.at, [share.at for share in shares])
        line = ledger.total(total, shares)
        ledger.step("backward", f"Shared weight {symbol}", sentence, [line], holders)
        self._shares[parameter] = [(total, None)]

    def _weight(self, key: str, parameter: Parameter) -> dict[str, Any]:
        """Describe a weight, and write its update if there is an error to lower."""
        ledger, symbol = self.ledger, self._cast.symbols[parameter]
        holders = self._cast.holders[parameter]
        new = old = Quantity(symbol, self._value[parameter], "weight")
        shares = self._shares[parameter]  # There are none if no element holds it.
        gradient = Quantity(
            self._by + symbol, shares[0][0].at if shares else ledger.keep(0.0), "gradient"
        )
        if self._problem.loss:
            given = [old, self._rate, gradient]
            (moved,) = _descend(*(ledger.results[quantity.at] for quantity in given))
            new = Quantity(f"new {symbol}", ledger.keep(moved), "weight")
            (rule,) = ledger.rules.trace(_descend, given)
            ledger.step("update", f"Update {symbol}", words.UPDATE, [(new, rule)], holders)
        return {
            "name": symbol,
            "key": key,
            "slot": parameter.slot,
            "value": old.at,
            "gradient": gradient.at,
            "updated": new.at,
            "elements": [ledger.numbers[holder] for holder in holders],
        }


def _numbered(stem: str, place: int, count: int) -> str:
    return stem + typeset(f"x{place + 1}")[1:] * (count > 1)
