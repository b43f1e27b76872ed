"""Telling a name that the library made up from one that a user gave.

A made-up name is known by its form, so that it is still known after a file has been loaded.
"""

import re
from collections.abc import Container, Iterable


def checked_name(name: str | None) -> str | None:
    if name is not None and not (isinstance(name, str) and name):
        raise ValueError(f"a name must be text, and not empty: {name!r}")
    return name


def unused(name: str, *taken: Container[str]) -> str:
    """Return a name with a mark that makes it new: w′, w′′, w′′′, w′4, w′5 and so on."""
    for names in taken:
        if name in names:
            break
    else:
        return name

    def marked(count: int) -> str:
        return name + ("′" * count if count < 4 else f"′{count}")

    def is_taken(count: int) -> bool:
        return any(marked(count) in names for names in taken)

    low, high = 0, 1  # Searching by halves keeps a thousand copies of a part quick.
    while is_taken(high):
        low, high = high, 2 * high + 1
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if is_taken(middle) else (low, middle)
    return marked(high)


def made_up_number(name: str, stem: str) -> str:
    """Return what follows the stem of a made-up name, or nothing for any other name.

    Examples
    --------
    >>> made_up_number("tanh2′", "tanh"), made_up_number("gate", "tanh")
    ('2′', '')
    """
    match = re.fullmatch(re.escape(stem) + r"(\d[\d′]*)", name)
    return match[1] if match else ""


def are_made_up(inputs: Iterable[str]) -> bool:
    """Tell whether inputs are only numbered, as x or x1, x2, …, and so say nothing of the data."""
    return all(name == "x" or made_up_number(name, "x") for name in inputs)
