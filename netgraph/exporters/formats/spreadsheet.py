"""The formula as a workbook: a row of live cells, which can be filled down."""

from __future__ import annotations

import io
import math
import sys
import unicodedata
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

from openpyxl import Workbook
from openpyxl.styles import Alignment, Font, PatternFill
from openpyxl.utils import get_column_letter

from netgraph.exporters.listing import Listing
from netgraph.exporters.printer import Dialect, Piece
from netgraph.exporters.terms import COMPARISONS
from netgraph.network import Network
from netgraph.tape.notation import SUM, Call, Row, Spelling

_MOST_COLUMNS = 16_384
_LONGEST, _DEEPEST = 4_000, 50  # Excel allows 8,192 characters, and 64 levels of functions.
_LARGEST = "9.99999999999999E+307"
_LARGEST_EXPONENT = 700  # Of e. Past 709, a spreadsheet has an error in place of infinity.
_INPUT_FILL, _OUTPUT_FILL, _WORKING_FILL = "FFF2CC", "DDEBF7", "EDEDED"
_NOTES = (
    "On the sheet Model, type the inputs in the yellow columns. The blue ones are the results.",
    "For more rows, select the whole of row 2 and fill it down, with its grey working columns.",
    "#N/A means that an input is missing or is not a number, or that a row is only partly filled.",
    "#NUM! or #DIV/0! means that the model has no finite value there.",
)
_ON_DELAYS = "Each row is one step in time, and goes on from the row above it."


class _Cells(Dialect):
    """Spells formulas, and gives a column of its own to any part that would overfill a cell."""

    plus, minus = "+", "-"
    infinity, not_a_number = "(1/0)", "NA()"

    def __init__(self) -> None:
        self.names: dict[str, str] = {}
        self.formulas: dict[str, str] = {}

    def column(self, name: str) -> str:
        """Take the next column, and return the address of its first cell under the name."""
        if len(self.names) == _MOST_COLUMNS:
            raise ValueError(
                f"this network needs more than the {_MOST_COLUMNS:,} columns of a sheet; "
                "export a smaller one, or export it to .py or .c"
            )
        address = f"{get_column_letter(len(self.names) + 1)}2"
        self.names[address] = name
        return address

    def spelling(self, row: Row) -> Spelling:
        return row.spreadsheet

    def digits(self, value: float) -> Piece:
        return Piece(repr(value).removesuffix(".0").upper() if value >= sys.float_info.min else "0")

    def fitted(self, row: Row, operands: Sequence[Piece]) -> Spelling:
        cannot_be_zero = row.name == "pow" and operands[1].text.replace(".", "").isdigit()
        return Call("POWER") if cannot_be_zero and float(operands[1].text) else row.spreadsheet

    def _apply(self, op: str, operands: list[Piece]) -> Piece:
        if op == "div":
            operands = [operands[0], _saturated(operands[1])]
        if op in ("max", "min", *COMPARISONS):  # Here the largest number serves for infinity.
            operands = [
                p._replace(text=_LARGEST) if p.text == self.infinity else p for p in operands
            ]
        piece = super()._apply(op, operands)
        for k in sorted(range(len(operands)), key=lambda k: -len(operands[k].text)):
            if len(piece.text) <= _LONGEST and max(_depths(piece.text)) <= _DEEPEST:
                break
            address = self.column("part")
            self.formulas[address] = self._within(operands[k], SUM)
            operands[k] = Piece(address)
            piece = super()._apply(op, operands)
        return piece


def _depths(text: str) -> list[int]:
    return list(accumulate((c == "(") - (c == ")") for c in text))


def _saturated(denominator: Piece) -> Piece:
    """Keep a sigmoid's 1 + exp(u) from overflowing, so that the quotient is as good as 0."""
    call = denominator.text.removeprefix("1+EXP")
    if call == denominator.text or 0 in _depths(call)[:-1]:
        return denominator
    return denominator._replace(text=f"1+EXP(MIN({call[1:-1]},{_LARGEST_EXPONENT}))")


