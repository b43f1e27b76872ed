"""The Σ-Π network and the perceptron, written for JAX, PyTorch, NumPy and micrograd.

Each case returns, by library, a function that does the work once. A peer keeps its weights in its
own layout, and `flat` puts its result in our order for the comparison, outside the timing.
"""

import math
from itertools import pairwise

import jax
import jax.numpy as jnp
import numpy as np
import torch
from micrograd.engine import Value

import netgraph as ng
from netgraph_models import build_perceptron, build_sigma_pi

RATE = 0.01


class SigmaPi:
    def __init__(self, inputs, pairs, outputs, functions="gauss-tanh"):
        self.functions = functions
        self.net = net = build_sigma_pi(inputs, pairs, outputs, functions)
        net.weights = np.random.default_rng(1).uniform(-0.5, 0.5, len(net.weights))
        hidden, output = np.split(net.weights, [pairs * 2 * (inputs + 1)])
        a, b = hidden.reshape(pairs, 2, -1).transpose(1, 0, 2)
        self.parts = _split_biases([a, b, output.reshape(outputs, -1)])

    def forward(self, library, parts, X):
        A, a, B, b, W, w = parts
        u, v = X @ A.T + a, X @ B.T + b
        if self.functions == "cos-sin":
            return (library.cos(u) * library.sin(v)) @ W.T + w
        return (library.exp(-u * u) * library.tanh(v)) @ W.T + w

    @staticmethod
    def flat(parts):
        a, b, output = _join_biases(parts)
        hidden = np.stack([a, b], axis=-2)
        lead = output.shape[:-2]
        return np.concatenate([hidden.reshape(*lead, -1), output.reshape(*lead, -1)], axis=-1)


class Perceptron:
    def __init__(self, *sizes):
        self.net = build_perceptron(sizes)
        ends = np.cumsum([(n + 1) * m for n, m in pairwise(sizes)])
        layers = zip(np.split(self.net.weights, ends[:-1]), sizes[1:], strict=True)
        self.parts = _split_biases([layer.reshape(size, -1) for layer, size in layers])

    @staticmethod
    def forward(library, parts, X):
        for W, b in zip(parts[:-2:2], parts[1:-2:2], strict=True):
            X = library.tanh(X @ W.T + b)
        return X @ parts[-2].T + parts[-1]

    @staticmethod
    def flat(parts):
        return np.concatenate([layer.ravel() for layer in _join_biases(parts)])


def _split_biases(layers):
    return [part.copy() for layer in layers for part in (layer[:, :-1], layer[:, -1])]


def _join_biases(parts):
    pairs = zip(parts[::2], parts[1::2], strict=True)
    return [np.concatenate([np.asarray(W), np.asarray(b)[..., None]], axis=-1) for W, b in pairs]


def jitted(function, *arguments):
    function, arguments = jax.jit(function), jax.tree.map(jnp.array, arguments)
    return lambda: jax.block_until_ready(function(*arguments))


def gradient(model, X, Y):
    def loss(library, parts, X, Y):
        return ((model.forward(library, parts, X) - Y) ** 2).sum() / 2

    tensors = [torch.tensor(part, requires_grad=True) for part in model.parts]
    data = torch.tensor(X), torch.tensor(Y)
    return {
        "netgraph": lambda: model.net.gradient(X, Y)[1],
        "JAX": jitted(jax.grad(lambda *args: loss(jnp, *args)), model.parts, X, Y),
        "PyTorch": lambda: torch.autograd.grad(loss(torch, tensors, *data), tensors),
    }


def predict(model, X):
    tensors, data = [torch.tensor(part) for part in model.parts], torch.tensor(X)
    return {
        "netgraph": lambda: model.net.predict(X),
        "JAX": jitted(lambda *args: model.forward(jnp, *args), model.parts, X),
        "PyTorch": lambda: model.forward(torch, tensors, data),
        "NumPy": lambda: model.forward(np, model.parts, X),
    }


def jacobian(model, X):
    by_rows = jax.vmap(jax.jacrev(lambda *args: model.forward(jnp, *args)), in_axes=(None, 0))
    return {"netgraph": lambda: model.net.jacobian(X), "JAX": jitted(by_rows, model.parts, X)}


