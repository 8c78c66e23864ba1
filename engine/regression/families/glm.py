"""What generalised linear models share. The first column is the intercept."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator

import numpy as np

from engine.arrays import Floats, Integers, Mask
from engine.regression.blocks import Block
from engine.regression.estimation import Estimator, Solution, maximum_likelihood


class GlmEstimator(Estimator):
    """Each row's likelihood depends on its linear predictor alone."""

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
        return maximum_likelihood(self.likelihood, free, self._start(start))

    def likelihood(self, points: Floats, members: Integers) -> tuple[Floats, Floats, Floats]:
        value, gradient = np.zeros(len(points)), np.zeros(points.shape)
        information = np.zeros((*points.shape, points.shape[1]))
        for block, (values, residuals, variances) in self._fitted(points, members):
            weights = block.weights
            value += np.vecdot(values, weights)
            gradient += block.sums(np.multiply(residuals, weights, out=residuals))
            information += block.cross(np.multiply(variances, weights, out=variances))
        return value, gradient, information

    def scores(self, point: Floats) -> Iterator[tuple[Block, Floats]]:
        for block, (_, residuals, _) in self._fitted(point, np.arange(self.count)):
            yield block, block.x * (residuals * block.weights)[:, None]

    def score_products(self, point: Floats, free: Mask) -> Floats:
        """A collapsed row counts once for each of its people, and no row's score is formed."""
        products = []
        for block, (_, residuals, _) in self._fitted(point, np.arange(self.count)):
            squares = block.weights * self.squared_residuals(block, residuals)
            products.append(
                block.cross(squares if block.sampling_weights is None else squares * block.sampling_weights)
            )
        return self._total(products)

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
