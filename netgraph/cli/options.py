"""The options that several commands take, and what is done with them."""

from __future__ import annotations

import importlib
import os
import re
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import netgraph as ng
from netgraph.cli.terminal import tell

if TYPE_CHECKING:
    import pandas as pd


def option(*names: str, help: str, metavar: str | None = None, **settings: Any) -> Any:
    return Option(*names, help=help, metavar=metavar, show_default=False, **settings)


_IMPORTED_FILES: list[str | None] = []


def import_modules(modules: list[str] | None) -> list[str]:
    """Import the modules that define a user's own elements, by name or as a ``.py`` file."""
    for module in modules or ():
        path = Path(module)
        folder, name = (path.parent, path.stem) if path.suffix == ".py" else (Path(), module)
        sys.path.append(str(folder.resolve()))
        try:
            _IMPORTED_FILES.append(importlib.import_module(name).__file__)
        except Exception as error:
            raise ImportError(f"--import {module} failed: {error}") from error
    return modules or []


TableFile = Annotated[str, Argument(metavar="FILE", help="A table, or - for standard input.")]
ModelFile = Annotated[
    Path, Argument(metavar="MODEL", help="Such as out/model.json.", dir_okay=False)
]
OptionalModelFile = Annotated[Path | None, Argument(metavar="[MODEL]", help="A saved model.")]
Imports = Annotated[
    list[str] | None,
    option(
        "--import",
        metavar="MODULE",
        help="Where your own elements are defined.",
        callback=import_modules,
    ),
]
Force = Annotated[bool, option("--force", help="Replace earlier results.")]
Targets = Annotated[
    list[str] | None,
    option(
        "--target",
        metavar="COLUMNS",
        help="Names or numbers from 1. Default: y, target or the last.",
    ),
]
Inputs = Annotated[
    list[str] | None,
    option(
        "--inputs",
        metavar="COLUMNS",
        help="Such as a,b or 1-5; with --lags, also none. Default: numbers and labels.",
    ),
]
Lags = Annotated[
    int,
    option(metavar="K", min=0, max=1000, help="Predict from the K rows before, as in a series."),
]
Present = Annotated[bool, option("--present", help="With --lags, use the row's own inputs too.")]
Seed = Annotated[
    int, option(metavar="N", min=0, max=2**32 - 1, help="For random choices. Default: 0.")
]
Sheet = Annotated[str | None, option(metavar="NAME", help="The sheet, if the table is a workbook.")]
Encoding = Annotated[str | None, option(metavar="NAME", help="Such as cp1252. Default: UTF-8.")]
Delimiter = Annotated[str | None, option(metavar="CHAR", help="One character, tab or space.")]
Decimal = Annotated[str | None, option(metavar="MARK", help="The decimal mark: . or ,")]
Header = Annotated[int | None, option(metavar="LINE", help="The line of the names; 0 for none.")]
Missing = Annotated[
    list[str] | None, option(metavar="CELL", help="A further mark of a missing number.")
]


def read(path: str, chooses: bool = False, **settings: Any) -> pd.DataFrame:
    """Read a table, and pass on the reader's notes: those on defaults only if it `chooses` any."""
    from netgraph.tables.columns import DefaultsNote

    table = ng.read_table(
        path, **{key: value for key, value in settings.items() if value is not None}
    )
    tell(*(note for note in table.attrs["notes"] if chooses or not isinstance(note, DefaultsNote)))
    return table


def load_network(path: Path) -> ng.Network:
    model = ng.load(path)
    network: ng.Network = getattr(model, "network", model)
    return network


def assignments(texts: Iterable[str] | None, option_name: str) -> dict[str, str]:
    """Turn ``["a=1", "b=2"]`` into a dictionary."""
    pairs: dict[str, str] = {}
    for text in texts or ():
        name, _, value = (part.strip() for part in text.rpartition("="))
        if not name or name in pairs:
            raise ValueError(f"{option_name} takes NAME=VALUE, once for each name, not {text!r}")
        pairs[name] = value
    return pairs


def numbers(texts: Iterable[str] | None, option_name: str) -> dict[str, float]:
    """Read ``NAME=NUMBER`` pairs, which may also be joined by commas."""
    pairs = [pair for text in texts or () for pair in re.split(",(?=[^,]*=)", text)]
    return {k: number(v, option_name) for k, v in assignments(pairs, option_name).items()}


def number(text: str, option_name: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise ValueError(f"{option_name} needs a number, not {text!r}") from None


def protect_inputs(outputs: Iterable[Path], *inputs: str | Path | None) -> None:
    """Refuse to write over a file that the command reads, under whatever name."""
    sources = []
    for source in filter(None, (*inputs, *_IMPORTED_FILES)):
        with suppress(OSError):
            sources.append(os.fstat(sys.stdin.fileno()) if source == "-" else Path(source).stat())
    for output in outputs:
        if output.is_file() and any(os.path.samestat(output.stat(), s) for s in sources):
            raise ValueError(f"{output} is an input of this command; write somewhere else")
