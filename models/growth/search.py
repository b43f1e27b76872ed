"""The default strategy: several runs of growth, then the best of them or their average."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
from joblib import Parallel, delayed

import netgraph as ng

from .mixture import Bench, Mixture, Rows
from .neurons import Bump, Kind, Ridge
from .refit import polish
from .rounds import grow
from .selection import SAMPLE, Limits, Snapshot, Stage, best, constant, line

Recipe = tuple[Kind, ...]

# One for each run. The first suits rough data, the second smooth functions.
_RECIPES: tuple[Recipe, ...] = (
    (Ridge(ng.Tanh, compressed=True), Bump(logarithmic=True, compressed=True)),
    (Ridge(ng.Gaussian, compressed=True), Bump(compressed=True)),
    (Ridge(ng.Tanh), Bump(logarithmic=True)),
    (Ridge(ng.Gaussian), Bump()),
    (Ridge(ng.Tanh, compressed=True), Bump(logarithmic=True, compressed=True)),
)
_NEARLY_AS_GOOD = 0.15  # A difference of scores.
_DISAGREEMENT = 0.015  # The share of their squared error that averaging must take off the members.
_AVERAGED_FREEDOM = 0.65  # An average follows the noise less than each of its members does.


def search(
    rows: Rows, kinds: Recipe | None, limits: Limits, random: np.random.Generator, jobs: int | None
) -> Iterator[Snapshot]:
    """Yield the state of the search after each step. With no `kinds`, use the default recipes."""
    recipes = [kinds] * len(_RECIPES) if kinds else _RECIPES
    most = max(SAMPLE // rows.Y.shape[1], 3 * rows.X.shape[1], 200)
    is_long = len(rows.X) > most
    sample = rows.take(random.choice(len(rows.X), most, replace=False)) if is_long else rows
    for snapshot in _search_sample(sample, recipes, limits, random, jobs):
        yield snapshot._replace(progress=snapshot.progress * (0.7 if is_long else 1))
    if is_long:
        yield _on_all_rows(snapshot, rows, limits)


def _search_sample(
    rows: Rows,
    recipes: Sequence[Recipe],
    limits: Limits,
    random: np.random.Generator,
    jobs: int | None,
) -> Iterator[Snapshot]:
    simple, seeds = [constant(rows)], random.integers(2**63, size=len(recipes)).tolist()
    yield (snapshot := _snapshot(simple, limits, 0.0))
    if limits.met_by(snapshot.chosen):
        return
    simple.append(line(rows))
    yield (snapshot := _snapshot(simple, limits, 0.0)._replace(latest=simple[-1]))
    has_room = limits.neurons and len(simple[0].model.weights) < limits.weights
    if limits.met_by(snapshot.chosen) or not has_room:
        return

    # The first run stays in this process: it reports as it goes, and sets the size of the others.
    first: list[Stage] = []
    for stage in grow(rows, recipes[0], limits, seeds[0]):
        first.append(stage)
        progress = 0.5 * max(len(s.model.weights) / limits.weights for s in first)
        yield (snapshot := _snapshot(simple + first, limits, progress)._replace(latest=stage))
    if limits.met_by(snapshot.chosen):
        return

    # Wide neurons see a fast ripple as noise. Where that may have happened, start from narrow ones.
    if not snapshot.chosen.neurons or rows.X.shape[1] == 1:
        narrow: list[Stage] = []
        for stage in grow(rows, recipes[1], limits, seeds[0], sharp=True):
            narrow.append(stage)
            rival = _snapshot(simple + narrow, limits, 0.5)
            if _rank(rival.chosen, limits) < _rank(snapshot.chosen, limits):
                first, snapshot = narrow, rival
            yield snapshot._replace(latest=snapshot.chosen, progress=0.5)
        if limits.met_by(snapshot.chosen):
            return

    members = _committee_size(first, limits) if snapshot.chosen.neurons else 1
    plans = [limits] + [limits.share(members)] * (members - 2)
    trial = int(0.75 * limits.share(max(members, 2)).weights)
    others = Parallel(jobs, return_as="generator")(
        delayed(_run)(rows, recipes[number], plan, seeds[number], first, trial)
        for number, plan in enumerate(plans, 1)
    )
    runs, bench = [first], Bench(*rows.widths)
    for run in others:
        runs.append(run)
        progress = 0.5 + 0.5 * (len(runs) - 1) / len(plans)
        rivals = [_snapshot(simple + run, limits, progress) for run in runs]
        leader = min(rivals, key=lambda rival: _rank(rival.chosen, limits))
        if leader.chosen.neurons and not limits.met_by(leader.chosen):
            averages = _committees(runs, limits, bench, rows)
            leader = _snapshot([*leader.table, *averages], limits, progress)
        yield leader


def _rank(stage: Stage, limits: Limits) -> tuple[bool, float]:
    """Put first the smallest stage that meets the limits, or else the one that scores best."""
    return (False, stage.neurons) if limits.met_by(stage) else (True, stage.score)


def _run(
    rows: Rows, kinds: Recipe, limits: Limits, seed: int, first: Sequence[Stage], trial: int
) -> list[Stage]:
    """Grow to `trial` weights, and then on for as long as it does better than the first run did."""
    stages = []
    with ng.one_blas_thread(), np.errstate(all="ignore"):  # A worker does not inherit it.
        for stage in grow(rows, kinds, limits, seed):
            stages.append(stage)
            rivals = _within(first, limits._replace(weights=int(1.15 * stage.model.size)))
            if stage.model.size > trial and rivals and best(rivals).score < stage.score:
                break
    return stages


def _snapshot(stages: Sequence[Stage], limits: Limits, progress: float) -> Snapshot:
    """Keep the best stage of each size, and choose one of them."""
    rank = partial(_rank, limits=limits)
    simple = [stage for stage in stages if not stage.neurons]
    sizes = sorted({stage.neurons for stage in stages} - {0})
    table = simple + [min((s for s in stages if s.neurons == size), key=rank) for size in sizes]
    plain = best(simple)
    sound = [s for s in table if not s.neurons or limits.met_by(s) or s.surely_beats(plain)]
    chosen = min(sound, key=rank)
    if chosen.neurons >= limits.neurons:
        reason = "neuron limit"
    elif len(chosen.model.weights) > 0.9 * limits.weights:
        reason = "weight limit"
    else:
        reason = "more neurons did not help"
    return Snapshot(chosen, table, chosen, min(progress, 1.0), limits.met_by(chosen) or reason)


def _within(run: Sequence[Stage], limits: Limits) -> list[Stage]:
    return [s for s in run if s.neurons <= limits.neurons and s.model.size <= limits.weights]


def _committee_size(run: Sequence[Stage], limits: Limits) -> int:
    """Return the most networks that can share the weights, each nearly as good as the best."""
    for members in range(len(_RECIPES), 1, -1):
        small = _within(run, limits.share(members))
        if small and best(small).score < best(run).score + _NEARLY_AS_GOOD:
            return members
    return 1


def _committees(
    runs: Sequence[Sequence[Stage]], limits: Limits, bench: Bench, rows: Rows
) -> Iterator[Stage]:
    """Yield averages of the best two runs, the best three and so on, where their fits differ.

    Each run follows the noise in its own way, and much of that cancels in the average.
    """
    for count in range(2, len(runs) + 1):
        entries = [best(small) for run in runs if (small := _within(run, limits.share(count)))]
        members = sorted(entries, key=lambda stage: stage.score)[:count]
        if len(members) < count:
            return
        model = Mixture.average([member.model for member in members])
        freedom = _AVERAGED_FREEDOM * float(np.mean([member.freedom for member in members]))
        average = Stage.of(model, bench.errors(model, rows), freedom)
        gain = 1 - average.squares.mean() / np.mean([member.squares for member in members])
        if gain > max(_DISAGREEMENT, 4 / average.targets):  # Else the longer formula is not repaid.
            yield average._replace(left_out=(1 - gain) * sum(m.left_out for m in members) / count)


def _on_all_rows(snapshot: Snapshot, rows: Rows, limits: Limits) -> Snapshot:
    """Measure every size on the whole table, refit the best there, and choose again."""
    bench = Bench(*rows.widths)

    def measured(model: Mixture, freedom: float) -> Stage:
        return Stage.of(model, bench.errors(model, rows), freedom)

    grown = [stage for stage in snapshot.table if stage.neurons]
    table = [constant(rows), line(rows), *(measured(s.model, s.freedom) for s in grown)]
    leader = _snapshot(table, limits, 1.0).chosen
    for stage in grown:
        if stage.model is leader.model and len(stage.decay):
            model = polish(stage.model, stage.decay, stage.centre, rows)
            table.append(measured(model, stage.freedom))
    return _snapshot(table, limits, 1.0)
