"""A product: each factor gets the dual signal times the other factors.

On the page, set x₁ to 0. The weight u then gets no gradient, and neither does v. Why?
"""

import netgraph as ng

net = ng.Network()
left = ng.Parameter(2.0, name="u") * net.input("x1")
right = ng.Parameter(0.5, name="v") * net.input("x2")
product = left * right
net.output("y", product)

x, target = [1.0, 3.0], 1.0
(y,) = net.forward(x)
net.backward([y - target])

print(f"The factors are {left.FOut:g} and {right.FOut:g}, and the dual signal is {product.BIn:g}.")
print(f"The factors get {product.BOut[0]:g} and {product.BOut[1]:g}.")
print("Open", ng.lesson(net, x, target, title="A product").save("3_product.html"))
