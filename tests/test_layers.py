"""Imports run one way. Every module is covered: one that is in no layer fails."""

import ast
import configparser
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

import netgraph as ng

ROOT = Path(__file__).parent.parent
FOLDERS = {"netgraph": ROOT / "netgraph", "netgraph_models": ROOT / "models"}
# Each may import only itself and those before it.
LAYERS = """
    netgraph.names netgraph.arrays netgraph.examples netgraph.atomic netgraph.fields
    netgraph.elements netgraph.graph
    netgraph.tape netgraph.kernels netgraph.trace netgraph.evaluation netgraph.network
    netgraph.builders netgraph.learning netgraph.tables netgraph.exporters netgraph.storage
    netgraph.visual netgraph netgraph_models.topologies netgraph_models.growth
    netgraph_models.families netgraph_models.streaming netgraph_models.dynamics
    netgraph_models.estimators netgraph_models
    netgraph.cli netgraph.__main__
"""
ORDER = LAYERS.split()
MODULES = {
    ".".join([package, *path.relative_to(folder).with_suffix("").parts]): path
    for package, folder in FOLDERS.items()
    for path in folder.rglob("*.py")
}


def layer_of(name):
    """A public name belongs to its package, and anything else to its top folder or module."""
    top = ".".join(name.removesuffix(".__init__").split(".")[:2])
    return top if {top, f"{top}.__init__"} & MODULES.keys() else top.partition(".")[0]


def imported_layers(module):
    for node in ast.walk(ast.parse(MODULES[module].read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom):
            start = module.split(".")[: -node.level] if node.level else []
            names = [".".join(filter(None, [*start, node.module, a.name])) for a in node.names]
        else:
            names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
        yield from (layer_of(name) for name in names if name.partition(".")[0] in FOLDERS)


@pytest.mark.parametrize("module", sorted(MODULES))
def test_imports_run_one_way(module):
    layer = layer_of(module)
    allowed = set(ORDER[: ORDER.index(layer) + 1])
    if layer in ("netgraph.tape", "netgraph.kernels"):  # They know no element class.
        allowed -= {"netgraph.elements", "netgraph.graph"}
    if layer.startswith("netgraph_models"):  # Only the library's public names.
        allowed = {other for other in allowed if not other.startswith("netgraph.")}
    assert set(imported_layers(module)) <= allowed


def test_no_import_hides_in_a_string():
    users = [name for name, path in MODULES.items() if "import_module" in path.read_text("utf-8")]
    assert users == ["netgraph.cli.options"]  # For the modules that users name.


def test_a_file_name_has_one_meaning():
    names = Counter(path.stem for path in MODULES.values())
    assert {name for name, count in names.items() if count > 1} == {"__init__", "command"}


def test_every_package_is_installed():
    (setup := configparser.ConfigParser()).read(ROOT / "setup.cfg", "utf-8")
    packages = {name.rpartition(".")[0] for name in MODULES}
    assert set(setup["options"]["packages"].split()) == packages


def test_every_public_name_loads():
    assert all(getattr(ng, name).__doc__ for name in ng.__all__)


@pytest.mark.parametrize("module", ["netgraph", "netgraph_models", "netgraph.cli"])
def test_importing_loads_no_heavy_library(module):
    code = f"import sys, {module}; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert not loaded & {"numba", "scipy", "pandas", "sklearn", "sympy", "matplotlib", "pygraphviz"}
