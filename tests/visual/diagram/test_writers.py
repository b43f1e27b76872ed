"""Every format shows the same picture."""

import re
import runpy
import shutil
import subprocess
import xml.etree.ElementTree as ET
from pathlib import Path

import numpy as np
import pytest
from matplotlib.image import imread
from scipy.ndimage import maximum_filter, minimum_filter

import netgraph as ng

SVG = "{http://www.w3.org/2000/svg}"
GALLERY = runpy.run_path(str(Path(__file__).parents[3] / "diagrams" / "redraw.py"))["gallery"]
NAMES = [
    "<a> |b|_{c}%#&$^~",
    "\\end{document}",
    'say "hi" !`',
    "温度 🙂" * 50,
    "Привет é",
    "\u0301",
    "[a]",
]
needs_tex = pytest.mark.skipif(
    not (shutil.which("pdflatex") and shutil.which("pdftoppm")), reason="no pdflatex or pdftoppm"
)


@pytest.fixture(scope="module")
def pictures():
    net = ng.from_formula("where(x < z, hypot(x, z)/z, max(x, z))")
    return GALLERY() | {"choices": ng.draw(net, "both", title="Choices")}


def geometry(svg):
    """Return each group's class, its texts, and the look and extent of each thing in it."""
    root, found = ET.fromstring(svg), {}
    shift = re.search(r"translate\((\S+) (\S+)\)", root[0].get("transform")).groups()
    for group in root[0].findall(f"{SVG}g"):
        looks, extents = [group.get("class")], []
        for part in group.iter():
            get = part.get
            if get("fill"):
                numbers = (
                    get("points") or get("d") or f"{get('x', get('cx'))} {get('y', get('cy'))}"
                )
                points = np.array(re.findall(r"-?[\d.]+", numbers), float).reshape(-1, 2)
                points += np.array(shift, float)
                extents += [points.min(axis=0), points.max(axis=0)]
                looks.append(
                    (part.tag, part.text, get("fill"), get("stroke"), get("stroke-dasharray"))
                )
        found[group.get("id")] = looks, np.array(extents)
    return found


@pytest.mark.parametrize("name", ["choices", "custom", "derivative", "focus", "layers", "weights"])
def test_the_svg_is_what_graphviz_makes_of_the_dot(pictures, name):
    ours, theirs = geometry(pictures[name].svg()), geometry(pictures[name]._render("svg"))
    assert ours.keys() == theirs.keys()
    for id, (looks, extents) in ours.items():
        assert looks == theirs[id][0]
        assert abs(extents - theirs[id][1]).max() < 2, id


def test_a_change_to_the_dot_shows_in_svg_and_tikz(tmp_path):
    diagram = ng.draw(ng.from_formula("sin(x)"))
    diagram.dot.node("remark", "Look here", pos="20,20", fontcolor="red")
    assert "Look here" in diagram.svg()
    assert "{HTML}{FF0000}" in diagram.save(tmp_path / "a.tex").read_text("utf-8")


def compiled(path):
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", path.name]
    log = subprocess.run(command, cwd=path.parent, capture_output=True).stdout.decode("latin-1")
    assert "(1 page" in log.replace("\n", ""), log[-1500:]
    assert "Missing character" not in path.with_suffix(".log").read_text("latin-1")
    return path.with_suffix(".pdf")


def pixels(pdf):
    subprocess.run(["pdftoppm", "-r", "72", "-png", "-singlefile", pdf, pdf], check=True)
    return imread(f"{pdf}.png")[..., :3]


@needs_tex
@pytest.mark.parametrize("name", ["choices", "duality", "derivative", "focus", "layers", "weights"])
def test_tikz_compiles_to_the_same_picture(pictures, name, tmp_path):
    picture = pictures[name]
    pdf = compiled(picture.save(tmp_path / "tikz.tex"))
    images = (
        pixels(pdf),
        pixels(picture.save(tmp_path / "graphviz.pdf"))[36:-35, 36:-35],
    )  # No margin.
    assert abs(np.subtract(images[0].shape, images[1].shape)).max() <= 2
    height, width, _ = np.minimum(images[0].shape, images[1].shape)
    a, b = (image[:height, :width] for image in images)
    # Fonts differ, so each text is found by its words, and only the rest by its colours.
    is_text, root = np.zeros((height, width), bool), ET.fromstring(picture.svg())
    words = subprocess.run(["pdftotext", pdf, "-"], capture_output=True).stdout.decode()
    shift = np.array(re.findall(r"-?[\d.]+", root[0].get("transform")), float)
    for text in root.iter(f"{SVG}text"):
        assert all(word in words for word in re.findall(r"[a-z]{3,}|[0-9]\.[0-9]+", text.text))
        x, y = (np.array([text.get("x"), text.get("y")], float) + shift).astype(int)
        reach = 8 * len(text.text) + 4
        left = x - 2 if text.get("text-anchor") == "start" else x - reach // 2
        spot = np.s_[max(y - 14, 0) : y + 5, max(left, 0) : left + reach]
        assert a[spot].min() < 0.8
        is_text[spot] = True
    for one, other in (a, b), (b, a):
        low, high = minimum_filter(other, (5, 5, 1)), maximum_filter(other, (5, 5, 1))
        assert ((one < low - 0.3) | (one > high + 0.3))[~is_text].mean() < 0.001
        is_flat = (high - low).max(axis=2) == 0
        assert np.percentile(abs(one - other)[is_flat & ~is_text], 99.5) < 0.01


@needs_tex
def test_tikz_goes_into_a_paper_with_any_names_and_any_size(pictures, tmp_path):
    net, chain = ng.Network(), ng.Network()
    for name in NAMES:
        with net.group(name):
            net.output(f"{name}.", net.add(ng.Synapse(ng.Parameter(2, name)), net.input(name)))
    signal = chain.input("x")
    for _ in range(80):
        signal = chain.add(ng.Tanh(name=chain.free_name("a long name " * 3)), signal)
    diagrams = [ng.draw(net, "dual", title=NAMES[0]), ng.draw(chain, detail="elements")]
    lines = [r"\documentclass{article}\usepackage{tikz}\begin{document}"]
    for number, diagram in enumerate([*diagrams, pictures["classes"], ng.draw(ng.Network())]):
        diagram.save(tmp_path / f"{number}.tex")
        lines.append(rf"\resizebox{{2cm}}{{!}}{{\input{{{number}.tex}}}}")
    (tmp_path / "paper.tex").write_text("\n".join([*lines, r"The end.\end{document}"]))
    pdf = compiled(tmp_path / "paper.tex")
    assert b"The end." in subprocess.run(["pdftotext", pdf, "-"], capture_output=True).stdout
