"""Files as people save them give the same table as a clean one."""

import gzip
import io
import sys

import numpy as np
import pytest

from netgraph.tables import reader as tables
from netgraph.tables.reader import TableError, read_table

NAN = np.nan
VALUES = [[0.0015, 3], [-0.17, 4.5], [2, 60]]
COMMAS = "0.0015,3\n-0.17,4.5\n2,60\n"
SPACED = "  0.0015   3\n -0.17     4.5\n  2       60\n"


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path = tmp_path / "table.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path, **options)

    return read


def assert_numbers(table, expected):
    np.testing.assert_array_equal(
        table.select_dtypes(float), np.array(expected, float), strict=True
    )


@pytest.mark.parametrize(
    "content",
    [
        "t,U\n" + COMMAS,
        "t;U\n" + COMMAS.replace(",", ";"),
        "t\tU\n" + COMMAS.replace(",", "\t"),
        "t, U\n" + COMMAS.replace(",", ", "),
        "t\tU\n" + COMMAS.replace(",", "\t\t"),
        "  t  U\n" + SPACED,
        "| t | U |\n|---|--:|\n| 0.0015 | 3 |\n| -0.17 | 4.5 |\n| 2 | 60 |\n",
        "t;U\n0,0015;3\n-0,17;4,5\n2;60\n",
        "t;U\n0,0015;3,0\n-0,17;4,5\n2,0;60,0\n",
        "t U\n0,0015 3,0\n-0,17 4,5\n2,0 60,0\n",
        "t\tU\n0,0015\t3\n-0,17\t4,5\n2\t60\n",
        't,U\n"0,0015",3\n"-0,17","4,5"\n2,60\n',
        '"t","U"\n"0.0015","3"\n"-0.17","4.5"\n"2","60"\n',
        "t,U\n1.5D-03,+3.\n-.17,45d-1\n2E0,6e+1\n",
        "t,U\n" + COMMAS.replace("-", "−"),
        ("t,U\n" + COMMAS).replace("\n", "\r"),
        ("t,U\n" + COMMAS).replace("\n", "\r\n") + "\x1a",
        ("t,U\n" + COMMAS).replace("\n", "\r\r\n"),
        ("t,U\n" + COMMAS).encode("utf-8-sig"),
        ("t,U\n" + COMMAS).encode("utf-16"),
        ("t,U\n" + COMMAS).replace("\n", ",,\n"),
        "t,U\n" + COMMAS.replace("\n", ",\n"),
        "t,U,\n" + COMMAS,
        "t,U\n0.0015,3,\n-0.17,4.5\n2,60,,\n",
        ",,\n,t,U\n,0.0015,3\n,-0.17,4.5\n,2,60\n",
        "\nt,U\n\n0.0015,3\n,\n  \n-0.17,4.5\n# pause\n2,60\n,\n\n",
        "sep=;\nt;U\n" + COMMAS.replace(",", ";"),
        "Bench test,\n,\nt,U\n" + COMMAS,
        'The 5" pipe, "as built\nt,U\n' + COMMAS,
        "Operator,Bob\nt,U\n" + COMMAS,
        "Points,3\nRate,50\nt,U\n" + COMMAS,
        "".join(f"Setting {n},{n}\n" for n in range(25)) + "t,U\n" + COMMAS,
        "1,2,3,4\n# t,U\n" + COMMAS,
        "100,200\nt,U\n" + COMMAS,
        "Logger 7\n1024 2 7\n12 13\nt U\n" + SPACED,
        "Calibration constants\n1.5 2.5\nt U\n" + SPACED,
        "gain,offset\n1.5,2.5\n\nt,U\n" + COMMAS,
        "b1 = 500 250\nb2 = 1 5\n\nData:  t  U\n" + SPACED,
        "# rate 50\n# t U\n" + SPACED,
        "% Bench test\n%t,U\n" + COMMAS,
        "# t U\n" + COMMAS,
        "# t,U\n" + SPACED,
        "# Columns: t, U\n# -----\n" + COMMAS,
        "# t U\n# (s) (V)\n" + SPACED,
        "Bench test\n# t U\n" + SPACED,
        "t U\n# first run\n" + SPACED,
        "Bench test\nt U\n" + SPACED,
        "t,U\ns,mV\n" + COMMAS,
        "t,U\n[fortnights],[-]\n" + COMMAS,
        "t,U\n-,°C\n" + COMMAS,
        "t,U\n1,kg/m^3\n" + COMMAS,
        "t,U\n,furlongs\n" + COMMAS,
        "t,U\nms,V\n,Avg\n" + COMMAS,
        "t U\n(s)\n--- ---\n" + SPACED,
        "Inputs,Outputs\nt,U\n" + COMMAS,
        "```csv\nt,U\n" + COMMAS + "```\n",
        "t,U\n" + COMMAS + "END\n",
        "t,U\n" + COMMAS + "\n[Settings]\nSpeed,200\nRepeats,3\n",
        "t,U,Comment\n" + COMMAS,
        "t,U\nseconds,newtons\n" + COMMAS,
        "! Analyser\n! t U\n" + SPACED,
        "t,U\n" + COMMAS + "Total,67.5\n",
        "t,U\n" + COMMAS + ",\nSource: our bench,\n",
    ],
)
def test_same_as_a_clean_file(read, content):
    table = read(content)
    assert list(table.columns) == ["t", "U"]
    assert table.attrs["named"]
    assert_numbers(table, VALUES)


