"""The step that draws a regression's missing outcome from the analysis model."""

import numpy as np

from engine.arrays import Floats, Integers
from engine.imputation.chained.compatible.free_shape import FreeOutcome
from engine.imputation.chained.compatible.outcome_model import OutcomeModel
from engine.imputation.chained.compatible.support import Support, lost_ends
from engine.imputation.chained.design import Design
from engine.imputation.chained.plan import Target
from engine.imputation.matching import Donors
from engine.record.imputation import ImputationRecord, VariableModel
from engine.sample.completed import Completed, Draws


class OutcomeStep:
    """Its target is the outcome, or the one variable that the outcome is derived from."""

    def __init__(self, target: Target, design: Design, outcome: OutcomeModel) -> None:
        self.target, self.outcome, self.name = target, outcome, target.name
        self.rows, observed = np.flatnonzero(target.rows), np.flatnonzero(target.fitted)
        self.places, self.cells = design.place[self.rows], np.arange(len(self.rows))
        self.variable, self.values = design.sample.variables[self.name], design.sample.columns[self.name]
        # The pool grows with the data, so that the few donors at an end are not all that a lost tail is made from.
        self.donors = Donors(observed, min(max(5, round(np.sqrt(len(observed)) / 2)), len(observed)))
        self.support: Support | None = None

    def draw(self, block: Floats, current: Completed, rng: np.random.Generator) -> Draws:
        expected = self.outcome.expected()
        wanted = expected.take(self.rows, axis=1)
        if self.name != self.outcome.outcome:
            self.last = self.values.take(self._donors(rng))
        elif self.variable.categorical:
            if isinstance(shape := self.outcome.free_shape, FreeOutcome) and self.outcome.shaped:
                wanted = shape.chance_of_highest(self.outcome.linear[0].take(self.rows, axis=1))
            self.chances, self.uniforms = np.clip(wanted, 0, 1), rng.random(wanted.shape, np.float32)
            return self.shifted(0)
        else:
            if self.support is None:
                ends = lost_ends(expected[0, self.donors.rows], wanted[0])
                self.support = Support.of(self.values[self.donors.rows], *ends)
            self.last = self.support.possible(self._numbers(expected, self.support, rng), rng)
        return self.last

    def shifted(self, shift: float) -> Draws:
        if not self.variable.categorical:
            return self.last + shift
        raised = self.chances * np.exp(np.clip(shift, -50, 50))
        return (self.uniforms * (raised + 1 - self.chances) < raised).astype(np.int8)

    def record(self) -> ImputationRecord:
        model = self.outcome.model
        predictors = (*model.spec.predictors, *filter(None, [model.site]))
        return ImputationRecord((VariableModel(self.name, "analysis model", predictors),), ("compatible-outcome",))

    def _donors(self, rng: np.random.Generator) -> Integers:
        """For each gap, a row with a like linear predictor, from a bootstrap sample of those with an outcome."""
        linear = self.outcome.linear[0]
        return self.donors.nearest(linear, linear.take(self.rows, axis=1), rng)

    def _numbers(self, expected: Floats, support: Support, rng: np.random.Generator) -> Floats:
        outcome = self.outcome
        if not (outcome.family.has_dispersion or outcome.free_shape):
            return outcome.distribution.simulate(outcome.linear[0].take(self.rows, axis=1), self.rows, rng)[0]
        # A like row's residual keeps the errors' shape and spread. A floor or a ceiling is taken as it is.
        donors = self._donors(rng)
        given = self.values.take(donors)
        moved = given + expected.take(self.rows, axis=1) - np.take_along_axis(expected, donors, axis=1)
        return np.where((given <= support.values[0, 0]) | (given >= support.values[-1, -1]), given, moved)
