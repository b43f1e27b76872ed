"""One pass as a student works it on paper, where each result is rounded before it is used again."""

from __future__ import annotations

import copy
import math
from decimal import ROUND_HALF_UP, Context
from typing import Any

from netgraph.visual.lesson.problem import Problem
from netgraph.visual.lesson.rules import Rule
from netgraph.visual.lesson.steps import Script

_DIGITS = range(4, 16)
_TOLERANCE = 0.005  # So that a student who rounds nothing gets the key's numbers too, within this.
_NOISE = 1e-13  # What rounding in the computer leaves of a true zero.


def exact_values(problem: Problem, script: Script, rate: float) -> list[float]:
    """Return what the page's ``walk`` gives on the first row."""
    trace, tape = script.trace, copy.copy(script.trace.tape)
    weights = {trace.parameters[p.slot].node: p.value for p in problem.net.parameters.values()}
    tape.constants = tape.constants | weights
    return tape.evaluate([*problem.X[0], *problem.Y[0], rate], trace.nodes(script.ledger.results))


class Working:
    """The numbers of a pass on the first row, with the fewest digits that keep them true.

    Attributes
    ----------
    digits : int
    values : list of float
        By their places in the script's ledger.
    """

    def __init__(self, problem: Problem, script: Script, rate: float) -> None:
        self._ledger, self._exact = script.ledger, exact_values(problem, script, rate)
        self._nodes = script.trace.nodes(self._ledger.results)
        for self.digits in _DIGITS:
            self._work()
            if all(map(_agree, self.values, self._exact)):
                break

    def form(self, rule: Rule) -> Rule:
        """Return a rule without its special cases, unless these numbers are one of them."""
        usual: Rule = rule.get("usual", rule)
        return usual if usual is rule or self._outcome(usual) == self._outcome(rule) else rule

    def _work(self) -> None:
        self.values = [*map(self._rounded, self._exact)]
        found: dict[int, float] = {}
        for line in (line for step in self._ledger.steps for line in step["lines"]):
            at = line["result"]["at"]
            value = self._outcome(line["rule"]) if line["rule"] else found.get(self._nodes[at])
            # A rule can overflow on the way to a result that the network finds with more care.
            if value is not None and math.isfinite(value):
                self.values[at] = found[self._nodes[at]] = self._rounded(value)

    def _outcome(self, rule: Rule) -> float:
        formula = self._ledger.rules.formulas[rule["function"]]
        given = [self.values[quantity["at"]] for quantity in rule["given"]]
        return formula.tape.evaluate(given, [formula.node])[0]

    def _rounded(self, value: Any) -> float:
        """Round as a person does: 0.12345 goes up, though its float may lie just below."""
        return float(Context(self.digits, ROUND_HALF_UP).create_decimal(f"{value:.15g}"))


def _agree(worked: float, exact: float) -> bool:
    return math.isnan(exact) or math.isclose(worked, exact, rel_tol=_TOLERANCE, abs_tol=_NOISE)
