import numpy as np
import pytest
from scipy import special
from support import examples, finite_differences, random_network

import netgraph as ng


def poisson(y, d):
    return np.sum(np.exp(y) - d * y)


def relative(y, d):
    return sum(((a - b) / b) ** 2 for a, b in zip(y, d, strict=True)) / 3


REFERENCES = {
    "squared": lambda y, d: (y - d) ** 2 / 2,
    "huber": lambda y, d: special.huber(1, y - d),
    poisson: lambda y, d: np.exp(y) - d * y,
    relative: lambda y, d: ((y - d) / d) ** 2 / 3,
    lambda y, d: np.maximum(0, 1 - y * d).sum(): lambda y, d: np.maximum(0, 1 - y * d),
    lambda y, d: np.where(y > d, 0.9, -0.1) @ (y - d): lambda y, d: np.maximum(
        0.9 * (y - d), 0.1 * (d - y)
    ),
}


@pytest.mark.parametrize("masked", [False, True])
@pytest.mark.parametrize("delays", [0, 2])
@pytest.mark.parametrize("loss", REFERENCES)
def test_any_loss_has_its_value_and_gradient(loss, delays, masked):
    net = random_network(4, delays)
    X, Y = examples(net, 12)
    Y = np.ma.array(Y, mask=np.random.default_rng(1).random(Y.shape) < 0.4 * masked)

    def error():
        return REFERENCES[loss](net.predict(X), Y.data)[~Y.mask].sum()

    value, gradient = net.gradient(X, Y, loss)
    assert value == pytest.approx(error(), rel=1e-12)
    np.testing.assert_allclose(gradient, finite_differences(net, error), rtol=1e-5, atol=1e-5)


def test_sigma_divides_each_error():
    net = ng.from_formula("w*x", parameters={"w": 1})
    assert net.gradient([1, 2], [3, 8], sigma=[2, 3]) == (2.5, pytest.approx([-0.5 - 4 / 3]))
    assert net.gradient([1], [9], "huber", sigma=2) == (3.5, [-0.5])
    for options, message in [
        ({"sigma": [1, 0]}, "positive"),
        ({"sigma": [1, 2, 3]}, "shape"),
        ({"sigma": 1, "loss": poisson}, "squared or the Huber"),
    ]:
        with pytest.raises(ValueError, match=message):
            net.gradient([1, 2], [3, 8], **options)


def test_an_output_whose_target_the_loss_never_reads_still_trains():
    def likelihood(y, d):
        return (y[0] - d[0]) ** 2 / np.exp(y[1]) / 2 + y[1] / 2

    net = ng.from_formula("mean = m\nspread = s", ["x"], {"m": 0, "s": 0})
    Y = np.ma.masked_invalid([[1, np.nan], [5, np.nan], [np.nan, np.nan]])
    ng.fit(net, [0, 0, 0], Y, loss=likelihood)
    assert net.weights == pytest.approx([3, np.log(4)], abs=1e-5)


def test_a_loss_follows_what_it_reads():
    net, scale = ng.from_formula("x"), [1]

    def loss(y, d):
        return scale[0] * abs(y - d)

    assert net.gradient([3], [1], loss)[0] == 2
    scale[0] = 5
    assert net.gradient([3], [1], loss)[0] == 10


@pytest.mark.parametrize(
    ("loss", "message"),
    [
        ("absolute", "choose from"),
        (lambda y, d: y - d, "one number"),
        (lambda y, d: None, "one number"),
        (lambda y, d: y[0] if y[0] > d[0] else d[0], r"np\.where"),
        (lambda y, d: ng.Parameter(1) * y[0], "make it an output"),
        (lambda y, d: np.linalg.norm(y - d), "some targets masked"),
    ],
)
def test_refusals(loss, message):
    with pytest.raises((ValueError, TypeError), match=message):
        ng.from_formula("a = x\nb = 2*x").gradient([1], np.ma.masked_invalid([[1, np.nan]]), loss)


def test_a_penalty_on_an_output_with_no_target_counts_in_every_row():
    net = ng.from_formula("u = x\nresidual = 2*x")
    Y = np.ma.masked_invalid([[0, np.nan], [np.nan, np.nan], [np.nan, 0]])
    assert net.gradient([1, 1, 1], Y, lambda y, d: (y[0] - d[0]) ** 2 + 10 * y[1] ** 2)[0] == 121


def test_a_loss_cannot_reach_into_the_network():
    net = ng.from_formula("x")
    with pytest.raises(ValueError, match="make it an output"):
        net.gradient([1], [1], lambda y, d: np.var(y - d) + net["x"])
    assert len(net) == 2


def test_the_validation_data_share_a_sigma_that_belongs_to_the_outputs():
    net, data = ng.from_formula("w*x", parameters={"w": 1}), ([1, 2], [3, 5])
    history = ng.fit(net, *data, sigma=0.1, validation=data)
    assert history.validation_losses == pytest.approx(history.losses)
