"""Distributions of a numeric outcome given the linear predictor, whose shape is taken from the data.

Least squares does not need normal errors, nor a model of counts the variance that its family has. But a draw of a
predictor does depend on them: it would explain every wild outcome by a wild value.
"""

from abc import ABC, abstractmethod

import numpy as np

from engine.arrays import Floats, Integers
from engine.imputation.chained.compatible.density import IndexDensity, grid_places, grid_values
from engine.imputation.chained.compatible.support import STEPS, Support
from engine.models.normal_draws import normal_noise

ERROR_GRID = 256
WIDEST_LOG_SCALE = 2.0  # an error's SD is within this of the typical one, however wild a predictor is


class FreeShape(ABC):
    """Its `linear` lists the linear predictors that it uses, of which the first is the analysis model's."""

    technique: str

    def __init__(self, support: Support, offset: Floats, rows: Integers) -> None:
        """It learns from these rows. The offset is added to every row's linear predictor."""
        self.support, self.offset, self.rows = support, offset.astype(np.float32), rows

    def drawn(
        self, x: Floats, y: Floats, linear: Floats, rng: np.random.Generator
    ) -> tuple[list[Floats], list[Floats]]:
        """Draw its parameters. Gives the coefficients of any further linear predictor, and every linear predictor."""
        further = [each.astype(np.float32) for each in self.further_coefficients(x, y, linear, rng)]
        predictors = [linear, *((each[:, None] @ x)[:, 0] for each in further)]
        self.draw(y, predictors, rng)
        return further, predictors

    def further_coefficients(self, x: Floats, y: Floats, linear: Floats, rng: np.random.Generator) -> list[Floats]:
        """Drawn, for any linear predictor beyond the first."""
        return []

    @abstractmethod
    def draw(self, y: Floats, linear: list[Floats], rng: np.random.Generator) -> None:
        """Fit to a bootstrap of each chain's rows."""

    @abstractmethod
    def log_density(self, linear: list[Floats], rows: Integers) -> Floats: ...

    @abstractmethod
    def log_likelihood(self, linear: list[Floats]) -> Floats:
        """Of each chain's outcomes on their own scale, less one for each parameter (Akaike)."""

    def _total(self, linear: list[Floats]) -> Floats:
        density = self.log_density([each.take(self.rows, axis=1) for each in linear], self.rows)
        return density.sum(axis=1, dtype=float)


class FreeErrors(FreeShape):
    """The linear predictor plus an error, whose density is a kernel estimate that widens in the tails."""

    technique = "free-errors"

    def __init__(self, support: Support, offset: Floats, rows: Integers) -> None:
        super().__init__(support, offset, rows)
        errors, self.bandwidth = grid_values(ERROR_GRID), 0.9 * len(rows) ** -0.2
        widths = self.bandwidth * np.hypot(1, errors)[:, None]
        # The centres move inwards by as much as the kernels add to the variance.
        centres = errors[:, None] * np.sqrt(max(1 - 2 * self.bandwidth**2, 0))
        self.kernels = np.exp(np.maximum(-(((errors - centres) / widths) ** 2) / 2, -600)) / widths / np.sqrt(2 * np.pi)

    def draw(self, y: Floats, linear: list[Floats], rng: np.random.Generator) -> None:
        self.y, own = y.astype(np.float32), [each.take(self.rows, axis=1) for each in linear]
        errors = self.y.take(self.rows, axis=1) - own[0]
        # Left as they are, rounded outcomes would give a comb of errors.
        errors += self.support.step * (rng.random(errors.shape, np.float32) - 0.5)
        errors *= np.exp(-self._log_scale(own))
        self.spread = errors.std(axis=1, keepdims=True) + 1e-12
        seen = np.bincount(grid_places(errors / self.spread, ERROR_GRID).ravel(), minlength=len(errors) * ERROR_GRID)
        counts = rng.standard_gamma(seen).reshape(len(errors), -1)
        self.table = np.log(counts @ self.kernels / counts.sum(axis=1, keepdims=True) / self.spread).astype(np.float32)

    def log_density(self, linear: list[Floats], rows: Integers) -> Floats:
        log_scale = self._log_scale(linear)
        errors = (self.y.take(rows, axis=1) - linear[0]) * (np.exp(-log_scale) / self.spread)
        return self.table.take(grid_places(errors, ERROR_GRID)) - log_scale

    def log_likelihood(self, linear: list[Floats]) -> Floats:
        return self._total(linear) - 3 / self.bandwidth

    def _log_scale(self, linear: list[Floats]) -> Floats:
        return np.zeros(1, np.float32)


