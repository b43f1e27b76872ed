"""Writers that are killed, and writers that overlap."""

import errno
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import filelock
import pytest

from netgraph.atomic import write_atomically

PAUSED_WRITER = """
import os, sys
from netgraph.atomic import write_atomically
os.fsync = lambda _: input("writing\\n")
write_atomically(sys.argv[1], "theirs")
"""


@pytest.mark.parametrize("is_killed", [True, False])
@pytest.mark.parametrize("name", ["a", "b"])
def test_a_write_clears_dead_drafts_and_leaves_live_ones(tmp_path, is_killed, name):
    pipes = dict.fromkeys(["stdin", "stdout"], subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", PAUSED_WRITER, tmp_path / "a"], **pipes) as other:
        other.stdout.readline()
        assert list(tmp_path.glob(".*.tmp"))
        if is_killed:
            other.kill()
            other.wait()
        write_atomically(tmp_path / name, "ours")
        other.communicate(None if is_killed else b"\n")
    left = {path.name: path.read_text() for path in tmp_path.iterdir()}
    assert left == {name: "ours"} | ({} if is_killed else {"a": "theirs"})


def test_threads_may_write_one_file(tmp_path):
    texts = [str(number) * 1000 for number in range(200)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda text: write_atomically(tmp_path / "a", text), texts))
    (file,) = tmp_path.iterdir()
    assert file.read_text() in texts


def test_a_disk_without_locks_can_be_written(tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOLCK, os.strerror(errno.ENOLCK))

    monkeypatch.setattr(filelock.FileLock, "acquire", refuse)
    assert write_atomically(tmp_path / "a", "text").read_text() == "text"
