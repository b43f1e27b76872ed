"""A canvas as DOT, from which Graphviz renders PNG and PDF."""

from __future__ import annotations

import graphviz

from netgraph.visual.diagram.canvas import FONT, PAD, POINT, Canvas, Curve, Frame, Shape, Text
from netgraph.visual.diagram.glyphs import INK, NOTE_SIZE, SYMBOL_SIZE
from netgraph.visual.layout.boxes import Point
from netgraph.visual.lettering import literal, tooltip

_SHAPES: dict[str, dict[str, str]] = {
    "pill": {"shape": "box", "style": "rounded"},
    "rounded": {"shape": "box", "style": "rounded"},
    "right": {"shape": "cds"},
    "left": {"shape": "cds", "orientation": "180"},
    "right tip": {"shape": "triangle", "orientation": "270"},
    "left tip": {"shape": "triangle", "orientation": "90"},
    "slanted": {"shape": "parallelogram"},
    "dot": {"shape": "circle"},
    "stack": {"shape": "box3d"},
}


def as_dot(canvas: Canvas) -> graphviz.Digraph:
    """Return a graph in which everything has its position."""
    dot = graphviz.Digraph(
        canvas.name,
        graph_attr={
            "layout": "nop2",
            "outputorder": "edgesfirst",
            "pad": f"{PAD / 72:g}",
            "fontname": FONT,
        },
        node_attr={"fixedsize": "shape", "fontname": FONT, "fontsize": str(SYMBOL_SIZE)},
        edge_attr={"arrowsize": "0.65", "fontname": FONT, "fontsize": str(NOTE_SIZE)},
    )
    dot.node_attr.update(color=INK, fontcolor=INK)
    for frame in canvas.frames:
        _frame(dot, frame)
    for mark in canvas.marks:
        if isinstance(mark, Shape):
            _shape(dot, mark)
        else:
            _text(dot, mark)
    for curve in canvas.curves:
        _curve(dot, curve)
    for number, corner in enumerate(canvas.bounds):
        dot.node(f"corner{number}", "", pos=position(corner), shape="plain", style="invis")
    return dot


def position(point: Point) -> str:
    return f"{point[0] + 0.0:.10g},{0.0 - point[1]:.10g}"


def _attributes(look: dict[str, str]) -> dict[str, str]:
    return {key: tooltip(value) if key == "tooltip" else value for key, value in look.items()}


def _frame(dot: graphviz.Digraph, frame: Frame) -> None:
    (left, top), (right, bottom) = frame.top_left, frame.bottom_right
    with dot.subgraph(name=f"cluster-{frame.id}") as cluster:
        cluster.attr(id=frame.id, bb=f"{position((left, bottom))},{position((right, top))}")
        cluster.attr(label=literal(frame.title.text), lp=position(frame.title.centre))
        cluster.attr(fontsize=str(frame.title.size), fontcolor=frame.title.colour)
        cluster.attr(style="rounded,filled", **frame.look)


def _shape(dot: graphviz.Digraph, shape: Shape) -> None:
    (width, height), look = shape.size, _attributes(shape.look)
    form = {"shape": shape.form} | _SHAPES.get(shape.form, {})
    if form["shape"] == "cds":  # Graphviz leaves some of this shape's height empty.
        height += min(height / 2, POINT)
    if shape.caption:
        look |= {"xlabel": literal(shape.caption.text), "xlp": position(shape.caption.centre)}
    styles = ["filled", form.pop("style", ""), look.pop("style", "")]
    dot.node(
        shape.id,
        literal(shape.text),
        id=shape.id,
        pos=position(shape.centre),
        width=f"{width / 72:.3f}",
        height=f"{height / 72:.3f}",
        style=",".join(filter(None, styles)),
        **form,
        **look,
    )


def _text(dot: graphviz.Digraph, text: Text) -> None:
    label, look = literal(text.text), {"shape": "plain", "fixedsize": "false"}
    if text.width:
        label += r"\l"
        look |= {"shape": "none", "width": f"{text.width / 72:.3f}", "height": "0", "margin": "0"}
    look |= {"fontcolor": text.colour, "fontsize": str(text.size)}
    dot.node(text.id, label, id=text.id, pos=position(text.centre), **look)


def _curve(dot: graphviz.Digraph, curve: Curve) -> None:
    points, look = [*map(position, curve.points)], _attributes(curve.look)
    if curve.tip:
        points.insert(0, f"e,{position(curve.tip)}")
    else:
        look["dir"] = "none"
    if note := curve.note:
        look |= {"label": literal(note.text), "lp": position(note.centre), "fontcolor": note.colour}
    dot.edge(*curve.ends, id=curve.id, pos=" ".join(points), **look)
