"""Columns of units, durations, dates and labels; joined tables; and advice that works."""

import pandas as pd
import pytest

from netgraph import TableError, read_table
from netgraph.tables.columns import DefaultsNote, complete_rows
from netgraph.tables.dates import timestamps
from netgraph.tables.meanings import Meaning
from netgraph.tables.row_reader import RowReader


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "t.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_table(tmp_path / "t.csv", **options)

    return read


def beside_numbers(cells):
    return "n;v\n" + "".join(f"{n};{cell}\n" for n, cell in enumerate(cells))


@pytest.mark.parametrize("repeats", [1, 5000])
@pytest.mark.parametrize(
    ("cells", "values", "kind", "unit"),
    [
        (["52.6 mm", "-3mm"], [52.6, -3], "number", "mm"),
        (["57%", "1,5 %"], [57, 1.5], "number", "%"),
        (["$1,234.50", "-$5", "$-6"], [1234.5, -5, -6], "number", "$"),
        (["5 €", "6,5 €"], [5, 6.5], "number", "€"),
        (["2 m2", "1e3 m2"], [2, 1000], "number", "m2"),
        (["5 eV", "2 eV"], [5, 2], "number", "eV"),
        (["5 furlongs", "2 furlongs"], [5, 2], "number", "furlongs"),
        (["0:00:00", "25:00:00", "-0:30:01.5"], [0, 90000, -1801.5], "duration", "s"),
        (["12:00:01 AM", "1:30:00 PM"], [1, 48600], "duration", "s"),
        (["1 days 02:00:00", "02:03.5"], [93600, 123.5], "duration", "s"),
    ],
)
def test_numbers_with_a_unit(read, cells, values, kind, unit, repeats):
    table = read(beside_numbers(cells * repeats))
    assert table["v"].tolist() == values * repeats
    assert (table.attrs["kinds"]["v"], table.attrs["units"]) == (kind, {"v": unit})


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        (["steel", "brass"] * 2, "label"),
        (["1A", "2B", "1C", "2A"], "text"),
        (["1st", "2nd"] * 2, "label"),
        (["control", "10 mg", "20 mg"] * 2, "label"),
        (["12 Main", "14 High", "3 Elm"], "text"),
        (["12:30", "12:45"], "text"),
        (["2024-01-15 10:00:00", "2024-01-16"], "date"),
        (["01/02/2024", "15 Jan 2024"], "date"),
    ],
)
def test_text_stays_text(read, cells, kind):
    table = read(beside_numbers(cells))
    assert (table["v"].tolist(), table.attrs["kinds"]["v"]) == (cells, kind)


@pytest.mark.parametrize("cells", [["5 mm", "6 cm"], ["5", "6%"], ["1 m2", "1 m3"], ["$5", "€5"]])
def test_mixed_units_are_refused(read, cells):
    with pytest.raises(TableError, match=r"Line 3 .* one unit"):
        read(beside_numbers(cells))
    first, second = RowReader(beside_numbers(cells).split("\n"))
    assert first.cells == ["0", cells[0]] and cells[1] in second.problem


def test_a_stream_has_the_attrs_of_a_file(read):
    text = "t,len,load,day\n-,-,[kN],-\n0:00:10,5 mm,3,2024-01-15\n"
    reader = RowReader(text.split("\n"))
    assert next(iter(reader)).values[:3] == [10, 5, 3]
    assert reader.table.attrs["units"] == {"t": "s", "len": "mm", "load": "kN"}
    for key in "units", "kinds":
        assert reader.table.attrs[key] == read(text).attrs[key]


@pytest.mark.parametrize("rows", [3, 9000])
def test_tables_with_one_header_join_up(read, rows):
    sweep = "volts\tamps\nV\tA\n" + "0.1\t1.5\n" * rows
    table = read(f"SWEEP1\n{sweep}SWEEP2\n{sweep}")
    assert (table.shape, table.attrs["gaps"]) == ((2 * rows, 2), [rows])
    assert f"skipped: {rows + 4}." in " ".join(table.attrs["notes"])
    other = sweep + sweep.replace("V", "mV")
    with pytest.raises(TableError, match="other units"):
        read(other)
    assert sum(not row.problem for row in RowReader(other.split("\n"))) == rows


