"""The shape, colour and text of each node, in the forward graph and in its dual."""

from __future__ import annotations

import inspect
import math
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from netgraph.elements import (
    Bias,
    Converter,
    Delay,
    Exponentiation,
    Input,
    Multiplier,
    Output,
    Parameter,
    Summator,
    TNetElement,
)
from netgraph.elements.choices import And, Equal, Extreme, NotEqual, Or, Switch
from netgraph.elements.functions import Hypot, LogAddExp
from netgraph.elements.group import Group, GroupKind
from netgraph.elements.links import Divider
from netgraph.graph.dual import DUALITY, role_of
from netgraph.graph.wiring import Graph
from netgraph.visual.diagram.derivatives import dual_title, fraction, origin, result_of
from netgraph.visual.diagram.folding import Link, Unit
from netgraph.visual.diagram.naming import (
    activation,
    column_name,
    given_name,
    group_title,
    is_implied,
    naming_group,
    parameter_name,
    primed,
    signal_name,
    symbol_of,
    without_copy_marks,
)
from netgraph.visual.lettering import DIGITS, counted, figure, printable, text_width, typeset

INK, MUTED, SIGNAL, DUAL, GRADIENT = "#222b36", "#5b6573", "#0b62a4", "#b5400a", "#7b2d8b"
GAIN = "#0a6b4d"
SYMBOL_SIZE, NOTE_SIZE, LINE = 13, 11, 13


class Style(NamedTuple):
    """A kind of node. Shape and text tell the kinds apart; the colour only helps."""

    fill: str
    shape: str
    meaning: str


# The fills are tints of Okabe and Ito's palette for colour-blind readers.
STYLES: dict[str, Style] = {
    "terminal": Style("#ffffff", "pill", "input, output"),
    "synapse": Style("#bfe1f6", "right", "synapse"),
    "bias": Style("#e3e6ea", "slanted", "bias"),
    "summator": Style("#f9e97a", "circle", "summator"),
    "branch point": Style("#f9e97a", "dot", "branch point"),
    "converter": Style("#9fdcc4", "box", "converter"),
    "gain": Style("#9fdcc4", "right", "gain: the dual signal times a slope"),
    "result": Style("#f9e97a", "pill", "derivative"),
    "multiplier": Style("#f6b779", "diamond", "multiplier"),
    "divider": Style("#f6b779", "diamond", "divider"),
    "selector": Style("#d3cdf2", "trapezium", "selector: passes one signal on"),
    "comparison": Style("#ffffff", "ellipse", "comparison: 1 if true, else 0"),
    GroupKind.SOFTMAX: Style("#9fdcc4", "stack", "softmax: shares that sum to 1"),
    "delay": Style("#e6bcd5", "square", "delay"),
    "advance": Style("#e6bcd5", "square", "advance"),
    "other": Style("#d3cdf2", "octagon", "other element"),
    GroupKind.SCALING: Style("#f1f2f4", "hexagon", "fixed scaling"),
    GroupKind.NEURON: Style("#9fdcc4", "rounded", "neuron"),
    "linear": Style("#f9e97a", "pill", "linear neuron"),
    GroupKind.LAYER: Style("#dcebf7", "stack", "folded layer"),
}
_DUAL_MEANINGS = {  # For the kinds that keep their shape, but not their work.
    "terminal": "derivative of the error E",
    "synapse": "synapse: the same gain",
    "multiplier": "multiplier: a gain by the other factors",
    "divider": "divider: a gain on each arc",
    "selector": "selector: back to the chosen source",
    "comparison": "comparison: nothing goes back",
    GroupKind.SOFTMAX: "softmax: a gain by each derivative",
    "gain": "the same gain; its taps get its slope",
    "result": "derivative: passes it on",
    "other": "gain by each derivative",
    "neuron": "neuron: a sum, then a gain",
}
_BARE_SYMBOLS = {
    "branch point": "",
    "advance": "z⁺¹",
    "comparison": "0",
}  # Others get a prime.
_SYMMETRIC = Summator, Extreme, Equal, NotEqual, And, Or, Hypot, LogAddExp
PORT = 14  # Between the wires at one side of a folded node.
FIXED_SIZES = {"summator": 30, "multiplier": 40, "divider": 48, "delay": 30}
# The share of a shape's width that its text may use, and the margin that the text needs there.
# A slant grows with the width, and a tip takes the same from either side of centred text.
_TEXT_ROOM = {
    "right": (0.96, 26),
    "slanted": (0.7, 10),
    "trapezium": (0.7, 8),
    "hexagon": (0.7, 4),
    "ellipse": (0.9, 18),
    "box": (0.96, 20),
    "stack": (0.94, 24),
}
_SLOPED = "converter", "multiplier", "divider", "selector", "other"  # Their gains vary.