class FreeSpread(FreeErrors):
    """As that, with a log SD of the errors that has the same terms as the mean."""

    technique = "free-spread"

    def further_coefficients(self, x: Floats, y: Floats, linear: Floats, rng: np.random.Generator) -> list[Floats]:
        squares = (y - linear).take(self.rows, axis=1) ** 2
        own = np.log(squares + 0.01 * squares.mean() + 1e-20) / 2
        sizes = np.zeros(linear.shape, x.dtype)
        sizes[:, self.rows] = own - own.mean(axis=1, keepdims=True)
        # The chains' rows are so alike that one's cross-product serves all.
        first, self.terms = x[0].take(self.rows, axis=1).astype(float), x.shape[1]
        precision = first @ first.T + np.eye(self.terms)
        estimate = np.linalg.solve(precision, (x @ sizes[..., None])[..., 0].T).T
        return [estimate + own.std(axis=1, keepdims=True) * normal_noise(precision[None], len(x), rng)]

    def log_likelihood(self, linear: list[Floats]) -> Floats:
        return super().log_likelihood(linear) - self.terms

    def _log_scale(self, linear: list[Floats]) -> Floats:
        return np.clip(linear[1], -WIDEST_LOG_SCALE, WIDEST_LOG_SCALE)


class FreeOutcome(FreeShape):
    """Any smooth change of the outcome's distribution with the linear predictor: for floors, ceilings and counts."""

    technique = "free-outcome"

    def __init__(self, support: Support, offset: Floats, rows: Integers) -> None:
        super().__init__(support, offset, rows)
        self.density = IndexDensity(support)
        self.cells: Integers = np.empty((0, 0), dtype=np.intp)

    def draw(self, y: Floats, linear: list[Floats], rng: np.random.Generator) -> None:
        if len(self.cells) != 1 or len(y) > 1:
            self.cells = self.support.places(y) // STEPS
        index = (linear[0] + self.offset).take(self.rows, axis=1)
        self.centre, self.spread = index.mean(axis=1, keepdims=True), index.std(axis=1, keepdims=True) + 1e-12
        self.density.draw((index - self.centre) / self.spread, self.cells.take(self.rows, axis=1), rng)
        self.table = self.density.table()

    def log_density(self, linear: list[Floats], rows: Integers) -> Floats:
        """The log chance of the cell that holds each row's outcome."""
        places = grid_places((linear[0] + (self.offset[rows] - self.centre)) / self.spread)
        places += self.cells.take(rows, axis=1) * self.table.shape[1]
        return self.table.take(places)

    def chance_of_highest(self, linear: Floats) -> Floats:
        """Of a binary outcome's event, where there is no offset."""
        return np.exp(self.table[-1].take(grid_places((linear - self.centre) / self.spread)))

    def log_likelihood(self, linear: list[Floats]) -> Floats:
        values = self.support.values
        widths = np.ptp(values, axis=1) + (self.support.step or 1e-9 * np.ptp(self.support.usual_range))
        scale = np.log(widths).take(self.cells.take(self.rows, axis=1)).sum(axis=1)
        return self._total(linear) - scale - len(widths) - len(self.density.precisions)
