"""Time: unrolled, a network with a delay is an ordinary one whose steps share their weights.

The network is y(t) = x(t) + a·y(t − 1). On the page, follow the dual signal back from step to step,
and see each step leave its share of the gradient of a.
"""

import netgraph as ng

a = ng.Parameter(0.5, name="a")
net = ng.Network()
past = net.add(ng.Delay(name="past"))
total = net.input("x") + a * past
net.connect(total, past)  # A loop is legal when it passes through a delay.
net.output("y", total)

xs, targets = [1.0, 0.0, 0.0, 0.0], [1.0, 0.8, 0.64, 0.512]  # The rows are time steps.

unrolled = ng.unroll(net, len(xs))
unrolled.backward(unrolled.forward(xs) - targets)
shares = []
for synapse in reversed([element for element in unrolled if isinstance(element, ng.Synapse)]):
    shares.append(synapse.BIn * synapse.Prev[0].FOut)
    print(f"{synapse.group.name}: dual {synapse.BIn:.4f}, share {shares[-1]:z.4f}")

_, (gradient,) = net.gradient(xs, targets)
print(f"∂E/∂a = {sum(shares):.4f} by hand, and {gradient:.4f} by net.gradient")
print("Open", ng.lesson(net, xs, targets, title="Through time").save("8_delay.html"))