class Note(NamedTuple):
    text: str
    colour: str


@dataclass
class Glyph:
    """A node as one view shows it."""

    kind: str
    text: str
    caption: str = ""
    tooltip: str = ""
    frozen: bool = False
    shared: bool = False
    above: list[Note] = field(default_factory=list)
    below: list[Note] = field(default_factory=list)
    least_width: int = 36
    ports: int = 1

    @property
    def size(self) -> tuple[int, int]:
        if self.kind in FIXED_SIZES:
            return FIXED_SIZES[self.kind], FIXED_SIZES[self.kind]
        share, margin = _TEXT_ROOM.get(STYLES[self.kind].shape, (0.94, 16))
        width = math.ceil((text_width(self.text, SYMBOL_SIZE) + margin) / share)
        lines = self.text.count("\n")
        height = 24 + 17 * lines + 12 * (self.kind == "layer")
        return max(width, self.least_width), max(height, PORT * self.ports)


class Labeller:
    """Makes the glyphs of one network."""

    def __init__(self, net: Graph, digits: int = DIGITS) -> None:
        self.net, self.digits = net, digits
        self.keys = {parameter: key for key, parameter in net.parameters.items()}
        self.holders = Counter(p for element in net.elements for p in element.parameters.values())

    def figure(self, *values: float) -> str:
        return ", ".join(figure(value, self.digits) for value in values)

    def glyph(self, unit: Unit, dual: bool, numbers: Collection[str]) -> Glyph:
        if unit.kind == "layer" and not unit.group:
            return Glyph("layer", self._summary(unit))
        exits = unit.exits
        element = exits[-1]
        if unit.kind == "element":
            glyph = self._element(element, dual, numbers)
        elif unit.kind == GroupKind.LAYER:
            glyph = Glyph("layer", self._summary(unit))
        elif unit.kind == GroupKind.SCALING:
            last = [symbol_of(e) for e in unit.elements if isinstance(e, Converter)][-1:]
            lines = column_name(unit), ", ".join(["scale", *last])
            glyph = Glyph(GroupKind.SCALING, "\n".join(filter(None, lines)))
        elif unit.kind == GroupKind.GAIN and unit.group:
            glyph = self.gain(unit.group)
        elif unit.kind == GroupKind.SOFTMAX:
            glyph = Glyph(GroupKind.SOFTMAX, primed(GroupKind.SOFTMAX, dual))
        else:
            glyph = self._result(element) or _neuron(unit, dual)
        if unit.kind in ("element", GroupKind.NEURON):
            held = [p for member in unit.elements for p in member.parameters.values()]
            glyph.frozen = bool(held) and all(p.frozen for p in held)
            glyph.frozen &= glyph.kind not in ("delay", "converter") or not is_implied(element)
            glyph.shared = any(self.holders[p] > 1 and not _is_constant(p) for p in held)
        glyph.tooltip = printable(unit.name or element.name)
        for name, colour in ("signals", SIGNAL), ("duals", DUAL):
            values = [e.FOut if name == "signals" else e.BIn for e in exits]
            if name in numbers and None not in values:
                glyph.above.append(Note(self.figure(*values), colour))
        if dual and "gains" in numbers and unit.kind in ("element", GroupKind.NEURON):
            sloped = [e for e in unit.elements if role_of(type(e)) in _SLOPED]
            if len(sloped) == 1 == len(sloped[0].Prev):  # Several gains go on their arcs.
                glyph.below.insert(0, Note(f"× {self.figure(_sent_back(sloped[0], 1)[0])}", GAIN))
        return glyph

    def arc_gain(self, link: Link) -> str:
        """Return an arc's note in the dual graph, with the value of its gain if that varies."""
        note, element = arc_note(link, dual=True), link.head.elements[0]
        if (
            link.head.kind != "element"
            or role_of(type(element)) not in _SLOPED
            or len(element.Prev) < 2
        ):
            return note
        value = self.figure(_sent_back(element, 1)[link.place])
        return f"{note} = {value}" if note.startswith("×") else f"{note} × {value}".lstrip()

    def gain(self, group: Group) -> Glyph:
        """Like a synapse, a gain is the same in both directions."""
        element, order = origin(self.net, group)
        if element is None:
            return Glyph("gain", primed("f", order))
        neuron = element.enclosing(GroupKind.NEURON)
        caption = group_title(neuron) if neuron else given_name(element)
        return Glyph("gain", primed(symbol_of(element), order), caption)

    def title(self, group: Group) -> str:
        if group.kind == GroupKind.GAIN:
            gain = self.gain(group)
            return ": ".join(filter(None, [gain.caption, gain.text]))
        return dual_title(self.net, group) if group.kind == GroupKind.DUAL else group_title(group)

    def _result(self, element: TNetElement) -> Glyph | None:
        result = result_of(self.net, element)
        return Glyph("result", fraction(*result)) if result else None

    def _element(self, element: TNetElement, dual: bool, numbers: Collection[str]) -> Glyph:
        kind = role_of(type(element))
        if result := self._result(element):
            return result
        glyph = Glyph(kind, "", caption=given_name(element))
        held = {self._name(element, role): p for role, p in element.parameters.items()}
        if kind == "terminal":
            name = typeset(element.name)
            glyph.text, glyph.caption = f"∂E/∂{name}" if dual else name, ""
        elif kind in ("synapse", "bias"):
            ((name, parameter),) = held.items()
            glyph.text = (
                f"{name} = {self.figure(parameter.value)}" if "weights" in numbers else name
            )
            if _is_constant(parameter) and not glyph.caption:
                glyph.text = self.figure(parameter.value)  # A constant is best known by its value.
            if _is_named_after(glyph.caption, name) or naming_group(element):
                glyph.caption = ""
        else:
            glyph.text = primed(symbol_of(element), dual)
            if dual:
                glyph.text = _BARE_SYMBOLS.get(_dual_kind(kind), glyph.text)
            if naming_group(element):
                glyph.caption = ""
            for name, p in held.items():
                implied = _is_constant(p) and is_implied(element)
                if "weights" in numbers and not implied:
                    glyph.below.append(
                        Note(f"{name} = {self.figure(p.value)}", MUTED if p.frozen else INK)
                    )
                elif p.name:
                    glyph.below.append(Note(name, INK))
        glyph.below += self._gradients(element, numbers)
        return glyph

    def _gradients(self, element: TNetElement, numbers: Collection[str]) -> list[Note]:
        notes = []
        for place, (role, p) in enumerate(element.parameters.items(), len(element.Prev)):
            if p.frozen:
                continue
            if "gradients" in numbers:
                name = self._name(element, role)
                notes.append(Note(f"∂E/∂{name} = {self.figure(p.dual)}", GRADIENT))
            if "shares" in numbers and self.holders[p] > 1 and not isinstance(element, Delay):
                share = _sent_back(element, element.BIn)[place]
                notes.append(Note(f"share {self.figure(share)}", GRADIENT))
        return notes

    def biases(self, neuron: Unit, numbers: Collection[str]) -> list[Note]:
        """Return the numbers that go below a folded neuron, whose arcs show its other weights."""
        notes = []
        for bias in (element for element in neuron.elements if isinstance(element, Bias)):
            ((role, p),) = bias.parameters.items()
            if "weights" in numbers:
                notes.append(Note(f"{self._name(bias, role)} = {self.figure(p.value)}", INK))
            notes += self._gradients(bias, numbers)
        return notes

    def _name(self, element: TNetElement, role: str) -> str:
        parameter = element.parameters[role]
        return parameter_name(element, role, self.keys[parameter], self.holders[parameter] > 1)

    def _summary(self, layer: Unit) -> str:
        first = layer.elements[0]
        if isinstance(first, (Input, Output)):
            names = [typeset(element.name) for element in layer.elements]
            shown = names if len(names) <= 4 else [*names[:2], "⋮", names[-1]]
            return "\n".join([counted(len(names), type(first).__name__.lower()), *shown])
        within = (inner for part in layer.parts for inner in part.parts or [part])
        parts = [part for part in within if not result_of(self.net, part.exits[-1])]
        results = (result_of(self.net, e) for e in layer.elements)
        gains = [part for part in parts if part.kind == GroupKind.GAIN]
        kinds = Counter(map(self._noun, gains or parts))  # In a dual, the rest only joins them.
        lines = [f"{count:,} × {kind}" for kind, count in kinds.most_common(4)]
        if len(kinds) > 4:
            lines.append(f"{sum(count for _, count in kinds.most_common()[4:]):,} others")
        weights = {p for e in layer.elements for p in e.parameters.values() if not p.frozen}
        if weights:
            are_shared = all(self.holders[p] > 1 for p in weights)
            lines.append(counted(len(weights), "shared " * are_shared + "weight"))
        if found := [fraction(*result) for result in results if result]:
            lines.append(", ".join(found[:3] + ["…"] * (len(found) > 3)))
        return "\n".join(filter(None, [printable(layer.name), *lines]))

    def _noun(self, part: Unit) -> str:
        if part.kind == GroupKind.GAIN and part.group:
            return self.gain(part.group).text
        if part.kind in (GroupKind.SCALING, GroupKind.SOFTMAX):
            return "scale" if part.kind == GroupKind.SCALING else GroupKind.SOFTMAX
        kind = "linear" if part.kind == "neuron" else type(part.elements[0]).__name__.lower()
        return activation(part) or kind.replace("summator", "Σ")


