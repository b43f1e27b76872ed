"""A GRU with a linear output, trained on many sequences, and Adam on a small perceptron."""

import jax
import jax.numpy as jnp
import numpy as np
from layered import jitted

import netgraph as ng


def gru_gradient(units, X, Y):
    """X and Y have the shape (sequences, steps, columns)."""
    net = ng.Network()
    inputs = [net.input(f"x{number}") for number in range(X.shape[2])]
    old = [net.add(ng.Delay()) for _ in range(units)]
    gates = net.layer(inputs + old, 2 * units, ng.Sigmoid)
    kept = [reset * state for reset, state in zip(gates[:units], old, strict=True)]
    candidates, new = net.layer(inputs + kept, units, ng.Tanh), []
    for update, candidate, state in zip(gates[units:], candidates, old, strict=True):
        new.append(state + update * (candidate - state))
        net.connect(new[-1], state)
    for number, output in enumerate(net.layer(new, Y.shape[2])):
        net.output(f"y{number}", output)

    width = X.shape[2] + units + 1
    G, C, W = np.split(net.weights, [2 * units * width, 3 * units * width])
    parts = G.reshape(-1, width), C.reshape(-1, width), W.reshape(-1, units + 1)

    def loss(parts, X, Y):
        G, C, W = parts

        def step(state, given):
            gates = jax.nn.sigmoid(given[0] + state @ G[:, -1 - units : -1].T)
            candidate = jnp.tanh(given[1] + (gates[:, :units] * state) @ C[:, -1 - units : -1].T)
            state += gates[:, units:] * (candidate - state)
            return state, state

        # The inputs' share of every step is one product, outside the loop.
        given = [X @ part[:, : X.shape[2]].T + part[:, -1] for part in (G, C)]
        states = jax.lax.scan(step, jnp.zeros((X.shape[1], units)), given)[1]
        return ((states @ W[:, :-1].T + W[:, -1] - Y) ** 2).sum() / 2

    def gradient(*arguments):
        return jnp.concatenate([part.ravel() for part in jax.grad(loss)(*arguments)])

    by_steps = X.swapaxes(0, 1), Y.swapaxes(0, 1)
    return {"netgraph": lambda: net.gradient(X, Y)[1], "JAX": jitted(gradient, parts, *by_steps)}


def adam(model, X, Y, epochs=10, batch=32, rate=0.001):
    """Both shuffle alike, and find the whole table's loss after each epoch, as `fit` does."""
    start, random = model.net.weights, np.random.default_rng(0)
    orders = np.array([random.permutation(len(X)).reshape(-1, batch) for _ in range(epochs)])

    def ours():
        model.net.weights = start
        ng.fit(model.net, X, Y, "adam", iterations=epochs, rate=rate, batch_size=batch)
        return model.net.weights

    def train(parts, X, Y, orders):
        def loss(parts, X, Y):
            return ((model.forward(jnp, parts, X) - Y) ** 2).sum() / 2

        def step(state, rows):
            parts, means, squares, count = state
            slopes = [slope / batch for slope in jax.grad(loss)(parts, X[rows], Y[rows])]
            means = [0.9 * m + 0.1 * g for m, g in zip(means, slopes, strict=True)]
            squares = [0.999 * s + 0.001 * g * g for s, g in zip(squares, slopes, strict=True)]
            first, second = 1 - 0.9**count, 1 - 0.999**count
            parts = [
                part - rate * (m / first) / (jnp.sqrt(s / second) + 1e-8)
                for part, m, s in zip(parts, means, squares, strict=True)
            ]
            return (parts, means, squares, count + 1), None

        def epoch(state, order):
            state = jax.lax.scan(step, state, order)[0]
            return state, loss(state[0], X, Y)

        zeros = [jnp.zeros_like(part) for part in parts]
        state, losses = jax.lax.scan(epoch, (parts, zeros, zeros, 1.0), orders)
        return state[0], losses

    peer = jitted(train, model.parts, X, Y, orders)
    return {"netgraph": ours, "JAX": lambda: peer()[0]}
