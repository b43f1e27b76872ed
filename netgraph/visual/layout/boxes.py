"""What a layout is made of. Lengths are in points; x grows to the right and y downwards."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

Point: TypeAlias = tuple[float, float]
ABOVE, BELOW = -1, 1


@dataclass(eq=False)
class Cell:
    """The room that a node, a box or a passing wire takes in a column."""

    width: float = 0.0
    up: float = 0.0  # How far it reaches above its axis.
    down: float = 0.0
    lead: float = 0.0  # The least length of the wires that reach it.
    ordered: bool = False  # It keeps its natural order among others that do.
    early: bool = False  # It stands as far left as it can, not next to its consumers.
    last: bool = False
    delay: bool = False
    entries: dict[Wire, float] = field(default_factory=dict)  # Offsets; else wires meet the axis.
    name: Hashable = None  # By which the next layout knows it.
    was: float | None = None  # Its y in the layout before.
    parent: Box | None = None
    column: int = 0
    x: float = 0.0  # The left edge.
    y: float = 0.0  # The axis.

    @property
    def centre(self) -> Point:
        return self.x + self.width / 2, self.y

    @property
    def ancestry(self) -> list[Cell]:
        """The boxes from the outermost down, and then this cell."""
        return [*self.parent.ancestry, self] if self.parent else [self]


@dataclass(eq=False)
class Lane(Cell):
    """A wire's way through a column."""

    side: int = 0  # ABOVE or BELOW keeps it clear of the nodes.


@dataclass(eq=False)
class Box(Cell):
    """A group's frame. Its axis is its top edge; wires enter on the left and leave on the right."""

    title: str = ""
    children: list[Cell] = field(default_factory=list)
    exits: dict[Wire, float] = field(default_factory=dict)
    junctions: list[Point] = field(default_factory=list)
    heights: dict[Hashable, float] = field(default_factory=dict)  # Of its cells and lanes.

    def add(self, cell: Cell) -> None:
        cell.parent = self
        self.children.append(cell)


@dataclass(eq=False)
class Wire:
    """An arc, with its route from the centre of one cell to the centre of another."""

    tail: Cell
    head: Cell
    aloft: bool = False  # It passes above the columns that it skips.
    port: float = 0.0  # How far below its tail's axis it starts. Each port has its own signal.
    place: int = 0  # Among the wires to its head.
    points: list[Point] = field(default_factory=list)

    @property
    def name(self) -> Hashable:
        return self.tail.name, self.head.name, self.place

    @property
    def signal(self) -> tuple[Cell, float]:
        return self.tail, self.port


class Pin(NamedTuple):
    """The place where a wire meets a cell."""

    cell: Cell
    offset: float = 0.0

    @property
    def y(self) -> float:
        return self.cell.y + self.offset


class Hop(NamedTuple):
    """A wire's step across a channel. Channel k lies just left of column k."""

    channel: int
    start: Pin
    end: Pin
    direct: bool  # It goes straight across, and takes no vertical track.

    @property
    def turns_back(self) -> bool:
        return self.start.cell.column == self.end.cell.column

    @property
    def pins(self) -> tuple[Pin, Pin]:
        """The two ends, left one first."""
        ahead = self.start.cell.column <= self.end.cell.column
        return (self.start, self.end) if ahead else (self.end, self.start)
