"""A cache of kernels from another processor, or a damaged one, cannot change a result."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
from support import examples, random_network

import netgraph

GRADIENT = """
from support import *
net = random_network(3)
print(*net.gradient(*examples(net, 500))[1])
"""


def run(code, **environment):
    done = subprocess.run(
        [sys.executable, "-c", code],
        env=os.environ | {key: str(value) for key, value in environment.items()},
        cwd=Path(__file__).parents[1],
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return done


def test_other_processors_and_damaged_files(tmp_path):
    net = random_network(3)
    expected = net.gradient(*examples(net, 500))[1]

    def compiles(**environment):
        done = run(GRADIENT, NUMBA_CACHE_DIR=tmp_path, **environment)
        np.testing.assert_allclose(np.array(done.stdout.split(), float), expected, atol=1e-10)
        return "compiling" in done.stderr

    assert compiles() and compiles(NUMBA_CPU_NAME="generic")
    assert not compiles() and not compiles(NUMBA_CPU_NAME="generic")
    for file in tmp_path.rglob("*.nbc"):
        data = file.read_bytes()
        file.write_bytes(b"" if "map_rows" in file.name else data[:4000] + bytes(900) + data[4900:])
    assert compiles() and not compiles()


def test_a_change_in_the_table_of_primitives_compiles_afresh(tmp_path):
    skipped = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(netgraph.__file__).parent, tmp_path / "netgraph", ignore=skipped)
    (tmp_path / "tiny.py").write_text(
        "from netgraph.kernels.compiling import INTEGER, kernel\n"
        "@kernel(INTEGER)\n"
        "def same(x): return x\n"
    )

    def compiles():
        return "compiling" in run("import tiny", PYTHONPATH=tmp_path).stderr

    assert compiles() and not compiles()
    with (tmp_path / "netgraph/tape/primitives.py").open("a") as table:
        table.write("# Changed.\n")
    assert compiles()


def test_kernels_and_compiled_rows_follow_numbas_target():
    code = "from netgraph.kernels.sequences import native; print(native.VECTOR, native.CPU_NAME)"
    assert run(code, NUMBA_CPU_NAME="generic").stdout.split() == ["4", "generic"]


def test_predict_works_in_a_thread_that_outlives_the_main_one():
    code = """
import threading, numpy as np
from netgraph_models import build_perceptron
net, X = build_perceptron([5, 30, 2]), np.ones((100_000, 5))
expected = net.predict(X)

def work():
    threading.main_thread().join()
    print(np.array_equal(net.predict(X), expected))

threading.Thread(target=work).start()
"""
    assert run(code).stdout == "True\n"
