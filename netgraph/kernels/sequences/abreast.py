"""Tapes made ready to run along many sequences abreast: for each step's results, or for totals.

The sequences come longest first, so those in one block end at nearly the same step.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from netgraph.arrays import Floats
from netgraph.kernels import threads
from netgraph.kernels.dots import add_shares
from netgraph.kernels.interpreter import pack
from netgraph.kernels.lanes import LANES
from netgraph.kernels.lowering import Lowering
from netgraph.kernels.products import Tiles, lower_totals
from netgraph.kernels.runners import SHARES, SLAB_NUMBERS, SLAB_WORK, WORTH_THREADS
from netgraph.kernels.sequences import sweeps
from netgraph.tape.recording import Tape

_STACK_NUMBERS = 1_000_000  # What a thread keeps for the way back.
_FEWEST_STEPS = 16  # In a window. With fewer, the states between windows would outweigh the stack.


class _Abreast:
    """Cuts the work into slabs of blocks, and a slab into shares and into windows of steps."""

    def __init__(self, lowering: Lowering, tiles: Tiles, *registers: Sequence[int]) -> None:
        """The `registers` are those carried, the results, those returned, and those saved."""
        self._words = pack(lowering, *tiles.parts(), *registers)
        self._constants, self._products = np.array(lowering.constants), len(tiles.owners)
        self._work = lowering.work + self._products
        self._steps = SLAB_WORK // (self._work * LANES * SHARES)  # In one share of a slab.
        stacked = _STACK_NUMBERS // (len(registers[3]) * LANES + 1)
        self._window = max(min(self._steps, stacked), _FEWEST_STEPS)
        self._most = SLAB_NUMBERS // ((len(registers[0]) + 3) * LANES * SHARES)

    def _slabs(self, plan: NDArray[np.intp]) -> Iterator[tuple[Any, Any, range]]:
        """Yield the number of the sequence in each lane, the blocks' plans, and the windows.

        Blocks are dealt to the shares in turn, which evens out their lengths.
        """
        start, count = 0, plan.shape[1]
        while start < count:
            longest, blocks = int(plan[0, start]), -((start - count) // LANES)
            shares = min(SHARES, blocks)
            each = max(min(self._steps // longest, self._most, -(-blocks // shares)), 1)
            taken = np.arange(start, start := start + each * shares * LANES)
            chosen = taken.reshape(each, shares, LANES).swapaxes(0, 1)
            plans = plan.take(chosen, axis=1, mode="clip") * (chosen < count)
            plans = np.ascontiguousarray(plans.transpose(1, 2, 0, 3), np.int64)
            yield chosen, plans, range(0, longest, self._window)

    def _run(self, kernel: Any, values: Floats, plans: Any, start: int, *data: Any) -> int:
        steps = min(self._window, int(plans[0, 0, 0, 0]) - start)
        job = self._words, self._constants, values, plans, start, start + steps, *data
        is_large = plans[:, :, 0].size * steps * self._work >= WORTH_THREADS
        return threads.share_out(partial(kernel, *job), len(plans), is_large)


class Scans(_Abreast):
    """A `Scan` of many sequences."""

    def __init__(self, tape: Tape, results: Sequence[int], carried: Sequence[int]) -> None:
        lowering = Lowering(tape)
        lowering.lower([[*results, *carried]])
        registers = (_registers(lowering, nodes) for nodes in (carried, results, (), ()))
        super().__init__(lowering, Tiles([], [], []), *registers)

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
                flags |= self._run(sweeps.sweep, values, plans, start, X, held, out)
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
        self._width = len(results)
        parts = _registers(lowering, carried), (), _registers(lowering, returned)
        refilled = {0, *range(1 + columns + len(carried), 1 + tape.input_count)}
        saved = sorted(lowering.handed_on - refilled)
        super().__init__(lowering, tiles, *parts, saved)

    def __call__(
        self, values: Floats, X: Floats, Y: Floats, plan: Any, initial: Floats
    ) -> tuple[Floats, Floats, int]:
        """Return the totals, the total of what returns from the first steps, and the flags."""
        flags, totals, returned = 0, np.zeros(self._width), np.zeros(len(initial))
        for _, plans, windows in self._slabs(plan):
            sums, back, problems = self._slab(values, X, Y, plans, windows, initial)
            add_shares(self._words, sums, totals)
            with np.errstate(all="ignore"):
                returned += back.reshape(-1, len(initial), LANES).sum(axis=(0, 2))
            flags |= problems
        return totals, returned, flags

    def _slab(
        self, values: Floats, X: Floats, Y: Floats, plans: Any, windows: range, initial: Floats
    ) -> tuple[Floats, Floats, int]:
        """If the stack cannot hold all the steps, a first sweep finds each window's first state."""
        states, nothing = [np.tile(initial.repeat(LANES), (*plans.shape[:2], 1))], np.empty((0, 0))
        for start in windows[:-1]:
            states.append(states[-1].copy())
            self._run(sweeps.sweep, values, plans, start, X, states[-1], nothing)
        sums, back, flags = np.zeros((len(plans), self._products)), np.zeros_like(states[0]), 0
        for start in reversed(windows):
            data = X, states.pop(), Y, back, sums
            flags |= self._run(sweeps.sweep_and_return, values, plans, start, *data)
        return sums, back, flags


def _registers(lowering: Lowering, nodes: Sequence[int]) -> list[int]:
    return [lowering.register[node] for node in nodes]
