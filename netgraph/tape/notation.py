"""What a row of the table of primitives says, and what it may leave unsaid."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

SUM, PRODUCT, POWER, ATOM = range(4)
"""How tightly a piece of text holds together."""


class Form(NamedTuple):
    """A template, how tightly its result binds, and how tightly each operand has to."""

    template: str
    binding: int = ATOM
    needs: tuple[int, ...] = (SUM, SUM, SUM)


class Call(NamedTuple):
    """A function's name, and its source if the language has none that serves."""

    function: str
    source: str = ""
    opening: str = ""  # Stands inside the brackets, before the operands.


Spelling: TypeAlias = Form | Call
Recipe: TypeAlias = Callable[..., Any]
"""Takes ``node`` and the operands. ``node(name, *operands)`` applies one of a library's own."""


class Row:
    """One primitive: its name, its number of operands, the function it means, and its spellings.

    A format that is not mentioned follows `text` if that is an operator. Otherwise it calls the
    name in its usual way: ``math.tanh``, ``Math.tanh``, ``\\tanh``, ONNX's ``Tanh``, ``TANH``.

    Parameters
    ----------
    meaning : callable
        Takes arrays. A ufunc of the same ``__name__`` is traced as this primitive.
    monotonic : bool
        Whether it only rises or only falls with each operand, on either side of zero.
    sympy, onnx : str or Recipe
        The library's name for it, or how to build it. ``onnx=None`` refuses the export.
    """

    def __init__(
        self,
        name: str,
        arity: int,
        meaning: Callable[..., Any],
        text: Form | None = None,
        *,
        commutative: bool = False,
        comparison: bool = False,
        monotonic: bool = False,
        python: Spelling | None = None,
        c: Spelling | None = None,
        javascript: Spelling | None = None,
        latex: Spelling | None = None,
        lesson: Spelling | None = None,
        spreadsheet: Spelling | None = None,
        sympy: str | Recipe = "",
        onnx: str | Recipe | None = "",
    ) -> None:
        self.name, self.arity, self.meaning = name, arity, meaning
        self.commutative, self.comparison, self.monotonic = commutative, comparison, monotonic
        self.text: Spelling = text or Call(name)
        self.python: Spelling = python or text or Call(f"math.{name}")
        self.c: Spelling = c or self.text
        self.javascript: Spelling = javascript or text or Call(f"Math.{name}")
        self.latex: Spelling = latex or text or Call(f"\\{name}")
        self.lesson: Spelling = lesson or self.text
        self.spreadsheet: Spelling = spreadsheet or text or Call(name.upper())
        self.sympy = sympy or name
        self.onnx = name.title() if onnx == "" else onnx
