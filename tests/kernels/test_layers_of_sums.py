"""Sums that share their sources take several routes, which all give the same bits."""

import numpy as np
import pytest
from support import examples, only_machine_code, walked_duals

from netgraph.kernels.sequences.sequential import Scan
from netgraph.trace import Trace
from netgraph_models import build_perceptron


@pytest.mark.parametrize("sizes", [(1, 16, 1), (4, 37, 16, 5), (5, 16, 33, 4)])
@pytest.mark.parametrize("is_edited", [False, True])
def test_one_row_many_rows_and_machine_code_agree(sizes, is_edited):
    net = build_perceptron(sizes)
    net.randomise(1)
    if is_edited:  # Its new weight lies far from the neuron's others.
        synapse = net.inputs[0].Next[2]
        net.replace(synapse, type(synapse)(0.3))
    X, Y = examples(net, 70)
    expected = net.predict(X)
    np.testing.assert_array_equal([net.predict(X[[row]])[0] for row in range(5)], expected[:5])
    trace = Trace(net)
    with only_machine_code():
        compiled, _ = Scan(trace.tape, trace.nodes(trace.outputs), [])(
            net.store.values, X, X[0, :0]
        )
    np.testing.assert_array_equal(compiled, expected)

    gradient = 0
    for x, y in zip(X, Y, strict=True):
        net.backward(net.forward(x) - y)
        gradient = gradient + walked_duals(net)
    np.testing.assert_allclose(net.gradient(X, Y)[1], gradient, rtol=0, atol=1e-11)
