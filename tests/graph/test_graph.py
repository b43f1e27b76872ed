import copy
import pickle

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from support import single, walked_duals

import netgraph as ng


@pytest.fixture
def net():
    """h = 3x, y = h + h·h."""
    net = ng.Network()
    h = net.add(ng.Synapse(3.0, name="w"), net.input("x"))
    square = net.add(ng.Multiplier(name="square"), h, h)
    net.output("y", net.add(ng.Summator(name="sum"), h, square))
    return net


def test_branching(net):
    assert net.forward([2]) == [42] and net.backward([1]) == [39]
    assert (net["w"].FOut, net["w"].BIn, net["w"].BOut) == (6, 13, (39,))
    assert net.parameters["w"].dual == 26


def test_one_source_twice_is_two_arcs(net):
    assert net["square"].Prev == (net["w"], net["w"])
    assert net["w"].Next == (net["square"], net["square"], net["sum"])
    assert net.graph.number_of_edges(net["w"], net["square"]) == 2
    assert net.dual.number_of_edges(net["square"], net["w"]) == 2


def test_a_repeated_pass_gives_the_same():
    net = ng.from_formula("(a + b)*c")
    net.forward([1, 4, 2])
    assert net.backward([1]).tolist() == net.backward([1]).tolist() == [2, 2, 5]


def test_the_views_and_the_weights_are_read_only(net):
    for view in (net.graph, net.dual):
        with pytest.raises(nx.NetworkXError):
            view.add_node(1)
    with pytest.raises(ValueError, match="read-only"):
        net.weights[0] = 1


def test_a_loose_branch_changes_nothing_even_when_it_is_nan(net):
    net.add(ng.Log(), net.add(ng.Synapse(-1, name="loose"), net["w"]))
    assert net.forward([2]) == [42] and net.backward([1]) == [39]
    assert walked_duals(net).tolist() == [26, 0]
    assert net.gradient([[2]], [[41]])[1].tolist() == [26, 0]


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda n: n.connect(n["sum"], n["w"]), "w → sum → w"),
        (lambda n: n.connect(n["sum"], n["sum"]), "sum → sum"),
        (lambda n: n.connect(n["x"], n["w"]), "'w'.* takes 1"),
        (lambda n: n.add(ng.Tanh(name="t")), "'t'.* takes 1"),
        (lambda n: n.add(ng.Bias(name="b"), n["x"]), "'b'.* takes 0"),
        (lambda n: n.add(ng.Tanh(name="w"), n["x"]), "'w' is taken"),
        (lambda n: n.add(ng.Synapse(ng.Parameter(1, "w")), n["x"]), "key 'w'"),
        (lambda n: n.add(ng.Tanh(), ng.Network().input("other")), "'other'.* another network"),
        (lambda n: n.add(single(ng.Tanh(name="t"))["t"], n["x"]), "'t'.* another network"),
        (lambda n: n.add(n["w"], n["x"]), "'w'.* already"),
        (lambda n: n.remove(n["x"]), "leave 'w'"),
        (lambda n: n.neuron([n["x"], ng.Tanh(name="t")]), "'t'.* not added"),
        (lambda n: n.neuron([n["x"]], weights=[1, 2]), "2 weight"),
    ],
)
def test_wrong_wiring_is_refused_and_changes_nothing(net, edit, message):
    before = net.elements, dict(net.parameters), list(net.graph.edges), dict(net.groups)
    with pytest.raises(ng.WiringError, match=message):
        edit(net)
    assert (net.elements, dict(net.parameters), list(net.graph.edges), dict(net.groups)) == before
    assert net.forward([2]) == net.predict([[2]]) == [42]


def test_editing_keeps_weights_and_drops_tapes(net):
    net.weights = [2]
    assert net.predict([[1]]) == 6
    net.connect(net.add(ng.Bias(10, name="b")), net["sum"])
    assert net.predict([[1]]) == 16
    net.remove(net["square"])
    assert net.predict([[1]]) == net.forward([1]) == 12
    bias = net["b"]
    net.remove(bias)
    assert net.weights.tolist() == [2] and bias.parameters["value"].value == 10
    with pytest.raises(ValueError, match="forward first"):
        net.backward([1])


def test_shared_and_frozen_parameters():
    net, gain = ng.Network(), ng.Parameter(2, "gain")
    twice = net.add(ng.Synapse(gain), net.add(ng.Synapse(gain), net.input("x")))
    net.output("y", net.add(ng.Gaussian(12, name="g"), twice))
    assert list(net.parameters) == ["gain", "g.centre", "g.width"]
    assert net.jacobian([[3]]).shape == (1, 1, 3)
    net.parameters["g.width"].frozen = True
    assert net.weight_names == ["gain", "g.centre"] and net.jacobian([[3]]).shape == (1, 1, 2)
    net.parameters["g.centre"].value, net.parameters["g.width"].value = 10, 2
    assert net.predict([[3]]) == pytest.approx(np.exp(-1))


