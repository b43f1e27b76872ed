"""What a model learns about its columns, from the fit to new data and the exports."""

import csv
import io
import json
import runpy
import shutil
import subprocess
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import openpyxl
import pytest

import netgraph as ng
from netgraph.visual.workbench.autosave import Autosave
from netgraph.visual.workbench.downloads import download
from netgraph.visual.workbench.session import Session

QUICK = "--neurons", "0", "--json"
MODEL = "out/model.json"
OFFSETS = {"steel": 10, "brass": 20, "alu": 40}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def text(header, rows):
    file = io.StringIO()
    csv.writer(file, lineterminator="\n").writerows([header.split(","), *rows])
    return file.getvalue()


def bars(offsets=OFFSETS, count=36):
    rows = [(label, k * 7 % 37) for k, label in zip(range(count), [*offsets] * count, strict=False)]
    return [[label, f"{x} mm", offsets[label] + 2 * x] for label, x in rows]


BARS = text("metal,length,load", bars())


def days(style, count=40):
    return [[f"{date(2024, 1, 5) + timedelta(k):{style}}", 3 * k + 1] for k in range(count)]


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)


@pytest.fixture
def fit(run):
    def fit(table, *options):
        result = run("fit", "-", *QUICK, "--force", *options, stdin=table)
        assert result.status == 0, result.err
        return json.loads(result.out)

    return fit


@pytest.fixture
def predict(run):
    def predict(table, model=MODEL):
        result = run("predict", model, "-", stdin=table)
        assert result.status == 0, result.err
        rows = [*csv.reader(io.StringIO(result.out))][1:]
        return pytest.approx([float(row[-1] or "nan") for row in rows], abs=0.05, nan_ok=True)

    return predict


def test_labels_and_units_become_inputs(run, fit, predict):
    results = fit(BARS)
    assert results["inputs"] == ["metal=alu", "metal=brass", "metal=steel", "length"]
    assert results["meanings"]["length"] == {"unit": "mm"}
    assert "one indicator for each of" in Path("out/report.html").read_text("utf-8")
    assert predict("length,metal\n5 mm,brass\n6 mm,NA\n7 mm,\n") == [30, np.nan, np.nan]
    assert predict("alu,5\nsteel,6\n") == [50, 22]
    unknown = run("predict", MODEL, "-", stdin="metal,length\ntin,5\n")
    assert unknown.status == 1 and "'tin'" in unknown.err and "'alu', 'brass'" in unknown.err


@pytest.mark.parametrize(
    "table", ["metal,length,load\nalu,5 cm,1\n", "metal,length,load\n-,cm,-\nalu,5,1\n"]
)
def test_another_unit_is_refused(run, fit, table):
    fit(BARS)
    Path("new.csv").write_text(table)
    for command in (
        ["predict", MODEL, "new.csv"],
        ["lesson", MODEL, "--data", "new.csv"],
        ["stream", MODEL, "--state", "state.json"],
    ):
        result = run(*command, stdin=table)
        assert result.status == 1 and "is in cm, but the model was fitted in mm" in result.err
    assert "is in cm" in run("fit", "-", "--test", "new.csv", "-o", "b", stdin=BARS).err


@pytest.mark.parametrize("style", ["{} mm", "{}%", "${}", "0:{:02}:07.5"])
def test_a_last_column_with_a_unit_is_the_target_and_is_printed_with_it(run, fit, style):
    table = text("x,z,size", [[k, k * k % 7, style.format(2 * k)] for k in range(12)])
    assert fit(table)["targets"] == ["size"]
    assert json.loads(Path(MODEL).read_text())["version"] == 1
    lines = run("predict", MODEL, "-", stdin=table).out.splitlines()
    assert [line.rpartition(",")[0] for line in lines] == table.splitlines()
    assert "fitted in" in run("predict", MODEL, "-", stdin="x,z,size\n1,1,2 kg\n").err
    assert "one unit" in run("fit", "-", "-o", "b", stdin=table + "1,1,2 kg\n").err


def test_new_labels_may_look_like_numbers(fit, predict):
    fit(text("dose,length,load", bars({"control": 0, "10 mg": 5, "20 mg": 9})))
    assert predict("dose,length\n20 mg,1\n10 mg,1\n") == [11, 7]