def widrow_hoff(library, parts, x, d):
    """One step of the paper's rule, with the error from before the output step."""
    A, a, B, b, W, w = parts
    u = A @ x + a
    phi, psi = library.exp(-u * u), library.tanh(B @ x + b)
    z = phi * psi
    y = W @ z + w
    error = d - y
    step = error / (z @ z + 1)
    W = W + step[:, None] * z
    back = RATE * (error @ W)
    da, db = back * z * -2 * u, back * phi * (1 - psi * psi)
    return [A + da[:, None] * x, a + da, B + db[:, None] * x, b + db, W, w + step], y


def learn_many(model, X, Y):
    def scan(parts, X, Y):
        return jax.lax.scan(lambda parts, row: widrow_hoff(jnp, parts, *row), parts, (X, Y))[1]

    learner, start = ng.OnlineLearner(model.net, "widrow-hoff", RATE), model.net.weights

    def ours():
        model.net.weights = start
        return learner.learn_many(X, Y)

    return {"netgraph": ours, "JAX": jitted(scan, model.parts, X, Y)}


def learn_one(model, X, Y, earlier_rows=0):
    """Each function makes one call for each row, from the starting weights."""
    learner, start = ng.OnlineLearner(model.net, "widrow-hoff", RATE), model.net.weights
    rows = list(zip(X, Y, strict=True))
    for _ in range(earlier_rows // len(X)):  # A long run switches to machine code.
        learner.learn_many(X, Y)

    def ours():
        model.net.weights = start
        return np.array([learner.learn_one(x, y) for x, y in rows])

    def peer(step, convert):
        def run():
            parts, predictions = [convert(part) for part in model.parts], []
            for x, y in rows:
                parts, prediction = step(parts, x, y)
                predictions.append(np.asarray(prediction))
            return np.array(predictions)

        return run

    return {
        "netgraph": ours,
        "NumPy": peer(lambda *args: widrow_hoff(np, *args), np.array),
        "JAX": peer(jax.jit(lambda *args: widrow_hoff(jnp, *args)), jnp.array),
        "PyTorch": peer(
            lambda p, x, y: widrow_hoff(torch, p, *map(torch.from_numpy, (x, y))), torch.tensor
        ),
    }


def _converted(value, signal, slope):
    """micrograd has no exp or tanh; this adds one as a single node, as its own relu is."""
    out = Value(signal, (value,))

    def backward():
        value.grad += slope * out.grad

    out._backward = backward
    return out


def walks(model, x, y):
    """A forward walk, a backward walk, and an update of every weight."""
    net, start = model.net, model.net.weights
    slots = [parameter for parameter in net.parameters.values() if not parameter.frozen]
    weights, numbers, targets = [Value(w) for w in start.tolist()], x.tolist(), y.tolist()
    hidden = len(weights) - len(y) * (len(model.parts[0]) + 1)

    def ours():
        net.backward(net.forward(x) - y)
        gradient = np.array([parameter.dual for parameter in slots])
        net.weights = net.weights - 0 * gradient  # A step of zero, so that every call is alike.
        return gradient

    def sums(weights, signals):
        size = len(signals) + 1
        for first in range(0, len(weights), size):
            *row, bias = weights[first : first + size]
            yield sum((w * signal for w, signal in zip(row, signals, strict=True)), bias)

    def micrograd():
        inner, z = list(sums(weights[:hidden], [Value(number) for number in numbers])), []
        for u, v in zip(inner[::2], inner[1::2], strict=True):
            phi, psi = math.exp(-(u.data**2)), math.tanh(v.data)
            z.append(_converted(u, phi, -2 * u.data * phi) * _converted(v, psi, 1 - psi * psi))
        outputs = sums(weights[hidden:], z)
        (sum((out - d) ** 2 for out, d in zip(outputs, targets, strict=True)) * 0.5).backward()
        gradient = [weight.grad for weight in weights]
        for weight in weights:
            weight.data, weight.grad = weight.data - 0 * weight.grad, 0
        return np.array(gradient)

    return {"netgraph": ours, "micrograd": micrograd}
