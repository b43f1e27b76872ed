"""No header and no row of numbers is dropped in silence."""

import pytest

from netgraph import TableError, read_table
from netgraph.tables.row_reader import RowReader

NAMES = ["time", "load", "strain"]
MARKERS = ["ERR ERR ERR", "ERR1 ERR2 ERR3", "sensor was reset", "ERR", "V V V"]


@pytest.fixture
def read(tmp_path):
    def read(lines, **options):
        (tmp_path / "table.csv").write_text("\n".join(lines) + "\n")
        return read_table(tmp_path / "table.csv", **options)

    return read


def rows(count, delimiter=","):
    return [delimiter.join([str(i), f"{i}.25", f"{i % 7}.5"]) for i in range(count)]


def interrupted(above, marker, below, delimiter=","):
    header, marker = delimiter.join(NAMES), marker.replace(" ", delimiter)
    return [header, *rows(above, delimiter), "", marker, *rows(below, delimiter)]


def row_by_row(lines, **options):
    reader = RowReader(lines, **options)
    return list(reader), reader.table


@pytest.mark.parametrize("delimiter", ",;\t ")
@pytest.mark.parametrize("marker", MARKERS)
@pytest.mark.parametrize(("above", "below"), [(2, 5), (45, 50), (3, 300), (120, 200)])
def test_words_between_rows_are_refused_by_their_line(read, above, below, marker, delimiter):
    lines = interrupted(above, marker, below, delimiter)
    with pytest.raises(TableError, match=f"Line {above + 3} "):
        read(lines)
    found, table = row_by_row(lines)
    assert [row.line for row in found if row.problem] == [above + 3]
    assert (len(found), list(table)) == (above + 1 + below, NAMES)


@pytest.mark.parametrize(("above", "below"), [(1, 5), (45, 50), (30, 6000), (6000, 30)])
def test_both_remedies_work(read, above, below):
    lines = interrupted(above, "ERR ERR ERR", below)
    with pytest.raises(TableError, match=f"Line {above + 3} "):
        read(lines)
    assert read(lines, missing=["ERR"])["load"].count() == above + below
    assert len(read(lines, header=above + 3)) == below


@pytest.mark.parametrize(
    ("top", "names"),
    [
        (
            ['"#","heat, C (probe by the door)","damp"'],
            ["#", "heat, C (probe by the door)", "damp"],
        ),
        (['t,"load, in kN at the top",s'], ["t", "load, in kN at the top", "s"]),
        (["time,load,strain", "", "ERR,ERR,ERR"], NAMES),
        (["time,load,strain", *[""] * 60], NAMES),
        (["time,load,strain", *["# waiting"] * 60], NAMES),
    ],
)
def test_the_header_is_kept(read, top, names):
    lines = [*top, *rows(4)]
    assert list(read(lines)) == list(row_by_row(lines)[1]) == names


@pytest.mark.parametrize("padding", [0, 70])
@pytest.mark.parametrize(
    "top",
    [
        ["time:,load:,strain:"],
        ["time, load at the top of the beam, strain"],
        ["time,,"],
        ["time,load,strain,heat", ""],
        ["# time load"],
        ["time,load,strain", "", "sensor,was,reset"],
    ],
)
def test_a_line_that_could_be_the_header_is_named(read, top, padding):
    lines = [*["# remark"] * padding, *top, *rows(4)]
    for table in read(lines), row_by_row(lines)[1]:
        assert f"give --header {padding + 1}." in " ".join(table.attrs["notes"])


def test_skipped_rows_are_counted(read):
    earlier = [f"2024-01-0{day},{day}.5" for day in range(1, 6)]
    table = read(["day,level", *earlier, "", "time,load,strain", *rows(20)])
    assert "Lines 2 to 6 have 5 rows of numbers" in table.attrs["notes"][0]


@pytest.mark.parametrize("rows", [5, 20_000])
@pytest.mark.parametrize("gap", [" ", ","])
def test_a_later_header_in_a_comment_swaps_no_columns(rows, gap, tmp_path):
    path, block = tmp_path / "joined.txt", f"1.5{gap}20\n" * rows
    path.write_text(f"# a{gap}b\n{block}# a{gap}b\n{block}")
    assert read_table(path).shape == (2 * rows, 2)
    path.write_text(f"# a{gap}b\n{block}# b{gap}a\n{block}")
    with pytest.raises(TableError, match=f"Line {rows + 2}, .* another order"):
        read_table(path)
