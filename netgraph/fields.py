"""Reading a saved dictionary, which may have been damaged or edited."""

from types import UnionType
from typing import Any


def field(entry: Any, key: str, kind: type | UnionType, default: Any = ...) -> Any:
    """Return ``entry[key]``, if it is of the right kind."""
    if not isinstance(entry, dict) or (default is ... and key not in entry):
        raise ValueError(f"{key!r} is missing from {str(entry)[:60]}")
    if key in entry and not isinstance(entry[key], kind):
        raise ValueError(f"{key!r} has the wrong kind of value: {str(entry[key])[:60]!r}")
    return entry.get(key, default)
