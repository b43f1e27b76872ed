"""Running a network over examples: choosing the tapes, and explaining results that are NaN."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from netgraph.arrays import Floats, as_rows
from netgraph.evaluation import curvature, independent_rows, sensitivities, through_time
from netgraph.evaluation.independent_rows import Ends
from netgraph.examples import Data, Examples
from netgraph.graph.diagnosis import NotFiniteError, explain
from netgraph.graph.losses import Loss, LossLike
from netgraph.graph.wiring import Graph

T = TypeVar("T")

_BLOCK_NUMBERS = 2_000_000  # The size of a block of the Jacobian.


def predict(net: Graph, X: Data, ends: Ends, check: bool) -> Floats:
    values = net.store.values
    # On one row, making an Examples would show in the time.
    if type(X) is np.ndarray and X.ndim < 3 and X.dtype.kind == "f" and not net.delays:
        rows, build = as_rows(X, net.inputs, "X"), independent_rows.predictor
        outputs, problems = net.recorded((build, (ends,)), build, net, ends)(values, rows)
        if problems:
            _check(net, Examples(rows), outputs, check, ends)
        return outputs
    examples = Examples.read(X, None, net.inputs, net.outputs)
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
    outputs, classes = net.outputs, loss == "cross-entropy"
    if not outputs:
        net.require_outputs()
    examples = Examples.read(X, Y, net.inputs, outputs, classes=classes, sigma=sigma)
    if examples.Y is None:
        raise ValueError("Y is missing; give the targets")
    masked, weighted = type(examples.Y) is not np.ndarray, examples.sigma is not None
    return examples, Loss.of(loss, len(outputs), masked, weighted)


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
        if not math.isnan(totals[totals.argmax()]):  # It finds any NaN, and quicker than isnan.
            break
    else:
        if check:
            raise diagnose(net, examples)
    return float(totals[0]), totals[1:]


def gradient_program(net: Graph, loss: Loss) -> Any:
    """Return what `gradient` runs first for a network without delays, for other kernels to run."""
    return _tape(net, independent_rows.gradient, loss, False)


def hessian(net: Graph, examples: Examples, loss: Loss) -> Floats:
    if len(net.weight_slots) > curvature.MAX_WEIGHTS:
        raise ValueError(
            f"the Hessian is limited to {curvature.MAX_WEIGHTS:,} weights, and this network has "
            f"{len(net.weight_slots):,}; freeze those that are of no interest"
        )
    gradient(net, examples, loss, True)  # It names the cause of any NaN in the first derivatives.
    for guarded in (False, True):
        matrix = _tape(net, curvature.hessian, loss, guarded)(net.store.values, examples)
        if not np.isnan(matrix).any():
            return matrix
    raise NotFiniteError("a second derivative is not finite at these weights; move them a little")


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
    X, lengths = examples.X, examples.lengths
    if net.delays:
        lengths = np.array([len(X)]) if lengths is None else lengths
        yield from _tape(net, sensitivities.jacobian)(net.store.values, X, lengths, _BLOCK_NUMBERS)
        return
    size = max(_BLOCK_NUMBERS // max(len(net.outputs) * len(net.weight_slots), 1), 32)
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
