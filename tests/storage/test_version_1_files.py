"""Files that release 0.1.0 saved. They never change, and every later release must open them."""

import json
from pathlib import Path

import numpy as np
import pytest
import support  # noqa: F401  It defines the user's element that one file holds.

import netgraph as ng
from netgraph_models.streaming import StreamModel

FOLDER = Path(__file__).parents[1] / "version_1"
EXPECTED = json.loads((FOLDER / "expected.json").read_text())


def same(actual, expected):
    np.testing.assert_allclose(actual, expected, rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize("name", EXPECTED)
def test_it_opens_whole_and_predicts_the_same(name, tmp_path):
    case, model = EXPECTED[name], ng.load(FOLDER / name)
    ng.save(model, tmp_path / name)
    saved, original = (json.loads((f / name).read_text("utf-8")) for f in (tmp_path, FOLDER))
    assert {**saved, "version": 1} == original

    net = getattr(model, "network", model)
    same(net.predict(case["X"]), case["predict"])
    if "forward" in case:
        same([net.forward(x) for x in case["X"]], case["forward"])
    if "learn_many" in case:
        same(model.learn_many(case["X"], case["Y"]), case["learn_many"])
    if "stream" in net.metadata:
        stream = StreamModel.resume(model)
        same(stream.learn_one(case["X"][0], case["Y"][0]), case["predict"][0])
        assert stream.steps == original["learner"]["steps"] + 1
