"""A delay: backpropagation through time is the same dual graph, run from the last step back.

The network is y(t) = x(t) + a·y(t − 1). In the dual graph its delay becomes an advance, which
takes a dual signal to the step before.
"""

import netgraph as ng

net = ng.Network()
past = net.add(ng.Delay(name="past"))
total = net.add(ng.Summator(), net.input("x"), net.add(ng.Synapse(0.5, name="a"), past))
net.connect(total, past)  # A loop is legal when it passes through a delay.
net.output("y", total)

xs, targets = [1.0, 0.0, 0.0, 0.0], [1.0, 0.8, 0.64, 0.512]

states = []  # What the delay held at each step.
for x in xs:
    states.append(net.state)
    net.forward([x])

gradient, advanced = 0.0, [0.0]
for t in reversed(range(len(xs))):
    net.state = states[t]  # Go back to step t, and recover its signals.
    (y,) = net.forward([xs[t]])
    net.backward([y - targets[t]], advanced)
    share = net.parameters["a"].dual
    print(f"t = {t}: dual = {y - targets[t]:.4f} + {advanced[0]:.4f} from later; share {share:.4f}")
    gradient, advanced = gradient + share, past.BOut

print(f"∂E/∂a = {gradient:.4f} by hand, and {net.gradient(xs, targets)[1][0]:.4f} by net.gradient")
print("Open", ng.draw(net, "both").save("8_delay.svg"))
