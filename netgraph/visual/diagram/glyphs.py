"""The shape, colour and text of each node, in the forward graph and in its dual."""

from __future__ import annotations

import inspect
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NamedTuple

from netgraph.elements import (
    Bias,
    Converter,
    Exponentiation,
    Input,
    Multiplier,
    Output,
    Parameter,
    Summator,
    Synapse,
    TNetElement,
)
from netgraph.elements.group import GroupKind
from netgraph.graph.dual import DUALITY, role_of
from netgraph.graph.wiring import Graph
from netgraph.visual.diagram.folding import Link, Unit
from netgraph.visual.diagram.naming import (
    activation,
    given_name,
    is_implied,
    naming_group,
    primed,
    short_name,
    signal_name,
    symbol_of,
)
from netgraph.visual.lettering import counted, figure, printable, text_width, typeset

INK, MUTED, SIGNAL, DUAL, GRADIENT = "#222b36", "#5b6573", "#0b62a4", "#b5400a", "#7b2d8b"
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
    "gain": Style("#9fdcc4", "right", "gain"),
    "multiplier": Style("#f6b779", "diamond", "multiplier"),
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
    "other": "gain by each derivative",
    "neuron": "neuron: a sum, then a gain",
}
_BARE_SYMBOLS = {"branch point": "", "advance": "z⁺¹"}  # Any other symbol gets a prime.
FIXED_SIZES = {"summator": 30, "multiplier": 40, "delay": 30}
_MARGINS = {"synapse": 20, "bias": 24, "converter": 22, GroupKind.SCALING: 20}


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

    @property
    def size(self) -> tuple[int, int]:
        if self.kind in FIXED_SIZES:
            return FIXED_SIZES[self.kind], FIXED_SIZES[self.kind]
        width = text_width(self.text, SYMBOL_SIZE) + _MARGINS.get(self.kind, 18)
        lines = self.text.count("\n")
        return max(width, self.least_width), (24 + 16 * lines + 12 * (self.kind == "layer"))


class Labeller:
    """Makes the glyphs of one network."""

    def __init__(self, net: Graph) -> None:
        self.keys = {parameter: key for key, parameter in net.parameters.items()}
        self.holders = Counter(p for element in net.elements for p in element.parameters.values())

    def glyph(self, unit: Unit, dual: bool, numbers: Collection[str]) -> Glyph:
        if unit.kind == "layer":
            return Glyph("layer", _summary(unit))
        element = unit.exit
        if unit.kind == "element":
            glyph = self._element(element, dual, numbers)
        elif unit.kind == GroupKind.SCALING:
            last = [symbol_of(e) for e in unit.elements if isinstance(e, Converter)][-1:]
            glyph = Glyph(GroupKind.SCALING, ", ".join(["scale", *last]))
        else:
            glyph = _neuron(unit, dual)
        if unit.kind != GroupKind.SCALING:
            held = [p for member in unit.elements for p in member.parameters.values()]
            glyph.frozen = bool(held) and all(p.frozen for p in held)
            glyph.frozen &= glyph.kind not in ("delay", "converter") or not is_implied(element)
            glyph.shared = any(self.holders[p] > 1 for p in held)
        glyph.tooltip = printable(unit.name or element.name)
        if "signals" in numbers and element.FOut is not None:
            glyph.above.append(Note(figure(element.FOut), SIGNAL))
        if "duals" in numbers and element.BIn is not None:
            glyph.above.append(Note(figure(element.BIn), DUAL))
        return glyph

    def _element(self, element: TNetElement, dual: bool, numbers: Collection[str]) -> Glyph:
        kind = role_of(type(element))
        glyph = Glyph(kind, "", caption=given_name(element))
        held = {self._name(element, role): p for role, p in element.parameters.items()}
        if kind == "terminal":
            name = typeset(element.name)
            glyph.text, glyph.caption = f"∂E/∂{name}" if dual else name, ""
        elif kind in ("synapse", "bias"):
            ((name, parameter),) = held.items()
            glyph.text = f"{name} = {figure(parameter.value)}" if "weights" in numbers else name
            if parameter.frozen and not (parameter.name or glyph.caption):
                glyph.text = figure(parameter.value)  # A constant is best known by its value.
            if glyph.caption == name or naming_group(element):
                glyph.caption = ""
        else:
            glyph.text = primed(symbol_of(element), dual)
            if dual:
                glyph.text = _BARE_SYMBOLS.get(_dual_kind(kind), glyph.text)
            if naming_group(element):
                glyph.caption = ""
            for name, p in held.items():
                implied = p.frozen and not p.name and is_implied(element)
                if "weights" in numbers and not implied:
                    glyph.below.append(
                        Note(f"{name} = {figure(p.value)}", MUTED if p.frozen else INK)
                    )
                elif p.name:
                    glyph.below.append(Note(name, INK))
        if "gradients" in numbers:
            glyph.below += [
                Note(f"∂E/∂{name} = {figure(p.dual)}", GRADIENT)
                for name, p in held.items()
                if not p.frozen
            ]
        return glyph

    def _name(self, element: TNetElement, role: str) -> str:
        """A parameter goes by its key if that is needed to find it, and else by something short."""
        parameter: Parameter = element.parameters[role]
        if parameter.name or self.holders[parameter] > 1:
            return typeset(self.keys[parameter])
        if isinstance(element, (Synapse, Bias)):
            return given_name(element) or short_name(element)
        return printable(role)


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
        return f"{link.count:,}" if link.count > 1 else ""
    element = link.head.elements[0]
    if link.head.kind != "element" or len(element.Prev) < 2 or isinstance(element, Summator):
        return ""
    if isinstance(element, Multiplier):
        if not dual or len(element.Prev) > 2:
            return ""
        return f"× {signal_name(element.Prev[1 - link.place])}"
    if isinstance(element, Exponentiation):
        return "xp"[link.place]
    arguments = inspect.getfullargspec(element.FAction).args[1:]
    return printable(arguments[link.place]) if link.place < len(arguments) else str(link.place + 1)


def _neuron(unit: Unit, dual: bool) -> Glyph:
    name, function = typeset(unit.name) or given_name(unit.exit), activation(unit)
    symbol = primed(function, dual) if function else "" if dual else "Σ"
    text = ": ".join(filter(None, [name, symbol])) or "•"
    return Glyph("neuron" if function else "linear", text)


def _summary(layer: Unit) -> str:
    first = layer.elements[0]
    if isinstance(first, (Input, Output)):
        names = [typeset(element.name) for element in layer.elements]
        shown = names if len(names) <= 4 else [*names[:2], "⋮", names[-1]]
        return "\n".join([counted(len(names), type(first).__name__.lower()), *shown])
    kinds = Counter(
        "scale"
        if part.kind == GroupKind.SCALING
        else activation(part)
        or ("linear" if part.kind == "neuron" else type(part.elements[0]).__name__.lower())
        for part in layer.parts
    )
    lines = [f"{count:,} × {kind}" for kind, count in kinds.most_common(4)]
    if len(kinds) > 4:
        lines.append(f"{sum(count for _, count in kinds.most_common()[4:]):,} others")
    weights = {p for e in layer.elements for p in e.parameters.values() if not p.frozen}
    if weights:
        lines.append(counted(len(weights), "weight"))
    return "\n".join([printable(layer.name), *lines])