def test_a_last_column_of_labels_asks_for_the_target(run, fit, predict):
    table = text("x,z,ok", [[k, k * k % 7, "yes" if k > 9 else "no"] for k in range(20)])
    stopped = run("fit", "-", stdin=table)
    assert stopped.status == 1 and "--target" in stopped.err and not Path("out").exists()
    assert fit(table, "--target", "z")["inputs"] == ["x", "ok=no", "ok=yes"]
    assert fit(table, "--target", "ok")["meanings"] == {"ok": {"labels": ["no", "yes"]}}
    low, high = predict("x,z\n2,1\n17,1\n").expected
    assert low < 0.5 < high
    assert "RMS error" in run("predict", MODEL, "-", stdin=table).err
    assert "3 label" in run("fit", "-", "--target", "metal", "-o", "b", stdin=BARS).err


def test_every_unused_column_is_named(fit):
    rows = [
        [k, day, f"a{k % 5}", f"b{k % 15}", "lab", "odd" * (k % 2), k * k % 11, y, f"run {k}x"]
        for k, (day, y) in enumerate(days("%Y-%m-%d", 30))
    ]
    results = fit(text("id,day,few,many,site,flag,x,load,remark", rows))
    assert results["rows_left_out"] == 0 and len(results["inputs"]) == 6
    assert [*results["columns_left_out"]] == ["id", "day", "many", "site", "flag", "remark"]
    assert "many (15 labels, too many for 30 rows" in Path("out/report.html").read_text("utf-8")


@pytest.mark.parametrize("options", [(), ("--holdout", "0.5"), ("--holdout", "0.5", "--seed", "1")])
def test_a_rare_label_is_learned(fit, predict, options):
    results = fit(BARS + "tin,3 mm,26\nlead,4 mm,33\n", *options)
    assert results["errors"]["unseen"]["rms"][0] < 0.05
    assert predict("metal,length\ntin,3\nlead,4\n") == [26, 33]


def test_labels_alone_are_judged_on_known_labels(fit):
    rows = [[label, OFFSETS[label] + k % 5 / 10] for k, label in enumerate([*OFFSETS] * 12)]
    assert fit(text("metal,load", rows))["errors"]["unseen"]["rms"][0] < 0.3


def test_a_formula_takes_no_labels(run):
    assert run("fit", "-", "--formula", "a*x + b", stdin=BARS).status == 0
    assert "holds labels" in run("fit", "-", "--formula", "a*metal", "-o", "b", stdin=BARS).err


def test_dates_keep_their_origin_and_order(run, fit, predict):
    meaning = fit(text("day,level", days("%d/%m/%Y")))["meanings"]["day"]
    assert meaning == {"origin": "2024-01-05", "day_first": True}
    assert predict("day,level\n01/02/2024,0\n2024-01-06 12:00,0\n") == [82, 5.5]
    streamed = run("stream", MODEL, "--state", "s.json", stdin="day,level\n01/02/2024,82\n")
    assert float(streamed.out.split(",")[-1]) == pytest.approx(82, abs=0.05)
    doubtful = run("fit", "-", "-o", "b", stdin=text("day,level", days("%d/%m/%Y", 7)))
    assert doubtful.status == 1 and "day or the month first" in doubtful.err


def test_a_series_needs_no_time_stamp_and_may_have_labels(run, fit, predict):
    assert fit(text("day,level", days("%d/%m/%Y")), "--lags", "1")["inputs"] == ["level[t-1]"]
    table = text("valve,level", [["on" if k * k % 7 < 2 else "off", k % 5] for k in range(60)])
    assert "valve=on[t]" in fit(table, "--lags", "2", "--present")["inputs"]
    run("export", MODEL, "model.py")
    module, rows = runpy.run_path("model.py"), [row.split(",") for row in table.split()[1:]]
    steps = [module["predict_next"](module["encode"]([v]), [float(y)])[0] for v, y in rows]
    assert steps == predict(table)
    for _ in range(2):
        assert run("stream", MODEL, "--force", "--state", "s.json", stdin=table).status == 0
    assert "from 60 rows" in run("stream", "--state", "s.json", stdin=table).err


def test_an_unknown_label_is_a_bad_row_of_a_stream(run, fit):
    fit(BARS)
    table = "metal,length,load\nalu,1 mm,42\ntin,1 mm,2\n,1 mm,2\nbrass,2 mm,24\n"
    result = run("stream", MODEL, "--state", "s.json", stdin=table)
    assert [line[0] for line in result.out.split()[1:]] == ["2", "5"]
    assert "Line 3 is skipped. Column 'metal' has the label 'tin'" in result.err


