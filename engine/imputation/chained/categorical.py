"""The step for a categorical variable: logistic, multinomial or proportional odds."""

import numpy as np

from engine.arrays import Floats, Integers, Mask
from engine.findings import Log, named
from engine.imputation import messages
from engine.imputation.chained.design import Design
from engine.imputation.chained.plan import Target
from engine.imputation.chained.step import Dropped, Step
from engine.models.categorical import CategoricalModel, WarmStartFit
from engine.models.multinomial import Multinomial
from engine.models.normal_draws import normal_noise
from engine.models.ordinal import ProportionalOdds
from engine.models.patterns import collapse
from engine.sample.completed import Completed, Draws

# A coefficient this large, with this share of its precision owed to the prior, would run away without it.
RUNAWAY_COEFFICIENT, RUNAWAY_PRIOR_SHARE = 3.0, 0.04
KEPT_CURVATURE = 500_000  # cells for each chain; larger matrices are not kept between visits


class CategoricalStep(Step):
    def __init__(self, target: Target, design: Design, dropped: Dropped, log: Log) -> None:
        values = design.sample.columns[target.name]
        counts = np.bincount(values[target.fitted].astype(np.intp))
        # The model knows only the levels that were observed.
        self.seen = np.flatnonzero(counts).astype(np.min_scalar_type(-len(counts)))
        ordered = target.model == "ordinal" and len(self.seen) > 2
        super().__init__(target, design, dropped, log, 1 if ordered else len(self.seen) - 1)
        self.model: CategoricalModel = (ProportionalOdds if ordered else Multinomial)(len(self.seen), self.columns)
        fitted = target.fitted[design.rows]
        levels = np.searchsorted(self.seen, np.where(fitted, values[design.rows], 0)).astype(np.int16)
        weights = np.bincount(design.place[target.fitted], minlength=len(design.rows)).astype(np.float32)
        self.fitter = WarmStartFit(self.model, levels[None], weights, self.precisions)
        self.distinct = (
            collapse([self.places], len(self.places)) if design.collapsed and not target.compatible else None
        )
        self.allowed = self._allowed()
        self.examined = False

    def draw(self, block: Floats, current: Completed, rng: np.random.Generator) -> Draws:
        count = current.count
        estimate, precision, fitted = self.fit()
        point = estimate + normal_noise(precision, count, rng)
        if not fitted.all():
            point[np.broadcast_to(~fitted, count)] = self.fitter.origin
            failures = int((~fitted).sum()) * count // len(fitted)
            self.log.append(messages.MODEL_FAILED(count=failures, model=self.target.model, variable=named(self.name)))
        elif not self.examined:
            self._note_perfect_prediction(estimate[:1], precision[0])
        rows = self.recipients(block)
        if self.distinct is None:
            self.below = self.model.cumulative(rows, point).astype(np.float32)
        else:
            below = self.model.cumulative(rows[:, self.distinct.rows], point)
            self.below = below.astype(np.float32).take(self.distinct.index, axis=2)
        self.below = self.weighted(self.below)
        self.uniforms = rng.random((count, len(self.places)), dtype=np.float32)
        return self._inverted(self.below)

    def weighted(self, below: Floats) -> Floats:
        """The model's cumulative chances, given whatever else is known of each row."""
        return below if self.allowed is None else reweighted(below, self.allowed)

    def fit(self) -> tuple[Floats, Floats, Mask]:
        """For each chain: the parameters, their precision, and whether the fit converged."""
        maximum = self.fitter.fit(self.design.x)
        if maximum.information[0].size > KEPT_CURVATURE:
            self.fitter.forget()
        return maximum.point, maximum.information, maximum.converged

    def shifted(self, shift: float) -> Draws:
        """Ordinal: raise the log odds of lying above each level. Otherwise: of each level against the reference."""
        if shift == 0:
            return self._inverted(self.below)
        variable, ratio = self.design.sample.variables[self.name], np.exp(np.clip(shift, -50, 50))
        if variable.kind == "ordinal":
            return self._inverted(self.below / (self.below + (1 - self.below) * ratio))
        return self._inverted(reweighted(self.below, np.where(self.seen == variable.reference, 1, ratio)[:, None]))

    def _inverted(self, below: Floats) -> Integers:
        passed = (self.uniforms[:, None] >= below).sum(axis=1, dtype=self.seen.dtype)
        return passed if self.seen[-1] == len(self.seen) - 1 else self.seen[passed]

    def _allowed(self) -> Mask | None:
        """Levels × cells. Someone who answered a question is one of those to whom it applies."""
        sample, allowed = self.design.sample, None
        for rule in sample.skips:
            if rule.gate == self.name and (applies := rule.applies(self.seen.astype(float))).any():
                answers = sample.columns[rule.name][self.rows]
                possible = applies[:, None] | np.isnan(answers) | (answers == rule.otherwise)
                allowed = possible if allowed is None else allowed & possible
        return None if allowed is None else allowed | ~allowed.any(axis=0)

    def _note_perfect_prediction(self, estimate: Floats, precision: Floats) -> None:
        self.examined = True
        large = np.abs(self.model.slopes(estimate)[0]) > RUNAWAY_COEFFICIENT
        large[:, 0] = False
        if large.any():
            shares = np.vecdot(np.linalg.inv(precision), self.model.penalty(self.precisions))
            if (self.model.slopes(shares[None])[0][large] > RUNAWAY_PRIOR_SHARE).any():
                self.log.append(messages.PERFECT_PREDICTION(variable=named(self.name)))


def reweighted(below: Floats, factors: Floats | Mask) -> Floats:
    """Cumulative chances, after each level's chance is multiplied by its factor."""
    chances = np.maximum(np.diff(below, axis=1, prepend=0, append=1), 1e-12) * factors
    totals = chances.cumsum(axis=1)
    return totals[:, :-1] / totals[:, -1:]
