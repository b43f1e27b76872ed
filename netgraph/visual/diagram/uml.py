"""The UML diagram of the elements, read from the classes themselves."""

from __future__ import annotations

import html
import inspect
from collections.abc import Sequence
from typing import NamedTuple

from netgraph.elements import Parameter, Summator, TNetElement
from netgraph.graph.dual import role_of
from netgraph.visual.diagram.canvas import Canvas, bezier, corners, towards
from netgraph.visual.diagram.glyphs import INK, NOTE_SIZE, STYLES, SYMBOL_SIZE
from netgraph.visual.diagram.rendering import Diagram
from netgraph.visual.diagram.writers.dot import position
from netgraph.visual.layout.boxes import Box, Cell, Wire
from netgraph.visual.layout.placement import lay_out
from netgraph.visual.lettering import printable, text_width

_NAME_ROW, _LINE, _PADDING = 22, 14, 6


class _Card(NamedTuple):
    """A class's box: its name, then a compartment each for attributes and operations."""

    cls: type
    compartments: list[list[str]]

    @property
    def size(self) -> tuple[int, int]:
        lines = [line for compartment in self.compartments for line in compartment]
        widths = [text_width(line, NOTE_SIZE) for line in lines]
        width = max([text_width(printable(self.cls.__name__), SYMBOL_SIZE + 1), *widths]) + 16
        return max(width, 150), _NAME_ROW + _LINE * len(lines) + _PADDING * len(self.compartments)

    def label(self, width: float) -> str:
        name = f"<b>{_escaped(self.cls.__name__)}</b>"
        fill = STYLES["bias"].fill
        if inspect.isabstract(self.cls):
            name, fill = f"<i>{name}</i>", "#ffffff"
        elif issubclass(self.cls, TNetElement):
            fill = STYLES[role_of(self.cls)].fill
        rows = [f'<td width="{width:g}" height="{_NAME_ROW}" bgcolor="{fill}">{name}</td>']
        for lines in self.compartments:
            text = "".join(f'{_escaped(line)}<br align="left"/>' for line in lines)
            rows.append(
                f'<td height="{_LINE * len(lines) + _PADDING}" align="left">'
                f'<font point-size="{NOTE_SIZE}">{text}</font></td>'
            )
        table = '<table border="0" cellborder="1" cellspacing="0" cellpadding="2" bgcolor="white">'
        return f"<{table}{''.join(f'<tr>{row}</tr>' for row in rows)}</table>>"


def draw_classes(*, only_built_in: bool = False) -> Diagram:
    """Draw the hierarchy of the element classes in UML. Abstract classes are in italics.

    Parameters
    ----------
    only_built_in : bool
        Leave out the classes that you have defined.

    Examples
    --------
    >>> "Multiquadric" in draw_classes().svg()
    True
    """
    defined = [c for c in TNetElement.classes.values() if c.is_built_in() or not only_built_in]
    lineages = (base for cls in defined for base in reversed(cls.__mro__))
    known = list(dict.fromkeys(cls for cls in lineages if issubclass(cls, TNetElement)))
    elements = list(dict.fromkeys(_family(TNetElement, known)))
    cards = {cls: _card(cls) for cls in [Parameter, *elements]}
    root, cells = Box(), {}
    for cls, card in cards.items():
        width, height = card.size
        cells[cls] = Cell(width, height / 2, height / 2, ordered=True, early=True)
        root.add(cells[cls])
    wires: dict[tuple[type, type], Wire] = {
        (base, cls): Wire(cells[base], cells[cls])
        for cls in elements
        for base in cls.__bases__
        if base in cells
    }
    wires[Parameter, TNetElement] = Wire(cells[Parameter], cells[TNetElement])
    for (base, cls), wire in wires.items():
        bases = [other for other in elements if (other, cls) in wires] or [base]
        wire.head.entries[wire] = 14 * (bases.index(base) - (len(bases) - 1) / 2)
    lay_out(root, list(wires.values()), buses=True)

    canvas = Canvas("classes")
    names = {cls: f"class{number}" for number, cls in enumerate(cards)}
    for cell in root.children:  # One width for a column's classes lines up their edges.
        widest = max(other.width for other in root.children if other.column == cell.column)
        cell.x, cell.width = cell.centre[0] - widest / 2, widest
    for (left, right), wire in wires.items():
        start = wire.tail.x + wire.tail.width, wire.tail.y
        end = wire.head.x, wire.head.y + wire.head.entries[wire]
        points = corners([start, *wire.points[1:-1], end])
        ends, look = [names[left], names[right]], {"arrowhead": "odiamond", "arrowsize": "1"}
        if left is not Parameter:  # A triangle points at the base; a diamond marks the holder.
            ends, points, look = (
                ends[::-1],
                points[::-1],
                {"arrowhead": "empty", "arrowsize": "1.1"},
            )
        tip, points[-1] = points[-1], towards(points[-1], points[-2], 13)
        curve = bezier(points, root.junctions)
        canvas.wire("-".join(ends), ends, curve, tip, color=INK, **look)
    canvas.bounds = (0, 0), (root.width, root.down)
    diagram = Diagram(canvas, "classes")
    for cls, cell in cells.items():  # Graphviz sets the cards, as tables.
        label, place = cards[cls].label(cell.width), position(canvas.at(cell.centre))
        diagram.dot.node(
            names[cls], label, id=names[cls], pos=place, shape="plain", fixedsize="false"
        )
    return diagram


def _family(cls: type, known: Sequence[type]) -> list[type]:
    """List a class and its descendants, with the largest branch in the middle for balance."""
    children = sorted((c for c in known if cls in c.__bases__), key=lambda c: len(c.__bases__))
    branches = [_family(child, known) for child in children]
    if len(largest := max(branches, key=len, default=[])) > 1:
        branches.remove(largest)
        branches.insert((len(branches) + 1) // 2, largest)
    return [cls, *(member for branch in branches for member in branch)]


def _card(cls: type) -> _Card:
    members = {name: member for name, member in vars(cls).items() if not name.startswith("_")}
    attributes = [name for name, member in members.items() if isinstance(member, property)]
    operations = [f"{name}()" for name, member in members.items() if inspect.isfunction(member)]
    if cls is TNetElement:
        return _Card(
            cls, [[*(n for n in vars(Summator()) if n[0] != "_"), *attributes], operations]
        )
    if cls is Parameter:
        return _Card(cls, [attributes])
    if not inspect.isabstract(cls):  # Every such class has both actions, so none repeats them.
        operations = [name for name in operations if name not in ("FAction()", "BAction()")]
    # The arguments of an element's own constructor are its parameters.
    arguments = (
        inspect.getfullargspec(vars(cls)["__init__"]).args if "__init__" in vars(cls) else []
    )
    attributes = [name for name in dict.fromkeys(arguments[1:] + attributes) if name != "name"]
    return _Card(cls, [[", ".join(names)] for names in (attributes, operations) if names])


def _escaped(text: str) -> str:
    return html.escape(printable(text)).replace("\\", "\\\\")