@pytest.mark.parametrize(
    "content",
    [
        COMMAS,
        SPACED,
        COMMAS.replace("\n", ",\n"),
        "Bench test\n" + COMMAS,
        "Bench test,\n" + COMMAS,
        "Results of the second run, May 2024\n" + COMMAS,
        "Second run, May\n" + SPACED,
        "Bench test, Monday, room B\n" + COMMAS,
        "A test of the bench\n" + SPACED,
        "Run 7 of 9\n" + SPACED,
        "Rate: 50\n" + SPACED,
        "Rate,50\nGain,2\n\n" + COMMAS,
        "Date,2024-01-15\nRate,50\nGain,2\n" + COMMAS,
        "3\n" + SPACED,
        "# measured data\n" + COMMAS,
        "# Author: Ann Other\n" + SPACED,
        "# run 7\n" + SPACED,
    ],
)
def test_no_header(read, content):
    table = read(content)
    assert list(table.columns) == ["x1", "x2"]
    assert not table.attrs["named"]
    assert_numbers(table, VALUES)


@pytest.mark.parametrize(
    ("content", "names"),
    [
        ("Время;温度\n1;2\n", ["Время", "温度"]),
        ("T,T,,t\n1,2,3,4\n", ["T", "T_2", "x3", "t"]),
        ('"flow\n(l/s)","a,b"\n1,2\n', ["flow (l/s)", "a,b"]),
        ("Time (s) Voltage [V]\n1 2\n", ["Time (s)", "Voltage [V]"]),
        ("Flow rate   Head loss\n1 2\n", ["Flow rate", "Head loss"]),
        ("time,temp,2\n1,2,3\n", ["time", "temp", "2"]),
        (",0,1\n0,1.5,2.5\n1,3.5,4.5\n", ["x1", "0", "1"]),
        ("0,1,2\n0.5,1.5,2.5\n1.5,3.5,4.5\n", ["0", "1", "2"]),
        ("land,1990,1991,1992\nA,1.5,2.5,3.5\nB,4.5,5.5,6.5\n", ["land", "1990", "1991", "1992"]),
        (
            "land,code,1990,2000,2010\nA,a,1,2,3\nB,b,7,5,6\n",
            ["land", "code", "1990", "2000", "2010"],
        ),
        ("day,mass,speed\nordinal,stones,knots\n1,2,3\n", ["day", "mass", "speed"]),
        ("time load\n2024-01-15 10:00 2\n", ["x1", "time", "load"]),
        ("flow rate\n1.5\n2.5\n", ["flow rate"]),
        ("x,y,\n1,2,\n3,4,checked\n", ["x", "y", "x3"]),
    ],
)
def test_names(read, content, names):
    assert list(read(content).columns) == names


