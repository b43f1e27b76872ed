"""Putting a report's text, tables and pictures into its page."""

from __future__ import annotations

import base64
import re
import unicodedata
from collections.abc import Iterable
from functools import partial
from typing import Any

import jinja2
from markupsafe import Markup

_EXPONENTIAL = re.compile(r"(?<![\w.])\d[\d.]*e-\d+")
_WORD = r"""[^\s()\[\]*/,+=<>'"-]+"""


def render(names: Iterable[str], **contents: Any) -> str:
    """Fill the page. `names` are the user's, which may be written from right to left."""
    pages = jinja2.Environment(loader=jinja2.PackageLoader(__package__, "assets"), autoescape=True)
    longest_first = sorted(filter(_runs_leftward, names), key=len, reverse=True)
    words = re.compile(f"({'|'.join([*map(re.escape, longest_first), _WORD])})")
    pages.filters |= {"image": _image, "isolated": partial(_isolated, words)}
    return pages.get_template("report.html").render(contents)


def _image(svg: str) -> str:
    """As images, the pictures can neither clash with each other nor run anything."""
    return "data:image/svg+xml;base64," + base64.b64encode(svg.encode()).decode()


def _runs_leftward(text: str) -> bool:
    kinds = ("R", "AL", "AN", "RLE", "RLO", "RLI")
    return not text.isascii() and any(unicodedata.bidirectional(c) in kinds for c in text)


def _isolated(words: re.Pattern[str], text: str) -> Markup:
    """Keep an Arabic or Hebrew name from turning its neighbours round, as a − 5 into 5 − a."""
    isolate = Markup("<bdi>{}</bdi>").format
    pieces = words.split(text) if _runs_leftward(text) else [text]
    html = Markup().join(isolate(piece) if _runs_leftward(piece) else piece for piece in pieces)
    # A browser would break 1e-06 at its hyphen.
    return Markup(_EXPONENTIAL.sub(r'<span class="whole">\g<0></span>', str(html)))
