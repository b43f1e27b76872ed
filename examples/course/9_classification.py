"""Classification: softmax turns scores into probabilities, and the dual signal is p − target."""

import netgraph as ng

classes = ["cold", "mild", "hot"]
X = [-2.0, -1.0, -0.3, 0.3, 1.0, 2.0]
Y = ["cold", "cold", "mild", "mild", "hot", "hot"]

net = ng.Network()
x = net.input("x")
for k, (name, start) in enumerate(zip(classes, [0.2, 0.1, -0.1], strict=True), 1):
    w, b = ng.Parameter(start, name=f"w{k}"), ng.Parameter(0, name=f"b{k}")
    net.output(name, w * x + b)  # One output for each class: its score, or logit.
page = ng.lesson(net, X, Y, loss="cross-entropy", rate=0.5, title="Classification")

for _ in range(200):  # This is all that Run does.
    net.weights -= 0.5 * net.gradient(X, Y, loss="cross-entropy")[1] / len(X)

print("Predicted:", *(classes[k] for k in net.predict(X).argmax(axis=1)))
print("Open", page.save("9_classification.html"))
