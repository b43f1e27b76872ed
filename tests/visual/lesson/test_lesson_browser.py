"""The lesson in real Chromium, used as a student would use it. Its numbers are Python's."""

import numpy as np
import pytest
import scipy.special
from support import Wave, examples, random_network, walked_duals

import netgraph as ng
from netgraph_models import build_hrbf, build_perceptron
from netgraph_models.topologies.scaling import Scaling, in_user_units


def neuron():
    return ng.from_formula("tanh(w*x + b)", parameters={"w": 0.5, "b": 0})


def fitted():
    core = build_hrbf(1, [ng.Gaussian, ng.Multiquadric, ng.Logarithmic, ng.ReLU])
    x, y = Scaling(np.array([1e9]), np.array([2.0])), Scaling(np.array([300.0]), np.array([50.0]))
    return in_user_units(core, x, y, ["time"], ["level"])


def close(numbers, nan_ok=False):
    return pytest.approx(list(numbers), rel=1e-9, abs=1e-12, nan_ok=nan_ok)


def press_through(page):
    """Press → until the pass is complete, and return each card: its title, lines and results."""
    return page.evaluate("""() => {
      const all = (selector) => [...document.querySelectorAll(selector)], cards = [];
      const press = (key) => document.body.dispatchEvent(
        new KeyboardEvent("keydown", { key, bubbles: true }));
      if (all("#open-all")[0].textContent === "Open all") all("#open-all")[0].click();
      for (press("Home"); !all("#next")[0].textContent.startsWith("Apply"); ) {
        press("ArrowRight");
        cards.push({
          title: all("#step-title")[0].textContent,
          sentence: all("#sentence")[0].textContent,
          lines: all("#lines .name").map((name) =>
            [name, ...name.nextSibling.children].map((part) => part.textContent).join(" ")),
          results: all("#lines .result").map((result) => Number(result.dataset.value)),
          lit: all(".element.active").map((node) => node.id),
          junctions: all(".junction.active").length,
        });
      }
      return cards;
    }""")


def weights_of(page):
    return page.evaluate("player.model.data.weights.map(({ slot }) => player.parameters[slot])")


def assert_pass_is_pythons(page, net, x, y, rate, nan_ok=False):
    cards = press_through(page)
    errors = net.forward(x) - y
    net.backward(errors)
    for number, element in enumerate(net.elements):
        # At a branch point, the dual graph lights the summator instead.
        lit = [f"forward-e{number}", f"dual-e{number}"]
        own = [c for c in cards if c["lit"] == lit or (c["lit"] == lit[:1] and c["junctions"])]
        (forward,) = (card for card in own if card["title"].endswith("FAction"))
        assert forward["results"] == close([element.FOut], nan_ok)
        for card in own:
            if card["title"].startswith("Branch point"):
                assert card["results"] == close([element.BIn])
            elif card["title"].endswith("BAction"):
                pairs = zip(card["lines"], card["results"], strict=True)
                sent = [result for line, result in pairs if line.startswith("back to")]
                assert sent * (len(element.Prev) if len(sent) == 1 else 1) == close(element.BOut)
    (error,) = (card for card in cards if card["title"] == "The error")
    assert error["results"] == close([errors @ errors / 2, *errors])
    updated = [card["results"][0] for card in cards if card["title"].startswith("Update")]
    assert updated == close(net.weights - rate * walked_duals(net))
    return {card["title"]: card for card in cards}


def train(net, X, Y, rate, steps):
    for _ in range(steps):
        net.weights = net.weights - rate * net.gradient(X, Y)[1] / len(X)


