"""The record of a fit, and the rules for stopping that every method shares."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

from netgraph.arrays import Floats


@dataclass
class History:
    """What happened in a fit.

    Attributes
    ----------
    method : str
    losses : list of float
        H at the start, and after each iteration.
    reason : str
        Why it stopped: ``"converged"``, ``"target reached"``, ``"iteration limit"``,
        ``"callback"``, ``"no weights"``, or ``"stalled"``: the result does not respond to some
        weight, and other starting values may do better.
    """

    method: str
    losses: list[float] = field(default_factory=list, repr=False)
    reason: str = ""

    @property
    def loss(self) -> float:
        """The latest H."""
        return self.losses[-1]

    @property
    def iterations(self) -> int:
        return len(self.losses) - 1


class DivergenceError(ValueError, ArithmeticError):
    """Training left the finite numbers at ``step``. The network keeps its last finite weights."""

    def __init__(self, message: str, step: int | None = None) -> None:
        super().__init__(message)
        self.step = step


class Stop(Exception):
    """Carries the reason for stopping out through SciPy's solvers."""


@dataclass
class Monitor:
    """Hears of each iteration, keeps the best weights, and stops the method when it is time."""

    history: History
    best: Floats
    iterations: int
    target: float | None
    callback: Callable[[History], object] | None
    _least: float = float("inf")

    def record(self, weights: Floats, loss: float) -> None:
        """Note an iteration. The network holds its `weights`, for the callback to look at."""
        history = self.history
        history.losses.append(loss)
        if loss < self._least:
            self._least, self.best = loss, weights.copy()
        if self.callback is not None and history.iterations and self.callback(history):
            raise Stop("callback")
        if self.target is not None and loss <= self.target:
            raise Stop("target reached")
        if history.iterations >= self.iterations:
            raise Stop("iteration limit")
