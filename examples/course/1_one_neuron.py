"""One neuron: signals go forward, dual signals come back, and each weight finds its gradient.

On the page, set w to 5. The answer is then as wrong as it can be, yet w hardly learns. Why?
"""

import numpy as np

import netgraph as ng

w, b = ng.Parameter(0.5, name="w"), ng.Parameter(0.0, name="b")
net = ng.Network()
weighted = w * net.input("x")  # Arithmetic adds elements: this one is a synapse.
net.output("y", np.tanh(weighted + b))

x, target = 2.0, -0.5
(y,) = net.forward([x])  # Every FAction.
net.backward([y - target])  # Every BAction. For E = ½ (y − target)², ∂E/∂y is y − target.

print(f"y = {y:.4f}")
print(f"∂E/∂w = dual × input = {weighted.BIn:.4f} × {x:g} = {w.dual:.4f}")
print("Open", ng.lesson(net, x, target, rate=0.2, title="One neuron").save("1_one_neuron.html"))
