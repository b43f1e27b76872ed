"""What a cell holds: a number, a number with a unit, a duration, a date or a word."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache

from netgraph.tables.cells import TableError

CLOCK = "h:mm:ss"  # stands for the unit of a duration
_GROUPING = "'’ \xa0\u202f\u2009"
_QUANTITY = {
    mark: re.compile(
        rf"(?![+−-]. ?[+−-])(?:[+−-]?([$€£¥₹]) ?)?[+−-]?"
        rf"(?:(?:[1-9]\d{{0,2}}(?:[{other}{_GROUPING}]\d{{3}})++(?!\d|[ed][+−-]?\d)"
        rf"|\d++|(?=[{mark}]\d))(?:[{mark}]\d*+)?(?:[ed][+−-]?\d++)?|inf(?:inity)?$)"
        rf"(?(1)|(?:[ \xa0\u202f\u2009]?((?:[a-z%$]|[^\0-~\xa0–—])[^\s,;:]*+))?)",
        re.IGNORECASE | re.ASCII,
    )
    for mark, other in (".,", ",.")
}
_DURATION = re.compile(
    r"(?:(-)|(\d+) days?,? )?(?:(\d+):|(?=.*[.,]))(\d\d?):(\d\d(?:[.,]\d+)?)(?: ?([AP])M)?", re.I
)
_SIMPLE_UNIT = (
    r"(?:[fpnuµμmcdhkMG]?(?:m|g|s|A|K|V|W|J|N|Pa|Hz|eV|L|l|mol|bar|Ω|[Oo]hms?|rad|Wh|Ah|B)"
    r"|[pnuµμm][FHTSCM]|[°º\ufffd][CFK]?|[%‰Å℃℉$€£¥₹CFh1]|[мкМ]?(?:м|г|с|А|В|Вт|Дж|Н|Па|Гц|Ом|К)"
    r"|(?i:deg(?:rees?)? ?[CFK]?|(?:sec|second|min|minute|hr|hour|day|yr|year|count|volt|amp|lb"
    r"|meter|metre|unit|newton|watt|joule|pascal|gram)s?|pp[mb]|rpm|psi|atm|torr|mmHg|dBm|cps|in"
    r"|ft|oz|mph|a\.?u\.?|arb\.?|percent|USD|EUR|hertz|kelvin|celsius|fahrenheit|(?:wt|vol) ?%))"
    r"(?:\^?-?\d|[²³])?"
)
UNIT = re.compile(rf"{_SIMPLE_UNIT}(?:[/*·. ]{_SIMPLE_UNIT}){{0,4}}")
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
DATE = re.compile(
    rf"(?:(\d\d?)([-/.])(\d\d?)\2(?:\d\d){{1,2}}|\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d{{4}}-[01]\d"
    rf"|(?:[a-z]+,? )?(?:\d\d?[- ]{_MONTH}|{_MONTH} \d\d?),?[- ]\d{{2,4}})(?:,?[ T]+\d\d?:\d\d.*)?",
    re.IGNORECASE,
)


def unit_of(cell: str, mark: str, *, any_word: bool = False) -> str | None:
    """Give the unit of a number with this decimal mark: "" if it has none, None for a word.

    A unit is one that is known, or else with `any_word` a word after a space, other than a month.

    Examples
    --------
    >>> [unit_of(cell, ".") for cell in ("1.5D-03", "52.6 mm", "$5", "1,5", "2nd")]
    ['', 'mm', '$', None, None]
    """
    if match := _QUANTITY[mark].fullmatch(cell):
        unit = match[1] or match[2] or ""
        is_apart = any_word and f" {unit}" in cell and not DATE.match(f"1 {unit} 24")
        return unit if not unit or is_apart or UNIT.fullmatch(unit) else None
    return CLOCK if ":" in cell and _DURATION.fullmatch(cell) else None


@lru_cache(maxsize=256)
def is_value(cell: str) -> bool:
    """Tell whether a cell is a number, with either decimal mark and any unit, or a duration."""
    return unit_of(cell, ".") is not None or unit_of(cell, ",") is not None


def is_number(cell: str) -> bool:
    """Tell whether a cell is a number with no unit."""
    return unit_of(cell, ".") == "" or unit_of(cell, ",") == ""


def is_word(cell: str, missing: frozenset[str]) -> bool:
    """Tell whether a cell is neither a value nor a mark for a missing one."""
    return cell.lower() not in missing and not is_value(cell)


def is_code(cell: str) -> bool:
    """Recognise "12A", which may be a current, but beside "14C" is a seat."""
    return cell[:-1].isdecimal() and cell[-1].isupper()


def floats(cells: Sequence[str], unit: str, mark: str) -> list[float]:
    """Convert cells that have this unit and decimal mark. An empty one is NaN."""
    if unit == CLOCK:
        return [_seconds(cell) for cell in cells]
    text = "\n".join(cells).replace(unit, "")  # A whole column at once is many times quicker.
    for sign in _GROUPING + ".,".replace(mark, ""):
        text = text.replace(sign, "")
    for old, new in zip(f"{mark}dD−", ".ee-", strict=True):
        text = text.replace(old, new)
    return [float(cell or "nan") for cell in text.split("\n")]


def _seconds(cell: str) -> float:
    if not (match := _DURATION.fullmatch(cell)):
        return float("nan")
    days, hours, minutes, seconds = (float(n.replace(",", ".")) for n in match.groups("0")[1:5])
    if match[6]:
        hours = hours % 12 + 12 * (match[6] in "Pp")
    return (-1 if match[1] else 1) * (((24 * days + hours) * 60 + minutes) * 60 + seconds)


@lru_cache(maxsize=8)
def stand_ins(missing: frozenset[str], mark: str) -> list[float]:
    """Find the marks of a missing value that are numbers, so that -999 also stands for -999.0."""
    return [floats([word], "", mark)[0] for word in missing if unit_of(word, mark) == ""]


def proven_mark(cells: Iterable[str]) -> str | None:
    """Find the decimal mark that most cells prove. 1,5 proves a comma; 1,500 proves nothing."""
    marked = (cell for cell in cells if "." in cell or "," in cell)
    readings = ([mark for mark in ".," if unit_of(cell, mark) is not None] for cell in marked)
    votes = Counter(marks[0] for marks in readings if len(marks) == 1)
    return max(votes, key=votes.__getitem__, default=None)


def assumed_mark(cells: Iterable[str], delimiter: str) -> str:
    """Choose the decimal mark for cells that prove none, or refuse if that would be a guess."""
    doubtful = next((c for c in cells if "," in c and ":" not in c and is_value(c)), None)
    if doubtful and delimiter != ";":  # Spreadsheets write semicolons where commas are decimal.
        raise TableError(
            f"The comma in {doubtful!r} could mark decimals or thousands: "
            "give --decimal ',' for decimals, or --decimal '.' for thousands."
        )
    return "," if doubtful else "."
