"""What a lesson calls its elements and weights. The names are those of its pictures."""

from __future__ import annotations

from collections import Counter, defaultdict

from netgraph.elements import Bias, Parameter, Synapse, TNetElement
from netgraph.graph.wiring import Graph
from netgraph.names import made_up_number
from netgraph.visual.diagram.naming import naming_group, parameter_name, without_copy_marks
from netgraph.visual.lettering import typeset


class Cast:
    """Gives each element a title, and each parameter one symbol, for every place on the page.

    Attributes
    ----------
    holders : dict
        The elements that hold each parameter, one entry for each use.
    """

    def __init__(self, net: Graph) -> None:
        self.holders: defaultdict[Parameter, list[TNetElement]] = defaultdict(list)
        for element in net:
            for parameter in element.parameters.values():
                self.holders[parameter].append(element)
        self.symbols = self._symbols(net)
        titles = {element: f"{type(element).__name__} {self._name(element)}" for element in net}
        counts, seen = Counter(titles.values()), Counter[str]()
        self.titles: dict[TNetElement, str] = {}
        for element, title in titles.items():
            seen[title] += 1
            self.titles[element] = title + f" (use {seen[title]})" * (counts[title] > 1)

    def is_shared(self, parameter: Parameter) -> bool:
        return len(self.holders[parameter]) > 1

    def _symbols(self, net: Graph) -> dict[Parameter, str]:
        """In a picture, its place tells one w₁ from another. In words, its owner's name must."""
        short, full = {}, {}
        for key, p in net.parameters.items():
            if not self.holders[p]:
                short[p] = full[p] = typeset(key)
                continue
            element = self.holders[p][0]
            role = next(role for role, held in element.parameters.items() if held is p)
            short[p] = full[p] = parameter_name(element, role, key, self.is_shared(p))
            if not (p.name or p.frozen or self.is_shared(p)):
                if not isinstance(element, Synapse | Bias):
                    full[p] = typeset(key)
                elif group := naming_group(element):
                    full[p] = f"{typeset(group.name)}.{short[p]}"
        trained = [p for p in short if not p.frozen]
        if len({short[p] for p in trained}) == len(trained):
            return short
        counts = Counter(full[p] for p in trained)
        return {
            p: typeset(k) if counts[full[p]] > 1 else full[p] for k, p in net.parameters.items()
        }

    def _name(self, element: TNetElement) -> str:
        """A synapse or a bias that the user did not name goes by its weight."""
        stem = without_copy_marks(element.name)
        marks = element.name.removeprefix(stem)
        number = made_up_number(stem, type(element).__name__.lower())
        if isinstance(element, Synapse | Bias) and (number or naming_group(element)):
            (parameter,) = element.parameters.values()
            if parameter.name or not parameter.frozen:
                return self.symbols[parameter].removesuffix(marks) + marks
        return number + marks if number else typeset(element.name)
