"""A topology that evolves: mutate a copy, train it, and keep it if it does better for its size."""

import numpy as np

import netgraph as ng

random = np.random.default_rng(0)
X = random.uniform(-2, 2, (300, 2))
y = np.sin(2 * X[:, 0]) * X[:, 1] + random.normal(0, 0.02, 300)
net, best = ng.from_formula("v*a + w*b", parameters={"v": 0, "w": 0}), np.inf

for _ in range(300):
    child = net.copy()
    total, wires = child["summator1"], [e for e in child if isinstance(e, ng.Synapse)]
    wire, other = random.choice(wires), random.choice(child.inputs)
    match random.choice(["grow", "bend", "multiply", "cut"]):
        case "grow":
            child.connect(ng.Parameter(0.1) * other, total)
        case "bend":
            converter = random.choice([ng.Sin, ng.Tanh, ng.Gaussian])()
            child.insert(converter, wire.Prev[0], wire)
            child.insert(ng.Synapse(random.uniform(0, 3)), converter.Prev[0], converter)
        case "multiply":
            child.connect(other, child.insert(ng.Multiplier(), wire.Prev[0], wire))
        case "cut" if len(total.Prev) > 1:
            child.disconnect(random.choice(total.Prev), total)
            child.prune()
    score = np.log(ng.fit(child, X, y, iterations=20).loss) + 0.02 * len(child)
    net, best = (child, score) if score < best else (net, best)

print("y =", ng.formula(net)["y"])
