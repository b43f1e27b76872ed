"""The geometry of layouts, on the models and on random networks with groups and loops."""

import random
from collections import defaultdict
from itertools import combinations, pairwise

import pytest

import netgraph as ng
from netgraph.visual.diagram.canvas import corners
from netgraph.visual.diagram.folding import as_elements, as_neurons
from netgraph.visual.diagram.layering import as_layers
from netgraph.visual.diagram.panel import Panel
from netgraph_models import build_hrbf, build_perceptron, build_sigma_pi


def tangle(seed, size=24, kind="group"):
    """Any wiring, in groups that nest and reopen at random, with loops through delays."""
    chance, net = random.Random(seed), ng.Network()
    signals = [net.input(f"x{k}") for k in range(chance.randint(1, 3))]
    signals += [net.add(ng.Delay()) for _ in range(chance.randint(0, 2))]

    def add():
        make, count = chance.choice(
            [(ng.Synapse, 1), (ng.Tanh, 1), (ng.Bias, 0), (ng.Summator, 3), (ng.Multiplier, 2)]
        )
        signals.append(net.add(make(), *chance.choices(signals[-8:], k=count)))

    for _ in range(size):
        outer, inner = chance.randrange(5), chance.randrange(4)
        if outer > 2 or seed % 3 == 0:
            add()
            continue
        with net.group(f"group {outer}", kind):
            if inner > 1:
                add()
            else:
                with net.group(f"part {outer}.{inner}", "neuron"):
                    add()
    for delay in net.delays:
        net.connect(chance.choice(signals), delay)
    net.output("y", signals[-1])
    return net


NETWORKS = {
    "sigma-pi": lambda: build_sigma_pi(3, 4, 2),
    "hrbf": lambda: build_hrbf(4, [ng.Gaussian, ng.Multiquadric, ng.Logarithmic], 2),
    "perceptron": lambda: build_perceptron([3, 4, 4, 3]),
    **{f"tangle {seed}": lambda seed=seed: tangle(seed) for seed in [*range(40), 338]},
}


def panel_of(net, detail="elements", memory=None):
    sketch = as_elements(net, False) if detail == "elements" else as_neurons(net)
    sketch = as_layers(net, sketch) if detail == "layers" else sketch
    return Panel(
        net, sketch, {"forward": {"weights"}, "dual": {"weights"}}, room=False, memory=memory
    )


def bounds(cell, inset=0.2):
    left, top = cell.x + inset, cell.y - cell.up + inset
    return left, top, cell.x + cell.width - inset, cell.y + cell.down - inset


def overlap(a, b):
    return a[0] < b[2] and b[0] < a[2] and a[1] < b[3] and b[1] < a[3]


def passes_through(a, b, box):
    xs, ys = sorted([a[0], b[0]]), sorted([a[1], b[1]])
    sides = {
        (b[0] - a[0]) * (y - a[1]) > (b[1] - a[1]) * (x - a[0]) for x in box[::2] for y in box[1::2]
    }
    return overlap((xs[0], ys[0], xs[1], ys[1]), box) and len(sides) == 2


def remembered(detail="elements"):
    """The heights of another network, whose elements have much the same names."""
    return panel_of(tangle(1), detail).memory


@pytest.mark.parametrize("is_edited", [False, True])
@pytest.mark.parametrize("detail", ["elements", "neurons", "layers"])
@pytest.mark.parametrize("name", NETWORKS)
def test_nothing_overlaps_and_no_wire_crosses_a_node(name, detail, is_edited):
    panel = panel_of(NETWORKS[name](), detail, remembered(detail) if is_edited else None)
    for box in panel.boxes:
        left, top, right, bottom = bounds(box, 0)
        for child in map(bounds, box.children):
            assert left <= child[0] < child[2] <= right and top <= child[1] < child[3] <= bottom
        for a, b in combinations(box.children, 2):
            assert not overlap(bounds(a), bounds(b))
    for wire in panel.wires.values():
        for cell in set(panel.cells.values()) - {wire.tail, wire.head}:
            for a, b in pairwise(wire.points):
                assert not passes_through(a, b, bounds(cell, 2))


@pytest.mark.parametrize("is_edited", [False, True])
@pytest.mark.parametrize("name", NETWORKS)
def test_wires_of_different_signals_never_run_along_each_other(name, is_edited):
    stretches = []
    panel = panel_of(NETWORKS[name](), memory=remembered() if is_edited else None)
    for wire in panel.wires.values():
        for a, b in pairwise(corners(wire.points)):
            for along, across in (0, 1), (1, 0):
                if abs(a[across] - b[across]) < 0.4:
                    stretches.append((wire.tail, along, a[across], *sorted([a[along], b[along]])))
    for first, second in combinations(stretches, 2):
        if first[0] is not second[0] and first[1] == second[1]:
            shared = min(first[4], second[4]) - max(first[3], second[3])
            assert shared <= 0 or abs(first[2] - second[2]) >= 3


@pytest.mark.parametrize("name", NETWORKS)
def test_a_signal_that_branches_has_a_junction_and_no_other_has(name):
    net = NETWORKS[name]()
    panel = panel_of(net)
    for unit, cell in panel.cells.items():
        routes = [wire.points for wire in panel.wires.values() if wire.tail is cell]
        marked = any(point in panel.junctions for route in routes for point in route)
        assert marked == (len(unit.exits[-1].Next) > 1)


@pytest.mark.parametrize("fold", [False, True])
@pytest.mark.parametrize("detail", ["elements", "neurons"])
@pytest.mark.parametrize("seed", range(40))
def test_wires_that_meet_carry_one_signal(seed, detail, fold):
    kinds = ["scaling", "layer", "softmax", "neuron"]
    net = tangle(seed, kind=kinds[seed % 4])
    groups = random.Random(seed).sample([*net.groups.values()], len(net.groups) // 2 * fold)
    sketch = as_elements(net, True, groups) if detail == "elements" else as_neurons(net, groups)
    panel = Panel(net, sketch, {"forward": set(), "dual": set()}, room=False)
    signals = defaultdict(set)
    for link, wire in panel.wires.items():
        for point in [wire.points[0], *filter(panel.junctions.__contains__, wire.points)]:
            signals[point].add(link.source)
    assert all(len(sources) == 1 for sources in signals.values())
    for unit in sketch.units:  # Else its dual signal would not be the sum of those that reach it.
        if unit.kind == "scaling":
            assert all({*e.Next} <= {*unit.elements} for e in unit.elements[:-1])


@pytest.mark.parametrize("detail", ["elements", "neurons"])
def test_groups_and_terminals_keep_their_natural_order(detail):
    panel = panel_of(build_sigma_pi(3, 12, 2), detail)
    pairs = sorted((box for box in panel.boxes if "pair" in box.title), key=lambda box: box.y)
    assert [box.title for box in pairs] == [f"pair {k}" for k in range(1, 13)]
    y = {unit.exits[-1].name: cell.y for unit, cell in panel.cells.items()}
    assert y["x1"] < y["x2"] < y["x3"] and y["y1"] < y["y2"] and y["a1.f"] < y["b1.f"]


def test_a_chain_is_one_straight_line():
    panel = panel_of(ng.from_formula("sin(2*tanh(3*x))"))
    assert len({y for wire in panel.wires.values() for _, y in wire.points}) == 1


def test_a_title_keeps_clear_of_the_frame_inside():
    for box in panel_of(build_sigma_pi(2, 2, 1)).boxes[1:]:
        assert all(inner.y - box.y >= 25 for inner in box.children if hasattr(inner, "title"))
