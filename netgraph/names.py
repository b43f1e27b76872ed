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
    """Return a name with as many primes as make it new."""
    while any(name in names for names in taken):
        name += "′"
    return name


def made_up_number(name: str, stem: str) -> str:
    """Return what follows the stem of a made-up name, or nothing for any other name.

    Examples
    --------
    >>> made_up_number("tanh2′", "tanh"), made_up_number("gate", "tanh")
    ('2′', '')
    """
    match = re.fullmatch(re.escape(stem) + r"(\d+′*)", name)
    return match[1] if match else ""


def are_made_up(inputs: Iterable[str]) -> bool:
    """Tell whether inputs are only numbered, as x or x1, x2, …, and so say nothing of the data."""
    return all(name == "x" or made_up_number(name, "x") for name in inputs)
