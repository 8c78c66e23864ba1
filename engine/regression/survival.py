"""Simulated follow-up under proportional hazards."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from engine.arrays import Floats
from engine.regression.risk_sets import hazard_steps


@dataclass(frozen=True)
class BaselineHazard:
    """Breslow's cumulative hazard, for a linear predictor equal to `centre`."""

    times: Floats
    hazard: Floats
    centre: float

    @classmethod
    def of(cls, time: Floats, event: Floats, linear: Floats) -> Self:
        centre = float(linear.max())
        times, steps = hazard_steps(time, event, np.exp(linear - centre))
        return cls(np.append(0, times), np.append(0, steps.cumsum()), centre)

    def draw(self, linear: Floats, rng: np.random.Generator) -> Floats:
        """Infinite beyond the last event. The steps are joined by lines, as ties would blur the true hazard ratio."""
        reached = rng.standard_exponential(len(linear)) * np.exp(self.centre - linear)
        return np.interp(reached, self.hazard, self.times, right=np.inf)


@dataclass(frozen=True)
class Censoring:
    """The Kaplan–Meier distribution of the times of leaving. Whoever outlasts it leaves at the last time seen."""

    times: Floats
    left_by: Floats

    @classmethod
    def of(cls, time: Floats, event: Floats) -> Self:
        times, steps = hazard_steps(time, 1 - event, np.ones(len(time)))
        return cls(np.append(times, time.max()), 1 - (1 - steps).cumprod())

    def draw(self, rows: int, rng: np.random.Generator) -> Floats:
        return self.times[np.searchsorted(self.left_by, rng.random(rows))]
