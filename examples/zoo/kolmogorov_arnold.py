"""A Kolmogorov–Arnold network: every wire is a curve of its own, and every node is a plain sum."""

import numpy as np

import netgraph as ng

net = ng.Network()
signals = [net.input("a"), net.input("b")]
for depth, width in enumerate([2, 1]):
    sums = [0] * width
    for i, j in np.ndindex(len(signals), width):
        with net.group(f"curve {depth + 1}.{i + 1}.{j + 1}"):
            bumps = [net.add(ng.Gaussian(centre), signals[i]) for centre in np.linspace(-2, 2, 5)]
            curve = net.neuron([signals[i], *bumps], bias=None)
        sums[j] += curve
    signals = sums
net.output("y", *signals)

X = np.random.default_rng(0).uniform(-1, 1, (1000, 2))
y = np.exp(np.sin(np.pi * X[:, 0]) + X[:, 1] ** 2)
ng.fit(net, X[:500], y[:500], restarts=1)

error = np.sqrt(np.mean((net.predict(X[500:])[:, 0] - y[500:]) ** 2))
print(f"RMS error on unseen rows: {error:.1e}")
