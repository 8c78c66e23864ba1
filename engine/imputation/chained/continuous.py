"""Steps that rest on a linear regression: normal draws, and predictive mean matching."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats
from engine.findings import Log
from engine.imputation.chained.design import Design
from engine.imputation.chained.plan import Target
from engine.imputation.chained.step import Dropped, Step
from engine.imputation.matching import Donors, donor_pool
from engine.models.normal_draws import mean_and_noise
from engine.record.imputation import ImputationRecord
from engine.sample.completed import Completed, Draws


@dataclass(frozen=True)
class DrawnLine:
    coefficients: Floats  # draws × the design's columns
    sd: Floats  # draws × 1


class LinearStep(Step):
    def __init__(self, target: Target, design: Design, dropped: Dropped, log: Log) -> None:
        super().__init__(target, design, dropped, log)
        self.coding = design.codings[self.name]
        # Indicators add up to a level's rank, and a single column is itself.
        self.ranks = np.arange(1.0, self.coding.columns.stop - self.coding.columns.start + 1)
        self.square = self.columns[:, None] * design.width + self.columns
        self.freedom = max(self.observed - len(self.columns) + bool(len(self.sites)), 1)

    def moments(self, cross: Floats) -> tuple[Floats, Floats, Floats]:
        """XᵀX, Xᵀy and yᵀy."""
        with_target = cross[:, :, self.coding.columns] @ self.ranks
        squares = with_target[:, self.coding.columns] @ self.ranks
        return cross.reshape(len(cross), -1).take(self.square, axis=1), with_target[:, self.columns], squares

    def draw_line(self, block: Floats, count: int, rng: np.random.Generator) -> DrawnLine:
        return self.drawn_line(*self.moments(self.fitted_cross(block)), count, rng)

    def drawn_line(
        self, cross: Floats, products: Floats, squares: Floats, count: int, rng: np.random.Generator
    ) -> DrawnLine:
        """σ*² = RSS / χ², and β* ~ N(β̂, σ*²(XᵀX)⁻¹)."""
        estimate, noise = mean_and_noise(cross + self.precisions, products, count, rng)
        residual = squares - np.vecdot(estimate, products + estimate @ self.precisions)
        sd = np.sqrt(np.maximum(residual, 0) / rng.chisquare(self.freedom, count))[:, None]
        return DrawnLine(self.padded(estimate + sd * noise), sd)

    def padded(self, coefficients: Floats) -> Floats:
        padded = np.zeros((len(coefficients), self.design.width))
        padded[:, self.columns] = coefficients
        return padded

    def keep(self, values: Floats) -> Floats:
        self.last = values
        return values

    def shifted(self, shift: float) -> Draws:
        return self.last + shift


class NormalStep(LinearStep):
    def draw(self, block: Floats, current: Completed, rng: np.random.Generator) -> Draws:
        line = self.draw_line(block, current.count, rng)
        values = predicted(self.recipients(block), line.coefficients)
        values += line.sd * rng.standard_normal(values.shape)
        return self.keep(values * self.coding.scale + self.coding.centre)


class MatchingStep(LinearStep):
    """Predictive mean matching, from a bootstrap sample of the donors.

    Drawing β* alone lets only the mean vary between imputations; the bootstrap lets the spread and the tails vary
    too. It covers the mean as well, so donors and recipients are both placed by β*.
    """

    def __init__(self, target: Target, design: Design, dropped: Dropped, log: Log, donors: int) -> None:
        super().__init__(target, design, dropped, log)
        self.values = design.sample.columns[self.name]
        self.donors = Donors(design.place[target.fitted], donor_pool(self.name, self.observed, donors, log))

    def draw(self, block: Floats, current: Completed, rng: np.random.Generator) -> Draws:
        line = self.draw_line(block, current.count, rng)
        means = predicted(self.design.x, line.coefficients)
        if len(self.borrowing):
            wanted = predicted(self.recipients(block), line.coefficients)
        else:
            wanted = means.take(self.places, axis=1)
        chosen = self.donors.nearest(means, wanted, rng)
        return self.keep(self.values.take(self.design.rows.take(chosen)))

    def record(self) -> ImputationRecord:
        return ImputationRecord.joined(
            [super().record(), ImputationRecord((), ("matching",), donors=(self.donors.pool,))]
        )


def predicted(x: Floats, coefficients: Floats) -> Floats:
    """Draws × rows, from a design for each draw or one for all."""
    coefficients = coefficients.astype(x.dtype)
    return coefficients @ x[0].T if len(x) == 1 else (x @ coefficients[..., None])[..., 0]
