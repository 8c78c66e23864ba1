"""The first factor of a compatible draw: the outcome's density as a function of one variable."""

from collections.abc import Callable
from functools import cache, partial, reduce
from operator import add

import numpy as np

from engine.arrays import Floats, Integers
from engine.imputation.chained.compatible.outcome_model import OutcomeModel
from engine.sample.completed import Completed
from engine.sample.sample import Sample, SkipRule

IMPOSSIBLE = -1e4  # as a log chance; minus infinity could not be subtracted from itself


class OutcomeLikelihood:
    """It follows the variable through its curves and interactions, and through all that is derived from it.

    If the variable is the gate of a skip rule, the answer to the guarded question counts too.
    """

    def __init__(self, outcome: OutcomeModel, current: Completed, name: str, rows: Integers, values: Floats) -> None:
        """`values` are the rows' present ones."""
        self.outcome, self.name, self.rows = outcome, name, rows
        moved = {name, *outcome.sample.dependants(name)}
        self.terms = {j: term for j, term in enumerate(outcome.terms) if term.variable in moved or term.by in moved}
        self.answers = [
            (rule, _chances(rule, outcome.sample, rows)) for rule in outcome.sample.skips if rule.gate in moved
        ]
        self.others = cache(partial(current.values, rows=rows))
        parts = zip(outcome.linear, self._parts(values), strict=True)
        self.rest = [whole.take(rows, axis=1) - part for whole, part in parts]
        self.silent = np.tile(~outcome.informative[rows], (current.count, 1))  # their outcomes say nothing

    def log_density(self, values: Floats) -> Floats:
        """For values that broadcast to … × chains × rows."""
        density = self.outcome.log_density(self._linear(values), self.rows)
        if self.silent.any():
            density *= ~self.silent
        for rule, (if_asked, if_skipped) in self.answers:
            density += np.where(rule.applies(self._settled(values)(rule.gate)), if_asked, if_skipped)
        return density

    def accept(self, values: Floats) -> None:
        for whole, own in zip(self.outcome.linear, self._linear(values), strict=True):
            whole[:, self.rows] = own

    def _linear(self, values: Floats) -> list[Floats]:
        return [rest + part for rest, part in zip(self.rest, self._parts(values), strict=True)]

    def _parts(self, values: Floats) -> list[Floats]:
        """What the variable's terms add to each linear predictor."""
        settled = self._settled(values)
        with np.errstate(all="ignore"):
            columns = {j: term.column(settled).astype(np.float32) for j, term in self.terms.items()}
        for column in columns.values():
            column[~np.isfinite(column)] = 0  # a ratio with a divisor of zero counts as typical
        return [reduce(add, (each[:, j, None] * x for j, x in columns.items())) for each in self.outcome.coefficients]

    def _settled(self, values: Floats) -> Callable[[str], Floats]:
        def drawn(name: str) -> Floats:
            return values if name == self.name else self.others(name)

        return cache(partial(self.outcome.sample.settled, drawn=drawn))


def _chances(rule: SkipRule, sample: Sample, rows: Integers) -> Floats:
    """The log chance of what each row has for a guarded question: if it was asked, and if it was skipped."""
    answers = sample.columns[rule.name]
    asked = answers[rule.applies(sample.columns[rule.gate]) & ~np.isnan(answers)]
    by_chance = np.log((np.sum(asked == rule.otherwise) + 0.5) / (len(asked) + 1))
    blank, usual = np.isnan(answers[rows]), answers[rows] == rule.otherwise
    return np.array([usual * by_chance, ~(blank | usual) * IMPOSSIBLE], dtype=np.float32)
