"""What diagrams show, how they fold, and how they are saved."""

import os
import random
import re
import runpy
import subprocess
import sys
import time
import xml.etree.ElementTree as ET
from pathlib import Path

import graphviz
import numpy as np
import pytest

import netgraph as ng
from netgraph_models import build_perceptron, build_sigma_pi
from netgraph_models.topologies.scaling import Scaling, in_user_units

GALLERY = Path(__file__).parents[3] / "diagrams"
SVG = "{http://www.w3.org/2000/svg}"
AWKWARD = [
    *["<a> <b>", "a:b", "graph", 'say "hi"', "Σ", "</script>", "ends\\", "<b>bold</b>"],
    *["a &amp; b", "\\N \\n \\G", 'slash\\"quote', "two  spaces", "a--b -->", "{a|b}", "温度"],
]


def parts(diagram):
    return {g.get("id"): g for g in ET.fromstring(diagram.svg()).iter(f"{SVG}g")}


def texts(source):
    root = source if isinstance(source, ET.Element) else ET.fromstring(source.svg())
    return [text.text for text in root.iter(f"{SVG}text")]


def positions(diagram, view):
    found = re.findall(rf'^\t"{view}-(e\d+)" \[.*?\bpos="(.*?),(.*?)"', diagram.dot.source, re.M)
    return {name: (float(x), float(y)) for name, x, y in found}


def arcs(diagram, view):
    return sorted(re.findall(rf'"{view}-(\w+)" -> "{view}-(\w+)"', diagram.dot.source))


def branching():
    net = ng.Network()
    h = net.add(ng.Synapse(3.0, name="w"), net.input("x"))
    net.output("y", net.add(ng.Summator(), h, net.add(ng.Multiplier(), h, h)))
    return net


# Duality


def test_the_dual_has_the_same_positions_and_reversed_arrows():
    net = build_sigma_pi(2, 2, 2)
    forward, dual = ng.draw(net), ng.draw(net, "dual")
    assert isinstance(forward.dot, graphviz.Digraph)
    assert len(positions(forward, "forward")) == len(net)
    assert positions(forward, "forward") == positions(dual, "dual")
    assert len(arcs(forward, "forward")) == net.graph.number_of_edges()
    assert arcs(dual, "dual") == sorted((b, a) for a, b in arcs(forward, "forward"))


def test_both_views_differ_by_one_shift():
    both = ng.draw(branching(), "both")
    forward, dual = positions(both, "forward"), positions(both, "dual")
    shifts = np.array([np.subtract(dual[name], forward[name]) for name in forward])
    assert np.ptp(shifts, axis=0).max() < 0.11 < abs(shifts).max()


def test_summators_and_branch_points_change_places():
    net = ng.from_formula("sin(x) + cos(x)*z")
    total = next(i for i, e in enumerate(net.elements) if isinstance(e, ng.Summator))
    forward, dual = (ng.draw(net, view, legend=False) for view in ("forward", "dual"))
    assert texts(parts(forward)[f"forward-e{total}"]) == ["Σ"]
    assert texts(parts(dual)[f"dual-e{total}"]) == []
    assert texts(dual).count("Σ") == 1
    assert {"sin′", "cos′", "× z", "× cos", "∂E/∂x"} <= set(texts(dual))


def test_a_delay_becomes_an_advance_even_in_a_loop_with_itself():
    net = ng.Network()
    delay = net.add(ng.Delay())
    assert "z⁻¹" in texts(ng.draw(net))  # It has no source yet.
    net.connect(delay, delay)
    drawn = parts(ng.draw(net, "both"))
    assert texts(drawn["forward-e0"]) == ["z⁻¹"] and texts(drawn["dual-e0"]) == ["z⁺¹"]
    assert "forward-a0-0" in drawn


@pytest.mark.parametrize("view", ["forward", "dual"])
def test_one_source_twice_draws_two_separate_arcs(view):
    drawn = parts(ng.draw(ng.from_formula("x*x"), view))
    routes = {drawn[f"{view}-a1-{k}"].find(f"{SVG}path").get("d") for k in (0, 1)}
    assert len(routes) == 2


