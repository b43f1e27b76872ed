"""What can be checked of a lesson without a browser."""

import base64
import html
import io
import json
import re

import numpy as np
import pytest
from matplotlib.image import imread
from support import random_network, single

import netgraph as ng
from netgraph_models import build_perceptron


def neuron():
    return ng.from_formula("tanh(w*x + b)", parameters={"w": 0.5, "b": 0})


def data_of(lesson):
    return json.loads(re.search("^const data = (.*);$", lesson.html, re.M)[1])


def test_it_is_one_file_that_fetches_nothing(tmp_path):
    lesson = ng.lesson(neuron(), 1, 1)
    text = lesson.save(tmp_path / "lesson.html").read_text("utf-8")
    assert text == lesson.html == ng.lesson(neuron(), [[1]], [[1]]).html
    assert re.findall(r'\b(?:src|href)="(.*?)"|url\(|@import|fetch\(', text) == ["data:,"]


def test_jupyter_gets_the_page_in_a_frame():
    lesson = ng.lesson(neuron(), [1], [1])
    frame = re.fullmatch(r'<iframe srcdoc="([^"<]*)" [^<]*></iframe>', lesson._repr_html_())
    assert html.unescape(frame[1]) == lesson.html


def test_an_untrusted_notebook_gets_a_picture_and_advice():
    lesson = ng.lesson(neuron(), [1], [1])
    bundle = lesson._repr_mimebundle_()
    assert bundle["text/html"].startswith(lesson._repr_html_())
    left = re.sub(r"<(iframe|style)\b.*?</\1>", "", bundle["text/html"], flags=re.S)
    assert f'src="data:image/png;base64,{bundle["image/png"]}"' in left
    assert "Run the cell" in left
    assert base64.b64decode(bundle["image/png"]).startswith(b"\x89PNG")


def test_an_untrusted_notebook_gets_a_diagram_with_a_line_below():
    diagram = ng.draw(neuron())
    svg = diagram._repr_svg_()
    plain, shown = (imread(io.BytesIO(png)) for png in (diagram.preview(), diagram._repr_png_()))
    assert shown[len(plain) :, :, :3].min() < 0.5
    assert diagram._repr_svg_() == svg


def test_the_network_is_left_as_it_is():
    net = neuron()
    net.forward([3.0])
    net.backward([1.0])
    before = [(e.FOut, e.BIn, e.BOut) for e in net], net.weights.tolist()
    ng.lesson(net, [1, 2], [1, 0])
    assert ([(e.FOut, e.BIn, e.BOut) for e in net], net.weights.tolist()) == before


def test_every_action_has_a_step_in_order():
    net = random_network(5)
    steps = data_of(ng.lesson(net, [0] * len(net.inputs), [0] * len(net.outputs)))["steps"]
    phases = [step["phase"] for step in steps]
    assert phases == sorted(phases, key=["forward", "error", "backward", "update"].index)
    for action in ("FAction", "BAction"):
        acting = [step["elements"] for step in steps if step["title"].endswith(action)]
        assert sorted(acting) == [[number] for number in range(len(net))]
    assert phases.count("update") == len(net.weights)


def test_the_default_rate_does_not_overshoot():
    line = ng.from_formula("w*x", parameters={"w": 1})
    assert data_of(ng.lesson(line, 1, 2))["rate"] == 0.1
    assert data_of(ng.lesson(line, [1, 40], [2, 80]))["rate"] == 0.0005
    assert data_of(ng.lesson(line, 40, 80, rate=3))["rate"] == 3


class Branching(ng.Converter):
    def FAction(self, x):
        return x if x > 0 else 0

    def BAction(self, dual, x):
        return (dual,)


@pytest.mark.parametrize(
    ("make", "x", "y", "options", "message"),
    [
        (lambda: single(ng.Delay()), np.ones(500), np.ones(500), {}, "up to 149 steps"),
        (lambda: single(ng.Delay()), [[[1]], [[1], [2]]], [1, 2], {}, "equally long"),
        (neuron, 1, None, {"loss": "huber"}, "needs targets"),
        (neuron, 1, 1, {"loss": "hinge"}, "unknown loss"),
        (neuron, 1, 2, {"loss": "cross-entropy"}, "from 0 to 1"),
        (lambda: build_perceptron([1, 20, 20, 1]), 1, 1, {}, "limits are 300 and 600"),
        (lambda: single(Branching(name="mine")), 1, 1, {}, "mine.*np.where"),
        (ng.Network, 1, 1, {}, "no output"),
        (neuron, np.zeros(2001), np.zeros(2001), {}, "2,000 rows"),
        (neuron, [], [], {}, "not 0"),
        (neuron, [1, 2], [1], {}, "2 rows"),
        (neuron, [[1, 2]], [1], {}, "shape"),
        (neuron, np.nan, 1, {}, "x.* is nan"),
        (neuron, "one", 1, {}, "real numbers"),
        (neuron, 1, 1, {"rate": -1}, "above zero"),
        (neuron, 1, 1, {"rate": np.nan}, "above zero"),
    ],
)
def test_refusals(make, x, y, options, message):
    with pytest.raises(ValueError, match=message):
        ng.lesson(make(), x, y, **options)
