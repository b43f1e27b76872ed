import json
import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from support import examples, random_network, single

import netgraph as ng
from netgraph.storage import model_file as models


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.json"


def structure(net):
    return (
        [(e.name, type(e), [s.name for s in e.Prev], e.group and e.group.name) for e in net],
        [(key, p.name, p.value, p.frozen) for key, p in net.parameters.items()],
        [[p.slot for p in e.parameters.values()] for e in net],
        [(g.name, g.kind, len(g.path), len(g.elements)) for g in net.groups.values()],
        net.state.tolist(),
        net.metadata,
    )


@pytest.mark.parametrize("seed", range(8))
def test_everything_survives(seed, path):
    net = random_network(seed, delays=seed % 3)
    net.metadata = {"note": 'Σ "quoted" \\'}
    X = examples(net, 5)[0]
    net.forward(X[0])
    ng.save(net, path)
    saved, loaded = path.read_bytes(), ng.load(path)
    assert structure(loaded) == structure(net)
    np.testing.assert_array_equal(loaded.predict(X), net.predict(X))
    ng.save(loaded, path)
    assert path.read_bytes() == saved


def define(name, gain):
    actions = {"FAction": lambda _, x: gain * x, "BAction": lambda _, dual, x: (gain * dual,)}
    return type(name, (ng.Converter,), actions)


def test_the_latest_definition_loads_but_never_replaces_a_built_in(path):
    ng.save(single(define("Gain", 2)()), path)
    define("Gain", 3)
    assert ng.load(path).forward([1]) == [3]
    ng.save(single(ng.Tanh()), path)
    own = define("Tanh", 5)
    assert ng.load(path).forward([1]) == np.tanh(1)
    ng.save(single(own()), path)
    assert ng.load(path).forward([1]) == [5]


def test_an_element_that_keeps_more_than_parameters_is_not_saved(path):
    class Leaky(ng.Converter):
        def __init__(self):
            super().__init__()
            self.slope = 0.1

        def FAction(self, x):
            return self.slope * x

        def BAction(self, dual, x):
            return (self.slope * dual,)

    with pytest.raises(ValueError, match=r"slope.*frozen"):
        ng.save(single(Leaky()), path)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"Tanh"', '"this.Zen", "custom": true', "'this.Zen', which is not defined"),
        ('"Tanh"', '"Converter"', "not defined"),
        ('"Tanh"', '"Gaussian"', "do not fit"),
        ('"version": 1', '"version": 3', "upgrade"),
        ('"format": "netgraph"', '"format": "other"', "not a netgraph model"),
        ('"sources": ["x"]', '"sources": ["tanh1"]', "cycle"),
        ('"sources": ["x"]', '"sources": ["ghost"]', "'ghost'"),
        ('"sources": ["x"]', '"sources": []', "takes 1"),
        ("0.5", "NaN", "NaN"),
        ("0.5", "1e999", "finite"),
        ("0.5", "[" * 100_000, "nests deeper"),
        ("\n}", "", "cut off"),
    ],
    ids=lambda text: text[:20],
)
def test_a_bad_file_gets_a_clear_error(path, old, new, message):
    ng.save(ng.from_formula("tanh(w*x)", parameters={"w": 0.5}), path)
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(ng.ModelFileError, match=message):
        ng.load(path)
    assert "this" not in sys.modules


def test_a_file_past_the_limit_is_refused_unread(path):
    with path.open("wb") as file:
        file.truncate(models.MAX_BYTES + 1)
    with pytest.raises(ng.ModelFileError, match="limit"):
        ng.load(path)


def test_a_full_disk_leaves_the_old_file_whole(path, monkeypatch):
    ng.save(single(ng.Tanh()), path)
    before = path.read_bytes()

    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match=r"model\.json"):
        ng.save(single(ng.Sin()), path)
    assert path.read_bytes() == before and list(path.parent.iterdir()) == [path]


def test_a_kill_while_saving_leaves_the_old_file_whole(path):
    ng.save(single(ng.Tanh()), path)
    before = path.read_bytes()
    code = (
        "import os, sys, netgraph as ng; os.fsync = lambda _: os._exit(9);"
        "ng.save(ng.from_formula('sin(x)'), sys.argv[1])"
    )
    assert subprocess.run([sys.executable, "-c", code, path]).returncode == 9
    assert path.read_bytes() == before


def places(node):
    keys = node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ()
    return [place for key in keys for place in [(node, key), *places(node[key])]]


JUNK = [
    None,
    True,
    -1,
    0,
    2.5,
    10**400,
    "",
    "x0",
    "Delay",
    "neuron1",
    [],
    [[]],
    ["y0"],
    {},
    {"a": 1},
]


@given(st.data(), st.booleans())
@settings(max_examples=400)
def test_any_damage_loads_or_is_refused(tmp_path_factory, data, as_learner):
    path = tmp_path_factory.getbasetemp() / "damaged.json"
    net = ng.Network()
    delay = net.add(ng.Delay())
    net.connect(hidden := net.neuron([net.input("x0"), delay], ng.Gaussian()), delay)
    net.output("y0", net.neuron([hidden]))
    net.forward([1])
    ng.save(ng.OnlineLearner(net) if as_learner else net, path)
    document = json.loads(path.read_text())
    holder, key = data.draw(st.sampled_from(places(document)))
    if data.draw(st.booleans()):
        del holder[key]
    else:
        holder[key] = data.draw(st.sampled_from(JUNK))
    path.write_text(json.dumps(document))
    try:
        loaded = ng.load(path)
    except ng.ModelFileError as error:
        assert "damaged.json" in str(error)
    else:
        ng.save(loaded, path)
        assert type(ng.load(path)) is type(loaded)