@pytest.mark.parametrize("names", [["size", "10 mm", "20 mm"], ["10%", "20%", "30%"]])
def test_numbers_with_units_above_bare_ones_are_names(read, names):
    assert list(read(",".join(names) + "\n1,2,3\n4,5,7\n")) == names


def test_a_unit_after_a_space_stays_with_its_number_if_the_header_says_so(read):
    rows = "52.6 mm 3 kN\n40.1 mm 1 kN\n"
    table = read("len load\n" + rows)
    assert table.to_dict("list") == {"len": [52.6, 40.1], "load": [3, 1]}
    assert table.attrs["units"] == {"len": "mm", "load": "kN"}
    assert read("len unit load unit\n" + rows).shape == (2, 4)


def test_settings_below_are_a_footer(read):
    table = read("secs\tvolts\tamps\n0\t0.1\t1.5\n1\t0.2\t2.5\nGAIN\t4\nFILTER\t2\n")
    assert table.shape == (2, 3) and "footer from line 4" in table.attrs["notes"][0]


def test_a_title_above_spaced_rows_is_not_taken_in_silence(read):
    table = read("Bench test\n1 2\n3 4\n")
    assert list(table) == ["x1", "x2"] and "--header 1" in table.attrs["notes"][0]
    assert "--header 0" in read("Bench Test\n1 2\n3 4\n").attrs["notes"][0]


@pytest.mark.parametrize(
    ("text", "advice", "remedy", "shape"),
    [
        ("x\ty\tz\n1\t2\t3\n4\t\t5\t6\n", "--delimiter space", {"delimiter": "space"}, (2, 3)),
        ("x,y\n1,2\n3\n4,5\n", "start it with #", "x,y\n1,2\n#3\n4,5\n", (2, 2)),
        ("x,y\n1,2\n3,ND\n", "--missing 'ND'", {"missing": ["ND"]}, (2, 2)),
        ("nm,400,500\n1,2,3\n4,5,6\n", "--header 1", {"header": 1}, (2, 3)),
        ("x,y\n1,2\n3,4\na,b\n5,6\n", "--header N", {"header": 4}, (1, 2)),
        ("x,y\nsee below\n1,2\n3,4\n", "--header N", {"header": 1}, (2, 2)),
        ("Bench,test\n1,2,3\n4,5,7\n", "--header 0", {"header": 0}, (2, 3)),
        ("x\n1,5\n2,5\n", "--decimal ','", {"decimal": ","}, (2, 1)),
        ("x\n1,5\n2,5\n", "--delimiter ','", {"delimiter": ","}, (2, 2)),
        ("x\ty\n1,234\t5\n", "--decimal '.'", {"decimal": "."}, (1, 2)),
        ("x:y\n1:2\n", "--delimiter", {"delimiter": ":"}, (1, 2)),
        (b"x;y\n1;1\xa0234,5\n", "--encoding cp1252", {"encoding": "cp1252"}, (1, 2)),
        ("x,y\n1,2\n".encode("utf-16-le"), "utf-16-le", {"encoding": "utf-16-le"}, (1, 2)),
    ],
)
def test_advice_works(read, text, advice, remedy, shape):
    with pytest.raises(TableError, match=advice):
        read(text)
    table = read(remedy) if isinstance(remedy, str) else read(text, **remedy)
    assert table.select_dtypes(float).shape == shape


