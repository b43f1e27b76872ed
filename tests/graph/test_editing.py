import copy
import re

import numpy as np
import pytest
from support import examples, random_network

import netgraph as ng


@pytest.fixture
def net():
    net = ng.Network()
    hidden = net.layer([net.input("a"), net.input("b")], 3, ng.Tanh, name="h")
    net.output("y", net.neuron(hidden, name="out"))
    return net


def wiring(net):
    arcs = [(e.name, [s.name for s in e.Prev], e.group and e.group.name) for e in net]
    assert sorted((s.name, e.name) for e in net for s in e.Prev) == sorted(
        (e.name, c.name) for e in net for c in e.Next
    )
    return arcs, {key: p.value for key, p in net.parameters.items()}, sorted(net.groups)


def test_insert_keeps_the_place_among_the_sources_and_joins_the_group(net):
    gate = net.insert(ng.Sin(), net["out.w1"], net["out.sum"])
    assert net["out.sum"].Prev[0] is gate and gate.Prev == (net["out.w1"],)
    assert gate.group is net.groups["out"] and net["out.w1"].Next == (gate,)


def test_replace_keeps_the_name_the_group_and_the_other_weights(net):
    weights, old = net.weights, net["h.2.f"]
    new = net.replace(old, ng.Gaussian())
    assert net["h.2.f"] is new and new.group.name == "h.2" and old not in net
    assert net.weights.tolist() == [*weights, 0, 1] and new.Next == (net["out.w2"],)
    net.replace(net["h.1.w1"], ng.Synapse(net.parameters["h.1.w1"]))
    assert net.weights.tolist() == [*weights, 0, 1]
    net.replace(net["a"], ng.Input(name="first"))
    assert [x.name for x in net.inputs] == ["first", "b"]
    wiring(net)


def test_replace_by_an_element_of_the_network(net):
    expected = net.predict([1, 2], at=net["h.1.f"]) * net["out.w1"].weight
    before, old = net.predict([1, 2]), net["h.1.f"]
    net.replace(old, 2 * old)
    assert old in net and net.predict([1, 2]) == pytest.approx(before + expected)


def test_a_delay_that_feeds_itself_can_be_replaced():
    net = ng.Network()
    held = net.add(ng.Delay(1.0))
    net.connect(held, held)
    net.output("y", held + net.input("x"))
    net.replace(held, ng.Delay(5.0))
    assert net.predict([0, 1]).ravel().tolist() == [5, 6]


def test_a_hidden_neuron_goes_whole(net):
    net["out.w2"].weight = 0
    before = net.predict([1, 2])
    net.remove(net.groups["h.2"])
    assert net.predict([1, 2]) == pytest.approx(before) and len(net.weights) == 9


def test_disconnect_and_prune(net):
    net.disconnect(net["out.w3"], net["out.sum"])
    for neuron in "12":
        net.remove(net[f"h.{neuron}.w2"])
    before = net.predict([1, 2])
    assert len(net.prune()) == 6 and "h.3" not in net.groups
    assert net.predict([1, 2]) == before and len(net.inputs) == 2 and net.prune() == []


@pytest.mark.parametrize("choice", [0, 1])
def test_the_advice_on_a_refused_removal_works(choice):
    net = ng.from_formula("tanh(w*x) + x", parameters={"w": 2})
    with pytest.raises(ng.WiringError) as refusal:
        net.remove(net["w"])
    eval(re.findall(r"net\.\w+\(.*?\]\)", str(refusal.value))[choice])
    assert "w" not in net and net.forward([1]) == [1 + np.tanh(1), 1][choice]


@pytest.mark.parametrize("seed", range(30))
def test_any_edit_works_or_changes_nothing(seed):
    net, random = random_network(seed, delays=seed % 3), np.random.default_rng(seed)

    def some():
        return net.elements[random.integers(len(net))]

    def fresh():
        return random.choice([ng.Tanh, ng.Synapse, ng.Summator, ng.Delay, ng.Bias])()

    edits = [
        lambda e: net.insert(fresh(), e.Prev[0] if e.Prev else some(), e),
        lambda e: net.disconnect(e.Prev[-1] if e.Prev else some(), e),
        lambda e: net.replace(e, fresh()),
        lambda e: net.replace(e, some()),
        lambda e: net.remove(e.group or e),
        lambda e: net.connect(some(), e),
    ]
    for _ in range(60):
        before = wiring(net)
        try:
            edits[random.integers(len(edits))](some())
        except ng.WiringError:
            assert wiring(net) == before
        assert wiring(net.copy()) == wiring(net)


def test_a_copy_is_whole_and_independent():
    net = random_network(3, delays=2)
    X, net.metadata = examples(net, 4)[0], {"notes": ["a"]}
    net.forward(X[0])
    twin = net.copy()
    assert (
        twin.metadata == net.metadata and twin.forward(X[1]).tolist() == net.forward(X[1]).tolist()
    )
    before = net.predict(X)
    twin.weights *= 0
    twin.metadata["notes"].clear()
    assert (net.predict(X) == before).all() and net.metadata == {"notes": ["a"]}


