"""Fit common laws at odd scales with every parameter started at 1, and count those found.

    python benchmarks/laws.py [SEEDS]

A law is found if its error is no more than that of a fit from the true parameters.
"""

import sys
import time

import numpy as np
from measure import row, table

import netgraph as ng

PEAK = "a*exp(-(x - m)**2/(2*s**2))"
# The formula, its parameters, and the range of x.
LAWS = {
    "Peak": (f"{PEAK} + c", {"a": 80, "m": 647, "s": 4, "c": 12}, 600, 700),
    "Peak on a slope": (
        f"{PEAK} + c + d*x",
        {"a": 3e-3, "m": 2e-6, "s": 2e-7, "c": 0.01, "d": 900},
        0,
        7e-6,
    ),
    "Two peaks": (
        f"{PEAK} + b*exp(-(x - n)**2/(2*t**2))",
        {"a": 5, "m": 420, "s": 12, "b": 3, "n": 510, "t": 20},
        350,
        600,
    ),
    "Lorentzian": (
        "a/(1 + ((x - m)/g)**2) + c",
        {"a": -0.4, "m": 2.87e9, "g": 6e6, "c": 1},
        2.8e9,
        2.95e9,
    ),
    "Logistic": ("a/(1 + exp(-k*(x - m)))", {"a": 3e6, "k": 0.2, "m": 1990}, 1960, 2020),
    "Gompertz": ("a*exp(-b*exp(-c*x))", {"a": 900, "b": 7, "c": 0.004}, 0, 1500),
    "Growth by year": ("a*exp(b*x)", {"a": 1e-24, "b": 0.03}, 1900, 2020),
    "Michaelis–Menten": ("v*x/(k + x)", {"v": 3e-7, "k": 4e-5}, 1e-6, 4e-4),
    "Hill": ("v*x**n/(k**n + x**n)", {"v": 120, "n": 2.7, "k": 3e-8}, 1e-9, 1e-7),
    "Dose and response": (
        "d + (a - d)/(1 + (x/c)**b)",
        {"d": 5, "a": 98, "c": 2500, "b": 1.8},
        50,
        2e4,
    ),
    "Arrhenius": ("a*exp(-e/(8.314*x))", {"a": 4e11, "e": 75e3}, 290, 360),
    "Antoine": ("a - b/(x + c)", {"a": 8.07, "b": 1730, "c": 233}, 1, 100),
    "Planck": ("a/(x**5*(exp(b/x) - 1))", {"a": 3.7e-16, "b": 2.5e-6}, 2e-7, 3e-6),
    "Sine": ("a*sin(w*x + p) + c", {"a": 2, "w": 314.16, "p": 0.7, "c": 10}, 0, 0.15),
    "Slow sine": ("a*sin(2*pi*x/t + p) + c", {"a": 9, "t": 86400, "p": 2, "c": 285}, 0, 4e5),
    "Damped sine": ("a*exp(-x/t)*sin(w*x + p)", {"a": 0.02, "t": 4e-4, "w": 3e4, "p": 1}, 0, 1e-3),
    "Two sines": ("a*sin(w*x) + b*sin(v*x)", {"a": 2, "w": 70, "b": 0.8, "v": 190}, 0, 0.1),
    "Weibull": ("1 - exp(-(x/t)**k)", {"t": 4e6, "k": 3.2}, 1e5, 8e6),
    "Two exponentials": (
        "a*exp(-b*x) + c*exp(-d*x)",
        {"a": 700, "b": 0.02, "c": 200, "d": 0.002},
        0,
        1500,
    ),
    "Stretched exponential": ("a*exp(-(x/t)**b)", {"a": 40, "t": 3e-9, "b": 0.6}, 1e-11, 2e-8),
    "Power": ("a*x**b + c", {"a": 3e5, "b": -1.3, "c": 7}, 200, 9000),
    "Critical power": ("a*(c - x)**b", {"a": 2, "c": 631, "b": 0.35}, 500, 628),
    "Logarithm": ("a*log(x - c) + b", {"a": 3, "c": 95, "b": -2}, 100, 200),
    "Diode": ("a*(exp(x/v) - 1)", {"a": 1e-12, "v": 0.035}, 0.4, 0.7),
    "Resonance": (
        "a/sqrt((w**2 - x**2)**2 + (g*x)**2)",
        {"a": 1e7, "w": 5200, "g": 400},
        2000,
        9000,
    ),
    "Hinge": ("a + b*max(x - c, 0)", {"a": 20, "b": 0.3, "c": 4100}, 3000, 5000),
}


def attempt(law, rows, noise, seed, **options):
    """Return whether the law was found, the history and the processor's time."""
    text, truth, low, high = law
    random, true = np.random.default_rng(seed), ng.from_formula(text, ["x"], truth)
    x = random.uniform(low, high, rows) if seed % 2 else np.linspace(low, high, rows)
    y = true.predict(x)[:, 0]
    y += random.normal(0, noise * y.std(), rows)
    least = ng.fit(true, x, y, search=False).loss
    net, began = ng.from_formula(text, ["x"], dict.fromkeys(truth, 1)), time.process_time()
    try:
        history = ng.fit(net, x, y, **options)
    except ng.NotFiniteError:
        return False, None, time.process_time() - began
    return history.loss <= 1.001 * least + 1e-18 * y @ y, history, time.process_time() - began


if __name__ == "__main__":
    seeds = range(int(sys.argv[1]) if sys.argv[1:] else 2)
    cases = [
        (*size, seed) for size in [(25, 0), (12, 0.01), (40, 0.03), (500, 0.1)] for seed in seeds
    ]
    table("Law", f"Found, of {len(cases)}", "Median seconds", "Most seconds")
    total = 0
    for name, law in LAWS.items():
        found, _, times = zip(*(attempt(law, *case) for case in cases), strict=True)
        row(name, str(sum(found)), f"{np.median(times):.2f}", f"{max(times):.2f}")
        total += sum(found)
    print(f"\n{total} of {len(LAWS) * len(cases)} were found.")
