"""Refitting all the weights by Levenberg–Marquardt, with weight decay set by the evidence."""

from __future__ import annotations

import numpy as np
from scipy.linalg import blas, lapack

from .mixture import Bench, Mixture, Rows
from .neurons import OFFSET, SHAPE, Floats

T = dict(ard=1.0, hyper=1.0, every=2, tol=0.05, inner0=1.0, outer0=0.5)


class Fit:
    """A mixture, with the prior on its weights and the noise that the data suggest."""

    def __init__(self, bench: Bench, rows: Rows, model: Mixture) -> None:
        self.bench, self.rows = bench, rows
        inputs, outputs = model.inputs, model.outputs
        # Groups: each input's slopes, shapes, offsets, then per output: outer, linear, constant.
        self.variances = np.concatenate(
            [
                np.full(inputs, T["inner0"] / inputs),
                [1.0, 1.0],
                np.repeat([T["outer0"], 1.0, 100.0], outputs),
            ]
        )
        self.damping = 1.0
        self.adopt(model)
        self.noise = max(float(np.mean(self.errors**2)), 1e-14)

    def adopt(self, model: Mixture) -> None:
        inputs, outputs = model.inputs, model.outputs
        outer = inputs + 2 + np.arange(outputs)
        groups = [np.repeat([k + outputs, k + 2 * outputs], [inputs, 1]) for k in outer]
        roles = {
            kind: np.append(np.array(kind.roles(inputs)) % (inputs + 2), outer)
            for kind in set(model.kinds)
        }
        self.groups = np.concatenate(groups + [roles[kind] for kind in model.kinds])
        self.model, self.errors = model, self.bench.errors(model, self.rows)
        self.linearise()

    @property
    def decay(self) -> Floats:
        return self.noise / self.variances[self.groups]

    def linearise(self) -> None:
        self.J = self.bench.jacobian(self.model, self.rows)
        self.curvature = blas.dsyrk(1.0, self.J.T, lower=True)

    def factor(self, extra: float = 0.0) -> Floats:
        diagonal = self.curvature.diagonal()
        for jitter in 10.0 ** np.arange(-15, 3):
            matrix = self.curvature.copy(order="F")
            np.fill_diagonal(matrix, diagonal * (1 + jitter) + self.decay + extra)
            factor, failed = lapack.dpotrf(matrix, lower=True, overwrite_a=True)
            if not failed:
                break
        return factor

    def root(self) -> Floats:
        return lapack.dtrtri(self.factor(), lower=True, overwrite_c=True)[0]

    def weigh_evidence(self) -> None:
        root = self.root()
        fixed = (1 - self.decay * np.einsum("ij,ij->j", root, root)).clip(0, 1)
        count, inputs = len(self.variances), self.model.inputs
        used = np.bincount(self.groups, fixed, count)
        squares = np.bincount(self.groups, self.model.weights**2, count)
        free = max(len(self.errors) - fixed.sum(), 1.0)
        self.noise = max(self.errors @ self.errors / free, 1e-16)
        h, a = T["hyper"], T["ard"]
        variances = (squares + h * 0.1) / (used + h)
        shared = (squares[:inputs].sum() + h * T["inner0"] / inputs) / (used[:inputs].sum() + h)
        variances[:inputs] = (squares[:inputs] + a * shared * T.get("low", 0.1)) / (
            used[:inputs] + a
        )
        variances[-self.model.outputs :] = 100.0
        variances[inputs] = 1.0
        self.variances, self.used = variances, fixed.sum()

    def cost(self, errors: Floats, weights: Floats) -> float:
        return float(errors @ errors + self.decay @ weights**2)

    def step(self) -> float:
        weights = self.model.weights
        cost = self.cost(self.errors, weights)
        gradient = self.errors @ self.J + self.decay * weights
        for _ in range(8):
            factor = self.factor(self.damping)
            move = -lapack.dpotrs(factor, gradient, lower=True)[0]
            if np.isfinite(move).all():
                model = self.model.at(weights + move)
                errors = self.bench.errors(model, self.rows)
                gain = cost - self.cost(errors, model.weights)
                if gain > 0:
                    ratio = gain / (move @ (self.damping * move - gradient))
                    self.damping *= max(1 / 3, 1 - (2 * ratio - 1) ** 3)
                    self.model, self.errors = model, errors
                    self.linearise()
                    return gain / self.noise
            self.damping *= 4
        return 0.0

    def refit(self, iterations: int) -> None:
        self.damping = min(max(self.damping, self.noise), 100 * self.noise)
        for iteration in range(iterations):
            gain = self.step()
            if iteration % T["every"] == 1 or gain < T["tol"]:
                self.weigh_evidence()
            if gain < T["tol"] and iteration > 2:
                break

    def left_out(self) -> Floats:
        spread = blas.dtrmm(1.0, self.root(), self.J.T, lower=True)
        leverage = np.einsum("ij,ij->j", spread, spread)
        return self.errors / np.maximum(1 - leverage, 1e-3)
