"""How far elements move when a network is edited."""

import random
from itertools import combinations

import numpy as np
import pytest

import netgraph as ng
from netgraph.visual.diagram.canvas import Shape
from netgraph.visual.diagram.drawing import draw_pair
from netgraph_models import build_perceptron, build_sigma_pi

OPTIONS = {"detail": "elements", "room": True, "legend": False}


def places(net, diagram):
    centres = {mark.id: mark.centre for mark in diagram._canvas.marks if isinstance(mark, Shape)}
    return {e.name: centres[f"forward-e{i}"] for i, e in enumerate(net.elements)}


def edited(seed, count):
    """Return a network after so many random edits: the same ones for the same seed."""
    chance = random.Random(seed)
    net = [build_perceptron([2, 3, 2]), build_sigma_pi(2, 2, 1), ng.Network()][seed % 3]
    if not net.inputs:
        net.output("y", net.add(ng.Summator(), net.input("a"), net.input("b")))
    for _ in range(count):
        source = chance.choice([e for e in net.elements if not isinstance(e, ng.Output)])
        total = chance.choice([e for e in net.elements if isinstance(e, ng.Summator)])
        edit = chance.randrange(4)
        if edit == 0:
            net.add(ng.Tanh(), source)
        elif edit == 1:
            net.add(ng.Summator(), source, chance.choice(net.inputs))
        elif edit == 2:
            net.connect(net.add(ng.Bias()), total)
        else:
            net.connect(net.add(ng.Synapse(), chance.choice(net.inputs)), total)
    return net


def moves(remember):
    """Return how far each element rises or falls at each edit, and how many pairs swap."""
    distances, swaps = [], 0
    for seed in range(9):
        diagram, before = None, {}
        for count in range(11):
            net = edited(seed, count)
            diagram, _ = draw_pair(net, diagram if remember else None, **OPTIONS)
            now = places(net, diagram)
            distances += [abs(now[name][1] - y) for name, (_, y) in before.items()]
            swaps += sum(
                (before[a][1] < before[b][1]) != (now[a][1] < now[b][1])
                for a, b in combinations(before, 2)
                if net[a].group is net[b].group
                if before[a][0] == before[b][0] and now[a][0] == now[b][0]
            )
            before = now
    return np.array(distances), swaps


def test_elements_keep_their_order_and_move_little():
    (kept, swaps), (afresh, swaps_afresh) = moves(True), moves(False)
    assert swaps == 0 < swaps_afresh
    assert kept.mean() < 0.7 * afresh.mean()
    assert np.percentile(kept, 90) < 60  # The height of one row.


@pytest.mark.parametrize("seed", range(3))
def test_undoing_brings_each_picture_back(seed):
    diagram, seen = None, {}
    for count in [*range(6), *reversed(range(6)), 3]:
        diagram, dual = draw_pair(edited(seed, count), diagram, **OPTIONS)
        pictures = diagram.svg(), dual.svg()
        assert seen.setdefault(count, pictures) == pictures


def test_a_new_element_appears_beside_its_source():
    net = ng.Network()
    for k in range(1, 9):
        net.output(f"y{k}", net.add(ng.Tanh(), net.input(f"x{k}")))
    before, _ = draw_pair(net, **OPTIONS)
    net.add(ng.Tanh(name="new"), net["x5"])
    now = places(net, draw_pair(net, before, **OPTIONS)[0])
    assert abs(now["new"][1] - now["x5"][1]) < 100


def test_a_chain_built_link_by_link_is_straight():
    net, diagram = ng.Network(), None
    signal = net.input("x")
    for make in ng.Synapse, ng.Tanh, ng.Summator, ng.Sigmoid:
        signal = net.add(make(), signal)
        diagram, _ = draw_pair(net, diagram, **OPTIONS)
    assert len({y for _, y in places(net, diagram).values()}) == 1


def test_a_first_pair_is_what_draw_gives():
    net = build_sigma_pi(2, 2, 1)
    assert [d.svg() for d in draw_pair(net)] == [ng.draw(net, v).svg() for v in ("forward", "dual")]


@pytest.mark.parametrize("detail", ["elements", "neurons", "layers"])
def test_an_unfinished_network_draws(detail):
    net, diagram = ng.Network(), None
    loose = [ng.Delay(), ng.Summator(), ng.Bias(), ng.Multiplier()]
    for step in [lambda: None, lambda: net.input("x"), *(lambda e=e: net.add(e) for e in loose)]:
        step()
        diagram, dual = draw_pair(net, diagram, detail=detail, room=True)
        assert diagram.svg().startswith("<svg") and dual.svg().startswith("<svg")
        assert detail != "elements" or len(places(net, diagram)) == len(net)
