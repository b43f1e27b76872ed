"""The key to a picture. It lists only what the picture uses."""

from __future__ import annotations

from typing import NamedTuple

from netgraph.visual.diagram.canvas import Canvas
from netgraph.visual.diagram.glyphs import (
    DUAL,
    FIXED_SIZES,
    GAIN,
    GRADIENT,
    MUTED,
    NOTE_SIZE,
    SIGNAL,
    STYLES,
    Glyph,
    meaning_of,
)
from netgraph.visual.diagram.panel import (
    FAINT,
    NEGATIVE,
    POSITIVE,
    WIRE,
    Panel,
    paint_glyph,
    paint_junction,
)
from netgraph.visual.layout.boxes import Point
from netgraph.visual.lettering import text_width

_ROW, _SAMPLE, _LEAST_WIDTH = 21, 22, 440
_NUMBERS = {SIGNAL: "signal sent", DUAL: "dual signal received", GRADIENT: "gradient", GAIN: "gain"}


class _Entry(NamedTuple):
    sample: Glyph | str | None  # A node, or the colour of an arc or a number.
    meaning: str


class Legend:
    """Entries in rows, as wide as the picture above them."""

    def __init__(self, panel: Panel, view: str) -> None:
        self.view = view
        self.places: list[tuple[Point, _Entry]] = []
        x = y = self.width = 0.0
        for entry in _entries(panel, view):
            width = _width(entry.meaning) + (_SAMPLE + 5) * bool(entry.sample)
            if x and x + width > max(panel.size[0], _LEAST_WIDTH):
                x, y = 0.0, y + _ROW
            self.places.append(((x, y + _ROW / 2), entry))
            self.width = max(self.width, x + width)
            x += width + 12
        self.height = y + _ROW

    def paint(self, canvas: Canvas, corner: Point) -> None:
        for (x, y), (sample, meaning) in self.places:
            x, y = x + corner[0], y + corner[1]
            centre = x + _SAMPLE / 2, y
            if isinstance(sample, Glyph) and sample.kind == "branch point":
                paint_junction(canvas, self.view, centre)
            elif isinstance(sample, Glyph):
                size = (15, 15) if sample.kind in FIXED_SIZES else (_SAMPLE, 13)
                paint_glyph(canvas, self.view, canvas.fresh_id(), sample, centre, size, {})
            elif sample in _NUMBERS:
                canvas.text(centre, "1.5", sample)
            elif sample == WIRE[self.view] + FAINT:
                canvas.text(centre, "– – –", sample)
            elif sample:
                look = {"fillcolor": sample, "color": sample}
                canvas.shape(canvas.fresh_id(), "box", centre, (_SAMPLE, 2.5), **look)
            left = x + (_SAMPLE + 5) * bool(sample)
            width = _width(meaning)
            canvas.text((left + width / 2, y), meaning, MUTED, width=width)


def _width(meaning: str) -> int:
    return round(1.15 * text_width(meaning, NOTE_SIZE))  # A machine with no Arial has wider fonts.


def _entries(panel: Panel, view: str) -> list[_Entry]:
    glyphs = panel.glyphs[view].values()
    kinds = {glyph.kind for glyph in glyphs} | ({"branch point"} if panel.junctions else set())
    entries = [
        _Entry(Glyph(kind, ""), meaning_of(kind, view == "dual"))
        for kind in STYLES
        if kind in kinds
    ]
    if any(glyph.kind == "gain" and glyph.text[-1] in "″‴⁾" for glyph in glyphs):
        entries.append(_Entry(Glyph("gain", "″"), "the slope of a gain by its taps"))
    if any(link.is_tap for link in panel.wires):
        entries.append(_Entry(WIRE[view] + FAINT, "tap: a signal that sets a gain"))
    if any(glyph.frozen for glyph in glyphs):
        entries.append(_Entry(Glyph("synapse", "", frozen=True), "frozen"))
    if any(glyph.shared for glyph in glyphs):
        entries.append(_Entry(Glyph("synapse", "", shared=True), "shared parameter"))
    colours = {note.colour for glyph in glyphs for note in glyph.above + glyph.below}
    entries += [_Entry(colour, name) for colour, name in _NUMBERS.items() if colour in colours]
    if not panel.buses and (strengths := panel.strengths(view)):
        noun = "gradient" if "gradients" in panel.numbers[view] else "weight"
        largest = panel.labeller.figure(max(map(abs, strengths.values())))
        entries += [_Entry(POSITIVE, f"positive {noun}"), _Entry(NEGATIVE, f"negative {noun}")]
        entries.append(_Entry(None, f"widest arc: {largest}"))
        if any(link.weight and link.weight.frozen for link in strengths):
            entries.append(_Entry(None, "dashed arc: frozen"))
    if any(link.count > 1 and not link.is_tap for link in panel.wires):
        entries.append(_Entry(MUTED, "arcs, with their number"))
    return entries