@pytest.mark.parametrize("seed", [1, 8])
def test_any_network_gives_pythons_numbers_also_after_edits_and_training(visit, seed):
    net = random_network(seed)
    X, Y = examples(net, 5)
    page = visit(ng.lesson(net, X, Y, rate=0.05))
    assert_pass_is_pythons(page, net, X[0], Y[0], 0.05)

    page.select_option("#row", index=2)
    page.locator("#example input").first.fill("0.75")
    page.locator("#example input").last.fill("-2")
    page.locator("#weights .numeric").first.fill("1.25")
    page.fill("#rate", "0.02")
    X[2, 0], Y[2, -1], net.weights = 0.75, -2, [1.25, *net.weights[1:]]
    for _ in range(3):
        page.click("#train")
    train(net, X, Y, 0.02, 3)
    assert weights_of(page) == close(net.weights)
    assert_pass_is_pythons(page, net, X[2], Y[2], 0.02)

    page.click("#next")  # Apply: a step on this row alone.
    train(net, X[2:3], Y[2:3], 0.02, 1)
    assert weights_of(page) == close(net.weights)
    assert page.input_value("#row") == "row 4 of 5"


def test_rules_in_symbols_and_numbers(visit):
    net, w = ng.Network(), ng.Parameter(3, name="w")
    h = net.add(ng.Synapse(w, name="first"), net.input("x"))
    net.add(ng.Log(name="loose"), net.add(ng.Synapse(ng.Parameter(-1, frozen=True)), h))
    terms = net.add(ng.Power(3, name="cube"), h), net.add(ng.Synapse(w, name="second"), h)
    net.output("y", net.add(Wave(1 / 1024, name="wave"), net.add(ng.Summator(name="sum"), *terms)))
    cards = {card["title"]: card for card in press_through(visit(ng.lesson(net, 2, 1, rate=0.1)))}
    assert cards["Synapse first · FAction"]["lines"] == ["output = w × input = 3 × 2 = 6"]
    assert cards["Summator sum · FAction"]["lines"] == ["output = input₁ + input₂ = 216 + 18 = 234"]
    symbols = {
        title: [" = ".join(line.split(" = ")[:2]) for line in card["lines"]]
        for title, card in cards.items()
    }
    assert symbols["The error"] == ["E = (y − target)2 / 2", "∂E/∂y = y − target"]
    assert (
        symbols["Wave wave · BAction"][1] == "∂E/∂frequency = dual × cos(frequency × input) × input"
    )
    assert symbols["Power cube · BAction"] == ["back to input = dual × 3 × input2"]
    assert symbols["Branch point after Synapse first"][0].count("from") == 3
    assert symbols["Shared weight w"] == ["∂E/∂w = (from Synapse second) + (from Synapse first)"]
    assert symbols["Update w"] == ["new w = w − rate × ∂E/∂w"]
    assert cards["Log loose · FAction"]["lines"][0].endswith("= NaN")
    assert cards["Log loose · BAction"]["sentence"].startswith("No path")
    net.backward(net.forward([2]) - 1)
    assert cards["Shared weight w"]["results"] == close([w.dual])


def test_a_fitted_model_shows_enough_digits_and_trains_at_the_default_rate(visit):
    net, X = fitted(), 1e9 + np.linspace(-3.25, 3, 9)
    Y = 300 + 50 * np.sin(X)
    page = visit(ng.lesson(net, X, Y))
    cards = assert_pass_is_pythons(page, net, X[:1], Y[:1], float(page.input_value("#rate")))
    assert any(
        "999999996.75 + (−1000000000) = −3.25" in "".join(c["lines"]) for c in cards.values()
    )
    page.click("#run")
    page.wait_for_function("player.model.errors.length > 20")
    page.click("#run")
    errors = page.evaluate("player.model.errors")
    assert errors == sorted(errors, reverse=True)
    assert errors[-1] < errors[0]


def test_keys_buttons_and_play(visit):
    page = visit(ng.lesson(neuron(), 1, 1))

    def numbers():
        return [
            text for text in page.locator("#forward .signal.number").all_text_contents() if text
        ]

    assert numbers() == []
    for key in ("ArrowRight", "ArrowRight", "ArrowRight", "ArrowLeft"):
        page.keyboard.press(key)
    assert numbers() == ["1", "0.5"]
    assert page.locator("#forward-a1-0.flowing").count() == 1
    page.click("#phases [data-phase=backward]")
    assert page.inner_text("#step-title") == "Output y · BAction"
    page.click("#forward-e4")
    assert page.inner_text("#step-title") == "Tanh 1 · FAction"
    page.click("#play")
    page.wait_for_selector("#step-title:text('The error')")
    page.click("#play")
    assert page.inner_text("#play") == "Play"


