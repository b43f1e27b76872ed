"""Redraw the gallery: python diagrams/redraw.py"""

import contextlib
import runpy
from pathlib import Path

import numpy as np

import netgraph as ng
from netgraph.visual.diagram.rendering import Diagram
from netgraph_models import build_hrbf, build_perceptron, build_sigma_pi

HERE = Path(__file__).resolve().parent


def neuron() -> ng.Network:
    net = ng.Network()
    inputs = [net.input("x1"), net.input("x2")]
    net.output("y", net.neuron(inputs, ng.Tanh(), weights=[0.5, -1], bias=0.25, name="neuron"))
    return net


def duality() -> ng.Network:
    """Every rule of duality at once: y = h · tanh(h) + b, with h = w·x."""
    net = ng.Network()
    h = net.add(ng.Synapse(0.5, name="w"), net.input("x"))
    product = net.add(ng.Multiplier(), net.add(ng.Tanh(), h), h)
    net.output("y", net.add(ng.Summator(), product, net.add(ng.Bias(0.25, name="b"))))
    return net


class Cube(ng.Converter):
    def FAction(self, x):
        return x**3

    def BAction(self, dual, x):
        return (3 * x**2 * dual,)


def custom() -> ng.Network:
    """A gate with a bypass. It has a shared weight, a frozen one, and a converter of our own."""
    net, shared = ng.Network(), ng.Parameter(0.8, name="k")
    x1, x2 = net.input("x1"), net.input("x2")
    gate = net.neuron([x1, x2], ng.Sigmoid(), weights=[shared, -1.5], bias=0.1, name="gate")
    with net.group("cubic path"):
        cube = net.add(Cube(), net.add(ng.Synapse(shared), x2))
    gated = net.add(ng.Multiplier(), gate, cube)
    bypass = net.add(ng.Synapse(ng.Parameter(0.1, frozen=True)), x2)
    net.output("y", net.add(ng.Summator(), gated, bypass))
    return net


def recurrent() -> ng.Network:
    """Two neurons, each fed by the input and by what both sent one step before."""
    net = ng.Network()
    u, delays = net.input("u"), [net.add(ng.Delay()), net.add(ng.Delay())]
    hidden = [net.neuron([u, *delays], ng.Tanh(), bias=None, name=name) for name in ("h1", "h2")]
    for signal, delay in zip(hidden, delays, strict=True):
        net.connect(signal, delay)
    net.output("y", net.neuron(hidden, name="output"))
    return net


def derivative() -> ng.Network:
    """A neuron with its first two derivatives, each from a dual graph inside the network."""
    net = ng.Network()
    x = net.input("x")
    u = net.output("u", np.tanh(ng.Parameter(0.5, "w") * x + ng.Parameter(0.1, "b")))
    slope = net.output("slope", net.derivative(u, x))
    net.output("curvature", net.derivative(slope, x))
    return net


def walked(net: ng.Network, x: list[float], target: float) -> ng.Network:
    net.backward(net.forward(x) - target)
    return net


def patterned(net: ng.Network) -> ng.Network:
    """Set weights that no random generator's version can change."""
    net.weights = [(k * k * 37 + k * 11) % 41 / 20 - 1 for k in range(len(net.weights))]
    return net


def gallery() -> dict[str, Diagram]:
    sigma_pi = build_sigma_pi(2, 2, 2)
    hrbf = build_hrbf(2, [ng.Gaussian, ng.Multiquadric, ng.Logarithmic])
    pictures = {
        "duality": ng.draw(walked(duality(), [3], 1), "both", numbers=True),
        "sigma-pi-both": ng.draw(sigma_pi, "both", numbers=False),
        "derivative": ng.draw(derivative()),
        "custom": ng.draw(custom(), "both"),
        "recurrent": ng.draw(recurrent(), "both", numbers=False),
        "focus": ng.draw(
            patterned(build_perceptron([2, 2, 1])),
            digits=2,
            highlight=["x1", "n1.1"],
            fold=["n1.2", "layer 2"],
        ),
        "weights": ng.draw(patterned(build_perceptron([2, 3, 2])), detail="neurons"),
        "neurons": ng.draw(patterned(build_perceptron([2, 7, 7, 2]))),
        "layers": ng.draw(build_perceptron([20, 60, 60, 3])),
        "classes": ng.draw_classes(only_built_in=True),
    }
    for view, numbers in ("forward", ["signals"]), ("dual", ["duals", "gradients"]):
        one = walked(neuron(), [2, 0.5], 1)
        pictures[f"neuron-{view}"] = ng.draw(one, view, numbers=["weights", *numbers])
        pictures[f"sigma-pi-{view}"] = ng.draw(sigma_pi, view, numbers=False)
        pictures[f"hrbf-{view}"] = ng.draw(hrbf, view, numbers=False)
    return pictures


if __name__ == "__main__":
    for name, picture in gallery().items():
        for suffix in ".dot", ".svg":
            picture.save(HERE / (name + suffix))
    for script in sorted(HERE.parent.glob("examples/zoo/*.py")):
        with contextlib.chdir(HERE / "zoo"):  # An example may save a plot of its own.
            net = runpy.run_path(str(script))["net"]
            ng.draw(net, numbers=False).save(f"{script.stem}.svg")