def test_groups_nest_and_vanish_with_their_members():
    net = ng.Network()
    x = net.input("x")
    with net.group("layer", "layer"):
        h = net.neuron([x], ng.Tanh(), name="h")
    assert [e.name for e in net.groups["layer"].elements] == ["h.w1", "h.b", "h.sum", "h.f"]
    assert [group.name for group in h.group.path] == ["layer", "h"]
    for name in ("h.f", "h.sum", "h.b", "h.w1"):
        net.remove(net[name])
    assert not net.groups


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda net: pickle.loads(pickle.dumps(net))])
def test_a_copy_is_independent(net, clone):
    net.predict([[2]])
    twin = clone(net)
    twin.parameters["w"].value = 1
    assert twin.forward([2]) == twin.predict([[2]]) == 6 and net.predict([[2]]) == 42
    twin.parameters["w"].frozen = True
    assert (len(twin.weights), len(net.weights)) == (0, 1)


def test_a_chain_of_ten_thousand_synapses(tmp_path):
    net = ng.Network()
    signal = net.input("x")
    for _ in range(10_000):
        signal = net.add(ng.Synapse(1.0), signal)
    net.output("y", signal)
    assert net.forward([2]) == [2] and net.backward([1]) == [1]
    assert ng.fit(net, [[1]], [[1.5]]).loss < 1e-12
    ng.save(net, tmp_path / "chain.json")
    for twin in (
        copy.deepcopy(net),
        pickle.loads(pickle.dumps(net)),
        ng.load(tmp_path / "chain.json"),
    ):
        assert twin.forward([2]) == pytest.approx([3])


def test_from_networkx():
    dag = nx.DiGraph([("a", "h", {"weight": 2}), ("b", "h"), ("h", "y", {"weight": 3}), ("a", "y")])
    dag.nodes["h"].update(function=ng.Tanh, bias=0.5)
    assert ng.from_networkx(dag).forward([1, -2]) == pytest.approx([3 * np.tanh(0.5) + 1])
    dag.nodes["h"]["function"] = "tahn"
    with pytest.raises(ng.WiringError, match=r"'h'.*tanh"):
        ng.from_networkx(dag)
    dag.add_edge("y", "h")
    with pytest.raises(ng.WiringError, match="h → y → h"):
        ng.from_networkx(dag)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda n: n.forward([1, 2]), "1 number"),
        (lambda n: n.forward([np.nan]), "nan"),
        (lambda n: n.predict([[1, 2]]), r"\(rows, 1\)"),
        (lambda n: n.predict([[1]] * 70 + [[np.nan]]), r"X\[70, 0\]"),
        (lambda n: n.predict([["one"]]), "numbers"),
        (lambda n: n.predict([[1j]]), "real"),
        (lambda n: n.gradient([[1], [2]], [[1]]), "2 rows"),
        (lambda n: n.gradient([[1]], [[np.inf]]), r"Y\[0, 0\]"),
        (lambda n: n.gradient([[1]], [[1]], "hinge"), "squared"),
        (lambda n: n.jacobian([[1]], "biases"), "inputs"),
        (lambda n: setattr(n, "weights", [np.nan]), "nan"),
    ],
)
def test_bad_values(net, call, message):
    with pytest.raises(ValueError, match=message):
        call(net)
    assert net.weights == [3]


def test_named_columns_are_matched_by_name():
    net = ng.from_formula("a*u + b*v", parameters={"a": 1, "b": 10})
    table = pd.DataFrame({"y": [10.0, 3], "v": [1.0, 0], "u": [0.0, 1]})
    assert net.predict(table).ravel().tolist() == [10, 1]
    assert net.forward(table.iloc[0]) == net.forward({"v": 1, "u": 0}) == [10]
    assert ng.OnlineLearner(net, "sgd").learn_one(table.iloc[0], table.iloc[0]) == [10]
    ng.fit(net, table[["v", "u"]], table["y"])
    assert net.weights == pytest.approx([3, 10])


def test_an_elements_own_attributes_reach_its_parameters(net):
    net["w"].weight = 1
    net["w"].frozen = True
    assert net.predict([[2]]) == 6 and net["w"].weight == 1 and len(net.weights) == 0


def test_the_networkx_views_follow_edits_and_refuse_their_own():
    net = ng.Network()
    graph, dual, x = net.graph, net.dual, net.input("x")
    square = net.add(ng.Multiplier(), x, x)
    assert list(graph.edges) == [(x, square, 0), (x, square, 1)]
    assert list(dual.successors(square)) == [x] and nx.has_path(dual, square, x)
    assert list(nx.topological_sort(graph.copy())) == [x, square]
    with pytest.raises(nx.NetworkXError):
        graph.remove_node(x)


def test_assembling_takes_any_order_and_is_all_or_nothing():
    net = ng.Network()
    x, total, delay, group = net.input("x"), ng.Summator(), ng.Delay(), ng.Group("loop", "layer")
    with pytest.raises(ng.WiringError, match="has no Delay"):
        net.assemble({total: [x, total]})
    with pytest.raises(ng.WiringError, match="taken"):
        net.assemble({ng.Tanh(): [x], ng.Sin(name="x"): [x]})
    assert len(net) == 1
    total.group = delay.group = group
    net.assemble({ng.Output(name="y"): [total], total: [x, delay], delay: [total]})
    assert net.predict([1, 2, 3]).ravel().tolist() == [1, 3, 6]
    assert net.groups["loop"].elements == (total, delay)
