"""Text in diagrams: its width, its subscripts, and how it reaches Graphviz unchanged."""

from __future__ import annotations

import math
import re
import unicodedata
from functools import lru_cache

MAX_NAME = 200
DIGITS = 4
_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_SUPERSCRIPTS = str.maketrans("0123456789-", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻")
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_WIDTHS = {
    **dict.fromkeys(" .,:;'|!iljtfI/′·", 0.28),
    **dict.fromkeys("r()[]-", 0.34),
    **dict.fromkeys("cksvxyz″‴", 0.51),
    **dict.fromkeys("₀₁₂₃₄₅₆₇₈₉⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺", 0.42),
    **dict.fromkeys("mwMW%@…", 0.88),
}


@lru_cache(4096)
def text_width(text: str, size: float) -> int:
    """Estimate the width of the longest line. Measuring would tie the layout to this machine."""
    return math.ceil(size * max(math.fsum(map(_width, line)) for line in text.split("\n")))


def _width(character: str) -> float:
    if unicodedata.east_asian_width(character) in "WF":
        return 1.05
    return _WIDTHS.get(character, 0.72 if character.isupper() else 0.57)


def printable(name: str) -> str:
    """Return a name on one line, with control characters spelled out and a vast one cut short."""
    name = name if len(name) <= MAX_NAME else name[: MAX_NAME - 1] + "…"
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], name)


def typeset(name: str) -> str:
    """Lower the digits of a one-letter symbol, as in x₁. Any other name stays as it is."""
    symbol = re.fullmatch(r"[^\W\d_][0-9]+(\.[0-9]+)*′*", name)
    return printable(name.translate(_SUBSCRIPTS) if symbol else name)


def raised(number: int) -> str:
    return str(number).translate(_SUPERSCRIPTS)


def figure(value: float, digits: int = DIGITS) -> str:
    """Write a number to so many significant digits. To two, 123 is 120 and not 1.2e+02."""
    rounded = float(f"{value:.{digits}g}") if digits < DIGITS else float(value)
    return f"{rounded + 0.0:.{max(digits, DIGITS)}g}".replace("-", "−")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def literal(text: str) -> str:
    """Keep Graphviz from reading text as HTML, an entity or an escape."""
    return (
        text.replace("\\", "\\\\").replace("\n", "\\n").replace("&", "&amp;").replace("<", "&lt;")
    )


def tooltip(text: str) -> str:
    """Like `literal`. Graphviz reads a tooltip's backslashes twice."""
    return literal(text.replace("\\", "\\\\"))
