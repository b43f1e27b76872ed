"""Files of version 2. They never change, and every later release must open them."""

import json
from pathlib import Path

import pytest
from numpy.testing import assert_allclose

import netgraph as ng

FOLDER = Path(__file__).parents[1] / "version_2"
EXPECTED = json.loads((FOLDER / "expected.json").read_text())


@pytest.mark.parametrize("name", EXPECTED)
def test_it_opens_whole_and_computes_the_same(name, tmp_path):
    case, model = EXPECTED[name], ng.load(FOLDER / name)
    ng.save(model, tmp_path / name)
    saved, original = (json.loads((f / name).read_text("utf-8")) for f in (tmp_path, FOLDER))
    assert saved == original and saved["version"] == 2

    net = getattr(model, "network", model)
    assert_allclose(net.predict(case["X"]), case["predict"], rtol=1e-9, atol=1e-12)
    if "learn_many" in case:
        assert_allclose(model.learn_many(case["X"], case["Y"]), case["learn_many"], rtol=1e-9)


def test_every_element_class_is_in_a_pinned_file():
    """A class that no released version holds needs a new version, and a new file."""
    pinned = {
        element["class"]
        for path in FOLDER.parent.glob("version_*/*.json")
        for element in json.loads(path.read_text("utf-8")).get("elements", ())
    }
    classes = {name for name in ng.__all__ if isinstance(getattr(ng, name), type)}
    elements = {name for name in classes if issubclass(getattr(ng, name), ng.TNetElement)}
    assert elements - pinned == {"TNetElement", "Converter"}


@pytest.mark.parametrize(
    "bounds",
    [
        [],
        [0],
        [0, 1, 2],
        [1, 0],
        [1, 1],
        ["0", "1"],
        [False, True],
        [[0], 1],
        [0, 10**400],
        3,
        None,
    ],
    ids=lambda bounds: str(bounds)[:20],
)
def test_damaged_bounds_are_refused(bounds, tmp_path):
    document = json.loads((FOLDER / "bounds.json").read_text())
    document["parameters"][0]["bounds"] = bounds
    (tmp_path / "model.json").write_text(json.dumps(document))
    with pytest.raises(ng.ModelFileError, match="bounds"):
        ng.load(tmp_path / "model.json")


@pytest.mark.parametrize("loss", ["cubic", None, ["huber"]])
def test_a_damaged_loss_is_refused(loss, tmp_path):
    document = json.loads((FOLDER / "learner-huber.json").read_text())
    document["learner"]["loss"] = loss
    (tmp_path / "model.json").write_text(json.dumps(document))
    with pytest.raises(ng.ModelFileError, match="loss"):
        ng.load(tmp_path / "model.json")
