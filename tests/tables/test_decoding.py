"""Bytes become text in one way, from files and from pipes."""

import io

import pytest

from netgraph import TableError, read_table
from netgraph.tables.cells import arriving_lines, decoded

MARKED = ["utf-8", "utf-16-le", "utf-16-be"]


class Trickle(io.RawIOBase):
    """A live pipe that gives a byte at a time, and would then keep its reader waiting."""

    def __init__(self, content):
        self.content = io.BytesIO(content)

    def readable(self):
        return True

    def readinto(self, buffer):
        assert self.content.readinto(memoryview(buffer)[:1]), "waited for more than has come"
        return 1


@pytest.mark.parametrize("given", [None, "cp1251", "utf-16"])
@pytest.mark.parametrize("codec", MARKED)
def test_a_mark_decides_and_line_ends_are_alike(codec, given):
    content = "\ufeffµ\r\n1\r2\n".encode(codec)
    assert "".join(decoded([content], given)) == "µ\n1\n2\n"


@pytest.mark.parametrize(
    ("content", "given", "text"),
    [
        (b"", None, ""),
        (b"\xef\xbb", None, "\ufffd"),
        (b"\xb5m", None, "\ufffdm"),
        (b"\xffx", "cp1251", "яx"),
        ("µ".encode("utf-16-le"), "UTF16", "µ"),
        ("µ".encode("utf-32-be"), "utf-32-be", "µ"),
    ],
)
def test_text_with_no_mark(content, given, text):
    assert "".join(decoded([content], given)) == text


@pytest.mark.parametrize("line", ["1,2\n", "t,U\r\n"])
@pytest.mark.parametrize("codec", [None, *MARKED])
def test_a_pipe_is_not_read_past_its_first_line(codec, line):
    content = f"\ufeff{line}".encode(codec) if codec else line.encode()
    pipe = io.BufferedReader(Trickle(content))
    assert next(arriving_lines(pipe, None)) == line.strip()
    assert not pipe.closed


@pytest.mark.parametrize("name", ["klingon", "zlib"])
def test_an_unknown_encoding_is_refused(name):
    with pytest.raises(TableError, match="is unknown"):
        next(decoded([b"1"], name))


@pytest.mark.parametrize("rows", [3, 20_000])
@pytest.mark.parametrize(
    ("codec", "given"),
    [*((c, None) for c in MARKED), ("utf-32-le", "utf-32"), ("utf-32-be", "U32")],
)
def test_tables_are_read_in_every_marked_encoding(tmp_path, codec, given, rows):
    path = tmp_path / "run.csv"
    text = "\ufefft,µ\n" + "".join(f"{i},{i}.5\n" for i in range(rows))
    path.write_bytes(text.encode(codec))
    table = read_table(path, encoding=given)
    assert table["µ"].tolist() == [i + 0.5 for i in range(rows)]
