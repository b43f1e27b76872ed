"""One neuron: signals go forward, dual signals come back, and each weight finds its gradient."""

import netgraph as ng

net = ng.Network()
weighted = net.add(ng.Synapse(0.5, name="w"), net.input("x"))
total = net.add(ng.Summator(), weighted, net.add(ng.Bias(0.0, name="b")))
net.output("y", net.add(ng.Tanh(), total))

x, target = 2.0, 1.0
(y,) = net.forward([x])  # Every FAction.
net.backward([y - target])  # Every BAction. For E = ½ (y − target)², ∂E/∂y is y − target.

print(f"y = {y:.4f}")
print(f"∂E/∂w = dual × input = {weighted.BIn:.4f} × {x:g} = {net.parameters['w'].dual:.4f}")
print("Open", ng.lesson(net, x, target, rate=0.5, title="One neuron").save("1_one_neuron.html"))
