"""The printed page: the graphs, the given numbers, and a numbered blank for each result."""

from __future__ import annotations

import re
from collections.abc import Callable
from importlib.resources import files
from typing import Any

import jinja2
from markupsafe import Markup, escape

from netgraph.elements import Bias, Input, Output
from netgraph.visual.lesson.pictures import pictures
from netgraph.visual.lesson.problem import Problem
from netgraph.visual.lesson.rules import Rule
from netgraph.visual.lesson.steps import Script
from netgraph.visual.lesson.worksheet.working import Working

_WIDEST_UPRIGHT = 850  # In points. A wider graph would shrink too far, so its page is turned.
_NODE = re.compile(r'<g id="\w+-e(\d+)".*?<(?:polygon|path|ellipse)\b([^>]*)>', re.S)


def sheet(problem: Problem, rate: float, title: str, answers: bool) -> str:
    """Return the worksheet for the first row, or its key."""
    script = Script(problem)
    blanks = _Blanks(problem, script, Working(problem, script, rate), answers)
    graphs = pictures(problem.net, problem.objective)
    for view, own in ("forward", "signal"), ("dual", "dual"):
        numbers = [blanks.numbers.get(element[own]) for element in script.elements]
        graphs[view] = _marked(graphs[view], numbers)
    width = re.search(r'width="([\d.]+)', graphs["forward"])
    template = (files(__package__) / "assets" / "worksheet.html").read_text("utf-8")
    page: str = jinja2.Template(template, autoescape=True).render(
        title=title,
        answers=answers,
        objective=problem.objective,
        graphs=graphs,
        is_wide=width and float(width[1]) > _WIDEST_UPRIGHT,
        blanks=blanks,
    )
    return page


class _Blanks:
    """Numbers the results that are asked for, and writes each one's line."""

    def __init__(self, problem: Problem, script: Script, working: Working, answers: bool) -> None:
        self._working, self._answers, self.digits = working, answers, working.digits
        self.numbers: dict[int, int] = {}  # Of the blank, by its place in the ledger.
        self.given: dict[int, tuple[str, str]] = {}
        self.phases: dict[str, list[dict[str, Any]]] = {}
        self._count, elements = 0, problem.net.elements
        for step in script.ledger.steps:
            is_action = step["title"].endswith("Action")
            element = elements[step["elements"][0]] if is_action else None
            is_source = isinstance(element, Input | Bias) and step["phase"] == "forward"
            lines = []
            for line in step["lines"]:
                result, rule = line["result"], line["rule"]
                if isinstance(element, Output):  # It only passes a number on.
                    source = script.elements[elements.index(element.Prev[0])]["signal"]
                    own = script.elements[step["elements"][0]]["dual"]
                    self._alias(result["at"], source if step["phase"] == "forward" else own)
                elif is_source:
                    self._give(rule["given"][0] if rule else result)
                elif rule:
                    lines.append(self._line(result, working.form(rule)))
                elif isinstance(element, Input):
                    lines.append(self._line(result, {"parts": ["", 0, ""], "given": [result]}))
                elif not is_action:
                    self._give(result)
            if lines:
                title = step["title"].removesuffix(" · FAction").removesuffix(" · BAction")
                self.phases.setdefault(step["phase"], []).append({"title": title, "lines": lines})
        for target in script.objective.targets.values():
            self._give(target._asdict())

    def _alias(self, at: int, original: int) -> None:
        if original in self.numbers:
            self.numbers[at] = self.numbers[original]

    def _give(self, quantity: dict[str, Any]) -> None:
        self.given[quantity["at"]] = quantity["symbol"], self._figure(quantity["at"])

    def _line(self, result: dict[str, Any], rule: Rule) -> dict[str, Any]:
        used = [rule["given"][part] for part in rule["parts"] if isinstance(part, int)]
        for quantity in used:
            if quantity["kind"] == "weight" or quantity["symbol"] == "rate":
                self._give(quantity)
        is_copy = len(used) == 1 and not "".join(rule["parts"][::2])
        stages = [_written(rule, lambda quantity: escape(quantity["symbol"]))]
        if used and used != [result] and not (is_copy and self._answers):
            stages.append(_written(rule, self._filled))
        elif used == [result]:
            stages = [] if self._answers else [self._box(result["at"])]
        self._count += 1
        self.numbers.setdefault(result["at"], self._count)
        answer = self._figure(result["at"]) if self._answers else ""
        return {"number": self._count, "name": result["symbol"], "stages": stages, "answer": answer}

    def _filled(self, quantity: dict[str, Any]) -> Markup:
        at = quantity["at"]
        return Markup(self._figure(at)) if self._answers else self._box(at)

    def _box(self, at: int) -> Markup:
        if at not in self.numbers:
            return Markup(self._figure(at))
        return Markup('<b class="box">{}</b>').format(self.numbers[at])

    def _figure(self, at: int) -> str:
        text = f"{self._working.values[at] + 0.0:.{max(self.digits, 6)}g}"
        text = re.sub(r"e\+?(-?)0*", r"e\1", text)
        return text.replace("-", "−").replace("inf", "∞").replace("nan", "NaN")


def _written(rule: Rule, spell: Callable[[dict[str, Any]], Markup]) -> Markup:
    """Lay out a rule, with brackets around a negative number or a phrase."""
    parts, pieces = rule["parts"], []
    for place, part in enumerate(parts):
        if isinstance(part, str):
            pieces.append(Markup(str(escape(part)).replace("⟪", "<sup>").replace("⟫", "</sup>")))
            continue
        text, before = spell(rule["given"][part]), parts[place - 1]
        words, is_base = text.striptags(), parts[place + 1].startswith("⟪")
        leads = before.endswith(("(", "⟪", ", ")) or (place == 1 and not before)
        is_signed = words.startswith("−") and (is_base or not leads)
        is_phrase = (" " in words and len(parts) > 3) or (is_base and re.search(r"\de", words))
        pieces.append(Markup("({})").format(text) if is_signed or is_phrase else text)
    return Markup().join(pieces)


def _marked(svg: str, numbers: list[int | None]) -> str:
    """Write over each element the number of the blank that holds its signal."""

    def mark(node: re.Match[str]) -> str:
        if not (number := numbers[int(node[1])]):
            return node[0]
        shape = dict(re.findall(r'(\w+)="([^"]*)"', node[2]))
        if "cx" in shape:
            x, top = float(shape["cx"]), float(shape["cy"]) - float(shape["ry"])
        else:
            outline = [*map(float, re.findall(r"-?[\d.]+", shape.get("points") or shape["d"]))]
            x, top = (min(outline[::2]) + max(outline[::2])) / 2, min(outline[1::2])
        return (
            f'{node[0]}<rect class="box" x="{x - 11:g}" y="{top - 17:g}" width="22" height="14"/>'
            f'<text class="box" x="{x:g}" y="{top - 6:g}">{number}</text>'
        )

    return _NODE.sub(mark, svg)
