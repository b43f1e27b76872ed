"""Streams that release 0.1.0 saved, beside what that release made of twenty more rows."""

import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import netgraph as ng
from netgraph_models.streaming import StreamModel

FOLDER = Path(__file__).parents[2] / "version_1"
CONTINUED = json.loads((FOLDER / "streams-continued.json").read_text())


@pytest.mark.parametrize("name", CONTINUED)
def test_every_member_goes_on_where_it_stopped(name, tmp_path):
    case, loaded = CONTINUED[name], ng.load(FOLDER / name)
    weights, steps = loaded.network.weights, loaded.steps
    ng.save(StreamModel.resume(loaded).learner, tmp_path / name)
    model = StreamModel.resume(ng.load(tmp_path / name))
    assert_allclose(model.network.weights, weights, rtol=1e-12, atol=1e-15)

    ours = np.array([model.learn_one(*row)[0] for row in zip(case["X"], case["y"], strict=True)])
    state = model.learner.network.metadata["stream"]
    members = state.get("members") or state["rivals"]
    for member, expected in zip(members, case["members"], strict=True):
        found = member["weights"] if member else model.network.weights
        assert_allclose(found, expected, rtol=1e-6, atol=1e-9)
    assert model.steps == steps + len(ours)
    # That release scored its members a little differently, so their mean may differ a little.
    assert_allclose(ours, case["predictions"], atol=0.02 * np.ptp(case["y"]))
