"""An autoencoder squeezes images of the digits 0 to 4 through two numbers, and so sorts them."""

import matplotlib.pyplot as plt
from sklearn.datasets import load_digits
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier

import netgraph as ng

net = ng.Network()
pixels = [net.input(f"pixel {k}") for k in range(64)]
code = net.layer(net.layer(pixels, 16, ng.Tanh, name="encoder"), 2, name="code")
rebuilt = net.layer(net.layer(code, 16, ng.Tanh, name="decoder"), 64, ng.Sigmoid, name="image")
for k, pixel in enumerate(rebuilt):
    net.output(f"rebuilt {k}", pixel)

X, digits = load_digits(n_class=5, return_X_y=True)
ng.fit(net, X / 16, X / 16, decay=0.01, iterations=500)

codes = net.predict(X / 16, at=code)
accuracy = cross_val_score(KNeighborsClassifier(), codes, digits).mean()
print(f"The two codes alone tell the digit in {accuracy:.1%} of the images")
points = plt.scatter(*codes.T, c=digits, cmap="tab10", vmax=9, s=8)
plt.legend(*points.legend_elements(), title="Digit")
plt.savefig("autoencoder_codes.png")