def test_text_dates_and_missing_cells(read):
    table = read(
        'day,site,t,U\n2024-01-15,"North, upper",1,NA\n2024-01-16,NA,?,2\n'
        '2024-01-17,,***,NaN\n2024-01-18,"two\nlines",,#N/A\n2024-01-19,5" pipe,3,4\n'
    )
    assert_numbers(table, [[1, NAN], [NAN, 2], [NAN, NAN], [NAN, NAN], [3, 4]])
    assert table["day"][0] == "2024-01-15"
    assert table["site"].fillna("").tolist() == ["North, upper", "NA", "", "two\nlines", '5" pipe']


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("NA,NA\n1,2\n3,4\n", [[NAN, NAN], [1, 2], [3, 4]]),
        ("x,y\n#N/A,1\n1,2\n", [[NAN, 1], [1, 2]]),
        ("x\ty\tz\n1\t\t3\n\t5\t6\n", [[1, NAN, 3], [NAN, 5, 6]]),
        ("site,y\nA,\nB,2\nC,3\n", [[NAN], [2], [3]]),
        ("a,1\nb,2\nc,3\n", [[1], [2], [3]]),
        ("15 Jan 2024 10:00,5\n16 Jan 2024 10:00,6\n", [[5], [6]]),
        ("Run 5 now\n\n15 Jan 2024,5\n16 Jan 2024,6\n", [[5], [6]]),
        ("Run 5 of nine\n\n15 Jan 2024\t5\n16 Jan 2024\t6\n", [[5], [6]]),
        ("15 Jan 2024\t5\n16 Jan 2024\t6\n", [[5], [6]]),
        ("0,1\n0.5,1.6\n1.5,4.4\n", [[0, 1], [0.5, 1.6], [1.5, 4.4]]),
        ('x,y\n1,"1,234.5"\n2,"2,000"\n', [[1, 1234.5], [2, 2000]]),
        ("x;y\n1;1.234,5\n2;2\xa0000\n", [[1, 1234.5], [2, 2000]]),
        ("x;y\n1,234;2\n", [[1.234, 2]]),
        ("x;y\n1.234;2\n", [[1.234, 2]]),
        ("x,y\n0.000000000000000123456,0.30000000000000004\n", [[1.23456e-16, 0.1 + 0.2]]),
    ],
)
def test_values(read, content, expected):
    assert_numbers(read(content), expected)


@pytest.mark.parametrize(
    ("content", "index"),
    [
        (",x,y\n0,5,6\n1,7,8\n", ["x1"]),
        ("Index,x,y\n1,5,6\n2,7,8\n", ["Index"]),
        ("Unnamed: 0,x,y\n0,5,6\n3,7,8\n2,7,8\n", ["Unnamed: 0"]),
        ("#,x,y\n1,5,6\n2,7,8\n", ["x1"]),
        ('"x" "y"\n"1" 5 6\n"2" 7 8\n', ["x1"]),
        ("   x  y\n0  5  6\n1  7  8\n", ["x1"]),
        ("t,x,y\n0,5,6\n1,7,8\n", []),
        ("index,x,y\n1.33,5,6\n1.5,7,8\n", []),
        (",x,y\n1990,5,6\n1991,7,8\n", []),
        ("0,5,6\n1,7,8\n", []),
    ],
)
def test_row_index(read, content, index):
    table = read(content)
    assert table.shape[1] == 3
    assert table.attrs["index_columns"] == index


@pytest.mark.parametrize("header", ["x{0}y{0}z\n", ""])
@pytest.mark.parametrize("delimiter", [",", ";", "\t", " "])
@pytest.mark.parametrize("fault", ["1,oops,3", "oops,2,3", "1,2", "1,2,3,4"])
@pytest.mark.parametrize("row", [0, 1, 2, 5, 7])
def test_a_faulty_row_is_an_error_with_its_line(read, header, delimiter, fault, row):
    rows = [f"{n}.5,{n},7" for n in range(8)]
    rows[row] = fault
    with pytest.raises(TableError, match=f"Line {row + 1 + bool(header)} has"):
        read(header.format(delimiter) + "\n".join(rows).replace(",", delimiter))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("x,y\n1,2\nbad,row\n3,4\n5,6\n7,8\n", "Line 3 has 'bad'"),
        ("x,y\n1,2\ny,x\n3,4\n5,6\n", "Line 3, 'y,x', gives other columns"),
        ("1 2\nsensor was restarted\n3 4\n5 6\n", "Line 2 has 3 cells"),
        ("x,y\noops\n1,2\n3,4\n", "Line 2"),
        ("x,y,z\n1,a,b\n1,2,3\n4,5,6\n", "Line 2 has 'a'"),
        ("a;b;c\n1,5;5;6,5\n2,5;9,5\n3,5;1,5;7\n", "Line 3 has 2 cells"),
        ("a b c\n6.5 ***\n8 30 NA\n24 23 2\n", "Line 2 has 2 cells"),
        ("a,b\nNA,50\noops,?\n27,46\n1,11\n5,8\n", "Line 3 has 'oops'"),
        ("x,y\n1,2\n3,4,5\n", "Line 3 has 3 cells"),
        ("x,y,z\n1,2,3\n4,5\n6,7\n8,9\n", "Line 3 has 2 cells"),
        ("x,y\n1,2\n3\n4\n5\n", "Line 3 has 1 cell"),
        ("day,y\n2024-01-15,oops\n2024-01-16,2\n2024-01-17,3\n", "Line 2 has 'oops'"),
        ("day,site,y\n2024-01-15,A,1\n2024-01-16,B,2\n2024-01-17,B", "Line 4 has 2 cells"),
        ("x,y\n1,2\n3,#DIV/0!\n", "--missing '#DIV/0!'"),
        ("x,y\n1,(0.5)\n2,(1.5)\n3,2\n", r"Line 2 has '\(0.5\)'"),
        ("x,y\n1,5,2,5\n3,5,4,5\n", "decimal commas"),
        ("x\ty\n1,234\t5\n2,345\t6\n", "--decimal"),
        ("x;y\n1,5;1\n2,5;2\n3.5;3\n", "Line 4.*--decimal"),
        ("x\n1,5\n2,5\n", "--decimal ','"),
        ("nm,400,500\n1,2,3\n4,5,6\n", "--header 1"),
        (b"x;y\n1;1\xa0234,5\n2;2\xa0345,5\n", "--encoding"),
        ("", "empty"),
        ("x,y\n", "No rows of numbers"),
        (gzip.compress(bytes(range(256)), mtime=0), "not a text file"),
        ("x,y\n1,2\n3,4\n".encode("utf-16-le"), "--encoding utf-16-le"),
    ],
)
def test_refusals(read, content, message):
    with pytest.raises(TableError, match=message):
        read(content)


