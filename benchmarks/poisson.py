"""Poisson's equation, beside DeepXDE: python benchmarks/poisson.py

Both get 20 tanh neurons, 400 points inside the unit square and 84 on its edge, and float64. Each
time runs from building the network to the end of training.
"""

import contextlib
import io
import os
import statistics
import time

import numpy as np
from measure import describe_machine, duration, row, table

import netgraph as ng

SIDE = np.linspace(0, 1, 22)
POINTS = np.array([[a, b] for a in SIDE for b in SIDE])
NEW = np.random.default_rng(0).random((10_000, 2))


def solution(X):
    return np.sin(np.pi * X).prod(axis=1)


def ours(seed):
    net = ng.Network(seed)
    x, y = net.input("x"), net.input("y")
    u = net.output("u", net.neuron(net.layer([x, y], 20, ng.Tanh)))
    u_x, u_y = net.derivative(u, [x, y])
    net.output("laplacian", net.derivative(u_x, x) + net.derivative(u_y, y))
    on_edge = np.isin(POINTS, [0, 1]).any(axis=1)
    Y = np.c_[np.zeros(len(POINTS)), -2 * np.pi**2 * solution(POINTS)]
    ng.fit(net, POINTS, np.ma.array(Y, mask=np.c_[~on_edge, on_edge]))
    return net.predict


def deepxde(seed):
    """As its own demos do: 3,000 steps of Adam, and then L-BFGS until it stops."""
    os.environ["DDE_BACKEND"] = "pytorch"
    import deepxde as dde
    import torch

    def equation(X, u):
        laplacian = dde.grad.hessian(u, X, i=0, j=0) + dde.grad.hessian(u, X, i=1, j=1)
        return laplacian + 2 * np.pi**2 * torch.sin(np.pi * X).prod(dim=1, keepdim=True)

    dde.config.set_default_float("float64")
    dde.config.set_random_seed(seed)
    square = dde.geometry.Rectangle([0, 0], [1, 1])
    edge = dde.icbc.DirichletBC(square, lambda X: 0, lambda X, on_edge: on_edge)
    data = dde.data.PDE(square, equation, edge, num_domain=400, num_boundary=84)
    model = dde.Model(data, dde.nn.FNN([2, 20, 1], "tanh", "Glorot normal"))
    model.compile("adam", lr=1e-3)
    model.train(iterations=3000)
    model.compile("L-BFGS")
    model.train()
    return model.predict


def measured(solve, seed):
    start = time.perf_counter()
    with contextlib.redirect_stdout(io.StringIO()):
        predict = solve(seed)
    seconds, exact = time.perf_counter() - start, solution(NEW)
    return np.linalg.norm(predict(NEW)[:, 0] - exact) / np.linalg.norm(exact), seconds


if __name__ == "__main__":
    describe_machine("numpy", "numba", "torch", "deepxde")
    table("Poisson's equation", "Seeds", "Median relative error", "Worst", "Median time")
    for name, solve, seeds in ("netgraph", ours, 20), ("DeepXDE", deepxde, 3):
        errors, times = zip(*(measured(solve, seed) for seed in range(seeds)), strict=True)
        figures = f"{statistics.median(errors):.1e}", f"{max(errors):.1e}"
        row(name, str(seeds), *figures, duration(statistics.median(times)))
