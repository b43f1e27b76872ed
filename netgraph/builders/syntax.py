"""Parsing the text of a formula, and pointing at the place that is wrong."""

from __future__ import annotations

import ast
import re
import warnings

MAX_LENGTH = 50_000
MAX_NESTING = 100
MAX_TERMS = 1_000


class FormulaError(ValueError):
    """A formula that was refused.

    Attributes
    ----------
    position : int or None
        The character at fault, counted from 1.
    """

    def __init__(self, message: str, position: int | None = None) -> None:
        super().__init__(message)
        self.position = position


class Syntax:
    """The tree of a formula. Python's parser reads it, and nothing evaluates it."""

    def __init__(self, text: str) -> None:
        if len(text) > MAX_LENGTH:
            raise FormulaError(
                f"the formula has {len(text):,} characters; the limit is {MAX_LENGTH:,}"
            )
        self._text = re.sub(r"\s", " ", text)
        self._indent = len(text) - len(text.lstrip())
        # Each name becomes as many underscores. Python's keywords and `quoted names` are then
        # legal, and the parser, which counts bytes, finds everything at its place in the text.
        masked = re.sub(r"`[^`]+`|(?<![\w.])[^\W\d]\w*", lambda m: "_" * len(m[0]), self._text)
        if stray := re.search(r"[^ \w.,()*/+-]", masked, re.ASCII):
            hints = {"^": "; write a power as **", "[": "; use round brackets"}
            hint = hints.get(stray[0], "; a formula has numbers, names, + - * / ** and functions")
            raise self.error_at(stray.start(), f"{stray[0]!r} is not allowed{hint}")
        try:
            with warnings.catch_warnings(action="ignore"):
                self.tree = ast.parse(masked.strip(), mode="eval").body
        except SyntaxError as error:
            place = self._indent + error.offset - 1 if error.offset else len(text.rstrip())
            raise self.error_at(place, error.msg.partition(". ")[0]) from None
        except (RecursionError, MemoryError):
            raise FormulaError(
                f"the formula is past the limit of {MAX_NESTING} levels or {MAX_TERMS:,} terms"
            ) from None

    def name(self, node: ast.Name) -> str:
        start = self._indent + node.col_offset
        return self._text[start : start + len(node.id)].strip("`")

    def variables(self) -> list[str]:
        """Return the names that are not functions, in order of appearance."""
        nodes = list(ast.walk(self.tree))
        functions = {node.func for node in nodes if isinstance(node, ast.Call)}
        names = [node for node in nodes if isinstance(node, ast.Name) and node not in functions]
        return list(dict.fromkeys(map(self.name, sorted(names, key=lambda n: n.col_offset))))

    def error(self, node: ast.expr, problem: str) -> FormulaError:
        return self.error_at(self._indent + node.col_offset, problem)

    def error_at(self, index: int, problem: str) -> FormulaError:
        start = max(index - 40, 0)
        excerpt = "".join(c if c.isprintable() else "?" for c in self._text[start : index + 40])
        pointer = " " * (index - start) + "^"
        return FormulaError(
            f"at position {index + 1}: {problem}\n  {excerpt}\n  {pointer}", index + 1
        )