def test_weights_update_in_place_but_not_one_by_one(net):
    before = net.weights
    net.weights -= 0.1 * np.ones(len(before))
    assert net.weights.tolist() == (before - 0.1).tolist() and type(before - 1) is np.ndarray
    with pytest.raises(ValueError, match="read-only"):
        net.weights[0] = 1
    mine = alias = net.weights.copy()
    mine *= 0
    assert not alias.any() and repr(before[:0]).startswith("array(")


def test_two_groups_may_use_the_same_names():
    net = ng.Network()
    x = net.input("x")
    for cell in "ab":
        with net.group(cell):
            x = net.add(ng.Tanh(name="squash"), net.neuron([x], ng.Sigmoid(), name="gate"))
    assert {"gate", "b.gate"} <= net.groups.keys() and x.name == "b.squash"
    with pytest.raises(ng.WiringError, match="taken"), net.group("b"):
        net.neuron([x], name="gate")


def test_tied_copies_share_one_set_of_parameters(net, tmp_path):
    whole = ng.Network()
    x = [whole.input(f"x{k}") for k in range(8)]
    for k in range(7):
        whole.output(f"y{k}", *ng.include(whole, net, x[k : k + 2], share=True, name=f"window{k}"))
    assert (
        whole.weight_names == net.weight_names
        and whole["window3.h.1.f"].group.path[0].name == "window3"
    )
    np.testing.assert_allclose(
        whole.forward(range(8)), net.predict([[k, k + 1] for k in range(7)])[:, 0]
    )
    twin = whole.copy()
    ng.include(twin, net, twin.inputs[:2], share=True)
    ng.include(whole, net, x[:2])
    assert len(whole.weights) == 2 * len(twin.weights) == 2 * len(copy.deepcopy(net).weights)


@pytest.mark.parametrize("seed", range(8))
def test_an_unrolled_network_computes_the_same(seed):
    net = random_network(seed, delays=3)
    X, Y = examples(net, 5)
    unrolled = ng.unroll(net, 5)
    assert not unrolled.delays and unrolled.weight_names == net.weight_names
    np.testing.assert_allclose(unrolled.forward(X.ravel()), net.predict(X).ravel())
    found, expected = unrolled.gradient(X.ravel(), Y.ravel()), net.gradient(X, Y)
    np.testing.assert_allclose(found[1], expected[1], atol=1e-12)


def test_seeds_and_randomising():
    def weights(seed):
        net = ng.Network(seed=seed)
        net.layer([net.input("x")], 3, ng.Gaussian)
        return net, net.weights.tolist()

    net, first = weights(1)
    assert first == weights(1)[1] != weights(2)[1] and weights(None)[1] != weights(None)[1]
    net["layer1.1.w1"].frozen = True
    net.parameters["layer1.2.f.width"].bounds = 0.99, 1.01
    net.randomise(5)
    drawn = net.weights
    net.randomise(6)
    assert (net.weights != drawn).all() and 0.99 < net["layer1.2.f"].width < 1.01
    net.randomise(5)
    assert (net.weights == drawn).all() and net["layer1.1.w1"].weight == first[0]


@pytest.mark.parametrize("converter", [ng.Tanh, ng.ReLU])
def test_a_deep_stack_trains_as_built(converter):
    net = ng.Network()
    signals = [net.input("a"), net.input("b")]
    for _ in range(15):
        signals = net.layer(signals, 12, converter)
    net.output("y", net.neuron(signals))
    X = np.random.default_rng(0).normal(size=(200, 2))
    y = np.sin(X[:, 0]) * X[:, 1]
    assert ng.fit(net, X, y, iterations=300).loss < 0.02 * np.sum(y**2) / 2


def test_the_lists_of_ends_follow_every_edit():
    net = ng.Network()
    a, b, delay = net.input("a"), net.input("b"), net.add(ng.Delay())
    net.connect(net.output("y", a + b + delay), delay)
    net.output("z", b)
    assert (net.inputs, net.delays) == ((a, b), (delay,))
    net.replace(a, ng.Input(name="c"))
    net.replace(net["y"], ng.Output(name="x"))
    net.remove(delay)
    with pytest.raises(ZeroDivisionError), net.all_or_nothing():
        net.input("lost")
        raise ZeroDivisionError
    assert [end.name for end in net.inputs + net.outputs + net.delays] == ["c", "b", "x", "z"]


def test_bounds_follow_their_parameters_and_not_the_arrays_handed_out():
    net = ng.from_formula("a*x + b", parameters={"a": 1, "b": 0})
    net.weight_bounds[0][:] = 7
    assert net.weight_bounds[0].tolist() == [-np.inf, -np.inf]
    net.parameters["a"].bounds = 0, None
    net.parameters["b"].frozen = True
    assert [side.tolist() for side in net.weight_bounds] == [[0], [np.inf]]
