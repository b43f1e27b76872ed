"""A convolution with pooling reads scikit-learn's handwritten digits, of 8 × 8 pixels."""

import numpy as np
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

import netgraph as ng

filters = ng.Network()  # Eight filters for one window of 3 × 3 pixels.
pixels = [filters.input(f"pixel {k}") for k in range(9)]
for k in range(8):
    filters.output(f"feature {k}", filters.neuron(pixels, ng.ReLU))

net = ng.Network()
image = np.array([net.input(f"pixel {k}") for k in range(64)]).reshape(8, 8)
windows = np.lib.stride_tricks.sliding_window_view(image, (3, 3)).reshape(36, 9)
with net.group("convolution", "layer"):
    maps = np.array([ng.include(net, filters, window, share=True) for window in windows])
with net.group("pooling", "layer"):
    squares = maps.reshape(3, 2, 3, 2, 8).transpose(0, 2, 4, 1, 3).reshape(-1, 4)
    pooled = [net.add(ng.Max(), *square) for square in squares]
for digit, logit in enumerate(net.layer(pooled, 10, name="logits")):
    net.output(str(digit), logit)

X, unseen, y, truth = train_test_split(*load_digits(return_X_y=True), random_state=0)
ng.fit(net, X / 16, y, loss="cross-entropy", decay=0.1, iterations=300)
accuracy = np.mean(net.predict(unseen / 16).argmax(axis=1) == truth)
print(f"Right on {accuracy:.1%} of the unseen images")