def _sent_back(element: TNetElement, dual: float) -> list[float]:
    """Return what this dual signal becomes for each source, and then for each parameter."""
    values = [source.FOut for source in element.Prev]
    values += [parameter.value for parameter in element.parameters.values()]
    with np.errstate(all="ignore"):
        return [*map(float, element.BAction(*np.array([dual, *values])))]


def _is_constant(parameter: Parameter) -> bool:
    return parameter.frozen and not parameter.name


def _is_named_after(caption: str, parameter: str) -> bool:
    """The synapse w[2] of an unrolled network holds w, and needs no second label."""
    return parameter in (caption, typeset(without_copy_marks(caption)))


def _dual_kind(kind: str) -> str:
    return DUALITY[kind].role if kind in DUALITY else kind


def shape_of(kind: str, dual: bool) -> str:
    """Return a node's outline. In the dual graph, what points along the arcs turns round."""
    return STYLES[_dual_kind(kind)].shape.replace("right", "left") if dual else STYLES[kind].shape


def meaning_of(kind: str, dual: bool) -> str:
    """Return a node's entry in the key."""
    if dual and _dual_kind(kind) != kind:
        return f"{_dual_kind(kind)}, was a {kind}"
    return _DUAL_MEANINGS[kind] if dual and kind in _DUAL_MEANINGS else STYLES[kind].meaning


