"""Tapes made ready to run along many sequences abreast: for each step's results, or for totals.

The sequences come longest first, so those in one block end at nearly the same step.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from netgraph.arrays import Floats
from netgraph.kernels import sweeps, threads
from netgraph.kernels.blocks import FRAMES
from netgraph.kernels.interpreter import pack, scratch_size
from netgraph.kernels.lanes import LANES
from netgraph.kernels.lowering import Lowering
from netgraph.kernels.products import lower_totals
from netgraph.kernels.runners import SHARES, SLAB_NUMBERS, SLAB_WORK, WORTH_THREADS
from netgraph.tape.recording import Tape

_STACK_NUMBERS = 1_000_000  # What a thread keeps for the way back.
_FEWEST_STEPS = 16  # In a window. With fewer, the states between windows would outweigh the stack.


class _Abreast:
    """Cuts the work into slabs of blocks, and a slab into shares and into windows of steps."""

    def __init__(self, lowering: Lowering, parts: Sequence[Sequence[int]], saved: int = 0) -> None:
        self._words, self._constants = pack(lowering, *parts), np.array(lowering.constants)
        self._frames, self._saved = scratch_size(lowering, FRAMES * LANES), saved * LANES
        self._steps = SLAB_WORK // (len(self._words) * LANES * SHARES)  # In one share of a slab.
        self._window = max(min(self._steps, _STACK_NUMBERS // (self._saved + 1)), _FEWEST_STEPS)
        self._most = SLAB_NUMBERS // ((len(parts[0]) + 3) * LANES * SHARES)

    def _slabs(self, plan: NDArray[np.intp]) -> Iterator[tuple[Any, Any, range]]:
        """Yield the number of the sequence in each lane, the blocks' plans, and the windows.

        Blocks are dealt to the shares in turn, which evens out their lengths.
        """
        start, count = 0, plan.shape[1]
        while start < count:
            longest, blocks = int(plan[0, start]), -((start - count) // LANES)
            shares = min(SHARES, blocks)
            each = max(min(self._steps // longest, self._most, -(-blocks // shares)), 1)
            chosen = np.arange(start, start := start + each * shares * LANES)
            turns = [*range(0, shares, 2), *range(1, shares, 2)]  # A thread takes neighbours.
            chosen = chosen.reshape(each, shares, LANES).swapaxes(0, 1)[turns]
            plans = plan.take(chosen, axis=1, mode="clip") * (chosen < count)
            plans = np.ascontiguousarray(plans.transpose(1, 2, 0, 3), np.int64)
            yield chosen, plans, range(0, longest, self._window)

    def _run(
        self,
        kernel: Callable[..., int],
        values: Floats,
        plans: Any,
        start: int,
        arguments: Callable[[int], tuple[Any, ...]],
    ) -> int:
        steps = min(self._window, int(plans[0, 0, 0, 0]) - start)

        def work(first: int, last: int) -> int:
            scratch, flags = np.empty(self._frames + steps * self._saved), 0
            for share in range(first, last):
                job = plans[share], start, start + steps, scratch, *arguments(share)
                flags |= kernel(self._words, self._constants, values, *job)
            return flags

        if plans[:, :, 0].size * steps * len(self._words) < WORTH_THREADS:
            return work(0, len(plans))
        return threads.split(work, len(plans))


class Scans(_Abreast):
    """A `Scan` of many sequences."""

    def __init__(self, tape: Tape, results: Sequence[int], carried: Sequence[int]) -> None:
        lowering = Lowering(tape)
        lowering.lower([[*results, *carried]])
        super().__init__(lowering, [_registers(lowering, nodes) for nodes in (carried, results)])

    def __call__(
        self, values: Floats, X: Floats, plan: Any, carry: Floats, out: Floats, numbers: Any
    ) -> int:
        """Fill `out`, and return the kernel's flags.

        `plan` has a column for each sequence: its length, and its first rows in X and in `out`.
        `carry` is one row for all, or else has one for each of their `numbers`, which is updated.
        """
        flags = 0
        for chosen, plans, windows in self._slabs(plan):
            own, is_used = numbers.take(chosen, mode="clip"), chosen < len(numbers)
            lanes = np.empty((*chosen.shape[:2], carry.shape[-1], LANES))
            lanes.swapaxes(2, 3)[:] = carry if carry.ndim == 1 else carry[own]
            held = lanes.reshape(*chosen.shape[:2], -1)
            for start in windows:
                flags |= self._run(sweeps.sweep, values, plans, start, lambda s: (X, held[s], out))  # noqa: B023
            if carry.ndim == 2:
                carry[own[is_used]] = lanes.swapaxes(2, 3)[is_used]
        return flags


class ScanTotals(_Abreast):
    """Carries some nodes along each sequence and others back, and sums the results on the way back.

    The tape's inputs are X's `columns`, the `carried` values, Y's, and the `returned` values.
    """

    def __init__(
        self,
        tape: Tape,
        columns: int,
        results: Sequence[int],
        carried: Sequence[int],
        returned: Sequence[int],
    ) -> None:
        lowering = Lowering(tape)
        tiles = lower_totals(lowering, results, [carried, returned])
        self._owners, self._width = np.array(tiles.owners, dtype=np.intp) + 1, len(results)
        parts = _registers(lowering, carried), (), _registers(lowering, returned)
        refilled = {0, *range(1 + columns + len(carried), 1 + tape.input_count)}
        saved = sorted(lowering.handed_on - refilled)
        multiplied = sorted({*tiles.squares, *tiles.strips})
        super().__init__(
            lowering, [*parts, saved, multiplied, tiles.squares, tiles.strips], len(saved)
        )

    def __call__(
        self, values: Floats, X: Floats, Y: Floats, plan: Any, initial: Floats
    ) -> tuple[Floats, Floats, int]:
        """Return the totals, the total of what returns from the first steps, and the flags."""
        flags, products, returned = 0, np.zeros(len(self._owners)), np.zeros(len(initial))
        for _, plans, windows in self._slabs(plan):
            sums, back, problems = self._slab(values, X, Y, plans, windows, initial)
            with np.errstate(all="ignore"):
                products += sums.sum(axis=0)
                returned += back.reshape(-1, len(initial), LANES).sum(axis=(0, 2))
            flags |= problems
        totals: Any = np.bincount(self._owners, products, self._width + 1)[1:]
        return totals, returned, flags

    def _slab(
        self, values: Floats, X: Floats, Y: Floats, plans: Any, windows: range, initial: Floats
    ) -> tuple[Floats, Floats, int]:
        """If the stack cannot hold all the steps, a first sweep finds each window's first state."""
        states, nothing = [np.tile(initial.repeat(LANES), (*plans.shape[:2], 1))], np.empty((0, 0))
        for start in windows[:-1]:
            states.append(states[-1].copy())
            self._run(sweeps.sweep, values, plans, start, lambda s: (X, states[-1][s], nothing))
        sums, back, flags = np.zeros((len(plans), len(self._owners))), np.zeros_like(states[0]), 0

        def arguments(share: int) -> tuple[Any, ...]:
            return X, states[-1][share], Y, back[share], sums[share]

        for start in reversed(windows):
            flags |= self._run(sweeps.sweep_and_return, values, plans, start, arguments)
            states.pop()
        return sums, back, flags


def _registers(lowering: Lowering, nodes: Sequence[int]) -> list[int]:
    return [lowering.register[node] for node in nodes]
