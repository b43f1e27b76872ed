"""Saving and loading networks and learners as versioned JSON."""

from __future__ import annotations

import json
import os
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from netgraph.atomic import write_atomically
from netgraph.fields import field
from netgraph.graph.wiring import collector_paused
from netgraph.network import Network
from netgraph.storage.document import describe, rebuild, version_needed

if TYPE_CHECKING:
    from netgraph.learning.online.learner import OnlineLearner

VERSION = 2
MAX_BYTES = 256 * 2**20
MAX_NESTING = 50


class ModelFileError(ValueError):
    """A model file that cannot be loaded."""


def save(model: Network | OnlineLearner, path: str | os.PathLike[str]) -> None:
    """Write a network or a learner to a file, atomically. The same model gives the same bytes.

    A write that is killed leaves hidden ``.netgraph-*`` files, which the next write in that folder
    clears. On Windows, a file that stays open elsewhere for a second raises `PermissionError`.

    Examples
    --------
    >>> import tempfile, netgraph as ng
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save(ng.from_formula("w*x", parameters={"w": 0.1}), f"{folder}/model.json")
    ...     load(f"{folder}/model.json").weights
    array([0.1])
    """
    document: dict[str, Any] = {"format": "netgraph", "version": VERSION}
    if isinstance(model, Network):
        document |= describe(model)
    elif isinstance(getattr(model, "network", None), Network):
        document |= describe(model.network) | {"learner": model.snapshot()}
        if callable(document["learner"].get("loss")):
            raise ValueError(
                "cannot save a learner whose loss is a function, since a file holds no code. Save "
                "learner.network, which has all that sgd has learned, and go on with "
                f"OnlineLearner(load(path), 'sgd', {model.rate!r}, loss=…)"
            )
    else:
        kind = type(model).__name__
        raise TypeError(
            f"save takes a network or a learner, not {kind}; an estimator has .network_"
        )
    document["version"] = version_needed(document)
    try:
        text = ",\n".join(f" {_json(key)}: {_section(value)}" for key, value in document.items())
        data = f"{{\n{text}\n}}\n".encode(errors="backslashreplace")
        _require_within_limits(data)
    except (TypeError, ValueError, RecursionError) as error:
        raise ValueError(f"cannot save {os.fspath(path)}: {error}") from None
    write_atomically(path, data)


def load(path: str | os.PathLike[str]) -> Any:
    """Return the network or the learner in a file. Nothing that the file names is imported or run.

    A user's own element class must be defined before a file that uses it is loaded. It never stands
    in for a built-in class of the same name.
    """
    with Path(path).open("rb") as file:
        size = os.fstat(file.fileno()).st_size or MAX_BYTES  # A pipe does not tell its size.
        data = file.read(size + 1) if size <= MAX_BYTES else None
    try:
        _require_within_limits(data)
        with collector_paused():
            return _restore(json.loads(data or b"", parse_constant=_refuse_constant))
    except (json.JSONDecodeError, UnicodeDecodeError) as error:
        problem = f"it is cut off, or is not a model file ({error})"
    except ValueError as error:
        problem = str(error)
    raise ModelFileError(f"cannot load {os.fspath(path)}: {problem}")


def _restore(document: Any) -> Network | OnlineLearner:
    if not isinstance(document, dict) or document.get("format") != "netgraph":
        raise ValueError("it is not a netgraph model file")
    version = field(document, "version", int)
    if not 1 <= version <= VERSION:
        advice = "; upgrade netgraph to read this newer file" if version > VERSION else ""
        raise ValueError(f"its format version is {version}, not 1 to {VERSION}{advice}")
    net = rebuild(document)
    if "learner" not in document:
        return net
    from netgraph.learning.online.learner import OnlineLearner

    return OnlineLearner.restore(net, field(document, "learner", dict))


def _section(value: Any) -> str:
    """Put each entry of a section on a line of its own."""
    if value and isinstance(value, list):
        return "[\n" + ",\n".join(f"  {_json(entry)}" for entry in value) + "\n ]"
    if value and isinstance(value, dict):
        return "{\n" + ",\n".join(f"  {_json({k: v})[1:-1]}" for k, v in value.items()) + "\n }"
    return _json(value)


def _plain(value: Any) -> Any:
    if isinstance(value, (np.ndarray, np.generic)):
        return value.tolist()
    raise TypeError(f"JSON cannot hold {value!r}")


_json = json.JSONEncoder(ensure_ascii=False, allow_nan=False, default=_plain).encode


def _require_within_limits(data: bytes | None) -> None:
    if data is None or len(data) > MAX_BYTES:
        raise ValueError(f"it is larger than the limit of {MAX_BYTES // 2**20} MiB")
    unescaped = data.replace(b"\\\\", b"").replace(b'\\"', b"")
    brackets = re.sub(rb'"[^"]*"', b"", unescaped).translate(_DEPTH_STEPS, _NOT_BRACKETS)
    if np.frombuffer(brackets, np.int8).cumsum(dtype=np.int32).max(initial=0) > MAX_NESTING:
        raise ValueError(f"it nests deeper than the limit of {MAX_NESTING} levels")


_DEPTH_STEPS = bytes.maketrans(b"[{]}", b"\x01\x01\xff\xff")
_NOT_BRACKETS = bytes(set(range(256)) - set(b"[{]}"))


def _refuse_constant(name: str) -> None:
    raise ValueError(f"it holds {name} where a number should be")
