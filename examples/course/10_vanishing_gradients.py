"""Vanishing gradients: each sigmoid passes back at most a quarter of its dual signal.

There is no target here, so the page differentiates y itself. Then put ng.ReLU in place of
ng.Sigmoid, or raise the weights, and see what reaches the first one.
"""

import netgraph as ng

net = ng.Network()
signal, synapses = net.input("x"), []
for k in range(1, 5):
    synapses.append(ng.Parameter(1.0, name=f"w{k}") * signal)
    signal = net.add(ng.Sigmoid(), synapses[-1])
net.output("y", signal)

net.forward([1.0])
net.backward([1.0])

print("The dual signal, from the last layer back:", *(f"{s.BIn:.4f}" for s in reversed(synapses)))
print("Open", ng.lesson(net, 1.0, title="Vanishing gradients").save("10_vanishing_gradients.html"))
