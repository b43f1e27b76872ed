"""Your own element: write its two actions, and the rest of netgraph follows from them.

Then make a mistake in BAction, and see what check_gradients says.
"""

import numpy as np

import netgraph as ng


class Wave(ng.Converter):
    """y = sin(frequency · x)."""

    def __init__(self, frequency=1.0, *, name=None):
        super().__init__(parameters={"frequency": frequency}, name=name)

    def FAction(self, x, frequency):
        return np.sin(frequency * x)

    def BAction(self, dual, x, frequency):
        slope = dual * np.cos(frequency * x)
        return slope * frequency, slope * x  # One dual signal for x, and one for the frequency.


net = ng.Network()
wave = net.add(Wave(1.2), net.input("x"))
net.output("y", ng.Parameter(0.5, name="a") * wave)

ng.check_gradients(net)
print("Wave's BAction agrees with finite differences.")

x = np.linspace(-2, 2, 15)
page = ng.lesson(net, x, 1.5 * np.sin(2 * x), title="Your own element")
print("Open", page.save("6_your_own_element.html"))
