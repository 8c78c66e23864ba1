"""The left-hand side of a regression."""

from copy import copy
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from engine.arrays import Floats, Integers
from engine.regression.risk_sets import RiskSets, risk_order


@dataclass(frozen=True, eq=False)
class Response:
    """Everything but `y` has one value a row. Keep it while `y` is unchanged: it remembers the order of the times."""

    y: Floats  # batch × rows, or 1 × rows if the batch shares it
    time: Floats | None = None
    entry: Floats | None = None  # a row is at risk in (entry, time]
    strata: Integers | None = None  # each has a baseline hazard of its own
    sampling_weights: Floats | None = None
    binary: bool = False

    def changed(self, y: Floats, sampling_weights: Floats | None) -> Self:
        """Events in follow-up time are never imputed, so the risk sets are kept."""
        changed = copy(self)
        vars(changed).update(y=y, sampling_weights=sampling_weights)
        if "risk_sets" not in vars(self) and self.time is not None and self.binary:
            vars(changed)["risk_sets"] = self.risk_sets
        return changed

    @cached_property
    def stratum_rows(self) -> list[Integers]:
        if self.strata is None:
            return [np.arange(self.y.shape[1])]
        return [np.flatnonzero(self.strata == stratum) for stratum in np.unique(self.strata)]

    @cached_property
    def risk_sets(self) -> list[tuple[Integers, RiskSets]]:
        """For each stratum with an event: its rows in `risk_order`, and their risk sets."""
        assert self.time is not None
        found = []
        for stratum in self.stratum_rows:
            rows = stratum[risk_order(self.time[stratum], self.y[0, stratum])]
            if len(rows):
                entry = None if self.entry is None else self.entry[rows]
                found.append((rows, RiskSets(self.time[rows], self.y[0, rows], entry)))
        return found
