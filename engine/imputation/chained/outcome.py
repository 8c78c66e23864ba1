"""Classes of a regression's outcome, within which its predictors are matched.

Given the outcome, a skewed predictor changes its shape as well as its mean. One regression line misses that, and
donors with the same predicted mean but another outcome then bias the analysis.
"""

import numpy as np

from engine.arrays import Floats, Integers
from engine.imputation.chained.design import Design
from engine.imputation.chained.plan import Target

# In pools of donors: the classes at either end of the outcome, and the least that any class may hold.
END_CLASS, SMALLEST_CLASS = 6, 3


class OutcomeClasses:
    """Each design row's class: its level of a binary outcome, and its band of hazard or of a continuous outcome."""

    def __init__(self, design: Design, target: Target, outcome: str, pool: int) -> None:
        self.design, values = design, design.sample.columns[outcome][design.rows]
        missing, donors = np.isnan(values), design.place[target.fitted]
        self.gaps, donors = np.flatnonzero(missing), donors[~missing[donors]]
        if len(self.gaps):
            self.column = design.codings[outcome].columns.start
            values = design.x[0, :, self.column].copy()
        self.cuts = _cuts(values[donors], pool)
        self.classes = np.searchsorted(self.cuts, values).astype(np.int16)
        if target.hazard:
            hazard, levels = design.sample.columns[target.hazard.name][design.rows], self.classes.copy()
            for level in range(count := len(self.cuts) + 1):
                cuts = _cuts(hazard[donors[levels[donors] == level]], pool)
                self.classes[levels == level] = count * np.searchsorted(cuts, hazard[levels == level]) + level

    def current(self) -> Integers:
        """Chains × rows; one row serves every chain if the outcome is complete."""
        if not len(self.gaps):
            return self.classes[None]
        classes = np.tile(self.classes, (len(self.design.x), 1))
        classes[:, self.gaps] = np.searchsorted(self.cuts, self.design.x[:, self.gaps, self.column])
        return classes


def _cuts(values: Floats, pool: int) -> Floats:
    """The highest value of each class but the last. Classes narrow towards the tails, and as donors multiply."""
    ordered, size = np.sort(values), len(values)
    least = SMALLEST_CLASS * max(pool, 5)
    if size < 2 * least:
        return np.empty(0)
    count = max(round(np.pi / 2 * np.sqrt(size / (END_CLASS * max(pool, 5)))), 2)
    marks = ordered[(size * np.sin(np.pi / 2 * np.arange(1, count) / count) ** 2).astype(int)]
    # Ties stay together, so a cut may fall on either side of its mark.
    ends = np.stack([np.searchsorted(ordered, marks, side="left"), np.searchsorted(ordered, marks, side="right")])
    cuts, last = [], 0
    for end in np.unique(ends).tolist():
        if end - last >= least and size - end >= least:
            cuts.append(ordered[end - 1])
            last = end
    return np.array(cuts)
