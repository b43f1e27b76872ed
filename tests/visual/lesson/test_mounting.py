"""The player as another page uses it: with bundle after bundle, and with unseen rows."""

import numpy as np
import pytest
from test_lesson_browser import neuron

import netgraph as ng
from netgraph.visual.lesson.bundle import bundle
from netgraph_models import build_perceptron


@pytest.fixture
def page(visit):
    return visit(ng.lesson(neuron(), 1, 1))


def mount(page, contents, options=""):
    page.evaluate(
        """(bundle) => {
          window.heard = [];
          const program = Function(`return ${bundle.program}`)();
          window.mounted = mountLesson({ ...bundle, program }, {
            from: window.mounted ?? player, OPTIONS });
        }""".replace("OPTIONS", options),
        contents,
    )


def test_a_new_player_keeps_the_rate_and_the_old_one_is_gone(page):
    page.fill("#rate", "0.25")
    page.click("#play")
    for _ in range(2):
        mount(page, bundle(neuron(), [1, 2], [1, 0]))
    page.keyboard.press("ArrowRight")
    assert (page.input_value("#rate"), page.input_value("#position")) == ("0.25", "1")
    assert page.evaluate("[player.place, player.timer]") == [1, 0]
    assert page.locator("#weights button").count() == page.locator("#row option").count() == 2
    page.evaluate("mounted.destroy()")
    page.keyboard.press("ArrowRight")
    assert page.locator("#graphs svg, #weights *, #lines *").count() == 0


def test_the_options(page):
    options = """keys: () => false,
      onWeights: (weights) => heard.push(weights), onExample: (X) => heard.push(X),
      onElement: (...hit) => heard.push(hit), onPlot: (x, y) => heard.push([x, y])"""
    mount(page, bundle(neuron(), [1, 2], [1, 0]), options)
    page.keyboard.press("t")
    page.locator("#weights .numeric").first.fill("2")
    page.locator("#example input").first.fill("3")
    page.click("#dual-e4")
    x, y = page.evaluate("mounted.panel.places[1]")
    page.click("#fit", position={"x": x, "y": y})
    assert page.evaluate("heard") == [
        [2, 0],
        [[3], [2]],
        [4, "dual"],
        pytest.approx([2, 0], abs=0.02),
    ]
    assert (page.input_value("#position"), page.input_value("#row")) == ("0", "row 1 of 2")


@pytest.mark.parametrize(("formula", "rows"), [("sin(x)", 2), ("sin(x)", 0), ("x*u", 0)])
def test_no_rows_or_no_weights(page, formula, rows):
    net = ng.from_formula(formula)
    mount(page, bundle(net, np.ones((rows, len(net.inputs))), np.ones((rows, 1))), "onPlot() {}")
    for control in ("#next", "#train", "#next", "#run", "#shuffle", "#fit", "#reset"):
        page.click(control)
    assert page.input_value("#position") == "0"


@pytest.mark.parametrize(("inputs", "outputs"), [(2, 3), (2, 1), (1, 2), (3, 3)])
def test_the_error_and_the_accuracy_on_unseen_rows(page, inputs, outputs):
    net = build_perceptron([inputs, 3, outputs], seed=2)
    X = np.random.default_rng(0).normal(size=(30, inputs))
    classes = np.digitize(X[:, 0], [-0.4, 0.4] if outputs == 3 else [0])
    Y = np.eye(outputs)[classes] if outputs > 1 else classes[:, None]
    mount(page, bundle(net, X[:20], Y[:20], "cross-entropy", unseen=(X[20:], Y[20:])))
    page.click("#train")
    net.weights = page.evaluate("mounted.model.data.weights.map((w) => mounted.parameters[w.slot])")
    logits = net.predict(X) if outputs > 1 else np.c_[np.zeros(30), net.predict(X)]
    errors = np.log(np.exp(logits).sum(axis=1)) - logits[range(30), classes]
    shown = page.locator("#progress span").all_text_contents()
    assert [*map(float, shown)] == pytest.approx([errors[:20].mean(), errors[20:].mean()], rel=1e-3)
    right = 100 * (logits.argmax(axis=1) == classes)
    shown = page.locator("#accuracy span").all_text_contents()
    assert shown == [f"{right[:20].mean():g}%", f"{right[20:].mean():g}%"]
    assert page.locator("#fit-title .class").count() == max(outputs, 2)
    assert "hollow" in page.inner_text("#fit-title")
