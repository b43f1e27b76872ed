"""One pass of each page in real Firefox, driven through Marionette."""

import json
import shutil
import subprocess
import time

import pytest

import netgraph as ng

PREFERENCES = {
    "marionette.port": 0,  # Any free one, which Firefox then writes into the profile.
    "network.dns.disabled": True,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "ui.prefersReducedMotion": 1,
}


def until(condition):
    deadline = time.monotonic() + 60
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.1)
    return result


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    marionette = pytest.importorskip("marionette_driver.marionette")
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("there is no firefox on PATH")
    profile = tmp_path_factory.mktemp("profile")
    lines = [f'user_pref("{name}", {json.dumps(value)});' for name, value in PREFERENCES.items()]
    (profile / "user.js").write_text("\n".join(lines))
    command = [program, "--headless", "--marionette", "--no-remote", "--profile", profile]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            port_file = profile / "MarionetteActivePort"
            port = until(lambda: port_file.exists() and port_file.read_text())
            driver = marionette.Marionette("127.0.0.1", port=int(port))
            driver.start_session()
            driver.timeout.implicit = 30
            driver.set_window_rect(width=1280, height=800)
            yield driver
            driver.delete_session()
        finally:
            process.terminate()


def find(firefox, selector):
    return firefox.find_element("css selector", selector)


def neuron():
    return ng.from_formula("tanh(w*x + b)", parameters={"w": 0.5, "b": 0})


def test_the_workbench_wires_trains_and_steps(firefox, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # The work is saved there.
    net = neuron()
    bench = ng.workbench(net, browser=False, block=False)
    try:
        firefox.navigate(bench.address)
        (summator,) = (element for element in net if isinstance(element, ng.Summator))
        ends = [find(firefox, f'#forward-sheet [data-name="{n}"]') for n in ("x", summator.name)]
        mouse = firefox.actions.sequence("pointer", "mouse", {"pointerType": "mouse"})
        mouse.pointer_move(0, 0, origin=ends[0]).pointer_down()
        mouse.pointer_move(0, 0, duration=100, origin=ends[1]).pointer_up().perform()
        until(lambda: find(firefox, "#undo").is_enabled())
        assert len(net[summator.name].Prev) == 3
        find(firefox, '#dual-sheet [data-name="x"]')

        find(firefox, "#run").click()
        until(lambda: net.parameters["w"].value != 0.5)
        find(firefox, "#step-mode").click()
        find(firefox, "#next").click()
        assert find(firefox, "#count").text.startswith("1 /")
    finally:
        bench.close()


def test_a_lesson_steps_and_trains(firefox, tmp_path):
    firefox.navigate(ng.lesson(neuron(), [1], [1]).save(tmp_path / "lesson.html").as_uri())
    find(firefox, '#phases [data-phase="error"]').click()
    assert "0.4621" in find(firefox, "#lines").text  # tanh 0.5
    find(firefox, "#train").click()
    assert "after 1 step" in find(firefox, "#progress").text


def test_a_worksheet_shows_its_graph_and_only_the_key_has_answers(firefox, tmp_path):
    for answers in (False, True):
        sheet = ng.lesson(neuron(), [1], [1]).worksheet(answers=answers)
        firefox.navigate(sheet.save(tmp_path / f"{answers}.html").as_uri())
        assert find(firefox, "svg").rect["width"] > 200
        assert ("0.462" in find(firefox, "body").text) == answers
