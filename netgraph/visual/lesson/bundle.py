"""All that the page needs to know of one network and its rows."""

from __future__ import annotations

import math
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from netgraph.exporters.formats.javascript import javascript_definitions
from netgraph.graph.losses import LossLike
from netgraph.graph.running.passes import SILENT, Pass
from netgraph.network import Network
from netgraph.visual.lesson.pictures import Pair, pictures
from netgraph.visual.lesson.problem import Problem
from netgraph.visual.lesson.steps import Script
from netgraph.visual.lettering import typeset

_USUAL_RATE = 0.1
_SAMPLED_ACTIONS = 1_500  # Rows times elements: the rate is found anew after each edit.


def bundle(
    net: Network,
    x: ArrayLike,
    y: ArrayLike | None = None,
    loss: LossLike = "squared",
    *,
    rate: float | None = None,
    unseen: tuple[ArrayLike, ArrayLike] | None = None,
    drawn: Pair | None = None,
) -> dict[str, Any]:
    """Return what the page's ``mountLesson`` takes, as JSON values. There may be no rows.

    ``data`` has the rows and the steps, ``graphs`` the two pictures, and ``program`` the source of
    one JavaScript expression, whose value does the network's arithmetic. The ``unseen`` inputs and
    targets are scored, but not trained on. The pictures may be `drawn` already.

    With delays, each row of ``data.X`` is a whole sequence, and ``data.outputs`` lists only the
    outputs that have targets. With no targets, ``data.loss`` is None. Each of ``data.weights`` has
    its ``slot`` in ``data.parameters``, and its ``key`` in ``net.parameters``.
    """
    problem = Problem.read(net, x, y, loss)
    held_out = None if unseen is None else Problem.read(net, *unseen, loss)
    return bundle_of(problem, starting_rate(problem, rate), held_out, drawn)


def bundle_of(
    problem: Problem,
    rate: float,
    unseen: Problem | None = None,
    drawn: Pair | None = None,
) -> dict[str, Any]:
    net, script = problem.net, Script(problem)
    if unseen and len(unseen.X) and (unseen.steps, unseen.times) != (problem.steps, problem.times):
        raise ValueError("unseen sequences must have the same steps and targets as the others")
    data = {
        "inputs": [typeset(element.name) for element in net.inputs],
        "outputs": [typeset(element.name) for element in problem.outputs],
        **_rows(problem),
        "unseen": unseen and _rows(unseen),
        "loss": problem.loss_name,
        "objective": problem.objective,
        "timeSteps": problem.steps,
        "rate": rate,
        "parameters": net.store.as_list(),
        "steps": script.ledger.steps,
        "elements": script.elements,
        "weights": script.weights,
        "slopes": [slope._asdict() for slope in script.slopes],
        "fading": script.fading.links,
        "error": script.objective.value.at,
    }
    graphs = pictures(net, problem.objective, drawn)
    return {"data": data, "graphs": graphs, "program": _program(script.javascript())}


def _rows(problem: Problem) -> dict[str, list[list[float]]]:
    return {"X": problem.X.tolist(), "Y": problem.Y.tolist()}


def _program(functions: dict[str, str]) -> str:
    entries = "".join(f"{name}: {source},\n" for name, source in functions.items())
    return (
        f"(() => {{\n{javascript_definitions(functions.values())}\nreturn {{\n{entries}}};\n}})()"
    )


def starting_rate(problem: Problem, rate: float | None) -> float:
    """Return the rate given, or a round one at which a step on one row does not pass its target."""
    if rate is not None:
        if not (isinstance(rate, Real) and 0 < rate < math.inf):
            raise ValueError(f"rate must be a number above zero, not {rate!r}")
        return float(rate)
    net, X, scored = problem.net, problem.X, problem.outputs
    seeds = [[1.0 if y is output else SILENT for y in net.outputs] for output in scored]
    values, steepest = net.store.as_list(), 0.0
    for row in X[:: len(X) * len(net) // _SAMPLED_ACTIONS + 1].tolist():
        walk = Pass(net, values + row, stand_ins=True)
        slopes = [walk.backward(seed).parameters for seed in seeds]
        norm = math.hypot(*np.array(slopes)[:, net.weight_slots].flat)
        steepest = max(steepest, norm * norm) if norm < 1e100 else steepest
    # Behind an output scaling the error is in the user's units, where 0.1 has no meaning.
    if steepest < 1e-200 or (steepest * _USUAL_RATE <= 1 and not net.is_scaled):
        return _USUAL_RATE
    digit, exponent = f"{1 / steepest:.6e}".split("e")
    return float(f"{max(d for d in (1, 2, 5) if d <= float(digit))}e{exponent}")
