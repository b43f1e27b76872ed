"""The workbench's server, as a page uses it."""

import io
import re
import signal
import socket
import subprocess
import sys
from pathlib import Path

import httpx
import numpy as np
import pytest
from support import Wave, examples, random_network

import netgraph as ng
from netgraph.visual.workbench.python_script import python_script


class Page:
    def __init__(self, address):
        base, key = address.split("/?key=")
        self.client = httpx.Client(base_url=base, params={"key": key}, trust_env=False, timeout=60)
        self.state = self.client.get("/state").json()

    def send(self, action, **more):
        asked = {"revision": self.state["revision"], "action": action, **more}
        return self._keep(self.client.post("/edit", json=asked))

    def __call__(self, action, **more):
        response = self.send(action, **more)
        assert response.status_code == 200, response.text
        return self.state["selected"]

    def upload(self, kind, content, name="mine.csv"):
        query = {"revision": self.state["revision"], "kind": kind, "name": name}
        return self._keep(self.client.post("/upload", params=query, content=content))

    def model(self):
        Path("taken.json").write_bytes(self.client.get("/download/model.json").content)
        return ng.load("taken.json")

    def _keep(self, response):
        if response.status_code == 200:
            self.state |= response.json()
        return response


@pytest.fixture
def net():
    net = ng.Network()
    net.output("y", net.neuron(net.layer([net.input("x1")], 2, ng.Tanh, name="h"), name="out"))
    return net


