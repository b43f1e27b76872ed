"""The dual of the dual: a dual graph is a network too, so its own dual gives a second derivative.

The page's forward graph holds x³ and its dual, and puts out the slope 3x². Its dual graph then
finds the slope of that slope.
"""

import netgraph as ng

net = ng.Network()
x = net.input("x")
net.output("y′", net.derivative(x * x * x, x))  # This adds the dual graph, as elements.

(slope,) = net.forward([3.0])
(bend,) = net.backward([1.0])

print(f"At x = 3 the slope of x³ is {slope:g}.")
print(f"Its second derivative is {bend:g} by the dual of the dual, and 6x is {6 * 3}.")
print("Open", ng.lesson(net, 3.0, title="The dual of the dual").save("11_dual_of_the_dual.html"))
