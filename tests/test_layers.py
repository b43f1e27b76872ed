import ast
import re
import subprocess
import sys
from pathlib import Path

import pytest

import netgraph as ng

ROOT = Path(__file__).parent.parent
LAYERS = re.findall(
    r"\w+",
    """arrays atomic elements graph number walk losses diagnosis tape trace compiled through_time
    network builders checking learning exporters visual files cli __main__""",
)


def imported_layers(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom) and not node.level:
            names = [f"{node.module}.{alias.name}" for alias in node.names]
        else:
            names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
        for package, *rest in (name.split(".") for name in names):
            if package == "netgraph_models":
                yield "cli"
            elif package == "netgraph" and rest and rest[0] in LAYERS:
                yield rest[0]


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_run_one_way(layer):
    paths = [*ROOT.glob(f"netgraph/{layer}.py"), *ROOT.glob(f"netgraph/{layer}/*.py")]
    allowed = {"tape", "arrays"} if layer == "tape" else set(LAYERS[: LAYERS.index(layer) + 1])
    assert paths and {used for path in paths for used in imported_layers(path)} <= allowed


def test_models_use_only_public_names():
    assert not [used for path in ROOT.glob("models/*.py") for used in imported_layers(path)]


def test_every_public_name_loads():
    assert all(getattr(ng, name).__doc__ for name in ng.__all__)


@pytest.mark.parametrize("module", ["netgraph", "netgraph_models", "netgraph.cli"])
def test_importing_loads_no_heavy_library(module):
    code = f"import sys, {module}; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert not loaded & {"numba", "scipy", "pandas", "sklearn", "sympy", "matplotlib", "pygraphviz"}
