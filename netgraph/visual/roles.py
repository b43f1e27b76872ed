"""The kinds of element that pictures and lessons tell apart."""

from netgraph.elements import TNetElement
from netgraph.elements.choices import Comparison, Selector
from netgraph.elements.links import Divider
from netgraph.graph.dual import DUALITY, Counterpart, role_of

COUNTERPARTS = DUALITY | {
    "divider": Counterpart(
        "divider",
        "the numerator gets the dual signal over the denominator, which gets that times −output",
    ),
    "selector": Counterpart("selector", "only the source that was chosen gets the dual signal"),
    "comparison": Counterpart("comparison", "a comparison has no slope, so it sends back zeros"),
}


def kind_of(cls: type[TNetElement]) -> str:
    """Return the key in `COUNTERPARTS` of a class of elements."""
    finer = (kind for kind in (Divider, Selector, Comparison) if issubclass(cls, kind))
    return next((kind.__name__.lower() for kind in finer), role_of(cls))
