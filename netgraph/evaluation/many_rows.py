"""Running a network over examples: choosing the tapes, and explaining results that are NaN."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from netgraph.arrays import Floats
from netgraph.evaluation import independent_rows, through_time
from netgraph.evaluation.independent_rows import Ends
from netgraph.examples import Data, Examples
from netgraph.graph.diagnosis import NotFiniteError, explain
from netgraph.graph.losses import Loss, LossLike
from netgraph.graph.wiring import Graph

T = TypeVar("T")

_BLOCK_NUMBERS = 2_000_000  # The size of a block of the Jacobian.


def predict(net: Graph, X: Data, ends: Ends, check: bool) -> Floats:
    examples, values = Examples.read(X, None, net.inputs, net.outputs), net.store.values
    if net.delays:
        run = _tape(net, through_time.predictor, ends)
        outputs, problems = run(values, examples.X, examples.lengths)
    else:
        outputs, problems = _tape(net, independent_rows.predictor, ends)(values, examples.X)
    if problems:
        _check(net, examples, outputs, check, ends)
    return outputs if examples is X else examples.shaped(outputs)


def with_loss(
    net: Graph, X: Data, Y: Data | None, loss: LossLike, sigma: Data | None
) -> tuple[Examples, Loss]:
    net.require_outputs()
    classes = loss == "cross-entropy"
    examples = Examples.read(X, Y, net.inputs, net.outputs, classes=classes, sigma=sigma)
    if examples.Y is None:
        raise ValueError("Y is missing; give the targets")
    masked, weighted = type(examples.Y) is not np.ndarray, examples.sigma is not None
    return examples, Loss.of(loss, examples.Y.shape[1], masked, weighted)


def gradient(net: Graph, examples: Examples, loss: Loss, check: bool) -> tuple[float, Floats]:
    data = net.store.values, examples.X, examples.table(loss)
    for guarded in (False, True):
        if net.delays:
            run = _tape(net, through_time.gradient, loss, guarded)
            totals, problems = run(*data, examples.lengths)
        else:
            totals, problems = _tape(net, independent_rows.gradient, loss, guarded)(*data)
        if problems:
            examples.require_finite()
        if not np.isnan(totals).any():
            break
    else:
        if check:
            raise diagnose(net, examples)
    return float(totals[0]), totals[1:]


def jacobian(net: Graph, X: Data, wrt: str, check: bool) -> Floats:
    examples, values = Examples.read(X, None, net.inputs, net.outputs), net.store.values
    columns = len(net.inputs if wrt == "inputs" else net.weight_slots)
    shape = len(examples.X), len(net.outputs), columns
    if not net.delays:
        result, problems = _tape(net, independent_rows.jacobian, wrt, False)(values, examples.X)
        if problems:
            _check(net, examples, result, False)
            result, problems = _tape(net, independent_rows.jacobian, wrt, True)(values, examples.X)
    elif wrt == "inputs":
        raise ValueError("wrt='inputs' is refused with delays: earlier rows' inputs count too")
    else:
        result, problems = np.empty(shape), True
        for rows, block in jacobian_blocks(net, examples):
            result[rows] = block
    if problems:
        _check(net, examples, result, check)
    return result.reshape(shape) if examples is X else examples.shaped(result.reshape(shape))


def jacobian_blocks(net: Graph, examples: Examples) -> Iterator[tuple[slice, Floats]]:
    outputs, weights, delays = len(net.outputs), len(net.weight_slots), len(net.delays)
    size = max(_BLOCK_NUMBERS // max((outputs + delays) * (weights + delays), 1), 32)
    X = examples.X
    if delays:
        chain = _tape(net, through_time.jacobian_chain)
        for whole in through_time.spans(len(X), examples.lengths):
            starts = range(whole.start, whole.stop, size)
            slices = [slice(start, min(start + size, whole.stop)) for start in starts]
            yield from zip(slices, chain(net.store.values, (X[r] for r in slices)), strict=True)
        return
    for rows in (slice(start, start + size) for start in range(0, len(X), size)):
        yield rows, jacobian(net, X[rows], "weights", False)


def diagnose(net: Graph, examples: Examples) -> NotFiniteError:
    inputs = Examples(examples.X, lengths=examples.lengths)
    outputs = predict(net, inputs, None, False)
    counts = ~np.ma.getmaskarray(outputs if examples.Y is None else examples.Y)
    suspects = _rows_where(~np.isfinite(outputs) & counts)
    for rows, block in () if len(suspects) else jacobian_blocks(net, inputs):
        if len(suspects := rows.start + _rows_where(~np.isfinite(block) & counts[rows, :, None])):
            break
    return explain(net, examples, suspects)


def _check(net: Graph, examples: Examples, results: Floats, check: bool, ends: Ends = None) -> None:
    Examples(examples.X, lengths=examples.lengths).require_finite()
    if check and len(suspects := _rows_where(np.isnan(results))):
        raise explain(net, examples, suspects, ends)


def _tape(net: Graph, build: Callable[..., T], *settings: Any) -> T:
    """Return what runs a tape, which is recorded when it is first needed."""
    run: T = net.recorded((build, settings), build, net, *settings)
    return run


def _rows_where(marked: NDArray[np.bool_]) -> NDArray[np.intp]:
    return np.flatnonzero(marked.any(axis=tuple(range(1, marked.ndim))))
