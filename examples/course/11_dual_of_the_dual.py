"""The dual of the dual: a dual graph is a network too, so its own dual gives a second derivative.

The page's forward graph holds y = sin x and its dual, and puts out the slope y′. The page's dual
graph then finds the slope of that slope.
"""

import numpy as np

import netgraph as ng

net = ng.Network()
x = net.input("x")
y = net.add(ng.Sin(name="y"), x)
net.output("y′", net.derivative(y, x))  # This adds the dual graph of y, as elements.

(slope,) = net.forward([0.5])
(bend,) = net.backward([1.0])

print(f"y′ = {slope:.4f} by the dual, and cos x = {np.cos(0.5):.4f}")
print(f"y″ = {bend:.4f} by the dual of the dual, and −sin x = {-np.sin(0.5):.4f}")
print("Open", ng.lesson(net, 0.5, title="The dual of the dual").save("11_dual_of_the_dual.html"))
