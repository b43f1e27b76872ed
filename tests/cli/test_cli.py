import csv
import io
import json
import os
import signal
import subprocess
import sys

import numpy as np
import pytest

import netgraph as ng
from netgraph.cli.fit import trainers

COMMAND = [sys.executable, "-m", "netgraph"]
LINE = ["--formula", "a*x + b", "--start", "a=1", "--start", "b=0"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    x = np.linspace(0, 6, 60)
    write("data.csv", "x,y", x, np.sin(x) + np.random.default_rng(0).normal(0, 0.01, 60))
    return tmp_path


def write(name, header, *columns):
    np.savetxt(
        name, np.column_stack(columns), "%.17g", ",", header=header, comments="", encoding="utf-8"
    )


def rows(text):
    return list(csv.reader(io.StringIO(text)))


def series(count):
    """A driven plant, as the text of a table."""
    u, y = np.random.default_rng(0).uniform(-1, 1, count), np.zeros(count)
    for t in range(1, count):
        y[t] = 0.5 * y[t - 1] + np.tanh(2 * u[t - 1])
    return ["u,y\n", *(f"{a},{b}\n" for a, b in zip(u, y, strict=True))]


@pytest.mark.parametrize("model", ["hrbf", "sigma-pi"])
def test_fit_then_predict(run, folder, model):
    fitted = run("fit", "data.csv", "--model", model, "--json")
    errors = json.loads(fitted.out)["errors"]
    assert errors["fitted"]["rms"][0] < errors["unseen"]["rms"][0] < 0.03
    assert "Target: y" in fitted.err
    written = {path.name for path in (folder / "out").iterdir()}
    assert written >= {"model.json", "formula.txt", "forward.svg", "dual.svg", "report.html"}

    header, *body = rows(run("predict", "out/model.json", "data.csv").out)
    _, y, predicted = np.array(body, dtype=float).T
    assert header == ["x", "y", "y_predicted"]
    assert np.sqrt(np.mean((predicted - y) ** 2)) == pytest.approx(errors["fitted"]["rms"][0])
    assert abs(predicted - y).max() == pytest.approx(errors["fitted"]["largest"][0])


def test_each_size_is_a_model_with_the_listed_error(run):
    table = ng.read_table("data.csv")
    sizes = json.loads(run("fit", "data.csv", "--folds", "0", "--json").out)["sizes"]
    assert len(sizes) > 2
    for size in sizes[1:]:
        errors = ng.load(f"out/sizes/{size['neurons']}.json").predict(table.x)[:, 0] - table.y
        assert np.sqrt(np.mean(errors**2)) == pytest.approx(size["rms"])


def test_a_formula_prints_parameters_with_standard_errors(run):
    table = ng.read_table("data.csv")
    line, covariance = np.polyfit(table.x, table.y, 1, cov=True)
    printed = next(
        text for text in run("fit", "data.csv", *LINE).out.splitlines() if text[:2] == "a "
    )
    value, error = printed.split()[1:]
    assert float(value) == pytest.approx(line[0]) and error == f"{covariance[0, 0] ** 0.5:.4g}"


def test_predict_keeps_every_row_and_matches_names(run, folder):
    write("plane.csv", "a,b,y", [0, 1, 0, 1, 2], [0, 0, 1, 1, 2], [0, 1, 10, 11, 22])
    run("fit", "plane.csv", "--formula", "p*a + q*b", "--start", "p=0", "--start", "q=0")
    (folder / "new.csv").write_text("=site,b,a\n=1+1,1,2\nnorth,NA,1\n@far,9,0\n")
    result = run("predict", "out/model.json", "new.csv")
    header, first, second, third = rows(result.out)
    assert (header[0], first[0], third[0]) == ("'=site", "'=1+1", "'@far")
    assert (float(first[-1]), second[-1], float(third[-1])) == (
        pytest.approx(12),
        "",
        pytest.approx(90),
    )
    assert (
        "1 of 3 rows lack an input" in result.err and "outside the fitted range of b" in result.err
    )
    by_position = run("predict", "out/model.json", "-", stdin="1 2\n2 1\n")
    assert [float(row[-1]) for row in rows(by_position.out)[1:]] == pytest.approx([21, 12])


def test_unseen_rows_from_a_file_or_a_holdout(run):
    write("test.csv", "y,x", [100, 100], [0, 0])
    errors = json.loads(run("fit", "data.csv", *LINE, "--test", "test.csv", "--json").out)["errors"]
    assert errors["unseen"]["rows"] == 2 and errors["unseen"]["rms"][0] > 90
    errors = json.loads(
        run("fit", "data.csv", *LINE, "--holdout", "0.25", "--json", "--force").out
    )["errors"]
    assert (errors["fitted"]["rows"], errors["unseen"]["rows"]) == (45, 15)


def test_lags_hold_out_the_end_and_are_remembered(run, folder):
    (folder / "plant.csv").write_text("".join(series(202)))
    results = json.loads(run("fit", "plant.csv", "--lags", "2", "--json").out)
    y, errors = ng.read_table("plant.csv").y.to_numpy(), results["errors"]
    assert results["inputs"] == ["y[t-1]", "y[t-2]", "u[t-1]", "u[t-2]"]
    assert errors["last_value"]["rms"][0] == pytest.approx(np.sqrt(np.mean(np.diff(y)[-40:] ** 2)))
    assert errors["unseen"]["rms"][0] < 0.05
    predicted = [row[-1] for row in rows(run("predict", "out/model.json", "plant.csv").out)[1:]]
    assert predicted[:2] == ["", ""]
    np.testing.assert_allclose(np.array(predicted[2:], float), y[2:], atol=0.1)


def test_a_stream_resumes_exactly_and_skips_bad_rows(run, folder):
    header, *lines = series(120)
    lines[9:9] = "1,oops\n", "1,2,3\n"
    whole = run("stream", "--lags", "2", "--state", "whole.json", stdin="".join([header, *lines]))
    start = "".join([header, *lines[:50]])
    first = run("stream", "--lags", "2", "--state", "parts.json", stdin=start)
    second = run("stream", "--state", "parts.json", stdin="".join([header, *lines[50:]]))
    assert "Line 11 " in first.err and "Line 12 " in first.err
    parts = rows(first.out) + rows(second.out)[1:]
    assert [row[1:] for row in parts] == [row[1:] for row in rows(whole.out)]
    assert (folder / "parts.json").read_bytes() == (folder / "whole.json").read_bytes()


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_a_stream_answers_each_row_at_once_and_saves_when_stopped(folder, ending):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([*COMMAND, "stream", "--state", "s.json"], text=True, **pipes) as process:
        process.stdin.write("x,y\n1,2\n")
        process.stdin.flush()
        assert process.stdout.readline() == "line,y,y_predicted\n"
        assert process.stdout.readline().startswith("2,2.0,")
        process.send_signal(ending)
        assert process.wait(30) == 130 and "Traceback" not in process.stderr.read()
    assert ng.load("s.json").steps == 1


def test_an_interrupted_fit_saves_the_best_model_so_far(run, monkeypatch):
    def interrupt(step):
        if step.neurons >= 1:
            raise KeyboardInterrupt

    make = trainers.Trainer.make
    monkeypatch.setattr(trainers.Trainer, "make", lambda self, _: make(self, interrupt))
    result = run("fit", "data.csv")
    assert result.status == 130 and "best model so far" in result.err
    table = ng.read_table("data.csv")
    assert (ng.load("out/model.json").predict(table.x)[:, 0] - table.y).std() < table.y.std()


def contents(folder):
    return {p.relative_to(folder).as_posix(): p.read_bytes() for p in folder.rglob("*.*")}


@pytest.mark.parametrize("stop", [KeyboardInterrupt, ValueError])
@pytest.mark.parametrize("stage", ["training", "validation", "pictures", "replacing"])
def test_a_forced_fit_that_stops_keeps_the_earlier_results(run, folder, monkeypatch, stage, stop):
    run("fit", "data.csv", "--folds", "0", "--neurons", "2")
    earlier, replace, make = contents(folder / "out"), os.replace, trainers.Trainer.make

    def fail(*_, **__):
        raise stop

    with monkeypatch.context() as patch:
        if stage == "training":
            patch.setattr(trainers.Trainer, "make", lambda self, _: make(self, fail))
        elif stage == "validation":
            patch.setattr("netgraph.cli.fit.procedure.cross_validate", fail)
        elif stage == "pictures":
            patch.setattr("netgraph.visual.report.contents.Report.html", fail)
        else:
            last = folder / "out/report.html"
            patch.setattr(os, "replace", lambda a, b: (fail if b == last else replace)(a, b))
        result = run("fit", "data.csv", *LINE, "--force")
    assert result.status and earlier.items() <= contents(folder / "out").items()
    if (stage, stop) != ("training", ValueError):
        assert "unfinished" in result.err and len(ng.load("out/unfinished/model.json").weights) == 2

    assert run("fit", "data.csv", *LINE, "--force").status == 0
    assert len(contents(folder / "out")) == 5 and not (folder / "out/unfinished").exists()


def test_results_are_replaced_only_with_force_and_inputs_never(run, folder):
    run("fit", "data.csv", "--folds", "0")
    model = (folder / "out/model.json").read_bytes()
    assert "--force" in run("fit", "absent.csv").err
    (folder / "link.svg").symlink_to("out/model.json")
    for arguments in (
        ["fit", "out/formula.txt", "--force"],
        ["predict", "out/model.json", "data.csv", "-o", "./data.csv"],
        ["draw", "out/model.json", "-o", "link.svg"],
        ["stream", "out/model.json", "--state", "out/model.json", "--force"],
    ):
        assert "is an input" in run(*arguments).err
    assert (folder / "out/model.json").read_bytes() == model
    assert run("fit", "data.csv", *LINE, "--force").status == 0
    assert not list(folder.glob("out/sizes/*"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("fit absent.csv", "No such file"),
        ("fit data.csv --target z", "'z'"),
        ("fit data.csv --model forest", "hrbf, sigma-pi"),
        ("fit data.csv --functions gamma", "tanh"),
        ("fit data.csv --model sigma-pi --strategy cascade", "no setting 'strategy'"),
        ("fit data.csv --formula a*u+b --start a=1", "each parameter a --start"),
        ("fit data.csv --formula a*x --start a", "NAME=VALUE"),
        ("fit data.csv --formula log(a*x) --start a=-1", "'log1'"),
        ("fit data.csv --lags 2 --folds 5", "future"),
        ("fit data.csv --lags 99", "No row"),
        ("fit data.csv --holdout 20", "share"),
        ("fit data.csv -o data.csv", "data.csv"),
        ("fit data.csv --import absent", "absent"),
        ("predict data.csv data.csv", "not a model file"),
        ("draw", "MODEL"),
        ("draw --formula x --fold h", "cannot fold 'h'"),
        ("draw --formula x --highlight x --highlight z", "cannot highlight 'z'"),
        ("draw --formula x --digits 0", "from 1 to 17"),
        ("draw --formula x%2", "position 2"),
        ("draw --formula x -o picture.bmp", "svg"),
        ("lesson w*x --weight w=1 --target 1", "--input"),
        ("stream --state s.json", "no row"),
    ],
)
def test_bad_input_gets_one_message(run, folder, arguments, message):
    result = run(*arguments.split())
    assert (result.status, result.out) == (1, "")
    assert result.err.startswith("netgraph: error: ") and message in result.err
    assert os.listdir(folder) == ["data.csv"]  # noqa: PTH208


def test_users_text_stays_text(run, folder):
    names = "$\\oops$ [bold]\x1b[2J,</title><script>alert(1)</script>"
    write("odd.csv", names, np.arange(20), np.arange(20) ** 2)
    result = run("fit", "odd.csv", "--folds", "0")
    assert result.status == 0 and "[bold]" in result.out and "\x1b" not in result.out
    page = (folder / "out/report.html").read_text("utf-8")
    assert "<script" not in page and "&lt;script&gt;" in page and 'src="http' not in page


PLUGIN = """
import numpy as np
import netgraph as ng

class Cube(ng.Converter):
    def FAction(self, x):
        return x**3

    def BAction(self, dual, x):
        return (3 * x**2 * dual,)

class Cubic:
    def __init__(self, start=1):
        self.start = start

    def fit(self, X, y):
        self.network_ = ng.from_formula("a*cube(x)", parameters={"a": self.start})
        ng.fit(self.network_, X, y)
"""


def test_a_third_partys_model_and_element(folder):
    (folder / "cubic.py").write_text(PLUGIN)
    (info := folder / "cubic-1.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: cubic\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[netgraph.models]\ncubic = cubic:Cubic\n")
    write("cubes.csv", "x,y", np.arange(9), 2 * np.arange(9) ** 3)

    def netgraph(arguments):
        return subprocess.run(COMMAND + arguments.split(), capture_output=True, text=True)

    assert netgraph("fit cubes.csv --model cubic --set start=5").returncode == 0
    assert "'Cube'" in netgraph("export out/model.json").stderr
    assert "is an input" in netgraph("export out/model.json --import cubic -o cubic.py").stderr
    last = netgraph("predict out/model.json cubes.csv --import cubic").stdout.split(",")[-1]
    assert float(last) == pytest.approx(1024)


def test_a_closed_pipe_ends_quietly():
    ng.save(ng.from_formula("2*x"), "model.json")
    write("long.csv", "x", np.arange(50_000))
    pipes = dict.fromkeys(["stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([*COMMAND, "predict", "model.json", "long.csv"], **pipes) as process:
        assert process.stdout.readline() == b"x,y_predicted\n"
        process.stdout.close()
        assert process.stderr.read() == b""


def test_version_and_help(run):
    assert run("--version").out == f"netgraph {ng.__version__}\n"
    for command in ("demo", "fit", "predict", "stream", "draw", "lesson", "export"):
        assert "Example" in run(command, "--help").out


def test_predict_passes_codes_and_years_through(run):
    ng.save(ng.from_formula("2*month"), "model.json")
    table = "code,stamp,year,month\n00123,1700000000123456789,1880,05\n"
    assert (
        run("predict", "model.json", "-", stdin=table).out.splitlines()[1]
        == table.split()[1] + ",10.0"
    )
    assert run("predict", "model.json", "-", stdin="1\n2\n").out.startswith(
        "month,y_predicted\n1,2.0"
    )


@pytest.mark.parametrize(
    ("text", "note"),
    [
        ("sample,x,y\n#1,1,2\nS2,2,2\nS3,1,1\n", "comments are left out: 1, from line 2"),
        ("x,y\nERR,OVF\n1,2\n2,4\n", "Line 2 is taken as the header"),
        ("x,z,y\n1,3 mm,2\n2,4 mm,4\n", "'z' is in mm"),
    ],
)
def test_the_readers_notes_are_told(run, text, note):
    assert note in run("fit", "-", "--neurons", "0", stdin=text).err


def test_a_word_in_a_streams_first_row_does_not_change_the_columns(run):
    result = run("stream", "--state", "s.json", stdin="u,v,w\n1,1,ERR\n2,2,2\n3,5,3\n")
    assert "Line 2 is skipped" in result.err and "Target: w" in result.err
    result = run("stream", "--state", "t.json", stdin="u,v,site\n1,1,north\n2,2,south\n")
    assert len(rows(result.out)) == 3 and "Target: v" in result.err
