"""Penalised fits of a categorical variable to a batch of design matrices that change a little between fits."""

from abc import ABC, abstractmethod

import numpy as np

from engine.arrays import Floats, Integers
from engine.models.newton import Maximum, maximise

CELLS = 100_000  # of a design matrix, worked on at a time so that they stay in the cache
# Curvature is computed again once the linear predictor, or any one parameter, has moved this far.
PREDICTOR_DRIFT = 0.1
PARAMETER_DRIFT = 0.4


class CategoricalModel(ABC):
    """A model of levels 0 … K − 1 on some `columns` of a design matrix, the first of which is the intercept.

    Design matrices are batch × rows × columns, and a batch of one serves any number of points.
    Work on the rows is done in their precision, single or double.
    """

    def __init__(self, levels: int, columns: Integers) -> None:
        self.levels, self.columns = levels, columns

    @abstractmethod
    def start(self, shares: Floats) -> Floats:
        """The parameters that give every row these shares."""

    @abstractmethod
    def penalty(self, precisions: Floats) -> Floats:
        """The parameters' prior precision matrix, from that of the columns' coefficients."""

    @abstractmethod
    def slopes(self, point: Floats) -> Floats:
        """Batch × linear predictors × columns. Linear in `point`."""

    @abstractmethod
    def evaluate(
        self, x: Floats, levels: Integers, weights: Floats, point: Floats, curvature: bool
    ) -> tuple[Floats, Floats, Floats | None]:
        """The log likelihood, its gradient and, if `curvature`, the information."""

    @abstractmethod
    def cumulative(self, x: Floats, point: Floats) -> Floats:
        """Batch × (K − 1) × rows: the chance of each level or a lower one."""

    def predictor(self, x: Floats, point: Floats) -> Floats:
        # Zeros for the unused columns cost less than a copy of the used ones.
        slopes = self.slopes(point)
        padded = np.zeros((*slopes.shape[:-1], x.shape[-1]), x.dtype)
        padded[..., self.columns] = slopes
        if len(x) == 1:
            return (padded.reshape(-1, x.shape[-1]) @ x[0].T).reshape(*slopes.shape[:-1], -1)
        return padded @ x.mT


def weighted_cross(columns: Floats, weights: Floats) -> Floats:
    """XᵀWX from Xᵀ. As the product of one matrix with itself, it is half the work."""
    scaled = columns * np.sqrt(weights)[:, None]
    return scaled @ scaled.mT


class WarmStartFit:
    """Starts each fit where the last one ended, and keeps its curvature for as long as that holds.

    Like the design matrices, `levels` is batch × rows, and a batch of one serves all.
    """

    def __init__(self, model: CategoricalModel, levels: Integers, weights: Floats, precisions: Floats) -> None:
        self.model, self.levels, self.weights, self.precisions = model, levels, weights, precisions
        counts = np.bincount(levels[0], weights, model.levels)
        self.rows = counts.sum()
        self.origin = model.start((counts + 0.5) / (counts + 0.5).sum())
        self.point = self.origin[None]
        self.forget()

    def forget(self) -> None:
        """Free the memory that the curvature takes."""
        self.anchor, self.curvature = np.empty((0, 0)), np.empty((0, 0, 0))

    def fit(self, x: Floats) -> Maximum:
        """The posterior mode, and the posterior precision as `information`."""
        count, size = max(len(x), len(self.levels)), len(self.origin)
        if len(self.anchor) < count:
            self.anchor, self.curvature = np.full((count, size), np.inf), np.zeros((count, size, size))
        penalty = self.model.penalty(self.precisions)

        def posterior(point: Floats, members: Integers) -> tuple[Floats, Floats, Floats]:
            stale = self._drifted(point, members)
            value, gradient, information = self._summed(x, members, point, stale)
            if stale:
                # Rounding must not leave a direction, among predictors that nearly agree, without curvature.
                information *= 1 + 16 * np.finfo(x.dtype).eps * np.eye(size)
                self.anchor[members], self.curvature[members] = point, information + penalty
            pull = point @ penalty
            return value - (pull * point).sum(axis=1) / 2, gradient - pull, self.curvature[members]

        # The last step is taken unchecked once it moves the linear predictor by about 0.02, and is within
        # the parameters' own uncertainty. What is left after it is a small fraction of a standard error.
        start = np.resize(self.point, (count, size))
        fitted = maximise(posterior, start, tolerance=min(1e-4 * self.rows, size), iterations=60)
        self.point = np.where(fitted.converged[:, None], fitted.point, self.origin)
        return fitted

    def _drifted(self, point: Floats, members: Integers) -> bool:
        moved = point - self.anchor[members]
        if not np.abs(moved).max() < PARAMETER_DRIFT:
            return True
        # A row's information about its linear predictor is at most a quarter.
        squares = (moved[:, None] @ self.curvature[members] @ moved[..., None]).max()
        allowed = PREDICTOR_DRIFT**2 * self.rows / 4
        # Many parameters, each well within its error, move it at random, which leaves the curvature much as it was.
        return bool(squares > np.clip(point.shape[1] / 2, allowed, 4 * allowed))

    def _summed(self, x: Floats, members: Integers, point: Floats, curvature: bool) -> tuple[Floats, Floats, Floats]:
        count, size = point.shape
        value, gradient = np.zeros(count), np.zeros_like(point)
        information = np.zeros((count, size, size) if curvature else 0)
        height = max(CELLS // x.shape[2], 2048)
        for first in range(0, x.shape[1], height):
            rows = slice(first, first + height)
            part = x[:, rows] if len(x) in (1, count) else x[members, rows]
            levels = self.levels[:, rows] if len(self.levels) in (1, count) else self.levels[members, rows]
            terms = self.model.evaluate(part, levels, self.weights[rows], point, curvature)
            value += terms[0]
            gradient += terms[1]
            if terms[2] is not None:
                information += terms[2]
        return value, gradient, information
