"""Distinct, valid identifiers for users' names."""

from __future__ import annotations

import keyword
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Mapping

from netgraph.tape import TEXT_FUNCTIONS

# Python's words and the functions of a formula. Every format avoids them, so that a column has the
# same symbol in each of them wherever it can.
_RESERVED = frozenset([*keyword.kwlist, *TEXT_FUNCTIONS, "inf", "nan"])


def identifier(name: str) -> str:
    """Keep the letters of any script, and the digits.

    Examples
    --------
    >>> identifier("RH %"), identifier("2nd try"), identifier("Σ")
    ('RH', 'v2nd_try', 'Σ')
    """
    name = unicodedata.normalize("NFKC", name)  # Python compares identifiers in this form.
    kept = "".join(c if f"a{c}".isidentifier() and c.isprintable() else "_" for c in name)
    word = re.sub("_+", "_", kept).strip("_")
    return word if word.isidentifier() else f"v{word}"


def ascii_identifier(name: str) -> str:
    """Spell out Greek letters, drop accents, and keep only ASCII.

    Examples
    --------
    >>> ascii_identifier("Δ température")
    'Delta_temperature'
    """
    letters = (greek_name(c) or c for c in unicodedata.normalize("NFKD", name))
    return identifier("".join(letters).encode("ascii", "ignore").decode())


def greek_name(letter: str) -> str | None:
    match = re.fullmatch(r"GREEK (SMALL|CAPITAL) LETTER (\w+)", unicodedata.name(letter, ""))
    if match is None:
        return None
    word = match[2].lower().replace("lamda", "lambda")
    return word.title() if match[1] == "CAPITAL" else word


def distinct_symbols(
    wishes: Mapping[int, str],
    spell: Callable[[str], str] = identifier,
    reserved: Collection[str] = (),
) -> dict[int, str]:
    """Return a symbol for each name. Names that are valid as they stand have the first choice.

    Examples
    --------
    >>> distinct_symbols({0: "flow rate", 1: "flow_rate", 2: "lambda"})
    {0: 'flow_rate_2', 1: 'flow_rate', 2: 'lambda_'}
    """
    stems = {place: spell(name) for place, name in wishes.items()}
    taken, symbols = {*_RESERVED, *reserved}, {}
    numbering: Counter[str] = Counter()
    for place in sorted(wishes, key=lambda place: stems[place] != wishes[place]):
        stem = stems[place]
        symbol = f"{stem}_" if stem in _RESERVED or stem in reserved else stem
        while symbol in taken:
            numbering[stem] += 1
            symbol = f"{stem}_{numbering[stem] + 1}"
        taken.add(symbol)
        symbols[place] = symbol
    return {place: symbols[place] for place in wishes}
