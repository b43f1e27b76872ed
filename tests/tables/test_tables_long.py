"""Long files, which pandas reads in one pass, and generated files of any content."""

import contextlib

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st

from netgraph.tables import parsing, reader
from netgraph.tables.columns import choose_columns
from netgraph.tables.reader import TableError, read_table
from netgraph.tables.row_reader import RowReader

SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=400)
VALUES = np.random.default_rng(0).normal(size=(400, 2)) * [1e-4, 1e3]


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("tables") / "table.csv"


def outcome(path, is_long):
    """Read a file as a long one or line by line. Say too if pandas converted the numbers."""
    in_bulk = []

    def parse(text, delimiter, layout, plain, *rest, parse=parsing._parse):
        frame = parse(text, delimiter, layout, plain, *rest)
        in_bulk.append(bool(plain) and frame is not None)
        return frame

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(parsing, "SHORT_CHARACTERS", 0 if is_long else 2**20)
        patch.setattr("netgraph.tables.rows.FOOTER_CHARACTERS", 200 if is_long else 2**20)
        patch.setattr(reader, "CHUNK_BYTES", 1500 if is_long else 2**20)
        patch.setattr(parsing, "_parse", parse)
        try:
            return read_table(path, line_numbers=True), any(in_bulk)
        except TableError as error:
            return str(error), False


def assert_both_ways_agree(path):
    by_cell, _ = outcome(path, False)
    result, in_bulk = outcome(path, True)
    assert type(result) is type(by_cell)
    if isinstance(result, str):
        assert result == by_cell
    else:
        pd.testing.assert_frame_equal(result, by_cell, check_exact=True)
        assert result.attrs == by_cell.attrs
    return result, in_bulk


@pytest.mark.parametrize(
    ("top", "row"),
    [
        ("x,y\n", "{},{}\n"),
        ("", "{}\t{}\r\n"),
        ("\ufeffTitle\n\nx,y,\ns,V,\n", "{},{},\n"),
        ("# 50 Hz\n# x y\n", "  {}   {}\n"),
        ('"site","x","y"\n', '"a, b",{},{}\n'),
        ("x, y, site\n", "{}, {}, a\n"),
        ("x;y\r", "{};{}\r"),
    ],
)
def test_regular_files_are_read_in_bulk_to_the_last_digit(path, top, row):
    rows = "".join(row.format(*pair) for pair in VALUES.tolist())
    path.write_bytes((top + (rows.replace(".", ",") if ";" in row else rows)).encode())
    table, in_bulk = assert_both_ways_agree(path)
    assert in_bulk
    np.testing.assert_array_equal(table.select_dtypes(float), VALUES)


@pytest.mark.parametrize("position", [300, 399])
@pytest.mark.parametrize("label", ["", "a,"])
@pytest.mark.parametrize(
    "late",
    [
        *("{}1", "{}1,", "{}1,2,3", "{}1,2,", "{}1,oops", "{}1,NA", "{}NA,NA", "{}1.5D-03,2"),
        *("{}1,True", "{}1,inf", "{}1,1e999", "{}1,1_000", "{}1,0x10", '{}1,"2,5"', '{}1,"2'),
        *(
            "{}1,2\x005",
            "{}1, 2 ",
            "{}1, NA",
            "#{}1,2",
            " {}1,2",
            ",",
            ",,",
            "  ",
            "---",
            "Total,1,2",
            "END",
            "a,b,c",
            "Mean,2",
        ),
    ],
)
def test_an_odd_line_far_down_is_treated_as_in_a_short_file(path, late, label, position):
    rows = [f"{label}{x},{y}" for x, y in VALUES.tolist()]
    rows[position] = late.format(label)
    path.write_text((label and "site,") + "x,y\n" + "\n".join(rows))
    assert_both_ways_agree(path)


def test_whole_numbers_settle_no_decimal_mark(path):
    path.write_text("n;y\n" + "7;1,234\n" * 400)
    assert set(assert_both_ways_agree(path)[0]["y"]) == {1.234}
    path.write_text("n\ty\n" + "7\t1,234\n" * 400)
    assert "--decimal" in assert_both_ways_agree(path)[0]


def test_a_header_far_down(path):
    path.write_text("1.234567,2.345678\n" * 200_000 + "x§y\n" + "1§2\n" * 5000)
    table = read_table(path, header=200_001, delimiter="§", line_numbers=True)
    assert (list(table), table.index[0], len(table)) == (["x", "y"], 200_002, 5000)


PIECES = st.sampled_from(
    [*'0123,,;\t  \n\n\n\r"#%.-eD?x=:|(\0é²٣', "1.5", "1,234", "NA", "inf", "1,2\n", "x y\n", "s"]
)
TEXTS = st.lists(PIECES, max_size=40).map("".join)
OPTIONS = st.fixed_dictionaries(
    {},
    optional={
        "delimiter": st.sampled_from([",", " ", ";"]),
        "decimal": st.sampled_from(".,"),
        "header": st.integers(0, 3),
    },
)


@SEEDED
@given(TEXTS.map(str.encode) | st.binary(max_size=40), OPTIONS)
def test_any_file_is_read_or_refused(path, content, options):
    path.write_bytes(content)
    with contextlib.suppress(TableError):
        table = read_table(path, **options)
        assert len(table) > 0
        assert table.columns.is_unique
        inputs, targets, _ = choose_columns(table)
        assert (table[inputs + targets].dtypes == np.float64).all()


@SEEDED
@given(TEXTS, OPTIONS)
def test_any_stream_gives_rows_or_problems(text, options):
    reader = RowReader(text.split("\n"), **options)
    for row in reader:
        assert row.problem or len(row.values) == reader.table.shape[1]


@SEEDED
@given(
    st.integers(2, 4).flatmap(
        lambda width: st.lists(
            st.lists(st.floats(allow_nan=False), min_size=width, max_size=width),
            min_size=1,
            max_size=6,
        )
    ),
    st.sampled_from([",", ";", "\t", "   "]),
    st.sampled_from(["", "A long title of six words\n\n", "# 12 34\n"]),
    st.booleans(),
)
def test_written_numbers_come_back_exactly(path, rows, delimiter, title, named):
    header = [list("abcd"[: len(rows[0])])] * named
    path.write_text(title + "\n".join(delimiter.join(map(str, row)) for row in header + rows))
    table = read_table(path)
    assert table.attrs["named"] == named
    np.testing.assert_array_equal(table, rows)
