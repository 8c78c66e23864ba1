"""Steps that rest on a linear regression: normal draws, and predictive mean matching."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, Integers
from engine.findings import Log
from engine.imputation.chained.design import Design
from engine.imputation.chained.outcome import OutcomeClasses
from engine.imputation.chained.plan import Target
from engine.imputation.chained.step import Dropped, Step
from engine.imputation.matching import donor_pool, nearest
from engine.models.normal_draws import mean_and_noise
from engine.record.imputation import ImputationRecord
from engine.sample.completed import Draws

HEAP = 0.05  # a value that this share of people have, such as the zero of those who never drink, is given as it is


@dataclass(frozen=True)
class DrawnLine:
    estimate: Floats  # chains × the design's columns
    coefficients: Floats  # draws × the design's columns
    sd: Floats  # draws × 1


class LinearStep(Step):
    def __init__(self, target: Target, design: Design, dropped: Dropped, log: Log) -> None:
        super().__init__(target, design, dropped, log)
        self.coding = design.codings[self.name]
        # Indicators add up to a level's rank, and a single column is itself.
        self.ranks = np.arange(1.0, self.coding.columns.stop - self.coding.columns.start + 1)
        self.square = self.columns[:, None] * design.width + self.columns
        self.penalty = np.diag(self.precisions)
        self.freedom = max(self.observed - len(self.columns) + bool(len(self.sites)), 1)

    def moments(self, cross: Floats) -> tuple[Floats, Floats, Floats]:
        """XᵀX, Xᵀy and yᵀy."""
        with_target = cross[:, :, self.coding.columns] @ self.ranks
        squares = with_target[:, self.coding.columns] @ self.ranks
        return cross.reshape(len(cross), -1).take(self.square, axis=1), with_target[:, self.columns], squares

    def draw_line(self, block: Floats, count: int, rng: np.random.Generator) -> DrawnLine:
        """σ*² = RSS / χ², and β* ~ N(β̂, σ*²(XᵀX)⁻¹)."""
        precision, products, squares = self.moments(self.fitted_cross(block))
        precision += self.penalty
        estimate, noise = mean_and_noise(precision, products, count, rng)
        residual = squares - (estimate * (products + estimate * self.precisions)).sum(axis=1)
        sd = np.sqrt(np.maximum(residual, 0) / rng.chisquare(self.freedom, count))[:, None]
        drawn = estimate + sd * noise
        return DrawnLine(self.padded(estimate), self.padded(drawn), sd)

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
    def draw(self, block: Floats, count: int, rng: np.random.Generator) -> Draws:
        line = self.draw_line(block, count, rng)
        values = predicted(self.recipients(block), line.coefficients)
        values += line.sd * rng.standard_normal(values.shape)
        return self.keep(values * self.coding.scale + self.coding.centre)


class MatchingStep(LinearStep):
    """Predictive mean matching, from a bootstrap sample of the donors and within classes of the outcome.

    Drawing β* alone lets only the mean vary between imputations; the bootstrap lets the spread and the tails vary
    too. It covers the mean as well, so donors and recipients are both placed by β*.
    """

    def __init__(self, target: Target, design: Design, dropped: Dropped, log: Log, donors: int) -> None:
        super().__init__(target, design, dropped, log)
        self.donors = design.place[target.fitted]
        self.values = design.sample.columns[self.name]
        self.pool = donor_pool(self.name, self.observed, donors, log)
        outcome = design.sample.outcome if target.in_regression else None
        self.classes = None
        if outcome and (target.many_gaps or design.sample.variables[outcome].categorical):
            self.classes = OutcomeClasses(design, target, outcome, self.pool)

    def draw(self, block: Floats, count: int, rng: np.random.Generator) -> Draws:
        line = self.draw_line(block, count, rng)
        means = predicted(self.design.x, line.coefficients)
        if len(self.borrowing):
            wanted = predicted(self.recipients(block), line.coefficients)
        else:
            wanted = means.take(self.places, axis=1)
        donors = self.donors.take(rng.integers(self.observed, size=(count, self.observed)))
        classes = None if self.classes is None else self.classes.current()
        chosen = nearest(means, donors, wanted, self.pool, rng, classes, self.places)
        return self.keep(self.given(chosen, wanted, means, line))

    def record(self) -> ImputationRecord:
        return ImputationRecord.joined([super().record(), ImputationRecord((), ("matching",), donors=(self.pool,))])

    def given(self, chosen: Integers, wanted: Floats, means: Floats, line: DrawnLine) -> Floats:
        return self.values.take(self.design.rows.take(chosen))


class AdjustedMatchingStep(MatchingStep):
    """Matching that makes up for a distant donor, which narrow classes and many gaps make common.

    The donor's residual is added to the recipient's own mean (Morris, White and Royston 2014), and the nearest
    observed value is taken.
    """

    def __init__(self, target: Target, design: Design, dropped: Dropped, log: Log, donors: int) -> None:
        super().__init__(target, design, dropped, log, donors)
        self.distinct, counts = np.unique(self.values[target.fitted], return_counts=True)
        self.heaps = self.distinct[counts >= max(HEAP * self.observed, 2)]

    def given(self, chosen: Integers, wanted: Floats, means: Floats, line: DrawnLine) -> Floats:
        values = super().given(chosen, wanted, means, line)
        # An analysis leans on the tail beyond the last donor, whose uncertainty no bootstrap can show.
        fitted = np.take_along_axis(predicted(self.design.x, line.estimate), chosen, axis=1)
        # Fitted residuals are smaller than the errors that they stand for, markedly so with few rows.
        errors = ((values - self.coding.centre) / self.coding.scale - fitted) * np.sqrt(self.observed / self.freedom)
        moved = (wanted + errors) * self.coding.scale + self.coding.centre
        closest = self.distinct.take(np.searchsorted(self.distinct[1:] + self.distinct[:-1], 2 * moved))
        return np.where(np.isin(values, self.heaps), values, closest)


def predicted(x: Floats, coefficients: Floats) -> Floats:
    """Draws × rows, from a design for each draw or one for all."""
    coefficients = coefficients.astype(x.dtype)
    return coefficients @ x[0].T if len(x) == 1 else (x @ coefficients[..., None])[..., 0]