# Numbers and labels


def test_numbers_come_from_the_latest_walks():
    net = branching()
    net.forward([2.0]), net.backward([1.0])
    assert {"w = 3", "6", "36", "42"} <= set(texts(ng.draw(net, numbers=["weights", "signals"])))
    assert {"13", "39", "∂E/∂w = 26"} <= set(texts(ng.draw(net, "both", numbers=True)))
    assert not any(re.search(r"\d", text) for text in texts(ng.draw(net, "both", numbers=False)))


def test_weights_are_never_stale():
    net = ng.from_formula("w*x", parameters={"w": 1})
    assert "w = 1" in texts(ng.draw(net))
    net.weights = net.weights - 0.1 * net.gradient([[2.0]], [[4.0]])[1]
    assert "w = 1.4" in texts(ng.draw(net))


def test_frozen_and_shared_parameters_look_so():
    net = ng.from_formula("a*sin(a*x) + b*x + c*x", parameters={"a": 2, "b": 3, "c": 4})
    net.parameters["b"].frozen = True
    diagram = ng.draw(net)
    looks = [
        (texts(g)[0], "stroke-dasharray" in shape.attrib, "stroke-width" in shape.attrib)
        for name, g in parts(diagram).items()
        if name.startswith("forward-e") and "=" in texts(g)[0]
        for shape in g.iter(f"{SVG}polygon")
    ]
    shared = "a = 2", False, True
    assert sorted(looks) == [shared, shared, ("b = 3", True, False), ("c = 4", False, False)]
    assert {"frozen", "shared parameter"} <= set(texts(diagram))


def test_a_users_elements_draw_with_no_extra_code():
    class Blend(ng.TNetElement):
        def __init__(self):
            super().__init__(parameters={"share": 0.25})

        def FAction(self, old, new, share):
            return old + share * (new - old)

        def BAction(self, dual, old, new, share):
            return dual * (1 - share), dual * share, dual * (new - old)

    net = ng.Network()
    net.output("y", net.add(Blend(), net.input("a"), net.input("b")))
    assert {"Blend", "Blend′", "old", "new", "share = 0.25"} <= set(texts(ng.draw(net, "both")))
    assert "Blend" in texts(ng.draw_classes())
    assert "Blend" not in texts(ng.draw_classes(only_built_in=True))


@pytest.mark.parametrize("name", AWKWARD)
def test_names_are_drawn_as_typed(name):
    net = ng.Network()
    with net.group(name):
        named = net.add(ng.Synapse(ng.Parameter(2, name)), net.input(name))
    net.output("y", named)
    diagram = ng.draw(net, title=name, numbers=False)
    assert texts(diagram).count(name) == 4  # The title, group, input and parameter.
    tooltip = parts(diagram)["forward-e0"].find(f".//{SVG}a")
    assert tooltip.get("{http://www.w3.org/1999/xlink}title") == name
    assert name in texts(ng.draw(net, detail="layers"))

    net = ng.Network()
    net.output("y", net.add(ng.Multiplier(), net.add(ng.Tanh(name=name), x := net.input("x")), x))
    assert {name, f"× {name}"} <= set(texts(ng.draw(net, "dual")))


def test_control_characters_and_vast_names_do_no_harm():
    net = ng.Network()
    net.output("y" * 100_000, net.input("a\x00\n\ud800"))
    assert {"a\\x00\\n\\ud800", "y" * 199 + "…"} <= set(texts(ng.draw(net)))


def test_only_one_letter_symbols_get_subscripts():
    assert {"x₁₂", "pm25"} <= set(texts(ng.draw(ng.from_formula("x12 + pm25"))))


def test_ids_follow_the_elements_and_take_a_prefix():
    net = branching()
    first, second = (parts(ng.draw(net, "both", id_prefix=p, room=True)) for p in ("p-", "q-"))
    assert not first.keys() & second.keys()
    for view in "forward", "dual":
        for i, element in enumerate(net.elements):
            assert f"p-{view}-e{i}" in first
            assert all(f"p-{view}-a{i}-{k}" in first for k in range(len(element.Prev)))


