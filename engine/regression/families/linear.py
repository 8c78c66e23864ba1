"""Linear regression."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, Integers, Mask
from engine.models.newton import restricted
from engine.record.regression import Scale
from engine.regression.blocks import Block
from engine.regression.estimation import Estimator, Failure, Solution
from engine.regression.families.base import Distribution, Family
from engine.regression.families.glm import GlmEstimator
from engine.regression.response import Response

SMALLEST_SD = 1e-12  # an exact fit still has a density


class Linear(Family):
    name = title = "linear"
    help = "For a measurement. Gives differences in the mean."
    passes = 1
    counts_events = False
    has_dispersion = True
    nuisance = "spread of the outcome"

    def scale(self, *, binary: bool, timed: bool) -> Scale:
        return Scale("coefficient", "β", ratio=False)

    def block_estimator(self, blocks: list[Block], count: int, *, firth: bool = False) -> Estimator:
        return LeastSquares(blocks, count)

    def distribution(self, response: Response, linear: Floats, rng: np.random.Generator) -> Distribution:
        count, rows = linear.shape
        if (weights := response.sampling_weights) is not None:
            rows = weights.sum() ** 2 / (weights @ weights)
        squares = (response.y.astype(linear.dtype, copy=False) - linear) ** 2
        variance = np.average(squares, axis=1, weights=response.sampling_weights) * rows / rng.chisquare(rows, count)
        return Normal(response, np.maximum(np.sqrt(variance), SMALLEST_SD)[:, None])

    def true_distribution(self, response: Response, linear: Floats, dispersion: float) -> Distribution:
        return Normal(response, np.full((1, 1), np.sqrt(dispersion)))

    def predict(self, linear: Floats) -> Floats:
        return linear


@dataclass(frozen=True, eq=False)
class Normal(Distribution):
    sd: Floats  # batch × 1
    description = "normally distributed"

    @property
    def dispersion(self) -> Floats:
        return self.sd**2

    def log_density(self, linear: Floats, rows: Integers) -> Floats:
        residuals = self._y(linear, rows) - linear
        residuals *= residuals
        residuals *= (-0.5 / self.sd**2).astype(linear.dtype)
        return residuals

    def log_likelihood(self, linear: Floats, rows: Integers) -> Floats:
        return super().log_likelihood(linear, rows) - len(rows) * np.log(2 * np.pi * self.sd[:, 0] ** 2) / 2

    def simulate(self, linear: Floats, rows: Integers, rng: np.random.Generator) -> tuple[Floats, None]:
        return linear + (self.sd * rng.standard_normal(linear.shape)).astype(linear.dtype, copy=False), None

    def too_large(self, linear: Floats) -> bool:
        return False


class LeastSquares(GlmEstimator):
    def parts(self, block: Block, linear: Floats) -> tuple[Floats, Floats, Floats]:
        residuals = block.y - linear
        return -(residuals**2) / 2, residuals, np.ones_like(residuals)

    def intercept(self) -> float:
        return float(np.median(self.blocks[0].y[0]))

    def solve(self, cross: Floats, free: Mask, start: Floats | None) -> Solution:
        """One step from sums of products, to which a shared block contributes once."""
        centre = self.intercept()
        sums = self._total(block.sums(block.weights * (block.y - centre)) for block in self.blocks) * free
        squares = self._total(np.vecdot(block.weights, (block.y - centre) ** 2) for block in self.blocks)
        information = restricted(cross, free)
        point = np.linalg.solve(information, sums[..., None])[..., 0]
        left = squares - np.vecdot(point, sums)
        point[:, 0] += centre
        exact = left <= 1e-12 * squares
        dispersion = np.where(exact, 0, left) / self._residual_df(free)
        return Solution(point, information, np.where(exact, Failure.EXACT_FIT, 0), dispersion)

    def score_products(self, point: Floats, free: Mask) -> Floats:
        """With the factor n / (n − p), known as HC1."""
        return super().score_products(point, free) * (self._people() / self._residual_df(free))[:, None, None]

    def _people(self) -> Floats:
        return self._total(block.frequencies.sum(axis=1) for block in self.blocks)

    def _residual_df(self, free: Mask) -> Floats:
        return np.maximum(self._people() - free.sum(axis=1), 1)
