"""Time derivatives as networks, Hessians and custom losses beside JAX, and a loop that edits.

python benchmarks/features.py
"""

import jax
import jax.numpy as jnp
import layered
import numpy as np
from jax.flatten_util import ravel_pytree
from measure import describe_machine, duration, row, seconds, table

import netgraph as ng
from netgraph_models import build_perceptron

jax.config.update("jax_enable_x64", True)


def data(rows, *widths):
    random = np.random.default_rng(0)
    return [random.uniform(-1, 1, (rows, width)) for width in widths]


def laplacian(neurons, rows):
    """The gradient of the squared error of Δu, as in solving Poisson's equation."""
    model, (X, Y) = layered.Perceptron(2, neurons, 1), data(rows, 2, 1)
    net = ng.Network()
    inputs = [net.input("x"), net.input("y")]
    slopes = net.derivative(*ng.include(net, model.net, inputs), inputs)
    net.output("Δu", sum(map(net.derivative, slopes, inputs)))

    def loss(parts, X, Y):
        def second(direction):
            def along(function):
                return lambda X: jax.jvp(function, [X], [jnp.broadcast_to(direction, X.shape)])[1]

            return along(along(lambda X: model.forward(jnp, parts, X)))(X)

        return ((sum(map(second, jnp.eye(2))) - Y) ** 2).sum() / 2

    peer = layered.jitted(jax.grad(loss), model.parts, X, Y)
    return lambda: net.gradient(X, Y)[1], peer, model.flat


def hessian(neurons, rows):
    model, (X, Y) = layered.Perceptron(3, neurons, 1), data(rows, 3, 1)
    weights, unravel = ravel_pytree(model.parts)
    order = model.flat(unravel(np.arange(len(weights), dtype=float))).astype(int)

    def loss(weights, X, Y):
        return ((model.forward(jnp, unravel(weights), X) - Y) ** 2).sum() / 2

    peer = layered.jitted(jax.hessian(loss), weights, X, Y)
    return lambda: model.net.hessian(X, Y), peer, lambda H: np.asarray(H)[np.ix_(order, order)]


def custom_loss(neurons, rows):
    model, (X, Y) = layered.Perceptron(8, neurons, 2), data(rows, 8, 2)

    def cauchy(outputs, targets, library=np):
        return library.sum(library.log1p((outputs - targets) ** 2))

    gradient = jax.grad(lambda parts, X, Y: cauchy(model.forward(jnp, parts, X), Y, jnp))
    peer = layered.jitted(gradient, model.parts, X, Y)
    return lambda: model.net.gradient(X, Y, cauchy)[1], peer, model.flat


def edit_and_retrain(neurons, rows):
    """Add a neuron, take 20 steps of L-BFGS, and take it out, so that every call is alike."""
    net, (X, Y) = build_perceptron((3, neurons, 1)), data(rows, 3, 1)
    start, (total,) = net.weights, net.outputs[0].Prev

    def work():
        neuron = net.neuron(net.inputs, ng.Tanh)
        net.connect(net.add(ng.Synapse(0.0), neuron), total)
        ng.fit(net, X, Y, method="lbfgs", iterations=20)
        net.remove(neuron.group)
        net.weights = start

    return work


CASES = {
    "Gradient of a Laplacian": laplacian,
    "`hessian`": hessian,
    "Gradient of a custom loss": custom_loss,
}
SIZES = (20, 500), (200, 500), (20, 5000)

if __name__ == "__main__":
    describe_machine("numpy", "numba", "jax")
    table("Work", "Neurons", "Rows", "netgraph", "JAX", "Speed-up")
    for title, case in CASES.items():
        for size in SIZES:
            ours, peer, flat = case(*size)
            expected = ours()
            scale = abs(expected).max()
            np.testing.assert_allclose(flat(peer()), expected, rtol=0, atol=1e-10 * scale)
            mine, theirs = seconds(ours), seconds(peer)
            row(title, *map(str, size), duration(mine), duration(theirs), f"{theirs / mine:.3g}×")
    for size in SIZES:
        time = duration(seconds(edit_and_retrain(*size)))
        row("Adding a neuron, then 20 steps of L-BFGS", *map(str, size), time, "", "")
