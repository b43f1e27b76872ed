"""The formula as plain text: one assignment to a line."""

from netgraph.exporters.identifiers import distinct_symbols
from netgraph.exporters.listing import Listing
from netgraph.exporters.printer import Dialect


def text_source(listing: Listing) -> str:
    symbols = distinct_symbols(listing.wishes)
    lines = [f"# {line}" for line in listing.explained(symbols)]
    for held, following, value in zip(
        listing.held, listing.next_held, listing.net.state.tolist(), strict=True
    ):
        lines.append(
            f"# {symbols[held]} is {value!r} at the first step, "
            f"and then the {symbols[following]} of the step before"
        )
    lines += [f"{name} = {value}" for name, value in Dialect().statements(listing.terms, symbols)]
    return "\n".join(lines) + "\n"
