"""Practice gives nothing away, and scores fairly."""

import pytest
from test_lesson_browser import neuron

import netgraph as ng
from netgraph_models import build_perceptron


def answer(page, text):
    page.fill("#answer", text)
    page.keyboard.press("Enter")


@pytest.fixture
def page(visit):
    """At the first question: 0.5 × 3."""
    page = visit(ng.lesson(neuron(), [3, 1], [1, 0]))
    page.check("#practice")
    page.click("#next")
    page.click("#next")
    return page


def test_no_click_or_key_shows_what_is_still_to_be_asked(page):
    def assert_still_asked():
        assert page.inner_text("#step-title") == "Synapse w · FAction"
        numbers = page.locator("#graphs .number, #weights span.gradient").all_text_contents()
        assert set(numbers) == {"", "?", "3", "0.5", "0", "target 1", "gradient"}
        assert page.locator("canvas:visible:not(#overview), #progress:visible").count() == 0

    for control in ("#forward-e1", "#dual-e1", "#forward-e4", "#weights button >> nth=1"):
        page.click(control)
        assert_still_asked()
    page.click("#phases [data-phase=update]")
    assert "Answer this first" in page.inner_text("#lines")
    page.fill("#position", "12")
    assert_still_asked()
    for key in ("End", "t"):
        page.keyboard.press(key)
        assert_still_asked()
    assert page.is_disabled("#run")
    page.click("#unveil")
    assert page.is_visible("#curve")


def test_a_gradient_once_found_can_be_checked_without_showing_the_next(visit):
    page = visit(ng.lesson(ng.from_formula("v*tanh(w*x)", parameters={"w": 1, "v": 2}), 1, 3))
    page.click("#phases [data-phase=backward]")
    page.check("#practice")
    while "Tanh" not in page.inner_text("#step-title"):
        page.click("#next")
    page.click("#weights button:text-is('v')")
    assert page.inner_text("#sentence").startswith("✓")
    assert page.locator("#dual .gradient.number:not(:empty)").count() == 1
    assert page.locator("#dual .number:text-is('?')").count() == 1


def test_each_question_counts_once_by_its_first_answer(page):
    for text in ("7", "8", "9", "1.5"):
        answer(page, text)
    assert "0 of 1" in page.inner_text("#lines")
    page.click("#back")
    page.click("#next")
    assert page.locator("#answer").count() == 0
    page.keyboard.press("End")
    answer(page, "not a number")
    answer(page, "1.5")
    assert "1 of 2" in page.inner_text("#lines")
    while "Apply" not in page.inner_text("#next"):
        page.click("#next")
    assert "1 of 10" in page.inner_text("#lines")


def test_correct_work_from_the_numbers_shown_is_right(visit):
    page = visit(ng.lesson(ng.from_formula("w*x", parameters={"w": 298.14}), 1, 300.4))
    page.click("#phases [data-phase=error]")
    assert "298.1" in page.locator("#forward .number").all_text_contents()
    page.check("#practice")
    answer(page, str((298.1 - 300.4) ** 2 / 2))
    answer(page, str(298.14 - 300.4))
    assert "2 of 2" in page.inner_text("#lines")


def test_hint_keeps_the_answer_and_escape_leaves_the_box(page):
    page.keyboard.type("1.")
    page.click("#hint")
    assert page.input_value("#answer") == "1."
    assert "0.5 × 3" in page.inner_text("#lines")
    page.keyboard.press("Escape")
    assert page.evaluate("document.activeElement.id") != "answer"
    assert page.input_value("#answer") == "1."


def test_a_closed_neuron_asks_for_its_sum_and_withholds_its_output(visit):
    net = build_perceptron([2, 3, 2], seed=1)
    page = visit(ng.lesson(net, [1, 2], [[1, 0]]))
    page.check("#practice")
    page.keyboard.press("End")
    assert page.locator("#lines .result").count() == 0
    assert page.locator("#forward .number:text-is('?')").count() == 1
    assert 'title="' not in "".join(arc.inner_html() for arc in page.locator(".edge").all())
    answer(page, str(net.weights[:3] @ [1, 2, 1]))
    assert "1 of 1" in page.inner_text("#lines")