class Mistaken(ng.Converter):
    def FAction(self, x):
        return x**3

    def BAction(self, dual, x):
        return (3.01 * x**2 * dual,)


def test_clicking_a_weight_checks_its_gradient(visit):
    net = neuron()
    page = visit(ng.lesson(net, 2, 1))
    page.click("#forward-e1")
    shown = [float(r.get_attribute("data-value")) for r in page.locator("#lines .result").all()]
    assert shown == pytest.approx([net.gradient([2], [1])[1][0]] * 2, rel=1e-8)
    assert page.inner_text("#sentence").startswith("✓")

    page = visit(ng.lesson(ng.from_formula("mistaken(w*x)", parameters={"w": 1}), 2, 1))
    page.click("#weights button")
    assert page.inner_text("#sentence").startswith("✗")


def test_practice_hides_the_next_number_and_checks_the_answer(visit):
    page = visit(ng.lesson(neuron(), 3, 1))
    page.check("#practice")
    page.click("#next")
    page.click("#next")
    assert "1.5" not in page.text_content("main")
    for answer, advice in [("-1.5", "sign"), ("2", "Not yet"), ("two", "Type a number")]:
        page.fill("#answer", answer)
        page.keyboard.press("Enter")
        assert advice in page.inner_text("#lines")
    assert "0.5 × 3" in page.inner_text("#lines")
    page.fill("#answer", "1,499")
    page.keyboard.press("Enter")
    assert "Right: 0 of 1" in page.inner_text("#lines")
    for _ in range(3):  # Past the bias, which has nothing to work out, and give up on the sum.
        page.keyboard.press("ArrowRight")
    assert page.inner_text("#step-title") == "Summator 1 · FAction"
    assert page.inner_text("#lines .result") == "1.5"


def test_divergence_stops_and_keeps_the_last_finite_weights(visit):
    page = visit(ng.lesson(ng.from_formula("w*x", parameters={"w": 1}), [1, 2], [2, 4], rate=1e20))
    page.click("#run")
    page.wait_for_selector("#notice:text('Training stopped at step 8')")
    assert page.inner_text("#run") == "Run"
    assert np.isfinite(weights_of(page)).all()
    page.click("#reset")
    assert (weights_of(page), page.inner_text("#notice")) == ([1], "")


def test_a_nan_is_traced_to_its_element_and_a_bad_edit_changes_nothing(visit):
    page = visit(ng.lesson(ng.from_formula("log(w*x)", parameters={"w": 1}), [1, 2], [0, 1]))
    box = page.locator("#weights .numeric")
    box.fill("")
    assert (box.get_attribute("aria-invalid"), weights_of(page)) == ("true", [1])
    box.fill("-1")
    page.click("#train")
    page.click("#weights button")
    assert "“Log 1 · FAction” in row 1" in page.inner_text("#notice")
    assert weights_of(page) == [-1]


def test_names_stay_text(visit):
    names = ["<a> <b>", "a:b", "graph", 'say "hi"', "Σ", "</script>", "back\\", "{{ 1 }}⟦0⟧⟪<!--"]
    net = ng.Network()
    inputs = [net.input(name) for name in names]
    weights = [ng.Parameter(1, name=f"w {name}") for name in names]
    net.output("<img src=x>", net.neuron(inputs, weights=weights, bias=None))
    page = visit(ng.lesson(net, np.eye(8)[:2], [0, 1], title="</title><i>&amp;"))
    assert page.title() == page.inner_text("h1") == "</title><i>&amp;"
    assert page.locator("#weights button").all_text_contents() == [f"w {name}" for name in names]
    titles = [card["title"] for card in press_through(page)]
    for number, name in enumerate(names):
        assert f"Input {name} · FAction" in titles
        assert page.text_content(f"#forward-e{number}").strip() == name


