"""Branching: when a signal is used twice, the two dual signals that come back are added."""

import netgraph as ng

net = ng.Network()
h = ng.Parameter(1.5, name="w") * net.input("x")
square = h**2
total = h + square
net.output("y", total)

x, target = 2.0, 10.0
(y,) = net.forward([x])
net.backward([y - target])

print(f"dual of h = {total.BOut[0]:g} (direct) + {square.BOut[0]:g} (by the square) = {h.BIn:g}")
print("Open", ng.lesson(net, x, target, title="Branching").save("2_branching.html"))