@pytest.mark.parametrize(
    ("content", "options", "names", "expected"),
    [
        ("x\ty\n1,234\t5\n", {"decimal": ","}, ["x", "y"], [[1.234, 5]]),
        ("x\ty\n1,234\t5\n", {"decimal": "."}, ["x", "y"], [[1234, 5]]),
        ("x\n1,5\n2,5\n", {"decimal": ","}, ["x"], [[1.5], [2.5]]),
        ("x\n1,5\n2,5\n", {"delimiter": ","}, ["x1", "x2"], [[1, 5], [2, 5]]),
        ("x:y\n1:2\n", {"delimiter": ":"}, ["x", "y"], [[1, 2]]),
        ("nm,400\n1,2\n", {"header": 1}, ["nm", "400"], [[1, 2]]),
        ("a,b\n1,2\n3,4\nx,y\ns,V\n5,6\n", {"header": 4}, ["x", "y"], [[5, 6]]),
        ("Run 7\n1 2\n", {"header": 1}, ["Run", "7"], [[1, 2]]),
        ("Bench test\n1 2\n", {"header": 0}, ["x1", "x2"], [[1, 2]]),
        ("x,y\n1,ND\n-999.0,2\n", {"missing": ["nd", "-999"]}, ["x", "y"], [[1, NAN], [NAN, 2]]),
        ("ток,y\n1,2\n".encode("cp1251"), {"encoding": "cp1251"}, ["ток", "y"], [[1, 2]]),
    ],
)
def test_options_settle_a_file(read, content, options, names, expected):
    table = read(content, **options)
    assert list(table.columns) == names
    assert_numbers(table, expected)


@pytest.mark.parametrize(
    "option", [("encoding", "zlib"), ("delimiter", "ab"), ("decimal", ";"), ("header", -1)]
)
def test_bad_options(read, option):
    with pytest.raises(TableError, match=f"--{option[0]}"):
        read("x,y\n1,2\n", **dict([option]))


@pytest.mark.parametrize(
    ("content", "note"),
    [
        ("T °C,y\n1,2\n3,4\n".encode("cp1252"), "--encoding"),
        ("x,share\n1,12%\n2,14%\n", "'share' is in %"),
        ("x,y\n1,2\n#3,4\n5,6\n", "line 3"),
        ("x,y\n1,2\n3,4\nTotal,6\n", "footer from line 4"),
        ("100,200\nx,y\n1,2\n3,4\n", "Line 1 holds numbers"),
        ("x;y\n1,5;1.234\n2,5;2.345\n", "is read as 2345"),
    ],
)
def test_notes(read, content, note):
    table = read(content)
    assert len(table) == 2
    assert note in " ".join(table.attrs["notes"])


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(COMMAS.encode())))
    assert_numbers(read_table("-"), VALUES)


def test_a_path_that_cannot_be_opened(tmp_path):
    for path in (tmp_path / "absent.csv", tmp_path):
        with pytest.raises(TableError, match=path.name):
            read_table(path)


def test_limits(read, tmp_path, monkeypatch):
    with pytest.raises(TableError, match="limit of 10,000"):
        read("1," * 10_001)
    with pytest.raises(TableError, match="limit of 1,000,000"):
        read("1" * 1_000_001)
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(tables.MAX_BYTES + 1)
    with pytest.raises(TableError, match="larger than the limit"):
        read_table(tmp_path / "huge.csv")
    monkeypatch.setattr(tables, "MAX_BYTES", tables.CHUNK_BYTES)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"1,2\n" * tables.CHUNK_BYTES)))
    with pytest.raises(TableError, match="larger than the limit"):
        read_table("-")
