"""Workbooks are read by the same rules as text."""

import datetime as dt
import zipfile

import openpyxl
import pytest

from netgraph import TableError, read_table
from netgraph.tables import workbook


def saved(tmp_path, change=lambda sheet: None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    change(sheet)
    book.save(tmp_path / "book.xlsx")
    return tmp_path / "book.xlsx"


def test_every_kind_of_cell(tmp_path):
    def as_percent(sheet):
        for cell in sheet["E"]:
            cell.number_format = "0.0%"

    rows = [
        ["Bench 2, run 7"],
        [],
        ["day", "clock", "spent", "load\n(kN)", "share", "text"],
        [dt.date(2024, 1, 2), dt.time(0, 30), dt.timedelta(hours=25), 1.234, 0.57, "1,5"],
        [dt.datetime(2024, 1, 3, 8), dt.time(1), dt.timedelta(seconds=1.5), "#N/A", 1, "2,5"],
        ["Total", None, None, 1.234],
    ]
    table = read_table(saved(tmp_path, as_percent, Data=rows), line_numbers=True)
    assert table.fillna(-1).to_dict("list") == {
        "day": ["2024-01-02", "2024-01-03 08:00:00"],
        "clock": [1800, 3600],
        "spent": [90000, 1.5],
        "load (kN)": [1.234, -1],
        "share": [57, 100],
        "text": [1.5, 2.5],
    }
    assert list(table.index) == [4, 5]
    assert table.attrs["units"] == {"clock": "s", "spent": "s", "share": "%"}


def test_an_error_cell_is_refused_with_advice_that_works(tmp_path):
    path = saved(tmp_path, Data=[["x", "y"], [1, 2], [3, "#DIV/0!"], [5, 6]])
    with pytest.raises(TableError, match=r"Line 3 .* --missing '#DIV/0!'"):
        read_table(path)
    assert read_table(path, missing=["#DIV/0!"])["y"].count() == 2


def test_sheets(tmp_path):
    path = saved(
        tmp_path, Cover=[["Rate", 50]], A=[["x", "y"], [1, 2], [3, 4]], B=[["z"], [5], [6]]
    )
    table = read_table(path)
    assert list(table) == ["x", "y"] and "Sheet 'A' is read" in table.attrs["notes"][0]
    assert read_table(path, sheet="B")["z"].tolist() == [5, 6]
    with pytest.raises(TableError, match="one of 'Cover', 'A', 'B'"):
        read_table(path, sheet="C")


def test_limits(tmp_path, monkeypatch):
    path = saved(tmp_path, lambda sheet: sheet.cell(1_048_576, 16_384, 1), Data=[[1, 2]])
    with pytest.raises(TableError, match="limit of 20,000,000 cells"):
        read_table(path)
    monkeypatch.setattr(workbook, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(TableError, match="limit of 1,000 bytes"):
        read_table(path)


def test_damaged_workbooks_and_other_archives(tmp_path):
    path = saved(tmp_path, Data=[[1, 2]])
    path.write_bytes(path.read_bytes()[:900])
    with zipfile.ZipFile(tmp_path / "t.zip", "w") as archive:
        archive.writestr("t.csv", "1,2")
    for each in path, tmp_path / "t.zip":
        with pytest.raises(TableError, match="cannot be opened as a workbook"):
            read_table(each)


def test_formulas_that_were_never_calculated_are_named(tmp_path):
    path = saved(tmp_path, Data=[["x", "z", "y"], [1, 2, "=A2*2"], [3, 4, "=A3*2"]])
    assert "no saved result" in read_table(path).attrs["notes"][0]
