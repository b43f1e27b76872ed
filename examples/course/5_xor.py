"""XOR: no line divides its rows, but a hidden layer does. On the page, press Run."""

import numpy as np

import netgraph as ng

X = [[-1, -1], [-1, 1], [1, -1], [1, 1]]
Y = [-1, 1, 1, -1]

net = ng.Network()
inputs = [net.input("x1"), net.input("x2")]
hidden = [
    net.neuron(inputs, ng.Tanh, weights=[0.5, 0.4], bias=0.3, name="h1"),
    net.neuron(inputs, ng.Tanh, weights=[0.3, 0.6], bias=-0.4, name="h2"),
]
net.output("y", net.neuron(hidden, weights=[0.5, -0.3], name="out"))
page = ng.lesson(net, X, Y, rate=0.2, title="XOR")

# This is all that Run does.
for _ in range(500):
    gradients = []
    for x, target in zip(X, Y, strict=True):
        net.backward(net.forward(x) - target)
        gradients.append([net.parameters[key].dual for key in net.weight_names])
    net.weights -= 0.2 * np.mean(gradients, axis=0)

print("After 500 steps:", *(f"{net.forward(x)[0]:.2f}" for x in X))
print("Open", page.save("5_xor.html"))
