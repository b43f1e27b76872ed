"""Losses, circuits and time: the steps' numbers are the network's, and follow from their rules."""

import json

import numpy as np
import pytest
import scipy.special
from support import Wave

import netgraph as ng
from netgraph.visual.lesson.bundle import bundle
from netgraph.visual.lesson.problem import Problem
from netgraph.visual.lesson.steps import Script
from netgraph.visual.lesson.worksheet.working import exact_values
from netgraph_models import build_perceptron

HIDDEN = np.ma.masked


def cell(outputs=("y",)):
    net = ng.Network()
    past = net.add(ng.Delay(ng.Parameter(0.3)))
    now = net.neuron([net.input("x"), past], ng.Tanh, name="h")
    net.connect(now, past)
    for name in outputs:
        net.output(name, ng.Parameter(0.7 + len(net.outputs), name=f"to {name}") * now)
    return net


def pets():
    net = ng.Network()
    for name, logit in zip(["cat", "dog", "fox"], net.layer([net.input("x")], 3), strict=True):
        net.output(name, logit)
    return net


def worked(net, x, y=None, loss="squared"):
    """Return the script and its numbers, having checked that each rule gives its result."""
    problem = Problem.read(net, x, y, loss)
    script = Script(problem)
    values = exact_values(problem, script, 0.1)
    for line in (line for step in script.ledger.steps for line in step["lines"] if line["rule"]):
        formula = script.ledger.rules.formulas[line["rule"]["function"]]
        given = [values[quantity["at"]] for quantity in line["rule"]["given"]]
        outcome = formula.tape.evaluate(given, [formula.node])
        assert outcome == pytest.approx([values[line["result"]["at"]]]), line["result"]
    return script, values


def results(script, values):
    lines = (line["result"] for step in script.ledger.steps for line in step["lines"])
    return {result["symbol"]: values[result["at"]] for result in lines}


@pytest.mark.parametrize(
    ("make", "x", "y", "loss"),
    [
        (pets, [0.5], ["dog"], "cross-entropy"),
        (pets, [0.5], [2], "cross-entropy"),
        (pets, [0.5], [[0.2, 0.3, 0.5]], "cross-entropy"),
        (pets, [0.5], [[0, 5, -5]], "huber"),
        (pets, [0.5], [[1, 2, 3]], lambda y, d: np.sum((y - d) ** 4)),
        (lambda: build_perceptron([1, 2, 1]), [0.5], [1], "cross-entropy"),
        (cell, [1, -1, 2], [0, 1, 0.5], "squared"),
        (cell, [1, -1, 2], [HIDDEN, 3, HIDDEN], "huber"),
        (cell, [[[1], [-1], [2]]], [1], "cross-entropy"),
        (lambda: cell("ab"), [[[1], [-1], [2]]], [["a", "b", "b"]], "cross-entropy"),
    ],
)
def test_the_error_and_the_gradient_are_the_networks(make, x, y, loss):
    net = make()
    script, values = worked(net, x, y, loss)
    error, gradient = net.gradient(x, y, loss=loss)
    assert values[script.objective.value.at] == pytest.approx(error)
    assert [values[weight["gradient"]] for weight in script.weights] == pytest.approx(gradient)
    data = json.loads(json.dumps(bundle(net, x, y, loss=loss)))["data"]
    assert data["loss"] == (loss if isinstance(loss, str) else "custom")
    carried = {w["key"]: data["parameters"][w["slot"]] for w in data["weights"]}
    assert carried == dict(zip(net.weight_names, net.weights, strict=True))


def test_softmax_gives_probabilities_and_then_p_less_target():
    net = pets()
    found = results(*worked(net, [0.5], ["dog"], "cross-entropy"))
    cat, dog, _ = scipy.special.softmax(net.forward([0.5]))
    shown = [found[symbol] for symbol in ("p(cat)", "E", "∂E/∂cat", "∂E/∂dog")]
    assert shown == pytest.approx([cat, -np.log(dog), cat, dog - 1])


def test_a_circuit_differentiates_its_output_or_the_sum_of_several():
    net = ng.from_formula("(a + b)*c", parameters={"c": -4})
    script, values = worked(net, [-2, 5])
    assert results(script, values).items() >= {"∂y/∂y": 1, "∂y/∂a": -4, "∂y/∂c": 3}.items()
    assert {step["phase"] for step in script.ledger.steps} == {"forward", "backward"}
    contents = bundle(net, [-2, 5])
    assert "∂E" not in json.dumps([contents["data"], contents["graphs"]], ensure_ascii=False)
    net.output("z", net["a"] ** 2)
    assert results(*worked(net, [-2, 5]))["∂f/∂a"] == -8


def test_each_step_has_its_share_of_a_weight():
    found = results(*worked(cell(), [1, -1, 2], [HIDDEN, HIDDEN, 1]))
    shares = [found[f"step {time}'s share of ∂E/∂h.w2"] for time in range(3)]
    assert sum(shares) == pytest.approx(found["∂E/∂h.w2"])


def test_sequences_are_the_rows_and_there_may_be_none():
    X = np.arange(8).reshape(2, 4, 1)
    data = bundle(cell(), X, [5, 6], unseen=(X[:1], [7]))["data"]
    assert (data["X"][1], data["Y"], data["outputs"]) == ([4, 5, 6, 7], [[5], [6]], ["y[3]"])
    assert data["unseen"] == {"X": [[0, 1, 2, 3]], "Y": [[7]]}
    assert bundle(cell(), [], [])["data"]["X"] == bundle(pets(), [], [])["data"]["X"] == []
    with pytest.raises(ValueError, match="same steps"):
        bundle(cell(), X, np.ma.masked_equal(X % 3, 0))


def test_a_weight_has_one_name_in_the_picture_the_words_and_the_list():
    net = ng.Network()
    x = net.input("x")
    named = net.neuron([x], weights=[ng.Parameter(1, name="w8")], bias=None, name="o2")
    net.output("y", net.add(ng.Synapse(2), named))
    contents = bundle(net, 1, 1)
    words = json.dumps(contents["data"]["steps"], ensure_ascii=False)
    assert [weight["name"] for weight in contents["data"]["weights"]] == ["w₈", "w₁"]
    for name in "w₈", "w₁":
        assert f">{name}<" in contents["graphs"]["forward"]
        assert all(f"{lead}{name}" in words for lead in ("Synapse ", "Update ", "∂E/∂"))
    assert "o2.w1" not in words


def test_a_kind_of_rule_is_traced_once_but_users_elements_may_differ(monkeypatch):
    calls, action = [], ng.Synapse.BAction
    monkeypatch.setattr(ng.Synapse, "BAction", lambda *values: calls.append(1) or action(*values))
    net = build_perceptron([2, 5, 1])
    Script(Problem.read(net, [1, 2], None, "squared"))
    assert len(calls) == 15 + 1  # The walk, and the rule.

    class Scaled(Wave):
        def FAction(self, x, frequency):
            return self.size * x

        def BAction(self, dual, x, frequency):
            return self.size * dual, 0.0

    net, first, second = ng.Network(), Scaled(), Scaled()
    first.size, second.size = 2, 3
    net.output("y", net.add(second, net.add(first, net.input("x"))))
    worked(net, 1, 1)
