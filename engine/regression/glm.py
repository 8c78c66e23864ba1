"""Linear, logistic and Poisson regression for a batch of data sets. The first column is the intercept."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from engine.arrays import Floats, Integers, Mask
from engine.models.newton import restricted
from engine.regression.blocks import Block
from engine.regression.estimation import Failure, Solution, climb

HIGHEST_LOGIT = 100.0  # far beyond where a chance rounds to 1, and short of overflow


class Glm(ABC):
    """A generalised linear model with its canonical link."""

    def __init__(self, blocks: Iterable[Block], count: int) -> None:
        self.blocks = [piece for block in blocks for piece in block.pieces(count)]
        self.count = count

    @abstractmethod
    def parts(self, block: Block, linear: Floats) -> tuple[Floats, Floats, Floats]:
        """Each row's log likelihood, residual and variance, given the linear predictor."""

    @abstractmethod
    def intercept(self) -> float:
        """Of the first data set with no predictors, roughly."""

    def squared_residuals(self, block: Block, residuals: Floats) -> Floats:
        """Their mean over the people whom a row stands for."""
        return residuals**2

    def cross(self) -> Floats:
        return self._total(block.cross(block.weights) for block in self.blocks)

    def solve(self, cross: Floats, free: Mask, start: Floats | None) -> Solution:
        return climb(self.likelihood, free, self._start(start))

    def likelihood(self, points: Floats, members: Integers) -> tuple[Floats, Floats, Floats]:
        value, gradient = np.zeros(len(points)), np.zeros(points.shape)
        information = np.zeros((*points.shape, points.shape[1]))
        for block, (values, residuals, variances) in self._fitted(points, members):
            value += np.vecdot(values, block.weights)
            gradient += block.sums(np.multiply(residuals, block.weights, out=residuals))
            information += block.cross(np.multiply(variances, block.weights, out=variances))
        return value, gradient, information

    def score_products(self, point: Floats, free: Mask) -> Floats:
        return self._total(
            block.cross(block.weights * self.squared_residuals(block, residuals))
            for block, (_, residuals, _) in self._fitted(point, np.arange(self.count))
        )

    def _fitted(self, points: Floats, members: Integers) -> Iterator[tuple[Block, tuple[Floats, Floats, Floats]]]:
        for whole in self.blocks:
            block = whole.of(members)
            yield block, self.parts(block, block.predict(points))

    def _start(self, given: Floats | None) -> Floats:
        return self.intercept() * np.eye(1, self.blocks[0].x.shape[1])[0] if given is None else given

    def _total(self, amounts: Iterable[Floats]) -> Floats:
        total = np.asarray(sum(amounts))
        return np.broadcast_to(total, (self.count, *total.shape[1:]))

    def _mean_outcome(self) -> float:
        """Per person, or per unit of follow-up, with half an event added so that it has a logarithm."""
        total = sum(block.weights[0] @ block.y[0] for block in self.blocks)
        sizes = (block.weights[0] * (1 if block.time is None else block.time) for block in self.blocks)
        people = sum(block.weights[0].sum() for block in self.blocks)
        return float((total + 0.5) / sum(size.sum() for size in sizes) * people / (people + 1))


class Linear(Glm):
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
        return self._total(block.weights.sum(axis=1) for block in self.blocks)

    def _residual_df(self, free: Mask) -> Floats:
        return np.maximum(self._people() - free.sum(axis=1), 1)


class Poisson(Glm):
    def parts(self, block: Block, linear: Floats) -> tuple[Floats, Floats, Floats]:
        mean = np.exp(linear) if block.time is None else np.exp(linear) * block.time
        return block.y * linear - mean, block.y - mean, mean

    def intercept(self) -> float:
        return float(np.log(np.abs(self._mean_outcome())))


class Logistic(Glm):
    def parts(self, block: Block, linear: Floats) -> tuple[Floats, Floats, Floats]:
        # In place, as these are the hottest lines of a simulation.
        odds = np.exp(np.minimum(linear, HIGHEST_LOGIT, out=linear))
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


class Firth(Logistic):
    """Logistic regression with half the log determinant of the information added (Firth 1993)."""

    def solve(self, cross: Floats, free: Mask, start: Floats | None) -> Solution:
        # The steps only approximate Newton's, so the last one leaves more error unless the tolerance is tighter.
        solution = climb(partial(self._penalised, free), free, self._start(start), tolerance=1e-12)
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
