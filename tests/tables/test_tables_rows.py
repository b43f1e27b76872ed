"""Reading a table row by row."""

import itertools
import tracemalloc
from math import nan

import numpy as np
import pytest

from netgraph.tables.columns import choose_columns
from netgraph.tables.row_reader import RowReader


@pytest.mark.parametrize(
    ("text", "names", "lines"),
    [
        ("1.5,2\n3,4", ["x1", "x2"], [1, 2]),
        ("\ufefft,U\r\n1.5,2\r\n\r\n3,4\r\n", ["t", "U"], [2, 4]),
        ("# 50 Hz\n# t U\n 15D-1  2\n# pause\n3 4", ["t", "U"], [3, 5]),
        ("Run 7 of 9\nt;U;\ns;V;\n1,5;2;\n3;4;", ["t", "U"], [4, 5]),
        ("Rate,50,Hz\nt,U\n1.5,2\n3,4", ["t", "U"], [3, 4]),
    ],
)
def test_headers_and_comments(text, names, lines):
    reader = RowReader(text.split("\n"))
    assert [row[:3] for row in reader] == [(lines[0], [1.5, 2], None), (lines[1], [3, 4], None)]
    assert list(reader.table.columns) == names


def test_each_row_is_given_before_the_next_is_asked_for():
    lines = iter(["1,2", "3,4", "5,6"])
    assert next(iter(RowReader(lines))).values == [1, 2]
    assert next(lines) == "3,4"


@pytest.mark.parametrize("position", [1, 2])
@pytest.mark.parametrize("bad", ["1", "1,2,3", "oops", pytest.param("1," * 600_000, id="long")])
def test_a_bad_line_is_reported_and_reading_goes_on(bad, position):
    lines = ["x,y", "1,2", "3,4"]
    lines.insert(position, bad)
    reader = RowReader(lines)
    rows = list(reader)
    assert [row.line for row in rows if row.problem] == [position + 1]
    assert [row.values for row in rows if not row.problem] == [[1, 2], [3, 4]]
    assert list(reader.table.columns) == ["x", "y"]


def test_text_and_missing_cells_are_nan():
    reader = RowReader([",day,x,y", "0,2024-01-15,NA,2", "1,2024-01-16,3,oops"])
    values = [row.values for row in reader]
    np.testing.assert_array_equal(values, [[0, nan, nan, 2], [1, nan, 3, nan]])
    assert choose_columns(reader.table)[:2] == (["x"], ["y"])


def test_a_stray_separator_makes_no_input():
    reader = RowReader([",x,y,", ",1,2,"])
    assert len(list(reader)) == 1
    assert choose_columns(reader.table)[:2] == (["x"], ["y"])


def test_a_doubtful_comma_is_never_guessed():
    lines = ["x\ty", "1,234\t1", "1,5\t2", "1,234\t3"]
    first, *rest = RowReader(lines)
    assert "--decimal" in first.problem
    assert [row.values for row in rest] == [[1.5, 2], [1.234, 3]]


def test_a_given_header_line():
    reader = RowReader(["7,8", "nm,400", "1,2"], header=2)
    assert list(reader) == [(3, [1, 2], None, ["1", "2"])]
    assert list(reader.table.columns) == ["nm", "400"]


def test_memory_does_not_grow():
    lines = itertools.chain(
        (f"# comment {n}" for n in range(5000)), (f"{n},{n}.5" for n in range(10_000))
    )
    list(RowReader(["1,2"]))  # pandas allocates some things once
    tracemalloc.start()
    count = sum(1 for _ in RowReader(lines))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert count == 10_000
    assert peak < 200_000


@pytest.mark.parametrize(
    "text",
    [
        "a,b,c\n1,2,3\nc,a,b\n3,1,2\nb,a,c\n2,1,3\na,b,c\n1,2,3",
        'a,b,c\n1,2,3\n\ufeff"C", "A", "B"\r\n3,1,2',
        "a,b,c\n1,2,3c,a,b\n3,1,2",  # The first log had no line end.
        "a;b;c;\n1;2;3;\nRun 2\nc;a;b;\ns;V;A;\n3;1;2;",
        "# a b c\n1 2 3\n# c a b\n3 1 2",
        "# Columns: a b c\n1 2 3\n# Columns: c, a, b\n3 1 2",
        "t (s) U (V) I (A)\n1 2 3\nI (A) t (s) U (V)\n3 1 2",
        "t,T,x\n1,2,3\nT,x,t\n2,3,1",
        "T,T,x\n1,2,3\nx,T,T\n3,1,2",
        ",b,c\n1,2,3\n,c,b\n1,3,2",
        '"b","c"\n"1",2,3\n"c","b"\n"1",3,2',
        "x,x1,x10\n1,2,3\n# x10,x,x1\n3,1,2",
        "a,b,c,comment\n1,2,3\nc,a,b,comment\n3,1,2",
        "a,b,c\n1,2,3\nERR,ERR,ERR\n# c against a and b\nb,is,off\n1,2,3",
    ],
)
def test_columns_follow_a_later_header(text):
    rows = list(RowReader(text.split("\n")))
    assert not rows[-1].problem
    assert {tuple(row.values) for row in rows if not row.problem} == {(1, 2, 3)}


def test_a_column_that_a_later_header_lacks_is_missing():
    rows = RowReader(["a,b,c", "1,2,3", "b,z,a", "2,9,1", "a,b,c", "1,2,3"])
    values = [row.values for row in rows if not row.problem]
    np.testing.assert_array_equal(values, [[1, 2, 3], [1, 2, nan], [1, 2, 3]])


def test_a_later_header_may_have_numbers_for_names():
    rows = list(RowReader(["nm,400,500", "1,2,3", "nm,500,400", "1,3,2"], header=1))
    assert [row.values for row in rows] == [[1, 2, 3], [], [1, 2, 3]]
