"""Windows and macOS, by standing in for their encodings, error numbers and refusals."""

import codecs
import errno
import io
import os
import sys
from pathlib import Path

import pytest
import typer.core

import netgraph as ng
from netgraph.atomic import write_atomically

TABLE = "місто,x\nКиїв,1\n"
PREDICTED = "місто,x,y_predicted\nКиїв,1,2.0\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ng.save(ng.from_formula("2*x"), "model.json")
    return tmp_path


def redirect(monkeypatch, raw, encoding="cp1252"):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(raw, encoding, newline="\r\n"))
    return raw


def test_a_formula_is_not_a_file_pattern(run, folder, monkeypatch):
    class Windows:
        name = "nt"

        def __getattr__(self, name):
            return getattr(os, name)

    (folder / "week3.docx").touch()
    monkeypatch.setattr(typer.core, "os", Windows())
    assert run("lesson", "w*x", "--weight", "w=1", "--input", "x=1", "--target", "2").status == 0


def test_redirected_output_is_utf8(run, monkeypatch):
    raw = redirect(monkeypatch, io.BytesIO())
    run("predict", "model.json", "-", stdin=TABLE)
    assert raw.getvalue() == PREDICTED.encode()


def test_a_console_gets_what_it_can_show(run, monkeypatch):
    class Console(io.BytesIO):
        def isatty(self):
            return True

    raw = redirect(monkeypatch, Console())
    assert run("stream", "--help").status == 0 and rb"\u03a3" in raw.getvalue()


def test_excel_is_told_of_utf8_where_it_matters(run, folder):
    run("predict", "model.json", "-", "-o", "out.csv", stdin=TABLE)
    assert (folder / "out.csv").read_bytes() == codecs.BOM_UTF8 + PREDICTED.encode()
    run("predict", "model.json", "-", "-o", "out.csv", stdin="x\n1\n")
    assert (folder / "out.csv").read_bytes() == b"x,y_predicted\n1,2.0\n"


def test_standard_input_is_protected_without_dev_stdin(run, folder):
    (folder / "data.csv").write_text("x\n1\n")
    with (folder / "data.csv").open("rb") as file:
        assert "is an input" in run("predict", "model.json", "-", "-o", "data.csv", stdin=file).err


@pytest.mark.parametrize("command", ["fit - -o out", "stream --state s.json"])
def test_a_protected_folder_is_refused(run, monkeypatch, command):
    tries = []

    def refuse(path, *_, **__):
        tries.append(path)
        assert len(tries) < 100
        raise PermissionError(errno.EACCES, "Access is denied")

    with monkeypatch.context() as patch:
        patch.setattr(os, "open", refuse)
        patch.setattr(Path, "open", refuse)
        patch.setattr("tempfile.TemporaryFile", None)
        result = run(*command.split(), stdin="x,y\n1,2\n")
    assert result.status == 1 and "Access is denied" in result.err


def hold_open(monkeypatch, name, refusals):
    replace, left = os.replace, iter(range(refusals))

    def refuse(draft, target):
        if target.name == name and next(left, None) is not None:
            raise PermissionError(errno.EACCES, "Access is denied")
        replace(draft, target)

    monkeypatch.setattr(os, "replace", refuse)


def test_a_file_that_is_briefly_open_is_replaced(monkeypatch):
    monkeypatch.setattr("netgraph.atomic._PATIENCE", 10)
    hold_open(monkeypatch, "model.json", 1)
    assert write_atomically("model.json", "new").read_text() == "new"


def test_a_stream_whose_file_stays_open_saves_beside_it(run, folder, monkeypatch):
    hold_open(monkeypatch, "s.json", 10**9)
    result = run("stream", "--state", "s.json", stdin="x,y\n1,2\n2,4\n")
    (spare,) = set(folder.iterdir()) - {folder / "model.json"}
    assert result.status == 1 and "open in another program" in result.err
    assert spare.name in result.err and ng.load(spare).steps == 2


@pytest.mark.parametrize("command", ["predict model.json -", "stream --state s.json"])
def test_a_closed_pipe_ends_quietly(run, folder, monkeypatch, command):
    class Closed(io.BytesIO):
        def write(self, _):
            raise OSError(errno.EINVAL, "Invalid argument")

    redirect(monkeypatch, Closed())
    result = run(*command.split(), stdin="x,y\n1,2\n")
    assert result.status == 1 and "netgraph: error" not in result.err
    assert (folder / "s.json").exists() == ("stream" in command)


def test_a_bad_file_name_is_no_closed_pipe(run, monkeypatch):
    def refuse(*_):
        raise OSError(errno.EINVAL, "Invalid argument")

    monkeypatch.setattr(os, "replace", refuse)
    assert "what?.c: Invalid argument" in run("export", "model.json", "what?.c").err


@pytest.mark.parametrize(
    ("encoding", "option"),
    [("utf-16", None), ("utf-8-sig", None), ("utf-32", "utf-32"), ("cp1251", "cp1251")],
)
def test_a_stream_decodes_as_a_table_does(run, encoding, option):
    options = ["--encoding", option] if option else []
    result = run("stream", "-o", "s.json", *options, stdin="x,ціна\r\n1,2\r\n".encode(encoding))
    assert result.out.startswith("line,ціна,ціна_predicted\n2,2.0,")
