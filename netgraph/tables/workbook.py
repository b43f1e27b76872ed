"""A sheet of a workbook as comma-separated text, one line to a row, to be read like any other."""

import csv
import io
import re
import warnings
import zipfile
import zlib
from datetime import timedelta
from typing import Any

from python_calamine import CalamineError, CellError, SheetVisibleEnum, load_workbook

from netgraph.tables.cells import TableError, quoted

MAX_UNPACKED_BYTES = 256 * 2**20
MAX_CELLS = 20_000_000
_ADDRESS = re.compile(rb"""\sr\s*=\s*["']([A-Za-z]*)(\d+)""")


def sheet_text(content: bytes, sheet: str | None, decimal: str | None) -> tuple[str, list[str]]:
    """Give the named sheet, or else the first with rows of numbers, and a note that says which."""
    try:
        notes: list[str] = []
        is_zip = content.startswith(b"PK")
        has_percents = is_zip and _inspect(zipfile.ZipFile(io.BytesIO(content)), notes)
        book = load_workbook(io.BytesIO(content))
        listing = ", ".join(map(quoted, book.sheet_names))
        if sheet is not None and sheet not in book.sheet_names:
            raise TableError(f"It has no sheet {quoted(sheet)}: give --sheet one of {listing}.")
        shown = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        tried: list[tuple[int, str, Any]] = []
        for name in [sheet] if sheet else shown:
            cells = book.get_sheet_by_name(name, load_merged_cells=False)
            _require_range(*(last + 1 for last in cells.end or (0, 0)))
            rows = cells.to_python(skip_empty_area=False, preserve_errors=True)
            counts = [sum(type(cell) in (int, float) for cell in row) for row in rows]
            tried.append((sum(counts), name, rows))
            if sum(count > 1 for count in counts) > 1:  # A cover's settings have one to a row.
                del tried[:-1]
                break
        _, name, rows = max(tried, key=lambda entry: entry[0])
        percents = _percent_cells(content, name) if has_percents else set()
    except TableError:
        raise
    except (CalamineError, zipfile.error, zlib.error, RuntimeError, ValueError) as error:
        raise TableError(
            f"It cannot be opened as a workbook ({error}). Unpack an archive first, "
            "and save a workbook as .xlsx with no password."
        ) from None
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(
        [_text(cell, decimal or ".", (i, j) in percents) for j, cell in enumerate(row)]
        for i, row in enumerate(rows)
    )
    note = f"Sheet {quoted(name)} is read. Give --sheet for another of {listing}."
    return text.getvalue(), [note] * (sheet is None and len(book.sheet_names) > 1) + notes[:1]


def _inspect(archive: zipfile.ZipFile, notes: list[str]) -> bool:
    """Check the limits before memory is set aside for the cells. Tell if any may be a percent."""
    if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
        raise TableError(
            f"Unpacked, it is past the limit of {MAX_UNPACKED_BYTES:,} bytes: save it as CSV."
        )
    names = archive.namelist()
    if "xl/workbook.bin" in names:
        raise TableError("It is a binary workbook: save it as .xlsx.")
    for name in (name for name in names if "worksheets/" in name):
        columns, height, xml = {b""}, 0, archive.read(name)
        if any(end in xml for end in (b"</f><v/>", b"</f><v />", b"</f><v></v>", b"</f></c>")):
            notes.append("Formulas with no saved result are empty: open the workbook, and save it.")
        for address in _ADDRESS.finditer(xml):
            columns.add(address[1])
            height = max(height, int(address[2]))
        width = max(sum(c % 32 * 26**i for i, c in enumerate(column[::-1])) for column in columns)
        _require_range(height, width)
    styles = archive.read("xl/styles.xml") if "xl/styles.xml" in names else b""
    return any(sign in styles for sign in (b"%", b'numFmtId="9"', b'numFmtId="10"'))


def _require_range(height: int, width: int) -> None:
    if height * width > MAX_CELLS:
        raise TableError(
            f"A sheet spans {height:,} rows and {width:,} columns, past the limit of "
            f"{MAX_CELLS:,} cells: copy the table to a new workbook, or save it as CSV."
        )


def _percent_cells(content: bytes, sheet: str) -> set[tuple[int, int]]:
    """Find the cells that show 0.57 as 57%, since calamine gives no formats."""
    import openpyxl

    with warnings.catch_warnings(action="ignore"):
        cells = openpyxl.load_workbook(io.BytesIO(content), read_only=True)[sheet]
        cells.reset_dimensions()
        return {
            (cell.row - 1, cell.column - 1)
            for row in cells
            for cell in row
            # A sign in quotes or after a backslash is only shown, and scales nothing.
            if "%" in "".join((cell.number_format or "").replace("\\%", "").split('"')[::2])
        }


def _text(cell: Any, decimal: str, is_percent: bool) -> str:
    if type(cell) in (int, float):
        digits = (f"{100 * cell:.15g}" if is_percent else repr(cell)).removesuffix(".0")
        digits += "0" * (digits[-4:-3] == "." and "e" not in digits)  # 1.234 could be thousands
        return digits.replace(".", decimal) + "%" * is_percent
    if isinstance(cell, timedelta):
        minutes, seconds = divmod(abs(cell).total_seconds(), 60)
        return f"{'-' * (cell.days < 0)}{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:09.6f}"
    return " ".join(str(cell.value if isinstance(cell, CellError) else cell).splitlines())
