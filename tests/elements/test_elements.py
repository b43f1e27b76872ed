import inspect
import math

import numpy as np
import pytest
from support import Wave, single

import netgraph as ng

# Inputs and outputs are part of every network below.
CLASSES = [
    cls
    for (name, built_in), cls in ng.TNetElement.classes.items()
    if built_in and not inspect.isabstract(cls) and name not in ("Input", "Output", "Terminal")
] + [Wave]


def thawed(cls):
    element = cls()
    for parameter in element.parameters.values():
        parameter.value += 0.3
        parameter.frozen = False
    return single(element, min(element.source_range[1], 3))


def test_every_class_is_exported():
    assert {cls.__name__ for cls in CLASSES} - {"Wave"} <= set(ng.__all__)


@pytest.mark.parametrize("cls", CLASSES)
def test_every_class_meets_finite_differences(cls):
    net = thawed(cls)
    assert ng.check_gradients(net) is None


@pytest.mark.parametrize("cls", [cls for cls in CLASSES if cls is not ng.Delay])
def test_every_class_gives_the_same_on_the_tape(cls):
    net = thawed(cls)
    X = np.random.default_rng(0).uniform(-3, 3, (100, len(net.inputs)))
    X = X[np.isfinite(net.predict(X, check=False)[:, 0])]
    assert len(X) > 20
    tape = np.hstack([net.predict(X), net.jacobian(X, "inputs")[:, 0], net.jacobian(X)[:, 0]])
    for x, expected in zip(X, tape, strict=True):
        walk = [*net.forward(x), *net.backward([1]), *(p.dual for p in net.parameters.values())]
        np.testing.assert_allclose(walk, expected, rtol=1e-12, atol=1e-14)


@pytest.mark.parametrize(
    ("element", "x", "y"),
    [
        (ng.Gaussian(1, 2), 2, math.exp(-0.25)),
        (ng.Multiquadric(2, 1.5), 1, 5**1.5),
        (ng.Logarithmic(1, 2), 1, 2 * math.log(3)),
        (ng.Logarithmic(3, 1), -2, math.log(0.05) - 1.05 / 0.05),
        (ng.Power(3), -2, -8),
        (ng.Softplus(), 1, math.log(1 + math.e)),
        (ng.Sigmoid(), 1, 1 / (1 + 1 / math.e)),
    ],
)
def test_values(element, x, y):
    assert single(element).forward([x]) == pytest.approx([y])


@pytest.mark.parametrize(
    ("cls", "x", "y", "slope"),
    [
        (ng.Tanh, 1000, 1, 0),
        (ng.Tanh, -1000, -1, 0),
        (ng.Sigmoid, -1000, 0, 0),
        (ng.Softplus, 1000, 1000, 1),
        (ng.Softplus, -1000, 0, 0),
        (ng.Gaussian, 1e200, 0, 0),
    ],
)
def test_overflow_reaches_the_limit_quietly(cls, x, y, slope):
    net = single(cls())
    assert [*net.forward([x]), *net.backward([1])] == [y, slope]
    assert [net.predict([[x]]).item(), net.jacobian([[x]], "inputs").item()] == [y, slope]


def test_zero_factor():
    net = single(ng.Multiplier(), 3)
    net.forward([0, 5, 7])
    assert net.backward([1]).tolist() == [35, 0, 0]
    assert net.jacobian([[0, 5, 7]], "inputs").tolist() == [[[35, 0, 0]]]


def test_the_checker_names_a_slightly_wrong_element_and_shows_both_numbers():
    class Off(ng.Converter):
        def FAction(self, x):
            return 2 * x

        def BAction(self, dual, x):
            return (2.001 * dual,)

    net = ng.Network()
    net.output("y", net.neuron([net.add(Off(name="culprit"), net.input("x"))], ng.Tanh()))
    with pytest.raises(ng.GradientError, match=r"'culprit'.*2\.001.* give 2\b"):
        ng.check_gradients(net)


def test_the_checker_sees_a_forgotten_dual_and_leaves_the_signals_alone():
    class Forgetful(ng.Converter):
        def FAction(self, x):
            return x * x

        def BAction(self, dual, x):
            return (2 * x,)

    net = single(Forgetful(name="f"))
    net.forward([3])
    with pytest.raises(ng.GradientError):
        ng.check_gradients(net)
    assert net["f"].FOut == 9


def test_a_missing_or_misshapen_baction_is_an_error():
    class Half(ng.Converter):
        def FAction(self, x):
            return x

    class Bare(Half):
        def BAction(self, dual, x):
            return dual

    with pytest.raises(TypeError, match="BAction"):
        Half()
    net = single(Bare(name="bare"))
    net.forward([1])
    with pytest.raises(ng.ActionError, match=r"'bare'.*tuple of 1"):
        net.backward([1])


def test_the_walk_gives_infinity_where_python_would_raise():
    class Root(ng.Converter):
        def FAction(self, x):
            return x**0.5

        def BAction(self, dual, x):
            return (0.5 / self.FOut * dual,)

    net = single(Root(name="root"))
    net.forward([0])
    assert net.backward([1]) == [math.inf]
    with pytest.raises(ng.NotFiniteError, match="'root'"):
        net.forward([-1])


@pytest.mark.parametrize("value", [math.nan, math.inf, "heavy", None])
def test_a_parameter_must_be_finite(value):
    with pytest.raises(ValueError, match="finite"):
        ng.Synapse(value)
