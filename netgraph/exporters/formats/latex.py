"""The formula as LaTeX, to be put into a document that loads amsmath."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence

from netgraph.exporters.identifiers import ascii_identifier, distinct_symbols, greek_name
from netgraph.exporters.listing import Listing
from netgraph.exporters.printer import Dialect, Piece, folded
from netgraph.tape.notation import PRODUCT, Row, Spelling

_WIDTH = 90  # Characters of source that fill about a line of print.
_NAME = r"\netgraphname"  # Chooses between a name as typed and its stand-in.
NAME_CHOICE = rf"\providecommand{{{_NAME}}}[2]{{#2}}"
_GREEK = {letter: greek_name(letter) for letter in "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩ"}
_ESCAPES = {
    **{sign: f"\\{sign}" for sign in "#$%&_{}"},
    **{sign: rf"\symbol{{{ord(sign)}}}" for sign in "\\^~\"`'"},
}


def _pairs(characters: str, words: str) -> dict[str, str]:
    return dict(zip(characters, words.split(), strict=True))


# What LaTeX's own fonts can show, with no package. Accents are those of formulas, which unlike
# those of text also fit Greek letters.
_SIGNS = _GREEK | _pairs(
    "ς·⋅×÷±∓≤≥≠≈∼∝∞√∂∇∆∑∏∫→←↑↓•†§£ħ",
    "varsigma cdot cdot times div pm mp le ge ne approx sim propto infty surd partial nabla Delta "
    "Sigma Pi smallint to gets uparrow downarrow bullet dagger mathsection mathsterling hbar",
)
_LETTERS = {
    **{sign: rf"\ensuremath{{\{name}}}" for sign, name in _SIGNS.items()},
    **{
        c: rf"\textrm{{\{name}}}"
        for c, name in _pairs("ßæÆœŒøØłŁı", "ss ae AE oe OE o O l L i").items()
    },
    **dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧο−–—‐⁄∕", "ABEZHIKMNOPTXo----//", strict=True)),
    **dict.fromkeys("‘’ʼ", _ESCAPES["'"]),
    **dict.fromkeys("“”„«»", _ESCAPES['"']),
    "°": r"\ensuremath{{}^\circ}",
    "′": r"\ensuremath{{}'}",
}
_ACCENTS = _pairs(  # By their codes, since amsmath's \dot and \bar fail when nested through text.
    "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030c\u20d7",
    "7012 7013 705E 707E 7016 7015 705F 707F 7017 7014 017E",
)
_TEXT_ACCENTS = _pairs("\u030b\u0323\u0327", "H d c")
_STYLES = {"<sub>": r"\textsubscript", "<super>": r"\textsuperscript", "<fraction>": r"\ "}
_ROMANISED = _pairs(
    "абвгґдеёєжзиіїйклмнопрстуўфхцчшщыэюяђјљњћџ",
    "a b v g g d e yo ye zh z i i yi y k l m n o p r s t u w f kh ts ch sh shch y e yu ya dj j lj "
    "nj c dz",
) | dict.fromkeys("ъь", _ESCAPES["'"])


class _LaTeX(Dialect):
    infinity, not_a_number = r"\infty", r"\mathrm{NaN}"

    def spelling(self, row: Row) -> Spelling:
        return row.latex

    def digits(self, value: float) -> Piece:
        digits, _, exponent = super().digits(value).text.partition("e")
        return (
            Piece(rf"{digits} \cdot 10^{{{int(exponent)}}}", PRODUCT) if exponent else Piece(digits)
        )

    def bracket(self, text: str) -> str:
        # A line cannot break between \left and \right, so only what is tall and short gets them.
        is_tall = r"\frac" in text and len(text) < _WIDTH
        return rf"{{\left({text}\right)}}" if is_tall else f"({text})"

    def fitted(self, row: Row, operands: Sequence[Piece]) -> Spelling:
        # A line cannot break inside a fraction either.
        is_long = row.name == "div" and any(len(operand.text) >= _WIDTH for operand in operands)
        return row.text if is_long else row.latex


def _symbol(identifier: str) -> str:
    """Set x1 as x₁, alpha as α, and a longer name as one word."""
    stem = identifier.rstrip("0123456789")
    index = identifier[len(stem) :]
    if len(stem) > 1 and stem not in _GREEK.values():
        return r"\mathit{{{}}}".format(identifier.replace("_", r"\_"))
    return ("\\" + stem if len(stem) > 1 else stem) + (f"_{{{index}}}" if index else "")


def as_text(name: str, font: str = "texttt") -> str:
    """Set a name as text. One that needs other fonts is also given as typed."""
    name = unicodedata.normalize("NFC", "".join(c if c.isprintable() else " " for c in name))
    pieces: list[str] = []
    is_faithful = True
    for character in name:
        if (shown := _shown(character, pieces[-1] if pieces else "")) is None:
            is_faithful = False
            pieces.append(_stand_in(character))
        elif unicodedata.combining(character):
            pieces[-1:] = [shown]
        else:
            pieces.append(shown)
    plain, typed = (
        r"\{}{{{}}}".format(font, re.sub("-(?=-)", "-{}", "".join(parts)))
        for parts in (pieces, (_ESCAPES.get(c, c) for c in name))
    )
    return plain if is_faithful else rf"{_NAME}{{{typed}}}{{{plain}}}"


def _shown(character: str, before: str = "") -> str | None:
    """Set a character, or an accent on what is `before` it, or return None if no font has it."""
    if character.isascii():
        return _ESCAPES.get(character, character)
    if character in _LETTERS:
        return _LETTERS[character]
    if character in _ACCENTS:
        base = {"i": r"\i", "j": r"\j"}.get(before, before)
        return rf"\ensuremath{{\mathaccent{int(_ACCENTS[character], 16)}{{\hbox{{{base}}}}}}}"
    if character in _TEXT_ACCENTS:
        return rf"\textrm{{\{_TEXT_ACCENTS[character]}{{{before}}}}}"
    parts = unicodedata.normalize("NFKD", character)  # ₂ is 2, µ is μ, and é is e with an accent.
    if parts == character:
        return None
    done = last = ""
    for part in parts:
        if (shown := _shown(part, last)) is None:
            return None
        done, last = done + ("" if unicodedata.combining(part) else last), shown
    tag = unicodedata.decomposition(character).partition(" ")[0]
    command = _STYLES.get(tag)
    return f"{command}{{{done}{last}}}" if command else done + last


def _stand_in(character: str) -> str:
    """Romanise Cyrillic, drop a rare accent, name a symbol, or else give the code point."""
    if roman := _ROMANISED.get(character.lower()):
        return roman[0].upper() + roman[1:] if character.isupper() else roman
    if (base := unicodedata.normalize("NFD", character)[0]).isascii() and base.isalpha():
        return base
    is_symbol = unicodedata.category(character).startswith("S")
    word = unicodedata.name(character).lower() if is_symbol else f"U+{ord(character):04X}"
    return rf"[{word}]\allowbreak{{}}"


def latex_source(listing: Listing) -> str:
    identifiers = distinct_symbols(listing.wishes, ascii_identifier)
    symbols, dialect = {place: _symbol(word) for place, word in identifiers.items()}, _LaTeX()
    rows = [
        f"{symbol} &= " + " \\\\\n  &\\quad ".join(folded(expression, _WIDTH))
        for symbol, expression in dialect.statements(listing.terms, symbols)
    ]
    notes = [
        f"${_symbol(word)}$ is {as_text(name)}." for word, name in listing.renamed(identifiers)
    ] + [
        f"${symbols[held]}$ is ${dialect.number(value)}$ at the first step, "
        f"and then the ${symbols[following]}$ of the step before."
        for held, following, value in zip(
            listing.held, listing.next_held, listing.net.state.tolist(), strict=True
        )
    ]
    notes += [f"${symbols[p]}$ is {as_text(what)}." for p, what in listing.meanings.items()]
    lines = [
        r"% A network exported by netgraph. It needs \usepackage{amsmath}.",
        r"{\allowdisplaybreaks",
        r"\begin{align*}",
        " \\\\\n".join(rows),
        r"\end{align*}}",
        *[NAME_CHOICE] * any(_NAME in note for note in notes),
        *notes,
    ]
    return "\n".join(lines) + "\n"
