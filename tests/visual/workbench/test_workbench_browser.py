"""Whole journeys through the workbench in real Chromium, by mouse, touch and keyboard."""

import shutil

import numpy as np
import pytest
from support import Wave

import netgraph as ng
from netgraph.visual.workbench import downloads

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
expect.set_options(timeout=30_000)

OFFLINE = "--disable-background-networking --disable-component-update --disable-sync --disable-quic"
PHONE = {"viewport": {"width": 390, "height": 780}, "has_touch": True, "is_mobile": True}


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("there is no chromium on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium, args=OFFLINE.split())


@pytest.fixture
def net():
    return ng.Network(seed=0)


@pytest.fixture
def bench(net, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # The work is saved there.
    bench = ng.workbench(net, browser=False, block=False)
    yield bench
    bench.close()


@pytest.fixture
def visit(browser, bench):
    """Open a tab, and choose on its first screen. A script's error or a foreign request fails."""
    pages, complaints, origin = [], [], bench.address.partition("?")[0]

    def visit(start=None, **device):
        pages.append(page := browser.new_page(**{"reduced_motion": "reduce"} | device))
        page.on("pageerror", lambda error: complaints.append(error.stack))
        page.on("request", lambda r: origin in r.url or complaints.append(r.url))
        page.goto(bench.address)
        page.wait_for_selector("#neurons button")
        if start:
            press(page, start)
        return page

    yield visit
    for page in pages:
        page.close()
    assert complaints == []


def settle(page):
    page.wait_for_selector("#editor:not([aria-busy=true])", state="attached")


def press(page, *labels):
    for label in labels:
        page.get_by_role("button", name=label, exact=True).click()
        settle(page)


def choose(page, name, value):
    page.select_option(f'select[name="{name}"]', value)
    settle(page)


def element(page, name, view="forward"):
    return page.locator(f'#{view}-sheet [data-name="{name}"]')


def middle(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def on_wire(page, consumer, place=0):
    wire = f'#forward-sheet [data-consumer="{consumer}"][data-place="{place}"] .reach'
    return page.locator(wire).evaluate("""(path) => {
      const half = path.getPointAtLength(path.getTotalLength() / 2);
      const { x, y } = half.matrixTransform(path.getScreenCTM());
      return [x, y];
    }""")


def drag(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=4)
    page.mouse.up()
    settle(page)


def fill(page, label, text):
    box = page.locator("#inspector").get_by_label(label, exact=True).and_(page.locator("input"))
    box.fill(text)
    box.press("Enter")
    settle(page)


def sources(net, name):
    return [source.name for source in net[name].Prev]


def until(page, condition):
    for _ in range(600):
        if condition():
            return
        page.wait_for_timeout(100)
    pytest.fail("waited in vain")


def test_xor_from_nothing_to_a_trained_fit_that_survives_a_reload(visit, net):
    page = visit("Start from nothing", reduced_motion="no-preference")
    for label, advice in [("Input", "Input")] * 2 + [(x, x) for x in ("Layer", "Neuron", "Output")]:
        expect(page.locator("#advice")).to_contain_text(advice)
        press(page, label)
        expect(page.locator("#dual-sheet [data-name]")).to_have_count(len(net))
    choose(page, "dataset", "xor")
    expect(page.locator("#advice")).to_contain_text("Run")
    page.fill("#rate", "1")
    press(page, "Run")
    corners = np.array([[1, 1], [-1, -1], [1, -1], [-1, 1]]) * 1.2
    until(page, lambda: (net.predict(corners)[:, 0] > 0).tolist() == [False, False, True, True])
    press(page, "Step through", "Next →")
    expect(page.locator("#count")).to_contain_text("1 /")

    press(page, "1 step")
    boxes = "#weights input:not([type=range])"
    read = "(boxes) => boxes.map((box) => box.value)"
    page.wait_for_timeout(200)
    shown = page.eval_on_selector_all(boxes, read)
    page.reload()
    until(page, lambda: page.eval_on_selector_all(boxes, read) == shown)
    expect(page.locator("#welcome")).to_be_hidden()
    expect(page.locator("#rate")).to_have_value("1")


def test_dragging_wires_inserts_and_is_undone(visit, net):
    page = visit("A neuron")
    press(page, "Input")
    drag(page, middle(element(page, "x2")), middle(element(page, "n.sum")))
    assert sources(net, "n.w2") == ["x2"]
    drag(page, middle(page.locator("#palette [name=Synapse]")), on_wire(page, "y"))
    assert isinstance(net["y"].Prev[0], ng.Synapse)
    page.keyboard.press("Control+z")
    until(page, lambda: sources(net, "y") == ["n.f"])
    settle(page)
    page.keyboard.press("Control+Shift+z")
    until(page, lambda: sources(net, "y") != ["n.f"])
    settle(page)

    page.mouse.click(*on_wire(page, "n.sum", 1))
    press(page, "Cut the wire")
    assert sources(net, "n.sum") == ["n.w1", "n.w2"]
    drag(page, middle(element(page, "n.sum", "dual")), middle(element(page, "n.b", "dual")))
    assert len(net["n.sum"].Prev) == 3


def test_a_refusal_appears_at_the_pointer_and_its_offer_works(visit, net):
    page = visit("XOR")
    drag(page, middle(element(page, "out.sum")), end := middle(element(page, "h.1.sum")))
    expect(page.locator("#message")).to_contain_text("cycle")
    assert np.hypot(*np.subtract(middle(page.locator("#message")), end)) < 150
    page.keyboard.press("Escape")
    drag(page, middle(element(page, "x2")), middle(element(page, "h.1.w1")))
    press(page, "Replace its source")
    assert sources(net, "h.1.w1") == ["x2"]


def test_the_inspector_and_names_that_stay_text(visit, net):
    page = visit("XOR")
    element(page, "h.1.f").click()
    choose(page, "swap", f"own:{Wave.__name__}")
    assert isinstance(net["h.1.f"], Wave)
    element(page, "h.1.w1").click()
    fill(page, "weight", "2.5")
    page.get_by_label("frozen").check()
    settle(page)
    assert (net["h.1.w1"].weight, net.parameters["h.1.w1"].frozen) == (2.5, True)
    choose(page, "share weight", "h.2.w1")
    assert net["h.1.w1"].parameters["weight"] is net["h.2.w1"].parameters["weight"]
    element(page, "h.3.f").click()
    press(page, "Delete all of h.3")
    assert "h.3" not in net.groups
    before = net.weights.copy()
    press(page, "1 step")  # The weights that were deleted have left empty slots.
    until(page, lambda: (net.weights != before).any())

    element(page, "x1").click()
    fill(page, "Name", name := "<img src=x onerror=alert(1)>")
    assert net.inputs[0].name == name
    assert page.locator("img").count() == 0


def test_by_keyboard_alone(visit, net):
    page = visit()

    def keys(*names):
        for name in names:
            page.keyboard.press(name)
            settle(page)

    def go_to(selector, key="Tab"):
        for _ in range(80):
            if page.evaluate("(selector) => document.activeElement.matches(selector)", selector):
                return
            keys(key)
        pytest.fail(f"{key} does not reach {selector}: {page.inner_text('#advice')}")

    go_to("#start-empty")
    keys("Enter")
    for what in ("Input", "neuron", "Output"):
        go_to(f"#palette [name={what}]")
        keys("Enter")
    go_to("#forward-sheet .part")
    go_to("[data-name=x1]", "ArrowLeft")
    keys("Enter", "w")
    go_to("[data-name$='.sum']", "ArrowRight")
    size = len(net)
    keys("Enter")
    assert len(net) == size + 1
    keys("Delete")
    assert len(net) == size
    before = net.weights.copy()
    go_to("#train")
    keys("Enter")
    until(page, lambda: (net.weights != before).any())


def test_by_touch_on_a_phone(visit, net):
    page = visit(**PHONE)
    for label in ("A neuron", "Input"):
        page.get_by_role("button", name=label, exact=True).tap()
        settle(page)
    element(page, "x2").tap()
    page.get_by_role("button", name="Wire to…").tap()
    element(page, "n.sum").tap()
    settle(page)
    assert sources(net, "n.w2") == ["x2"]
    screen = page.context.new_cdp_session(page)  # Playwright itself can only tap.
    start, end = middle(element(page, "x1")), middle(element(page, "n.sum"))
    path = [[{"x": x, "y": y}] for x, y in np.linspace(start, end, 4).tolist()]
    for kind, points in zip(("Start", "Move", "Move", "Move", "End"), [*path, []], strict=True):
        screen.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})
    until(page, lambda: "n.w3" in net)
    settle(page)
    assert element(page, "n.sum").bounding_box()["height"] >= 32
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["viewport"]["width"]
    page.locator("#train").tap()
    expect(page.locator("#progress")).to_contain_text("1 step")


def is_within(inner, outer):
    return all(
        outer[start] <= inner[start] <= outer[start] + outer[length] - inner[length]
        for start, length in (("x", "width"), ("y", "height"))
    )


@pytest.mark.parametrize("device", [{}, PHONE], ids=["projector", "phone"])
def test_both_graphs_open_whole_at_one_scale_with_the_controls_in_sight(visit, device):
    page = visit("XOR", **device)
    sheets = page.locator(".sheet").all()
    forward, dual = (sheet.locator("svg").evaluate("s => s.getScreenCTM().a") for sheet in sheets)
    assert forward == pytest.approx(dual)
    for sheet in sheets:
        room, picture = sheet.bounding_box(), sheet.locator("svg").bounding_box()
        assert is_within(picture, room)
        assert max(picture[side] / room[side] for side in ("width", "height")) > 0.95
    for control in page.locator("#run, #palette .part").all():
        assert is_within(control.bounding_box(), {"x": 0, "y": 0} | page.viewport_size)


def test_a_hint_lights_the_element_that_it_names(visit):
    page = visit("A neuron")
    press(page, "Input")
    page.keyboard.press("Escape")
    expect(page.locator("#advice")).to_contain_text("x2 feeds nothing")
    expect(page.locator(".sheet .meant")).to_have_attribute("data-name", "x2")
    press(page, "Undo")
    expect(page.locator(".sheet .meant")).to_have_count(0)


def test_every_column_shows_and_standardised_numbers_are_said_to_be(visit, tmp_path):
    page = visit("A neuron")
    expect(page.locator("#standardised")).to_be_hidden()
    rows = np.random.default_rng(0).normal(size=(20, 9))
    np.savetxt(tmp_path / "t.csv", rows, delimiter=",", header="a,b,c,d,e,f,g,h,t", comments="")
    with page.expect_file_chooser() as picker:
        press(page, "Your file…")
    picker.value.set_files(tmp_path / "t.csv")
    expect(page.locator("#columns summary")).to_have_text("9 columns. Target: t")
    for control in page.locator("#columns select, #run").all():
        expect(control).to_be_in_viewport(ratio=0.99)
    expect(page.locator("#standardised")).to_be_visible()


@pytest.mark.parametrize(("start", "points"), [("A neuron", "points"), ("XOR", "class-points")])
def test_the_plot_holds_still_as_points_are_placed(visit, start, points):
    page = visit(start)
    choose(page, "dataset", points)
    placed = []
    page.on("request", lambda r: r.method == "POST" and placed.append(r.post_data_json))
    for x, y in (60, 20), (250, 130), (60, 20):
        page.locator("#fit").click(position={"x": x, "y": y})
        settle(page)
    first, second, third = ([*edit["x"], *edit["y"]] for edit in placed)
    assert first == third and first[0] < -1.5 < 1.5 < second[0]


def test_points_are_placed_in_classes_and_erased(visit):
    page = visit("XOR")
    choose(page, "dataset", "class-points")
    for group, x in (("0", 80), ("1", 200), ("1", 230)):
        choose(page, "class", group)
        page.locator("#fit").click(position={"x": x, "y": 60})
        settle(page)
    expect(page.locator("#row option")).to_have_count(3)
    choose(page, "tool", "erase")
    page.locator("#fit").click(position={"x": 200, "y": 60})
    expect(page.locator("#row option")).to_have_count(2)
    press(page, "Start over")
    expect(page.locator("#row option")).to_have_count(0)


def test_a_formula_a_table_and_every_download(visit, net, tmp_path):
    page = visit()
    page.fill("#formula", "w * (x")
    press(page, "Build it")
    expect(page.locator("#welcome #message")).to_be_visible()
    page.fill("#formula", "w*x + b")
    press(page, "Build it")
    rows = [f"{k},{k * k % 7},{2 * k + 1}" for k in range(20)]
    (table := tmp_path / "rows.csv").write_text("\n".join(["x,other,y", *rows]))
    with page.expect_file_chooser() as picker:
        press(page, "Your file…")
    picker.value.set_files(table)
    choose(page, "column other", "inputs")
    assert [end.name for end in net.inputs] == ["x", "other"]

    for name in downloads.NAMES:
        press(page, "Download…")
        with page.expect_download() as download:
            page.click(f'#downloads [value="{name}"]')
            until(page, lambda: page.is_hidden("#downloads") or page.is_visible("#message"))
            assert page.is_hidden("#message"), page.inner_text("#message")
        assert download.value.suggested_filename == name
        download.value.save_as(tmp_path / name)
    press(page, "New…", "Start from nothing", "New…")
    with page.expect_file_chooser() as picker:
        press(page, "Open a model file…")
    picker.value.set_files(tmp_path / "model.json")
    expect(element(page, "other")).to_be_visible()


def test_a_second_tab_follows_a_conflict_is_said_and_so_is_a_stop(visit, net, bench):
    first, second = visit("A neuron"), visit()
    press(first, "Input")
    expect(element(second, "x2")).to_be_visible()
    second.route("**/state?*", lambda route: route.fulfill(status=204))  # It misses the next edit.
    second.wait_for_timeout(300)
    press(first, "Input")
    press(second, "Undo")
    expect(second.locator("#message")).to_contain_text("Another tab")
    assert is_within(*(second.locator(part).bounding_box() for part in ("#message", "#board")))
    expect(second.locator("#message")).to_be_hidden()  # It goes by itself.
    expect(element(second, "x3")).to_be_visible()
    assert len(net.inputs) == 3
    bench.close()
    expect(first.locator("#offline")).to_be_visible()
