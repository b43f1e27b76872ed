"""Writing to the terminal: results to standard output, and everything else to standard error."""

from __future__ import annotations

import io
import os
import re
import signal
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress

_CONTROL = re.compile(r"[\0-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """Spell out control characters, so that a user's text cannot command the terminal."""
    return _CONTROL.sub(lambda match: f"\\x{ord(match[0]):02x}", text)


def on_stop_signals(handler: Callable[..., object]) -> None:
    """Handle Ctrl-C, termination and a closed terminal alike, unless told to ignore them."""
    for number in signal.Signals:
        is_stop = number.name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")
        if is_stop and signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, handler)


def prepare_output() -> None:
    """Give files and pipes the same bytes on every system, and a terminal what it can show."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            if not stream.isatty():
                stream.reconfigure(encoding="utf-8", newline="\n")
            stream.reconfigure(errors="backslashreplace")


def discard_output() -> None:
    """Let go of what standard output has not taken, which Python would flush again as it exits."""
    with suppress(OSError), open(os.devnull, "wb") as nowhere:  # noqa: PTH123
        os.dup2(nowhere.fileno(), sys.stdout.fileno())


def show(text: str = "") -> None:
    print(printable(text))


def tell(*lines: str) -> None:
    for line in lines:
        print(printable(line), file=sys.stderr)


def show_table(rows: Iterable[Sequence[str]], labels: int = 1) -> None:
    """Show aligned columns: the first `labels` to the left, and the numbers to the right."""
    rows = list(rows)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    show()
    for row in rows:
        cells = (f"{cell:{'<' if k < labels else '>'}{widths[k]}}" for k, cell in enumerate(row))
        show("  ".join(cells).rstrip())


def spreadsheet_text(text: str) -> str:
    """Keep a spreadsheet from running a cell of text as a formula."""
    return printable("'" + text if text.lstrip().startswith(("=", "+", "-", "@")) else text)


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[..., None]]:
    """Yield ``update(fraction, remark="")``. There is a bar only on a terminal."""
    if not sys.stderr.isatty():
        yield lambda *_: None
        return
    from rich import progress
    from rich.console import Console

    remark = progress.TextColumn("{task.fields[remark]}", markup=False)
    columns = title, progress.BarColumn(), progress.TimeElapsedColumn(), remark
    with progress.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(title, total=1, remark="")
        yield lambda fraction, remark="": bar.update(task, completed=fraction, remark=remark)