# Folding


def test_auto_folds_to_neurons_and_then_to_layers():
    sizes = [2, 3, 1], [2, 7, 7, 2], [20, 60, 60, 3]
    diagrams = [ng.draw(build_perceptron(size)) for size in sizes]
    assert [diagram.detail for diagram in diagrams] == ["elements", "neurons", "layers"]
    assert {"20 inputs", "layer 2", "60 × tanh", "3,660 weights", "3,600"} <= set(
        texts(diagrams[2])
    )


@pytest.mark.parametrize("grouped", [True, False])
def test_a_folded_neuron_shows_its_weights_as_widths(grouped):
    net, weights = ng.Network(), [0.5, -2.0, 1.0]
    inputs = [net.input(name) for name in "abc"]
    if grouped:
        signal = net.neuron(inputs, ng.Tanh(), weights=weights)
    else:
        terms = [net.add(ng.Synapse(w), x) for w, x in zip(weights, inputs, strict=True)]
        signal = net.add(ng.Tanh(), net.add(ng.Summator(), *terms, net.add(ng.Bias())))
    net.output("y", signal)
    diagram = ng.draw(net, detail="neurons")
    assert len(arcs(diagram, "forward")) == 4
    a, b, c = (parts(diagram)[f"forward-a{i}-0"].find(f".//{SVG}path") for i in (3, 4, 5))
    assert (
        float(a.get("stroke-width")) < float(c.get("stroke-width")) < float(b.get("stroke-width"))
    )
    assert a.get("stroke") == c.get("stroke") != b.get("stroke")


def test_scaling_is_one_node_for_each_column():
    x, y = Scaling(np.zeros(2), np.ones(2)), Scaling(np.zeros(1), np.ones(1))
    net = in_user_units(build_perceptron([2, 2, 1]), x, y, ["a", "b"], ["c"])
    assert texts(ng.draw(net)).count("scale") == 3
    assert texts(ng.draw(net, detail="neurons")).count("scale") == 3
    assert len(positions(ng.draw(net, detail="elements"), "forward")) == len(net)


def large(shape):
    if shape == "perceptron":
        return build_perceptron([30, 80, 80, 10])
    net, chance = ng.Network(), random.Random(0)
    signals = [net.input("x")]
    for k in range(10_000):
        if shape == "random":
            make, count = chance.choice([(ng.Synapse, 1), (ng.Summator, 3), (ng.Tanh, 1)])
            signals.append(net.add(make(), *chance.choices(signals, k=count)))
        elif shape == "groups":
            with net.group(f"layer {k}", "layer"):
                signals.append(net.add(ng.Synapse(), signals[-1]))
        else:
            signals.append(net.add(ng.Synapse(), signals[-1 if shape == "chain" else 0]))
    net.output("y", net.add(ng.Summator(), *signals) if shape == "fan" else signals[-1])
    return net


@pytest.mark.parametrize("shape", ["chain", "fan", "random", "groups", "perceptron"])
def test_ten_thousand_elements_fold_in_seconds(shape):
    net, start = large(shape), time.process_time()
    diagram = ng.draw(net, "both")
    assert len(parts(diagram)) < 200 and diagram.detail == "layers"
    assert time.process_time() - start < 10
    with pytest.raises(ValueError, match=r"limits are 1,000 and 4,000; detail='auto'"):
        ng.draw(net, detail="elements")


def test_a_small_network_with_a_vast_tangle_of_wires_is_refused():
    net = ng.Network()
    chain = [net.input("x")]
    for _ in range(400):
        chain.append(net.add(ng.Tanh(), chain[-1]))
    net.add(ng.Summator(), *chain)
    with pytest.raises(ValueError, match="30,000 columns"):
        ng.draw(net, detail="elements")


@pytest.mark.parametrize("detail", ["auto", "elements", "neurons", "layers"])
def test_an_empty_network_draws(detail):
    assert texts(ng.draw(ng.Network(), detail=detail, title="empty")) == ["empty"]


# Files and errors


