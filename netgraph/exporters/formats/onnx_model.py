"""The formula as an ONNX model in float64, which works on a column of rows at a time."""

from __future__ import annotations

import json
import math
import sys
from functools import partial, reduce
from typing import Any

import numpy as np

from netgraph.exporters.listing import Listing
from netgraph.exporters.terms import Term
from netgraph.tape.primitives import ROWS

try:
    from onnx import TensorProto, helper, numpy_helper
except ImportError as error:
    raise ImportError("export to ONNX needs the onnx package: pip install onnx") from error

_OPSET, _IR_VERSION = 17, 8  # Old enough for any runtime in use.
_TINY = sys.float_info.min  # Below it, numbers are subnormal.

# π as a sum. All parts but the last are so short that their products with a count of half turns
# below _HALF_TURNS are exact (Cody and Waite's reduction).
_HALF_TURNS = 2**20
_PI_PARTS = (
    3.1415926534682512,
    1.2154201012607932e-10,
    4.044532497422333e-21,
    1.69568553207378e-31,
)


class _Builder:
    def __init__(self) -> None:
        self.nodes: list[Any] = []
        self.constants: list[Any] = []
        self._columns: dict[str, str] = {}
        rows = self.node("Shape", "x", end=1)
        self._shape = self.node("Concat", rows, self.stored([1], np.int64), axis=0)

    def node(self, operator: str, *operands: str | float, **attributes: Any) -> str:
        names = [x if isinstance(x, str) else self.constant(x) for x in operands]
        name = f"v{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [name], **attributes))
        return name

    def stored(self, value: Any, dtype: type) -> str:
        name = f"c{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.array(value, dtype), name))
        return name

    def constant(self, value: float) -> str:
        """Repeat a number in every row, which hides it from onnxruntime's optimiser.

        That compares constants in float32, and so would drop the factor in 1.00000005*x.
        """
        key = float(value).hex()
        if key not in self._columns:
            self._columns[key] = self.node("Expand", self.stored(value, np.float64), self._shape)
        return self._columns[key]

    def term(self, term: Term, operands: list[str]) -> str | None:
        """Add the nodes for a term, or return None if onnxruntime cannot do it in float64."""
        if term.op == "constant":
            return self.constant(term.value)
        if term.op in ("add", "result"):  # A result is a sum of one.
            return reduce(partial(self.node, "Add"), operands)
        recipe = ROWS[term.op].onnx
        if not isinstance(recipe, str):
            return None if recipe is None else str(recipe(self.node, *operands))
        # onnxruntime has these operators, but loses digits in them.
        mended = {"Sin": self._sine, "Cos": self._cosine, "Exp": self._exp, "Log": self._log}
        return mended[recipe](*operands) if recipe in mended else self.node(recipe, *operands)

    def _exp(self, x: str) -> str:
        """Older runtimes never get below 5e-309, but a square does."""
        node = self.node
        is_low = node("Less", x, math.log(_TINY))
        power = node("Exp", node("Where", is_low, node("Mul", x, 0.5), x))
        return node("Where", is_low, node("Mul", power, power), power)

    def _log(self, x: str) -> str:
        """Older runtimes take every subnormal number for _TINY."""
        node = self.node
        scale = node("Where", node("Less", x, _TINY), 1 / _TINY, 1)
        return node("Sub", node("Log", node("Mul", x, scale)), node("Log", scale))

    def _is_within(self, x: str, bound: float) -> str:
        return self.node("Less", self.node("Abs", x), bound)

    def _sine(self, x: str) -> str:
        """Take off whole half turns first: onnxruntime loses the digits near π, 2π and so on."""
        node = self.node
        turns = node("Floor", node("Add", node("Div", x, math.pi), 0.5))
        turns = node("Where", self._is_within(turns, _HALF_TURNS), turns, 0)
        for part in _PI_PARTS:
            x = node("Sub", x, node("Mul", turns, part))
        return node("Mul", node("Pow", -1, turns), node("Sin", x))

    def _cosine(self, x: str) -> str:
        """Use sines, since many runtimes have no cosine in float64."""
        node = self.node
        half, double = self._sine(node("Mul", x, 0.5)), node("Mul", x, 2)
        rough = node("Sub", 1, node("Mul", 2, node("Mul", half, half)))
        # Near a zero that difference cancels, and sin 2x / (2 sin x) does not.
        fine = node("Div", self._sine(double), node("Mul", 2, self._sine(x)))
        is_near = node("And", self._is_within(rough, 0.5), self._is_within(double, math.inf))
        return node("Where", is_near, fine, rough)


def onnx_bytes(listing: Listing) -> bytes:
    net, builder = listing.net, _Builder()
    if net.delays:
        raise ValueError(
            f"an ONNX export has no state, so it cannot hold the delay {net.delays[0].name!r}; "
            "export to .py or .c"
        )
    values = {
        place: builder.node("Gather", "x", builder.stored([column], np.int64), axis=1)
        for column, place in enumerate(listing.inputs)
        if place in listing.terms.needed
    }
    for place, term in listing.terms.needed.items():
        if term.op != "input":
            value = builder.term(term, [values[operand] for operand in term.operands])
            if value is None:
                raise ValueError(
                    f"{listing.owner(term.node)!r} uses {term.op}, which onnxruntime lacks in "
                    "float64; export to .py or .c, or use another converter"
                )
            values[place] = value
    columns = [values[place] for place in listing.outputs]
    builder.nodes.append(helper.make_node("Concat", columns, ["y"], axis=1))

    x, y = (
        helper.make_tensor_value_info(name, TensorProto.DOUBLE, ["rows", len(places)])
        for name, places in (("x", listing.inputs), ("y", listing.outputs))
    )
    model = helper.make_model(
        helper.make_graph(builder.nodes, "network", [x], [y], builder.constants),
        producer_name="netgraph",
        doc_string="\n".join(
            f"{listing.wishes[p]!r} is {what}" for p, what in listing.meanings.items()
        ),
        ir_version=_IR_VERSION,
        opset_imports=[helper.make_opsetid("", _OPSET)],
    )
    names = {"inputs": net.inputs, "outputs": net.outputs}
    helper.set_model_props(
        model, {key: json.dumps([e.name for e in elements]) for key, elements in names.items()}
    )
    return bytes(model.SerializeToString())
