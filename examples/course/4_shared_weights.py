"""Shared weights: one parameter in two synapses gets the sum of their two shares."""

import netgraph as ng

w = ng.Parameter(1.5, name="w")
net = ng.Network()
x = net.input("x")
first = w * x
total = first + 1  # A plain number is frozen: training leaves it alone.
second = w * total
net.output("y", second)

(y,) = net.forward([2.0])
net.backward([y - 5.0])

print(f"∂E/∂w = {second.BIn * total.FOut:g} + {first.BIn * x.FOut:g} = {w.dual:g}")
print("Open", ng.lesson(net, 2.0, 5.0, title="Shared weights").save("4_shared_weights.html"))
