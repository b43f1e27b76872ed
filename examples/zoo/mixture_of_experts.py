"""Three linear experts and a gate that learns which of them to trust, on a broken line."""

import numpy as np

import netgraph as ng

net = ng.Network()
x = net.input("x")
experts = net.layer([x], 3, name="experts")
shares = net.softmax(net.layer([x], 3, name="gate"))
net.output("y", np.dot(shares, experts))

random = np.random.default_rng(0)
X = random.uniform(-3, 3, 600)
truth = np.select([X < -1, X < 1], [-2 - X, 2 * X], 0.5 * X - 2)
ng.fit(net, X[:400], truth[:400] + random.normal(0, 0.05, 400), decay=1e-4, restarts=9)

error = np.median(abs(net.predict(X[400:])[:, 0] - truth[400:]))
chosen = net.predict([-2, 0, 2], at=shares).argmax(axis=1)
slopes = np.diff(net.predict([0, 1], at=experts), axis=0)[0, chosen]
print(
    f"Median error: {error:.3f}; the slopes of the experts, from left to right: {slopes.round(2)}"
)
