"""An LSTM cell learns to keep the first value of a sequence through 30 steps of noise."""

import numpy as np

import netgraph as ng

net = ng.Network()
value, is_first = net.input("value"), net.input("is first")
old_memory, old_output = net.add(ng.Delay()), net.add(ng.Delay())
seen = [value, is_first, old_output]
forget = net.neuron(seen, ng.Sigmoid, bias=3.4, name="forget")  # ln 30, so it starts out slow.
write = net.neuron(seen, ng.Sigmoid, bias=-3.4, name="write")
read = net.neuron(seen, ng.Sigmoid, name="read")
memory = forget * old_memory + write * net.neuron(seen, ng.Tanh, name="candidate")
output = read * np.tanh(memory)
net.connect(memory, old_memory)
net.connect(output, old_output)
net.output("recalled", net.neuron([output], name="answer"))

X = np.zeros((400, 31, 2))  # Sequences, steps, columns.
X[:, :, 0], X[:, 0, 1] = np.random.default_rng(0).uniform(-1, 1, (400, 31)), 1
Y = np.ma.masked_all((400, 31, 1))
Y[:, -1, 0] = X[:, 0, 0]  # Only the last step has a target.
ng.fit(net, X[:200], Y[:200], iterations=1000)

error = np.sqrt(np.mean((net.predict(X[200:]) - Y[200:]) ** 2))
print(f"RMS error on unseen sequences: {error:.1e}")
