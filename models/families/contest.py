"""The default strategy: fit each family, and let the judge choose."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np
from joblib import Parallel, delayed

from ..growth.linear import constant, decayed_line, least_squares_line
from ..growth.mixture import Bench, Rows
from ..growth.neurons import Growable
from ..growth.refit import polish
from ..growth.stages import Limits, Snapshot, Stage
from .bumps import bumps
from .grown import challenge, most_promising, recipes, trials
from .judge import best, joined, scores, winners
from .quadratic import quadratic

_SAMPLE = 10_000  # Rows × targets. The contest sees no more, which bounds its time and memory.
_MOST_BUMPS = 400  # For one target. Their fit costs this cubed.
_MOST_CENTRES = 4_000  # Bumps × inputs: the numbers in their formula.
_LONGEST = 1.5  # Weights to a row.
_FEW_ROWS = 50  # With fewer, no trial could show that neurons beat bumps.
_PLENTY = 100  # Rows: held out, to measure an error; and for each weight, to need no decay.
_ENOUGH = 1 / 3  # The share of a short table that will do instead.
_SURE = 2.0  # Standard errors.
_NEARLY_FULL = 0.9  # A share of the weights.


def contest(
    rows: Rows,
    kinds: Sequence[Growable] | None,
    limits: Limits,
    random: np.random.Generator,
    jobs: int | None,
) -> Iterator[Snapshot]:
    """Yield the state of the search after each step. Given `kinds`, only they meet the line."""
    inputs, outputs = rows.widths
    sample = rows.sample(max(_SAMPLE // outputs, 3 * inputs, 2 * _PLENTY), random)
    field = _Field(sample, limits)
    yield from field.search(kinds, random, jobs)
    if sample is not rows:
        yield field.on_all(rows)


def _shows_curvature(rows: Rows) -> bool:
    """Whether some column keeps three levels, whichever setting is held out.

    Two levels support no curvature, and one that rests on a centre point cannot be tested.
    """
    counts = [np.unique(x, return_counts=True)[1] for x in np.unique(rows.X, axis=0).T]
    return any(len(count) - (count.min() == 1) > 2 for count in counts)


class _Field:
    """The competitors: those with a closed form, and the sizes of the best run of growth."""

    def __init__(self, rows: Rows, limits: Limits) -> None:
        self.rows, self.limits = rows, limits
        self.fixed = [constant(rows)]
        self.run: list[Stage] = []

    def search(
        self, kinds: Sequence[Growable] | None, random: np.random.Generator, jobs: int | None
    ) -> Iterator[Snapshot]:
        rows, limits = self.rows, self.limits
        (inputs, outputs), count = rows.widths, len(rows.X)
        targets = [rows.target(column) for column in range(outputs)]
        yield self.snapshot(0.0)
        if self.is_over:
            return
        self.fixed.append(least_squares_line(rows))
        if count < _PLENTY * inputs and not self.is_over:
            self.fixed.append(joined([decayed_line(target) for target in targets], rows))
        yield self.snapshot(0.0)._replace(latest=self.fixed[1])
        room = min(limits.neurons, (limits.weights - len(self.fixed[1].model.weights)))
        if self.is_over or room <= 0:
            return

        late: list[Stage] = []
        has_bumps = (
            not kinds
            and limits.target is None  # That asks for the smallest model that reaches it.
            and count <= min(room // outputs, _MOST_BUMPS, _MOST_CENTRES // (inputs * outputs))
        )
        if not kinds:
            terms = [quadratic(target, room // outputs) or constant(target) for target in targets]
            late.append(joined(terms, rows))
        if has_bumps and not late[0].is_exact and _shows_curvature(rows):
            late.append(joined([bumps(target) for target in targets], rows))
        if any(map(limits.met_by, late)) or (has_bumps and count < _FEW_ROWS):
            self.fixed += late
            yield self.snapshot(1.0)
            return

        if has_bumps:  # Longer formulas of neurons are the dearest to grow, and lose to the bumps.
            limits = limits._replace(weights=min(limits.weights, int(_LONGEST * rows.Y.size)))

        # The first run stays in this process, and reports as it goes.
        recipe, *others = recipes(kinds, random)
        for stage in recipe.grow(rows, limits):
            self.run.append(stage)
            progress = 0.4 * max(len(s.model.weights) for s in self.run) / limits.weights
            yield self.snapshot(progress)._replace(latest=stage)
        if not self.is_over:
            # Wide neurons see a fast ripple as noise. Narrow ones, or else bumps, find it.
            if has_bumps or (inputs > 1 and self.snapshot(0.0).chosen.neurons):
                others.pop()
            runs = Parallel(jobs)(delayed(challenge)(r, rows, limits, self.run) for r in others)
            for other, run in zip(others, runs, strict=True):
                if run and (not self.run or self._rank(run) < self._rank(self.run)):
                    recipe, self.run = other, run
            self.fixed += late
            yield self.snapshot(0.6)
        if self._neurons_lead:
            for number, run in enumerate(trials(self.run, recipe, rows, limits), 1):
                self.run = run
                yield self.snapshot(0.6 + 0.08 * number)
                if self._is_decided():
                    break

    @property
    def is_over(self) -> bool:
        return any(map(self.limits.met_by, [*self.fixed, *self.run]))

    @property
    def _neurons_lead(self) -> bool:
        return any(stage.family == "neurons" for stage in self._winners())

    def _rank(self, run: Sequence[Stage]) -> tuple[bool, float]:
        """Put first the smallest run that meets the limits, and then the most promising."""
        met = self.limits.met_by(run[-1])
        return not met, run[-1].neurons if met else most_promising(run).promise

    def _grown(self) -> Stage:
        """Return the run's entry. Promise assumes independent rows, so others need the judge."""
        top = most_promising(self.run)
        smaller = [stage for stage in self.run if stage.neurons <= top.neurons]
        return top if self.rows.independent else best(smaller, self.rows)

    def _winners(self) -> list[Stage]:
        """Return each target's stage."""
        rows = self.rows
        if met := [*filter(self.limits.met_by, [*self.fixed, *self.run])]:
            return [min(met, key=lambda stage: stage.model.size)] * rows.widths[1]
        # Rivals that held out every row are compared on every row, and only then meet the neurons.
        leaders = winners(self.fixed, rows, self.limits.sloped)
        if not self.run:
            return leaders
        rival, grown = joined(leaders, rows), self._grown()
        wins = scores([rival, grown, self.fixed[1]], rows)[:2].argmin(axis=0)  # On the line's rows.
        return [grown if won else leader for won, leader in zip(wins, leaders, strict=True)]

    def _is_decided(self) -> bool:
        """Whether holding out another fold is unlikely to change the verdict or its error."""
        leaders = winners(self.fixed, self.rows, self.limits.sloped)
        rival, grown = joined(leaders, self.rows), self._grown()
        gains = (rival.unseen**2 - grown.unseen**2) * self.rows.weights[:, None]
        gains = gains[~np.isnan(gains + self.fixed[1].unseen)[:, 0]]
        lead, doubt = gains.mean(axis=0), gains.std(axis=0) / np.sqrt(len(gains))
        has_won = (lead > _SURE * doubt) & (len(gains) >= min(_PLENTY, _ENOUGH * len(self.rows.X)))
        # A losing run is dropped at once: each further trial costs as much as the fit itself.
        is_clear = len(gains) > len(self.rows.X) / 2 or np.all(has_won | ~(lead > 0))
        return self.rows.independent and bool(is_clear)

    def snapshot(self, progress: float) -> Snapshot:
        return self._snapshot(self._chosen(self._winners(), self.rows), progress)

    def _chosen(self, picks: Sequence[Stage], rows: Rows) -> Stage:
        chosen = joined(picks, rows)
        if chosen.neurons > self.limits.neurons:  # Each family kept to it, but not their sum.
            return max(picks, key=lambda stage: stage.neurons)
        return chosen

    def _snapshot(self, chosen: Stage, progress: float) -> Snapshot:
        """List the constant, the line, and one stage of each larger size."""
        run = sorted(self.run, key=lambda stage: -stage.promise)
        # The centres of bumps are the user's rows, so they are kept only if they were chosen.
        larger = [stage for stage in self.fixed[2:] if stage.neurons and stage.family != "bumps"]
        stages = [*self.fixed[:2], *larger, *run, chosen]
        sizes = {(stage.neurons, stage.family != "constant"): stage for stage in stages}
        if chosen.neurons >= self.limits.neurons:
            reason = "neuron limit"
        elif chosen.model.size > _NEARLY_FULL * self.limits.weights:
            reason = "weight limit"
        else:
            reason = "more neurons did not help"
        table = [sizes[size] for size in sorted(sizes)]
        return Snapshot(
            self.rows,
            chosen,
            table,
            chosen,
            min(progress, 1.0),
            self.limits.met_by(chosen) or reason,
        )

    def on_all(self, rows: Rows) -> Snapshot:
        """Refit the winners and the line to the whole of a long table, and measure every size."""
        bench, picks = Bench(*rows.widths), self._winners()

        def measured(stage: Stage, refit: bool) -> Stage:
            model, zeros = stage.model, 0 * stage.model.weights
            if refit and model.size:
                prior = stage.prior or (zeros, zeros, np.ones(model.outputs))
                model = polish(model, *prior, rows)
            return stage._replace(model=model, misses=rows.misses(bench.errors(model, rows)))

        self.run = [measured(stage, False) for stage in self.run]
        if self.run and self.rows.independent and not self.is_over:
            # The rest of the table is unseen, and tells the sizes apart better than the sample.
            grown = min(self.run, key=lambda stage: np.log(stage.misses).sum())
            picks = [grown if stage.family == "neurons" else stage for stage in picks]
        refitted = {
            id(stage): measured(stage, True) for stage in {id(s): s for s in picks}.values()
        }
        chosen = measured(self._chosen([refitted[id(s)] for s in picks], self.rows), False)
        self.fixed = [measured(stage, not stage.neurons) for stage in self.fixed]
        return self._snapshot(chosen, 1.0)
