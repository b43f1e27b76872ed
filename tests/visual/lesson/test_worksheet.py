"""The worksheet and its key, read as a student reads them; the command; and a real notebook."""

import html
import re
from decimal import ROUND_HALF_UP, Context

import numpy as np
import pytest

import netgraph as ng
from netgraph.cli import main
from netgraph_models import build_perceptron


def leaky():
    net = ng.Network()
    past = net.add(ng.Delay())
    net.connect(net.output("y", net.input("x") + ng.Parameter(0.37, name="a") * past), past)
    return net


LESSONS = {
    "perceptron": lambda: ng.lesson(build_perceptron([2, 2, 1]), [0.7, -1.3], 1),
    "softmax": lambda: ng.lesson(build_perceptron([1, 3]), [0.7], [1], "cross-entropy"),
    "time": lambda: ng.lesson(leaky(), [1.7, 0.3, 2.1], [np.ma.masked, 0.9, 1.1]),
    "circuit": lambda: ng.lesson(ng.from_formula("(a + b)*c"), [1.1, 2.2, -3.7]),
    "cancelling": lambda: ng.lesson(ng.from_formula("w*x", parameters={"w": 2.9807}), 100, 298.1),
}


def lines(sheet):
    pattern = r'<td class="number">.*?<td>(.*?)</td>\s*<td class="answer">= <span>(.*?)</span>'
    return re.findall(pattern, sheet.html, re.S)


@pytest.mark.parametrize("make", LESSONS.values(), ids=LESSONS)
def test_correct_work_from_the_printed_numbers_gives_the_key(make):
    sheet, key = make().worksheet(), make().worksheet(answers=True)
    rounding = Context(int(re.search(r"(\d+) significant", sheet.html)[1]), ROUND_HALF_UP)
    found = {}
    for number, (line, blank) in enumerate(lines(sheet), 1):
        assert blank == ""
        work = re.sub(r'<b class="box">(\d+)</b>', r"found[\1]", line.rpartition("= ")[2])
        for old, new in {"<sup>": "**(", "</sup>": ")", "</span>": "", "×": "*", "−": "-"}.items():
            work = work.replace(old, new)
        value = eval(html.unescape(work), {**vars(np), "ln": np.log, "found": found})
        found[number] = float(rounding.create_decimal(f"{value:.15g}"))
    answers = [float(answer.replace("−", "-")) for _, answer in lines(key)]
    assert answers == [*found.values()] != []


def test_the_sheet_holds_no_answer_and_the_keys_are_true():
    net = build_perceptron([2, 2, 1])
    net.weights = np.random.default_rng(0).normal(size=len(net.weights))
    lesson = ng.lesson(net, [0.7, -1.3], 1, rate=0.1)
    updated = net.weights - 0.1 * net.gradient([0.7, -1.3], [1])[1]
    net.randomise(1)  # The sheet is of the lesson, whatever becomes of the network.
    sheet, answers = lesson.worksheet().html, [a for _, a in lines(lesson.worksheet(True))]
    assert "<script" not in sheet
    assert not [a for a in answers if len(a) > 4 and a.lstrip("−") in sheet]
    last = [float(answer.replace("−", "-")) for answer in answers[-len(updated) :]]
    assert last == pytest.approx(updated, rel=0.005)


def test_names_stay_text():
    net = ng.Network()
    net.output("<i>y", ng.Parameter(2, name="<i>⟪{{ 1 }}") * net.input("<i>x"))
    for y in 1, None:
        sheet = ng.lesson(net, 1, y, title="<i>").worksheet().html
        assert "<i>" not in sheet
        assert "&lt;i&gt;⟪{{ 1 }}" in sheet


@pytest.mark.parametrize(
    ("arguments", "file", "text"),
    [
        ("a*b --input a=2 --input b=3", "lesson.html", '"loss": null'),
        ("a*b --data inputs.csv --worksheet", "worksheet.html", "∂y/∂a"),
        ("w*x --weight w=1.5 --input x=2.5 --target 1 --answers", "key.html", "3.75"),
        ("two.json --input x=1,2 --target y2,0 --loss cross-entropy", "lesson.html", "Softmax"),
        ("leaky.json --input x=1,2,3 --target ,,1", "lesson.html", '"outputs": ["y[2]"]'),
        ("leaky.json --data steps.csv", "lesson.html", '"outputs": ["y[0]", "y[2]"]'),
    ],
)
def test_the_command(arguments, file, text, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.argv", ["netgraph", "lesson", *arguments.split()])
    ng.save(leaky(), "leaky.json")
    ng.save(build_perceptron([1, 2]), "two.json")
    (tmp_path / "inputs.csv").write_text("a,b\n1,2\n3,4\n")
    (tmp_path / "steps.csv").write_text("x,y\n1,2\n3,NA\n5,6\n")
    with pytest.raises(SystemExit) as stop:
        main()
    assert not stop.value.code
    assert text in (tmp_path / file).read_text("utf-8")


def test_a_real_notebook_shows_the_lesson_a_diagram_and_a_worksheet(tmp_path):
    nbclient, v4 = pytest.importorskip("nbclient"), pytest.importorskip("nbformat").v4
    cells = [
        "import netgraph as ng\nnet = ng.from_formula('tanh(w*x)', parameters={'w': 0.5})",
        "lesson = ng.lesson(net, 2, 1)\nlesson",
        "ng.draw(net, 'both')",
        "lesson.worksheet()",
    ]
    notebook = v4.new_notebook(cells=[*map(v4.new_code_cell, cells)])
    where = {"metadata": {"path": str(tmp_path)}}
    nbclient.NotebookClient(notebook, timeout=100, resources=where).execute()
    lesson, diagram, sheet = (cell.outputs[-1].data for cell in notebook.cells[1:])
    assert "Tanh 1" in lesson["text/html"]
    assert "tanh′" in diagram["image/svg+xml"]
    assert "Fill in the blanks" in sheet["text/html"]
    assert all("image/png" in shown for shown in (lesson, diagram, sheet))
