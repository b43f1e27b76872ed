"""The record of a fit, and the rules for stopping that every method shares."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, field

from netgraph.arrays import Floats
from netgraph.learning.objective import Objective

_PATIENCE = 50  # Iterations. The loss on unseen rows often rises for a while before it falls.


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
        ``"callback"``, ``"no weights"``, ``"validation"``: that loss has ceased to fall,
        ``"stalled"``: the result ignores some weight, or has no value or slope nearby, or
        ``"degenerate"``: other values of a formula's parameters fit as well, or ever larger ones
        fit better.
    validation_losses : list of float
        The loss on the validation data, if there are any, beside each of `losses`.
    kept : int
        The iteration whose weights the network is left with; 0 is the start.
    restart : int
        Which restart this is the history of; 0 is the fit from the network's own weights.
    abandoned_start : bool
        A formula's own start led nowhere, and the result comes from one that a search found.
    """

    method: str
    losses: list[float] = field(default_factory=list, repr=False)
    reason: str = ""
    validation_losses: list[float] = field(default_factory=list, repr=False)
    kept: int = 0
    restart: int = 0
    abandoned_start: bool = False

    @property
    def loss(self) -> float:
        """The latest H."""
        return self.losses[-1]

    @property
    def iterations(self) -> int:
        return len(self.losses) - 1


class DivergenceError(ValueError, ArithmeticError):
    """Training left the finite numbers at ``step``. The network keeps finite weights."""

    def __init__(self, message: str, step: int | None = None) -> None:
        super().__init__(message)
        self.step = step


class EditedError(ValueError):
    """A callback edited the network, so the fit's weights no longer suit it."""


class Stop(Exception):
    """Carries the reason for stopping out through SciPy's solvers."""


@dataclass
class Monitor:
    """Hears of each iteration of one run, keeps its best weights, and stops it when it is time."""

    history: History
    iterations: int
    target: float | None
    callback: Callable[[History], object] | None
    validation: Objective | None
    best: Floats  # By H. The methods go on from these.
    kept: Floats  # By `score`: the validation's loss if there is one, and otherwise H.
    score: float = math.inf
    may_search: bool = False  # For a better start.
    pause: float = math.inf  # The iteration at which a descent is broken off as slow.
    _least: float = math.inf

    def record(self, weights: Floats, loss: float) -> None:
        """Note an iteration. The network holds its `weights`, for the callback to look at."""
        history, score = self.history, loss
        if self.validation:
            result = self.validation.at(weights)
            score = result[0] if result else math.inf
            history.validation_losses.append(score)
        history.losses.append(loss)
        if loss < self._least:
            self._least, self.best = loss, weights.copy()
        if score < self.score:
            self.keep(weights, score)
        if self.callback is not None and history.iterations and self.callback(history):
            raise Stop("callback")
        if self.target is not None and loss <= self.target:
            raise Stop("target reached")
        if history.iterations >= self.iterations:
            raise Stop("iteration limit")
        # Progress slows as a fit goes on, so the wait grows with it.
        if self.validation and history.iterations - history.kept >= max(_PATIENCE, history.kept):
            raise Stop("validation")
        if history.iterations >= self.pause:
            raise Stop("slow")

    def keep(self, weights: Floats, score: float) -> None:
        self.kept, self.score, self.history.kept = weights.copy(), score, self.history.iterations
