"""The first factor of a compatible draw: the outcome's density as a function of one variable."""

from functools import cache, partial, reduce
from operator import add

import numpy as np

from engine.arrays import Floats, Integers
from engine.imputation.chained.compatible.outcome_model import OutcomeModel
from engine.sample.completed import Completed


class OutcomeLikelihood:
    """It follows the variable through its curves and interactions, and through all that is derived from it."""

    def __init__(self, outcome: OutcomeModel, current: Completed, name: str, rows: Integers, values: Floats) -> None:
        """`values` are the rows' present ones."""
        self.outcome, self.name, self.rows = outcome, name, rows
        moved = {name, *outcome.sample.dependants(name)}
        self.terms = {j: term for j, term in enumerate(outcome.terms) if term.variable in moved or term.by in moved}
        self.others = cache(partial(current.values, rows=rows))
        parts = zip(outcome.linear, self._parts(values), strict=True)
        self.rest = [whole.take(rows, axis=1) - part for whole, part in parts]
        self.silent = np.tile(~outcome.informative[rows], (current.count, 1))  # their outcomes say nothing

    def log_density(self, values: Floats) -> Floats:
        """For values that broadcast to … × chains × rows."""
        density = self.outcome.log_density(self._linear(values), self.rows)
        if self.silent.any():
            density *= ~self.silent
        return density

    def accept(self, values: Floats) -> None:
        for whole, own in zip(self.outcome.linear, self._linear(values), strict=True):
            whole[:, self.rows] = own

    def _linear(self, values: Floats) -> list[Floats]:
        return [rest + part for rest, part in zip(self.rest, self._parts(values), strict=True)]

    def _parts(self, values: Floats) -> list[Floats]:
        """What the variable's terms add to each linear predictor."""

        def drawn(name: str) -> Floats:
            return values if name == self.name else self.others(name)

        settled = cache(partial(self.outcome.sample.settled, drawn=drawn))
        with np.errstate(all="ignore"):
            columns = {j: term.column(settled).astype(np.float32) for j, term in self.terms.items()}
        for column in columns.values():
            column[~np.isfinite(column)] = 0  # a ratio with a divisor of zero counts as typical
        return [reduce(add, (each[:, j, None] * x for j, x in columns.items())) for each in self.outcome.coefficients]
