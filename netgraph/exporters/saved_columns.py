"""What an exported model's inputs and outputs stand for, and the Python that encodes a row."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING

from netgraph.network import Network

if TYPE_CHECKING:
    from netgraph.tables.model_columns import Columns

_ENCODE = '''\
COLUMNS = {names!r}
LABELS = {labels!r}
ORIGINS = {origins!r}


def encode(row):
    """Turn one value for each of COLUMNS into the numbers that `{taker}` takes.

    A label is text. A date is a date, a datetime, or text such as "2024-01-31 12:00".
    """
    from datetime import datetime, timezone

    def seconds(moment):
        moment = datetime.fromisoformat(str(moment))
        return moment.replace(tzinfo=moment.tzinfo or timezone.utc).timestamp()

    row, x = [*row], []
    if len(row) != len(COLUMNS):
        raise ValueError(f"a row has one value for each of {{COLUMNS}}")
    for name, value in zip(COLUMNS, row):
        if name in LABELS:
            if value not in LABELS[name]:
                raise ValueError(f"{{name!r}} is one of {{LABELS[name]}}, not {{value!r}}")
            x += [float(value == label) for label in LABELS[name]]
        elif name in ORIGINS:
            x.append((seconds(value) - seconds(ORIGINS[name])) / 86400)
        else:
            x.append(float(value))
    return x'''


def columns_of(net: Network) -> Columns | None:
    """Return the saved columns, if they hold any meanings and still fit the network."""
    if isinstance(saved := net.metadata.get("columns"), dict) and "meanings" in saved:
        from netgraph.tables.model_columns import Columns

        with suppress(ValueError):
            return Columns.saved_in(net)
    return None


def python_encoding(columns: Columns | None) -> list[str]:
    meanings = {name: columns.meaning(name) for name in columns.inputs} if columns else {}
    if not columns or not any(meaning.is_text for meaning in meanings.values()):
        return []
    return [
        _ENCODE.format(
            names=columns.inputs,
            labels={name: each.labels for name, each in meanings.items() if each.labels},
            origins={name: each.origin for name, each in meanings.items() if each.origin},
            taker="predict_next" if columns.lags else "predict",
        )
    ]
