"""The one way from bytes to text, for files and streams alike."""

import codecs
import io
from typing import Any, BinaryIO

from netgraph.tables.cells import TableError, quoted

# The mark of UTF-32-LE starts with that of UTF-16-LE, so it comes first.
_MARKS = {
    "\ufeff".encode(name): name
    for name in ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be", "utf-8")
}
# Python's stream decoders for these two refuse text that has no mark.
_UNMARKED = {"utf-16": "utf-16-le", "utf-32": "utf-32-le"}


def open_text(binary: BinaryIO, encoding: str | None) -> io.TextIOWrapper:
    r"""Read bytes as their byte-order mark says, or else as `encoding` or UTF-8.

    Faulty bytes become U+FFFD, and every kind of line end becomes "\n". Closing the text leaves
    `binary` open.

    Examples
    --------
    >>> open_text(io.BytesIO("t,µ\r\n".encode("utf-16")), "cp1252").read()
    't,µ\n'
    """
    codec = _codec(encoding or "utf-8")
    head = b""
    # Byte by byte, since a live pipe's first line may be shorter than a mark.
    while any(mark.startswith(head) and mark != head for mark in _MARKS):
        if not (byte := binary.read(1)):
            break
        head += byte
    mark = next(filter(head.startswith, _MARKS), b"")
    rest = io.BufferedReader(_Rejoined(head.removeprefix(mark), binary))
    return io.TextIOWrapper(rest, _MARKS.get(mark, codec), errors="replace")


def _codec(label: str) -> str:
    try:
        b"0".decode(label, "replace")  # refuses codecs that are not for text, such as "zlib"
    except (LookupError, ValueError):
        raise TableError(
            f"--encoding {quoted(label)} is unknown: try utf-8, cp1252, cp1251 or utf-16-le."
        ) from None
    name = codecs.lookup(label).name
    return _UNMARKED.get(name, name)


class _Rejoined(io.RawIOBase):
    """A stream with its first bytes put back, since a pipe cannot seek."""

    def __init__(self, head: bytes, rest: BinaryIO) -> None:
        self._head = io.BytesIO(head)
        self._read = getattr(rest, "read1", rest.read)  # gives what has come, with no wait for more

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._head.read(len(buffer)) or self._read(len(buffer))
        buffer[: len(data)] = data
        return len(data)
