"""The turn of a lesson: from the outputs to what is differentiated, and to its dual signals."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

import numpy as np

from netgraph.elements import Output, Signal
from netgraph.elements.choices import Selector
from netgraph.graph.losses import Loss
from netgraph.tape import lift
from netgraph.trace import Trace
from netgraph.visual.lesson import words
from netgraph.visual.lesson.ledger import Ledger
from netgraph.visual.lesson.problem import Problem
from netgraph.visual.lesson.rules import Action, Quantity


class Objective:
    """Writes the steps between the two walks, given each output's signal.

    Attributes
    ----------
    value : Quantity
        The error; or with no targets the output itself, or the sum of several.
    seeds, targets : dict
        By output, the dual signal that enters there, and the target.
    probabilities : list
        With cross-entropy, the signal of each output's probability.
    """

    def __init__(
        self, problem: Problem, trace: Trace, ledger: Ledger, signals: dict[Output, Quantity]
    ) -> None:
        self._problem, self._trace, self._ledger, self._signals = problem, trace, ledger, signals
        self.seeds: dict[Output, Quantity] = {}
        self.targets: dict[Output, Quantity] = {}
        self.probabilities: list[Signal] = []
        self.value = self._errors(problem.loss) if problem.loss else self._outputs_themselves()

    def _seed(self, output: Output, signal: Signal) -> Quantity:
        # An output that also feeds other elements gets the rest of its derivative from them.
        slope = f"∂{self._problem.objective}/∂{self._signals[output].symbol}"
        self.seeds[output] = Quantity(
            "direct " * bool(output.Next) + slope, self._ledger.keep(signal), "dual"
        )
        return self.seeds[output]

    def _total(self, phase: str, title: str, sentence: str, terms: list[Quantity]) -> Quantity:
        ledger, symbol = self._ledger, self._problem.objective
        if [term.symbol for term in terms] == [symbol]:
            return terms[0]
        total = Quantity(symbol, ledger.keep(sum(ledger.results[t.at] for t in terms)), "plain")
        ledger.step(phase, title, sentence, [ledger.total(total, terms)], self._problem.outputs)
        return total

    def _outputs_themselves(self) -> Quantity:
        outputs, symbol = self._problem.outputs, self._problem.objective
        sentence = words.SUM_OF_OUTPUTS if outputs[1:] else words.SHORT_NAME
        terms = [self._signals[output] for output in outputs]
        value = self._total("forward", "What is differentiated", sentence.format(symbol), terms)
        lines = [(self._seed(output, 1.0), None) for output in outputs]
        sentence = (words.START_FROM_ONES if outputs[1:] else words.START_FROM_ONE).format(symbol)
        self._ledger.step("backward", "The dual graph starts from 1", sentence, lines, outputs)
        return value

    def _errors(self, loss: Loss) -> Quantity:
        scored = self._problem.scored
        terms = [self._error(loss, time, outputs) for time, outputs in scored.items()]
        return self._total("error", "The whole error", words.WHOLE_ERROR, terms)

    def _error(self, loss: Loss, time: int, outputs: Sequence[Output]) -> Quantity:
        problem, trace, ledger, count = self._problem, self._trace, self._ledger, len(outputs)
        answers = [self._signals[output] for output in outputs]
        targets = [
            Quantity(self._about("target", answer, time), ledger.keep(target), "plain")
            for answer, target in zip(answers, trace.new_inputs(count), strict=True)
        ]
        self.targets |= zip(outputs, targets, strict=True)
        signals = [ledger.results[quantity.at] for quantity in answers + targets]
        chooses = any(isinstance(element, Selector) for element in loss.graph)
        guarded = chooses and problem.loss_name == "custom"  # Its unused branch may be NaN.
        value, duals = loss(signals[:count], signals[count:], trace.lift, guarded)
        symbol = f"E[{time}]" if len(problem.scored) > 1 else "E"
        error = Quantity(symbol, ledger.keep(value), "plain")
        seeds = [*map(self._seed, outputs, duals)]

        def step(
            title: str,
            sentence: str,
            results: list[Quantity],
            action: Action,
            given: list[Quantity],
        ) -> None:
            lines = [*zip(results, ledger.rules.trace(action, given), strict=True)]
            title += f" at step {time}" * bool(problem.steps)
            ledger.step("error", title, sentence, lines, outputs)

        if problem.loss_name != "cross-entropy":
            sentence = words.ERRORS[problem.loss_name or ""]
            action = partial(_huber if problem.loss_name == "huber" else _walked, loss)
            step("The error", sentence, [error, *seeds], action, answers + targets)
            return error
        # The loss is −ln p of whichever class is called true, so it also gives the probabilities.
        surprises = (loss(signals[:count], true, trace.lift)[0] for true in np.eye(count).tolist())
        self.probabilities += [np.exp(-surprise) for surprise in surprises]
        shares = [
            Quantity(self._about("p", answer, time), ledger.keep(p), "signal")
            for answer, p in zip(answers, self.probabilities[-count:], strict=True)
        ]
        first, second, third = words.MANY_CLASSES if count > 1 else words.TWO_CLASSES
        step("Softmax" if count > 1 else "The probability", first, shares, _softmax, answers)
        step("The error", second, [error], _surprise, shares + targets)
        step("The error's slope", third, seeds, _excess, shares + targets)
        return error

    def _about(self, stem: str, answer: Quantity, time: int) -> str:
        """Return as short a symbol as tells the outputs apart: p, p[2] or p(cat)."""
        if len(self._problem.scored[time]) > 1:
            return f"{stem}({answer.symbol})"
        return stem + f"[{time}]" * bool(self._problem.steps)


def _walked(loss: Loss, *signals: Signal) -> list[Signal]:
    count = loss.count
    error, seeds = loss(signals[:count], signals[count:], partial(lift, signals[0].tape))
    return [error, *seeds]


# What follows only words the steps, as a textbook would. The page's numbers come from the loss's
# own graph, whose choices and guards against overflow would hide the idea.


def _huber(loss: Loss, *signals: Signal) -> list[Signal]:
    slopes = [np.clip(distance, -1, 1) for distance in _excess(*signals)]
    return [_walked(loss, *signals)[0], *slopes]


def _softmax(*logits: Signal) -> list[Signal]:
    if len(logits) == 1:
        return [1 / (1 + np.exp(-logits[0]))]
    return [np.exp(logit) / sum(map(np.exp, logits)) for logit in logits]


def _pairs(signals: Sequence[Signal]) -> list[tuple[Signal, Signal]]:
    return [*zip(signals, signals[len(signals) // 2 :], strict=False)]


def _surprise(*signals: Signal) -> list[Signal]:
    pairs = _pairs(signals)
    if len(pairs) == 1:
        pairs += [(1 - p, 1 - target) for p, target in pairs]
    return [-sum(target * np.log(p) for p, target in pairs)]


def _excess(*signals: Signal) -> list[Signal]:
    return [p - target for p, target in _pairs(signals)]
