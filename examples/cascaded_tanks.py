"""A recurrent network, assembled from elements, that simulates two cascaded water tanks.

    python examples/cascaded_tanks.py cascaded_tanks.csv

The data are the cascaded tanks benchmark of Schoukens, Mattsson, Wigren and Noël. A pump fills an
upper tank, which drains into a lower one; both can overflow, and only the lower level is measured.
The network sees the pump's voltage alone, and each tank is a loop through a Delay.

The design is chosen on the estimation record. The test record is simulated once, at the end.
"""

import argparse
import copy
import itertools

import numpy as np
from joblib import Parallel, delayed

import netgraph as ng

BRIM = 10.0  # In volts of the level sensor. The upper tank has no sensor, so this fixes its unit.
RESTARTS = 4


def fixed(value):
    return ng.Parameter(value, frozen=True)


def build(leaks, neurons, seed):
    """Wire the tanks. `leaks` adds flows in proportion to the levels; `neurons`, tanh neurons."""
    net, random = ng.Network(), np.random.default_rng(seed)

    def guess(value):
        return value * random.lognormal(0, 0.3)

    def tank(name, level, inflows, gains, extras):
        """Close one tank's loop. Return what drains through its hole, and what spills over."""
        with net.group(name):
            # Torricelli's law. The softplus keeps the root's argument positive.
            drain = net.add(ng.Power(0.5), net.add(ng.Softplus(), level))
            filled = net.neuron(
                [level, drain, *inflows, *extras],
                weights=[fixed(1), -guess(0.15), *gains, *[0.0] * len(extras)],
                bias=0.0 if leaks else None,
            )
            spill = net.neuron([filled], ng.ReLU(), weights=[fixed(1)], bias=fixed(-BRIM))
            kept = net.neuron([filled, spill], weights=[fixed(1), fixed(-1)], bias=None)
            net.connect(kept, level)
        return drain, spill

    pump = net.input("pump")
    # The first levels are unknown, so they are weights too. The test run starts from the same.
    upper, lower = (net.add(ng.Delay(ng.Parameter(5.0), name=n)) for n in ("upper", "lower"))
    hidden = [
        net.neuron([pump, upper, lower], ng.Tanh(), weights=random.normal(0, 0.1, 3))
        for _ in range(neurons)
    ]
    flows = tank("upper tank", upper, [pump], [guess(0.12)], [upper] * leaks + hidden)
    tank("lower tank", lower, flows, [guess(0.15), guess(0.5)], [upper, lower] * leaks + hidden)
    net.output("level", lower)
    return net


def rms(net, pump, level, start=0):
    """The error of a free run from the first row, counted from row `start`."""
    return float(np.sqrt(np.mean((net.predict(pump)[start:, 0] - level[start:]) ** 2)))


def fitted(net, pump, level):
    net = copy.deepcopy(net)
    ng.fit(net, pump, level, iterations=150)
    return net


def best_fit(starts, pump, level, jobs):
    nets = Parallel(jobs)(delayed(fitted)(net, pump, level) for net in starts)
    return min(nets, key=lambda net: rms(net, pump, level))


def choose(pump, level, jobs=None):
    """Fit each design to two thirds of the record, judge it on the rest, and refit the best."""
    split, trials = 2 * len(pump) // 3, []
    print("leaks  neurons  weights  RMS, fitted rows  RMS, held-out rows")
    for leaks, neurons in itertools.product((False, True), (0, 1, 2)):
        starts = [build(leaks, neurons, seed) for seed in range(RESTARTS)]
        net = best_fit(starts, pump[:split], level[:split], jobs)
        seen, unseen = rms(net, pump[:split], level[:split]), rms(net, pump, level, split)
        print(f"{leaks!s:5}  {neurons:7}  {len(net.weights):7}  {seen:16.3f}  {unseen:18.3f}")
        trials.append((unseen, [net, *starts]))
    return best_fit(min(trials, key=lambda trial: trial[0])[1], pump, level, jobs)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", help="a table with the columns uEst, yEst, uVal and yVal")
    parser.add_argument("--jobs", type=int, help="processes for the restarts")
    arguments = parser.parse_args()
    table = ng.read_table(arguments.data)
    pump, level = table["uEst"].to_numpy(), table["yEst"].to_numpy()
    net = choose(pump, level, arguments.jobs)
    print(f"Chosen: {net}")
    print(f"Free-run RMS, estimation record: {rms(net, pump, level):.3f}")
    print(f"Free-run RMS, test record: {rms(net, table['uVal'], table['yVal'].to_numpy()):.3f}")


if __name__ == "__main__":
    main()