def test_exports_say_what_each_input_is_and_keep_labels_as_text(run, fit):
    odd = ['*/ """ \\', "=1+1", "<script>"]
    rows = bars(dict(zip(odd, (1, 5, 9), strict=True)))
    rows = [[day, *row] for row, (day, _) in zip(rows, days("%Y-%m-%d"), strict=False)]
    fit(text("day,metal,length,load", rows), "--inputs", "1-3")
    assert "<script" not in Path("out/report.html").read_text("utf-8")
    for suffix in ("py", "c", "txt", "tex", "xlsx"):
        assert run("export", MODEL, f"model.{suffix}").status == 0
    for suffix in ("py", "c", "txt"):
        source = Path(f"model.{suffix}").read_text("utf-8")
        assert all(part in source for part in ("in mm", "days since 2024-01-05", "else 0"))
    module = runpy.run_path("model.py")
    x = module["encode"](["2024-01-06 12:00", odd[0], 4])
    assert x == [1.5, 1, 0, 0, 4] and module["predict"](x) == pytest.approx([9], abs=0.05)
    with pytest.raises(ValueError, match="is one of"):
        module["encode"](["2024-01-06", "tin", 4])
    book = openpyxl.load_workbook("model.xlsx")
    assert [cell.value for cell in book["Model"][2][1:4]] == [1, 0, 0]
    assert "length is in mm." in [cell.value for cell in book["Notes"]["A"]]
    if shutil.which("cc"):
        subprocess.run(["cc", "-Wall", "-Werror", "-c", "model.c"], check=True)


def test_the_pinned_model_reads_new_rows(predict):
    model = str(Path(__file__).parents[1] / "version_2" / "meanings.json")
    assert predict("day,metal,length\n01/02/2024,steel,2 mm\n", model) == [27 + 20 + 6]


def test_a_sheet_applies_to_a_test_workbook(run):
    head = [["metal", "length", "load"]]
    workbook("a.xlsx", first=head + bars(count=9), second=head + bars())
    Path("b.csv").write_text(text("metal,length,load", bars(count=4)))
    for test, count in (["a.xlsx"], 36), (["a.xlsx", "--test-sheet", "first"], 9), (["b.csv"], 4):
        result = run("fit", "a.xlsx", "--sheet", "second", "--force", *QUICK, "--test", *test)
        assert json.loads(result.out)["errors"]["unseen"]["rows"] == count


@pytest.mark.parametrize(
    ("table", "rows"),
    [
        ("clock,density\n0:00:00,0.1\n0:30:00,0.2\n12:00:00,0.4\n25:00:00,0.5\n", 4),
        ("RUN1\nU\tI\n0.1\t1.5\n0.2\t2.5\n0.3\t3\nRUN2\nU\tI\n0.1\t1\n0.2\t2\n0.3\t3\n", 6),
        ("t\tU\tI\n0\t1\t1.5\n1\t2\t2.5\n2\t4\t3\n3\t3\t4\nGain\t2\nRate\t50\n", 4),
        ("Bench test\n1 2\n2 4\n3 7\n", 3),
    ],
)
def test_tables_from_instruments_are_fitted_whole(fit, table, rows):
    results = fit(table)
    assert results["errors"]["fitted"]["rows"] == rows and results["targets"] != ["test"]


def test_a_row_with_an_empty_cell_and_an_extra_one_is_refused(run):
    table = "a\tb\tc\n1\t2\t3\n2\t\t4\t5\n3\t4\t6\n4\t5\t8\n"
    assert "Line 3" in run("fit", "-", stdin=table).err


def test_a_lesson_reads_class_names(run):
    table = "x,kind\n1,cat\n2,dog\n3,cat\n"
    options = "--weight", "w=1", "--data", "-", "--loss", "cross-entropy"
    result = run("lesson", "w*x", *options, stdin=table)
    assert result.status == 0 and "0 for 'cat', 1 for 'dog'" in result.err
    assert "one for each class" in run("lesson", "w*x", *options, stdin=table + "4,eel\n").err


def test_the_workbench_opens_a_workbook_with_labels(predict):
    workbook("a.xlsx", bars=[["metal", "length", "load"], *bars()])
    net = ng.Network()
    session = Session(net, Autosave())
    session.upload("table", "a.xlsx", Path("a.xlsx").read_bytes())
    net.output("load", net.inputs[0] + net.inputs[3])
    assert session.state()["data"]["inputs"] == ["metal", "length"]
    Path("model.json").write_bytes(download("model.json", net, session.data, "squared"))
    assert predict("metal,length\nalu,3\n", "model.json") == [
        ng.load("model.json").predict([[1, 0, 0, 3]]).item()
    ]
    session.edit({"action": "columns", "inputs": ["length"], "targets": ["metal"]})
    assert session.data.classes == 3
