"""Poisson's equation on the unit square, solved by a network that holds its own Laplacian."""

import numpy as np

import netgraph as ng

net = ng.Network()
x, y = net.input("x"), net.input("y")
u = net.output("u", net.neuron(net.layer([x, y], 20, ng.Tanh, name="hidden")))
u_x, u_y = net.derivative(u, [x, y])  # The dual graph, as elements of this network.
net.output("laplacian", net.derivative(u_x, x) + net.derivative(u_y, y))

side = np.linspace(0, 1, 22)
X = np.array([[a, b] for a in side for b in side])  # 400 points inside and 84 on the edge.
on_edge = np.isin(X, [0, 1]).any(axis=1)
source = -2 * np.pi**2 * np.sin(np.pi * X).prod(axis=1)
Y = np.c_[np.where(on_edge, 0, np.nan), np.where(on_edge, np.nan, source)]
ng.fit(net, X, np.ma.masked_invalid(Y))  # u is known on the edge, and the Laplacian inside.

new = np.random.default_rng(0).random((2000, 2))
exact = np.sin(np.pi * new).prod(axis=1)
error = np.linalg.norm(net.predict(new)[:, 0] - exact) / np.linalg.norm(exact)
print(f"Relative error of u: {error:.1e}")
