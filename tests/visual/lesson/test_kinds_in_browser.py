"""Classes, circuits, time and faded gradients, on the page in real Chromium."""

import numpy as np
import pytest
import scipy.special
from test_kinds_of_lesson import cell, pets

import netgraph as ng
from netgraph_models import build_sigma_pi


def go_to(page, title):
    page.evaluate(
        """(title) => {
          for (let k = 0; k < 300 && !byId("step-title").textContent.includes(title); k++) {
            byId("next").click();
          }
        }""",
        title,
    )
    assert title in page.inner_text("#step-title")


def test_softmax_can_be_practised(visit):
    net = pets()
    page = visit(ng.lesson(net, [0.5], ["dog"], "cross-entropy"))
    go_to(page, "Softmax")
    page.check("#practice")
    for p in scipy.special.softmax(net.forward([0.5])):
        page.fill("#answer", f"{p:.3f}")
        page.keyboard.press("Enter")
    assert "3 of 3" in page.inner_text("#lines")


def test_a_circuit_has_no_error_target_or_training(visit):
    page = visit(ng.lesson(ng.from_formula("(a + b)*c", parameters={"c": -4}), [-2, 5]))
    page.keyboard.press("t")
    assert page.inner_text("#step-title") == "How does each number change y?"
    page.keyboard.press("End")
    text = page.inner_text("body")
    assert not [word for word in ("∂E", "Error", "Update", "target", "Training") if word in text]
    assert page.locator("#lines .result").all_text_contents() == ["−4", "−4", "3"]
    page.click("#weights button")
    assert page.inner_text("#step-title") == "Is ∂y/∂c right?"
    assert page.inner_text("#sentence").startswith("✓")


@pytest.mark.parametrize("loss", ["squared", "cross-entropy"])
def test_training_on_sequences_is_the_networks(visit, loss):
    net, X, Y = cell(), np.linspace(-1, 1, 12).reshape(4, 3, 1), [0, 1, 1, 0]
    page = visit(ng.lesson(net, X, Y, loss, rate=0.5))
    page.click("#train")
    net.weights -= 0.5 * net.gradient(X, Y, loss=loss)[1] / len(X)
    boxes = page.locator("#weights input[type=text]").all()
    assert [float(box.input_value()) for box in boxes] == pytest.approx(net.weights, rel=1e-3)


def test_the_reason_for_zero_gradients_follows_the_numbers(visit):
    page = visit(ng.lesson(build_sigma_pi(1, 2, 1), 1, 1))
    page.keyboard.press("End")
    assert "8 of 11 gradients are 0" in page.inner_text("#sentence")
    assert "because its weight is 0" in page.inner_text("#sentence")
    page.click("#train")
    assert "gradients are 0" not in page.inner_text("#sentence")


def test_a_saturated_converter_is_named(visit):
    page = visit(ng.lesson(ng.from_formula("tanh(w*x)", parameters={"w": 0.5}), 2, -0.5))
    go_to(page, "Synapse w · BAction")
    assert "flat" not in page.inner_text("#sentence")
    page.fill("#weights input[type=text]", "5")
    assert "Tanh 1, because its function is nearly flat" in page.inner_text("#sentence")
