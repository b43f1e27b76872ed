"""One step of an online rule on one network: its tape, and the layout of the kernel's memory."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate

import networkx as nx
import numpy as np
from numpy.typing import NDArray

from netgraph.arrays import Floats
from netgraph.elements.group import GroupKind
from netgraph.graph.losses import Loss
from netgraph.graph.running.passes import SILENT
from netgraph.graph.wiring import Graph
from netgraph.kernels.interpreter import pack
from netgraph.kernels.lowering import ONES
from netgraph.kernels.products import factors
from netgraph.kernels.sequences.sequential import RowProgram
from netgraph.learning.online.learning_rules import RULES
from netgraph.learning.online.memory import RIDGE, SETTINGS, WIDTH, Header, Sections, Sizes
from netgraph.learning.online.output_layer import linear_features, strip_scaling
from netgraph.tape import Tape, lift
from netgraph.trace import Trace

MAX_COVARIANCE = 3_000  # The side of all the covariances together; a step costs its square.
_OF_ERRORS = "squared", "huber"


@dataclass
class _Equation:
    """Outputs with the same features, each with its own weights for them."""

    features: tuple[int, ...]
    slots: dict[int, list[int]]  # By output.
    shared: bool = False  # Whether the equation before it has the same weights.


class Plan:
    """What the kernel needs in order to run `rule` on the weights in `net` that are named `only`.

    Stage 0 of the program is the forward walk, with the errors and the features. Stage 1 is the
    dual walk, which gives the descent of each hidden weight.
    """

    def __init__(self, net: Graph, rule: str, only: Collection[str] | None, loss: Loss) -> None:
        keys = {net.parameters[k].slot: k for k in net.weight_names if only is None or k in only}
        trace = Trace(net)
        tape, outputs = trace.tape, trace.nodes(trace.outputs)
        cores, scales = zip(*strip_scaling(tape, outputs, set(net.weight_slots)), strict=True)
        if rule == "sgd":  # The plain gradient of H, unless the network marks its scaling as such.
            marked = [output.Prev[0].enclosing(GroupKind.SCALING) for output in net.outputs]
            scales = tuple(s if mark else 1.0 for s, mark in zip(scales, marked, strict=True))
        is_squared, is_huber = (loss == Loss.of(n, loss.count, loss.masked) for n in _OF_ERRORS)
        if not (is_squared or is_huber):  # Such a loss need not have a term for each output.
            scales = (1.0,) * len(scales)
        inverses = [np.where(s == 0, 0.0, 1 / s) for s in (lift(tape, s) for s in scales)]
        data, seeds = trace.new_inputs(loss.width), trace.new_inputs(len(outputs))
        # The loss enters only here: an error is −∂H/∂y, and the kernel takes it as it comes.
        _, slopes = loss(trace.outputs, data, trace.lift, guarded=not is_squared)
        errors = [slope * -k for slope, k in zip(slopes, inverses, strict=True)]

        features: list[dict[int, int]] = []
        if rule == "kalman":
            for line, inverse in enumerate(inverses):
                duals = trace.backward([SILENT] * line + [inverse]).parameters
                features.append(
                    {s: trace.nodes([duals[s]])[0] for s in keys if duals[s] is not SILENT}
                )
        elif rule != "sgd":
            features = linear_features(tape, cores, keys)
            if not any(features):
                raise ValueError(
                    f"the rule {rule!r} needs an output layer of trainable weights that no "
                    "converter follows, and this network has none; use rule='sgd'"
                )
        equations = _equations(features, tape.constant(0), tape.constants, rule != "kalman")
        limits = zip(net.weight_slots.tolist(), *net.weight_bounds, strict=True)
        bounded = {s: pair for s, *pair in limits if s in keys and np.isfinite(pair).any()}
        if rule != "widrow-hoff" and (held := [s for f in features for s in f if s in bounded]):
            # Clipping would leave the other weights where they suited the unclipped one.
            raise ValueError(
                f"the rule {rule!r} cannot keep {keys[held[0]]!r} within its bounds; use "
                "rule='sgd' or 'widrow-hoff', or leave that weight out of `only`"
            )
        self._bounds = np.ravel([*bounded.values()])
        descents = {}
        if hidden := keys.keys() - {slot for line in features for slot in line}:
            duals = trace.backward([e * k for e, k in zip(seeds, inverses, strict=True)]).parameters
            descents = {s: duals[s] for s in sorted(hidden) if duals[s] is not SILENT}

        results = trace.nodes([*trace.outputs, *errors, *trace.next_state])
        forward = results + [node for equation in equations for node in equation.features]
        neurons = _neurons(tape, dict(zip(descents, trace.nodes(descents.values()), strict=True)))
        backward = [
            node for signals, runs in neurons.items() for node in (*signals, *runs.values())
        ]
        self.program = RowProgram(tape, [forward, backward])
        register = self.program.register
        self.outputs, self.delays = len(outputs), len(net.delays)
        self.columns = [("input", end.name) for end in net.inputs]
        self.columns += [("target", end.name) for end in net.outputs]

        # A covariance is known by its weights' keys, so that it outlives edits made elsewhere.
        self.covariances: dict[tuple[str, ...], int] = {}
        lengths = len(SETTINGS), self.delays, self.delays, self.outputs, len(self.columns)
        starts = [*accumulate(lengths)]  # In the order of `Sections`.
        end = starts[-1]
        layer: list[int] = []
        for equation in equations:
            names = tuple(keys[slot] for slot in next(iter(equation.slots.values())))
            if rule != "widrow-hoff" and not equation.shared:
                self.covariances[names] = end
                end += _covariance_size(len(names))
                if end - starts[-1] > _covariance_size(MAX_COVARIANCE):
                    raise ValueError(
                        f"the rule {rule!r} takes up to {MAX_COVARIANCE:,} weights for an output, "
                        "and fewer if outputs differ in their features; use rule='widrow-hoff'"
                    )
            covariance = self.covariances.get(names, 0)
            layer += Header(len(names), len(equation.slots), covariance, equation.shared)
            layer += (register[node] for node in equation.features)
            for line, slots in equation.slots.items():
                layer += line, *slots

        lowering = self.program.lowering
        vector = max(map(len, [(), *neurons, *(e.features for e in equations)])) + WIDTH
        uniforms = lowering.parameter_count + len(lowering.constants)
        for size in (uniforms, lowering.register_count, vector, vector, WIDTH, 2 * len(bounded)):
            starts.append(end := end + -end % 8)
            end += size
        at = self._at = Sections(*starts)
        self._size = end
        self.state, self.noise = slice(at.state, at.next_state), slice(at.noise, at.largest)
        self.largest = slice(at.largest, at.covariances)
        sizes = Sizes(RULES.index(rule), len(net.inputs), self.outputs, self.delays, loss.width)
        steps: list[int] = []
        for signals, runs in neurons.items():
            steps += len(signals), len(runs), *(register[node] for node in signals)
            steps += (word for slot, dual in runs.items() for word in (slot, register[dual]))
        registers = [register[node] for node in results]
        self.words = pack(lowering, sizes, at, registers, steps, layer, [*bounded])
        work = self._at.uniforms * (self.outputs if rule == "kalman" else 1)
        self.slab_rows = max(min(self.program.slab_rows // 8, 100_000_000 // work, 50_000), 1)

    def new_memory(self, settings: Floats) -> Floats:
        """Return the memory of a learner that has seen nothing yet."""
        memory = np.zeros(self._size)
        memory[: len(settings)] = settings
        memory[self.noise] = 1.0
        first = self._at.uniforms + self.program.lowering.parameter_count
        memory[first : first + len(self.program.constants)] = self.program.constants
        memory[self._at.frame] = 1.0
        memory[self._at.bounds :] = self._bounds
        for names, start in self.covariances.items():
            memory[start : start + len(names)] = 1 / settings[RIDGE]
            memory[start + _columns(len(names)) + np.arange(len(names))] = 1.0
        return memory

    def covariance(self, memory: Floats, names: tuple[str, ...]) -> Floats:
        """Return the covariance of these weights: D, then U above its diagonal, by columns."""
        return memory[self.covariances[names] + _free_places(len(names))]

    def set_covariance(self, memory: Floats, names: Sequence[str], numbers: Floats) -> None:
        """Take over a covariance, if this plan has one for the same weights.

        Their order follows the tape's, so it may differ after an edit or in another version.
        """
        places = {name: place for place, name in enumerate(names)}
        for own, start in self.covariances.items():
            if own[0] in places and places.keys() == {*own}:
                ordered = _reordered(numbers, [places[name] for name in own])
                memory[start + _free_places(len(own))] = ordered


def _neurons(tape: Tape, descents: dict[int, int]) -> dict[tuple[int, ...], dict[int, int]]:
    """Find the runs of slots whose descents are one dual signal times some forward signals.

    Return, for each tuple of forward signals, each run's dual signal by its first slot.
    """
    runs: list[tuple[int, int, list[int]]] = []
    for slot, node in descents.items():
        dual, signal = factors(tape, node)
        if runs and runs[-1][1] == node:  # A bias, whose descent is the dual signal itself.
            dual, signal = node, ONES
        if not (runs and runs[-1][:2] == (slot - len(runs[-1][2]), dual)):
            runs.append((slot, dual, []))
        runs[-1][2].append(signal)
    neurons = defaultdict[tuple[int, ...], dict[int, int]](dict)
    for slot, dual, signals in runs:
        neurons[tuple(signals)][slot] = dual
    return neurons


def _equations(
    features: list[dict[int, int]], zero: int, constants: Collection[int], merge: bool
) -> list[_Equation]:
    """Outputs that share weights, or with `merge` features, need only one covariance."""
    sharing = nx.Graph((~line, slot) for line, own in enumerate(features) for slot in own)
    alone: defaultdict[tuple[int, ...], dict[int, list[int]]] = defaultdict(dict)
    equations = []
    for members in nx.connected_components(sharing):
        lines = sorted(~member for member in members if member < 0)
        nodes = {slot: node for line in lines for slot, node in features[line].items()}
        slots = sorted(nodes, key=lambda slot: (nodes[slot] not in constants, nodes[slot], slot))
        for line in lines:
            row = tuple(features[line].get(slot, zero) for slot in slots)
            if merge and len(lines) == 1:
                alone[row][line] = slots
            else:
                equations.append(_Equation(row, {line: slots}, shared=line != lines[0]))
    return [_Equation(row, slots) for row, slots in alone.items()] + equations


def _columns(count: int) -> NDArray[np.intp]:
    """Return where each padded column of U starts, after the `count` entries of D."""
    lengths = (np.arange(count) // WIDTH + 1) * WIDTH
    return np.asarray(count + lengths.cumsum() - lengths)


def _covariance_size(count: int) -> int:
    return int(_columns(count + 1)[-1]) - 1


@lru_cache(maxsize=4)
def _free_places(count: int) -> NDArray[np.intp]:
    column, row = np.tril_indices(count, -1)
    return np.concatenate([np.arange(count), _columns(count)[column] + row])


def _reordered(numbers: Floats, order: list[int]) -> Floats:
    """Factor U·D·Uᵀ again with its weights in another order, from its square root for accuracy."""
    if order == sorted(order):
        return numbers
    count = len(order)
    root, upper = np.eye(count), np.tril_indices(count, -1)[::-1]
    root[upper] = numbers[count:]
    root = (root * np.sqrt(numbers[:count]))[order]
    root = np.linalg.qr(root[::-1].T)[1].T[::-1, ::-1]  # Upper triangular again.
    scales = np.where(abs(root.diagonal()) > 1e-150, root.diagonal(), 1e-150)
    return np.concatenate([scales**2, (root / scales)[upper]])
