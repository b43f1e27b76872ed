"""The damping c in u″ + c u′ + 25 u = 0, found from 30 noisy measurements of u. It is 0.8."""

import numpy as np

import netgraph as ng

net, c = ng.Network(), ng.Parameter(0.1, "c", bounds=(0, None))
t = net.input("t")
u = net.neuron(net.layer([t], 12, ng.Tanh, name="hidden"))
net.output("u", u)
speed = net.derivative(u, t)
net.output("residual", net.derivative(speed, t) + c * speed + 25 * u)

random = np.random.default_rng(0)
when, between = random.uniform(0, 2, 30), np.linspace(0, 2, 100)
measured = np.exp(-0.4 * when) * np.cos(np.sqrt(25 - 0.4**2) * when) + random.normal(0, 0.01, 30)
Y = np.ma.masked_all((130, 2))
Y[:30, 0], Y[30:, 1] = measured, 0  # The equation must hold everywhere, measured or not.
ng.fit(net, np.r_[when, between], Y)

print(f"Damping: {c.value:.3f}")
