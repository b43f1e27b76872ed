"""A stream keeps what it has learned, and learns nothing false from gaps."""

import csv
import errno
import io
import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest

import netgraph as ng

HASTY = """
from netgraph.cli import main
from netgraph.cli.stream import state_file
state_file.SAVE_EVERY = 0.05
main()
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@contextmanager
def live_stream(stdin=subprocess.PIPE):
    command = [sys.executable, "-c", HASTY, "stream", "--state", "s.json"]
    with subprocess.Popen(command, stdin=stdin, stdout=subprocess.PIPE) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_until(condition, process=None):
    deadline = time.monotonic() + 300  # Only so that a fault cannot hang the tests.
    while not condition():
        assert process is None or process.poll() is None, "the stream has ended"
        assert time.monotonic() < deadline
        time.sleep(0.02)


def saved_steps(path="s.json"):
    return ng.load(path).steps if Path(path).exists() else 0


def results(text):
    """The line, the target and the prediction of each row that has one."""
    return np.array([row for row in list(csv.reader(io.StringIO(text)))[1:] if row[-1]], float)


def rms(rows):
    return np.sqrt(np.mean((rows[:, -2] - rows[:, -1]) ** 2))


def sine(count):
    y = np.sin(0.3 * np.arange(count)) + np.random.default_rng(0).normal(0, 0.01, count)
    return [f"{t},{value}\n" for t, value in enumerate(y)]


def test_an_idle_stream_saves_and_keeps_others_out_until_it_is_killed(run, folder):
    with live_stream() as process:
        process.stdin.write(b"x,y\n1,2\n2,4\n")
        process.stdin.flush()
        wait_until(lambda: saved_steps() == 2, process)
        (folder / "link.json").symlink_to("s.json")
        for path in ("s.json", "link.json", f"../{folder.name}/s.json"):
            for force in ([], ["--force"]):
                result = run("stream", "--state", path, *force, stdin="x,y\n3,6\n")
                assert result.status == 1 and "in use by another stream" in result.err
    assert run("stream", "--state", "s.json", stdin="x,y\n3,6\n").status == 0
    assert saved_steps() == 3
    assert {path.name for path in folder.iterdir()} == {"s.json", "link.json"}


def test_a_stream_that_nobody_reads_saves_and_can_be_stopped(folder):
    (folder / "long.csv").write_text("".join(sine(50_000)))
    with (folder / "long.csv").open() as rows, live_stream(rows) as process:
        wait_until(saved_steps, process)
        wait_until(lambda: saved_steps() == (time.sleep(0.5) or saved_steps()), process)
        process.terminate()
        assert process.wait(300) == 130
        assert 0 <= saved_steps() - len(process.stdout.readlines()[1:]) <= 1


class Script(io.RawIOBase):
    """An input that is read from a generator, which may wait between its pieces."""

    def __init__(self, pieces):
        self.pieces = pieces

    def readable(self):
        return True

    def readinto(self, buffer):
        piece = next(self.pieces, b"")
        buffer[: len(piece)] = piece
        return len(piece)


def test_a_full_disk_shows_at_once_and_loses_nothing(run, folder, monkeypatch):
    (other := folder / "other disk").mkdir()
    told, replace = [], os.replace

    def full(draft, target):
        if target.parent == folder:
            raise OSError(errno.ENOSPC, "No space left on device")
        replace(draft, target)

    def rows():
        monkeypatch.setattr(os, "replace", full)
        yield from (b"x", b",y\n1,2\n")
        wait_until(lambda: told)
        (spare,) = other.glob("*.json")
        assert "No space" in told[0] and str(spare) in told[0] and saved_steps(spare) == 1
        yield b"2,4\n"
        monkeypatch.setattr(os, "replace", replace)
        wait_until(lambda: "works again" in told[-1])

    monkeypatch.setattr("netgraph.cli.stream.state_file.SAVE_EVERY", 0.05)
    monkeypatch.setattr("netgraph.cli.stream.state_file.tell", told.append)
    monkeypatch.setattr(tempfile, "tempdir", str(other))
    assert run("stream", "--state", "s.json", stdin=io.BufferedReader(Script(rows()))).status == 0
    assert saved_steps() == 2 and set(folder.rglob("*")) == {other, folder / "s.json"}


LAGS = ["--lags", "3", "--inputs", "none"]


@pytest.mark.parametrize("gap", ["0,NA", "0,", "0,ERR", "ERR,ERR", "0,1,2", "0,1e308", "0,9.9e37"])
def test_lags_do_not_reach_across_a_gap(run, gap):
    lines = sine(1000)
    whole = run("stream", *LAGS, "--state", "a.json", stdin="".join(["t,y\n", *lines]))
    for place in [3, *np.random.default_rng(0).choice(np.arange(4, 1000), 50)]:
        lines[place] = f"{gap}\n"
    broken = run("stream", *LAGS, "--state", "b.json", stdin="".join(["t,y\n", *lines]))
    assert len(results(broken.out)) > 780
    assert rms(results(broken.out)[-500:]) < 1.15 * rms(results(whole.out)[-500:])


def test_fit_and_predict_do_not_reach_across_a_gap_either(run, folder):
    lines = sine(200)
    lines[10::20] = ["0,NA\n"] * 10
    (folder / "sine.csv").write_text("".join(["t,y\n", *lines]))
    run("fit", "sine.csv", *LAGS, "--neurons", "0")
    filled = run("predict", "out/model.json", "sine.csv").out.splitlines()[1:]
    assert not any(line.endswith(",") for line in filled[3:])  # A missing target is predicted.
    lines[10::20] = [",\n"] * 10  # An empty row is a gap, of unknown length.
    (folder / "sine.csv").write_text("".join(["t,y\n", *lines]))
    predicted = run("predict", "out/model.json", "sine.csv").out.splitlines()[1:]
    assert [line[-1] == "," for line in predicted[10:15]] == [True, True, True, False, False]
    assert rms(results("\n".join(line for line in predicted if ",," not in line))) < 0.03


def delayed(count):
    """Save a network for y[t] = x[t-2], and return the lines of its table."""
    net = ng.Network()
    late = net.add(ng.Delay(), net.add(ng.Delay(), net.input("x")))
    net.output("y", net.add(ng.Synapse(1.0), late))
    ng.save(net, "model.json")
    x = np.random.default_rng(0).normal(size=count)
    return [f"{now},{before}\n" for now, before in zip(x, [0, 0, *x], strict=False)]


@pytest.mark.parametrize(
    ("gap", "lost"), [("{x},NA", 1), ("NA,{y}", 3), ("1,2,3", 3), ("1e308,{y}", 3), ("1e99,{y}", 3)]
)
def test_delays_do_not_reach_across_a_gap(run, gap, lost):
    lines = delayed(100)
    for place in range(5, 100, 10):
        x, y = lines[place].split()[0].split(",")
        lines[place] = gap.format(x=x, y=y) + "\n"
    rows = results(run("stream", "model.json", "-o", "s.json", stdin="x,y\n" + "".join(lines)).out)
    assert len(rows) == 100 - 10 * lost and rms(rows) < 1e-9


@pytest.mark.parametrize("gap", ["0,NA\n", "NA,0\n", "1,2,3\n", "0,1e99\n"])
@pytest.mark.parametrize("start", [["--lags", "2"], ["model.json"]])
def test_resuming_around_a_gap_is_exact(run, folder, start, gap):
    lines = delayed(30)
    lines[20] = gap

    def stream(lines, *arguments):
        return run("stream", *arguments, "-o", "s.json", stdin="".join(["x,y\n", *lines]))

    stream(lines, *start)
    whole = (folder / "s.json").read_bytes()
    for cut in (20, 21, 22):
        stream(lines[:cut], *start, "--force")
        stream(lines[cut:])
        assert (folder / "s.json").read_bytes() == whole


@pytest.mark.parametrize("rows", [40, 30_000])
@pytest.mark.parametrize(("header", "empty"), [("y", ""), ("y,u", ",")])
def test_lags_stop_at_an_empty_row(run, tmp_path, monkeypatch, header, empty, rows):
    monkeypatch.chdir(tmp_path)
    lines = [f"{k % 7}" + ",1" * len(empty) for k in range(rows)]

    def results(gap):
        text = "\n".join([header, *lines[:-9], gap, *lines[-9:], ""])
        (tmp_path / "t.csv").write_text(text)
        options = ["--lags", "2", "--inputs", "none", "--force"]
        fit = run("fit", "t.csv", *options, "--neurons", "0", "--folds", "0", "--json")
        tail = "\n".join([header, *text.split("\n")[-30:]])
        stream = run("stream", "--state", "s.json", *options, stdin=tail)
        return json.loads(fit.out)["errors"], stream.out

    assert results(empty) == results("NA" + ",1" * len(empty))


def test_a_double_spaced_column_has_no_gaps(run, tmp_path):
    text = "y\n\n" + "".join(f"{k}\n\n" for k in range(9))
    result = run("stream", "--lags", "2", "--state", str(tmp_path / "s.json"), stdin=text)
    assert "Learned from 7 rows" in result.err
    (tmp_path / "t.csv").write_text(text)
    assert ng.read_table(tmp_path / "t.csv").attrs["gaps"] == []


@pytest.mark.parametrize("options", [[], ["--lags", "2"]])
def test_joined_logs_are_matched_by_name(run, folder, options):
    lines = delayed(60)
    swapped = [",".join(line.split()[0].split(",")[::-1]) + "\n" for line in lines]

    def state(*second):
        text = "".join(["x,y\n", *lines[:30], *second])
        result = run("stream", *options, "-o", "s.json", "--force", stdin=text)
        assert "Line 32 is skipped" in result.err
        return result.out, (folder / "s.json").read_bytes()

    assert state("y,x\n", *swapped[30:]) == state("x,y\n", *lines[30:])


@pytest.mark.parametrize("value", ["9.9e37", "-1e30"])
def test_a_wild_value_in_the_first_row_is_told(run, value):
    result = run("stream", "-o", "s.json", stdin=f"x,y\n1,{value}\n2,4\n3,6\n")
    assert "Line 2 is skipped" in result.err and saved_steps() == 2


@pytest.mark.parametrize("options", [[], ["--lags", "2"]])
def test_a_column_of_zeros_and_huge_values_is_learned(run, options):
    dose = np.random.default_rng(0).uniform(1e17, 2e17, 400) * (np.arange(400) % 7 == 6)
    text = "dose,y\n" + "".join(f"{value},{value / 1e17}\n" for value in dose)
    rows = results(run("stream", *options, "-o", "s.json", stdin=text).out)
    assert rows[-300:, 0].tolist() == [*range(102, 402)]
