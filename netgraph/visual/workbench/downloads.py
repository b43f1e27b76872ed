"""What a user can take away."""

from __future__ import annotations

import tempfile
from copy import deepcopy
from pathlib import Path

from netgraph.builders.nesting import include
from netgraph.elements.group import GroupKind
from netgraph.names import unused
from netgraph.network import Network
from netgraph.storage.model_file import save
from netgraph.visual.diagram.drawing import draw
from netgraph.visual.lesson.page import lesson
from netgraph.visual.workbench.datasets import Dataset
from netgraph.visual.workbench.python_script import python_script

NAMES = "model.json", "lesson.html", "network.svg", "network.png", "network.tex", "network.py"


def download(name: str, net: Network, data: Dataset, loss: str) -> bytes:
    """Return the content of one of `NAMES`."""
    if name == "network.py":
        return python_script(in_file_units(net, data)).encode(errors="backslashreplace")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, NAMES[NAMES.index(name)])
        if name == "model.json":
            save(_with_columns(in_file_units(net, data), data), path)
        elif name == "lesson.html":
            lesson(net, *data.rows_for(net)[0], loss=loss).save(path)
        else:
            draw(net, "both", detail="elements").save(path)
        return path.read_bytes()


def _with_columns(net: Network, data: Dataset) -> Network:
    """Keep the file's units, labels and origins with a network that takes just its inputs."""
    is_alike = [x.name for x in net.inputs] == data.inputs and len(net.outputs) == len(data.targets)
    if is_alike and data.columns and "meanings" in data.columns:
        net = deepcopy(net)
        net.metadata["columns"] = saved = deepcopy(data.columns)
        if data.classes:  # The output may be a logit, and not the number of a class.
            saved["meanings"].pop(data.targets[0], None)
    return net


def in_file_units(net: Network, data: Dataset) -> Network:
    """Return a network that learned standardised columns, between frozen scalings."""
    if data.scaling is None:
        return net
    whole, width, places = Network(), len(data.inputs), data.places(net)
    mean, spread = data.scaling.tolist()
    columns = {at: whole.input(data.inputs[at]) for at in places if at is not None}
    with whole.group("input scaling", GroupKind.SCALING):
        sources = [0.0 if at is None else (columns[at] - mean[at]) / spread[at] for at in places]
    signals = include(whole, net, sources, reserved=data.targets)
    names = [output.name for output in net.outputs]
    if not data.classes and len(signals) == len(data.targets):
        with whole.group("output scaling", GroupKind.SCALING):
            signals = [y * spread[at] + mean[at] for at, y in enumerate(signals, width)]
        names = data.targets
    for name, signal in zip(names, signals, strict=True):
        whole.output(unused(name, whole), signal)
    return whole
