"""Calling actions that may fail: a user's own, and any that has met a division by zero."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from netgraph.elements import Signal, TNetElement
from netgraph.graph.running.number import Number
from netgraph.graph.walk import Convert


class ActionError(ValueError):
    """An element's FAction or BAction failed."""


class Careful:
    """Acts for an element in a walk, checks what it returns, and names it if it fails."""

    def __init__(self, element: TNetElement, convert: Convert, guarded: bool = False) -> None:
        self._element, self._convert, self._guarded = element, convert, guarded

    def FAction(self, *values: Signal) -> Signal:
        element = self._element
        signal = act(element, "FAction", values)
        try:
            element.FOut = self._convert(signal)
        except (TypeError, ValueError) as error:
            raise ActionError(f"FAction of {element!r} failed: {error}") from error
        return element.FOut

    def BAction(self, dual: Signal, *values: Signal) -> Sequence[Signal]:
        element = self._element
        element.BIn = dual
        sent = act(element, "BAction", (dual, *values))
        if not isinstance(sent, (tuple, list)) or len(sent) != len(values):
            raise ActionError(
                f"BAction of {element!r} must return a tuple of {len(values)} dual "
                f"signal(s), one for each source and parameter, not {sent!r}"
            )
        duals = [np.where(dual == 0, 0.0, signal) for signal in sent] if self._guarded else sent
        element._sent = duals
        return duals


def act(element: TNetElement, action: str, values: Sequence[Signal]) -> Any:
    """Call an action on `Number`s, which mean what traced values do, and name it if it fails."""
    shown = element.FOut
    if isinstance(shown, float):
        element.FOut = Number(shown)
    try:
        return getattr(element, action)(*[Number(v) if isinstance(v, float) else v for v in values])
    except Exception as error:
        raise ActionError(f"{action} of {element!r} failed: {error}") from error
    finally:
        element.FOut = shown