def workbook_bytes(listing: Listing) -> bytes:
    net, cells, book = listing.net, _formulas(listing), Workbook()
    sheet, ranges = book.active, _ranges(net)
    sheet.title, sheet.freeze_panes = "Model", "A2"
    fills = [_INPUT_FILL] * len(net.inputs) + [_OUTPUT_FILL] * len(net.outputs)
    example = [low / 2 + high / 2 for low, high in ranges] or [1] * len(net.inputs)
    indicators = {  # Half of each label would be no row at all, so the example has the first.
        what: int(k == 0)
        for name, meaning in (listing.columns.meanings if listing.columns else {}).items()
        for k, what in enumerate(meaning.inputs(name).values())
        if meaning.labels
    }
    for k, (address, name) in enumerate(cells.names.items()):
        head = _write_text(sheet.cell(1, k + 1), name)
        head.font, head.alignment = Font(bold=True), Alignment("right", wrap_text=True)
        head.fill = PatternFill("solid", fgColor=fills[k] if k < len(fills) else _WORKING_FILL)
        sheet.column_dimensions[head.column_letter].width = 16
        if k >= len(net.inputs):
            sheet[address] = f"={cells.formulas[address]}"
        else:
            sheet[address] = indicators.get(listing.meanings.get(listing.inputs[k], ""), example[k])

    notes = book.create_sheet("Notes")
    notes.column_dimensions["A"].width = 40
    for note in (*_NOTES, *[_ON_DELAYS] * bool(net.delays)):
        notes.append([note])
    for place, what in listing.meanings.items():
        _write_text(notes.cell(notes.max_row + 1, 1), f"{listing.wishes[place]} is {what}.")
    if ranges:
        notes.append(["The data say nothing about the model outside these ranges."])
        notes.append([])
        notes.append(["Input", "Fitted from", "to"])
        for row, (start, ends) in enumerate(
            zip(net.inputs, ranges, strict=True), notes.max_row + 1
        ):
            notes.append([None, *ends])
            _write_text(notes.cell(row, 1), start.name)
    book.save(file := io.BytesIO())
    return file.getvalue()


def _formulas(listing: Listing) -> _Cells:
    """Lay out the inputs, then the outputs, and then the working columns."""
    cells = _Cells()
    order = (
        listing.inputs + listing.outputs + listing.held + listing.next_held + listing.terms.parts
    )
    address = {place: cells.column(listing.wishes[place]) for place in order}
    for cell, formula in cells.statements(listing.terms, address):
        cells.formulas[cell] = formula
    states = zip(listing.held, listing.next_held, listing.net.state.tolist(), strict=True)
    for held, following, value in states:
        above = f"{address[following][:-1]}1"
        cells.formulas[address[held]] = (
            f"IF(ISTEXT({above}),{cells.number(value)},IF(ISNUMBER({above}),{above},NA()))"
        )

    # An empty cell counts as 0, which would give a wrong number in silence.
    columns, count = list(cells.names), len(listing.inputs)
    inputs = "COUNT", columns[:count]
    working = "COUNTA", columns[count + len(listing.outputs) :]
    for places, needs in ((listing.outputs, [inputs, working]), (listing.next_held, [inputs])):
        if tests := [f"{how}({span[0]}:{span[-1]})={len(span)}" for how, span in needs if span]:
            for cell in map(address.__getitem__, places):
                cells.formulas[cell] = f"IF(AND({','.join(tests)}),{cells.formulas[cell]},NA())"
    return cells


def _ranges(net: Network) -> list[tuple[float, float]]:
    """Return the fitted range of each input, if the model records them soundly."""
    try:
        ranges = [(float(low), float(high)) for low, high in net.metadata["ranges"]]
    except (KeyError, TypeError, ValueError, OverflowError):
        return []
    is_finite = all(math.isfinite(end) for ends in ranges for end in ends)
    return ranges if is_finite and len(ranges) == len(net.inputs) else []


def _write_text(cell: Any, text: str) -> Any:
    """Write text that stays text, even if it begins with = and the cell is edited."""
    barred = ("Cc", "Cs", "Cn")  # XML cannot hold them all.
    cell.value = "".join(ascii(c)[1:-1] if unicodedata.category(c) in barred else c for c in text)
    cell.data_type, cell.quotePrefix = "s", True
    return cell
