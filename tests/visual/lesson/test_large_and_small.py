"""Large networks on a projector, and small screens."""

import pytest
from test_lesson_browser import close, neuron

import netgraph as ng
from netgraph_models import build_hrbf, build_perceptron, build_sigma_pi

WALK = """() => player.route.stops.slice(1, -1).map(({ place }) => {
  player.goTo(place);
  const view = byId(byId("graphs").dataset.leader), frame = view.querySelector(".frame");
  const sight = frame.getBoundingClientRect(), number = view.querySelector(".number");
  const isInSight = (node) => {
    const box = node.getBoundingClientRect();
    return box.left >= sight.left && box.right <= sight.right
      && box.top >= sight.top && box.bottom <= sight.bottom;
  };
  const size = (node) => parseFloat(getComputedStyle(node).fontSize);
  return {
    title: byId("step-title").textContent,
    size: Math.min(size(number) * number.getScreenCTM().a, size(byId("lines"))),
    isInSight: [...view.querySelectorAll(".active")].some(isInSight),
    results: [...byId("lines").querySelectorAll(".result")].map((node) => +node.dataset.value),
    gradients: [...byId("lines").querySelectorAll(".result.gradient")].map((n) => +n.dataset.value),
  };
})"""
NETWORKS = {
    "2-3-2": lambda: build_perceptron([2, 3, 2], seed=1),
    "2-8-8-1": lambda: build_perceptron([2, 8, 8, 1], seed=1),
    "two pairs": lambda: build_sigma_pi(2, 2, 1),
    "hrbf": lambda: build_hrbf(2, [ng.Gaussian, ng.Multiquadric] * 2),
}


def lesson_of(name):
    net = NETWORKS[name]()
    return net, ng.lesson(net, [[1, 0.5]], [[1] * len(net.outputs)])


@pytest.mark.parametrize("name", NETWORKS)
def test_every_step_is_in_sight_and_large_by_neurons_and_by_elements(visit, name):
    net, lesson = lesson_of(name)
    page = visit(lesson)
    assert page.viewport_size == {"width": 1280, "height": 720}
    closed = page.evaluate(WALK)
    page.click("#open-all")
    opened = page.evaluate(WALK)
    assert len(closed) < len(opened)
    gradient = net.gradient([[1, 0.5]], [[1] * len(net.outputs)])[1]
    for stops in closed, opened:
        assert [s["title"] for s in stops if s["size"] < 16 or not s["isInSight"]] == []
        assert sorted(g for stop in stops for g in stop["gradients"]) == close(sorted(gradient))


@pytest.mark.parametrize("name", NETWORKS)
def test_a_closed_neurons_rules_give_their_results(visit, name):
    pairs = visit(lesson_of(name)[1]).evaluate("""() => {
      const { route, model } = player, values = model.walk();
      return route.stops.filter((stop) => stop.isClosed).flatMap((stop) => stop.lines)
        .map(({ rule, result }) =>
          [outcomeOf(rule, (at) => values[at], model.program), values[result.at]]);
    }""")
    worked, results = zip(*pairs, strict=True)
    assert list(worked) == close(results)


def small_lessons():
    pets, leaky = ng.Network(), ng.Network()
    names = ["cat", "dog", "cow"]
    for name, logit in zip(names, pets.layer([pets.input("mass")], 3), strict=True):
        pets.output(name, logit)
    past = leaky.add(ng.Delay())
    leaky.connect(leaky.output("y", leaky.input("x") + ng.Parameter(0.5, name="a") * past), past)
    yield ng.lesson(ng.from_formula("(a + b)*c"), [-2, 5, -4])
    yield ng.lesson(pets, [0.4, 2.5, 5], names, loss="cross-entropy")
    yield ng.lesson(leaky, [1, 0, 0], [1, 0.8, 0.64])


def test_a_small_network_stays_whole(visit):
    for lesson in small_lessons():
        page = visit(lesson)
        assert min(stop["size"] for stop in page.evaluate(WALK)) >= 10
        for frame in page.locator(".frame").all():
            room, picture = frame.bounding_box(), frame.locator("svg").bounding_box()
            assert picture["width"] <= room["width"] and picture["height"] <= room["height"]


def test_a_neuron_opens_and_closes(visit):
    page = visit(lesson_of("2-3-2")[1])
    page.click("#forward .element:has-text('tanh') >> nth=1")
    assert page.inner_text("#step-title").startswith("Synapse")
    page.keyboard.press("o")
    assert page.inner_text("#step-title") == "Neuron n₁.₂ · forward"
    assert page.locator("#lines .name").all_text_contents() == ["sum", "output"]
    page.click("#open")
    for _ in range(5):
        assert page.get_attribute("#graphs", "data-detail") == "elements"
        page.click("#next")
    assert page.inner_text("#step-title") == "Neuron n₁.₃ · forward"


def test_zoom_and_the_overview(visit):
    page = visit(lesson_of("2-8-8-1")[1])
    frame, picture = page.locator("#dual .frame"), page.locator("#dual svg")
    assert picture.bounding_box()["height"] <= frame.bounding_box()["height"]  # It opens whole.
    page.click("#next")
    width = picture.bounding_box()["width"]
    page.keyboard.press("+")
    assert picture.bounding_box()["width"] == pytest.approx(1.3 * width, abs=1)
    left = frame.evaluate("frame => frame.scrollLeft")
    page.click("#overview")
    assert frame.evaluate("frame => frame.scrollLeft") > left
    page.click("#zoom")
    assert picture.bounding_box()["width"] <= frame.bounding_box()["width"]
    assert page.is_hidden("#overview")


def test_a_branch_point_lights_its_summator_and_writes_its_terms(visit):
    net = ng.Network()
    h = net.add(ng.Synapse(3), net.input("x"))
    net.output("y", net.add(ng.Summator(), *(net.add(ng.Synapse(w), h) for w in (2, -5))))
    page = visit(ng.lesson(net, 1, -10))
    while "Branch point" not in page.inner_text("#step-title"):
        page.click("#next")
    assert [text.strip() for text in page.locator("#dual .active").all_text_contents()] == ["Σ"]
    assert page.locator("#dual .term").all_text_contents() == ["−5", "2"]
    page.click("#next")
    assert page.locator(".term, .junction").count() == 0


@pytest.mark.parametrize(("width", "height"), [(375, 553), (667, 375), (844, 390)])
def test_a_phone_shows_next_and_the_whole_of_a_small_graph(visit, width, height):
    page = visit(ng.lesson(neuron(), 1, 1))
    page.set_viewport_size({"width": width, "height": height})
    page.click("#phases [data-phase=backward]")
    for view in ("dual", "forward"):
        assert page.is_visible(f"#{view} svg")
        for part in (f"#{view} svg", "#next", "#lines", "#practice"):
            box = page.locator(part).bounding_box()
            assert 0 <= box["x"] <= width - box["width"]
            assert 0 <= box["y"] <= height - box["height"]
        page.click("#swap")