def test_a_note_on_defaults_has_its_own_type(read):
    [note] = read("x,y\n1,2\n3,\n4,\n").attrs["notes"]
    assert isinstance(note, DefaultsNote)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["01/02/2024", "13/02/2024"], ["2024-02-01", "2024-02-13"]),
        (["01/02/24 10:30", "1/13/24 1:00 PM"], ["2024-01-02 10:30", "2024-01-13 13:00"]),
        (["2024-01-02T10:00:00+01:00", "NA"], ["2024-01-02 09:00", None]),
        (["15 Jan 2024", "", "Feb 3, 2024"], ["2024-01-15", None, "2024-02-03"]),
    ],
)
def test_timestamps(read, cells, expected):
    assert timestamps(read(beside_numbers(cells))["v"]).tolist() == [*map(pd.Timestamp, expected)]


def test_doubtful_dates_are_refused_only_as_timestamps(read):
    column = read(beside_numbers(["01/02/2024", "01/03/2024"]))["v"]
    with pytest.raises(TableError, match=r"'01/02/2024' in column 'v'.*year first"):
        timestamps(column)
    assert timestamps(column, day_first=True).dt.month.tolist() == [2, 3]
    with pytest.raises(TableError, match=r"'2024-02-30'.* not a date"):
        timestamps(pd.Series(["2024-02-30"]))


@pytest.mark.parametrize("title", ["", "Next week\n"])
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("day\n2024-05-01\n2024-05-02\n", {"day": ["2024-05-01", "2024-05-02"]}),
        ("grade;day\nA;1 May 2024\nB;2 May 2024\n", {"grade": ["A", "B"]}),
        ("grade,x\n1,5\n2,6\nA,7\n", {"grade": ["1", "2", "A"], "x": [5, 6, 7]}),
        ("grade\nA\nB\nC\n", {"grade": ["A", "B", "C"]}),
    ],
)
def test_columns_known_to_be_text_need_no_numbers(read, title, text, expected):
    table = read(title + text, texts=["day", "grade"])
    assert table[[*expected]].to_dict("list") == expected


def test_statistics_below_a_mean_are_a_footer(read):
    table = read("sample,x\nS1,1\nS2,3\nS3,2\nMean,2\nSD,1\nn,3\n")
    assert table["x"].tolist() == [1, 3, 2] and "footer from line 5" in table.attrs["notes"][0]
    table = read("sample,x\nA1,1\nA2,3\nMean,2\nB1,5\nB2,7\n")
    assert len(table) == 5 and "'Mean'" in table.attrs["notes"][0]


def test_a_plate_has_numbers_for_names(read):
    table = read("Read 450\n,1,2,3\nA,0.1,0.2,0.3\nB,0.4,0.5,0.6\n")
    assert (list(table), len(table)) == (["x1", "1", "2", "3"], 2)


def test_settings_beside_the_samples_are_text(read):
    settings = ["Length,2500", "Interval,4e-06", ",", "Source,CH1", *[","] * 16]
    table = read("".join(f"{pair},,{n}.5,{n % 3}.25,\n" for n, pair in enumerate(settings)))
    assert table.select_dtypes(float).count().tolist() == [20, 20]


def test_units_that_fit_no_column_are_named(read):
    table = read("Index t T\n[s] [°C]\n1 1.5 20\n2 2.5 21\n")
    assert "Line 2" in table.attrs["notes"][0] and not table.attrs["units"]


def test_an_overload_is_no_measurement(read):
    text = "x,y\n1,2\n2,+9.9E37\n3,4\n"
    with pytest.raises(TableError, match=r"--missing=9.9e\+37"):
        complete_rows(read(text), ["y"])
    assert complete_rows(read(text, missing=["9.9e+37"]), ["y"]).tolist() == [True, False, True]


@pytest.mark.parametrize("slip", ["ALU", "alu.", "ａｌｕ"])
def test_labels_that_are_nearly_alike_get_a_note(read, slip):
    [note] = read(beside_numbers(["alu", "steel"] * 3 + [slip])).attrs["notes"]
    assert f"'alu' and {slip!r}" in note


def test_an_accent_is_one_label_however_it_is_encoded(read):
    table = read(beside_numbers(["caf\xe9", "cafe\u0301", "tea", "tea"] * 2))
    assert Meaning.learned(table, "v").labels == ["caf\xe9", "tea"]
