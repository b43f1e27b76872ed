"""Choosing an export format by a file's suffix."""

from __future__ import annotations

import os
from pathlib import Path

from netgraph.atomic import write_atomically
from netgraph.exporters.formats.c99 import c_source
from netgraph.exporters.formats.latex import latex_source
from netgraph.exporters.formats.python import python_source
from netgraph.exporters.formats.text import text_source
from netgraph.exporters.listing import Listing
from netgraph.network import Network

_SOURCES = {".txt": text_source, ".py": python_source, ".c": c_source, ".tex": latex_source}
SUFFIXES = (*_SOURCES, ".onnx", ".xlsx")


def source(net: Network, suffix: str = ".txt") -> str:
    """Return what `export` would write to a file with a text format's suffix.

    Examples
    --------
    >>> import netgraph as ng
    >>> net = ng.from_formula("a*exp(-x**2) - 1", parameters={"a": 2.5})
    >>> print(source(net, ".txt"), end="")
    y = 2.5*exp(-x**2) - 1
    """
    if suffix.lower() not in _SOURCES:
        raise ValueError(f"{suffix!r} is not a text format; choose from {', '.join(_SOURCES)}")
    return _SOURCES[suffix.lower()](Listing(net))


def export(net: Network, path: str | os.PathLike[str]) -> Path:
    """Write a network, with its present weights, as a formula or a program.

    Parameters
    ----------
    net : Network
    path : str or Path
        Its suffix chooses the format: ``.txt``, ``.py`` (``predict(x)`` returns a list), ``.c``
        (``void predict(const double *x, double *y)``), ``.tex``, ``.onnx`` (one float64 input
        of shape (rows, inputs)), or ``.xlsx`` (a workbook with live cells).

    Notes
    -----
    A linear model is one line. An input whose mean is over 10,000 times its spread stays in it as
    ``a*(x - mean)``, since multiplying that out would lose digits. ``max`` and ``min`` give NaN if
    either value is NaN. In a derivative, ``where(u == u, u, 0)`` drops the NaN slope of a branch
    that was not chosen.

    An ONNX model has the names in its metadata, and keeps float64's accuracy under onnxruntime's
    default options.

    A workbook of over 16,384 columns is refused, and Excel may keep only 15 digits of a weight. A
    spreadsheet has no infinity, so it shows ``#NUM!`` at some overflows that ``predict`` survives.

    Examples
    --------
    >>> import runpy, tempfile
    >>> import netgraph as ng
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = ng.export(ng.from_formula("3*x + 1"), f"{folder}/model.py")
    ...     runpy.run_path(str(path))["predict"]([2])
    [7.0]
    """
    suffix = Path(path).suffix.lower()
    if suffix not in SUFFIXES:
        raise ValueError(
            f"cannot export to {os.fspath(path)!r}; end its name with one of {', '.join(SUFFIXES)}"
        )
    if suffix == ".onnx":
        from netgraph.exporters.formats.onnx_model import onnx_bytes

        return write_atomically(path, onnx_bytes(Listing(net)))
    if suffix == ".xlsx":
        from netgraph.exporters.formats.spreadsheet import workbook_bytes

        return write_atomically(path, workbook_bytes(Listing(net)))
    return write_atomically(path, source(net, suffix))
