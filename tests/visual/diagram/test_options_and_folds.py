"""`digits`, `highlight` and `fold`, the numbers on folded and dual graphs, and room for text."""

import xml.etree.ElementTree as ET

import numpy as np
import pytest

import netgraph as ng
from netgraph.visual.lettering import text_width
from netgraph_models import build_perceptron
from netgraph_models.topologies.scaling import Scaling, in_user_units

SVG = "{http://www.w3.org/2000/svg}"


def parts(net, *view, **options):
    root = ET.fromstring(ng.draw(net, *view, legend=False, **options).svg())
    return {group.get("id"): group for group in root.iter(f"{SVG}g")}


def texts(net, *view, **options):
    return [text.text for text in parts(net, *view, **options)["graph0"].iter(f"{SVG}text")]


def lit(net, view="forward", **options):
    start = f"halo-{view}-"
    return {id.removeprefix(start) for id in parts(net, view, **options) if id.startswith(start)}


def chain():
    """x → w → tanh → w → y, with the first two in a group."""
    net, w = ng.Network(), ng.Parameter(0.123456, "w")
    x = net.input("x")
    with net.group("first"):
        h = net.add(ng.Tanh(name="h"), net.add(ng.Synapse(w), x))
    net.output("y", net.add(ng.Synapse(w), h))
    return net


def test_digits_apply_to_every_number():
    net = chain()
    net.backward(net.forward([123.0]) * 0 + 1)
    assert {"w = 0.12", "120", "15", "∂E/∂w = 1"} <= set(texts(net, "both", numbers=True, digits=2))
    assert "w = 0.123456" in texts(net, digits=9)


@pytest.mark.parametrize("view", ["forward", "dual"])
def test_highlight_lights_elements_and_the_arcs_between(view):
    net = chain()
    assert lit(net, view) == set()
    assert lit(net, view, highlight="w") == lit(net, view, highlight=net.parameters["w"])
    assert lit(net, view, highlight="w") == {"e1", "e3"}
    assert lit(net, view, highlight=net.groups["first"]) == {"e1", "e2", "a2-0"}
    assert lit(net, view, highlight=[net.inputs, "h"]) == {"e0", "e2"}
    assert lit(net, view, highlight=["x", "h"], fold="first") == {"e0", "l1"}
    assert lit(net, view, highlight=["x", "first"], fold="first") == {"e0", "l1", "a1-0"}
    assert lit(net, view, highlight=["x", "first"], detail="layers") == {"l0", "l1", "l0-l1"}


def test_a_highlighted_weight_lights_the_arc_that_stands_for_it():
    net = build_perceptron([2, 1])
    assert lit(net, highlight=net.elements[3], detail="neurons") == {"n2", "a3-0"}


@pytest.mark.parametrize("detail", ["auto", "elements", "neurons", "layers"])
def test_a_folded_group_is_one_node(detail):
    net = build_perceptron([2, 3, 2])
    drawn = texts(net, detail=detail, fold=["layer 1", "n1.2"])
    assert drawn.count("layer 1") == drawn.count("3 × tanh") == 1 and "tanh" not in drawn
    assert drawn.count("Σ") == 2 * (detail in ("auto", "elements"))


def test_a_folded_group_leaves_its_inputs_and_outputs_outside():
    net = ng.Network()
    with net.group("all"):
        net.output("y", np.tanh(net.input("x")))
    assert sorted(texts(net, fold="all")) == ["1 × tanh", "all", "x", "y"]


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"digits": 0}, ValueError, "from 1 to 17, not 0"),
        ({"digits": 2.5}, ValueError, "whole number"),
        ({"fold": "frist"}, ValueError, "cannot fold 'frist': choose from 'first'$"),
        ({"fold": "h"}, ValueError, "choose from 'first'"),
        ({"highlight": ["x", "z"]}, ValueError, "'z': choose from 'x', .*'first', 'w'"),
        ({"highlight": ng.Tanh()}, ValueError, "not among this network's"),
        ({"highlight": 3}, TypeError, "or their names, not int"),
    ],
)
def test_wrong_choices_are_explained(options, error, message):
    with pytest.raises(error, match=message):
        ng.draw(chain(), **options)