def test_save_goes_by_suffix(tmp_path):
    diagram = ng.draw(branching())
    starts = {"a.svg": b"<svg", "a.PNG": b"\x89PNG", "a.pdf": b"%PDF", "a.dot": b"digraph"}
    for name, start in starts.items():
        assert diagram.save(tmp_path / name).read_bytes().startswith(start)
    with pytest.raises(ValueError, match=r"a\.gif.*\.svg, \.png, \.pdf, \.dot"):
        diagram.save(tmp_path / "a.gif")
    assert {path.name for path in tmp_path.iterdir()} == set(starts)
    assert diagram._repr_svg_() == diagram.svg()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"view": "back"}, "'back'; choose from forward, dual, both"),
        ({"detail": "all"}, "'all'; choose from auto"),
        ({"numbers": "values"}, "'values'; choose from weights"),
        ({"numbers": "signals"}, r"first call net\.forward"),
        ({"numbers": ["gradients"]}, r"net\.backward"),
        ({"id_prefix": '"><'}, "id_prefix"),
    ],
)
def test_bad_options_are_explained(options, message):
    with pytest.raises(ValueError, match=message):
        ng.draw(branching(), **options)


def test_processes_agree_on_the_dot_text_and_print_nothing(tmp_path):
    script = """
import random, sys, numpy as np, netgraph as ng
from netgraph_models import build_sigma_pi
before = random.getstate(), np.random.get_state()[1].tolist()
for detail in "elements", "neurons", "layers":
    diagram = ng.draw(build_sigma_pi(3, 4, 2, seed=1), "both", detail=detail)
    diagram.save(f"{sys.argv[1]}-{detail}.dot")
for suffix in "svg", "png", "pdf":
    diagram.save(f"picture.{suffix}")
assert before == (random.getstate(), np.random.get_state()[1].tolist())
"""
    for seed in "1", "2":
        environment = {**os.environ, "PYTHONHASHSEED": seed}
        command = [sys.executable, "-c", script, seed]
        run = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True)
        assert (run.returncode, run.stdout, run.stderr) == (0, b"", b"")
    for detail in "elements", "neurons", "layers":
        assert len({(tmp_path / f"{seed}-{detail}.dot").read_bytes() for seed in "12"}) == 1


def test_the_class_diagram_has_every_class_and_inheritance():
    diagram = ng.draw_classes(only_built_in=True)
    classes = [cls for cls in ng.TNetElement.classes.values() if cls.is_built_in()]
    assert {cls.__name__ for cls in classes} | {"FOut", "centre, width"} <= set(texts(diagram))
    assert diagram.dot.source.count("arrowhead=empty") == sum(len(c.__bases__) for c in classes)


def test_the_gallery_is_up_to_date():
    pictures = runpy.run_path(str(GALLERY / "redraw.py"))["gallery"]()
    assert {path.stem for path in GALLERY.glob("*.dot")} == set(pictures)
    for name, picture in pictures.items():
        committed = (GALLERY / f"{name}.dot").read_text(encoding="utf-8")
        assert committed == picture.dot.source, f"{name} is stale; run diagrams/redraw.py"
        assert texts(ET.parse(GALLERY / f"{name}.svg").getroot()) == texts(picture)


def test_stale_numbers_are_never_drawn():
    net = ng.from_formula("w*x*x", parameters={"w": 7})

    def drawn():
        svg = ng.draw(net, "both", numbers=True).svg()
        return [kind for kind in ("signal sent", "dual signal received") if kind in svg]

    net.forward([3]), net.backward([1])
    assert len(drawn()) == 2
    net.forward([5])
    assert drawn() == ["signal sent"]
    with pytest.raises(ValueError, match=r"net\.backward"):
        ng.draw(net, "dual", numbers="gradients")
    for change in (
        lambda: setattr(net, "weights", [2]),
        lambda: setattr(net["w"], "weight", 3),
        lambda: ng.fit(net, [1], [4]),
        lambda: ng.OnlineLearner(net).learn_one([1], [5]),
        lambda: net.add(ng.Bias()),
    ):
        net.forward([3]), net.backward([1]), change()
        assert drawn() == []
