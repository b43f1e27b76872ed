"""One attention head learns to look up a value: that of the token whose key matches a query."""

import numpy as np

import netgraph as ng

token = ng.Network()  # What is done to each token, with the same weights.
features = [token.input("angle cos"), token.input("angle sin"), token.input("value")]
for name in "key 1", "key 2", "content":
    token.output(name, token.neuron(features, bias=None, name=name))

net = ng.Network()
query = net.layer([net.input("query cos"), net.input("query sin")], 2, name="query")
tokens = [[net.input(f"{part}{k}") for part in ("cos", "sin", "value")] for k in range(4)]
with net.group("tokens", "layer"):
    seen = np.array([ng.include(net, token, parts, share=True) for parts in tokens])
attention = net.softmax(seen[:, :2] @ query / np.sqrt(2))
net.output("y", attention @ seen[:, 2])

random, rows = np.random.default_rng(0), np.arange(1000)
angles = (np.arange(4) + random.uniform(0, 4, (1000, 1))) * np.pi / 2  # The keys, a quarter apart.
T, asked = np.dstack([np.cos(angles), np.sin(angles), random.normal(size=(1000, 4))]), rows % 4
X, y = np.c_[T[rows, asked, :2], T.reshape(1000, -1)], T[rows, asked, 2]
ng.fit(net, X[:500], y[:500], decay=1e-6, restarts=9)

share = net.predict(X, at=attention)[rows, asked][500:].mean()
print(f"On unseen rows, {share:.1%} of the attention goes to the right token")
