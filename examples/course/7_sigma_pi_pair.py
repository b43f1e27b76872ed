"""A Σ-Π pair: the product of a bump and a step, each on a weighted sum of its own.

The bump chooses where the pair acts, and the step chooses its sign there.
"""

import numpy as np

import netgraph as ng

net = ng.Network()
x = net.input("x")
bump = ng.Gaussian(ng.Parameter(0, frozen=True), ng.Parameter(1, frozen=True))
a = net.neuron([x], bump, weights=[0.4], bias=0.3, name="a")
b = net.neuron([x], ng.Tanh, weights=[0.5], bias=0.4, name="b")
net.output("y", ng.Parameter(0.5, name="W") * (a * b))

X = np.linspace(-2, 2, 21)
Y = 2 * X * np.exp(-X * X)
page = ng.lesson(net, X, Y, rate=0.5, title="A Σ-Π pair")

ng.fit(net, X, Y)
print(f"After ng.fit, the largest error is {abs(net.predict(X)[:, 0] - Y).max():.2f}.")
print("Open", page.save("7_sigma_pi_pair.html"))
