"""The panel, the keys and the notices."""

import pytest
from test_lesson_browser import neuron, weights_of

import netgraph as ng


def line(**options):
    return ng.lesson(ng.from_formula("w*x", parameters={"w": 1}), [1, 2], [2, 4], **options)


def test_reset_returns_the_first_rate_row_and_step(visit):
    page = visit(line())
    page.select_option("#row", index=1)
    page.fill("#rate", "5")
    page.click("#run")
    page.wait_for_selector("#notice:text('Lower the rate')")
    page.click("#reset")
    assert (page.input_value("#rate"), page.input_value("#row")) == ("0.1", "row 1 of 2")
    assert (page.input_value("#position"), page.inner_text("#notice")) == ("0", "")


def test_keys_step_after_a_slider_is_dragged(visit):
    page = visit(ng.lesson(neuron(), 1, 1))
    page.locator("#weights [type=range]").first.click()
    dragged = weights_of(page)
    for key in ("ArrowRight", "PageDown"):
        page.keyboard.press(key)
    assert (weights_of(page), page.input_value("#position")) == (dragged, "2")


@pytest.mark.parametrize(("text", "rate"), [("-0.5", 0.1), ("0,3", 0.3), ("5x", 0.1), ("0", 0.1)])
def test_a_typed_rate_is_read_or_refused(visit, text, rate):
    page = visit(line())
    page.locator("#rate").select_text()
    page.keyboard.type(text)
    page.keyboard.press("Tab")
    assert page.evaluate("player.model.rate") == float(page.input_value("#rate")) == rate
    assert ("above zero" in page.inner_text("#notice")) == (rate == 0.1)


@pytest.mark.parametrize(("rate", "steps"), [(0.81, 1), (0.8, 12)])
def test_overshooting_is_noticed_while_finite_with_the_panel_hidden(visit, rate, steps):
    page = visit(line(rate=rate))  # At 0.8 the weight swings between two values.
    page.click("#widen")
    for _ in range(steps):
        page.keyboard.press("t")
    assert "Lower the rate" in page.inner_text("#notice:visible")
    box = page.locator("#notice").bounding_box()
    middle = [box["x"] + box["width"] / 2, box["y"] + box["height"] / 2]
    assert page.evaluate("([x, y]) => document.elementFromPoint(x, y).id", middle) == "notice"


def test_training_that_converges_gets_no_notice(visit):
    page = visit(line(rate=0.7))
    notices = "() => Array.from({ length: 300 }, () => (player.train(), player.model.trouble()))"
    assert set(page.evaluate(notices)) == {""}


def test_capital_letters_are_keys_too(visit):
    page = visit(line())
    page.keyboard.press("P")
    assert page.inner_text("#play") == "Pause"
    page.keyboard.press("T")
    assert "after 1 step" in page.inner_text("#progress")
