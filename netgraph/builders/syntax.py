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
    """The tree of a formula. Python's parser reads it, and nothing evaluates it.

    Attributes
    ----------
    lines : list
        Each line's name and tree. A formula with no ``=`` is one line with an empty name.
    """

    def __init__(self, text: str) -> None:
        if len(text) > MAX_LENGTH:
            raise FormulaError(
                f"the formula has {len(text):,} characters; the limit is {MAX_LENGTH:,}"
            )
        self._text = re.sub(r"\s", " ", text)
        # Each name becomes as many underscores. Python's keywords and `quoted names` are then
        # legal, and the parser, which counts bytes, finds everything at its place in the text.
        masked = re.sub(
            r"(?P<comment>^[ \t]*#.*)|`[^`]+`|(?<![\w.])[^\W\d]\w*|(?P<space>[^\S\n])",
            lambda m: (" " if m.lastgroup else "_") * len(m[0]),
            text,
            flags=re.MULTILINE,
        )
        if stray := re.search(r"[^\s\w.,()*/^<>=!+-]", masked, re.ASCII):
            hint = "a formula has numbers, names, + - * / ** and functions"
            hint = "use round brackets" if stray[0] == "[" else hint
            raise self.error_at(stray.start(), f"{stray[0]!r} is not allowed; {hint}")
        heads = [*re.finditer(r"^ *(_+) *=(?!=)", masked, re.MULTILINE)]
        signs = {sign.end() for sign in re.finditer(r"(?<![<>=!])=(?!=)", masked)}
        if others := signs - {head.end() for head in heads}:
            raise self.error_at(min(others) - 1, "only a name can stand before =, as in y = …")
        ends = [head.start() for head in heads] + [len(text)]
        self.lines = [
            (self._text[slice(*head.span(1))].strip("`"), self._parse(masked, head.end(), end))
            for head, end in zip(heads, ends[1:], strict=True)
        ]
        if not heads:
            self.lines = [("", self._parse(masked, 0, len(text)))]
        elif loose := masked[: ends[0]].lstrip():
            raise self.error_at(ends[0] - len(loose), "every line needs a name, as in y = …")

    def _parse(self, masked: str, start: int, end: int) -> ast.expr:
        """Parse a stretch, and let each node's ``col_offset`` be its place in the whole text."""
        part = masked[start:end].replace("\n", " ")
        start += len(part) - len(part.lstrip())
        part = part.strip()
        places = [at for at, c in enumerate(part + " ", start) for _ in range(1 + (c == "^"))]
        try:
            with warnings.catch_warnings(action="ignore"):
                tree = ast.parse(part.replace("^", "**"), mode="eval").body
        except SyntaxError as error:
            place = places[min(error.offset or len(places), len(places)) - 1]
            raise self.error_at(place, error.msg.partition(". ")[0]) from None
        except (RecursionError, MemoryError):
            raise FormulaError(
                f"the formula is past the limit of {MAX_NESTING} levels or {MAX_TERMS:,} terms"
            ) from None
        for node in ast.walk(tree):
            if isinstance(node, ast.expr):
                node.col_offset = places[node.col_offset]
        return tree

    def name(self, node: ast.Name) -> str:
        return self._text[node.col_offset : node.col_offset + len(node.id)].strip("`")

    def variables(self) -> list[str]:
        """Return the names that are neither functions nor lines, in order of appearance."""
        nodes = [node for _, tree in self.lines for node in ast.walk(tree)]
        functions = {node.func for node in nodes if isinstance(node, ast.Call)}
        names = [node for node in nodes if isinstance(node, ast.Name) and node not in functions]
        found = dict.fromkeys(map(self.name, sorted(names, key=lambda node: node.col_offset)))
        lines = dict(self.lines)
        return [name for name in found if name not in lines]

    def error(self, node: ast.expr, problem: str) -> FormulaError:
        return self.error_at(node.col_offset, problem)

    def error_at(self, index: int, problem: str) -> FormulaError:
        start = max(index - 40, 0)
        excerpt = "".join(c if c.isprintable() else "?" for c in self._text[start : index + 40])
        pointer = " " * (index - start) + "^"
        return FormulaError(
            f"at position {index + 1}: {problem}\n  {excerpt}\n  {pointer}", index + 1
        )