@pytest.mark.parametrize("options", [{"detail": "neurons"}, {"fold": "h"}])
def test_a_folded_neuron_has_its_numbers_and_a_synapse_connected_later(options):
    net = ng.Network()
    a, b = net.input("a"), net.input("b")
    net.output("y", net.neuron([a], ng.Tanh(), weights=[0.5], bias=0.25, name="h"))
    net.connect(net.add(ng.Synapse(-2), b), net["h.sum"])
    assert sorted(texts(net, **options)) == ["0.5", "a", "b", "b = 0.25", "h: tanh", "y", "−2"]
    assert sorted(texts(net, numbers=False, **options)) == ["a", "b", "h: tanh", "y"]


def test_the_numbers_on_arcs_do_not_overlap():
    canvas = ng.draw(build_perceptron([3, 4, 3]), detail="neurons", legend=False)._canvas
    boxes = [mark for mark in canvas.marks if getattr(mark, "form", "") == "box"]
    assert len(boxes) == 24
    for k, a in enumerate(boxes):
        for b in boxes[:k]:
            assert any(abs(np.subtract(a.centre, b.centre)) >= np.add(a.size, b.size) / 2)


def test_a_mat_of_wires_folds_to_layers():
    assert ng.draw(build_perceptron([10, 25, 25, 3])).detail == "layers"


def test_scalings_are_named_and_in_order():
    names, core = ["sand", "lime", "water", "age"], ng.Network()
    a, b, c, d = (core.input(name) for name in names)
    core.output("y", core.neuron([d, b]) * core.neuron([c, a]))
    x, y = Scaling(np.zeros(4), np.ones(4)), Scaling(np.zeros(1), np.ones(1))
    marks = ng.draw(in_user_units(core, x, y, names, ["strength"]))._canvas.marks
    scalings = sorted((m.centre, m.text) for m in marks if m.text.endswith("\nscale"))
    assert [text.split()[0] for _, text in scalings] == [*names, "strength"]


def test_the_dual_shows_gains_and_shares():
    net = ng.from_formula("tanh(w*x) * (w*z)", parameters={"w": 0.5})
    net.backward(net.forward([2.0, 3.0]) * 0 + 1)
    slope, h = 1 - np.tanh(1) ** 2, np.tanh(1)
    drawn = texts(net, "dual", numbers=["gains", "shares", "gradients"])
    assert {f"× {slope:.4g}", f"× tanh = {h:.4g}", "× w·z = 1.5"} <= set(drawn)
    assert {f"share {3 * slope:.4g}", f"share {3 * h:.4g}"} <= set(drawn)
    assert f"∂E/∂w = {3 * slope + 3 * h:.4g}" in drawn


def test_tied_copies_in_a_layer_go_by_its_name():
    window, net = ng.Network(), ng.Network()
    window.output("y", window.layer([window.input("a"), window.input("b")], 1, ng.Tanh)[0])
    pixels = [net.input(f"x{k}") for k in range(20)]
    with net.group("edges", "layer"):
        found = [ng.include(net, window, pixels[k : k + 2], share=True)[0] for k in range(19)]
    net.output("y", net.neuron(found))
    assert {"edges", "19 × tanh"} <= set(texts(net, detail="layers"))


@pytest.mark.parametrize("detail", ["elements", "layers"])
def test_long_text_stays_inside_its_outline(detail):
    weights = {"initial_phase_angle": 1.2345, "a_long_name_for_a_weight": -2.345}
    net = ng.from_formula("a_long_name_for_a_weight*x + initial_phase_angle", parameters=weights)
    for id, node in parts(net, "both", detail=detail).items():
        outline = node.find(f".//{SVG}polygon")
        if node.get("class") == "node" and outline is not None:
            corners = np.array([p.split(",") for p in outline.get("points").split()], float)
            sides = np.roll(corners, -1, axis=0) - corners
            for text in node.iter(f"{SVG}text"):
                x, y, half = (
                    float(text.get("x")),
                    float(text.get("y")),
                    text_width(text.text, 13) / 2,
                )
                for point in [(x + way * (half + 3), y - up) for way in (1, -1) for up in (0, 10)]:
                    to = point - corners
                    assert len({*np.sign(sides[:, 0] * to[:, 1] - sides[:, 1] * to[:, 0])}) == 1, id
