"""A Takagi–Sugeno fuzzy system: nine rules such as "if a is low and b is high, then this plane"."""

from itertools import product

import numpy as np

import netgraph as ng

net, terms = ng.Network(), {"low": -1, "middle": 0, "high": 1}
inputs = [net.input("a"), net.input("b")]
with net.group("memberships", "layer"):
    a, b = (
        [net.add(ng.Gaussian(c, name=f"{x.name} {t}"), x) for t, c in terms.items()] for x in inputs
    )
with net.group("rules", "layer"):
    strengths = [is_a * is_b for is_a, is_b in product(a, b)]  # A product is the fuzzy "and".
planes = net.layer(inputs, len(strengths), name="planes")
with net.group("blend", "layer"):
    net.output("y", np.dot(strengths, planes) / sum(strengths))

X = np.random.default_rng(0).uniform(-1, 1, (800, 2))
y = np.sinc(1.5 * X[:, 0]) * np.sinc(X[:, 1])
ng.fit(net, X[:400], y[:400], decay=1e-5)

error = np.sqrt(np.mean((net.predict(X[400:])[:, 0] - y[400:]) ** 2))
print(f"RMS error on unseen rows: {error:.1e}; 'a low' is centred on {net['a low'].centre:.2f}")