def arc_note(link: Link, dual: bool) -> str:
    """Return what an arc needs said: its count, a multiplier's gain, or which argument it is."""
    if link.head.kind == "layer":
        return f"{link.count:,}" if link.count > 1 and not link.is_tap else ""
    element = link.head.elements[0]
    if link.head.kind != "element" or len(element.Prev) < 2 or isinstance(element, _SYMMETRIC):
        return ""
    if isinstance(element, Multiplier):
        if not dual or len(element.Prev) > 2:
            return ""
        return f"× {signal_name(element.Prev[1 - link.place])}"
    if isinstance(element, Exponentiation):
        return "xp"[link.place]
    if isinstance(element, Divider) and dual:
        return ("× 1/b", "× −a/b²")[link.place]
    if isinstance(element, Switch):
        return ("if", "then", "else")[link.place]
    arguments = inspect.getfullargspec(element.FAction).args[1:]
    return printable(arguments[link.place]) if link.place < len(arguments) else str(link.place + 1)


def _neuron(unit: Unit, dual: bool) -> Glyph:
    name = group_title(unit.group) if unit.group else given_name(unit.exits[-1])
    function = activation(unit)
    symbol = primed(function, dual) if function else "" if dual else "Σ"
    text = ": ".join(filter(None, [name, symbol])) or "•"
    return Glyph("neuron" if function else "linear", text)
