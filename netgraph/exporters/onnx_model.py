"""The formula as an ONNX model in float64, which works on a column of rows at a time."""

from __future__ import annotations

import json
from functools import reduce
from typing import Any

import numpy as np

from netgraph.exporters.listing import Listing
from netgraph.exporters.terms import Term

try:
    from onnx import TensorProto, helper, numpy_helper
except ImportError as error:
    raise ImportError("export to ONNX needs the onnx package: pip install onnx") from error

_OPSET, _IR_VERSION = 17, 8  # Old enough for any runtime in use.
_SAME_NAME = "neg abs floor sqrt exp log tanh sin mul div pow less equal where max min"
_OPERATORS = {op: op.title() for op in _SAME_NAME.split()} | {"less_equal": "LessOrEqual"}


class _Builder:
    def __init__(self) -> None:
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def node(self, operator: str, *operands: str, **attributes: Any) -> str:
        name = f"v{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, operands, [name], **attributes))
        return name

    def constant(self, value: Any, dtype: type = np.float64) -> str:
        name = f"c{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.array(value, dtype), name))
        return name

    def term(self, term: Term, operands: list[str]) -> str | None:
        """Add the nodes for a term, or return None if onnxruntime cannot do it in float64."""
        node, constant = self.node, self.constant
        match term.op, *operands:
            case ("constant",):
                return constant(term.value)
            case "result", x:
                return x
            case "add", *_:
                return reduce(lambda a, b: node("Add", a, b), operands)
            case "square", x:
                return node("Mul", x, x)
            case "nonzero", x:
                return node("Not", node("Equal", x, constant(0)))
            case "cos", x:  # 1 − 2 sin²(x/2), since many runtimes have only the sine in float64.
                half = node("Sin", node("Mul", x, constant(0.5)))
                return node("Sub", constant(1), node("Mul", constant(2), node("Mul", half, half)))
            case "log1p", x:  # ln u, with u = 1 + x, plus what the rounding of u took away.
                u = node("Add", constant(1), x)
                lost = node("Div", node("Sub", x, node("Sub", u, constant(1))), u)
                is_small = node("Less", node("Abs", x), constant(0.5))
                return node("Add", node("Log", u), node("Where", is_small, lost, constant(0)))
        return node(_OPERATORS[term.op], *operands) if term.op in _OPERATORS else None


def onnx_bytes(listing: Listing) -> bytes:
    net, builder = listing.net, _Builder()
    if net.delays:
        raise ValueError(
            f"an ONNX export has no state, so it cannot hold the delay {net.delays[0].name!r}; "
            "export to .py or .c"
        )
    values = {
        place: builder.node("Gather", "x", builder.constant([column], np.int64), axis=1)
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
    # An output that depends on no input still needs a value in every row.
    rows = builder.node("Shape", "x", end=1)
    shape = builder.node("Concat", rows, builder.constant([1], np.int64), axis=0)
    columns = [builder.node("Expand", values[place], shape) for place in listing.outputs]
    builder.nodes.append(helper.make_node("Concat", columns, ["y"], axis=1))

    x, y = (
        helper.make_tensor_value_info(name, TensorProto.DOUBLE, ["rows", len(places)])
        for name, places in (("x", listing.inputs), ("y", listing.outputs))
    )
    model = helper.make_model(
        helper.make_graph(builder.nodes, "network", [x], [y], builder.constants),
        producer_name="netgraph",
        ir_version=_IR_VERSION,
        opset_imports=[helper.make_opsetid("", _OPSET)],
    )
    names = {"inputs": net.inputs, "outputs": net.outputs}
    helper.set_model_props(
        model, {key: json.dumps([e.name for e in elements]) for key, elements in names.items()}
    )
    return bytes(model.SerializeToString())
