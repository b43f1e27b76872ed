"""A header further down a stream, as when logs are joined, which may order the columns anew."""

import re
import unicodedata
from functools import cached_property

from netgraph.tables.cells import COMMENT, is_number, split
from netgraph.tables.header import distinct_names
from netgraph.tables.preamble import Layout

Places = list[int | None]  # For each of the first header's columns, its cell in a row, if any.


class LaterHeaders:
    """Recognises the lines that give the first header's names again."""

    def __init__(self, layout: Layout) -> None:
        self._layout, self._names = layout, [_folded(name) for name in layout.names]
        self._given = [name for name in self._names if name]
        self._words = [name for name in self._given if any(map(str.isalpha, name))]

    def places_below(self, line: str) -> Places | None:
        """Tell where the columns are in the rows below a line, or None if it is no header."""
        text = _folded(line)
        if len(self._given) < 2 or not any(word in text for word in self._words):
            return None
        names = self._as_cells(line) or self._as_run(line)
        if names is None:
            return None
        # As when a model meets a table, letter case counts only where it tells two names apart.
        spelling = _plain if len(set(self._given)) < len(self._given) else _folded
        old, new = (
            distinct_names([spelling(name) or "\n" for name in header])
            for header in (self._layout.names, names)
        )
        found = {name: place for place, name in enumerate(new)}
        return [found.get(name) for name in old]

    def _as_cells(self, line: str) -> list[str] | None:
        """A row of words with at least half of the names. The others have been replaced."""
        cells = self._layout.fitted(split(line, self._layout.delimiter))
        if cells is None or COMMENT.match(line) or any(map(is_number, cells)):
            return None
        known = set(self._given).intersection(map(_folded, cells))
        return cells if 2 * len(known) >= len(set(self._given)) else None

    def _as_run(self, line: str) -> list[str] | None:
        """All the names in a run: in a comment, after a label, or glued to a row with no end."""
        name, run = self._patterns
        match = run.search(_plain(line))
        found = name.findall(match[1]) if match else []
        if sorted(map(_folded, found)) != sorted(self._given):
            return None
        order = iter(found)
        return [name and next(order) for name in self._names]

    @cached_property
    def _patterns(self) -> tuple[re.Pattern[str], re.Pattern[str]]:
        name = "|".join(map(re.escape, sorted(self._given, key=len, reverse=True)))
        gap = rf"""[\s,;|"{re.escape(self._layout.delimiter)}]"""
        run = rf"(?<![^\W\d])(?:(?:{name})(?:{gap}+|$)){{{len(self._given)}}}"
        return re.compile(name, re.I), re.compile(rf"({run})(?:(?:comment|remark|note)s?)?$", re.I)


def _plain(text: str) -> str:
    return unicodedata.normalize("NFC", " ".join(text.replace("\ufeff", " ").split()))


def _folded(text: str) -> str:
    return _plain(text).lower()
