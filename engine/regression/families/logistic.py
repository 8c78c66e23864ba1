"""Logistic regression, with or without Firth's penalty."""

from dataclasses import replace
from functools import partial

import numpy as np

from engine.arrays import Floats, Integers, Mask
from engine.models.newton import restricted
from engine.record.regression import Scale
from engine.regression.blocks import Block
from engine.regression.estimation import Estimator, Solution, maximum_likelihood
from engine.regression.families.base import HIGHEST_EXPONENT, Distribution, Family
from engine.regression.families.glm import GlmEstimator
from engine.regression.response import Response


class Logistic(Family):
    name = title = "logistic"
    help = "For a yes or no outcome. Gives odds ratios."
    passes = 5
    binary = probabilities = allows_firth = True

    def scale(self, *, binary: bool, timed: bool) -> Scale:
        return Scale("odds ratio", "OR")

    def block_estimator(self, blocks: list[Block], count: int, *, firth: bool = False) -> Estimator:
        return FirthEstimator(blocks, count) if firth else LogisticEstimator(blocks, count)

    def distribution(self, response: Response, linear: Floats, rng: np.random.Generator) -> Distribution:
        return Bernoulli(response)

    def predict(self, linear: Floats) -> Floats:
        return _chance(linear)


def _chance(linear: Floats) -> Floats:
    return 1 / (1 + np.exp(np.minimum(-linear, HIGHEST_EXPONENT)))


class Bernoulli(Distribution):
    binary = True

    def log_density(self, linear: Floats, rows: Integers) -> Floats:
        # In place, as these are the hottest lines of an imputation.
        against = linear * (1 - 2 * self._y(linear, rows))  # the log odds against what happened
        np.exp(np.minimum(against, HIGHEST_EXPONENT, out=against), out=against)
        against += 1
        return np.negative(np.log(against, out=against), out=against)

    def simulate(self, linear: Floats, rows: Integers, rng: np.random.Generator) -> tuple[Floats, None]:
        return (rng.random(linear.shape) < _chance(linear)).astype(linear.dtype), None


class LogisticEstimator(GlmEstimator):
    def parts(self, block: Block, linear: Floats) -> tuple[Floats, Floats, Floats]:
        # In place, as these are the hottest lines of a simulation.
        odds = np.exp(np.minimum(linear, HIGHEST_EXPONENT, out=linear))
        total = odds + 1
        chance = np.divide(odds, total, out=odds)
        values = block.y * linear
        values -= np.log(total, out=linear)
        return values, block.y - chance, np.divide(chance, total, out=total)

    def squared_residuals(self, block: Block, residuals: Floats) -> Floats:
        return residuals**2 + block.y * (1 - block.y)

    def intercept(self) -> float:
        share = self._mean_outcome()
        return float(np.log(share / (1 - share)))


class FirthEstimator(LogisticEstimator):
    """`solve` adds half the log determinant of the information to the likelihood (Firth 1993)."""

    def solve(self, cross: Floats, free: Mask, start: Floats | None) -> Solution:
        # The steps only approximate Newton's, so the last one leaves more error unless the tolerance is tighter.
        solution = maximum_likelihood(partial(self._penalised, free), free, self._start(start), tolerance=1e-12)
        information = self.likelihood(solution.point, np.arange(self.count))[2]
        return replace(solution, information=restricted(information, free))

    def _penalised(self, free: Mask, points: Floats, members: Integers) -> tuple[Floats, Floats, Floats]:
        value, gradient, information = self.likelihood(points, members)
        kept = restricted(information, free[members])
        sign, log_determinant = np.linalg.slogdet(kept)
        sound = (sign > 0) & np.isfinite(log_determinant)
        inverse = np.linalg.inv(restricted(kept, free[members] & sound[:, None])) * free[members][:, None]
        for block, (_, residuals, variances) in self._fitted(points, members):
            leverages = block.weights * variances * (inverse @ block.x * block.x).sum(axis=1)
            gradient += block.sums(leverages * (0.5 - block.y + residuals))
            information += block.cross(leverages * variances)
        return np.where(sound, value + log_determinant / 2, -np.inf), gradient, information