@pytest.fixture
def bench(net, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    bench = ng.workbench(net, browser=False, block=False)
    yield bench
    bench.close()


@pytest.fixture
def page(bench):
    return Page(bench.address)


def described(net):
    wiring = [(e, e.name, e.Prev, e.group) for e in net]
    return wiring, [(key, p, p.value, p.frozen) for key, p in net.parameters.items()]


def test_a_perceptron_from_nothing(page, net):
    page("start", network="empty")
    page("dataset", id="xor")
    assert page.state["lesson"] is None and "output" in page.state["whyNoLesson"]
    page("add", what="layer", size=6, converter="Tanh")
    page("add", what="neuron", converter=None)
    page("add", what="Output")
    data = page.state["lesson"]["data"]
    assert len(net.weights) == 25 and len(data["X"]) == 3 * len(data["unseen"]["X"]) == 120
    ng.fit(net, data["X"], data["Y"], loss=page.state["loss"], decay=0.01, restarts=2)
    unseen = data["unseen"]
    assert np.mean((net.predict(unseen["X"]) > 0) == unseen["Y"]) >= 0.85


@pytest.mark.parametrize("ready", ["neuron", "xor", "sigma-pi", "hrbf", "recurrent"])
def test_each_ready_network_has_a_lesson_and_every_download(page, net, ready):
    page("start", network=ready)
    assert page.state["lesson"], page.state["whyNoLesson"]
    X = examples(net, 5)[0]
    assert (page.model().predict(X) == net.predict(X)).all()
    exec(page.client.get("/download/network.py").text, names := {})
    assert (names["net"].predict(X) == net.predict(X)).all()
    for name, mark in {
        "lesson.html": b"<!DOCTYPE html>",
        "network.svg": b"<svg",
        "network.png": b"PNG",
        "network.tex": b"tikzpicture",
    }.items():
        assert mark in page.client.get(f"/download/{name}").content


def test_every_element_of_the_palette_can_be_added(page, net):
    entries = page.state["palette"]["elements"]
    assert {"own:Wave", "Max", "layer"} <= {entry["id"] for entry in entries}
    for entry in entries:
        if entry["section"] != "Your own" or entry["id"] == "own:Wave":
            before = len(net)
            page("add", what=entry["id"], sources=["h.1.f"])
            assert len(net) > before
            page("undo")


def test_gestures_edit_the_network_in_place(page, net):
    page("swap", name="h.1.f", what="own:Wave")
    assert isinstance(net["h.1.f"], Wave)
    added = page("connect", source="x1", consumer="out.sum")
    assert net[added].Prev == (net["x1"],) and net[added].group.name == "out"
    square = page("add", what="Multiplier", sources=["x1", "x1"])
    sine = page("insert", what="Sin", consumer=square, place=1)
    assert net[square].Prev == (net["x1"], net[sine])
    page("remove", name=sine)
    assert net[square].Prev == (net["x1"], net["x1"])
    page("disconnect", consumer=square, place=0)
    page("rename", name=added, to="<b>skip</b>")
    page("share", name="<b>skip</b>", role="weight", key="out.w1")
    page("set", key="out.w1", value=3)
    page("freeze", key="out.w1", frozen=True)
    assert net["<b>skip</b>"].weight == 3 and "out.w1" not in net.weight_names
    page("share", name="out.w1", role="weight", key=None)
    assert net["out.w1"].parameters["weight"] is not net["<b>skip</b>"].parameters["weight"]
    page("remove", group="h.2")
    page("prune")
    assert square not in net and "out.w2" not in net
    assert "<b>" not in page.state["graphs"]["forward"]


def test_a_refusal_gives_the_librarys_words_and_an_offer_that_works(page, net):
    before = described(net)
    answer = page.send("connect", source="out.sum", consumer="h.1.sum")
    assert answer.status_code == 422 and "put a Delay in the loop" in answer.json()["error"]
    offer = page.send("remove", name="x1").json()["offer"]
    assert described(net) == before and not page.state["canUndo"]
    page(**offer["edit"])
    assert not net.inputs


@pytest.mark.parametrize("seed", range(4))
def test_any_run_of_edits_can_be_undone_and_redone(page, net, seed):
    random, history = np.random.default_rng(seed), [described(net)]

    def some():
        return str(random.choice([element.name for element in net] or ["none"]))

    for _ in range(40):
        kinds = ["Tanh", "Synapse", "Summator", "Delay", "Divider", "neuron", "Output", "Input"]
        action = random.choice("add connect reconnect disconnect insert swap remove rename".split())  # noqa: SIM905
        asked = {key: some() for key in ("name", "source", "consumer")}
        asked |= {"what": str(random.choice(kinds)), "sources": [some()], "place": 0}
        status = page.send(str(action), to=f"n{random.integers(9)}", **asked).status_code
        assert status in (200, 422)
        history += [described(net)] * (status == 200)
        assert described(net) == history[-1]
    for action, states in ("undo", history[-2::-1]), ("redo", history[1:]):
        for expected in states:
            page(action)
            assert described(net) == expected


def test_a_run_of_training_is_one_step_of_undo(page, net):
    first = net.weights.tolist()
    for value in 1, 2, 3:
        page("weights", values=dict.fromkeys(net.weight_names, value))
    assert set(net.weights) == {3}
    assert page.send("weights", values={"out.w1": 4, "out.w2": "five"}).status_code == 422
    assert set(net.weights) == {3}
    page("undo")
    assert net.weights.tolist() == first


def test_two_tabs_cannot_undo_each_other(bench, page, net):
    other = Page(bench.address)
    page("set", key="out.w1", value=7)
    for answer in other.send("undo"), other.send("weights", values={"out.w1": 0}):
        assert answer.status_code == 409 and answer.json()["state"]["revision"] == 1
    assert net["out.w1"].weight == 7
    assert other.client.get("/state", params={"revision": 1}).status_code == 204


def test_a_table_is_standardised_and_the_model_comes_back_in_its_units(page, net):
    rows = np.c_[np.linspace(1000, 2000, 40), np.linspace(1000, 2000, 40) * 3 + 7]
    np.savetxt(text := io.StringIO(), rows, "%.6f", ";", header="load;strain", comments="")
    assert page.upload("table", text.getvalue().replace(".", ",").encode()).status_code == 200
    page("formula", text="a*x + b")
    page("weights", values={"a": 1, "b": 0})
    model = page.model()
    assert [end.name for end in (*model.inputs, *model.outputs)] == ["load", "strain"]
    assert model.predict([1500]) == pytest.approx(4507)
    answer = page.upload("table", b"\0\1\2" * 99, "../photo.jpg").json()["error"]
    assert "photo.jpg" in answer and "upload" not in answer and page.state["data"]["rows"] == 40


def test_points_and_the_network_are_kept_in_a_file_that_reopens(page, net):
    Path("workbench.json").write_text("someone else's")
    page("dataset", id="class-points")
    for x, y in ([0, 1], [0]), ([1, 1], [1]), ([2, 1], [1]):
        page("point", x=x, y=y)
    page("unpoint", x=[1.1, 0.9])
    assert Path("workbench.json").read_text() == "someone else's" and not net.metadata
    again = ng.workbench(ng.load("workbench-2.json"), browser=False, block=False)
    data = Page(again.address).state["lesson"]["data"]
    again.close()
    assert (data["X"], data["Y"]) == ([[0, 1], [2, 1]], [[0], [1]])


def test_only_its_own_page_with_the_key_gets_in(bench, page):
    base, port = bench.address.split("/?")[0], page.client.base_url.port
    for path in "/", "/state", "/download/model.json":
        assert httpx.get(base + path, trust_env=False).status_code == 403
        assert page.client.get(path, params={"key": "é"}).status_code == 403
        assert page.client.get(path).status_code == 200
    edit = {"revision": 0, "action": "prune"}
    for headers in {"Host": f"example.org:{port}"}, {"Origin": "null"}, {"Origin": base + "0"}:
        assert page.client.post("/edit", json=edit, headers=headers).status_code == 403
    assert page.client.post("/edit", json=edit, headers={"Origin": base}).status_code == 200
    assert page.client.get("/download/..%2Fworkbench.json").status_code == 404
    with pytest.raises(OSError):  # It is not listening on the machine's other addresses.
        socket.create_connection(("127.0.0.2", port), 1)


def test_bad_and_large_requests_are_refused(page, net):
    before = described(net)
    for content in b"", b"[]", b"\xff", b"[" * 100_000, b'{"revision": 0, "action": "__init__"}':
        assert page.client.post("/edit", content=content).status_code == 422
    assert page.client.post("/edit", content=iter([b" " * 300_000])).status_code == 413
    for action, more in [
        ("formula", {"text": "__import__('os').getcwd()"}),
        ("formula", {"text": "+".join(["sin(x)"] * 400)}),
        ("add", {"what": "layer", "size": 10**9}),
        ("add", {"what": "os.system"}),
        ("point", {"x": [10**400], "y": [1]}),
        ("dataset", {"id": "wave", "noise": 10**400}),
        ("rename", {"name": "x1", "to": ""}),
        ("rename", {"name": "x1", "to": "y"}),
    ]:
        assert page.send(action, **more).status_code == 422
    assert page.upload("model", b"{}").status_code == 422 and described(net) == before


def test_the_command_keeps_the_work_through_ctrl_c(tmp_path):
    command = [sys.executable, "-m", "netgraph", "workbench", "a*sin(w*x)", "--no-browser"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as process:
        try:
            page = Page(re.search(r"http\S+", process.stdout.readline())[0])
            page("set", key="w", value=2.5)
            process.send_signal(signal.SIGINT)
            assert "workbench.json" in process.communicate(timeout=30)[0]
        finally:
            process.kill()
    assert process.returncode == 0
    assert ng.load(tmp_path / "workbench.json").parameters["w"].value == 2.5


@pytest.mark.parametrize("seed", range(12))
def test_the_script_builds_the_same_network(seed):
    net = random_network(seed, delays=seed % 3)
    with net.group('it\'s "mine"\nimport os'):
        net.output("class", net.derivative(net.inputs[0] ** 3 / 2, net.inputs[0]))
    exec(python_script(net), names := {})
    X, built = examples(net, 5)[0], names["net"]
    np.testing.assert_allclose(built.predict(X), net.predict(X), rtol=1e-13)
    assert sorted(built.weights) == sorted(net.weights) and built.groups.keys() == net.groups.keys()


def test_the_rows_follow_the_networks_own_scaling(page):
    page.upload(
        "table", b"load,strain\n" + b"".join(b"%d,%d\n" % (k, 3 * k) for k in range(100, 140))
    )
    page("formula", text="a*x + b")
    page("weights", values={"a": 1, "b": 0})
    page.upload("model", page.client.get("/download/model.json").content)
    assert page.state["lesson"]["data"]["X"][0] == pytest.approx([100])
    assert page.model().predict([120]) == pytest.approx(360)
    page("formula", text="a*x + b")
    assert abs(page.state["lesson"]["data"]["X"][0][0]) < 2


def test_the_users_own_data_is_there_to_come_back_to(page):
    page.upload("table", b"u,v\n1,2\n3,5\n4,4\n")
    page("dataset", id="points")
    page("point", x=[0.25], y=[0.5])
    page("start", network="xor")
    assert page.state["data"]["id"] == "xor" and len(page.state["lesson"]["data"]["inputs"]) == 2
    again = ng.workbench(ng.load("workbench.json"), browser=False, block=False)
    for each in page, Page(again.address):
        each("dataset", id="file")
        assert each.state["data"]["inputs"] == ["u"]
        each("dataset", id="points")
        assert [0.25, 0] in each.state["lesson"]["data"]["X"]
    again.close()


def test_the_shortest_way_gives_a_network_that_can_learn(page, net):
    page("start", network="empty")
    last = page("add", what="layer")
    page("add", what="Output", sources=[last])
    assert len(net.weights) == 10 and net.prune() == []
    page("formula", text="tanh(w*x + b)")
    page.upload("table", b"u,v,y\n" + b"".join(b"%d,%d,%d\n" % (k, k % 3, k**3) for k in range(20)))
    assert "gives only -1 to 1" in str(page.state["notes"])
    assert isinstance(net[page("connect", source="v", consumer="summator1")], ng.Synapse)


def test_the_ready_xor_is_solved_at_its_own_rate(page, net):
    page("start", network="xor")
    data = page.state["lesson"]["data"]
    options = {"rate": data["rate"], "batch_size": len(data["X"]), "iterations": 300}
    ng.fit(net, data["X"], data["Y"], "sgd", loss="cross-entropy", **options)
    assert np.mean((net.predict(data["unseen"]["X"]) > 0) == data["unseen"]["Y"]) > 0.95


def test_the_scripts_network_keeps_its_derivative_from_going_stale():
    net = ng.Network()
    u = net.add(ng.Tanh(name="u"), net.input("x"))
    net.output("slope", net.derivative(u, net["x"]))
    exec(python_script(net), names := {})
    with pytest.raises(ng.WiringError, match="derivative"):
        names["net"].replace(names["net"]["u"], ng.Sin())