def test_the_surface_of_two_inputs_follows_the_training(visit):
    X = [[0, 0], [0, 1], [1, 0], [1, 1]]
    page = visit(ng.lesson(build_perceptron([2, 2, 1], seed=1), X, [0, 1, 1, 0], rate=0.3))
    page.evaluate("() => { for (let k = 0; k < 500; k++) player.model.train(); }")
    page.click("#train")
    is_orange = page.evaluate("""() => {
      const image = byId("fit").getContext("2d").getImageData(0, 0, 1000, 1000).data;
      return player.panel.places.map(([x, y]) => 4 * (1000 * Math.round(y) + Math.round(x) + 14))
        .map((beside) => image[beside] > image[beside + 2]);
    }""")
    assert is_orange == [False, True, True, False]
    x, y = page.evaluate("player.panel.places[2]")
    page.click("#fit", position={"x": x, "y": y})
    assert page.input_value("#row") == "row 3 of 4"


@pytest.mark.parametrize("size", [(360, 640), (1024, 768), (1920, 1080)])
def test_the_step_and_both_lit_elements_are_on_the_screen(visit, size):
    page = visit(ng.lesson(build_perceptron([2, 5, 1]), [1, 2], 1))
    page.set_viewport_size({"width": size[0], "height": size[1]})
    page.click("#phases [data-phase=backward]")
    assert page.evaluate("document.documentElement.scrollWidth") <= size[0]
    for part in page.locator(".active, #next, #lines").all():
        box = part.bounding_box()
        assert 0 <= box["x"] <= size[0] - box["width"]
        assert 0 <= box["y"] <= size[1] - box["height"]


def test_two_lessons_in_one_notebook(visit):
    lessons = ng.lesson(neuron(), 1, 1), ng.lesson(ng.from_formula("sin(u)"), 2, 1)
    page = visit("<meta charset=utf-8>" + "".join(lesson._repr_html_() for lesson in lessons))
    for frame, name in zip(page.locator("iframe").all(), "xu", strict=True):
        frame.content_frame.locator("#next").click()
        assert frame.content_frame.locator("#step-title").inner_text() == f"Input {name} · FAction"


def test_a_special_case_is_shown_only_where_it_applies(visit):
    page = visit(ng.lesson(ng.from_formula("x**p", parameters={"p": 0.5}), [4, 0], [1, 1]))

    def slope():
        cards = {card["title"]: card for card in press_through(page)}
        return cards["Power 1 · BAction"]["lines"][0]

    assert slope() == "back to input = dual × p × inputp − 1 = 1 × 0.5 × 40.5 − 1 = 0.25"
    page.select_option("#row", index=1)
    assert "if input = 0" in slope()


def test_a_function_that_javascript_lacks_is_defined_once_and_only_if_used(visit):
    class Erf(ng.Converter):
        def FAction(self, x):
            return scipy.special.erf(x)

        def BAction(self, dual, x):
            return (dual * 2 / np.sqrt(np.pi) * np.exp(-x * x),)

    net = ng.Network()
    net.output("y", net.neuron([net.input("x")], Erf()))
    lesson = ng.lesson(net, [3], [1])
    assert lesson.html.count("function erf(") == 1
    assert "erf(" not in ng.lesson(neuron(), [3], [1]).html
    page = visit(lesson)
    assert "erf(" in str(press_through(page))
    predicted = page.evaluate("player.model.program.predict(player.parameters, [3])")
    assert predicted == close(net.predict([3])[0])


@pytest.mark.parametrize("x", [-0.7, 0.4])
def test_choices_and_a_derivative_give_pythons_numbers(visit, x):
    formula = "where(x > 0, sqrt(w*x)/b, max(w*x, -b)) + abs(x)"
    net = ng.from_formula(formula, parameters={"w": 0.5, "b": 2})
    net.output("slope", net.derivative(net["y"], net["x"]))
    page = visit(ng.lesson(net, [x], [[1, 0]], rate=0.05))
    # The root that the switch leaves out is NaN, in Python too.
    cards = assert_pass_is_pythons(page, net, [x], np.array([1, 0]), 0.05, nan_ok=x < 0)
    assert "chosen" in cards["Max 1 · BAction"]["sentence"]
    assert "no slope" in cards["Less 1 · BAction"]["sentence"]
